//! [`Bubbles`] as a report.

use std::io::{self, Write};

use gfxprof_base::format_number;
use gfxprof_model::KernelName;
use gfxprof_report::{Cell, Document, Item, Report, Section, Status, Table, write_csv};
use serde::Serialize;

use super::{Bubbles, Neighbour, Percentiles, Period, Scope};
use crate::words::{count, time};

const BAR_WIDTH: u64 = 30;

pub struct BubbleReport<'a>(pub &'a Bubbles);

fn whole(number: u64) -> Cell {
    Cell::Integer(number.try_into().unwrap_or(i64::MAX))
}

impl std::fmt::Display for Period {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let scope = match self.scope {
            Scope::WithinLaunch => "within each launch",
            Scope::AcrossLaunches => "across launches",
        };
        let stall = time(self.stall_ns);
        write!(
            out,
            "a stall of about {stall} every {} dispatches, counted {scope}",
            self.dispatches
        )
    }
}

impl Percentiles {
    fn named(&self) -> [(&'static str, Option<i64>); 7] {
        [
            ("min", self.min_ns),
            ("p50", self.p50_ns),
            ("p90", self.p90_ns),
            ("p95", self.p95_ns),
            ("p99", self.p99_ns),
            ("p99.9", self.p99_9_ns),
            ("max", self.max_ns),
        ]
    }
}

impl BubbleReport<'_> {
    fn overview(&self) -> Item {
        let Bubbles { dispatches, launches, graph_launches, time_lost, period, .. } = *self.0;
        let mut launches = count(launches);
        let mut sizes = self.0.launch_sizes.range(2..).map(|(size, _)| count(*size));
        if let Some(smallest) = sizes.next() {
            let largest = sizes.next_back().map_or(String::new(), |size| format!(" to {size}"));
            if graph_launches < self.0.launches {
                launches += &format!(", with {} graph launches", count(graph_launches));
            }
            launches += &format!(" of {smallest}{largest} dispatches");
        }
        let mut pairs = vec![("Dispatches", count(dispatches)), ("Launches", launches)];
        if time_lost.launch_ns > 0 {
            let share = |part: u64| {
                let percent = 100.0 * part as f64 / time_lost.launch_ns as f64;
                format!("{} ({}%)", time(part), format_number(percent, 1))
            };
            pairs.extend([
                ("Time in graphs", time(time_lost.launch_ns)),
                ("Idle", share(time_lost.idle_ns)),
                ("Above the median gap", share(time_lost.above_typical_ns)),
            ]);
        }
        pairs.extend(period.map(|period| ("Period", period.to_string())));
        Item::Pairs(pairs.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }

    fn percentiles(&self) -> Table {
        let Bubbles { gaps, consecutive_gaps, .. } = self.0;
        let row = |from: &str, gaps: &Percentiles| {
            let values =
                gaps.named().map(|(_, value)| value.map_or(Cell::Inapplicable, Cell::Integer));
            [Cell::text(from), whole(gaps.count)].into_iter().chain(values).collect()
        };
        let mut rows = vec![row("Idle", gaps)];
        if consecutive_gaps != gaps {
            rows.push(row("Consecutive", consecutive_gaps));
        }
        let columns = ["Gap (ns)", "Count"].into_iter().chain(gaps.named().map(|(name, _)| name));
        Table::new("", columns).with_rows(rows)
    }

    fn histogram(&self) -> Table {
        let buckets = &self.0.histogram;
        let most = buckets.iter().map(|bucket| bucket.idle_ns).max().unwrap_or(0).max(1);
        let rows = buckets.iter().map(|bucket| {
            let bar = bucket.idle_ns.saturating_mul(BAR_WIDTH).div_ceil(most);
            vec![
                Cell::text(time(bucket.up_to_ns)),
                whole(bucket.count),
                Cell::number(bucket.idle_ns as f64 / 1e3),
                Cell::text("#".repeat(bar as usize)),
            ]
        });
        Table::new("Histogram", ["Up to", "Gaps", "Idle (us)", "Share of idle time"])
            .with_rows(rows)
    }

    fn worst_gaps(&self) -> Table {
        let gaps = &self.0.worst_gaps;
        let mut names: Vec<String> = gaps
            .iter()
            .flat_map(|gap| [gap.before.kernel.clone(), gap.after.kernel.clone()])
            .collect();
        names.sort();
        names.dedup();
        let names = KernelName::for_all(names);
        let has_sources = gaps.iter().any(|gap| gap.source != gaps[0].source);
        let side = |label: &str, side: &Neighbour, timestamp: u64| {
            let name = &names[names.partition_point(|name| name.recorded < side.kernel)];
            [
                Cell::text(label),
                Cell::Id(timestamp),
                Cell::Id(side.dispatch_id),
                Cell::text(&name.short),
            ]
        };
        let rows = gaps.iter().flat_map(|gap| {
            let mut first = vec![whole(gap.gap_ns), Cell::Id(gap.correlation_id)];
            first.extend(has_sources.then(|| Cell::text(&gap.source)));
            let mut second = vec![Cell::Inapplicable; first.len()];
            first.extend(side("ends", &gap.before, gap.before.end_ns));
            second.extend(side("starts", &gap.after, gap.after.start_ns));
            [first, second]
        });
        let columns = ["Gap (ns)", "Launch"].into_iter().chain(has_sources.then_some("Source"));
        Table::new("Worst gaps", columns.chain(["Event", "Timestamp", "Dispatch", "Kernel"]))
            .with_rows(rows)
    }

    fn checks(&self) -> Section {
        let rows = self.0.checks.iter().map(|check| {
            let status = match check.status {
                Status::Failed => "FAILED",
                status => status.label(),
            };
            [check.name.as_str(), status, &check.message].map(Cell::text).into()
        });
        let table = Table::new("", ["Check", "Result", "Detail"]).with_rows(rows);
        let title = if self.0.passed { "Checks: passed" } else { "Checks: FAILED" };
        Section::new(title, vec![Item::Table(table)])
    }
}

impl Report for BubbleReport<'_> {
    fn document(&self) -> Document {
        let mut sections = vec![Section::new("Graph launches", vec![self.overview()])];
        if self.0.gaps.count > 0 {
            let tables = [self.percentiles(), self.histogram(), self.worst_gaps()];
            let tables = tables.into_iter().filter(|table| !table.rows.is_empty());
            sections.push(Section::new("Gaps inside launches", tables.map(Item::Table).collect()));
        }
        sections.push(self.checks());
        Document { sections }
    }

