//! The ranks of a job: their spread, and what sets the slow ones apart.

use gfxprof_report::{Cell, Column, Columns, Item, Kind, Table, TimeUnit, Value, View};
use serde::Serialize;
use serde_json::json;

use super::columns::{pick, untimed};
use super::contents::Contents;
use crate::job::{JobAnalysis, RankStats, Straggler};

pub(super) fn columns(job: &JobAnalysis) -> Columns<'_, &RankStats> {
    type Col<'a> = Column<'a, &'a RankStats>;
    let median = job.rank_spread.as_ref().map(|spread| spread.median);
    let from_median = move |rank: &&RankStats| Some(100.0 * (rank.work_ns? / median? - 1.0));
    let work = |rank: &&RankStats| match rank.work_ns {
        None if rank.dispatches > 0 => untimed(),
        work => work.into(),
    };
    Columns::new([
        Col::new("rank", "Job rank", Kind::Id, |rank| rank.rank).headed(View::Page, "Rank"),
        Col::new("path", "", Kind::Text, |&rank| &rank.path),
        Col::new("host", "Host", Kind::Text, |&rank| rank.host.as_ref()),
        Col::new("dispatches", "Dispatches", Kind::Count, |rank| rank.dispatches),
        Col::new("total_ns", "Total", Kind::Duration, |rank| {
            rank.total_ns.map_or_else(untimed, Value::from)
        }),
        Col::new("work_ns", "Time", Kind::Duration, work).headed(View::Page, "Kernel time"),
        Col::new("in_metrics", "", Kind::Flag, |rank| rank.in_metrics),
        Col::new("straggler", "Verdict", Kind::Flag, |rank| rank.straggler),
        Col::new("from_median", "From median %", Kind::Percent, from_median).except(View::Json),
    ])
}

fn slowest_first(job: &JobAnalysis) -> Vec<&RankStats> {
    let mut ranks = Vec::from_iter(&job.ranks);
    ranks.sort_by(|left, right| {
        right.work_ns.unwrap_or(0.0).total_cmp(&left.work_ns.unwrap_or(0.0))
    });
    ranks
}

/// The Ranks tab.
pub fn ranks_page(job: &JobAnalysis) -> impl Serialize {
    let straggler = |slow: &Straggler| {
        let mut described = json!(slow);
        described["contrast"] =
            json!(contrast_columns().page(contrast_rows(slow, TimeUnit::default())));
        described
    };
    json!({
        "ranks": pick(&columns(job), "rank host dispatches work_ns straggler").page(slowest_first(job)),
        "rank_spread": job.rank_spread,
        "stragglers": Vec::from_iter(job.stragglers.iter().map(straggler)),
    })
}

pub(super) fn items(job: &JobAnalysis, contents: &Contents) -> Vec<Item> {
    let time = contents.time_unit;
    let mut items = Vec::new();

    if let Some(spread) = &job.rank_spread
        && job.ranks.len() > 1
    {
        let title = format!("Kernel time of a rank, without collectives ({})", time.symbol);
        let times =
            [spread.min, spread.median, spread.mean, spread.max].map(|ns| time.cell(Some(ns)));
        let row = [Cell::count(job.ranks.len())].into_iter().chain(times).collect();
        items.push(Item::Table(
            Table::new(title, ["Ranks", "Min", "Median", "Mean", "Max"]).with_rows([row]),
        ));
        let slow = Vec::from_iter(job.stragglers.iter().take(contents.kernels).map(name));
        items.push(Item::Paragraph(match job.stragglers.len() - slow.len() {
            _ if slow.is_empty() => "No rank stands out as slow.".to_owned(),
            0 => format!("Stragglers: {}.", slow.join(", ")),
            more => format!("Stragglers: {} and {more} more.", slow.join(", ")),
        }));
    }

    let columns =
        pick(&columns(job), "rank host dispatches work_ns from_median").in_unit(Some(time));
    let title = if job.ranks.len() > contents.kernels { "The slowest ranks" } else { "" };
    items.push(Item::Table(
        columns.table(title, slowest_first(job).into_iter().take(contents.kernels)),
    ));
    items.extend(
        job.stragglers
            .iter()
            .filter(|slow| !slow.kernels.is_empty())
            .map(|slow| contrast(slow, contents)),
    );
    items
}

fn name(slow: &Straggler) -> String {
    match &slow.host {
        Some(host) => format!("rank {} on {host}", slow.rank),
        None => format!("rank {} ({})", slow.rank, slow.path),
    }
}

/// One figure of one kernel, on a slow rank and on its peers.
#[derive(Clone, Copy)]
struct Figure<'a> {
    kernel: &'a str,
    id: &'a str,
    name: &'a str,
    unit: &'a str,
    own: f64,
    peers: f64,
}

fn contrast_columns<'a>() -> Columns<'a, Figure<'a>> {
    type Col<'a> = Column<'a, Figure<'a>>;
    let titled = |row: &Figure| {
        if row.id == row.name { row.name.to_owned() } else { format!("{} ({})", row.name, row.id) }
    };
    Columns::new([
        Col::new("kernel", "Kernel", Kind::Kernel, |row| row.kernel),
        Col::new("id", "Metric", Kind::Text, |row| row.id).naming_rows().except(View::Page),
        Col::new("name", "Metric", Kind::Text, titled).only(&[View::Page]),
        Col::new("unit", "Unit", Kind::Text, |row| row.unit),
        Col::new("value", "This rank", Kind::Number, |row| row.own),
        Col::new("peer_value", "Peers", Kind::Number, |row| row.peers),
    ])
}

fn contrast_rows(slow: &Straggler, time: TimeUnit) -> Vec<Figure<'_>> {
    let mut rows = Vec::new();
    for kernel in &slow.kernels {
        let figure = |id, unit, own, peers| Figure {
            kernel: &kernel.short_name,
            id,
            name: id,
            unit,
            own,
            peers,
        };
        let [own, peers] = [kernel.total_ns, kernel.peer_total_ns].map(|ns| time.convert(ns));
        rows.push(figure("Total time", time.symbol, own, peers));
        if kernel.calls as f64 != kernel.peer_calls {
            rows.push(figure("Calls", "Launches", kernel.calls as f64, kernel.peer_calls));
        }
        rows.extend(kernel.metrics.iter().map(|metric| Figure {
            name: &metric.name,
            ..figure(&metric.id, metric.unit.as_str(), metric.value, metric.peer_value)
        }));
    }
    rows
}

fn contrast(slow: &Straggler, contents: &Contents) -> Item {
    let title = format!("What sets {} apart", name(slow));
    Item::Table(contrast_columns().table(title, contrast_rows(slow, contents.time_unit)))
}
