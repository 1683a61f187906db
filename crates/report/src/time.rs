//! Units of time, as they are shown.

use std::str::FromStr;

use gfxprof_base::format_number;

use crate::Cell;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TimeUnit {
    pub symbol: &'static str,
    nanoseconds: f64,
}

const UNITS: [(&str, f64); 4] = [("ns", 1.0), ("us", 1e3), ("ms", 1e6), ("s", 1e9)];

impl TimeUnit {
    /// The largest unit of which this time has at least one.
    pub fn fitting(nanoseconds: f64) -> Self {
        let (symbol, nanoseconds) =
            UNITS.into_iter().rfind(|unit| unit.1 <= nanoseconds.abs()).unwrap_or(UNITS[0]);
        Self { symbol, nanoseconds }
    }

    /// A unit in which the middle of these times has a few digits, and the longest not too many.
    pub fn suiting(nanoseconds: impl IntoIterator<Item = f64>) -> Self {
        let mut times: Vec<f64> =
            nanoseconds.into_iter().map(f64::abs).filter(|time| *time > 0.0).collect();
        times.sort_by(f64::total_cmp);
        match times.last() {
            Some(longest) => Self::fitting(times[times.len() / 2].max(longest / 1000.0)),
            None => Self::default(),
        }
    }

    pub fn convert(self, nanoseconds: f64) -> f64 {
        nanoseconds / self.nanoseconds
    }

    pub fn cell(self, nanoseconds: Option<f64>) -> Cell {
        match nanoseconds {
            None => Cell::Absent("the files hold no usable timestamps".into()),
            Some(time) if self == Self::default() => Cell::exact(time.round()),
            Some(time) => Cell::number(self.convert(time)),
        }
    }
}

/// A time for use in a sentence: `640 ns`, `2.31 ms`.
pub fn format_duration(nanoseconds: f64) -> String {
    let unit = TimeUnit::fitting(nanoseconds);
    let number = format_number(unit.convert(nanoseconds.round()), 3);
    format!("{} {}", number.trim_end_matches('0').trim_end_matches('.'), unit.symbol)
}

impl Default for TimeUnit {
    fn default() -> Self {
        Self::fitting(0.0)
    }
}

impl FromStr for TimeUnit {
    type Err = &'static str;

    /// `usec` and the like are rocprofv3's spellings.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let unit = UNITS
            .into_iter()
            .find(|unit| unit.0 == text.trim_end_matches("ec"))
            .ok_or("expected ns, us, ms or s")?;
        Ok(Self::fitting(unit.1))
    }
}
