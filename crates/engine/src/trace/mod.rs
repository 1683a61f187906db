//! Reports on a run's timeline, and its export.

mod bubbles;
mod explorer;
mod export;
mod integrity;
mod job;
mod query;
mod summary;
mod validate;

pub use bubbles::check_bubbles;
pub use explorer::Explorer;
pub use export::{convert, merge};
pub use gfxprof_import::{Error, Result};
pub use query::{Query, QueryError, Rows};
pub use summary::{SummaryOptions, list_runs, summarize};
pub use validate::{Validator, starting_rules};
