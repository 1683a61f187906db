//! Finds a workload's files. Names only say which files belong to it; each file's header says how to read it.

use std::io::Read;
use std::path::{Path, PathBuf};

use gfxprof_base::{InputError, Progress, Stream};
use gfxprof_metrics::counter::LEVELS;

use crate::events::{Unit, csv};

/// How deep below the given folder rocprofv3's files are looked for: `out/pmc_1/<host>/`, and one more.
pub(super) const MAX_FOLDER_DEPTH: usize = 4;
const RAW_SUFFIX: &str = "counter_collection";

#[derive(Clone, Debug)]
pub struct CounterFile {
    pub path: PathBuf,
    /// Files with the same pass name and the same counters are processes of one pass.
    pub pass: String,
    /// The level counter that the file's name says it accumulates.
    pub level: Option<&'static str>,
    /// For a `pmc_perf.csv`, which if wide was joined from all passes: the levels that have files of their own.
    pub merged: Option<Vec<&'static str>>,
    /// Where to find durations if the file has none.
    pub timing: Option<PathBuf>,
    /// For one process of a merged database: the suffix of its tables.
    pub part: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Files {
    /// In the order of passes.
    pub counters: Vec<CounterFile>,
    /// Whether those are rocpd databases, and not CSV files.
    pub are_databases: bool,
    pub sysinfo: Option<PathBuf>,
    pub agent_info: Option<PathBuf>,
    pub roofline: Option<PathBuf>,
}

impl CounterFile {
    pub fn alone(path: &Path) -> Self {
        let stem = csv_stem(path).unwrap_or_default();
        let pass = stem
            .trim_start_matches("results_")
            .trim_start_matches("pmc_perf_")
            .trim_end_matches("_accum");
        let level = LEVELS.into_iter().find(|level| level.eq_ignore_ascii_case(pass));
        let pass = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Self { path: path.to_owned(), pass, level, merged: None, timing: None, part: None }
    }

    /// A file of rocprofv3, whose pass is the `pmc_N` or `pass_N` folder that it is in.
    fn raw(path: &Path, root: &Path) -> Self {
        let folders = path.strip_prefix(root).ok().and_then(Path::parent).unwrap_or(Path::new(""));
        let is_pass = |folder: &&Path| {
            folder.file_name().is_some_and(|name| {
                ["pmc_", "pass_"].iter().any(|prefix| name.to_string_lossy().starts_with(prefix))
            })
        };
        let pass = folders
            .ancestors()
            .find(is_pass)
            .map(|folder| folder.display().to_string())
            .unwrap_or_default();
        Self { pass, timing: sibling(path, "kernel_trace"), ..Self::alone(path) }
    }

    /// The files of a unit that may hold counters.
    pub(crate) fn of_unit(unit: &Unit) -> Vec<Self> {
        match unit {
            Unit::Database(database) => {
                vec![Self { part: database.part().map(Into::into), ..Self::alone(database.path()) }]
            }
            Unit::CsvSet(files) => {
                // rocprof v1 and v2 keep the counters beside the dispatches, in a file of any name.
                let is_of_rocprof = |file: &Path| {
                    csv::set_prefix(file).is_none()
                        && (files.len() == 1
                            || csv_stem(file).is_some_and(|stem| stem.starts_with("results_")))
                };
                let own = files.iter().filter(|file| is_raw(file) || is_of_rocprof(file));
                own.map(|file| Self { timing: sibling(file, "kernel_trace"), ..Self::alone(file) })
                    .collect()
            }
            Unit::Damaged(error) if is_raw(&error.path) => vec![Self::alone(&error.path)],
            _ => Vec::new(),
        }
    }

    pub(crate) fn is_named_for_counters(&self) -> bool {
        is_raw(&self.path)
    }

    /// Whether rocprof-compute gives a pass's file such a name.
    pub(crate) fn is_named_for_a_workload(path: &Path) -> bool {
        csv_stem(path)
            .is_some_and(|stem| stem.contains("pmc_perf") || Self::alone(path).level.is_some())
    }

