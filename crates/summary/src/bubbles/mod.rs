//! Idle time inside graph launches, and the checks that gate it.
//!
//! A launch is the dispatches of one process that share a correlation id, unless their call shows that they are no graph.
//! In order of start, each has a gap: its start less the latest end so far. Below, C's gap is counted from A's end, because A covers the time after B.
//!
//! ```text
//! A ===========
//! B   ===      |gap|
//! C                 =====
//! ```

mod checks;
mod collect;
mod distribution;
mod journal;
mod period;
mod present;
mod result;
mod tables;
#[cfg(test)]
mod tests;
mod walk;

pub use checks::{DEFAULT_MAX_GAP_NS, Expectations, Shape};
pub use collect::BubbleCollector;
pub use distribution::{Bucket, Percentiles};
pub use period::{Period, Scope};
pub use present::{BubbleReport, BubbleRuns};
pub use result::{Bubbles, Gap, Neighbour, TimeLost};
