//! What `--list-metrics` shows.

use std::io::{self, Write};

use gfxprof_metrics::{Catalogue, Row};
use gfxprof_report::{Cell, Document, Item, Report, Section, Table, write_csv};
use indexmap::IndexMap;
use serde::Serialize;

const KEYS: [&str; 5] = ["number", "id", "name", "unit", "about"];

pub struct MetricListing<'a> {
    pub catalogue: &'a Catalogue,
    pub rows: Vec<Row>,
    /// Whether a document describes each metric. JSON and CSV always do.
    pub described: bool,
}

pub(super) fn number(row: &Row) -> String {
    format!("{}.{}.{}", row.block, row.table, row.position)
}

fn fields(row: &Row) -> [String; 5] {
    let metric = &row.metric;
    [
        number(row),
        metric.id.clone(),
        metric.name.clone(),
        metric.unit.to_string(),
        metric.about.clone(),
    ]
}

impl MetricListing<'_> {
    fn item(&self, rows: &[&Row]) -> Item {
        let entries = rows.iter().map(|row| fields(row));
        if self.described {
            let describe = |[number, id, name, unit, about]: [String; 5]| {
                (number, format!("{name} ({id}; {unit}). {about}"))
            };
            return Item::Pairs(entries.map(describe).collect());
        }
        let rows = entries
            .map(|[number, id, name, unit, _]| [number, id, name, unit].map(Cell::Text).into());
        Item::Table(Table::new("", ["#", "Id", "Metric", "Unit"]).with_rows(rows))
    }
}

impl Report for MetricListing<'_> {
    fn document(&self) -> Document {
        let opening = format!(
            "Metrics of {}. -b and `gfxprof explain` take these numbers and ids.",
            self.catalogue.arch
        );
        let mut sections = vec![Section::new("", vec![Item::Paragraph(opening)])];
        for block in &self.catalogue.blocks {
            for table in &block.tables {
                let rows: Vec<&Row> = self
                    .rows
                    .iter()
                    .filter(|row| (row.block, row.table) == (block.number, table.number))
                    .collect();
                if !rows.is_empty() {
                    let title = format!(
                        "{}.{} {} (in block {})",
                        block.number, table.number, table.title, block.alias
                    );
                    sections.push(Section::new(title, vec![self.item(&rows)]));
                }
            }
        }
        Document { sections }
    }

    fn json(&self) -> impl Serialize {
        #[derive(Serialize)]
        struct Listing<'a> {
            arch: &'a str,
            metrics: Vec<IndexMap<&'a str, String>>,
        }
        let metric = |row: &Row| {
            KEYS.into_iter()
                .zip(fields(row))
                .chain([("table", format!("{}.{}", row.block, row.table))])
                .collect()
        };
        Listing { arch: &self.catalogue.arch, metrics: self.rows.iter().map(metric).collect() }
    }

    fn write_csv(&self, out: &mut impl Write) -> io::Result<()> {
        write_csv(
            out,
            &Table::new("", KEYS)
                .with_rows(self.rows.iter().map(|row| fields(row).map(Cell::Text).into())),
        )
    }
}
