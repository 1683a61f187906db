//! Several per-channel tables as one, a row a channel, so that an overloaded channel stands out.

use std::collections::BTreeMap;

use gfxprof_report::{Cell, Item, Table};
use indexmap::IndexMap;

use super::{TimeUnit, values};
use crate::MetricValues;

/// Columns that describe one quantity's distribution. Any other column is a quantity of its own.
pub(super) const STATISTICS: [&str; 9] =
    ["Avg", "Mean", "Value", "Min", "Q1", "Median", "Q3", "Max", "Std Dev"];

/// What a column of a per-channel row measures.
pub(super) fn quantity<'a>(metric: &'a MetricValues, column: &'a str) -> &'a str {
    if STATISTICS.contains(&column) { &metric.row.metric.name } else { column }
}

/// Whether a row's column is its main one or a quantity of its own.
pub(super) fn is_quantity(index: usize, column: &str) -> bool {
    index == 0 || !STATISTICS.contains(&column)
}

pub(super) fn items(tables: &[&[MetricValues]], time: TimeUnit) -> Vec<Item> {
    let mut columns: IndexMap<String, BTreeMap<u32, Cell>> = IndexMap::new();
    for metric in tables.iter().copied().flatten() {
        let own =
            metric.values.iter().enumerate().filter(|(index, (name, _))| is_quantity(*index, name));
        for (_, (column, _)) in own {
            let (number, unit) = (&metric.row.table_number, metric.row.short_unit_in(time));
            let header = format!("{number} {} ({unit})", quantity(metric, column));
            let channel = metric.row.channel.unwrap_or_default();
            columns.entry(header).or_default().insert(channel, values::cell(metric, column, time));
        }
    }

    let mut absent: IndexMap<String, Vec<String>> = IndexMap::new();
    columns.retain(|header, cells| match cells.values().next() {
        Some(first @ Cell::Absent(reason)) if cells.values().all(|cell| cell == first) => {
            absent.entry(reason.clone()).or_default().push(header.clone());
            false
        }
        _ => true,
    });

    let mut items = Vec::new();
    if let Some(channels) = columns.values().max_by_key(|cells| cells.len()) {
        let rows = channels.keys().map(|channel| {
            let cells = columns
                .values()
                .map(|cells| cells.get(channel).cloned().unwrap_or(Cell::Inapplicable));
            [Cell::Id((*channel).into())].into_iter().chain(cells).collect()
        });
        let headers = ["Channel"].into_iter().chain(columns.keys().map(String::as_str));
        items.push(Item::Table(Table::new("Each channel", headers).with_rows(rows)));
    }
    if !absent.is_empty() {
        let note = |(reason, headers): (String, Vec<String>)| {
            ("N/A".into(), format!("{}: {reason}", headers.join(", ")))
        };
        items.push(Item::Pairs(absent.into_iter().map(note).collect()));
    }
    items
}
