//! Time by name: of kernels, calls, copies, whole domains and sampled functions.

use gfxprof_model::{Domain, symbol_stem};
use gfxprof_report::View::{Document, Json, Page};
use gfxprof_report::{Column, Columns, Kind, Value};

use crate::present::report::SummaryReport;
use crate::{Entry, Function, Group, Stacks, Stats};

const NOT_TIED: &str = "the trace does not tie GPU work to the calls that launched it";
const NO_SIZES: &str = "the trace does not record sizes";

/// The times of an entry or a domain.
#[derive(Clone)]
pub struct Timed<T> {
    item: T,
    stats: Stats,
    /// The time of all the rows that it is a share of.
    whole_ns: f64,
}

/// Groups that have the same columns. JSON and the page show each as one table.
#[derive(Clone, Copy, PartialEq)]
pub enum Category {
    Kernels,
    Apis,
    Copies,
    Allocations,
    Markers,
    HostRanges,
}

impl Category {
    /// With the JSON key and the page's title.
    pub const ALL: [(Self, &str, &str); 6] = [
        (Self::Kernels, "kernels", "Kernels"),
        (Self::Apis, "apis", "API calls"),
        (Self::Copies, "copies", "Copies"),
        (Self::Markers, "markers", "Markers"),
        (Self::HostRanges, "host_ranges", "Host ranges"),
        (Self::Allocations, "allocations", "Allocations"),
    ];

    pub fn of(group: Group) -> Self {
        match group {
            Group::Kernels => Self::Kernels,
            Group::Copies => Self::Copies,
            Group::Allocations | Group::Scratch => Self::Allocations,
            Group::Regions(Domain::Marker) => Self::Markers,
            Group::Regions(Domain::Other) => Self::HostRanges,
            Group::Regions(_) => Self::Apis,
        }
    }
}

pub fn percent(part: u64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| 100.0 * part as f64 / whole)
}

fn time_columns<'a, T: 'a>() -> [Column<'a, Timed<T>>; 7] {
    type Col<'a, T> = Column<'a, Timed<T>>;
    [
        Col::new("calls", "Calls", Kind::Count, |row| row.stats.calls),
        Col::new("percent", "Pct", Kind::Share, |row| percent(row.stats.total, row.whole_ns))
            .headed(Page, "Share"),
        Col::new("total_ns", "Total", Kind::Duration, |row| row.stats.total),
        Col::new("mean_ns", "Mean", Kind::Duration, |row| row.stats.mean()),
        Col::new("min_ns", "Min", Kind::Duration, |row| row.stats.min).only(&[Json]),
        Col::new("max_ns", "Max", Kind::Duration, |row| row.stats.max).unit_of(&["mean_ns"]),
        Col::new("stddev_ns", "Std dev", Kind::Duration, |row| row.stats.deviation()).only(&[Json]),
    ]
}

/// The rows of one group's entries.
pub fn group_rows(entries: &[Entry]) -> impl Iterator<Item = Timed<&Entry>> + Clone {
    let whole_ns = entries.iter().map(|entry| entry.stats.total as f64).sum();
    entries.iter().map(move |entry| Timed { item: entry, stats: entry.stats, whole_ns })
}

pub fn entry_rows<'a>(
    report: &'a SummaryReport,
    entries: &'a [Entry],
    category: Category,
) -> impl Iterator<Item = Timed<&'a Entry>> + Clone {
    let groups = report.groups(entries).filter(move |(group, _)| Category::of(*group) == category);
    groups.flat_map(|(_, entries)| group_rows(entries))
}

