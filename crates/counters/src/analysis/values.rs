//! The rows of a report: kernels, metrics and their inputs.

use std::sync::Arc;

use gfxprof_metrics::{Metric, Reason, Unit};

/// One kernel's selected launches. Times are `None` when no launch has a known duration.
#[derive(Clone, Debug)]
pub struct KernelStats {
    /// By total time over the whole workload, from 0. It indexes `WorkloadInfo::kernels`.
    pub rank: usize,
    pub calls: usize,
    pub total_ns: Option<f64>,
    pub mean_ns: Option<f64>,
    pub median_ns: Option<f64>,
    pub min_ns: Option<f64>,
    pub max_ns: Option<f64>,
    /// Of the selection's total time.
    pub percent: Option<f64>,
}

/// One row of a metric table.
#[derive(Clone, Debug)]
pub struct MetricValues {
    pub row: Arc<MetricRow>,
    /// Column name and value, the main one first. Times are in nanoseconds.
    pub values: Vec<(Arc<str>, Result<f64, Reason>)>,
    pub marks: Vec<Mark>,
    /// How many selected dispatches have all the inputs of the main value.
    pub covered: usize,
    /// The standard deviation between launches, with `Request::spread` and two launches or more.
    pub spread: Option<f64>,
}

/// The part of a row that does not depend on the selection.
#[derive(Clone, Debug)]
pub struct MetricRow {
    pub metric: Arc<Metric>,
    /// The metric's id, with `.17` added on the row of channel 17.
    pub id: String,
    /// The metric's name, or the channel's number.
    pub name: String,
    /// With the normalization filled in: `Requests per wave`.
    pub unit: Unit,
    pub block: u32,
    pub table: u32,
    /// The block and the table: `16.1`.
    pub table_number: String,
    /// The row within the table, from 0: the 3 of 16.1.3.
    pub position: u32,
    pub channel: Option<u32>,
    /// The passes that the row reads, as indexes into `Workload::passes`.
    pub passes: Vec<usize>,
}

/// A reason to read a value with care.
#[derive(Clone, Debug, PartialEq)]
pub enum Mark {
    /// The counters come from different runs of the program.
    CrossPass,
    /// A count found by subtraction was negative and reads 0. `raw` is the main value without that.
    Clamped {
        raw: Option<f64>,
    },
    /// Above the peak, or above 100%. `Metric::excess` says why, if the hardware allows it.
    AbovePeak,
    /// The main value is possible, but that of at least one dispatch is above the peak.
    DispatchAbovePeak {
        most: f64,
    },
    Negative,
    /// Only `MetricValues::covered` of the selected dispatches have the inputs.
    Partial,
}

/// One input of a metric, for `explain`.
#[derive(Clone, Debug)]
pub struct InputValue {
    /// A counter, a launch column, `$duration` or a `$fact`.
    pub name: String,
    /// Indexes `Workload::passes`.
    pub pass: Option<usize>,
    /// Summed over the selection; a machine fact is just its value.
    pub total: Result<f64, Reason>,
    pub is_fact: bool,
}

impl MetricValues {
    pub fn get(&self, column: &str) -> Option<&Result<f64, Reason>> {
        self.values.iter().find(|(name, _)| &**name == column).map(|(_, value)| value)
    }

    pub fn main(&self) -> &Result<f64, Reason> {
        &self.values[0].1
    }
}
