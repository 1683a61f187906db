//! Metrics of a run's hardware counters.
//!
//! [`Input::open`] finds what a path holds. [`report`] analyses or compares inputs, [`explain`] shows where one number comes
//! from, and [`Explorer`] keeps an input at hand for one question after another. A [`Driver`] works through the ranks of a job.

mod discover;
mod driver;
mod explain;
mod explorer;
mod input;
mod job;
mod options;
mod parquet;
mod report;
mod scope;

pub use driver::Driver;
pub use explain::{ExplainedMetrics, explain};
pub use explorer::{ExploredRun, Explorer};
pub use gfxprof_counters::{
    Analysis, DataType, Error, Level, OpenOptions, Result, WorkloadInfo, load_panels, present,
};
pub use input::{Input, Inputs};
pub use options::{Medium, ReportOptions};
pub use report::{CounterReport, report};
pub use scope::{Filter, Refusal, Scope};
