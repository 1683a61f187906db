//! SQL over any trace.

mod arguments;
mod database;
mod output;
mod perfetto;
mod script;

pub use database::TraceDatabase;
pub use gfxprof_export::rocpd::Needs;
pub use output::render_rows;
pub use rusqlite::Connection;
pub use script::{SqlError, SqlStatement, statements};
