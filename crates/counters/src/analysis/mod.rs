//! Computes the metrics of a selection.

mod analyze;
mod evaluate;
mod gather;
mod inputs;
mod parts;
mod per_dispatch;
mod per_kernel;
mod plan;
mod request;
mod result;
mod rows;
mod selection;
mod values;

pub use parts::{Stretch, duration_row};
pub use per_kernel::PerKernel;
pub(crate) use per_kernel::Readings;
pub(crate) use plan::Plan;
pub use request::Request;
pub use result::Analysis;
pub use values::{InputValue, KernelStats, Mark, MetricRow, MetricValues};
