//! Every file that this process has read, or has found beside what it read. No output may take the place of one.
//!
//! The list is the process's own, so that no command can forget to pass a file on to its writer.

use std::collections::BTreeSet;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Mutex;

/// By device and inode, so that another path to the same file is known too.
static INPUTS: Mutex<BTreeSet<(u64, u64)>> = Mutex::new(BTreeSet::new());

/// Keeps outputs from replacing this file, if it exists.
pub fn protect(path: &Path) {
    if let Ok(metadata) = path.metadata() {
        protect_file(&metadata);
    }
}

/// As [`protect`], for a caller that has looked at the file already.
pub fn protect_file(metadata: &Metadata) {
    if metadata.is_file() {
        INPUTS.lock().unwrap().insert((metadata.dev(), metadata.ino()));
    }
}

pub(crate) fn is_protected(metadata: &Metadata) -> bool {
    INPUTS.lock().unwrap().contains(&(metadata.dev(), metadata.ino()))
}

/// The file is about to go, and its inode may be given to another.
pub(crate) fn forget(path: &Path) {
    if let Ok(metadata) = path.metadata() {
        INPUTS.lock().unwrap().remove(&(metadata.dev(), metadata.ino()));
    }
}
