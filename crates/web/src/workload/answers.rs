//! What the tabs ask about a selection.

use std::slice;

use gfxprof_counters::present::{Explanation, RooflineChoice, parts, roofline_json};
use gfxprof_counters::{WorkloadInfo, duration_row};
use gfxprof_metrics::{Normalization, Row};
use gfxprof_report::Report;
use serde_json::json;

use super::scope::CachedScope;
use super::start::PART_ROWS;
use crate::{Answer, ApiError, Query, json};

const DEFAULT_STRETCHES: usize = 500;
const MOST_STRETCHES: usize = 4000;

fn unit(query: &Query) -> Result<Normalization, ApiError> {
    Ok(query.parse("unit")?.unwrap_or_default())
}

pub fn roofline(scope: &CachedScope, query: &Query) -> Answer {
    let choice =
        RooflineChoice { data_type: query.parse("type")?, levels: query.parse_all("level")? };
    let overview = scope.overview()?;
    let mut answer = roofline_json(&overview.analysis, &choice);
    answer["types"] = json!(overview.data_types());
    answer["kernel_count"] = json!(overview.analysis.kernels.len());
    json(&answer)
}

pub fn metrics(scope: &CachedScope, query: &Query) -> Answer {
    let chosen = scope.workload.catalogue.choose(&[query.required("block")?]);
    let rows = chosen.map_err(ApiError::bad_request)?.rows;
    let rows: Vec<Row> = rows.into_iter().filter(|row| !row.per_channel).collect();
    let rows = match query.parse("part")? {
        Some(part) => rows.chunks(PART_ROWS).nth(part).unwrap_or_default(),
        None => &rows,
    };
    json(&parts::metrics_json(&scope.metrics(rows, unit(query)?, false)?))
}

pub fn channels(scope: &CachedScope, query: &Query) -> Answer {
    let rows = scope.workload.catalogue.rows().filter(|row| row.per_channel);
    let rows: Vec<Row> = rows.map(parts::quantities_only).collect();
    json(&parts::channels_json(&scope.metrics(&rows, unit(query)?, false)?))
}

pub fn series(scope: &CachedScope, query: &Query) -> Answer {
    let advice = "several ranks keep no single dispatches";
    let workload = scope.single().ok_or_else(|| ApiError::bad_request(advice))?;
    let (row, channel) = metric_row(&scope.workload, query)?;
    let limit = query.parse("points")?.unwrap_or(DEFAULT_STRETCHES).min(MOST_STRETCHES);
    let stretches = scope.across(&row, channel, unit(query)?, limit)?;
    json(&parts::stretches_json(workload, &stretches))
}

/// The row that `metric` names by its id and, if it has one for each L2 channel, the `channel`.
pub fn metric_row(workload: &WorkloadInfo, query: &Query) -> Result<(Row, Option<u32>), ApiError> {
    let id: String = query.required("metric")?;
    let row = workload.catalogue.rows().chain([duration_row()]).find(|row| row.metric.id == id);
    let row =
        row.ok_or_else(|| ApiError::BadRequest(format!("this workload has no metric {id}")))?;
    let channel = row.per_channel.then_some(query.parse("channel")?.unwrap_or(0));
    Ok((row, channel))
}

pub fn explain(scope: &CachedScope, query: &Query) -> Answer {
    let (row, channel) = metric_row(&scope.workload, query)?;
    let (values, inputs) = scope.explain(&row, channel, unit(query)?)?;
    let explanation = Explanation::new(&scope.workload.catalogue, slice::from_ref(&row));
    let mut answer = json!(explanation.with_values(&scope.workload, &values, &[inputs]).json());
    answer["metrics"][0]["rows"] = json!(parts::metrics_json(&values));
    json(&answer)
}

/// A block that only one side has is absent on the other, and no error.
pub fn comparison(sides: [&CachedScope; 2], query: &Query) -> Answer {
    let (block, unit): (String, _) = (query.required("block")?, unit(query)?);
    let values = [sides[0].comparable(&block, unit)?, sides[1].comparable(&block, unit)?];
    // Several ranks have no launch time, so the other side leaves out its own.
    let is_timed = sides.map(|side| side.single().is_some());
    let own = |side: usize| &values[side][usize::from(is_timed[side] && !is_timed[1 - side])..];
    json(&parts::comparison_json([own(0), own(1)]))
}
