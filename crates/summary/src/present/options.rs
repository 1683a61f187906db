//! What a summary shows, and how.

use gfxprof_model::Domain;
use gfxprof_report::TimeUnit;
use serde::Serialize;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// How many rows a printed table has; `None` for all.
    pub rows: Option<usize>,
    /// By default each column has the unit that suits it.
    pub unit: Option<TimeUnit>,
    /// The kinds of region to show; `None` for all.
    pub domains: Option<Vec<Domain>>,
    pub domain_summary: bool,
    pub by_rank: bool,
    pub naming: Naming,
}

/// How tables for scripts name kernels.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Naming {
    #[default]
    AsRecorded,
    Mangled,
    Short,
}

/// One of the runs that the input holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ListedRun {
    pub number: usize,
    pub name: String,
    /// Whether the report is about this one.
    pub chosen: bool,
}
