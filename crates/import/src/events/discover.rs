//! From what users name (files, prefixes, folders, packages) to units. A file's content says what it is.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use gfxprof_base::{InputError, Progress, Stream, natural_key};

use super::recording::Recording;
use super::sqlite::Database;
use super::{Unit, csv, json, sqlite};

const MAX_FOLDER_DEPTH: usize = 6;
const HEAD_BYTES: u64 = 16 << 10;
const EXTENSIONS: [&str; 7] =
    ["db", "rpd", "sqlite", "sqlite3", "csv", "json", gfxprof_record::EXTENSION];

/// Of one run that was written in several formats, the earliest here is read, since it holds the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Format {
    Database,
    Json,
    Csv,
    Recording,
}

pub fn find_units(paths: &[PathBuf]) -> Result<Vec<Unit>, InputError> {
    let mut files = Vec::new();
    let paths: Vec<PathBuf> = paths.iter().flat_map(|path| expand(path)).collect();
    for path in &paths {
        let found = match sqlite::package_files(path)? {
            Some(databases) => {
                databases.into_iter().map(|database| (database, Format::Database)).collect()
            }
            None if path.is_dir() => one_format_a_run(search(path, MAX_FOLDER_DEPTH, &|_| true)?),
            None if path.exists() => {
                let format = head(path).and_then(|head| format_of(path, &head));
                // One damaged rank among several is reported when it is read, and stops no other.
                let named = format_by_name(path).filter(|_| paths.len() > 1 && path.is_file());
                vec![(path.clone(), format.or_else(|error| named.ok_or(error))?)]
            }
            None => with_prefix(path)?,
        };
        if found.is_empty() {
            return Err(InputError::new(
                path,
                "holds no trace: no rocpd or .rpd database, no rocprof CSV file and no JSON trace",
            ));
        }
        files.extend(found);
    }

    if let Some((first, _)) = files.first()
        && files.iter().all(|(path, _)| csv::is_agent_table(path))
    {
        return Err(InputError::new(
            first,
            "lists agents but no events, and no trace file was given with it",
        ));
    }

    let (mut units, mut sets, mut seen) = (Vec::new(), BTreeMap::new(), HashSet::default());
    let mut recordings = Vec::new();
    for (path, format) in files
        .into_iter()
        .filter(|(path, _)| seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())))
    {
        let next = units.len();
        match format {
            Format::Database => units.push(Unit::Database(Database::new(&path))),
            Format::Json if !Recording::is_part(&path) => {
                units.push(Unit::Json(json::JsonFile::new(path)))
            }
            Format::Json | Format::Recording => match Recording::group([path.clone()]) {
                Ok(_) => recordings.push(path),
                Err(error) => units.push(Unit::Damaged(error)),
            },
            Format::Csv => match units.get_mut(*sets.entry(run_of(&path)).or_insert(next)) {
                Some(Unit::CsvSet(files)) => files.push(path),
                _ => units.push(Unit::CsvSet(vec![path])),
            },
        }
    }
    units.extend(Recording::group(recordings)?.into_iter().map(Unit::Recording));
    Ok(units)
}

/// What a glob matches, in natural order. Any other path, and a glob without matches, stands for itself.
fn expand(path: &Path) -> Vec<PathBuf> {
    let pattern = path.to_str().filter(|_| !path.exists()).and_then(|text| glob::glob(text).ok());
    let mut matches: Vec<PathBuf> = pattern.into_iter().flatten().flatten().collect();
    matches.sort_by_cached_key(|path| natural_key(path));
    if matches.is_empty() { vec![path.into()] } else { matches }
}

pub(super) fn head(path: &Path) -> Result<Vec<u8>, InputError> {
    if !path.is_file() {
        return Err(InputError::new(
            path,
            "is not a regular file; a trace may be read more than once, so save it first",
        ));
    }
    let mut head = Vec::new();
    match Stream::open(path, &Progress::default())?.take(HEAD_BYTES).read_to_end(&mut head) {
        Err(error) if head.is_empty() || error.kind() != ErrorKind::UnexpectedEof => {
            Err(InputError::new(path, error))
        }
        _ => Ok(head),
    }
}

