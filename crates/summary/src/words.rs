//! Counts and times within sentences.

use gfxprof_base::format_number;
use gfxprof_report::format_duration;

pub fn count(count: u64) -> String {
    format_number(count as f64, 0)
}

/// In the largest unit that leaves a whole part, with up to three decimals.
pub fn time(nanoseconds: impl Into<i128>) -> String {
    format_duration(nanoseconds.into() as f64)
}
