//! Why ceilings could not be measured.

use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot load {name}: {reason}. Install ROCm's HIP runtime, or set ROCM_PATH to it")]
    Library { name: &'static str, reason: String },
    #[error("there are no benchmarks for {0}, only for gfx908, gfx90a, gfx940-942 and gfx950")]
    Unsupported(String),
    #[error("{0}")]
    Failed(String),
    /// The file was written, with 0 for the ceilings that failed.
    #[error("{} was written, with 0 for {failures}", path.display())]
    Incomplete { path: PathBuf, failures: String },
    #[error("cannot run the benchmark process")]
    Process(#[source] io::Error),
    #[error("cannot write {}", path.display())]
    File { path: PathBuf, source: io::Error },
}
