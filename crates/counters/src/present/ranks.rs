//! The ranks of a job: their spread, and what sets the slow ones apart.

use gfxprof_report::{Cell, Item, Table};

use super::Contents;
use crate::job::{JobAnalysis, RankStats, Straggler};

pub(super) fn items(job: &JobAnalysis, contents: &Contents) -> Vec<Item> {
    let time = contents.time_unit;
    let mut items = Vec::new();
    let typical = job.rank_spread.as_ref().map(|spread| spread.median);
    if let Some(spread) = job.rank_spread.as_ref().filter(|_| job.ranks.len() > 1) {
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

    let mut ranks: Vec<&RankStats> = job.ranks.iter().collect();
    ranks.sort_by(|left, right| {
        right.work_ns.unwrap_or(0.0).total_cmp(&left.work_ns.unwrap_or(0.0))
    });
    let row = |rank: &&RankStats| {
        let above = rank.work_ns.zip(typical).map(|(own, typical)| 100.0 * (own / typical - 1.0));
        vec![
            Cell::Id(rank.rank.into()),
            rank.host.as_ref().map_or(Cell::Inapplicable, Cell::text),
            Cell::count(rank.dispatches),
            if rank.dispatches == 0 { Cell::Inapplicable } else { time.cell(rank.work_ns) },
            above.map_or(Cell::Inapplicable, Cell::number),
        ]
    };
    let columns =
        ["Job rank", "Host", "Dispatches", &format!("Time ({})", time.symbol), "From median %"];
    let title = if ranks.len() > contents.kernels { "The slowest ranks" } else { "" };
    items.push(Item::Table(
        Table::new(title, columns).with_rows(ranks.iter().take(contents.kernels).map(row)),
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

fn contrast(slow: &Straggler, contents: &Contents) -> Item {
    let time = contents.time_unit;
    let mut rows = Vec::new();
    for kernel in &slow.kernels {
        let mut row = |what: &str, unit: &str, own: f64, peers: f64| {
            let labels = [&kernel.short_name, what, unit].map(Cell::text);
            rows.push(labels.into_iter().chain([own, peers].map(Cell::number)).collect());
        };
        row(
            "Total time",
            time.symbol,
            time.convert(kernel.total_ns),
            time.convert(kernel.peer_total_ns),
        );
        if kernel.calls as f64 != kernel.peer_calls {
            row("Calls", "Launches", kernel.calls as f64, kernel.peer_calls);
        }
        kernel
            .metrics
            .iter()
            .for_each(|metric| row(&metric.id, &metric.unit, metric.value, metric.peer_value));
    }
    let title = format!("What sets {} apart", name(slow));
    Item::Table(
        Table::new(title, ["Kernel", "Metric", "Unit", "This rank", "Peers"])
            .keyed_by(1)
            .with_rows(rows),
    )
}