fn format_of(path: &Path, head: &[u8]) -> Result<Format, InputError> {
    let refuse = |cause: &str| Err(InputError::new(path, cause));
    match head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(head).trim_ascii_start() {
        [] => refuse("the file is empty"),
        bytes if bytes.starts_with(b"SQLite format 3") => Ok(Format::Database),
        bytes if bytes.starts_with(gfxprof_record::MAGIC) => Ok(Format::Recording),
        [b'{' | b'[', ..] => Ok(Format::Json),
        _ if path
            .extension()
            .is_some_and(|extension| extension == "pftrace" || extension == "proto") =>
        {
            refuse(
                "Perfetto traces are written, not read; give the rocpd, CSV or JSON output of the same run",
            )
        }
        bytes if bytes.contains(&0) => refuse(
            "not a trace: expected a rocpd or .rpd database, a rocprof CSV file or a JSON trace",
        ),
        _ if matches!(extension(path).as_str(), "db" | "rpd") => refuse("not an SQLite database"),
        _ => Ok(Format::Csv),
    }
}

fn format_by_name(path: &Path) -> Option<Format> {
    match extension(path).as_str() {
        "db" | "rpd" => Some(Format::Database),
        "json" => Some(Format::Json),
        "csv" => Some(Format::Csv),
        gfxprof_record::EXTENSION => Some(Format::Recording),
        _ => None,
    }
}

fn extension(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    name.trim_end_matches(".gz").rsplit_once('.').map_or("", |(_, extension)| extension).to_owned()
}

/// The traces in and below a folder, in natural order. `wanted` chooses among its own entries.
fn search(
    folder: &Path,
    depth: usize,
    wanted: &dyn Fn(&[u8]) -> bool,
) -> Result<Vec<(PathBuf, Format)>, InputError> {
    let entries = folder
        .read_dir()
        .and_then(|entries| entries.collect::<Result<Vec<_>, _>>())
        .map_err(|error| InputError::new(folder, error))?;
    let is_wanted = |name: &[u8]| !name.starts_with(b".") && wanted(name);
    let mut paths: Vec<PathBuf> = entries
        .iter()
        .filter(|entry| is_wanted(entry.file_name().as_encoded_bytes()))
        .map(|entry| entry.path())
        .collect();
    paths.sort_by_cached_key(|path| natural_key(path));
    let mut found = Vec::new();
    for path in paths {
        let extension = extension(&path);
        let is_copy =
            path.extension().is_some_and(|last| last == "gz") && path.with_extension("").is_file();
        if path.is_dir() && depth > 0 {
            match sqlite::package_files(&path)? {
                Some(databases) => {
                    found.extend(databases.into_iter().map(|database| (database, Format::Database)))
                }
                None => found.extend(search(&path, depth - 1, &|_| true)?),
            }
        } else if EXTENSIONS.contains(&extension.as_str()) && !is_copy && path.is_file() {
            // A damaged file under a trace's name is kept, so that reading it says what is wrong.
            let format = match extension.as_str() {
                "csv" => (csv::set_prefix(&path).is_some() || csv::is_trace(&path))
                    .then_some(Format::Csv),
                // rocprofv3's settings have the same top key as its results.
                "json" if path.to_string_lossy().ends_with("_config.json") => None,
                "json" => {
                    head(&path).is_ok_and(|head| json::is_trace(&head)).then_some(Format::Json)
                }
                gfxprof_record::EXTENSION => Some(Format::Recording),
                _ => Some(Format::Database),
            };
            found.extend(format.map(|format| (path, format)));
        }
    }
    // The other files of a rocprof-compute workload repeat the dispatches of its joined file.
    if let Some((joined, _)) =
        found.iter().find(|(path, _)| run_of(path) == folder.join("pmc_perf")).cloned()
    {
        found.retain(|(path, format)| *format != Format::Csv || *path == joined);
    }
    Ok(found)
}

/// `out/run` for `out/run_kernel_trace.csv`, `out/run_results.db` and the like.
fn with_prefix(prefix: &Path) -> Result<Vec<(PathBuf, Format)>, InputError> {
    let folder =
        prefix.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let start = prefix.file_name().unwrap_or_default().as_encoded_bytes();
    let wanted = |name: &[u8]| {
        name.strip_prefix(start).is_some_and(|rest| start.ends_with(b"_") || rest.starts_with(b"_"))
    };
    let mut found = search(folder, 0, &wanted).unwrap_or_default();
    // `run` must not take in `run_2` as well.
    let is_exact = |path: &Path| {
        run_of(path)
            .file_name()
            .is_some_and(|run| run.as_encoded_bytes() == start.strip_suffix(b"_").unwrap_or(start))
    };
    if found.iter().any(|(path, _)| is_exact(path)) {
        found.retain(|(path, _)| is_exact(path));
    }
    if found.is_empty() {
        Err(InputError::new(prefix, "no such file or folder, and no trace has this prefix"))
    } else {
        Ok(one_format_a_run(found))
    }
}

