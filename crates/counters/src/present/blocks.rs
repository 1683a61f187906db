//! The metrics of a document, a section a block.

use gfxprof_metrics::Catalogue;
use gfxprof_report::{Item, Section};

use super::contents::Contents;
use super::metrics::{block_title, collection_hint, table, table_title};
use super::{channels, memory_chart};
use crate::{Analysis, MetricValues};

pub(super) fn sections(
    analysis: &Analysis,
    metrics: &[MetricValues],
    contents: &Contents,
) -> Vec<Section> {
    let catalogue = &analysis.workload.catalogue;
    let section = |block: &[MetricValues]| {
        let chart = memory_chart::draw(
            catalogue.family(),
            block,
            analysis.normalization,
            contents.time_unit,
        );
        let mut items = match chart {
            Some((mut items, undrawn)) => {
                if !undrawn.is_empty() {
                    items.push(Item::Table(table(String::new(), &[], &undrawn, contents)));
                }
                items
            }
            None => tables(catalogue, block, contents),
        };

        items.extend(collection_hint(block));
        Section::new(block_title(catalogue, block[0].row.block), items)
    };
    metrics.chunk_by(|a, b| a.row.block == b.row.block).map(section).collect()
}

fn tables(catalogue: &Catalogue, block: &[MetricValues], contents: &Contents) -> Vec<Item> {
    let tables = block.chunk_by(|a, b| a.row.table == b.row.table);
    let (mut per_channel, mut plain): (Vec<_>, Vec<_>) =
        tables.partition(|rows| rows[0].row.channel.is_some());
    if per_channel.len() == 1 {
        plain.append(&mut per_channel);
    }
    let plain = plain.into_iter().map(|rows| {
        let first = &rows[0].row;
        let columns =
            catalogue.table(first.block, first.table).map(|table| table.columns.as_slice());
        Item::Table(table(
            table_title(catalogue, first),
            columns.unwrap_or_default(),
            &rows.iter().collect::<Vec<_>>(),
            contents,
        ))
    });
    plain.chain(channels::items(&per_channel, contents.time_unit)).collect()
}
