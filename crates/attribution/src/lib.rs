//! Ties GPU work to the call that launched it, and to the ranges around that call.
//!
//! Events come in no order and may not fit in memory, so both steps merge sorted records:
//!
//! 1. Sort the work and the [`HostEvent`]s by [`Correlation`]. [`Launchers`] then gives each piece of work its launcher.
//! 2. Sort that work and the [`Range`]s by thread and time. [`RangeStack`] then gives the ranges around each launch.

mod launchers;
mod ranges;
#[cfg(test)]
mod tests;

pub use launchers::{Correlated, Correlation, HostEvent, LauncherKind, Launchers};
pub use ranges::{Change, Range, RangeStack, ThreadTime};
