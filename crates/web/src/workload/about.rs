//! What the controls are built from.

use gfxprof_counters::present::parts::memory_chart_json;
use gfxprof_counters::{Dispatch, Workload, WorkloadInfo};
use gfxprof_metrics::Table;
use gfxprof_model::IdSet;
use serde_json::{Map, Value, json};

use super::answers::PART_ROWS;
use super::start::Listed;
use super::{Start, Subject, WorkloadPages};

/// The last two parts of its path: AMD's tools name the last one after the GPU.
fn title(workload: &WorkloadInfo) -> String {
    let parts: Vec<_> = workload.path.iter().map(|part| part.to_string_lossy()).collect();
    parts[parts.len().saturating_sub(2)..].join("/").replace("//", "/")
}

pub(super) fn runs(pages: &WorkloadPages) -> Value {
    let runs = pages.runs.iter().map(|(subject, filters)| {
        let ranks = match subject {
            Subject::Job(ranks) => Some(ranks.readable.to_string()),
            Subject::Workload(_) => None,
        };
        json!({ "title": title(&subject.info()), "ranks": ranks, "filters": crate::filters::parameters(&filters) })
    });
    runs.collect()
}

pub(super) fn everything(
    workload: &WorkloadInfo,
    single: Option<&Workload>,
    start: &Start,
) -> Value {
    let mut about = naming(workload, &start.listed(&workload.catalogue), 0..workload.kernels.len());
    // Several ranks keep no single dispatches.
    if let Some(workload) = single {
        let all = |number: fn(Dispatch) -> u64| {
            let dispatches = 0..workload.dispatch_count() as u32;
            IdSet::from_ids(dispatches.map(|index| number(workload.dispatch(index)))).to_string()
        };
        about["ids"] = json!({
            "dispatch": all(|each| each.id),
            "iteration": all(|each| each.iteration.into()),
            "gpu": all(|each| each.gpu),
        });
    }
    about
}

/// Says nothing of other kernels than these, nor of any dispatch.
pub(super) fn naming(
    workload: &WorkloadInfo,
    blocks: &[Listed],
    kernels: impl Iterator<Item = usize>,
) -> Value {
    let names = |rank: usize| {
        let name = &workload.kernels[rank];
        (rank.to_string(), json!({ "short": name.short, "full": name.full }))
    };

    let mut about = json!({
        "machine": workload.machine.title(),
        "system": workload.machine.describe(),
        "passes": workload.passes,
        "memory_chart": memory_chart_json(),
    });
    about["kernels"] = kernels.map(names).collect::<Map<_, _>>().into();
    about["blocks"] = blocks.iter().map(block).collect();
    about
}

fn block(block: &Listed) -> Value {
    let table = |(number, table): &(u32, Table)| {
        let metrics = table.metrics.iter();
        json!({
            "number": format!("{number}.{}", table.number),
            "title": table.title,
            "columns": table.columns,
            "per_channel": table.per_channel,
            "metrics": metrics.map(|metric| json!({ "id": metric.id, "name": metric.name })).collect::<Value>(),
        })
    };
    let tables: Value = block.tables.iter().map(table).collect();
    let part_rows = block.is_in_parts().then_some(PART_ROWS);
    json!({ "number": block.selector, "title": block.title, "tables": tables, "part_rows": part_rows })
}
