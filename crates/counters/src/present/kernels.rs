//! Block 0: kernels and dispatches.

use gfxprof_metrics::Reason;
use gfxprof_report::{Cell, Item, Mark, Table};

use super::Contents;
use crate::{Analysis, Utilization};

pub(super) fn top_kernels(analysis: &Analysis, contents: &Contents) -> Vec<Item> {
    let time = contents.time_unit;
    let timed = |name| format!("{name} ({})", time.symbol);
    let mut columns =
        ["Rank", "Kernel", "Calls", "Pct", &timed("Total"), "Limiter", "Compute %", "Memory %"]
            .map(String::from)
            .to_vec();
    if !contents.brief {
        columns.extend(
            ["LDS %".to_owned()].into_iter().chain(["Mean", "Median", "Min", "Max"].map(timed)),
        );
    }
    let rows =
        analysis.kernels.iter().zip(&analysis.diagnosis.verdicts).take(contents.kernels).map(
            |(kernel, verdict)| {
                let mut row = vec![
                    Cell::Id(kernel.rank as u64),
                    Cell::text(&analysis.workload.kernels[kernel.rank].short),
                    Cell::count(kernel.calls),
                    kernel.percent.map_or_else(|| time.cell(None), Cell::number),
                    time.cell(kernel.total_ns),
                    Cell::text(verdict.limiter.label()),
                ];
                row.extend([&verdict.compute, &verdict.memory, &verdict.lds].map(utilization));
                row.extend(
                    [kernel.mean_ns, kernel.median_ns, kernel.min_ns, kernel.max_ns]
                        .map(|ns| time.cell(ns)),
                );
                row.truncate(columns.len());
                row
            },
        );
    shortened(Table::new("", &columns).keyed_by(1).with_rows(rows), analysis.kernels.len())
}

pub(super) fn utilization(busiest: &Result<Utilization, Reason>) -> Cell {
    match busiest {
        Ok(Utilization { percent, .. }) => {
            let above = Mark {
                symbol: '!',
                meaning: "above the peak; the speed-of-light table shows the unit".into(),
            };
            Cell::marked(*percent, (*percent > 100.0).then_some(above).into_iter().collect())
        }
        Err(Reason::NotCollected(_)) => Cell::Absent(
            "not collected; `gfxprof profile --set triage` collects what a limiter needs".into(),
        ),
        Err(reason) => Cell::Absent(reason.to_string()),
    }
}

pub(super) fn dispatches(analysis: &Analysis, contents: &Contents) -> Vec<Item> {
    let duration = format!("Duration ({})", contents.time_unit.symbol);
    let rows = analysis.listed.iter().take(contents.dispatches).map(|dispatch| {
        let cells = [
            Cell::Id(dispatch.identity.id),
            Cell::text(&analysis.workload.kernels[dispatch.kernel].short),
            Cell::Id(dispatch.iteration.into()),
            Cell::Id(dispatch.gpu),
            contents.time_unit.cell(dispatch.duration_ns),
        ];
        cells
            .into_iter()
            .chain(analysis.job.as_ref().map(|_| Cell::Id(dispatch.identity.rank.into())))
            .collect()
    });
    let columns = ["Dispatch", "Kernel", "Iteration", "GPU", &duration].into_iter();
    let columns = columns.chain(analysis.job.is_some().then_some("Job rank"));
    shortened(Table::new("", columns).with_rows(rows), analysis.dispatches())
}

fn shortened(table: Table, all: usize) -> Vec<Item> {
    let more = all - table.rows.len();
    let note =
        (more > 0).then(|| Item::Paragraph(format!("{more} more; --list-stats lists them all.")));
    [Item::Table(table)].into_iter().chain(note).collect()
}
