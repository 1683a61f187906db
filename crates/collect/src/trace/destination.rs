//! Where each process's output goes, so that none takes the place of another.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result};
use gfxprof_base::{Notice, NoticeCode};

use super::Process;
use crate::placeholders::Placeholders;
use crate::ranks::Rank;
use crate::sysfs::entries;

/// Hidden, so that readers of the output folder pass it by.
const EARLIER: &str = ".earlier";

pub struct Destination {
    /// The folder and the start of the files' names.
    template: String,
    placeholders: Placeholders,
}

impl Destination {
    /// Fails if nothing could be written there.
    pub fn new(folder: &str, name: &str, rank: Option<Rank>, command: &[OsString]) -> Result<Self> {
        let placeholders = Placeholders::new(rank, command);
        let mut template = Path::new(folder).join(name).to_string_lossy().into_owned();
        let names_the_process = placeholders.names_the_rank(&template)?
            || placeholders.clone().with("pid", 0).expand(&template)?
                != placeholders.expand(&template)?;
        if rank.is_some_and(|rank| rank.size > 1) && !names_the_process {
            template += "_%rank%";
        }
        let example = PathBuf::from(placeholders.expand(&template)? + "_results");
        can_create(&example)
            .with_context(|| format!("cannot write to {}", folder_of(&example).display()))?;
        Ok(Self { template, placeholders })
    }

    /// What the names of each process's files start with.
    ///
    /// Where the template gives several the same, one that recorded more than all others keeps it. The rest add their
    /// ranks, or else their pids.
    pub fn prefixes(&self, processes: &[Process]) -> Result<Vec<PathBuf>> {
        let expand = |process: &Process| {
            let header = process.recording.header();
            let known =
                self.placeholders.clone().with("pid", header.pid).with("ppid", header.parent_pid);
            match header.rank {
                Some(rank) => known.with_rank(rank),
                None => known.with("nid", header.pid),
            }
            .expand(&self.template)
        };
        let wanted = processes.iter().map(expand).collect::<Result<Vec<_>>>()?;
        let all = || processes.iter().zip(&wanted);
        let prefix = |(process, prefix): (&Process, &String)| {
            let header = process.recording.header();
            let rivals = || {
                let peers =
                    all().filter(|(other, its)| *its == prefix && other.content >= process.content);
                peers
                    .map(|(other, _)| other.recording.header())
                    .filter(|other| other.pid != header.pid)
            };
            PathBuf::from(match header.rank {
                _ if rivals().next().is_none() => prefix.clone(),
                Some(rank) if rivals().all(|other| other.rank != Some(rank)) => {
                    format!("{prefix}_{rank}")
                }
                _ => format!("{prefix}_pid{}", header.pid),
            })
        };
        Ok(all().map(prefix).collect())
    }
}

fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Leaves nothing behind: a folder's name may depend on a process that does not exist yet.
fn can_create(file: &Path) -> io::Result<()> {
    let file = std::path::absolute(file)?;
    let existing = file.ancestors().skip(1).find(|folder| folder.symlink_metadata().is_ok());
    tempfile::NamedTempFile::new_in(existing.unwrap_or(Path::new("/")))
        .map(drop)
        .map_err(|error| error.kind().into())
}

/// Moves an earlier run's files out of the way, so that they are neither lost nor taken for part of this one.
pub fn set_aside(prefix: &Path, endings: impl Iterator<Item = String>) -> Result<Option<Notice>> {
    let named = |ending| {
        let mut path = prefix.as_os_str().to_owned();
        path.push(format!("_{ending}"));
        PathBuf::from(path)
    };
    let earlier: Vec<_> = endings.map(named).filter(|file| file.is_file()).collect();
    let Some(first) = earlier.first() else { return Ok(None) };
    let store = folder_of(first).join(EARLIER);
    let is_free = |folder: &PathBuf| {
        earlier.iter().flat_map(|file| file.file_name()).all(|name| !folder.join(name).exists())
    };
    let folder =
        (1..).map(|run: u64| store.join(run.to_string())).find(is_free).unwrap_or_default();
    for file in &earlier {
        fs::create_dir_all(&folder)
            .and_then(|()| fs::rename(file, folder.join(file.file_name().unwrap_or_default())))
            .with_context(|| format!("cannot move the earlier {} aside", file.display()))?;
    }
    let files = entries(&store).into_iter().flat_map(|run| entries(&run));
    let bytes: u64 = files.filter_map(|file| Some(file.metadata().ok()?.len())).sum();
    let message = format!(
        "An earlier {}_* is now in {}. {} holds {:.1} MB; delete it when you like.",
        prefix.display(),
        folder.display(),
        store.display(),
        bytes as f64 / 1e6
    );
    Ok(Some(Notice::new(NoticeCode::EarlierResult, message)))
}
