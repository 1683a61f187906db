//! Metrics and their comparisons as JSON.

use gfxprof_report::{JsonNumber, TimeUnit};
use serde::{Serialize, Serializer};

use super::values;
use crate::compare::Pairing;
use crate::{Mark, MetricValues};

pub(super) struct MetricsJson<'a>(pub &'a [MetricValues], pub TimeUnit);

#[derive(Serialize)]
pub(super) struct MetricJson<'a> {
    id: &'a str,
    table: &'a str,
    row: u32,
    name: &'a str,
    unit: &'a str,
    values: ValuesJson<'a>,
    missing: Option<String>,
    marks: Vec<&'static str>,
    raw: Option<JsonNumber>,
    covered: usize,
    passes: &'a [usize],
}

struct ValuesJson<'a>(&'a MetricValues, TimeUnit);

#[derive(Serialize)]
pub(super) struct PairingJson<'a> {
    id: &'a str,
    table: &'a str,
    name: &'a str,
    unit: &'a str,
    column: &'a str,
    runs: Vec<SideJson>,
}

#[derive(Serialize)]
struct SideJson {
    value: Option<JsonNumber>,
    spread: Option<JsonNumber>,
    difference: Option<JsonNumber>,
    percent: Option<f64>,
    exceeds_spread: Option<bool>,
    missing: Option<String>,
}

pub(super) fn pairing<'a>(pairing: &Pairing<'a>, time: TimeUnit) -> PairingJson<'a> {
    let &Pairing { row, column, .. } = pairing;
    let number = |value| JsonNumber(row.value_in(time, column, value));
    let sides = pairing.sides.iter().enumerate().map(|(run, side)| {
        let (sample, difference) =
            (pairing.sample(run), if run > 0 { pairing.difference(run) } else { None });
        SideJson {
            value: sample.map(|sample| number(sample.value)),
            spread: sample.and_then(|sample| sample.spread).map(number),
            difference: difference.map(|difference| number(difference.amount)),
            percent: difference.and_then(|difference| difference.percent),
            exceeds_spread: difference.and_then(|difference| difference.exceeds_spread),
            missing: match side {
                Some(metric) => {
                    metric.main().as_ref().err().map(|reason| values::missing(reason, row))
                }
                None => Some(values::ONE_SIDED.into()),
            },
        }
    });
    PairingJson {
        id: &row.id,
        table: &row.table_number,
        name: &row.name,
        unit: row.unit_in(time),
        column,
        runs: sides.collect(),
    }
}

pub(super) fn metric(metric: &MetricValues, time: TimeUnit) -> MetricJson<'_> {
    let row = &metric.row;
    let reason = metric.values.iter().find_map(|(_, value)| value.as_ref().err());
    let raw = metric
        .marks
        .iter()
        .find_map(|mark| if let Mark::Clamped { raw } = mark { *raw } else { None });
    MetricJson {
        id: &row.id,
        table: &row.table_number,
        row: row.position,
        name: &row.name,
        unit: row.unit_in(time),
        values: ValuesJson(metric, time),
        missing: reason.map(|reason| values::missing(reason, row)),
        marks: metric.marks.iter().map(values::mark_code).collect(),
        raw: raw.map(|raw| JsonNumber(row.value_in(time, &metric.values[0].0, raw))),
        covered: metric.covered,
        passes: &row.passes,
    }
}

impl Serialize for MetricsJson<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(|each| metric(each, self.1)))
    }
}

impl Serialize for ValuesJson<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(metric, time) = self;
        serializer.collect_map(metric.values.iter().map(|(column, value)| {
            (
                column,
                value
                    .as_ref()
                    .ok()
                    .map(|&value| JsonNumber(metric.row.value_in(*time, column, value))),
            )
        }))
    }
}
