//! One table of metrics.

use gfxprof_metrics::{Catalogue, Reason};
use gfxprof_report::{Cell, Item, Table};
use indexmap::IndexSet;

use super::{Contents, values};
use crate::{MetricRow, MetricValues};

/// A hint names up to this many metrics, and otherwise their block.
const HINTED_METRICS: usize = 3;

pub(super) fn block_title(catalogue: &Catalogue, number: u32) -> String {
    let block = catalogue.blocks.iter().find(|block| block.number == number);
    format!("{number} {}", block.map_or("", |block| &block.title))
}

/// Empty for a table that would only repeat its block's title.
pub(super) fn table_title(catalogue: &Catalogue, row: &MetricRow) -> String {
    let title = catalogue.table(row.block, row.table).map_or("", |table| &table.title);
    let repeats = block_title(catalogue, row.block) == format!("{} {title}", row.block);
    if repeats { String::new() } else { format!("{} {title}", row.table_number) }
}

/// With no `columns` given, the table has all that its rows have.
pub(super) fn table(
    title: String,
    columns: &[String],
    rows: &[&MetricValues],
    contents: &Contents,
) -> Table {
    let present: IndexSet<&str> =
        rows.iter().flat_map(|row| &row.values).map(|(name, _)| &**name).collect();
    let mut shown: Vec<&str> =
        columns.iter().map(String::as_str).filter(|name| present.contains(name)).collect();
    if shown.is_empty() {
        shown.extend(present);
    }
    let per_channel = rows.iter().any(|metric| metric.row.channel.is_some());
    let numbered = !contents.brief && !per_channel;
    let name = if per_channel { "Channel" } else { "Metric" };
    let headers =
        numbered.then_some("#").into_iter().chain([name, "Unit"]).chain(shown.iter().copied());
    // An overview has no room for the data types and units that nothing used.
    let rows = rows.iter().filter(|metric| {
        !contents.brief || metric.row.metric.peak.is_none() || *metric.main() != Ok(0.0)
    });
    let rows = rows.map(|metric| {
        let number = numbered.then(|| values::row_number(&metric.row));
        let labels = number
            .into_iter()
            .chain([metric.row.name.clone(), metric.row.short_unit_in(contents.time_unit)]);
        labels
            .map(Cell::Text)
            .chain(shown.iter().map(|column| values::cell(metric, column, contents.time_unit)))
            .collect()
    });
    Table::new(title, headers).keyed_by(numbered.into()).with_rows(rows)
}

pub(super) fn collection_hint(block: &[MetricValues]) -> Option<Item> {
    let uncollected =
        block.iter().filter(|metric| matches!(metric.main(), Err(Reason::NotCollected(_))));
    let ids: Vec<&str> = uncollected
        .map(|metric| &*metric.row.metric.id)
        .collect::<IndexSet<_>>()
        .into_iter()
        .collect();
    let selector = match ids.len() {
        0 => return None,
        1..=HINTED_METRICS => ids.join(" "),
        _ => block[0].row.block.to_string(),
    };
    Some(Item::Paragraph(format!(
        "To collect what is missing: gfxprof profile -b {selector} -- COMMAND"
    )))
}
