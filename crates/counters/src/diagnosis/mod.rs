//! From a kernel's metrics to an answer: its limiter, findings, and its place on the roofline.

mod diagnose;
mod limiter;
mod measures;
mod occupancy;
mod result;
mod roofline;
mod rules;
#[cfg(test)]
mod tests;

pub use gfxprof_metrics::family::{DataType, Level};
pub use limiter::{Limiter, Utilization, Verdict};
pub(crate) use measures::{Gauges, Measures, metrics_for};
pub use result::Diagnosis;
pub use roofline::{Ceiling, KernelRoofline, Origin, Point, Roofline};
