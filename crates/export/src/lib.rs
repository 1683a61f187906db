//! Writes traces in other formats, and merges them.

mod chrome;
mod convert;
mod csv;
mod join;

pub mod parquet;
mod perfetto;
mod rename;
pub mod rocpd;

pub use convert::{AgentIndex, Format, Options, convert, file_endings};
pub use rename::Renames;
pub use rocpd::{Environment, write_rocpd};
