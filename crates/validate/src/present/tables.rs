//! The columns of a validation's two tables, for every format.

use gfxprof_report::View::{Csv, Document, Json};
use gfxprof_report::{Column, Columns, Kind, Value};
use serde_json::json;

use crate::{Check, RunVerdict};

pub type CheckRow<'a> = (&'a RunVerdict, &'a Check);

/// A JSON string is text without its quotes in the other formats.
fn plain(json: serde_json::Value) -> Value<'static> {
    match json {
        serde_json::Value::Null => Value::Inapplicable,
        serde_json::Value::String(text) => text.into(),
        json => json.into(),
    }
}

pub fn databases<'a>(with_runs: bool) -> Columns<'a, &'a RunVerdict> {
    type Col<'a> = Column<'a, &'a RunVerdict>;
    let count = |heading, index: usize| {
        Col::new(heading, heading, Kind::Count, move |it| it.verdict.counts()[index])
            .only(&[Document])
    };
    Columns::new([Col::new("path", "Database", Kind::Text, |it| &it.verdict.database)])
        .and(with_runs.then(|| Col::new("run", "Run", Kind::Text, |it| it.run.as_ref())))
        .and([
            Col::new("rank", "Rank", Kind::Id, |it| it.verdict.rank),
            Col::new("passed", "Valid", Kind::Flag, |it| it.verdict.passed()),
            Col::new("counts", "", Kind::Count, |it| {
                let [passed, failed, skipped] = it.verdict.counts();
                json!({ "passed": passed, "failed": failed, "skipped": skipped })
            })
            .only(&[Json]),
            count("Passed", 0),
            count("Failed", 1),
            count("Skipped", 2),
            Col::new("error", "Error", Kind::Text, |it| it.verdict.checks.as_ref().err()),
        ])
}

pub fn checks<'a>(with_runs: bool) -> Columns<'a, CheckRow<'a>> {
    type Col<'a> = Column<'a, CheckRow<'a>>;
    let text = |key, heading, get: fn(&'a Check) -> Value<'a>| {
        Col::new(key, heading, Kind::Text, move |(_, check)| get(check))
    };
    Columns::new([Col::new("database", "Database", Kind::Text, |(it, _)| &it.verdict.database)])
        .and(with_runs.then(|| Col::new("run", "Run", Kind::Text, |(it, _)| it.run.as_ref())))
        .and([
            text("kind", "Kind", |check| plain(json!(check.kind))).only(&[Csv, Json]),
            text("status", "Status", |check| check.status.label().into()),
            text("table", "Table", |check| (&check.table).into()),
            text("description", "Check", |check| (&check.description).into()),
            text("message", "Message", |check| check.message.as_ref().into()),
            text("query", "Query", |check| check.query.as_ref().into()).only(&[Csv, Json]),
            text("comparison", "Comparison", |check| plain(json!(check.comparison))),
            text("expected", "Expected", |check| plain(check.expected.clone())),
            text("actual", "Actual", |check| plain(check.actual.clone())),
            text("rules", "Rules", |check| (&check.rules).into()).only(&[Csv, Json]),
            Col::new("line", "Line", Kind::Id, |(_, check)| check.line).only(&[Csv, Json]),
        ])
}
