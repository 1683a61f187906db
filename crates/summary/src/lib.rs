//! Where a trace's time went: totals, idle gaps and graph bubbles.

mod balance;
pub mod bubbles;
mod checks;
mod collect;
mod findings;
mod gaps;
mod gpus;
mod integrity;
mod job_merger;
mod launches;
mod losses;
mod markers;
mod part;
pub mod present;
mod rank;
mod stacks;
mod summary;
#[cfg(test)]
mod tests;
mod timing_faults;
mod totals;
mod words;

pub use balance::{Balance, Excess, Measure, Range, Straggler};
pub use gaps::{Gap, HostActivity};
pub use gpus::{Gpu, Latency};
pub use integrity::Integrity;
pub use job_merger::JobMerger;
pub use part::Part;
pub use rank::Rank;
pub use stacks::{Function, Stacks};
pub use summary::{Damaged, Summary};
pub use totals::{Entry, Group, Stats};
