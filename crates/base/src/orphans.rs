//! Removes the drafts and temporary files of processes that were killed before they could do so.
//!
//! Such a file's name says which process made it, on which machine.

use std::collections::BTreeSet;
use std::fs::{self, DirEntry};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};
use std::time::Duration;

const STEM: &str = "gfxprof-tmp-";
/// A process on another machine cannot be looked up, so its files must have been idle this long.
const IDLE_ELSEWHERE: Duration = Duration::from_secs(7 * 24 * 3600);

/// Equal for processes that see each other's pids: those of one boot and one pid namespace.
static MACHINE: LazyLock<String> = LazyLock::new(|| {
    let mut hasher = DefaultHasher::new();
    fs::read("/proc/sys/kernel/random/boot_id").ok().hash(&mut hasher);
    fs::read_link("/proc/self/ns/pid").ok().hash(&mut hasher);
    format!("{:08x}", hasher.finish() as u32)
});

/// What the names of this process's temporary files start with.
pub(crate) fn own_prefix() -> String {
    format!("{STEM}{}-{}-", *MACHINE, std::process::id())
}

/// Clears a folder of orphans, once in the life of the process.
pub(crate) fn sweep(folder: &Path) {
    static SWEPT: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    if !SWEPT.lock().unwrap().insert(folder.to_owned()) {
        return;
    }
    let Ok(entries) = folder.read_dir() else { return };
    for entry in entries.flatten().filter(is_orphan) {
        remove(&entry.path());
    }
}

pub(crate) fn remove(path: &Path) {
    _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
}

fn is_orphan(entry: &DirEntry) -> bool {
    let name = entry.file_name();
    let Some((machine, pid)) = name.to_str().and_then(owner) else { return false };
    let processes = Path::new("/proc");
    if machine == *MACHINE && processes.join("self").exists() {
        return !processes.join(pid.to_string()).exists();
    }
    let idle = entry.metadata().ok().and_then(|metadata| metadata.modified().ok()?.elapsed().ok());
    idle.is_some_and(|idle| idle > IDLE_ELSEWHERE)
}

fn owner(name: &str) -> Option<(&str, u32)> {
    let mut parts = name.trim_start_matches('.').strip_prefix(STEM)?.split('-');
    Some((parts.next()?, parts.next()?.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_files_of_dead_processes_go() {
        let folder = tempfile::tempdir().unwrap();
        // Linux gives out no pid this high.
        let dead = format!(".{STEM}{}-{}-a", *MACHINE, u32::MAX);
        let elsewhere = format!(".{STEM}another-{}-a", u32::MAX);
        let alive = format!(".{}a", own_prefix());
        let names = [dead, elsewhere, alive, "gfxprof-notes".into()];
        names.iter().for_each(|name| fs::write(folder.path().join(name), "").unwrap());
        sweep(folder.path());
        assert_eq!(names.map(|name| folder.path().join(name).exists()), [false, true, true, true]);
    }
}
