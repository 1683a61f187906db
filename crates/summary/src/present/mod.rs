//! A summary as a document, as JSON, and as the tables that AMD's tools write.

mod balance;
mod comparison;
mod document;
mod json;
mod stats;

use std::io::{self, Write};

use foldhash::HashMap;
use gfxprof_model::{Domain, KernelName};
use gfxprof_report::{Document, Report, TimeUnit, write_csv};
use serde::Serialize;

pub use stats::Style;

use crate::{Entry, Group, Summary};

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

pub struct SummaryReport<'a> {
    title: String,
    summary: &'a Summary,
    baseline: Option<&'a Summary>,
    options: Options,
    /// Of both runs.
    names: HashMap<&'a str, KernelName>,
    ranks: HashMap<&'a str, usize>,
}

impl<'a> SummaryReport<'a> {
    pub fn new(
        title: String,
        summary: &'a Summary,
        baseline: Option<&'a Summary>,
        options: Options,
    ) -> Self {
        let own = || summary.group(Group::Kernels).iter().map(|entry| entry.name.as_str());
        let mut all: Vec<&str> = summary
            .ranked_kernels
            .as_ref()
            .map_or_else(|| own().collect(), |names| names.iter().map(String::as_str).collect());
        let ranks: HashMap<&str, usize> = all.iter().copied().zip(0..).collect();
        all.extend(
            baseline
                .iter()
                .flat_map(|baseline| baseline.group(Group::Kernels))
                .map(|entry| entry.name.as_str())
                .filter(|name| !ranks.contains_key(name)),
        );
        let names = all
            .iter()
            .copied()
            .zip(KernelName::for_all(all.iter().map(|&name| name.to_owned()).collect()))
            .collect();
        Self { title, summary, baseline, options, names, ranks }
    }

    /// A kernel's short name; any other name as it is.
    fn short<'n>(&'n self, name: &'n str) -> &'n str {
        self.names.get(name).map_or(name, |kernel| &kernel.short)
    }

    /// The tables among `entries` that are to be shown.
    fn groups<'e>(&self, entries: &'e [Entry]) -> impl Iterator<Item = (Group, &'e [Entry])> {
        let groups = entries
            .chunk_by(|left, right| left.group == right.group)
            .map(|entries| (entries[0].group, entries));
        groups.filter(|(group, _)| self.shows(*group))
    }

    fn shows(&self, group: Group) -> bool {
        match (group, &self.options.domains) {
            (Group::Regions(domain), Some(domains)) => domains.contains(&domain),
            _ => true,
        }
    }
}

impl Report for SummaryReport<'_> {
    fn document(&self) -> Document {
        self.to_document()
    }

    fn json(&self) -> impl Serialize {
        self.to_json()
    }

    fn write_csv(&self, out: &mut impl Write) -> io::Result<()> {
        write_csv(
            out,
            &self
                .baseline
                .map_or_else(|| self.one_table(), |baseline| self.comparison_table(baseline)),
        )
    }
}

impl Group {
    /// As in the names of rocpd's summary files.
    pub fn label(self) -> &'static str {
        match self {
            Self::Kernels => "kernels",
            Self::Copies => "memory_copies",
            Self::Allocations => "memory_allocations",
            Self::Scratch => "scratch_memory",
            Self::Regions(Domain::Marker) => "markers",
            Self::Regions(domain) => domain.label(),
        }
    }

    pub fn title(self) -> String {
        match self {
            Self::Kernels => "Kernels".into(),
            Self::Copies => "Copies".into(),
            Self::Allocations => "Allocations".into(),
            Self::Scratch => "Scratch memory".into(),
            Self::Regions(Domain::Marker) => "Markers".into(),
            Self::Regions(Domain::Other) => "Other host ranges".into(),
            Self::Regions(domain) => format!("{} calls", domain.label().to_uppercase()),
        }
    }
}

fn total(entries: &[Entry]) -> f64 {
    entries.iter().map(|entry| entry.stats.total as f64).sum()
}

fn percent(part: u64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| 100.0 * part as f64 / whole)
}
