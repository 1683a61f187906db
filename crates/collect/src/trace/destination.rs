//! Where each process's output goes, so that none takes the place of another.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use gfxprof_base::{Notice, NoticeCode};

use super::Process;
use crate::earlier::{self, ANY_RANK, existing_ranks, folder_of, split_folder};
use crate::placeholders::Placeholders;
use crate::ranks::Rank;
use crate::sysfs::entries;

pub struct Destination {
    /// The folder and the start of the files' names.
    template: String,
    placeholders: Placeholders,
    rank: Option<Rank>,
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
        Ok(Self { template, placeholders, rank })
    }

    fn expand_for(&self, process: &Process) -> Result<String> {
        let header = process.recording.header();
        let known =
            self.placeholders.clone().with("pid", header.pid).with("ppid", header.parent_pid);
        let known = match header.rank {
            Some(rank) => known.with_rank(rank),
            None => known.with("nid", header.pid),
        };
        known.expand(&self.template)
    }

    /// What the names of each process's files start with.
    ///
    /// Where the template gives several the same, one that recorded more than all others keeps it. The rest add their
    /// ranks, or else their pids.
    pub fn prefixes(&self, processes: &[Process]) -> Result<Vec<PathBuf>> {
        let wanted = processes.iter().map(|it| self.expand_for(it)).collect::<Result<Vec<_>>>()?;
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

    /// Moves away what an earlier run left under this run's names, and under those of the ranks that this job lacks.
    /// `endings` are what may follow a prefix and an underscore.
    pub fn set_aside_earlier(
        &self,
        processes: &[Process],
        endings: &[String],
    ) -> Result<Vec<Notice>> {
        let mut prefixes: Vec<String> =
            processes.iter().map(|it| self.expand_for(it)).collect::<Result<_>>()?;
        prefixes
            .extend(self.prefixes(processes)?.iter().map(|prefix| prefix.display().to_string()));
        if self.rank.is_some_and(|rank| rank.size > 1) {
            // Even if this rank recorded nothing, its earlier files must not pass for part of the job.
            prefixes.push(self.placeholders.expand(&self.template)?);
        }
        prefixes.extend(self.prefixes_of_other_jobs(processes)?);
        let mut by_folder = BTreeMap::<&str, BTreeSet<String>>::new();
        for (folder, name) in prefixes.iter().map(|prefix| split_folder(prefix)) {
            by_folder.entry(folder).or_default().insert(name.into());
        }
        by_folder
            .iter()
            .filter_map(|(folder, names)| set_aside(folder.as_ref(), names, endings).transpose())
            .collect()
    }

    /// No process of this job writes to these, and only its first rank moves them, so ranks never race.
    fn prefixes_of_other_jobs(&self, processes: &[Process]) -> Result<Vec<String>> {
        if self.rank.is_some_and(|rank| rank.index > 0) {
            return Ok(Vec::new());
        }
        // A launcher may have started us, or we may have started it.
        let recorded =
            processes.iter().filter_map(|it| Some(it.recording.header().rank?.saturating_add(1)));
        let Some(size) = recorded.chain(self.rank.map(|rank| rank.size)).max() else {
            return Ok(Vec::new());
        };
        let mut pattern = self.placeholders.clone().with_rank(ANY_RANK).expand(&self.template)?;
        let names_the_rank = pattern.contains(ANY_RANK);
        if !names_the_rank {
            pattern = format!("{pattern}_{ANY_RANK}");
        }
        let mut ranks = existing_ranks(&pattern);
        if names_the_rank || size > 1 {
            ranks.retain(|&rank| rank >= size);
        } else if !ranks.contains(&0) {
            // A job of one rank numbers no files. Without a rank 0, `run_1` is more likely a name that the user chose.
            ranks.clear();
        }
        Ok(ranks.iter().map(|rank| pattern.replace(ANY_RANK, &rank.to_string())).collect())
    }
}

/// Leaves nothing behind: a folder's name may depend on a process that does not exist yet.
fn can_create(file: &Path) -> io::Result<()> {
    let file = std::path::absolute(file)?;
    let existing = file.ancestors().skip(1).find(|folder| folder.symlink_metadata().is_ok());
    tempfile::NamedTempFile::new_in(existing.unwrap_or(Path::new("/")))
        .map(drop)
        .map_err(|error| error.kind().into())
}

/// The prefix of an output's name, and the same without the `_pid1234` that a second process adds.
fn prefixes_in<'a>(name: &'a str, ending: &str) -> Option<[&'a str; 2]> {
    let prefix = name.strip_suffix(ending)?.strip_suffix('_')?;
    match prefix.rsplit_once("_pid") {
        Some((shared, pid)) if pid.parse::<u32>().is_ok() => Some([prefix, shared]),
        _ => Some([prefix; 2]),
    }
}

/// Moves the files of `folder` whose names have one of these prefixes and one of these endings.
fn set_aside(
    folder: &Path,
    prefixes: &BTreeSet<String>,
    endings: &[String],
) -> Result<Option<Notice>> {
    let (mut files, mut found) = (Vec::new(), BTreeSet::new());
    for file in entries(folder) {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let mut candidates =
            endings.iter().filter_map(|ending| prefixes_in(&name, ending)).flatten();
        if let Some(prefix) = candidates.find_map(|prefix| prefixes.get(prefix))
            && file.is_file()
        {
            found.insert(prefix);
            files.push(file.clone());
        }
    }
    let Some(first) = found.first() else { return Ok(None) };
    let run = earlier::set_aside(folder, &files)?;
    let store = folder_of(&run);
    let stored = entries(store).into_iter().flat_map(|run| entries(&run));
    let bytes: u64 = stored.filter_map(|file| Some(file.metadata().ok()?.len())).sum();
    let others = match found.len() - 1 {
        0 => String::new(),
        count => format!(", with {count} more of its ranks"),
    };
    let message = format!(
        "An earlier {}_* is now in {}{others}. {} holds {:.1} MB; delete it when you like.",
        folder.join(first).display(),
        run.display(),
        store.display(),
        bytes as f64 / 1e6
    );
    Ok(Some(Notice::new(NoticeCode::EarlierResult, message)))
}
