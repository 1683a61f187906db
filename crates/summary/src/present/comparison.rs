//! Two runs, name by name.

use foldhash::HashMap;
use gfxprof_report::View::{Document, Json};
use gfxprof_report::{
    Column, Columns, Difference, Item, Kind, Records, Section, Table, TimeUnit, Value,
    difference_cells, format_duration,
};
use serde_json::json;

use super::report::{SummaryReport, table_section};
use crate::{Group, Stats, Summary};

#[derive(Clone, Copy)]
struct Pair<'a> {
    group: Group,
    name: &'a str,
    /// The baseline's, then the other run's.
    sides: [Option<&'a Stats>; 2],
}

impl Pair<'_> {
    /// Of the time a call.
    fn difference(&self) -> Option<Difference> {
        Some(Difference::between(self.sides[0]?.sample(), self.sides[1]?.sample()))
    }

    fn total_change(&self) -> f64 {
        let [before, after] = self.sides.map(|side| side.map_or(0.0, |stats| stats.total as f64));
        after - before
    }
}

type Col<'a> = Column<'a, Pair<'a>>;

fn domain<'a>() -> Col<'a> {
    Col::new("domain", "Table", Kind::Text, |pair| pair.group.label())
}

/// The columns after the name. People get one for each run, and JSON a list of both.
fn changes<'a>() -> Vec<Col<'a>> {
    let each_run = |key: &str, heading: &str, kind, get: fn(&Stats) -> Value<'static>| {
        [(0, "before"), (1, "after")].map(|(side, when)| {
            let value =
                move |pair: &Pair| Value::or_absent(pair.sides[side].map(get), "not in that run");
            Col::new(format!("{key}_{when}"), format!("{heading} {when}"), kind, value)
                .only(&[Document])
        })
    };
    let both_runs = |key: &str, kind, get: fn(&Stats) -> Value<'static>| {
        Col::new(key, "", kind, move |pair| json!(pair.sides.map(|side| side.map(get))))
            .only(&[Json])
    };
    let cells = |pair: &Pair| pair.difference().map(|it| difference_cells(it, |amount| amount));

    let total = Col::new("total_change_ns", "Total change", Kind::Duration, Pair::total_change);
    let mut columns = vec![total.only(&[Document])];
    columns.extend(each_run("calls", "Calls", Kind::Count, |stats| stats.calls.into()));
    let means = each_run("mean", "Mean", Kind::Duration, |stats| stats.mean().into());
    columns.extend(means.map(|column| column.unit_of(&["mean_before", "mean_after"])));
    columns.extend([
        both_runs("calls", Kind::Count, |stats| stats.calls.into()),
        both_runs("total_ns", Kind::Duration, |stats| stats.total.into()),
        both_runs("mean_ns", Kind::Duration, |stats| stats.mean().into()),
        Col::new("mean_percent", "Pct", Kind::Percent, |pair| {
            pair.difference().map(|it| Value::or_absent(it.percent, "the baseline is zero"))
        }),
        Col::new("beyond_spread", "Beyond spread", Kind::Text, move |pair| {
            cells(pair).map(|[.., beyond]| beyond)
        })
        .only(&[Document]),
        Col::new("exceeds_spread", "", Kind::Flag, |pair| pair.difference()?.exceeds_spread)
            .only(&[Json]),
    ]);
    columns
}

/// By group, then by how much the total changed.
fn pair<'a>(baseline: &'a Summary, other: &'a Summary) -> Vec<Pair<'a>> {
    let mut sides = HashMap::<_, [Option<&Stats>; 2]>::default();
    for (side, summary) in [baseline, other].into_iter().enumerate() {
        summary.entries.iter().for_each(|entry| {
            sides.entry((entry.group, entry.name.as_str())).or_default()[side] = Some(&entry.stats)
        });
    }
    let mut pairs: Vec<Pair> =
        sides.into_iter().map(|((group, name), sides)| Pair { group, name, sides }).collect();
    pairs.sort_by_key(|pair| {
        (pair.group, std::cmp::Reverse(pair.total_change().abs() as u64), pair.name)
    });
    pairs
}

impl SummaryReport<'_> {
    fn comparison_columns(&self) -> Columns<'_, Pair<'_>> {
        let name = Col::new("name", "Name", Kind::Kernel, |pair| self.name(pair.name));
        Columns::new([domain().only(&[Json]), name]).and(changes()).in_unit(self.options.unit)
    }

    pub(super) fn comparison_sections(&self, baseline: &Summary) -> Vec<Section> {
        let change = |label: &str, time: fn(&crate::Gpu) -> Option<u64>| {
            let [before, after] = [baseline, self.summary].map(|summary| {
                let total: Option<f64> =
                    summary.gpus.iter().map(|gpu| Some(time(gpu)? as f64)).sum();
                total.map_or("unknown".to_owned(), format_duration)
            });
            (label.to_owned(), format!("{before} before, {after} after"))
        };
        let overall = Item::Pairs(vec![
            change("GPU busy", |gpu| Some(gpu.busy_ns)),
            change("GPU idle", |gpu| gpu.idle_ns),
        ]);
        let (columns, pairs) = (self.comparison_columns(), pair(baseline, self.summary));
        let mut sections = vec![Section::new("Against the baseline", vec![overall])];
        for pairs in pairs.chunk_by(|left, right| left.group == right.group) {
            if self.shows(pairs[0].group) {
                let table = columns.table("", self.shown(pairs).iter().copied());
                sections.push(table_section(pairs[0].group.title(), table, pairs.len()));
            }
        }
        sections
    }

    pub(super) fn comparison_json<'a>(&'a self, baseline: &'a Summary) -> Records<'a> {
        self.comparison_columns().json(pair(baseline, self.summary))
    }

    /// The document's tables as one, in nanoseconds and with full names.
    pub(super) fn comparison_csv(&self, baseline: &Summary) -> Table {
        let name = Col::new("name", "Name", Kind::Text, |pair| pair.name);
        let columns = Columns::new([domain(), name]).and(changes());
        let pairs = pair(baseline, self.summary).into_iter().filter(|pair| self.shows(pair.group));
        columns.in_unit(Some(TimeUnit::default())).table("comparison", pairs)
    }
}
