//! Idle time inside graph launches, and the checks that gate it.
//!
//! A launch is the dispatches of one process that share a correlation id. In order of start, each has a gap: its start
//! less the latest end so far. Below, C's gap is counted from A's end, because A covers the time after B.
//!
//! ```text
//! A ===========
//! B   ===      |gap|
//! C                 =====
//! ```

mod checks;
mod collect;
mod distribution;
mod journal;
mod period;
mod present;
#[cfg(test)]
mod tests;
mod walk;

use std::collections::BTreeMap;

use gfxprof_base::Notice;
use serde::Serialize;

pub use checks::{Expectations, Shape};
pub use collect::BubbleCollector;
pub use distribution::{Bucket, Percentiles};
pub use period::{Period, Scope};
pub use present::BubbleReport;

/// Upstream's limit for the p99.9 gap.
pub const DEFAULT_MAX_GAP_NS: u64 = 50_000;

#[derive(Clone, Debug, Serialize)]
pub struct Bubbles {
    pub dispatches: u64,
    pub launches: u64,
    /// Launches of more than one dispatch.
    pub graph_launches: u64,
    /// Negative where kernels overlap.
    pub gaps: Percentiles,
    /// From the end of the kernel that started last, even if another one was still running.
    pub consecutive_gaps: Percentiles,
    pub histogram: Vec<Bucket>,
    pub time_lost: TimeLost,
    /// Longest first.
    pub worst_gaps: Vec<Gap>,
    pub period: Option<Period>,
    pub max_gap_ns: u64,
    pub passed: bool,
    pub checks: Vec<gfxprof_report::Check>,
    pub notices: Vec<Notice>,
    /// How many launches have each number of dispatches.
    #[serde(skip)]
    pub launch_sizes: BTreeMap<u64, u64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct TimeLost {
    /// Graph launches from first start to last end, added up.
    pub launch_ns: u64,
    pub idle_ns: u64,
    /// What would be saved if no gap were longer than the median.
    pub above_typical_ns: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Gap {
    pub gap_ns: u64,
    /// The file or CSV prefix of the process.
    pub source: String,
    pub correlation_id: u64,
    /// How many of the launch's dispatches came before it.
    pub position: u64,
    pub before: Neighbour,
    pub after: Neighbour,
}

/// The dispatch on one side of a gap.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Neighbour {
    pub kernel: String,
    pub dispatch_id: u64,
    pub start_ns: u64,
    pub end_ns: u64,
}
