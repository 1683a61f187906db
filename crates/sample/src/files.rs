//! The small files of sysfs and procfs.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

/// The trimmed text of a small file. `None` if it is empty or cannot be read.
pub fn read(file: impl AsRef<Path>) -> Option<String> {
    let text = String::from_utf8_lossy(&fs::read(file).ok()?).trim().to_owned();
    (!text.is_empty()).then_some(text)
}

pub(crate) fn number(file: impl AsRef<Path>) -> Option<f64> {
    read(file)?.parse::<i64>().ok().map(|number| number as f64)
}

/// Sorted, and none if the folder cannot be read.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<PathBuf> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    entries.sort();
    entries
}

/// The addresses, the offset and the file of each executable mapping of a process.
pub(crate) fn code_mappings(process: impl std::fmt::Display) -> Vec<(Range<u64>, u64, PathBuf)> {
    let hex = |text| u64::from_str_radix(text, 16).ok();
    let maps = read(format!("/proc/{process}/maps")).unwrap_or_default();
    let mappings = maps.lines().filter_map(|line| {
        let fields: Vec<&str> = line.splitn(6, ' ').collect();
        if !fields.get(1)?.contains('x') {
            return None;
        }
        let (start, end) = fields[0].split_once('-')?;
        let path = fields.get(5).map_or("", |path| path.trim_start());
        Some((hex(start)?..hex(end)?, hex(fields[2])?, path.into()))
    });
    mappings.collect()
}
