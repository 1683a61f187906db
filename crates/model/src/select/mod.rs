//! Kernel names, and the filters that every command shares.

mod aliases;
mod dispatch;
mod duration;
mod error;
mod glob;
mod ids;
mod inventory;
mod name;
mod naming;
mod pattern;
mod ranking;
mod selection;
mod shorten;
mod window;

pub use aliases::Aliases;
pub use dispatch::{DispatchId, LaunchOrder};
pub use duration::parse_duration;
pub use error::SelectError;
pub use ids::IdSet;
pub use inventory::Inventory;
pub use name::{KernelName, demangle, symbol_stem};
pub use pattern::{KernelPattern, nearest};
pub use ranking::{KernelTotal, kernel_order};
pub use selection::{Candidate, Selection};
pub use window::{Bound, Window};
