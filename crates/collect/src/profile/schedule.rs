//! Which passes are left to run, given what this rocprofv3 can count and what is recorded.

use std::collections::BTreeSet;

use gfxprof_base::{Notice, NoticeCode};
use gfxprof_metrics::plan::{Counters, Pass, Plan};
use gfxprof_metrics::{Catalogue, Normalization, Row};

use crate::rocprofv3::Definitions;

const NAMES_SHOWN: usize = 6;

pub(super) fn counters_of(pass: &Pass) -> Counters {
    pass.counters.keys().cloned().collect()
}

pub(super) fn abridged(names: &BTreeSet<String>) -> String {
    let shown: Vec<&str> = names.iter().take(NAMES_SHOWN).map(String::as_str).collect();
    let more = names.len() - shown.len();
    shown.join(", ") + &if more > 0 { format!(" and {more} more") } else { String::new() }
}

/// Drops the metrics that need a counter which cannot be had, since one unknown name can fail a whole pass.
pub(super) fn keep_collectable(
    rows: &mut Vec<Row>,
    catalogue: &Catalogue,
    definitions: &Definitions,
) -> Option<Notice> {
    let (mut counters, mut metrics) = (BTreeSet::new(), BTreeSet::new());
    rows.retain(|row| {
        let mut lacking = catalogue.counters_under(&row.metric, Normalization::PerKernel);
        lacking.retain(|name| {
            definitions.spelling(&name.replace("[i]", "[0]").replace("[*]", "[0]")).is_none()
        });
        metrics.extend((!lacking.is_empty()).then(|| row.metric.id.to_string()));
        counters.extend(lacking.iter().cloned());
        lacking.is_empty()
    });
    (!metrics.is_empty()).then(|| {
        let message = format!(
            "This rocprofv3 cannot count {} on {}, so these metrics are left out: {}.",
            abridged(&counters),
            catalogue.arch,
            abridged(&metrics)
        );
        Notice::new(NoticeCode::CounterUnavailable, message)
    })
}

/// What is left of the whole plan or, if that is more, a plan around the finished passes.
pub(super) fn pending(
    catalogue: &Catalogue,
    rows: &[Row],
    finished: &BTreeSet<Counters>,
) -> Vec<Pass> {
    let mut rest = Plan::new(catalogue, rows, &[]).passes;
    if finished.is_empty() {
        return rest;
    }
    rest.retain(|pass| !finished.contains(&counters_of(pass)));
    let around = Plan::new(catalogue, rows, &Vec::from_iter(finished.iter().cloned()));
    if around.pending().len() < rest.len() { around.pending().to_vec() } else { rest }
}
