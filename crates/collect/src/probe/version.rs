//! A version of ROCm or of one of its parts.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    pub major: u32,
    pub minor: u32,
    pub patch: u32,
}

impl Version {
    pub const fn new(major: u32, minor: u32, patch: u32) -> Self {
        Self { major, minor, patch }
    }

    /// Reads the start of `6.4.1-83`, `7.0` or `7.10.0a20251120`.
    pub fn parse(text: &str) -> Option<Self> {
        let dotted = text.trim().split(|c: char| c != '.' && !c.is_ascii_digit()).next()?;
        let mut numbers = dotted.split('.').map_while(|number| number.parse().ok());
        Some(Self::new(numbers.next()?, numbers.next()?, numbers.next().unwrap_or(0)))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}.{}.{}", self.major, self.minor, self.patch)
    }
}