    fn json(&self) -> impl Serialize {
        self.0
    }

    /// One row, so that runs can be appended to a history.
    fn write_csv(&self, out: &mut impl Write) -> io::Result<()> {
        let Bubbles { dispatches, launches, gaps, time_lost, period, passed, .. } = *self.0;
        let counts = [("dispatches", dispatches), ("launches", launches), ("gaps", gaps.count)];
        let mut fields: Vec<(String, Cell)> =
            counts.map(|(name, count)| (name.into(), whole(count))).into();
        fields.extend(gaps.named().map(|(name, gap)| {
            let gap = gap.map_or(Cell::Absent("there are no gaps".into()), Cell::Integer);
            (format!("{}_ns", name.replace('.', "_")), gap)
        }));
        let rest = [
            ("idle_ns", whole(time_lost.idle_ns)),
            ("above_typical_ns", whole(time_lost.above_typical_ns)),
            ("period", period.map_or(Cell::Inapplicable, |period| whole(period.dispatches))),
            ("passed", Cell::text(passed.to_string())),
        ];
        fields.extend(rest.map(|(name, cell)| (name.into(), cell)));
        let (columns, row): (Vec<_>, Vec<_>) = fields.into_iter().unzip();
        write_csv(out, &Table::new("", columns).with_rows([row]))
    }
}
