//! What every format is read into, and how a part of it is selected. It knows nothing of files.

mod calls;
mod command;
mod dictionary;
mod entities;
mod events;
pub mod labels;
mod ranks;
mod select;
mod spread;

pub use calls::{CallKind, counts_work_items};
pub use command::program_name;
pub use dictionary::{Dictionary, Table};
pub use entities::*;
pub use events::*;
pub use ranks::{RankNumber, Standing, missing_ranks};
pub use select::*;
pub use spread::{Spread, is_communication};
