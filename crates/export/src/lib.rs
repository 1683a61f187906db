//! Writes traces in other formats, and merges them.

mod chrome;
mod convert;
mod csv;
mod options;
pub mod parquet;
mod perfetto;
mod rename;
pub mod rocpd;
mod writer;

pub use convert::{Format, convert, file_endings};
pub use options::{AgentIndex, Options};
pub use rename::Renames;
pub use rocpd::{Environment, write_rocpd};
