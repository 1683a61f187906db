//! The public API of gfxprof, which the command line and the server share.
//!
//! [`Paths`] opens a [`Run`]. [`trace`] reports on its timeline and [`counters`] on its hardware counters, both under a
//! [`gfxprof_model::Selection`] and with a [`Driver`] that works through its ranks.

pub mod counters;
mod driver;
mod paths;
mod shards;
pub mod trace;
mod viewing;

pub use driver::{Driver, Outcome};
pub use gfxprof_import::{Found, Need, Run};
pub use paths::Paths;
pub use shards::Shards;

pub use viewing::{Shown, Viewing};
