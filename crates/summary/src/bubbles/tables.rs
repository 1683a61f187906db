//! The columns of the bubbles report, for every format.

use gfxprof_model::KernelName;
use gfxprof_report::View::{Csv, Document, Page};
use gfxprof_report::{Check, Column, Columns, Kind, Status, TimeUnit, Value};

use super::{Bubbles, Bucket, Gap, Neighbour, Percentiles};
use crate::words::time;

const BAR_WIDTH: u64 = 30;

type Percentile = fn(&Percentiles) -> Option<i64>;

/// Each one's name, its heading among the page's figures if it is one of them, and its value.
const PERCENTILES: [(&str, Option<&str>, Percentile); 7] = [
    ("min", None, |gaps| gaps.min_ns),
    ("p50", Some("Median gap"), |gaps| gaps.p50_ns),
    ("p90", None, |gaps| gaps.p90_ns),
    ("p95", None, |gaps| gaps.p95_ns),
    ("p99", Some("p99"), |gaps| gaps.p99_ns),
    ("p99.9", Some("p99.9"), |gaps| gaps.p99_9_ns),
    ("max", Some("Longest"), |gaps| gaps.max_ns),
];

/// A run's name, and what was found in it.
pub type Run<'a> = (&'a str, &'a Bubbles);

/// A run's main figures: a row of the CSV, and the top of the page.
pub fn figures<'a>(with_names: bool) -> Columns<'a, Run<'a>> {
    let figure = |key: &str, on_page: Option<&str>, kind, get: fn(&Bubbles) -> Value<'static>| {
        headed_figure(key, on_page, kind, move |(_, bubbles)| get(bubbles))
    };
    let mut columns = Vec::new();
    if with_names {
        columns.push(headed_figure("run", None, Kind::Text, |(name, _)| (*name).into()));
    }
    columns.extend([
        figure("dispatches", None, Kind::Count, |it| it.dispatches.into()),
        figure("launches", None, Kind::Count, |it| it.launches.into()),
        figure("graph_launches", Some("Graph launches"), Kind::Count, |it| {
            it.graph_launches.into()
        })
        .except(Csv),
        figure("gaps", Some("Gaps"), Kind::Count, |it| it.gaps.count.into()),
    ]);
    columns.extend(PERCENTILES.map(|(name, on_page, get)| {
        let key = format!("{}_ns", name.replace('.', "_"));
        headed_figure(&key, on_page, Kind::Duration, move |(_, bubbles)| {
            Value::or_absent(get(&bubbles.gaps), "there are no gaps")
        })
    }));
    Columns::new(columns).and([
        figure("idle_ns", None, Kind::Duration, |it| it.time_lost.idle_ns.into()),
        figure("idle_percent", Some("Idle in graphs"), Kind::Percent, |it| {
            it.time_lost.percent(it.time_lost.idle_ns).into()
        })
        .except(Csv),
        figure("above_typical_ns", Some("Above the median gap"), Kind::Duration, |it| {
            it.time_lost.above_typical_ns.into()
        }),
        figure("period", None, Kind::Count, |it| it.period.map(|period| period.dispatches).into()),
        figure("passed", None, Kind::Flag, |it| it.passed.into()),
    ])
}

/// The CSV has it under its key.
fn headed_figure<'a>(
    key: &str,
    on_page: Option<&str>,
    kind: Kind,
    get: impl Fn(&Run<'a>) -> Value<'a> + Send + Sync + 'a,
) -> Column<'a, Run<'a>> {
    let column = Column::new(key, key, kind, get).only(&[Csv]);
    match on_page {
        Some(heading) => column.headed(Page, heading),
        None => column,
    }
}

/// A row says how its gaps are measured.
pub fn percentiles<'a>() -> Columns<'a, (&'a str, &'a Percentiles)> {
    type Col<'a> = Column<'a, (&'a str, &'a Percentiles)>;
    Columns::new([
        Col::new("measure", "Gap (ns)", Kind::Text, |(measure, _)| *measure),
        Col::new("count", "Count", Kind::Count, |(_, gaps)| gaps.count),
    ])
    .and(
        PERCENTILES.map(|(name, _, get)| Col::new(name, name, Kind::Count, move |(_, it)| get(it))),
    )
}

