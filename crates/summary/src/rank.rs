//! The totals of one process of a job.

use gfxprof_model::Standing;
use serde::{Deserialize, Serialize};

use crate::Entry;

/// One process.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rank {
    /// As recorded or as its file is named, or else its place among the inputs.
    pub rank: u32,
    pub(crate) standing: Standing,
    pub host: String,
    pub pid: u64,
    pub(crate) guid: String,
    pub source: String,
    /// From its first event to its last.
    pub span_ns: u64,
    /// Summed over its GPUs, the union of its own kernels and copies.
    pub busy_ns: u64,
    /// The total time of its kernels, but for those of collectives.
    pub compute_ns: u64,
    /// That of the collectives' kernels, most of which is often waiting for other ranks.
    pub communication_ns: u64,
    /// Empty unless they were asked for.
    pub entries: Vec<Entry>,
}
