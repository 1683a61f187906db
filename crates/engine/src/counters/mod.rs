//! Metrics of a run's hardware counters.
//!
//! [`Input::open`] takes the counters of a run. [`report`] analyses or compares inputs, [`explain`] shows where one number comes
//! from, and [`Explorer`] keeps an input at hand for one question after another.

mod explain;
mod explorer;
mod input;
mod job;
mod options;
mod parquet;
mod ranks;
mod report;
mod scope;

pub use explain::{ExplainedMetrics, explain};
pub use explorer::{ExploredRun, Explorer};
pub use gfxprof_counters::{
    Analysis, DataType, Error, Level, OpenOptions, Result, WorkloadInfo, load_panels, present,
};
pub(crate) use input::kernel_order;
pub use input::{Input, Inputs};
pub use options::{Medium, ReportOptions};
pub use report::{CounterReport, report};
pub use scope::{Filter, Refusal, Scope};
