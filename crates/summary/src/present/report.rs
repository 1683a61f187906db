//! A summary with what is needed to show it: options, and the kernels' names.

use foldhash::HashMap;
use gfxprof_model::{KernelName, symbol_stem};
use gfxprof_report::{Item, Section, Table, Value};

use super::options::{ListedRun, Naming, Options};
use crate::{Entry, Group, Summary};

pub struct SummaryReport<'a> {
    pub(super) title: String,
    pub(super) summary: &'a Summary,
    pub(super) baseline: Option<&'a Summary>,
    pub(super) options: Options,
    pub(super) runs: Vec<ListedRun>,
    /// Of both runs.
    names: HashMap<&'a str, KernelName>,
    /// Each kernel's place by total time, which `-k` selects by.
    pub(super) positions: HashMap<&'a str, usize>,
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
        let positions: HashMap<&str, usize> =
            all.iter().map(|name| symbol_stem(name)).zip(0..).collect();
        all.extend(
            baseline
                .iter()
                .flat_map(|baseline| baseline.group(Group::Kernels))
                .map(|entry| entry.name.as_str())
                .filter(|name| !positions.contains_key(symbol_stem(name))),
        );
        let names = all
            .iter()
            .map(|name| symbol_stem(name))
            .zip(KernelName::for_all(all.iter().map(|&name| name.to_owned()).collect()))
            .collect();
        Self { title, summary, baseline, options, runs: Vec::new(), names, positions }
    }

    /// Lists the input's runs in the JSON.
    pub fn with_runs(self, runs: Vec<ListedRun>) -> Self {
        Self { runs, ..self }
    }

    /// A kernel's short name; any other name as it is.
    pub(super) fn short<'n>(&'n self, name: &'n str) -> &'n str {
        self.names.get(symbol_stem(name)).map_or(name, |kernel| &kernel.short)
    }

    pub(super) fn name<'n>(&'n self, name: &'n str) -> Value<'n> {
        Value::Name { short: self.short(name), full: name }
    }

    /// An entry's name in the form that the options ask for.
    pub(super) fn entry_name<'n>(&'n self, entry: &'n Entry) -> Value<'n> {
        match (self.options.naming, entry.group) {
            (Naming::Mangled, _) if !entry.symbol.is_empty() => (&entry.symbol).into(),
            (Naming::Short, Group::Kernels) => self.short(&entry.name).into(),
            (Naming::AsRecorded, Group::Kernels) => self.name(&entry.name),
            _ => (&entry.name).into(),
        }
    }

    /// The tables among `entries` that are to be shown.
    pub(super) fn groups<'e>(
        &'e self,
        entries: &'e [Entry],
    ) -> impl Iterator<Item = (Group, &'e [Entry])> + Clone {
        let groups = entries
            .chunk_by(|left, right| left.group == right.group)
            .map(|entries| (entries[0].group, entries));
        groups.filter(|(group, _)| self.shows(*group))
    }

    pub(super) fn shows(&self, group: Group) -> bool {
        match (group, &self.options.domains) {
            (Group::Regions(domain), Some(domains)) => domains.contains(&domain),
            _ => true,
        }
    }

    /// The rows that a document has room for.
    pub(super) fn shown<'r, T>(&self, rows: &'r [T]) -> &'r [T] {
        &rows[..rows.len().min(self.options.rows.unwrap_or(usize::MAX))]
    }
}

/// A table, and how many of its `all_rows` are left out.
pub(super) fn table_section(title: impl Into<String>, table: Table, all_rows: usize) -> Section {
    let more = more_rows(table.rows.len(), all_rows);
    Section::new(title, [Item::Table(table)].into_iter().chain(more).collect())
}

pub(super) fn more_rows(shown: usize, all: usize) -> Option<Item> {
    (all > shown).then(|| Item::Paragraph(format!("{} more; --top 0 lists all.", all - shown)))
}

pub(super) fn dispatches(summary: &Summary) -> u64 {
    summary.group(Group::Kernels).iter().map(|entry| entry.stats.calls).sum()
}

/// The longest process's.
pub(super) fn span_ns(summary: &Summary) -> u64 {
    summary.ranks.iter().map(|rank| rank.span_ns).max().unwrap_or(0)
}
