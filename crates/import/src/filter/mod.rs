//! Applies a selection to a trace: a survey of the whole trace resolves it, and a restriction then filters each scan.

mod iterations;
mod resolved;
mod restriction;
mod survey;

pub use resolved::Resolved;
pub(crate) use restriction::Restriction;
pub use survey::Survey;
