//! Finds the runs that paths hold, and reads every format into the model.
//!
//! [`Found`] gives a [`Run`]. Its [`Trace`] is never held whole: [`Trace::scan`] streams the events in batches.

pub mod counters;
mod discover;
mod error;
mod events;
mod filter;
mod job;
mod trace;

pub use discover::{CounterRank, Found, Need, Run};
pub use error::{Error, Result};
pub use events::csv::STATED_COLUMNS;
pub use events::{Scan, Unit, recording, sqlite};
pub use filter::Resolved;
pub use job::Job;
pub use trace::{Trace, repeated_process};
