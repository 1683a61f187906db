//! Traces, in the CSV files of rocprofv3.

mod files;
mod graph;
mod program;

pub use graph::Graph;
pub use program::Program;

/// Some hours after boot, in nanoseconds.
const FIRST_TIMESTAMP: u64 = 52_000_000_000_000;
