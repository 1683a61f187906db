//! The numbers of the blocks that hold no metrics, which are the same on every GPU.

pub const TOP_STATS: u32 = 0;
pub const SYSTEM_INFO: u32 = 1;
/// Counters as they were recorded.
pub const RAW_COUNTERS: u32 = 99;
