//! What the controls are built from.

use gfxprof_counters::WorkloadInfo;
use gfxprof_counters::present::parts::memory_chart_json;
use gfxprof_metrics::Table;
use gfxprof_model::Inventory;
use serde_json::{Map, Value, json};

use super::pages::WorkloadPages;
use super::start::{Listed, PART_ROWS, Start};

/// The last two parts of its path: AMD's tools name the last one after the GPU.
fn title(workload: &WorkloadInfo) -> String {
    let parts: Vec<_> = workload.path.iter().map(|part| part.to_string_lossy()).collect();
    parts[parts.len().saturating_sub(2)..].join("/").replace("//", "/")
}

pub(super) fn runs(pages: &WorkloadPages) -> Value {
    let runs = pages.runs.iter().map(|(explorer, filters)| {
        json!({
            "title": title(&explorer.workload),
            "ranks": explorer.ranks().map(|ranks| ranks.to_string()),
            "filters": crate::filters::parameters(filters),
            "unlike_gpus": explorer.workload.has_unlike_gpus,
        })
    });
    runs.collect()
}

/// Several ranks keep no `ids` of single dispatches.
pub(super) fn everything(workload: &WorkloadInfo, ids: Option<Inventory>, start: &Start) -> Value {
    let mut about = naming(workload, &start.listed(&workload.catalogue), 0..workload.kernels.len());
    if let Some(ids) = ids {
        about["ids"] = json!({
            "dispatch": ids.dispatches.to_string(),
            "iteration": ids.iterations().to_string(),
            "gpu": ids.gpus.to_string(),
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
        "memory_chart": memory_chart_json(workload.catalogue.family()),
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
