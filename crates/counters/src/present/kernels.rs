//! The table of kernels.

use gfxprof_metrics::Reason;
use gfxprof_report::{Column, Columns, Item, Kind, Mark, PageTable, Table, Value, View};

use super::columns::{pick, time, untimed};
use super::contents::Contents;
use super::parts::verdict_json;
use crate::{Analysis, Utilization};

const BRIEF: &str = "rank name calls percent total_ns limiter compute_percent memory_percent";
const DETAILS: &str = "lds_percent mean_ns median_ns min_ns max_ns";
const ON_PAGE: &str = "rank name calls percent total_ns mean_ns limiter compute_percent memory_percent \
                       lds_percent limiter_reason busiest";

/// A row is an index into `Analysis::kernels`.
pub(super) fn columns(analysis: &Analysis) -> Columns<'_, usize> {
    let stats = |&row: &usize| &analysis.kernels[row];
    let name = move |row: &usize| &analysis.workload.kernels[stats(row).rank];
    let verdict = |&row: &usize| &analysis.diagnosis.verdicts[row];
    let both_names =
        move |row: &usize| Value::Name { short: &name(row).short, full: &name(row).full };
    let share = move |row: &usize| stats(row).percent.map_or_else(untimed, Value::from);
    Columns::new([
        Column::new("rank", "Rank", Kind::Id, move |row| stats(row).rank).headed(View::Page, "#"),
        Column::new("name", "Kernel", Kind::Kernel, both_names).naming_rows(),
        Column::new("short_name", "", Kind::Text, move |row| &name(row).short),
        Column::new("recorded_name", "", Kind::Text, move |row| &name(row).recorded),
        Column::new("calls", "Calls", Kind::Count, move |row| stats(row).calls),
        Column::new("total_ns", "Total", Kind::Duration, move |row| time(stats(row).total_ns)),
        Column::new("mean_ns", "Mean", Kind::Duration, move |row| time(stats(row).mean_ns)),
        Column::new("median_ns", "Median", Kind::Duration, move |row| time(stats(row).median_ns)),
        Column::new("min_ns", "Min", Kind::Duration, move |row| time(stats(row).min_ns)),
        Column::new("max_ns", "Max", Kind::Duration, move |row| time(stats(row).max_ns)),
        Column::new("percent", "Pct", Kind::Percent, share).headed(View::Page, "Share"),
        Column::new("limiter", "Limiter", Kind::Text, move |row| verdict(row).limiter.label()),
        Column::new("limiter_reason", "", Kind::Text, move |row| verdict(row).reason()),
        gauge("compute_percent", "Compute", move |row| &verdict(row).compute),
        gauge("memory_percent", "Memory", move |row| &verdict(row).memory),
        gauge("lds_percent", "LDS", move |row| &verdict(row).lds),
        Column::new("busiest", "", Kind::Text, move |row| verdict_json(verdict(row)))
            .only(&[View::Page]),
    ])
}

/// How busy the busiest unit of one kind is.
fn gauge<'a>(
    key: &str,
    heading: &str,
    get: impl Fn(&usize) -> &'a Result<Utilization, Reason> + Send + Sync + 'a,
) -> Column<'a, usize> {
    let value = move |row: &usize| match get(row) {
        Ok(Utilization { percent, .. }) if *percent > 100.0 => {
            let meaning = "above the peak; the speed-of-light table shows the unit".into();
            Value::Marked(*percent, vec![Mark { symbol: '!', meaning }])
        }
        Ok(Utilization { percent, .. }) => Value::Float(*percent),
        Err(Reason::NotCollected(_)) => Value::Absent(
            "not collected; `gfxprof profile --set triage` collects what a limiter needs".into(),
        ),
        Err(reason) => Value::Absent(reason.to_string().into()),
    };
    Column::new(key, heading, Kind::Percent, value).headed(View::Document, format!("{heading} %"))
}

pub(super) fn items(analysis: &Analysis, contents: &Contents) -> Vec<Item> {
    let keys = if contents.brief { BRIEF.into() } else { format!("{BRIEF} {DETAILS}") };
    let columns = pick(&columns(analysis), &keys).in_unit(Some(contents.time_unit));
    let all = analysis.kernels.len();
    shortened(columns.table("", 0..all.min(contents.kernels)), all)
}

/// The first `most` kernels.
pub fn kernels_page(analysis: &Analysis, most: usize) -> PageTable<'_> {
    pick(&columns(analysis), ON_PAGE).page(0..analysis.kernels.len().min(most))
}

pub(super) fn shortened(table: Table, all: usize) -> Vec<Item> {
    let more = all - table.rows.len();
    let note =
        (more > 0).then(|| Item::Paragraph(format!("{more} more; --list-stats lists them all.")));
    [Item::Table(table)].into_iter().chain(note).collect()
}
