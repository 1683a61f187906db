//! What a CSV file holds, by its header, and which set it belongs to, by its name.

use std::path::{Path, PathBuf};

use gfxprof_base::{InputError, Progress};
use gfxprof_csv::columns::*;
use gfxprof_csv::{CsvFile, Cursor, Header};

pub(super) const COUNTER_NAME: Spellings = &["Counter_Name"];
pub(super) const FUNCTION: Spellings = &["Function"];
pub(super) const DIRECTION: Spellings = &["Direction"];
pub(super) const OPERATION: Spellings = &["Operation"];
pub(super) const AGENT_TYPE: Spellings = &["Agent_Type"];
pub(super) const MESSAGE: Spellings = &["Message"];
pub(super) const ROCTX_ID: Spellings = &["ROCTX_ID"];
const STOP: Spellings = &["Stop_Timestamp"];
const INSTANT: Spellings = &["Timestamp"];
const TOTAL_DURATION: Spellings = &["TotalDurationNs", "DURATION (nsec)"];

const AGENT_INFO: &str = "agent_info";
/// How rocprofv3 and `rocpd convert` end the names of the files that are read. Every API's ends in `_api_trace`.
const ENDINGS: [&str; 8] = [
    "kernel_trace",
    "memory_copy_trace",
    "memory_allocation_trace",
    "scratch_memory_trace",
    "regions_trace",
    "counter_collection",
    "counter_collection_trace",
    AGENT_INFO,
];
/// rocprof v2 puts the kind first.
const BEGINNINGS: [&str; 6] = [
    "results_",
    "hip_api_trace_",
    "hsa_api_trace_",
    "hcc_ops_trace_",
    "async_copy_trace_",
    "roctx_trace_",
];

