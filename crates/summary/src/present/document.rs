//! The summary for people.

use gfxprof_base::counted;
use gfxprof_model::Domain;
use gfxprof_report::{
    Cell, Document, Item, Section, Table, TimeUnit, findings_section, format_duration,
};

use super::{SummaryReport, percent, total};
use crate::{Entry, Function, Gap, Gpu, Group, Stats};

const NOT_TIED: &str = "the trace does not tie GPU work to the calls that launched it";
/// With less of a gap than this, a call is not what the host was doing.
const TELLING_SHARE: f64 = 0.1;

fn percent_cell(part: u64, whole: f64) -> Cell {
    percent(part, whole).map_or(Cell::Inapplicable, Cell::number)
}

impl SummaryReport<'_> {
    pub(super) fn to_document(&self) -> Document {
        let mut sections = vec![Section::new("", vec![Item::Paragraph(self.headline())])];
        if let Some(baseline) = self.baseline {
            sections.extend(self.comparison_sections(baseline));
            return Document { sections };
        }
        let tables = |entries, whose: String| {
            self.groups(entries)
                .map(move |(group, entries)| self.entries_section(group.title() + &whose, entries))
        };
        let mut own = tables(&self.summary.entries, String::new()).collect::<Vec<_>>();
        let rest = own.split_off(usize::from(!self.summary.group(Group::Kernels).is_empty()));
        sections.extend(self.balance_sections());
        sections.extend(findings_section(&self.summary.findings, usize::MAX, ""));
        sections.extend(
            self.gpu_section().into_iter().chain(own).chain(self.gap_section()).chain(rest),
        );
        sections.extend(self.function_section());
        sections.extend(self.options.domain_summary.then(|| self.domain_section()));
        sections.extend(self.rank_section());
        for rank in self.summary.ranks.iter().filter(|_| self.options.by_rank) {
            sections.extend(tables(&rank.entries, format!(" of rank {}", rank.rank)));
        }
        Document { sections }
    }

    fn headline(&self) -> String {
        let summary = self.summary;
        let kernels = summary.group(Group::Kernels);
        let damaged = match summary.damaged.len() {
            0 => String::new(),
            count => {
                format!("; {} left out", counted(count, "damaged rank", "damaged ranks"))
            }
        };
        format!(
            "{}: {}, {}, {} of {}, {}{damaged}",
            self.title,
            counted(summary.ranks.len(), "process", "processes"),
            counted(summary.gpus.len(), "GPU", "GPUs"),
            counted(
                kernels.iter().map(|entry| entry.stats.calls as usize).sum(),
                "dispatch",
                "dispatches"
            ),
            counted(kernels.len(), "kernel", "kernels"),
            format_duration(summary.ranks.iter().map(|rank| rank.span_ns).max().unwrap_or(0) as f64),
        )
    }

    pub(super) fn shown<'r, T>(&self, rows: &'r [T]) -> &'r [T] {
        &rows[..rows.len().min(self.options.rows.unwrap_or(usize::MAX))]
    }

    /// The chosen unit, or one in which the middle of these times has a few digits.
    pub(super) fn unit(&self, times: impl Iterator<Item = f64>) -> TimeUnit {
        let mut times: Vec<f64> = times.filter(|time| *time > 0.0).collect();
        times.sort_by(f64::total_cmp);
        self.options.unit.unwrap_or(TimeUnit::fitting(
            times
                .get(times.len() / 2)
                .map_or(0.0, |middle| middle.max(times[times.len() - 1] / 1000.0)),
        ))
    }

    pub(super) fn section(
        &self,
        title: impl Into<String>,
        table: Table,
        all_rows: usize,
    ) -> Section {
        let more = (all_rows > table.rows.len()).then(|| {
            Item::Paragraph(format!("{} more; --top 0 lists all.", all_rows - table.rows.len()))
        });
        Section::new(title, [Item::Table(table)].into_iter().chain(more).collect())
    }

    fn stats_table<'s>(
        &self,
        rows: impl Iterator<Item = (&'s str, &'s Stats)> + Clone,
        whole: f64,
    ) -> Table {
        let (long, short) = (
            self.unit(rows.clone().map(|(_, stats)| stats.total as f64)),
            self.unit(rows.clone().map(|(_, stats)| stats.mean())),
        );
        let timed = |label: &str, unit: TimeUnit| format!("{label} ({})", unit.symbol);
        let row = |(name, stats): (&str, &Stats)| {
            let times = [
                long.cell(Some(stats.total as f64)),
                short.cell(Some(stats.mean())),
                short.cell(Some(stats.max as f64)),
            ];
            [Cell::text(name), Cell::count(stats.calls as usize), percent_cell(stats.total, whole)]
                .into_iter()
                .chain(times)
                .collect()
        };
        Table::new(
            "",
            [
                "Name".into(),
                "Calls".into(),
                "Pct".into(),
                timed("Total", long),
                timed("Mean", short),
                timed("Max", short),
            ],
        )
        .with_rows(rows.map(row))
    }

    fn entries_section(&self, title: String, entries: &[Entry]) -> Section {
        let (group, shown) = (entries[0].group, self.shown(entries));
        let is_short = group == Group::Kernels && self.options.naming != super::Naming::Mangled;
        let rows = shown.iter().map(|entry| {
            (if is_short { self.short(&entry.name) } else { self.named(entry) }, &entry.stats)
        });
        let mut table = self.stats_table(rows, total(entries));
        let mut add_column = |at: usize, heading: String, cell: &dyn Fn(&Entry) -> Cell| {
            let at = at.min(table.columns.len());
            table.columns.insert(at, heading);
            table.rows.iter_mut().zip(shown).for_each(|(row, entry)| row.insert(at, cell(entry)));
        };
        let sized = |entry: &Entry, scale: f64| {
            entry.bytes.map_or(Cell::Absent("the trace does not record sizes".into()), |bytes| {
                Cell::number(bytes as f64 / scale)
            })
        };
        match group {
            Group::Kernels => add_column(0, "Rank".into(), &|entry| {
                Cell::Id(self.ranks[entry.name.as_str()] as u64)
            }),
            Group::Copies => {
                add_column(usize::MAX, "MB".into(), &|entry| sized(entry, 1e6));
                add_column(usize::MAX, "GB/s".into(), &|entry| {
                    sized(entry, entry.stats.total as f64)
                });
            }
            Group::Allocations | Group::Scratch => {
                add_column(usize::MAX, "MB".into(), &|entry| sized(entry, 1e6))
            }
            Group::Regions(Domain::Marker) => {
                let unit =
                    self.unit(shown.iter().filter_map(|entry| Some(entry.launched?.1 as f64)));
                let launched = |entry: &Entry| {
                    entry.launched.map_or(Cell::Absent(NOT_TIED.into()), |(_, time)| {
                        unit.cell(Some(time as f64))
                    })
                };
                add_column(usize::MAX, format!("GPU ({})", unit.symbol), &launched);
            }
            Group::Regions(_) => {}
        }
        self.section(title, table.keyed_by(usize::from(group == Group::Kernels)), entries.len())
    }

    fn function_section(&self) -> Option<Section> {
        let stacks = Some(&self.summary.stacks).filter(|stacks| stacks.samples > 0)?;
        let (shown, whole) = (self.shown(&stacks.functions), stacks.total_ns as f64);
        let unit = self.unit(shown.iter().map(|function| function.self_ns as f64));
        let row = |function: &Function| {
            let shares =
                [function.self_ns, function.total_ns].map(|time| percent_cell(time, whole));
            [Cell::text(&function.name), unit.cell(Some(function.self_ns as f64))]
                .into_iter()
                .chain(shares)
                .collect()
        };
        let columns = [
            "Function".into(),
            format!("Own ({})", unit.symbol),
            "Own pct".into(),
            "With calls".into(),
        ];
        let title = format!(
            "Hot functions, from {}",
            counted(stacks.samples as usize, "sample", "samples")
        );
        Some(self.section(
            title,
            Table::new("", columns).with_rows(shown.iter().map(row)),
            stacks.functions.len(),
        ))
    }

    fn domain_section(&self) -> Section {
        let domains: Vec<_> = self
            .domains(&self.summary.entries)
            .into_iter()
            .map(|(group, stats)| (group.title(), stats))
            .collect();
        let whole = domains.iter().map(|(_, stats)| stats.total as f64).sum();
        self.section(
            "Domains",
            self.stats_table(domains.iter().map(|(title, stats)| (title.as_str(), stats)), whole),
            0,
        )
    }

    fn gpu_label(&self, gpu: &Gpu) -> String {
        let ranks = gfxprof_model::IdSet::from_ids(
            gpu.processes.iter().map(|&process| self.summary.ranks[process].rank.into()),
        );
        if self.summary.ranks.len() > 1 {
            format!("{} (rank {ranks})", gpu.id)
        } else {
            gpu.id.to_string()
        }
    }

    fn gpu_section(&self) -> Option<Section> {
        let gpus = Some(self.shown(&self.summary.gpus)).filter(|gpus| !gpus.is_empty())?;
        let unit = self.unit(gpus.iter().map(|gpu| gpu.busy_ns.max(gpu.idle_ns) as f64));
        let timed = |label: &str| format!("{label} ({})", unit.symbol);
        let row = |gpu: &Gpu| {
            let times = [gpu.busy_ns, gpu.idle_ns, gpu.kernel_ns, gpu.copy_ns]
                .map(|time| unit.cell(Some(time as f64)));
            let busy = percent_cell(gpu.busy_ns, (gpu.end_ns - gpu.start_ns) as f64);
            [Cell::text(self.gpu_label(gpu)), Cell::text(&gpu.name), busy]
                .into_iter()
                .chain(times)
                .collect()
        };
        let columns = [
            "GPU".into(),
            "Name".into(),
            "Busy %".into(),
            timed("Busy"),
            timed("Idle"),
            timed("Kernels"),
            timed("Copies"),
        ];
        let mut section = self.section(
            "GPUs, from their first work to their last",
            Table::new("", columns).with_rows(gpus.iter().map(row)),
            self.summary.gpus.len(),
        );

        let latencies: Vec<_> =
            gpus.iter().filter_map(|gpu| Some((gpu, gpu.launch_latency?))).collect();
        let unit = self.unit(latencies.iter().map(|(_, latency)| latency.median_ns.abs() as f64));
        let columns =
            ["Min", "Median", "p99", "Max"].map(|label| format!("{label} ({})", unit.symbol));
        let rows = latencies.iter().map(|(gpu, latency)| {
            let times = [latency.min_ns, latency.median_ns, latency.p99_ns, latency.max_ns]
                .map(|time| unit.cell(Some(time as f64)));
            [Cell::text(self.gpu_label(gpu)), Cell::count(latency.launches as usize)]
                .into_iter()
                .chain(times)
                .collect()
        });
        let table = Table::new(
            "From launch call to kernel start",
            ["GPU".to_owned(), "Launches".to_owned()].into_iter().chain(columns),
        )
        .with_rows(rows);
        section.items.extend((!latencies.is_empty()).then_some(Item::Table(table)));
        Some(section)
    }

    fn gap_section(&self) -> Option<Section> {
        let mut gaps: Vec<(&Gpu, &Gap)> = self
            .summary
            .gpus
            .iter()
            .flat_map(|gpu| gpu.gaps.iter().map(move |gap| (gpu, gap)))
            .collect();
        gaps.sort_by_key(|(_, gap)| std::cmp::Reverse(gap.duration_ns));
        gaps.truncate(self.options.rows.map_or(usize::MAX, |rows| rows.div_ceil(2)));
        let (length, at) = (
            self.unit(gaps.iter().map(|(_, gap)| gap.duration_ns as f64)),
            self.unit(gaps.iter().map(|(gpu, gap)| (gap.start_ns - gpu.start_ns) as f64)),
        );
        let row = |&(gpu, gap): &(&Gpu, &Gap)| {
            vec![
                Cell::text(self.gpu_label(gpu)),
                length.cell(Some(gap.duration_ns as f64)),
                at.cell(Some((gap.start_ns - gpu.start_ns) as f64)),
                Cell::text(self.short(&gap.after)),
                Cell::text(host_activity(gap)),
            ]
        };
        let columns = [
            "GPU".into(),
            format!("Idle ({})", length.symbol),
            format!("At ({})", at.symbol),
            "Next".into(),
            "Host".into(),
        ];
        (!gaps.is_empty()).then(|| {
            self.section("Largest gaps", Table::new("", columns).with_rows(gaps.iter().map(row)), 0)
        })
    }

    fn rank_section(&self) -> Option<Section> {
        let ranks =
            Some(self.shown(&self.summary.ranks)).filter(|_| self.summary.ranks.len() > 1)?;
        let unit = self.unit(ranks.iter().map(|rank| rank.busy_ns as f64));
        let row = |rank: &crate::Rank| {
            let times = [rank.busy_ns, rank.span_ns].map(|time| unit.cell(Some(time as f64)));
            [Cell::Id(rank.rank.into()), Cell::text(&rank.host), Cell::Id(rank.pid)]
                .into_iter()
                .chain(times)
                .collect()
        };
        let columns = [
            "Rank".into(),
            "Host".into(),
            "Pid".into(),
            format!("GPU busy ({})", unit.symbol),
            format!("Span ({})", unit.symbol),
        ];
        Some(self.section(
            "Processes",
            Table::new("", columns).with_rows(ranks.iter().map(row)),
            self.summary.ranks.len(),
        ))
    }
}

/// The call that took most of the gap, inside the range that did.
fn host_activity(gap: &Gap) -> String {
    let share = |overlap: u64| overlap as f64 / gap.duration_ns as f64;
    let main = |kind: &str| {
        gap.host
            .iter()
            .find(|activity| activity.kind == kind && share(activity.overlap_ns) >= TELLING_SHARE)
    };
    let call =
        main("api").map(|call| format!("{} ({:.0}%)", call.name, 100.0 * share(call.overlap_ns)));
    let range = main("host").or(main("marker")).map(|range| format!("in {}", range.name));
    let parts: Vec<String> = call.into_iter().chain(range).collect();
    match gap.launched_after_ns {
        Some(..0) => ["already launched".to_owned(), parts.join(" ")]
            .join("; ")
            .trim_end_matches("; ")
            .into(),
        _ if !parts.is_empty() => parts.join(" "),
        Some(_) => "outside traced calls".into(),
        None => "not traced".into(),
    }
}
