//! The files of one rank's counters. Each file's header says how to read it.

use std::io::Read;
use std::path::{Path, PathBuf};

use gfxprof_base::{Progress, Stream};
use gfxprof_metrics::counter::LEVELS;

use crate::events::{Unit, csv};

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
    /// Where to find durations if the file has none, or has those of other rows.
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
        mut counters: Vec<CounterFile>,
        sysinfo: Option<PathBuf>,
        roofline: Option<PathBuf>,
    ) -> Self {
        let is_wide = |file: &&mut CounterFile| {
            CounterFile::is_named_for_a_workload(&file.path)
                && csv_stem(&file.path).is_some_and(|stem| !stem.starts_with("results_"))
        };
        for file in counters.iter_mut().filter(is_wide).filter(|file| file.timing.is_none()) {
            file.timing = beside(&file.path, "timestamps");
        }
        let are_databases = counters.iter().all(|file| is_database(&file.path));
        Self { agent_info: agent_info(&counters), are_databases, counters, sysinfo, roofline }
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        let counters =
            self.counters.iter().flat_map(|file| [Some(&file.path), file.timing.as_ref()]);
        let facts = [&self.sysinfo, &self.agent_info, &self.roofline].map(Option::as_ref);
        let mut seen = foldhash::HashSet::default();
        counters.chain(facts).flatten().filter(|&path| seen.insert(path)).cloned().collect()
    }
}

fn agent_info(counters: &[CounterFile]) -> Option<PathBuf> {
    counters.iter().find_map(|file| sibling(&file.path, "agent_info"))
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
    beside(path, &format!("{prefix}{kind}"))
}

fn beside(path: &Path, stem: &str) -> Option<PathBuf> {
    [".csv", ".csv.gz"]
        .into_iter()
        .map(|extension| path.with_file_name(format!("{stem}{extension}")))
        .find(|sibling| sibling.is_file())
}
