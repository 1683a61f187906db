//! Whether a path that was given without a word holds counters, a timeline, or both.

use std::path::{Path, PathBuf};

use gfxprof_base::Progress;
use gfxprof_counters::{OpenOptions, Source};
use gfxprof_import::counters::is_profile;
use gfxprof_import::{Trace, Unit};
use gfxprof_model::{Batch, Wants};

/// The files of a large run's ranks are alike, so this many speak for all.
const SAMPLED_FILES: usize = 32;

#[derive(Clone, Copy)]
pub struct Contents {
    pub workload: bool,
    pub trace: bool,
}

impl Contents {
    /// At least one is set, so that the likelier reader gets to say what is wrong with a bad path.
    pub fn of(path: &Path) -> Self {
        let only = |workload| Self { workload, trace: !workload };
        if is_profile(path) {
            return only(true);
        }
        // Prefixes and globs name only traces.
        let Some(trace) = open(path).filter(|_| path.exists()) else { return only(false) };
        if trace.units.iter().all(|unit| matches!(unit, Unit::Json(_))) {
            // JSON is never a workload, but it hides the CSV files of its run.
            let workload = path.is_dir() && Source::open(path, &OpenOptions::default()).is_ok();
            return Self { workload, trace: true };
        }
        let units = trace.units.iter().filter(|unit| !matches!(unit, Unit::Json(_)));
        let counted: Vec<bool> =
            units.flat_map(Unit::files).take(SAMPLED_FILES).filter_map(has_counters).collect();
        let workload = counted.contains(&true);
        // Several passes of counters make no timeline, but one run's database does.
        let one_database = matches!(trace.units[..], [Unit::Database(_)]);
        Self { workload, trace: !workload || one_database || counted.contains(&false) }
    }
}

fn open(path: &Path) -> Option<Trace> {
    Trace::open(&[PathBuf::from(path)]).ok()
}

/// Whether the file's first dispatches have counters. `None` if it has no dispatches.
fn has_counters(file: &Path) -> Option<bool> {
    let wants = Wants { dispatches: true, counter_values: true, ..Wants::default() };
    let look =
        |batch: &Batch| (!batch.dispatches.is_empty()).then_some(!batch.counter_values.is_empty());
    // An error in the file is reported when it is read in earnest.
    open(file)?.find(wants, &Progress::default(), look).ok()?
}
