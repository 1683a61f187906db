//! The machine that a workload ran on: its recorded facts, checked against the hardware table.

mod agent;
mod corrections;
mod fact;
mod facts;
mod identify;
mod read;
mod reconcile;
#[cfg(test)]
mod tests;

pub use corrections::MachineError;
pub use fact::Fact;
pub use facts::Machine;
