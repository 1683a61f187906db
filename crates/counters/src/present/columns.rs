//! What the declarations of the tables share.

use gfxprof_report::{Columns, JsonNumber, TimeUnit, Value};

/// A time, or the reason that there is none.
pub(super) fn time<'a>(nanoseconds: Option<f64>) -> Value<'a> {
    nanoseconds.map_or_else(untimed, |ns| JsonNumber(ns).into())
}

pub(super) fn untimed<'a>() -> Value<'a> {
    TimeUnit::default().cell(None).into()
}

/// The columns whose keys are among these words, in that order.
pub(super) fn pick<'a, R: 'a>(columns: &Columns<'a, R>, keys: &str) -> Columns<'a, R> {
    columns.csv_layout(keys.split_whitespace().map(|key| (key, key)))
}
