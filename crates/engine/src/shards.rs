//! Partial results on disk, through which the tasks of a launcher share the ranks of a job.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{fs, io};

use gfxprof_base::{Naming, write_file};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Where partial results are kept, and which of them this process answers for.
#[derive(Clone, Debug)]
pub struct Shards {
    pub folder: PathBuf,
    /// From 0. A process on its own is task 0 of 1.
    pub task: usize,
    pub tasks: usize,
}

/// One rank's input.
#[derive(Clone, Debug)]
pub(crate) struct Member {
    pub rank: u32,
    /// What users know it by.
    pub path: PathBuf,
    /// A change to any of these outdates its partial results.
    pub files: Vec<PathBuf>,
}

impl Shards {
    /// The name changes with anything that could change the result, so a stale file is never found.
    pub(crate) fn file(&self, member: &Member, key: &str) -> PathBuf {
        let mut hasher = DefaultHasher::new();
        (env!("CARGO_PKG_VERSION"), LAYOUT, key, &member.path).hash(&mut hasher);
        for file in &member.files {
            // SQLite keeps the newest rows beside the database.
            for file in [file, &PathBuf::from(format!("{}-wal", file.display()))] {
                let state =
                    file.metadata().ok().map(|metadata| (metadata.len(), metadata.modified().ok()));
                (file.canonicalize().ok(), state).hash(&mut hasher);
            }
        }
        self.folder.join(format!("rank{}-{:016x}.part", member.rank, hasher.finish()))
    }
}

/// Counts the changes to what a partial result holds or means within one version of gfxprof.
const LAYOUT: u32 = 2;

pub(crate) fn load<P: DeserializeOwned>(file: &Path) -> Option<P> {
    serde_json::from_slice(&fs::read(file).ok()?).ok()
}

pub(crate) fn store(file: &Path, partial: &impl Serialize) -> io::Result<()> {
    write_file(file, Naming::Update, |out| Ok(serde_json::to_writer(out, partial)?))
}
