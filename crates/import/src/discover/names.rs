//! What the name of a file or folder says about the run that it belongs to.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::events::csv;

/// Only this many of a path's last parts can name its rank.
const NAMING_PARTS: usize = 3;
/// The words with which people tell one run's folder from another's. No cluster names its hosts so.
const RUN_WORDS: [&str; 24] = [
    "after",
    "attempt",
    "base",
    "baseline",
    "before",
    "day",
    "exp",
    "experiment",
    "iter",
    "job",
    "new",
    "old",
    "out",
    "output",
    "prof",
    "profile",
    "rep",
    "result",
    "results",
    "run",
    "test",
    "trace",
    "trial",
    "v",
];

/// In lower case, and without a `.gz` after it.
pub fn extension(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    name.trim_end_matches(".gz").rsplit_once('.').map_or("", |(_, extension)| extension).to_owned()
}

/// The path that all the files of one process start with: `out/run` for `out/run_kernel_trace.csv` and `out/run_results.db`.
pub fn stem(path: &Path) -> PathBuf {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let without_extension = || {
        let name = name.trim_end_matches(".gz");
        name.rsplit_once('.').map_or(name, |(stem, _)| stem).trim_end_matches("_results").to_owned()
    };
    let stem = csv::set_prefix(path).or_else(|| csv::set_suffix(path));
    match stem.unwrap_or_else(without_extension).trim_end_matches('_') {
        "" => path.with_file_name("_"),
        stem => path.with_file_name(stem),
    }
}

pub fn folder(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The parts of a path that can name its rank.
pub fn last_parts(path: &Path) -> PathBuf {
    path.iter().skip(path.iter().count().saturating_sub(NAMING_PARTS)).collect()
}

/// A number in a name.
#[derive(Clone, Copy)]
struct Number {
    value: u32,
    follows_rank: bool,
}

/// From the end of the path.
fn numbers(path: &Path) -> Vec<Number> {
    let mut numbers = Vec::new();
    for part in path.iter().rev() {
        let part = part.to_string_lossy().to_ascii_lowercase();
        let mut rest = part.as_str();
        while let Some(last) = rest.rfind(|letter: char| letter.is_ascii_digit()) {
            let before = rest[..=last].trim_end_matches(|letter: char| letter.is_ascii_digit());
            let follows_rank = before.trim_end_matches(['_', '-', '=', '.']).ends_with("rank");
            if let Ok(value) = rest[before.len()..=last].parse() {
                numbers.push(Number { value, follows_rank });
            }
            rest = before;
        }
    }
    numbers
}

/// The number after the word `rank`, as in `rank12/` or `trace_rank_3.json`.
pub fn named_rank(path: &Path) -> Option<u32> {
    Some(numbers(path).into_iter().find(|number| number.follows_rank)?.value)
}

/// The innermost folder whose name is only a number.
pub fn numbered_folder(folders: &Path) -> Option<u32> {
    folders.iter().rev().find_map(whole_number)
}

pub fn whole_number<T: std::str::FromStr>(name: &OsStr) -> Option<T> {
    name.to_str().filter(|name| name.bytes().all(|byte| byte.is_ascii_digit()))?.parse().ok()
}

/// Each path's number, if their names count them as `run_0` to `run_7` do.
///
/// Unlike pids and dates, such numbers start at 0 and leave few out.
pub fn counted(paths: &[&Path]) -> Option<Vec<u32>> {
    let all: Vec<Vec<Number>> = paths.iter().map(|path| numbers(&last_parts(path))).collect();
    let nth = |place: usize| all.iter().map(|own| Some(own.get(place)?.value)).collect();
    let counts = |numbers: &Vec<u32>| {
        let distinct = BTreeSet::from_iter(numbers.iter().map(|&number| number as usize));
        distinct.len() == paths.len()
            && distinct.contains(&0)
            && distinct.last() < Some(&(2 * paths.len()))
    };
    (0..all.first()?.len()).filter_map(nth).find(counts)
}

/// A name with `#` for each of its numbers, so that the names of like files are equal.
pub fn pattern(name: &OsStr) -> String {
    let runs = name
        .as_encoded_bytes()
        .chunk_by(|left, right| left.is_ascii_digit() == right.is_ascii_digit());
    let blanked = runs.flat_map(|run| if run[0].is_ascii_digit() { b"#" } else { run });
    String::from_utf8_lossy(&Vec::from_iter(blanked.copied())).into_owned()
}

/// A name with `#` for the last number that is `rank`, so that the ranks of one job have equal names.
pub fn without_rank(name: &OsStr, rank: u32) -> String {
    let name = name.to_string_lossy();
    let mut runs: Vec<&[u8]> = name
        .as_bytes()
        .chunk_by(|left, right| left.is_ascii_digit() == right.is_ascii_digit())
        .collect();
    let is_rank = |run: &[u8]| str::from_utf8(run).is_ok_and(|digits| digits.parse() == Ok(rank));
    let after_word = (1..runs.len()).find(|&at| {
        is_rank(runs[at])
            && runs[at - 1].to_ascii_lowercase().windows(4).any(|word| word == b"rank")
    });
    if let Some(at) = after_word.or_else(|| runs.iter().rposition(|run| is_rank(run))) {
        runs[at] = b"#";
    }
    String::from_utf8_lossy(&runs.concat()).into_owned()
}

/// Whether a folder is one of rocprofv3's for a pass of counters: `pmc_3` or `pass_3`.
pub fn is_pass(name: &OsStr) -> bool {
    [b"pmc_".as_slice(), b"pass_"].iter().any(|start| name.as_encoded_bytes().starts_with(start))
}

/// Whether a folder is named as people name runs: `before`, `run_2`, `2026-01-31`.
pub fn names_a_run(name: &OsStr) -> bool {
    let name = name.to_string_lossy().to_ascii_lowercase();
    let mut words =
        name.split(|letter: char| !letter.is_ascii_alphabetic()).filter(|word| !word.is_empty());
    match words.next() {
        Some(word) => RUN_WORDS.contains(&word),
        None => name.len() >= "260131".len(),
    }
}

/// What the hosts of one cluster have in common: `node07` and `node12` give `node#`, and `host-a` and `host-b` give `host`.
pub fn cluster_of(host: &str) -> String {
    let lettered = host.strip_suffix(|letter: char| letter.is_ascii_alphabetic());
    let stem = lettered.map(|stem| stem.trim_end_matches(['-', '_']));
    match stem {
        Some(stem @ ("host" | "node")) => stem.to_owned(),
        _ => pattern(host.as_ref()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rank_is_the_number_after_the_word() {
        let named = |path: &str| named_rank(path.as_ref());
        assert_eq!(
            ["Rank_3", "rank=3/81.db", "job2.rank03", "rank3_run2"].map(named),
            [Some(3); 4]
        );
        assert_eq!(["node3", "3", "rank"].map(named), [None; 3]);
        assert_eq!(without_rank("run3_rank3_v3".as_ref(), 3), "run3_rank#_v3");
    }

    #[test]
    fn names_count_ranks_from_zero_and_pids_do_not() {
        let counted = |paths: &str| counted(&Vec::from_iter(paths.split(' ').map(Path::new)));
        assert_eq!(counted("0/mi300/a.db 1/mi300/a.db 3/mi300/a.db"), Some(vec![0, 1, 3]));
        assert_eq!(counted("811.db 812.db"), None);
        assert_eq!(counted("0.db 900.db"), None);
    }
}
