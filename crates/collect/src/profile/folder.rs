//! The workload's folder: where it is, who may write to it, and what may be deleted.

use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use gfxprof_metrics::{Fact, Machine};

use super::manifest;
use crate::earlier::ANY_RANK;
use crate::placeholders::Placeholders;
use crate::ranks::Rank;

const LOCK: &str = ".gfxprof.lock";
pub(super) const ROOFLINE: &str = "roofline.csv";
pub(super) const SYSINFO: &str = "sysinfo.csv";

#[derive(Clone, Debug)]
pub enum Destination {
    /// Under `workloads/`.
    Named(String),
    /// A path with placeholders.
    Template(String),
}

impl Destination {
    pub(super) fn path(
        &self,
        machine: &Machine,
        rank: Option<Rank>,
        command: &[OsString],
    ) -> Result<PathBuf> {
        let index = rank.map(|rank| rank.index.to_string());
        self.expand(machine, Placeholders::new(rank, command), index)
    }

    /// The path of any rank of this job, with [`ANY_RANK`] for its number.
    pub(super) fn pattern(
        &self,
        machine: &Machine,
        rank: Rank,
        command: &[OsString],
    ) -> Result<String> {
        let placeholders = Placeholders::new(Some(rank), command).with_rank(ANY_RANK);
        Ok(self.expand(machine, placeholders, Some(ANY_RANK.into()))?.to_string_lossy().into())
    }

    fn expand(
        &self,
        machine: &Machine,
        placeholders: Placeholders,
        index: Option<String>,
    ) -> Result<PathBuf> {
        let model = machine.text(Fact::GpuModel).unwrap_or(machine.arch()).replace(['/', ' '], "_");
        match self {
            Self::Named(name) => Ok(Path::new("workloads").join(name).join(index.unwrap_or(model))),
            Self::Template(template) => {
                let placeholders = placeholders.with("gpumodel", model);
                let mut path = PathBuf::from(placeholders.expand(template)?);
                if !placeholders.names_the_rank(template)? {
                    path.extend(index);
                }
                Ok(path)
            }
        }
    }
}

/// Ours alone for as long as it lives.
pub(super) struct Folder {
    pub path: PathBuf,
    _lock: File,
}

fn entries(folder: &Path) -> io::Result<Vec<(String, PathBuf)>> {
    let named =
        |entry: fs::DirEntry| (entry.file_name().to_string_lossy().into_owned(), entry.path());
    folder.read_dir()?.map(|entry| entry.map(named)).collect()
}

/// Whether a profiler made this folder: ours, or rocprof-compute in any version.
fn is_workload(names: &[&str]) -> bool {
    let is_counters = |name: &&str| {
        *name == "perfmon" || name.starts_with("pmc_perf") || name.starts_with("results_pmc_perf")
    };
    names.contains(&SYSINFO) && (names.contains(&manifest::FILE) || names.iter().any(is_counters))
}

impl Folder {
    /// Creates the folder if need be. Refuses one that holds something other than a workload, or is in use.
    pub fn claim(path: PathBuf) -> Result<Self> {
        let cannot_write = || format!("cannot write to {}", path.display());
        fs::create_dir_all(&path).with_context(cannot_write)?;
        let entries = entries(&path).with_context(cannot_write)?;
        let names: Vec<&str> = entries.iter().map(|(name, _)| name.as_str()).collect();
        let is_only_begun =
            names.iter().all(|name| [LOCK, SYSINFO, ROOFLINE, "log.txt"].contains(name))
                && names.contains(&LOCK);
        ensure!(
            names.is_empty() || is_only_begun || is_workload(&names),
            "{} holds files that are not a workload, and not even --overwrite empties such a folder; choose another",
            path.display()
        );
        let lock = File::options()
            .append(true)
            .create(true)
            .open(path.join(LOCK))
            .with_context(cannot_write)?;
        // Some cluster file systems have no locks, and profiling there must still work.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            bail!("another `gfxprof profile` is writing to {}", path.display());
        }
        Ok(Self { path, _lock: lock })
    }

    pub fn holds_counters(&self) -> Result<bool> {
        Ok(entries(&self.path)?.iter().any(|(name, _)| name.contains("pmc_perf")))
    }

    pub fn empty(&self) -> Result<()> {
        let mut entries = entries(&self.path)?;
        entries.retain(|(name, _)| name != LOCK);
        ensure!(
            entries.is_empty() || !std::env::current_dir()?.starts_with(self.path.canonicalize()?),
            "--overwrite would empty {}, which you are working in; run it from outside",
            self.path.display()
        );
        // What marks it as a workload goes last, in case we are stopped.
        entries.sort_by_key(|(name, _)| (name == SYSINFO, name == manifest::FILE));
        entries.iter().try_for_each(|(_, path)| {
            let removed = if path.symlink_metadata()?.is_dir() {
                fs::remove_dir_all(path)
            } else {
                fs::remove_file(path)
            };
            removed.with_context(|| format!("cannot remove {}", path.display()))
        })
    }

    /// The log is a courtesy: a failure to write it stops nothing.
    pub fn log(&self, line: &str) {
        let _ = File::options()
            .append(true)
            .create(true)
            .open(self.path.join("log.txt"))
            .and_then(|mut log| writeln!(log, "{line}"));
    }
}
