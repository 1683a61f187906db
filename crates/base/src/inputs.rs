//! Every file that this process has read, or has found beside what it read. No output may take the place of one.
//!
//! The list is the process's own, so that no command can forget to pass a file on to its writer.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

static INPUTS: Mutex<Inputs> = Mutex::new(Inputs { files: BTreeSet::new(), paths: Vec::new() });

thread_local! {
    static IS_SNIFFING: Cell<bool> = const { Cell::new(false) };
}

struct Inputs {
    /// By device and inode, so that another path to the same file is known too.
    files: BTreeSet<(u64, u64)>,
    /// Few commands replace a file, so these are looked up only when one is about to.
    paths: Vec<PathBuf>,
}

/// Keeps outputs from replacing this file.
pub fn protect(path: &Path) {
    INPUTS.lock().unwrap().paths.push(path.to_owned());
}

/// As [`protect`], for a file that has been opened.
pub(crate) fn protect_file(metadata: &Metadata) {
    if metadata.is_file() && !IS_SNIFFING.get() {
        INPUTS.lock().unwrap().files.insert(identity(metadata));
    }
}

/// Runs `look`, which opens files only to see what they are. That alone makes no input of them, so an old report can be replaced.
pub fn sniffing<T>(look: impl FnOnce() -> T) -> T {
    let outer = IS_SNIFFING.replace(true);
    let seen = look();
    IS_SNIFFING.set(outer);
    seen
}

pub(crate) fn is_protected(metadata: &Metadata) -> bool {
    let Inputs { files, paths } = &mut *INPUTS.lock().unwrap();
    let found = paths.drain(..).filter_map(|path| path.metadata().ok()).filter(Metadata::is_file);
    files.extend(found.map(|metadata| identity(&metadata)));
    files.contains(&identity(metadata))
}

fn identity(metadata: &Metadata) -> (u64, u64) {
    (metadata.dev(), metadata.ino())
}

/// The file has turned out to be an old report, or is about to go and its inode may be given to another.
pub fn forget(path: &Path) {
    let Inputs { files, paths } = &mut *INPUTS.lock().unwrap();
    paths.retain(|known| known != path);
    if let Ok(metadata) = path.metadata() {
        files.remove(&identity(&metadata));
    }
}
