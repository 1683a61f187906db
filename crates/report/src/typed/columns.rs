//! A table's declaration, and its rows in each view.

use std::io::{self, Write};

use super::column::UnitChoice;
use super::{Column, Field, Kind, PageTable, Record, Records, View};
use crate::{CsvWriter, Table, TimeUnit};

pub struct Columns<'a, R>(Vec<Column<'a, R>>);

impl<'a, R> FromIterator<Column<'a, R>> for Columns<'a, R> {
    fn from_iter<I: IntoIterator<Item = Column<'a, R>>>(columns: I) -> Self {
        Self(columns.into_iter().collect())
    }
}

impl<'a, R: 'a> Columns<'a, R> {
    pub fn new(columns: impl IntoIterator<Item = Column<'a, R>>) -> Self {
        columns.into_iter().collect()
    }

    /// Adds columns on the right.
    pub fn and(mut self, more: impl IntoIterator<Item = Column<'a, R>>) -> Self {
        self.0.extend(more);
        self
    }

    /// Gives every duration the unit that the user chose, if there is one.
    pub fn in_unit(self, unit: Option<TimeUnit>) -> Self {
        match unit {
            Some(unit) => self.0.into_iter().map(|column| column.in_unit(unit)).collect(),
            None => self,
        }
    }

    /// The columns with these keys, in this order and under these headings, for a CSV layout
    /// that another tool has fixed.
    pub fn csv_layout<'h>(&self, layout: impl IntoIterator<Item = (&'h str, &'h str)>) -> Self {
        let column = |(key, heading)| self.column(key).clone().headed(View::Csv, heading);
        layout.into_iter().map(column).collect()
    }

    fn column(&self, key: &str) -> &Column<'a, R> {
        let found = self.0.iter().find(|column| column.key == key);
        found.unwrap_or_else(|| panic!("no column is declared with the key {key}"))
    }

    fn shown(&self, view: View) -> impl Iterator<Item = (&Column<'a, R>, &str)> {
        self.0.iter().filter_map(move |column| Some((column, column.heading(view)?)))
    }

    fn unit(&self, column: &Column<'a, R>, rows: &[R]) -> TimeUnit {
        match &column.unit {
            UnitChoice::Fixed(unit) => *unit,
            UnitChoice::Suiting(keys) => TimeUnit::suiting(keys.iter().flat_map(|key| {
                let get = &self.column(key).get;
                rows.iter().filter_map(move |row| get(row).number())
            })),
        }
    }

    /// For a document: text, Markdown and HTML.
    pub fn table(&self, title: impl Into<String>, rows: impl IntoIterator<Item = R>) -> Table {
        let rows: Vec<R> = rows.into_iter().collect();
        let mut table = Table { title: title.into(), ..Table::default() };
        let mut columns = Vec::new();
        for (column, heading) in self.shown(View::Document) {
            if column.names_row {
                table.key = columns.len();
            }
            if column.kind == Kind::Duration {
                let unit = self.unit(column, &rows);
                table.columns.push(format!("{heading} ({})", unit.symbol));
                columns.push((column, unit));
            } else {
                table.columns.push(heading.into());
                columns.push((column, TimeUnit::default()));
            }
        }
        table.with_rows(rows.iter().map(|row| {
            columns
                .iter()
                .map(|(column, unit)| column.kind.cell((column.get)(row), *unit))
                .collect()
        }))
    }

    /// The CSV's cells, for a table that is joined to others before it is written.
    pub fn csv_table(&self, title: impl Into<String>, rows: impl IntoIterator<Item = R>) -> Table {
        let (columns, headings): (Vec<_>, Vec<_>) = self.shown(View::Csv).unzip();
        let cells = |row: R| columns.iter().map(|column| (column.get)(&row).into_cell()).collect();
        Table::new(title, headings).with_rows(rows.into_iter().map(cells))
    }

    /// Writes the header, then each row as it comes.
    pub fn write_csv(
        &self,
        out: &mut impl Write,
        rows: impl IntoIterator<Item = R>,
    ) -> io::Result<()> {
        let (columns, headings): (Vec<_>, Vec<_>) = self.shown(View::Csv).unzip();
        let mut writer = CsvWriter::new(out, &headings)?;
        for row in rows {
            columns.iter().try_for_each(|column| writer.value(&(column.get)(&row)))?;
            writer.row(&[])?;
        }
        writer.finish()
    }

    /// One row as a JSON object. `#[serde(flatten)]` puts it beside what is nested in the row.
    pub fn record(&self, row: &R) -> Record<'_, 'a> {
        Record(self.shown(View::Json).map(|(it, _)| (it.key.as_str(), (it.get)(row))).collect())
    }

    /// An array with an object a row. A row's values are made only as it is written.
    pub fn json(&self, rows: impl IntoIterator<Item = R, IntoIter: Clone + 'a>) -> Records<'a> {
        self.records(View::Json, rows)
    }

    pub fn page(&self, rows: impl IntoIterator<Item = R, IntoIter: Clone + 'a>) -> PageTable<'a> {
        PageTable(self.records(View::Page, rows))
    }

    fn records(
        &self,
        view: View,
        rows: impl IntoIterator<Item = R, IntoIter: Clone + 'a>,
    ) -> Records<'a> {
        let (mut fields, mut getters) = (Vec::new(), Vec::new());
        for (column, heading) in self.shown(view) {
            fields.push(Field {
                key: column.key.clone(),
                heading: heading.into(),
                kind: column.kind,
            });
            getters.push(column.get.clone());
        }
        let getters: std::sync::Arc<[_]> = getters.into();
        let values = move |row: R| getters.iter().map(|get| get(&row)).collect();
        Records::new(fields, rows.into_iter().map(values))
    }
}
