//! Sets the same metric of several selections side by side.

use std::sync::Arc;

use gfxprof_report::{Difference, Sample};
use indexmap::IndexMap;

use crate::{Analysis, MetricRow, MetricValues};

/// One metric across runs. The first run is the baseline.
#[derive(Clone, Debug)]
pub struct Pairing<'a> {
    pub row: &'a MetricRow,
    /// The metric's main column, which is the one compared.
    pub column: &'a Arc<str>,
    /// One entry a run; `None` where that run lacks the metric.
    pub sides: Vec<Option<&'a MetricValues>>,
}

impl Pairing<'_> {
    pub fn sample(&self, run: usize) -> Option<Sample> {
        let side = self.sides[run]?;
        Some(Sample { value: *side.main().as_ref().ok()?, spread: side.spread })
    }

    /// From the baseline to `run`, when both have a value.
    pub fn difference(&self, run: usize) -> Option<Difference> {
        Some(Difference::between(self.sample(0)?, self.sample(run)?))
    }
}

/// Pairs by id, since a row's number differs between architectures. Tables stay together.
pub fn pair<'a>(runs: &[&'a [MetricValues]]) -> Vec<Pairing<'a>> {
    let mut by_id: IndexMap<&str, Pairing> = IndexMap::new();
    for (run, metrics) in runs.iter().enumerate() {
        for metric in *metrics {
            let unpaired = || Pairing {
                row: &metric.row,
                column: &metric.values[0].0,
                sides: vec![None; runs.len()],
            };
            by_id.entry(&metric.row.id).or_insert_with(unpaired).sides[run] = Some(metric);
        }
    }
    let mut pairings: Vec<Pairing> = by_id.into_values().collect();
    pairings.sort_by_key(|pairing| (pairing.row.block, pairing.row.table));
    pairings
}

/// Pairs the metrics of whole selections.
pub fn pair_runs(runs: &[Analysis]) -> Vec<Pairing<'_>> {
    pair(&runs.iter().map(|run| run.metrics.as_slice()).collect::<Vec<_>>())
}
