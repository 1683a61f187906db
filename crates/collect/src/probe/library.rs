//! Finds ROCm's libraries without loading them: a broken installation must not end the search.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const HIP_RUNTIME: &str = "libamdhip64.so";
pub const AQLPROFILE: &str = "libhsa-amd-aqlprofile64.so";
pub const HIPRTC: &str = "libhiprtc.so";

/// Installations without development files have only the numbered names.
const SUFFIXES: [&str; 5] = ["", ".7", ".6", ".1", ".0"];

/// The library's real file: in the ROCm at `rocm`, or else where the loader would look.
pub fn find_library(name: &str, rocm: Option<&Path>) -> Option<PathBuf> {
    let own = rocm.into_iter().flat_map(|rocm| ["lib", "lib64"].map(|lib| rocm.join(lib)));
    let listed = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let listed = env::split_paths(&listed).filter(|folder| !folder.as_os_str().is_empty());
    let cached = std::iter::once(name).flat_map(cached_folders);
    own.chain(listed)
        .chain(cached)
        .flat_map(|folder| SUFFIXES.map(|suffix| folder.join(format!("{name}{suffix}"))))
        .find_map(|file| file.canonicalize().ok())
}

/// The folders in which the loader's cache has a version of this library.
fn cached_folders(name: &str) -> Vec<PathBuf> {
    let cache = Command::new("/sbin/ldconfig").arg("-p").output().map(|output| output.stdout);
    let cache = cache.unwrap_or_default();
    let cache = String::from_utf8_lossy(&cache);
    let files = cache.lines().filter_map(|line| line.split_once(" => "));
    let files = files.filter(|(entry, _)| entry.trim_start().starts_with(name));
    files.filter_map(|(_, file)| Some(file.rsplit_once('/')?.0.into())).collect()
}
