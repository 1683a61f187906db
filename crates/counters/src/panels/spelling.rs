//! Brings the formulas and units of every rocprof-compute and Omniperf release to one spelling.

use std::sync::Arc;

use gfxprof_metrics::Unit;
use gfxprof_metrics::formula::{self, Expr, Formula};

/// The one accumulator register, whose meaning depends on the pass.
const ACCUMULATOR: &str = "SQ_ACCUM_PREV_HIRES";

/// A latency is a level over its requests, so the requests tell the level where a panel forgets `coll_level`.
const LEVEL_OF_REQUESTS: [(&str, &str); 6] = [
    ("SQC_ICACHE_REQ", "SQC_ICACHE_INFLIGHT_LEVEL"),
    ("SQC_DCACHE_REQ", "SQC_DCACHE_INFLIGHT_LEVEL"),
    ("SQ_IFETCH", "SQ_IFETCH_LEVEL"),
    ("SQ_INSTS_LDS", "SQ_INST_LEVEL_LDS"),
    ("SQ_INSTS_SMEM", "SQ_INST_LEVEL_SMEM"),
    ("SQ_INSTS_VMEM", "SQ_INST_LEVEL_VMEM"),
];

/// The text of a cell, unless it is one of the ways to leave a cell empty.
pub(super) fn filled(cell: Option<&str>) -> Option<&str> {
    cell.map(str::trim)
        .filter(|text| !["", "None", "N/A"].iter().any(|empty| empty.eq_ignore_ascii_case(text)))
}

/// Parses a cell. `level` is the metric's `coll_level`.
pub(super) fn formula(cell: Option<&str>, level: Option<&str>) -> Result<Formula, String> {
    let Some(mut text) = filled(cell) else { return Ok(Arc::new(Expr::Nothing)) };
    // A value is a number, so "CONCAT(CONCAT($numActiveCUs, "/"), $numCU)" keeps its first.
    if text.starts_with("CONCAT(") {
        text = text.trim_start_matches("CONCAT(").split(',').next().unwrap_or(text);
    }
    let implied = LEVEL_OF_REQUESTS
        .iter()
        .find(|(requests, _)| text.contains(requests))
        .map(|(_, level)| *level);
    let renamed = match level.or(implied) {
        Some(level) => text.replace(ACCUMULATOR, &format!("{level}_ACCUM")),
        None if text.contains(ACCUMULATOR) => {
            return Err(format!("{ACCUMULATOR} needs a coll_level that names its level counter"));
        }
        None => text.to_owned(),
    };
    formula::parse(&renamed).map_err(|error| error.to_string())
}

/// The level counter that a `coll_level` names. `pmc_perf` is the main file, and so names none.
pub(super) fn level(cell: Option<&str>) -> Option<&str> {
    let name = filled(cell).filter(|name| *name != "pmc_perf")?;
    Some(name.trim_start_matches("pmc_perf_").trim_end_matches("_ACCUM"))
}

pub(super) fn unit(text: &str) -> Unit {
    if let Some((counted, _)) = text.split_once("$normUnit") {
        let counted = counted.trim_start_matches('(').trim_end_matches([' ', '+']);
        return Unit::normalized(counted.trim());
    }
    let is_percent = ["pct", "pct of peak", "percent of peak", "percent", "%"]
        .iter()
        .any(|name| name.eq_ignore_ascii_case(text));
    Unit::new(if is_percent { "Percent" } else { text })
}

/// `L2-Fabric Read BW` becomes `l2_fabric_read_bw`.
pub(super) fn slug(name: &str) -> String {
    name.split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("_")
        .to_lowercase()
}
