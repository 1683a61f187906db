//! Checks of a recording against itself, which hold for every format. The summary and the gates share them.

mod clocks;
mod launches;
mod lost;

pub(crate) use clocks::{Clocks, Timeline};
pub(crate) use launches::{Launch, LaunchAudit, LaunchJoin};
pub(crate) use lost::Lost;
