//! A kernel in one launch configuration.

use std::hash::{Hash, Hasher};

use gfxprof_metrics::counter::LAUNCH_COLUMNS;

/// All that launches of one kernel in one configuration have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub kernel: u32,
    pub gpu: u64,
    /// By [`LAUNCH_COLUMNS`].
    pub columns: [Option<u64>; LAUNCH_COLUMNS.len()],
}

/// The derived hash takes the columns one by one, which is several times as slow.
impl Hash for Shape {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.kernel, self.gpu, self.columns.map(Option::unwrap_or_default)).hash(state);
    }
}

impl Shape {
    /// What must be equal for launches of different passes to match: kernel, grid and workgroup.
    pub fn matching_key(&self) -> (u32, Option<u64>, Option<u64>) {
        (self.kernel, self.columns[0], self.columns[1])
    }
}
