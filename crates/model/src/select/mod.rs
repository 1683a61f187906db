//! Kernel names, and the filters that every command shares.

mod aliases;
mod duration;
mod error;
mod ids;
mod name;
mod pattern;
mod selection;
mod shorten;
mod window;

pub use aliases::Aliases;
pub use duration::parse_duration;
pub use error::SelectError;
pub use ids::IdSet;
pub use name::{KernelName, demangle, symbol_stem};
pub use pattern::{KernelPattern, nearest};
pub use selection::Selection;
pub use window::{Bound, Window};
