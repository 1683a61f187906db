//! The files in which a traced program leaves its events, one for each process image.
//!
//! A file is a [`Header`] and then chunks. One [`Writer`] at a time fills a chunk through a shared mapping, so what it has
//! written outlives a crash. This crate goes into the traced program, so its dependencies must be few and small.

mod command;
pub mod counting;
mod domain;
mod header;
mod hip_version;
mod layout;
mod log;
mod mapping;
mod record;
pub mod sdk;
mod signature;
mod snapshots;
mod writer;

pub use command::CommandDetail;
pub use domain::Domain;
pub use header::{Awaited, HEADER_BYTES, Header, MAGIC};
pub use hip_version::{hip_is_known, hip_version};
pub use layout::Records;
pub use log::Log;
pub use mapping::now;
pub use record::*;
pub use signature::{Parameter, Shape, Signature};
pub use snapshots::{Snapshot, Snapshots};
pub use writer::{Open, Writer};

/// Names the folder that the agent records into.
pub const FOLDER_VARIABLE: &str = "GFXPROF_RECORDING";
/// A comma list of what it records, in the words of [`Domain`].
pub const DOMAINS_VARIABLE: &str = "GFXPROF_DOMAINS";
pub const RANK_VARIABLE: &str = "GFXPROF_RANK";
/// If it is `1`, the agent records each process's arguments too.
pub const KEEP_COMMAND_VARIABLE: &str = "GFXPROF_KEEP_COMMAND";
/// A file of this name in the folder tells the agent that the recording is over.
pub const ENDED_FILE: &str = "ended";
pub const EXTENSION: &str = "gfxrec";
/// A multiple of every page size.
pub const CHUNK_BYTES: usize = 256 << 10;
