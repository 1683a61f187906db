//! What is found out about a trace's graph launches. Its fields are the keys of the JSON.

use std::collections::BTreeMap;

use gfxprof_base::Notice;
use serde::Serialize;

use super::distribution::{Bucket, Percentiles};
use super::period::Period;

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

impl TimeLost {
    /// A time as a share of the launches' time.
    pub fn percent(&self, part_ns: u64) -> Option<f64> {
        (self.launch_ns > 0).then(|| 100.0 * part_ns as f64 / self.launch_ns as f64)
    }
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
