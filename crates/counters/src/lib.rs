//! Reads counter workloads and computes their metrics.
//!
//! [`Source::open`] finds the files, [`Source::read`] gives a [`Workload`], and [`Workload::analyze`] an [`Analysis`].

mod analysis;
mod checks;
pub mod compare;
mod diagnosis;
mod dispatch;
mod error;
mod facts;
mod gpu;
mod info;
mod integrity;
pub mod job;
mod panels;
pub mod present;
mod source;
mod workload;

pub use analysis::{Analysis, InputValue, KernelStats, Mark, MetricRow, MetricValues, Request};
pub use analysis::{PerKernel, Stretch, duration_row};
pub use diagnosis::{
    Ceiling, DataType, Diagnosis, KernelRoofline, Level, Limiter, Origin, Point, Roofline,
    Utilization, Verdict,
};
pub use dispatch::Dispatch;
pub use error::{Error, Result};
pub use info::{PassInfo, WorkloadInfo};
pub use integrity::failed_checks;
pub use panels::load_panels;
pub use source::{OpenOptions, Source};
pub use workload::Workload;
