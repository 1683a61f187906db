//! One module a family of formats. Each streams a [`Unit`] into batches of events.

mod cache;
mod counters;
pub(crate) mod csv;
mod ends;
pub mod json;
pub mod perfetto;
mod preview;
pub mod recording;
mod replays;
mod scan;
mod sensors;
pub mod sqlite;
#[cfg(test)]
pub(crate) mod testing;
mod times;
mod unit;
mod words;

pub(crate) use ends::head;
pub(crate) use preview::Preview;
pub(crate) use scan::Unread;
pub use scan::{Emit, Scan};
pub use unit::Unit;
