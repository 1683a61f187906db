use crate::SelectError;

const UNITS: [(&str, f64); 6] =
    [("ns", 1.0), ("us", 1e3), ("µs", 1e3), ("ms", 1e6), ("s", 1e9), ("min", 60e9)];

/// `50us`, `1.5 ms` or a bare number of nanoseconds, in nanoseconds.
pub fn parse_duration(text: &str) -> Result<u64, SelectError> {
    let with_unit =
        UNITS.iter().find_map(|(unit, scale)| Some((text.trim().strip_suffix(unit)?, *scale)));
    let (number, scale) = with_unit.unwrap_or((text, 1.0));
    let number =
        number.trim().parse::<f64>().ok().filter(|number| number.is_finite() && *number >= 0.0);
    let error =
        || SelectError::new(format!("{text:?} is not a duration such as 500ns, 50us, 1.5ms or 2s"));
    number.map(|number| (number * scale).round() as u64).ok_or_else(error)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_scale_to_nanoseconds() {
        assert_eq!(
            ["7", "50us", "1.5 ms", "2s"].map(|text| parse_duration(text).unwrap()),
            [7, 50_000, 1_500_000, 2_000_000_000]
        );
        assert!(parse_duration("-1s").is_err() && parse_duration("soon").is_err());
    }
}
