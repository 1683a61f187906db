//! Finds the runs that paths hold, and reads every format into the model.
//!
//! [`Found`] gives a [`Run`]. Its [`Trace`] is never held whole: [`Trace::scan`] streams the events in batches.

mod absent;
pub mod counters;
mod discover;
mod error;
mod events;
mod filter;
mod trace;
mod unfiltered;

pub use discover::{CounterRank, Found, Need, Run, counter_files};
pub use error::{Error, Result};
pub use events::csv::STATED_COLUMNS;
pub use events::{Scan, Unit, perfetto, recording, sqlite};
pub use filter::{Resolved, Survey};
pub use trace::Trace;
pub use unfiltered::{Unfiltered, UnitRanks, repeated_process};
