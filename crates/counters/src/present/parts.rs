//! Parts of an analysis as JSON, with the words that a page needs beside each number.

use std::sync::Arc;

use gfxprof_metrics::{Metric, Reason, Row};
use gfxprof_report::JsonNumber;
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Value, json};

use super::differences::{self, Compared};
pub use super::memory_chart::json as memory_chart_json;
use super::{TimeUnit, channels, metric_json, values};
use crate::compare::pair;
use crate::{MetricValues, Stretch, Utilization, Verdict, Workload};

/// The metrics as `analyze` gives them, with each mark's meaning and each absent column's reason.
pub fn metrics_json(metrics: &[MetricValues]) -> impl Serialize {
    #[derive(Serialize)]
    struct Annotated<'a, M> {
        #[serde(flatten)]
        metric: M,
        column: &'a str,
        cautions: Vec<Value>,
        reasons: IndexMap<&'a str, String>,
    }
    let annotated = metrics.iter().map(|metric| Annotated {
        metric: metric_json::metric(metric, TimeUnit::default()),
        column: &metric.values[0].0,
        cautions: cautions(metric),
        reasons: (metric.values.iter())
            .filter_map(|(column, value)| {
                Some((&**column, values::missing(value.as_ref().err()?, &metric.row)))
            })
            .collect(),
    });
    annotated.collect::<Vec<_>>()
}

fn cautions(metric: &MetricValues) -> Vec<Value> {
    let marks = metric.marks.iter().map(|mark| values::explained(mark, metric));
    marks.map(|mark| json!({ "symbol": mark.symbol, "meaning": mark.meaning })).collect()
}

/// A baseline and one other run: the table, and for each of its rows what the `comparison` of `analyze` has.
pub fn comparison_json(runs: [&[MetricValues]; 2]) -> Value {
    let pairings = pair(&runs);
    let rows = pairings.iter().map(|pairing| {
        let mut row = json!(metric_json::pairing(pairing, TimeUnit::default()));
        row["channel"] = json!(pairing.row.channel);
        row["quantity"] = json!(
            pairing
                .sides
                .iter()
                .flatten()
                .next()
                .map(|side| channels::quantity(side, pairing.column))
        );
        for (run, side) in pairing.sides.iter().enumerate() {
            row["runs"][run]["cautions"] = side.map(cautions).unwrap_or_default().into();
        }
        row
    });
    let compared = pairings.iter().map(|pairing| Compared::metric(pairing, TimeUnit::default()));
    json!({ "table": differences::columns(2).page(compared), "pairings": rows.collect::<Value>() })
}

/// The busiest unit of each kind, or why it is unknown.
pub fn verdict_json(verdict: &Verdict) -> Value {
    let gauge = |busiest: &Result<Utilization, Reason>| match busiest {
        Ok(busiest) => {
            json!({ "unit": busiest.unit, "percent": busiest.percent, "metrics": busiest.metrics })
        }
        Err(reason) => json!({ "percent": null, "missing": reason.to_string() }),
    };
    json!({ "compute": gauge(&verdict.compute), "memory": gauge(&verdict.memory), "lds": gauge(&verdict.lds) })
}

/// A per-channel row without its statistics between dispatches, which a grid does not show and which are slow.
pub fn quantities_only(row: Row) -> Row {
    let cells = row
        .metric
        .cells
        .iter()
        .enumerate()
        .filter(|(index, cell)| channels::is_quantity(*index, &cell.column));
    let metric = Metric {
        cells: cells.map(|(_, cell)| cell.clone()).collect(),
        ..Metric::clone(&row.metric)
    };
    Row { metric: Arc::new(metric), ..row }
}

/// Values in a line, and the reasons for those that are absent, each once.
#[derive(Default, Serialize)]
struct Line {
    values: Vec<Option<JsonNumber>>,
    reasons: Vec<String>,
    cautions: Vec<Value>,
}

impl Line {
    fn push(&mut self, metric: &MetricValues, value: &Result<f64, Reason>) {
        self.values.push(value.as_ref().ok().copied().map(JsonNumber));
        // Each channel lacks counters of its own; the first speaks for them all.
        let is_said = |reason: &&Reason| {
            matches!(reason, Reason::NotCollected(_)) && !self.reasons.is_empty()
        };
        let reason = value
            .as_ref()
            .err()
            .filter(|reason| !is_said(reason))
            .map(|reason| values::missing(reason, &metric.row));
        self.reasons.extend(reason.filter(|reason| !self.reasons.contains(reason)));
        for caution in cautions(metric) {
            if self.cautions.iter().all(|known| known["symbol"] != caution["symbol"]) {
                self.cautions.push(caution);
            }
        }
    }
}

/// A line for each quantity of the per-channel rows, with a value for each channel.
pub fn channels_json(metrics: &[MetricValues]) -> impl Serialize {
    #[derive(Serialize)]
    struct Quantity<'a> {
        id: &'a str,
        name: &'a str,
        unit: &'a str,
        #[serde(flatten)]
        line: Line,
    }
    let mut quantities = IndexMap::new();
    for metric in metrics {
        let (id, unit) = (metric.row.metric.id.as_str(), metric.row.unit.as_str());
        for (column, value) in &metric.values {
            let new = || Quantity {
                id,
                name: channels::quantity(metric, column),
                unit,
                line: Line::default(),
            };
            quantities.entry((id, column)).or_insert_with(new).line.push(metric, value);
        }
    }
    quantities.into_values().collect::<Vec<_>>()
}

/// A metric across dispatches: lists with an entry for each stretch.
pub fn stretches_json(workload: &Workload, stretches: &[Stretch]) -> Value {
    let mut line = Line::default();
    stretches.iter().for_each(|stretch| line.push(&stretch.values, stretch.values.main()));
    let column = |name: &str| -> Vec<Option<JsonNumber>> {
        stretches
            .iter()
            .map(|stretch| stretch.values.get(name)?.as_ref().ok().copied().map(JsonNumber))
            .collect()
    };
    let ids = |pick: fn(u64, u64) -> u64| -> Vec<Option<u64>> {
        stretches
            .iter()
            .map(|stretch| {
                stretch
                    .dispatches
                    .iter()
                    .map(|&index| workload.dispatch(index).identity.id)
                    .reduce(pick)
            })
            .collect()
    };
    let only_kernel = |stretch: &Stretch| {
        let mut ranks = stretch.dispatches.iter().map(|&index| workload.dispatch(index).kernel);
        ranks.next().filter(|&first| ranks.all(|rank| rank == first))
    };
    let mut series = json!(line);
    series["unit"] = json!(stretches.first().map(|stretch| &stretch.values.row.unit));
    series["width"] = json!(stretches.first().map(|stretch| stretch.dispatches.len()));
    series["kernels"] = stretches.iter().map(only_kernel).collect();
    (series["first"], series["last"]) = (json!(ids(u64::min)), json!(ids(u64::max)));
    (series["min"], series["max"]) = (json!(column("Min")), json!(column("Max")));
    series
}
