//! Puts the agent, which this binary carries, into a program.

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use gfxprof_record::{DOMAINS_VARIABLE, FOLDER_VARIABLE};

/// A library's file name and bytes.
macro_rules! carried {
    ($name:literal) => {
        ($name, include_bytes!(concat!(env!("PRELOAD_DIR"), "/", $name)))
    };
}

const AGENT: (&str, &[u8]) = carried!("libgfxprof_agent.so");
const TIMERS: (&str, &[u8]) = carried!("libgfxprof_timers.so");
pub(crate) const LIBRARIES: [&str; 2] = [AGENT.0, TIMERS.0];
const PRELOAD: &str = "LD_PRELOAD";

/// Writes the agent into `folder`. It fails where the loader could not preload it, so that the caller can try another.
pub fn install(folder: &Path) -> io::Result<PathBuf> {
    write_library(folder, AGENT)
}

fn write_library(folder: &Path, (name, bytes): (&str, &[u8])) -> io::Result<PathBuf> {
    let library = std::path::absolute(folder.join(name))?;
    let refuse = |cause| io::Error::other(format!("cannot preload {}: {cause}", library.display()));
    // The loader splits its list at these, expands `$LIB` and the like, and has no way to quote.
    if library.as_os_str().as_encoded_bytes().iter().any(|byte| b" :$".contains(byte)) {
        return Err(refuse("its path has a space, a colon or a dollar sign"));
    }
    fs::create_dir_all(folder)?;
    // Renaming leaves alone a copy that a running program has mapped.
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    if !can_hold_code(file.as_file()) {
        return Err(refuse("its file system is mounted noexec"));
    }
    file.persist(&library)?;
    Ok(library)
}

#[allow(unsafe_code)]
fn can_hold_code(file: &fs::File) -> bool {
    use std::os::fd::AsRawFd;
    let (anywhere, code) = (std::ptr::null_mut(), libc::PROT_READ | libc::PROT_EXEC);
    // SAFETY: the kernel chooses the address, and the page is unmapped without being touched.
    unsafe {
        let page = libc::mmap(anywhere, 1, code, libc::MAP_PRIVATE, file.as_raw_fd(), 0);
        page != libc::MAP_FAILED && libc::munmap(page, 1) == 0
    }
}

/// Has the command's process and its descendants record `domains`, in the words of `GFXPROF_DOMAINS`, into
/// `recording_folder`, which must exist. `library` is what [`install`] returned.
pub fn attach(command: &mut Command, library: &Path, recording_folder: &Path, domains: &[&str]) {
    let folder = std::path::absolute(recording_folder).unwrap_or(recording_folder.into());
    preload(command, library);
    command.env(FOLDER_VARIABLE, folder).env(DOMAINS_VARIABLE, domains.join(","));
}

/// Has a command that the agent is attached to sample its own stacks.
pub(crate) fn attach_timers(command: &mut Command, recording_folder: &Path) -> io::Result<()> {
    write_library(recording_folder, TIMERS).map(|library| preload(command, &library))
}

fn preload(command: &mut Command, library: &Path) {
    let set = command.get_envs().find(|(name, _)| *name == PRELOAD);
    let users = set.map_or_else(|| env::var_os(PRELOAD), |(_, value)| value.map(OsStr::to_owned));
    // The user's come first: a sanitizer's runtime insists on that.
    let mut preload =
        users.filter(|list| !list.is_empty()).map_or_else(OsString::new, |mut list| {
            list.push(":");
            list
        });
    preload.push(library);
    command.env(PRELOAD, preload);
}
