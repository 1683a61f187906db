//! The timeline model, its readers and its filters.
//!
//! A [`Trace`] is never held whole. [`Trace::scan`] streams its events in [`Batch`]es, whose ids refer to its [`Dictionary`].

pub mod counters;
mod error;
mod events;
mod filter;
mod job;
mod numbering;
mod trace;

pub use error::{Error, Result};
pub use events::{Scan, Unit, find_units, recording, sqlite};
pub use filter::Resolved;
pub use job::Job;
pub use trace::{Trace, repeated_process};