pub fn histogram<'a>(buckets: &[Bucket]) -> Columns<'a, &'a Bucket> {
    type Col<'a> = Column<'a, &'a Bucket>;
    let most = buckets.iter().map(|bucket| bucket.idle_ns).max().unwrap_or(0).max(1);
    let bar = move |bucket: &&Bucket| {
        "#".repeat(bucket.idle_ns.saturating_mul(BAR_WIDTH).div_ceil(most) as usize)
    };
    Columns::new([
        Col::new("up_to", "Up to", Kind::Text, |bucket| time(bucket.up_to_ns)),
        Col::new("count", "Gaps", Kind::Count, |bucket| bucket.count),
        Col::new("idle_ns", "Idle", Kind::Duration, |bucket| bucket.idle_ns)
            .in_unit(TimeUnit::fitting(1e3)),
        Col::new("bar", "Share of idle time", Kind::Text, bar),
    ])
}

/// A document has a row for each side of a gap, and the page only the first.
#[derive(Clone, Copy)]
pub struct GapSide<'a> {
    pub gap: &'a Gap,
    pub index: usize,
    pub is_before: bool,
}

impl<'a> GapSide<'a> {
    fn neighbour(&self) -> &'a Neighbour {
        if self.is_before { &self.gap.before } else { &self.gap.after }
    }
}

/// The kernels beside the gaps, in the order of their recorded names.
pub fn kernel_names(gaps: &[Gap]) -> Vec<KernelName> {
    let mut names: Vec<String> =
        gaps.iter().flat_map(|gap| [gap.before.kernel.clone(), gap.after.kernel.clone()]).collect();
    names.sort();
    names.dedup();
    KernelName::for_all(names)
}

pub fn worst_gaps<'a>(gaps: &[Gap], names: &'a [KernelName]) -> Columns<'a, GapSide<'a>> {
    type Col<'a> = Column<'a, GapSide<'a>>;
    let name = |neighbour: &'a Neighbour| {
        let name = &names[names.partition_point(|name| name.recorded < neighbour.kernel)];
        Value::Name { short: &name.short, full: &neighbour.kernel }
    };
    let mut columns = vec![
        Col::new("gap_ns", "Gap", Kind::Duration, |row| row.is_before.then_some(row.gap.gap_ns))
            .in_unit(TimeUnit::default()),
        Col::new("correlation_id", "Launch", Kind::Id, |row| {
            row.is_before.then_some(row.gap.correlation_id)
        }),
    ];
    if gaps.iter().any(|gap| gap.source != gaps[0].source) {
        let source = |row: &GapSide<'a>| row.is_before.then_some(&row.gap.source);
        columns.push(Col::new("source", "Source", Kind::Text, source));
    }
    let of_side = [
        Col::new("event", "Event", Kind::Text, |row| if row.is_before { "ends" } else { "starts" }),
        Col::new("timestamp", "Timestamp", Kind::Id, |row| {
            if row.is_before { row.gap.before.end_ns } else { row.gap.after.start_ns }
        }),
        Col::new("dispatch_id", "Dispatch", Kind::Id, |row| row.neighbour().dispatch_id),
        Col::new("kernel", "Kernel", Kind::Kernel, move |row| name(row.neighbour())),
    ];
    let of_gap = [
        Col::new("position", "Position", Kind::Count, |row| row.gap.position),
        Col::new("before", "Last before it", Kind::Kernel, move |row| name(&row.gap.before)),
        Col::new("after", "First after it", Kind::Kernel, move |row| name(&row.gap.after)),
        Col::new("index", "", Kind::Id, |row| row.index).hidden_on_page(),
    ];
    Columns::new(columns)
        .and(of_side.map(|column| column.only(&[Document])))
        .and(of_gap.map(|column| column.only(&[Page])))
}

pub fn checks<'a>() -> Columns<'a, &'a Check> {
    type Col<'a> = Column<'a, &'a Check>;
    Columns::new([
        Col::new("name", "Check", Kind::Text, |check| &check.name),
        Col::new("status", "Result", Kind::Text, |check| outcome(check.status)),
        Col::new("message", "Detail", Kind::Text, |check| &check.message),
    ])
}

/// A failure stands out.
pub fn outcome(status: Status) -> &'static str {
    if status == Status::Failed { "FAILED" } else { status.label() }
}