    pub fn is_gzipped(&self) -> bool {
        self.path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
    }
}

impl Files {
    pub(crate) fn new(
        counters: Vec<CounterFile>,
        sysinfo: Option<PathBuf>,
        roofline: Option<PathBuf>,
    ) -> Self {
        let are_databases = counters.iter().all(|file| is_database(&file.path));
        Self { agent_info: agent_info(&counters), are_databases, counters, sysinfo, roofline }
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        let counters =
            self.counters.iter().flat_map(|file| [Some(&file.path), file.timing.as_ref()]);
        let facts = [&self.sysinfo, &self.agent_info, &self.roofline].map(Option::as_ref);
        counters.chain(facts).flatten().cloned().collect()
    }

    /// The same with only some of the counter files.
    pub fn part(&self, counters: Vec<CounterFile>) -> Self {
        Self {
            agent_info: agent_info(&counters),
            counters,
            are_databases: self.are_databases,
            sysinfo: self.sysinfo.clone(),
            roofline: self.roofline.clone(),
        }
    }

    pub fn find(path: &Path) -> Result<Self, InputError> {
        if !path.metadata().map_err(|error| InputError::new(path, error))?.is_dir() {
            let folder = Folder::list(parent(path)).unwrap_or_default();
            if csv_stem(path).as_deref() == Some("pmc_perf") && folder.csv("sysinfo").is_some() {
                return Ok(folder.files(folder.merged_layout(path)));
            }
            let file = if is_raw(path) {
                CounterFile { timing: sibling(path, "kernel_trace"), ..CounterFile::alone(path) }
            } else {
                CounterFile::alone(path)
            };
            return Ok(folder.files(vec![file]));
        }

        let folder = Folder::list(path)?;
        let mut counters = folder.rocprof_compute_layout();
        if counters.is_empty() {
            let (mut workloads, mut raw) = (Vec::new(), Vec::new());
            folder.search(MAX_FOLDER_DEPTH, &mut workloads, &mut raw);
            // A run that was written in both formats counts once.
            if raw.iter().any(|file| is_raw(file)) {
                raw.retain(|file| is_raw(file));
            }
            match workloads.as_slice() {
                [] => counters = raw.iter().map(|file| CounterFile::raw(file, path)).collect(),
                [only] => return Self::find(only),
                [first, second, ..] => {
                    let cause = format!(
                        "holds {} workloads, such as {} and {}; name one. The ranks of a job are read together when each folder is named for its rank, as 3 or rank_3",
                        workloads.len(),
                        first.display(),
                        second.display()
                    );
                    return Err(InputError::new(path, cause));
                }
            }
        }
        if counters.is_empty() {
            let what = "no counter files (pmc_perf.csv, results_pmc_perf_*.csv, *_counter_collection.csv or *.db)";
            let why = if folder.csv("sysinfo").is_some() {
                ": the profile did not finish, or they were not copied with sysinfo.csv"
            } else {
                ""
            };
            return Err(InputError::new(path, format!("{what}{why}")));
        }
        Ok(folder.files(counters))
    }
}

/// A folder's entries, in natural order.
#[derive(Default)]
pub(super) struct Folder(Vec<PathBuf>);

impl Folder {
    pub fn list(path: &Path) -> Result<Self, InputError> {
        let entries = path.read_dir().and_then(|entries| {
            entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>, _>>()
        });
        let mut entries = entries.map_err(|error| InputError::new(path, error))?;
        entries.retain(|entry| {
            !entry.file_name().unwrap_or_default().as_encoded_bytes().starts_with(b".")
        });
        entries.sort_by_cached_key(|entry| gfxprof_base::natural_key(entry));
        // A file and its gzipped copy count once.
        entries.dedup_by(|later, earlier| {
            csv_stem(later).is_some() && csv_stem(later) == csv_stem(earlier)
        });
        Ok(Self(entries))
    }

    fn csv(&self, stem: &str) -> Option<&PathBuf> {
        self.0.iter().find(|entry| csv_stem(entry).as_deref() == Some(stem))
    }

    fn counter_files(&self, keep: impl Fn(&str, &CounterFile) -> bool) -> Vec<CounterFile> {
        self.0
            .iter()
            .filter_map(|entry| Some((csv_stem(entry)?, CounterFile::alone(entry))))
            .filter(|(stem, file)| keep(stem, file))
            .map(|(_, file)| file)
            .collect()
    }

