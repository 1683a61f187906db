//! What a trace is expected to hold.

use std::str::FromStr;

/// Upstream's limit for the p99.9 gap.
pub const DEFAULT_MAX_GAP_NS: u64 = 50_000;

#[derive(Clone, Debug)]
pub struct Expectations {
    pub max_gap_ns: u64,
    pub dispatches: Option<u64>,
    /// In each launch.
    pub kernels: Option<u64>,
    pub iterations: Option<u64>,
    /// These two need a scan with details.
    pub grid: Option<Shape>,
    pub workgroup: Option<Shape>,
}

impl Default for Expectations {
    fn default() -> Self {
        Self {
            max_gap_ns: DEFAULT_MAX_GAP_NS,
            dispatches: None,
            kernels: None,
            iterations: None,
            grid: None,
            workgroup: None,
        }
    }
}

/// Work-items in X, Y and Z.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape(pub [u32; 3]);

impl FromStr for Shape {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const PROBLEM: &str = "expected one to three positive sizes, such as 256 or 16,16,1";
        let mut shape = [1; 3];
        for (axis, size) in text.split([',', 'x', 'X']).enumerate() {
            *shape.get_mut(axis).ok_or(PROBLEM)? =
                size.trim().parse().ok().filter(|&size| size > 0).ok_or(PROBLEM)?;
        }
        Ok(Self(shape))
    }
}

impl std::fmt::Display for Shape {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [x, y, z] = self.0;
        write!(out, "{x},{y},{z}")
    }
}
