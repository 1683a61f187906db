//! What a dispatch is known by, and how a kernel's launches are counted.

use serde::{Deserialize, Serialize};

/// Tells a dispatch from all others of its run. Ids start again in each process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct DispatchId {
    pub rank: u32,
    /// Counts the processes of its rank from 0.
    pub process: u32,
    /// As in the file.
    pub id: u64,
}

/// The order in which the launches of one kernel in one process are its iterations 1, 2 and so on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LaunchOrder {
    #[default]
    ByStart,
    /// For launches of which some have no start.
    ById,
}

impl LaunchOrder {
    /// Takes in one more launch. A start of 0 is unknown.
    #[inline]
    pub fn allow_for(&mut self, start: u64) {
        if start == 0 {
            *self = Self::ById;
        }
    }

    /// Sorts launches into this order.
    #[inline]
    pub fn key(self, start: u64, id: u64) -> [u64; 2] {
        match self {
            Self::ByStart => [start, id],
            Self::ById => [id, start],
        }
    }
}
