//! Whether a path that was given without a word holds counters, a timeline, or both.

use std::path::Path;

use gfxprof_import::{Found, Run};

#[derive(Clone, Copy)]
pub struct Contents {
    pub workload: bool,
    pub trace: bool,
}

impl Contents {
    /// At least one is set, so that a reader gets to say what is wrong with a bad path.
    pub fn of(path: &Path) -> Self {
        let runs = Found::open(path).map(|found| found.runs).unwrap_or_default();
        let workload = runs.iter().any(Run::has_counters);
        Self { workload, trace: !workload || runs.iter().any(Run::has_timeline) }
    }
}
