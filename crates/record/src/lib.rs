//! The files in which a traced program leaves its events, one for each process image.
//!
//! A file is a [`Header`] and then chunks. One [`Writer`] at a time fills a chunk through a shared mapping, so what it has
//! written outlives a crash. This crate goes into the traced program, so its dependencies must be few and small.

mod command;
mod header;
mod hip_version;
mod log;
mod mapping;
mod record;
mod snapshots;
mod writer;

pub use command::CommandDetail;
pub use header::{HEADER_BYTES, Header, MAGIC};
pub use hip_version::{hip_is_known, hip_version};
pub use log::Log;
pub use mapping::now;
pub use record::{
    Category, Copy, Direction, Kernel, NameSlot, Origin, Record, Records, Region, Topic,
};
pub use snapshots::{Snapshot, Snapshots};
pub use writer::{Open, Writer};

/// Names the folder that the agent records into.
pub const FOLDER_VARIABLE: &str = "GFXPROF_RECORDING";
/// A comma list of what it records: `hip`, `kernel`, `copy`, `marker`, `ompt`. Unset, it records them all.
pub const DOMAINS_VARIABLE: &str = "GFXPROF_DOMAINS";
pub const RANK_VARIABLE: &str = "GFXPROF_RANK";
/// If it is `1`, the agent records each process's arguments too.
pub const KEEP_COMMAND_VARIABLE: &str = "GFXPROF_KEEP_COMMAND";
pub const EXTENSION: &str = "gfxrec";
/// A multiple of every page size.
pub const CHUNK_BYTES: usize = 256 << 10;