pub fn entries<'a>(report: &'a SummaryReport, category: Category) -> Columns<'a, Timed<&'a Entry>> {
    type Col<'a> = Column<'a, Timed<&'a Entry>>;
    let name = |kind| Col::new("name", "Name", kind, |row| report.entry_name(row.item));
    let domain =
        Col::new("domain", "Domain", Kind::Text, |row| row.item.group.label()).only(&[Json]);
    let bytes =
        Col::new("bytes", "MB", Kind::Bytes, |row| Value::or_absent(row.item.bytes, NO_SIZES))
            .headed(Page, "Bytes");
    let sized = Col::new("sized_calls", "Sized", Kind::Count, |row| row.item.sized.0);
    // People need this column only where it differs from the number of calls.
    let is_partly_sized = |entry: &Entry| {
        Category::of(entry.group) == category && (1..entry.stats.calls).contains(&entry.sized.0)
    };
    let has_sizes = matches!(category, Category::Copies | Category::Allocations);
    let sized = if has_sizes && report.summary.entries.iter().any(is_partly_sized) {
        sized
    } else {
        sized.only(&[Json])
    };

    let first = if category == Category::Kernels {
        let position = Col::new("rank", "Rank", Kind::Id, |row| {
            report.positions.get(symbol_stem(&row.item.name)).copied()
        });
        vec![position.headed(Page, "#"), name(Kind::Kernel).naming_rows()]
    } else {
        vec![name(Kind::Text)]
    };
    let last = match category {
        Category::Kernels => vec![
            Col::new("short_name", "Short name", Kind::Text, |row| report.short(&row.item.name))
                .only(&[Json]),
            Col::new("clipped_total_ns", "Clipped total", Kind::Duration, |row| {
                row.stats.total.saturating_sub(row.item.overrun_ns)
            })
            .only(&[Json]),
        ],
        Category::Copies => {
            let rate = Col::new("rate", "GB/s", Kind::Rate, |row| {
                let rate = row.item.bytes.map(|bytes| bytes as f64 / row.item.sized.1 as f64);
                Value::or_absent(rate, NO_SIZES)
            });
            vec![domain, sized, bytes, rate.only(&[Document]).headed(Page, "Rate")]
        }
        Category::Allocations => vec![domain, sized, bytes],
        Category::Markers => vec![
            Col::new("gpu_ns", "GPU", Kind::Duration, |row| {
                Value::or_absent(row.item.launched.map(|(_, time)| time), NOT_TIED)
            })
            .headed(Page, "GPU time"),
            Col::new("gpu_calls", "GPU calls", Kind::Count, |row| {
                row.item.launched.map(|(calls, _)| calls)
            })
            .only(&[Json]),
        ],
        Category::Apis | Category::HostRanges => vec![domain],
    };
    Columns::new(first).and(time_columns()).and(last).in_unit(report.options.unit)
}

/// Each group's events taken together, longest first.
pub fn domain_rows(report: &SummaryReport, entries: &[Entry]) -> Vec<Timed<Group>> {
    let sum = |(group, entries): (Group, &[Entry])| {
        let mut stats = Stats::default();
        entries.iter().for_each(|entry| stats.merge(&entry.stats));
        (group, stats)
    };
    let mut domains: Vec<_> = report.groups(entries).map(sum).collect();
    domains.sort_by_key(|(_, stats)| std::cmp::Reverse(stats.total));
    let whole_ns = domains.iter().map(|(_, stats)| stats.total as f64).sum();
    domains.into_iter().map(|(item, stats)| Timed { item, stats, whole_ns }).collect()
}

/// Each format has its own names for the domains.
pub fn domains<'a, N: Into<Value<'a>>>(
    name: impl Fn(Group) -> N + Send + Sync + 'a,
) -> Columns<'a, Timed<Group>> {
    type Col<'a> = Column<'a, Timed<Group>>;
    Columns::new([Col::new("name", "Name", Kind::Text, move |row| name(row.item))])
        .and(time_columns())
        .and([Col::new("domain", "Domain", Kind::Text, |row| row.item.label()).only(&[Json])])
}

pub fn functions<'a>(stacks: &Stacks) -> Columns<'a, &'a Function> {
    type Col<'a> = Column<'a, &'a Function>;
    let whole = stacks.total_ns as f64;
    Columns::new([
        Col::new("name", "Function", Kind::Text, |row| &row.name),
        Col::new("self_samples", "Own samples", Kind::Count, |row| row.self_samples).only(&[Json]),
        Col::new("self_ns", "Own", Kind::Duration, |row| row.self_ns).headed(Page, "Own time"),
        Col::new("self_percent", "Own pct", Kind::Percent, move |row| percent(row.self_ns, whole))
            .only(&[Document])
            .headed(Page, "Own share"),
        Col::new("total_percent", "With calls", Kind::Percent, move |row| {
            percent(row.total_ns, whole)
        })
        .only(&[Document]),
        Col::new("total_ns", "With calls", Kind::Duration, |row| row.total_ns).except(Document),
    ])
}
