//! A metric's values, marks and reasons in words.

use gfxprof_base::format_compact;
use gfxprof_metrics::Reason;
use gfxprof_report::Cell;

use super::TimeUnit;
use crate::{Mark, MetricRow, MetricValues};

pub(super) const PERCENT_OF_PEAK: &str = "Pct of Peak";
pub(super) const ONE_SIDED: &str = "this run does not have the metric";

pub(super) fn row_number(row: &MetricRow) -> String {
    format!("{}.{}.{}", row.block, row.table, row.position)
}

pub(super) fn mark_code(mark: &Mark) -> &'static str {
    match mark {
        Mark::CrossPass => "cross-pass",
        Mark::Clamped { .. } => "clamped",
        Mark::AbovePeak => "above-peak",
        Mark::DispatchAbovePeak { .. } => "dispatch-above-peak",
        Mark::Negative => "negative",
        Mark::Partial => "partial",
    }
}

/// The reason, with the command that would cure it.
pub(super) fn missing(reason: &Reason, row: &MetricRow) -> String {
    match reason {
        Reason::NotCollected(_) => {
            format!("{reason}; collect with `gfxprof profile -b {}`", row.metric.id)
        }
        _ => reason.to_string(),
    }
}

pub(super) fn explained(mark: &Mark, metric: &MetricValues) -> gfxprof_report::Mark {
    let (symbol, meaning) = match mark {
        Mark::CrossPass => ('*', "combines counters from different runs of the program".into()),
        Mark::Clamped { raw: Some(raw) } if metric.row.channel.is_none() => (
            '^',
            format!(
                "a negative difference of counters was read as 0; the raw value is {}",
                format_compact(*raw)
            ),
        ),
        Mark::Clamped { .. } => ('^', "a negative difference of counters was read as 0".into()),
        Mark::AbovePeak => match &metric.row.metric.excess {
            Some(why) => ('!', format!("above its peak. {why}")),
            None => {
                ('!', "above what the hardware can do; `gfxprof explain` shows the inputs".into())
            }
        },
        Mark::DispatchAbovePeak { most } if metric.row.channel.is_none() => {
            ('+', format!("at least one dispatch is above the peak, at {}", format_compact(*most)))
        }
        Mark::DispatchAbovePeak { .. } => ('+', "at least one dispatch is above the peak".into()),
        Mark::Negative => ('!', "negative, so its counters contradict each other".into()),
        Mark::Partial => {
            ('~', format!("covers only {} of the selected dispatches", metric.covered))
        }
    };
    gfxprof_report::Mark { symbol, meaning }
}

/// Marks go on the main value only.
pub(super) fn cell(metric: &MetricValues, column: &str, time: TimeUnit) -> Cell {
    match metric.get(column) {
        None => Cell::Inapplicable,
        Some(Err(reason)) => Cell::Absent(reason.to_string()),
        Some(Ok(value)) => {
            let marks = if *metric.values[0].0 == *column { &metric.marks[..] } else { &[] };
            Cell::marked(
                metric.row.value_in(time, column, *value),
                marks.iter().map(|mark| explained(mark, metric)).collect(),
            )
        }
    }
}

pub(super) fn main_cell(metric: &MetricValues, time: TimeUnit) -> Cell {
    cell(metric, &metric.values[0].0, time)
}
