//! Moves an earlier run's results out of the way, so that they are neither lost nor taken for part of this run.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::sysfs::entries;

/// Hidden, so that readers of the output folder pass it by.
const STORE: &str = ".earlier";

/// Stands for the rank in a path that is expanded once for all ranks. No real path holds it.
pub(crate) const ANY_RANK: &str = "\0";

pub(crate) fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The folder and the rest of the start of a path. Unlike a file's name, the rest may be empty.
pub(crate) fn split_folder(start: &str) -> (&str, &str) {
    start.rfind('/').map_or((".", start), |slash| start.split_at(slash + 1))
}

/// The numbers that existing files and folders have where `pattern` first has [`ANY_RANK`].
pub(crate) fn existing_ranks(pattern: &str) -> BTreeSet<u32> {
    let Some((before, _)) = pattern.split_once(ANY_RANK) else { return BTreeSet::new() };
    let (folder, stem) = split_folder(before);
    let rank = |path: &PathBuf| {
        let rest = path.file_name()?.to_str()?.strip_prefix(stem)?;
        rest.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
    };
    entries(folder.as_ref()).iter().filter_map(rank).collect()
}

/// Moves files or folders of `folder` into the first numbered folder of its store that has none of their names.
pub(crate) fn set_aside(folder: &Path, paths: &[PathBuf]) -> Result<PathBuf> {
    let place = |run: &Path, path: &Path| run.join(path.file_name().unwrap_or_default());
    let is_free = |run: &PathBuf| paths.iter().all(|path| !place(run, path).exists());
    let mut runs = (1_u64..).map(|number| folder.join(STORE).join(number.to_string()));
    let run = runs.find(is_free).expect("some number is free");
    for path in paths {
        fs::create_dir_all(&run)
            .and_then(|()| fs::rename(path, place(&run, path)))
            .with_context(|| format!("cannot move the earlier {} aside", path.display()))?;
    }
    Ok(run)
}