    /// Per-pass files come first: a `pmc_perf.csv` beside them was derived from them, and has lost its passes.
    fn rocprof_compute_layout(&self) -> Vec<CounterFile> {
        let per_pass = self.counter_files(|stem, _| stem.starts_with("results_pmc_perf_"));
        match self.csv("pmc_perf") {
            _ if !per_pass.is_empty() => per_pass,
            Some(merged) => self.merged_layout(merged),
            None => self
                .counter_files(|stem, file| stem.starts_with("pmc_perf_") || file.level.is_some()),
        }
    }

    fn merged_layout(&self, merged: &Path) -> Vec<CounterFile> {
        let mut files = self.counter_files(|_, file| file.level.is_some());
        let levels = files.iter().filter_map(|file| file.level).collect();
        files.insert(
            0,
            CounterFile {
                merged: Some(levels),
                timing: self.csv("timestamps").cloned(),
                ..CounterFile::alone(merged)
            },
        );
        files
    }

    /// Collects the workload folders and the rocprofv3 files in and below this folder.
    fn search(&self, depth: usize, workloads: &mut Vec<PathBuf>, raw: &mut Vec<PathBuf>) {
        for entry in &self.0 {
            if is_raw(entry) || is_named_as_database(entry) {
                raw.push(entry.clone());
            } else if let Some(folder) = (depth > 0).then(|| Self::list(entry).ok()).flatten() {
                if folder.rocprof_compute_layout().is_empty() {
                    folder.search(depth - 1, workloads, raw)
                } else {
                    workloads.push(entry.clone())
                }
            }
        }
    }

    pub fn has_counter_csv(&self) -> bool {
        !self.rocprof_compute_layout().is_empty() || self.0.iter().any(|entry| is_raw(entry))
    }

    pub fn subfolders(&self) -> impl Iterator<Item = &PathBuf> {
        self.0.iter().filter(|entry| entry.is_dir())
    }

    fn files(&self, counters: Vec<CounterFile>) -> Files {
        Files {
            agent_info: agent_info(&counters),
            are_databases: counters.iter().all(|file| is_database(&file.path)),
            counters,
            sysinfo: self.csv("sysinfo").cloned(),
            roofline: self.csv("roofline").cloned(),
        }
    }
}

fn agent_info(counters: &[CounterFile]) -> Option<PathBuf> {
    counters.iter().find_map(|file| sibling(&file.path, "agent_info"))
}

fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The name in lower case without `.csv` or `.csv.gz`.
pub(crate) fn csv_stem(path: &Path) -> Option<String> {
    let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
    Some(name.trim_end_matches(".gz").strip_suffix(".csv")?.to_owned())
}

/// What precedes the kind in the name of a rocprofv3 counter file.
fn raw_prefix(path: &Path) -> Option<String> {
    Some(csv_stem(path)?.trim_end_matches("_trace").strip_suffix(RAW_SUFFIX)?.to_owned())
}

fn is_raw(path: &Path) -> bool {
    raw_prefix(path).is_some()
}

/// A gzipped copy beside the database itself does not count.
fn is_named_as_database(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    path.is_file()
        && (name.ends_with(".db") || name.ends_with(".db.gz") && !path.with_extension("").exists())
}

fn is_database(path: &Path) -> bool {
    let mut magic = [0; 15];
    let mut read = || Stream::open(path, &Progress::default()).ok()?.read_exact(&mut magic).ok();
    is_named_as_database(path) || path.is_file() && read().is_some() && magic == *b"SQLite format 3"
}

/// The file of another kind that rocprofv3 wrote with this counter file.
fn sibling(path: &Path, kind: &str) -> Option<PathBuf> {
    let prefix = path.file_name()?.to_str()?.get(..raw_prefix(path)?.len())?;
    [".csv", ".csv.gz"]
        .into_iter()
        .map(|extension| path.with_file_name(format!("{prefix}{kind}{extension}")))
        .find(|sibling| sibling.is_file())
}
