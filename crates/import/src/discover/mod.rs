//! The one discovery: from the paths that users name to the runs that they hold.
//!
//! 1. [`walk`] finds the sources: each process's files in one format, and each workload folder.
//! 2. [`repeats`] drops the sources whose events another one holds.
//! 3. [`executions`] joins the processes that the evidence shows to be of one job.
//! 4. [`passes`] joins the executions that replay one program for its counters.
//! 5. [`runs`] numbers the ranks, and orders and names the runs.

mod age;
mod executions;
mod found;
mod group;
mod kinds;
mod names;
mod numbering;
mod passes;
mod repeats;
mod rocprof;
mod run;
mod runs;
mod source;
#[cfg(test)]
mod tests;
mod walk;
mod workloads;

pub use found::{Found, Need, counter_files};
pub use run::{CounterRank, Run};
