//! Time windows as users type them.

use std::str::FromStr;

use serde::Serialize;

use super::duration::parse_duration;

/// A stretch of the timeline.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Window {
    pub start: Option<Bound>,
    pub end: Option<Bound>,
    /// Keep events that only overlap the window, and not just those wholly inside it.
    pub overlapping: bool,
}

impl Window {
    pub fn is_set(&self) -> bool {
        self.start.is_some() || self.end.is_some()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub enum Bound {
    /// A timestamp as recorded.
    At(u64),
    /// Of the time from the first event to the last.
    Percent(f64),
    /// Nanoseconds after the first event.
    After(u64),
    /// As a start, where the first marker of this name starts; as an end, where the last ends.
    Marker(String),
}

impl FromStr for Bound {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let percent = || {
            text.strip_suffix('%')?
                .trim()
                .parse()
                .ok()
                .filter(|percent| (0.0..=100.0).contains(percent))
        };
        let offset = || parse_duration(text.strip_prefix('+').unwrap_or(text)).ok();
        // A number with a plus is a time from the start.
        let at = if text.starts_with('+') { None } else { text.parse().ok() };
        let bound = at.map(Self::At).or(percent().map(Self::Percent)).or(offset().map(Self::After));
        bound.ok_or_else(|| "expected a timestamp in nanoseconds, a percentage from 0% to 100%, or a time from the start such as 2.5s".to_owned())
    }
}