/// The path that all the files of one process's run start with.
fn run_of(path: &Path) -> PathBuf {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let stem = || {
        let name = name.trim_end_matches(".gz");
        name.rsplit_once('.').map_or(name, |(stem, _)| stem).trim_end_matches("_results").to_owned()
    };
    match csv::set_prefix(path)
        .or_else(|| csv::set_suffix(path))
        .unwrap_or_else(stem)
        .trim_end_matches('_')
    {
        "" => path.with_file_name("_"),
        run => path.with_file_name(run),
    }
}

fn one_format_a_run(mut files: Vec<(PathBuf, Format)>) -> Vec<(PathBuf, Format)> {
    let mut best = BTreeMap::new();
    for (path, format) in &files {
        // The database and the JSON of rocprof v1 are formats of its own, which are not read.
        let rank = (!(*format == Format::Csv && csv::is_of_rocprof_v1(path)), *format);
        let best = best.entry(run_of(path)).or_insert(rank);
        *best = (*best).min(rank);
    }
    files.retain(|(path, format)| best[&run_of(path)].1 == *format);
    files
}

#[cfg(test)]
mod tests {
    use crate::events::testing::Folder;

    const KERNELS: &str = "Kernel_Name,Start_Timestamp,End_Timestamp\nk,1,2\n";
    const V1: &str = "Index,KernelName,BeginNs,EndNs\n0,k,1,2\n";
    const STATS: &str = "Name,Calls,TotalDurationNs\nk,1,1\n";
    const RESULTS: &str = r#"{"rocprofiler-sdk-tool":[]}"#;

    fn units(folder: &Folder, named: &[&str]) -> Vec<String> {
        let paths: Vec<_> = named.iter().map(|name| folder.path(name)).collect();
        let names = |unit: &crate::events::Unit| {
            let files = unit.files().into_iter();
            files
                .map(|file| file.strip_prefix(folder.path("")).unwrap().to_str().unwrap())
                .collect::<Vec<_>>()
                .join(" ")
        };
        super::find_units(&paths).unwrap().iter().map(names).collect()
    }

    #[test]
    fn a_folder_gives_each_run_once_and_nothing_else() {
        let folder = Folder::of(&[
            ("host/10_kernel_trace.csv", KERNELS),
            ("host/10_hip_api_trace.csv", ""),
            ("host/10_kernel_stats.csv", STATS),
            ("host/9_kernel_trace.csv", KERNELS),
            ("host/9_results.json", RESULTS),
            ("host/9_config.json", RESULTS),
            ("notes.csv", "a,b\n1,2\n"),
            ("package.json", "{}"),
            ("v1/results.csv", V1),
            ("v1/results.db", "SQLite format 3"),
            ("v1/results.stats.csv", STATS),
            ("workload/SQ_LEVEL_WAVES.csv", V1),
            ("workload/pmc_perf.csv", V1),
            ("workload/timestamps.csv", V1),
        ]);
        let set = "host/10_hip_api_trace.csv host/10_kernel_trace.csv";
        assert_eq!(
            units(&folder, &[""]),
            ["host/9_results.json", set, "v1/results.csv", "workload/pmc_perf.csv"]
        );
    }

    #[test]
    fn a_prefix_names_one_run_and_a_file_counts_once() {
        let folder =
            Folder::of(&[("run_kernel_trace.csv", KERNELS), ("run_2_kernel_trace.csv", KERNELS)]);
        assert_eq!(
            units(&folder, &["run", "run_", "run_kernel_trace.csv"]),
            ["run_kernel_trace.csv"]
        );
    }

    #[test]
    fn what_is_no_trace_is_refused_with_its_cause() {
        let folder = Folder::of(&[
            ("empty.csv", ""),
            ("x.db", "text"),
            ("a/b_agent_info.csv", "Agent_Type\n"),
            ("c/d.txt", ""),
        ]);
        for (name, cause) in [
            ("empty.csv", "is empty"),
            ("x.db", "not an SQLite database"),
            ("a", "lists agents but no events"),
            ("c", "holds no trace"),
            ("absent", "no such file"),
        ] {
            assert!(folder.error(name).contains(cause), "{name}");
        }
    }
}
