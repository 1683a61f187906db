//! Named temporary files and folders, listed so that they can be removed however the program ends.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{File, Permissions};
use std::io;
use std::ops::Deref;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::Builder;

use crate::{inputs, orphans};

static LIVE: Mutex<BTreeSet<OsString>> = Mutex::new(BTreeSet::new());

fn live() -> MutexGuard<'static, BTreeSet<OsString>> {
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A path that is removed on drop, or by [`Self::remove_all`].
#[derive(Debug)]
pub struct Temporary(PathBuf);

impl Temporary {
    /// An empty file in `TMPDIR` that only its owner can read.
    pub fn file() -> io::Result<Self> {
        let create = || {
            Ok(((), Builder::new().prefix(&prefix_in(&std::env::temp_dir())).tempfile()?.keep()?.1))
        };
        Ok(Self::listed(create).map_err(Self::failure)?.1)
    }

    /// An empty folder in `TMPDIR` that only its owner can read.
    pub fn folder() -> io::Result<Self> {
        let private = Permissions::from_mode(0o700);
        let create = || {
            Ok((
                (),
                Builder::new()
                    .prefix(&prefix_in(&std::env::temp_dir()))
                    .permissions(private)
                    .tempdir()?
                    .keep(),
            ))
        };
        Ok(Self::listed(create).map_err(Self::failure)?.1)
    }

    /// Says where a failed write went, since the user named no such file.
    pub fn failure(cause: impl std::fmt::Display) -> io::Error {
        let folder = std::env::temp_dir();
        io::Error::other(format!(
            "temporary file in {} (TMPDIR chooses the folder): {cause}",
            folder.display()
        ))
    }

    /// A file beside `target` that is to take its place. It has the permissions of what it replaces, or the usual ones.
    pub(crate) fn draft_for(target: &Path) -> io::Result<(File, Self)> {
        let folder = target.parent().unwrap_or(target);
        let (file, draft) = Self::listed(|| {
            let hidden = format!(".{}", prefix_in(folder));
            Ok(Builder::new()
                .prefix(&hidden)
                .make_in(folder, |draft| File::create_new(draft))?
                .keep()?)
        })?;
        if let Ok(existing) = target.metadata() {
            // A writer that opens the draft itself must be able to.
            file.set_permissions(Permissions::from_mode(existing.permissions().mode() | 0o600))?;
        }
        Ok((file, draft))
    }

    fn listed<T>(create: impl FnOnce() -> io::Result<(T, PathBuf)>) -> io::Result<(T, Self)> {
        let mut live = live();
        let (handle, path) = create()?;
        live.insert(path.clone().into());
        Ok((handle, Self(path)))
    }

    /// No signal ends the program in the middle of `work`.
    pub(crate) fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
        let _live = live();
        work()
    }

    /// Removes every one as the program ends. A thread that then makes or drops one waits for the end.
    pub fn remove_all() {
        let live = live();
        live.iter().for_each(|path| orphans::remove(path.as_ref()));
        std::mem::forget(live);
    }
}

/// Starts the names of new files in `folder`, from which it first clears what killed processes left.
fn prefix_in(folder: &Path) -> String {
    orphans::sweep(folder);
    orphans::own_prefix()
}

impl Deref for Temporary {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.0
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        let mut live = live();
        inputs::forget(&self.0);
        orphans::remove(&self.0);
        live.remove(self.0.as_os_str());
    }
}
