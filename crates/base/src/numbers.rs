//! Numbers as people read them.

/// Past this, digits are noise and numbers take an exponent.
const LARGEST_PLAIN: f64 = 1e15;
const SMALLEST_PLAIN: f64 = 1e-4;

/// With thousands separators. A number that would round to zero keeps two digits instead.
pub fn format_number(value: f64, decimals: usize) -> String {
    let size = value.abs();
    let rounded = format!("{value:.decimals$}");
    if size == 0.0 {
        format!("{size:.decimals$}")
    } else if size >= LARGEST_PLAIN {
        format!("{value:.3e}")
    } else if rounded.bytes().any(|digit| matches!(digit, b'1'..=b'9')) {
        group_thousands(rounded)
    } else if size >= SMALLEST_PLAIN {
        format!("{value:.*}", (1.0 - size.log10().floor()) as usize)
    } else {
        format!("{value:.1e}")
    }
}

/// A number and its noun: `1 pass`, `1,024 passes`.
pub fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{} {}", group_thousands(count.to_string()), if count == 1 { one } else { many })
}

/// Three digits or so, for diagrams: `0.25`, `64`, `1,024`, `1.05M`.
pub fn format_compact(value: f64) -> String {
    let scales = [(1e15, "P"), (1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")];
    let scale = scales.into_iter().find(|&(scale, _)| value.abs() >= f64::max(scale, 1e4));
    let (value, suffix) = scale.map_or((value, ""), |(scale, suffix)| (value / scale, suffix));
    let decimals = match value.abs() {
        size if size >= 100.0 || size.fract() == 0.0 => 0,
        size if size >= 10.0 => 1,
        _ => 2,
    };
    format_number(value, decimals) + suffix
}

pub fn group_thousands(mut number: String) -> String {
    let first = usize::from(number.starts_with('-'));
    let mut end = number.find('.').unwrap_or(number.len());
    while end > first + 3 {
        end -= 3;
        number.insert(end, ',');
    }
    number
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_numbers_never_read_as_zero() {
        let printed =
            [0.0, -0.0, 0.0042, -0.0042, 3e-9, -123456.789].map(|value| format_number(value, 2));
        assert_eq!(printed, ["0.00", "0.00", "0.0042", "-0.0042", "3.0e-9", "-123,456.79"]);
        assert_eq!(format_number(0.4, 0), "0.40");
    }

    #[test]
    fn compact_numbers_keep_three_digits() {
        assert_eq!(
            [0.25, 64.0, 1024.0, 16384.0, 1048576.0].map(format_compact),
            ["0.25", "64", "1,024", "16.4k", "1.05M"]
        );
    }
}