/// Files of events that are not read.
const UNREAD_ENDINGS: [&str; 6] = [
    "pc_sampling_host_trap",
    "pc_sampling_stochastic",
    "graph_launch_trace",
    "hip_event_trace",
    "spm_counter_collection",
    "spm_counter_collection_trace",
];
const UNREAD_BEGINNINGS: [&str; 1] = ["pcs_trace"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Content {
    /// A row a dispatch, perhaps with a column a counter.
    Dispatches,
    /// A row a counter of a dispatch.
    CounterRows,
    Regions,
    Copies,
    Allocations,
    Agents,
    /// rocprof v2's kernels and copies, as HIP reports them.
    HipActivity,
    /// Its copies, as HSA reports them.
    HsaActivity,
    /// Its ROCTx calls, a row a call.
    MarkerCalls,
}

/// The columns of an event's start and end.
pub(super) fn times(header: &Header) -> Option<(usize, usize)> {
    if header.column(ROCTX_ID).is_some() {
        return header.column(INSTANT).map(|time| (time, time));
    }
    header.column(START).zip(header.column(END).or_else(|| header.column(STOP)))
}

pub(super) fn open(path: &Path, progress: &Progress) -> Result<CsvFile, InputError> {
    let known = [
        &[KERNEL_NAME[0], START[0]],
        FUNCTION,
        KERNEL_NAME,
        START,
        END,
        AGENT_TYPE,
        ROCTX_ID,
        TOTAL_DURATION,
    ]
    .concat();
    CsvFile::open(path, &known, progress)
}

impl Content {
    pub fn of(header: &Header) -> Result<Self, InputError> {
        let has = |column| header.column(column).is_some();
        Ok(match () {
            _ if has(KERNEL_NAME) && has(COUNTER_NAME) => Self::CounterRows,
            _ if has(KERNEL_NAME) && !has(OPERATION) => Self::Dispatches,
            _ if has(OPERATION) && has(STOP) && has(KERNEL_NAME) => Self::HipActivity,
            _ if has(OPERATION) && has(STOP) => Self::HsaActivity,
            _ if has(ROCTX_ID) && has(MESSAGE) => Self::MarkerCalls,
            _ if has(FUNCTION) => Self::Regions,
            _ if has(DIRECTION) => Self::Copies,
            _ if has(OPERATION) && has(GPU_ID) => Self::Allocations,
            _ if has(AGENT_TYPE) => Self::Agents,
            _ if has(TOTAL_DURATION) => {
                let cause = "holds statistics, not events; give the run's trace files, their prefix or their folder";
                return Err(InputError::new(&header.path, cause));
            }
            _ => {
                let cause = "not a trace of kernels, calls, copies or allocations: the header has no column Kernel_Name, \
                             Function or Direction";
                return Err(InputError::new(&header.path, cause));
            }
        })
    }
}

fn stem(path: &Path) -> Option<&str> {
    let (stem, extension) = path.file_name()?.to_str()?.trim_end_matches(".gz").rsplit_once('.')?;
    extension.eq_ignore_ascii_case("csv").then_some(stem)
}

pub(crate) fn is_unread(path: &Path) -> bool {
    stem(path).is_some_and(|stem| UNREAD_ENDINGS.iter().any(|ending| stem.ends_with(ending)))
}

/// The file beside `path` that has this stem, gzipped or not.
fn beside(path: &Path, stem: &str) -> Option<PathBuf> {
    let named = |extension| path.with_file_name(format!("{stem}.{extension}"));
    ["csv", "csv.gz"].map(named).into_iter().find(|sibling| sibling.is_file())
}

/// The kind and path of each file of the same run as `path` that is not read.
pub(super) fn unread_beside(path: &Path) -> Vec<(&'static str, PathBuf)> {
    let prefixed =
        set_prefix(path).map(|prefix| UNREAD_ENDINGS.map(|kind| (kind, format!("{prefix}{kind}"))));
    let suffixed = set_suffix(path)
        .map(|set| UNREAD_BEGINNINGS.map(|kind| (kind, set.replacen("results", kind, 1))));
    let stems = prefixed.into_iter().flatten().chain(suffixed.into_iter().flatten());
    stems.filter_map(|(kind, stem)| Some((kind, beside(path, &stem)?))).collect()
}

/// What a file's name has beside its kind: `out_` for `out_kernel_trace.csv`. `None` if the name shows no kind that is read.
pub(crate) fn set_prefix(path: &Path) -> Option<String> {
    let stem = stem(path).filter(|_| !is_unread(path))?;
    let before_api = || {
        stem.strip_suffix("_api_trace").map(|rest| &rest[..rest.rfind('_').map_or(0, |at| at + 1)])
    };
    ENDINGS
        .iter()
        .find_map(|ending| stem.strip_suffix(ending))
        .or_else(before_api)
        .map(str::to_owned)
}

/// The same for rocprof v2, whose names are too common to prove that a file is a trace.
pub(crate) fn set_suffix(path: &Path) -> Option<String> {
    let stem = stem(path)?;
    BEGINNINGS
        .iter()
        .find_map(|beginning| stem.strip_prefix(beginning))
        .map(|run| format!("results_{run}"))
}

/// Whether a CSV file that was found in a folder, under a name that shows no kind, holds events.
pub(crate) fn is_trace(path: &Path) -> bool {
    path.is_file()
        && !is_unread(path)
        && open(path, &Progress::default()).is_ok_and(|file| {
            Content::of(file.header()).is_ok_and(|content| {
                content == Content::MarkerCalls || file.header().column(START).is_some()
            })
        })
}

/// Whether a file gives each dispatch a queue, a kernel id and a correlation id.
pub(super) fn has_ids(file: &CsvFile) -> bool {
    let header = file.header();
    let [Some(_), Some(_), Some(kernel)] =
        [QUEUE_ID, CORRELATION_ID, KERNEL_ID].map(|id| header.column(id))
    else {
        return false;
    };
    // A file that was converted from a format without kernel ids has the column, but leaves it empty.
    let mut first = Cursor::new(header, file.first_bytes());
    !(first.skim().is_ok_and(|has_row| has_row) && first.seek_field(kernel).is_blank())
}

pub(crate) fn is_counter_collection(path: &Path) -> bool {
    stem(path).is_some_and(|stem| stem.trim_end_matches("_trace").ends_with("counter_collection"))
}

pub(crate) fn is_agent_table(path: &Path) -> bool {
    stem(path).is_some_and(|stem| stem.ends_with(AGENT_INFO))
}

pub(super) fn agent_table_beside(path: &Path) -> Option<PathBuf> {
    beside(path, &format!("{}{AGENT_INFO}", set_prefix(path)?))
}
