//! Each GPU's busy time, launch latency and idle gaps.

use gfxprof_model::IdSet;
use gfxprof_report::View::{Document, Json, Page};
use gfxprof_report::{Column, Columns, Kind, Value};

use super::totals::percent;
use crate::present::report::SummaryReport;
use crate::{Gap, Gpu, Latency, Summary};

/// With less of a gap than this, a call is not what the host was doing.
const TELLING_SHARE: f64 = 0.1;
const KERNELS_LOST: &str = "kernels are missing from the recording";

#[derive(Clone, Copy)]
pub struct GapRow<'a> {
    gpu: &'a Gpu,
    pub gap: &'a Gap,
    /// The GPU's index in the summary and the gap's among the GPU's, by which a page asks for it.
    index: (usize, usize),
}

pub fn ranks_of(summary: &Summary, gpu: &Gpu) -> impl Iterator<Item = u32> {
    gpu.processes.iter().map(|&process| summary.ranks[process].rank)
}

/// The column that tells people which GPU a row is about.
fn label<'a, R: 'a>(summary: &'a Summary, gpu: fn(&R) -> &'a Gpu) -> Column<'a, R> {
    let label = move |row: &R| {
        let gpu = gpu(row);
        if summary.ranks.len() > 1 {
            format!("{} (rank {})", gpu.id, IdSet::from_ids(ranks_of(summary, gpu).map(u64::from)))
        } else {
            gpu.id.to_string()
        }
    };
    Column::new("gpu", "GPU", Kind::Text, label).except(Json)
}

pub fn gpus(summary: &Summary) -> Columns<'_, &Gpu> {
    type Col<'a> = Column<'a, &'a Gpu>;
    Columns::new([
        label(summary, |gpu| *gpu),
        Col::new("id", "GPU", Kind::Id, |gpu| gpu.id).only(&[Json]),
        Col::new("name", "Name", Kind::Text, |gpu| &gpu.name),
        Col::new("host", "Host", Kind::Text, |gpu| &gpu.host).except(Document),
        Col::new("start_ns", "Start", Kind::Id, |gpu| gpu.start_ns).only(&[Json]),
        Col::new("end_ns", "End", Kind::Id, |gpu| gpu.end_ns).only(&[Json]),
        Col::new("busy_percent", "Busy %", Kind::Share, |gpu| match gpu.idle_ns {
            Some(_) => percent(gpu.busy_ns, (gpu.end_ns - gpu.start_ns) as f64).into(),
            None => Value::Absent(KERNELS_LOST.into()),
        })
        .only(&[Document])
        .headed(Page, "Busy share"),
        Col::new("busy_ns", "Busy", Kind::Duration, |gpu| gpu.busy_ns),
        Col::new("idle_ns", "Idle", Kind::Duration, |gpu| {
            Value::or_absent(gpu.idle_ns, KERNELS_LOST)
        }),
        Col::new("kernel_ns", "Kernels", Kind::Duration, |gpu| gpu.kernel_ns),
        Col::new("copy_ns", "Copies", Kind::Duration, |gpu| gpu.copy_ns),
        Col::new("idle_before_launch_ns", "Idle before launch", Kind::Duration, |gpu| {
            gpu.idle_before_launch_ns
        })
        .only(&[Json]),
    ])
}

pub fn latencies(summary: &Summary) -> Columns<'_, (&Gpu, Latency)> {
    type Col<'a> = Column<'a, (&'a Gpu, Latency)>;
    let time = |key, heading, time: fn(&Latency) -> i64| {
        Col::new(key, heading, Kind::Duration, move |(_, latency)| time(latency))
            .unit_of(&["median_ns"])
    };
    Columns::new([
        label(summary, |(gpu, _)| *gpu),
        Col::new("launches", "Launches", Kind::Count, |(_, latency)| latency.launches),
        time("min_ns", "Min", |latency| latency.min_ns),
        time("median_ns", "Median", |latency| latency.median_ns),
        time("p99_ns", "p99", |latency| latency.p99_ns),
        time("max_ns", "Max", |latency| latency.max_ns),
    ])
}

pub fn gaps_of(gpu_index: usize, gpu: &Gpu) -> impl Iterator<Item = GapRow<'_>> {
    let gaps = gpu.gaps.iter().enumerate();
    gaps.map(move |(index, gap)| GapRow { gpu, gap, index: (gpu_index, index) })
}

/// The gaps of all GPUs, longest first.
pub fn gap_rows(summary: &Summary) -> Vec<GapRow<'_>> {
    let gpus = summary.gpus.iter().enumerate();
    let mut rows: Vec<GapRow> = gpus.flat_map(|(index, gpu)| gaps_of(index, gpu)).collect();
    rows.sort_by_key(|row| std::cmp::Reverse(row.gap.duration_ns));
    rows
}

pub fn gaps<'a>(report: &'a SummaryReport, summary: &'a Summary) -> Columns<'a, GapRow<'a>> {
    type Col<'a> = Column<'a, GapRow<'a>>;
    Columns::new([
        label(summary, |row: &GapRow| row.gpu),
        Col::new("start_ns", "Start", Kind::Id, |row| row.gap.start_ns).only(&[Json]),
        Col::new("duration_ns", "Idle", Kind::Duration, |row| row.gap.duration_ns),
        Col::new("at_ns", "At", Kind::Duration, |row| row.gap.start_ns - row.gpu.start_ns)
            .except(Json),
        Col::new("before", "Last before it", Kind::Kernel, |row| report.name(&row.gap.before))
            .except(Document),
        Col::new("after", "Next", Kind::Kernel, |row| report.name(&row.gap.after))
            .headed(Page, "First after it"),
        Col::new("launched_after_ns", "Launched after", Kind::Duration, |row| {
            row.gap.launched_after_ns
        })
        .only(&[Json]),
        Col::new("activity", "Host", Kind::Text, |row| host_activity(row.gap)).except(Json),
        Col::new("gpu_index", "", Kind::Id, |row| row.index.0).only(&[]).hidden_on_page(),
        Col::new("index", "", Kind::Id, |row| row.index.1).only(&[]).hidden_on_page(),
    ])
    .in_unit(report.options.unit)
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
