//! The processes of a job.

use serde::{Deserialize, Serialize};

/// A process's number in its run, and how sure it is that the process is a rank at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RankNumber {
    pub rank: u32,
    pub standing: Standing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Standing {
    /// It records its rank, or its path gives it.
    Stated,
    /// It ran together with others. It may be a rank, or a launcher, a shell or a data loader.
    Presumed,
    /// The user listed it with others, and nothing shows that they ran together. Its number only tells it from them.
    Apart,
}

impl crate::Span {
    pub fn overlaps(self, other: Self) -> bool {
        self.start <= other.end && other.start <= self.end
    }

    /// From the end of the earlier to the start of the later; 0 if they overlap.
    pub fn gap_to(self, other: Self) -> u64 {
        self.start.max(other.start).saturating_sub(self.end.min(other.end))
    }
}
