//! A statement's rows as CSV, as JSON or as a table.

use std::io::{self, Write};

use gfxprof_report::{Cell, CsvWriter, Table};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, Statement};

use super::SqlStatement;

/// A table is laid out whole, in memory.
const MOST_TABLE_CELLS: usize = 2_000_000;

struct Results<'a> {
    source: &'a SqlStatement<'a>,
    statement: Statement<'a>,
    columns: Vec<String>,
}

impl<'a> Results<'a> {
    fn of(connection: &'a Connection, source: &'a SqlStatement) -> io::Result<Self> {
        let statement = source.prepare(connection).map_err(io::Error::other)?;
        let columns = statement.column_names().map(String::from).collect();
        Ok(Self { source, statement, columns })
    }

    fn each(&mut self, mut take: impl FnMut(&[Cell]) -> io::Result<()>) -> io::Result<()> {
        let blame = |error| io::Error::other(self.source.blame(error));
        let (mut rows, mut cells) = (self.statement.query([]).map_err(blame)?, Vec::new());
        while let Some(row) = rows.next().map_err(blame)? {
            cells.clear();
            for column in 0..self.columns.len() {
                cells.push(cell(row.get_ref(column).map_err(blame)?));
            }
            take(&cells)?;
        }
        Ok(())
    }
}

fn cell(value: ValueRef) -> Cell {
    match value {
        ValueRef::Null => Cell::Inapplicable,
        // Ids and timestamps are copied into further queries, so they get no separators.
        ValueRef::Integer(value) => u64::try_from(value).map_or(Cell::Integer(value), Cell::Id),
        ValueRef::Real(value) => Cell::number(value),
        ValueRef::Text(text) => Cell::text(String::from_utf8_lossy(text)),
        ValueRef::Blob(bytes) => {
            Cell::Text(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
        }
    }
}

pub fn write_csv_rows(
    out: &mut impl Write,
    connection: &Connection,
    query: &SqlStatement,
) -> io::Result<()> {
    let mut results = Results::of(connection, query)?;
    let mut writer = CsvWriter::new(out, &results.columns)?;
    results.each(|cells| writer.row(cells))?;
    writer.finish()
}

/// An array with an object a row. A repeated column name is numbered, since a repeated key would lose a value.
pub fn write_json_rows(
    out: &mut impl Write,
    connection: &Connection,
    query: &SqlStatement,
) -> io::Result<()> {
    let mut results = Results::of(connection, query)?;
    let mut keys: Vec<String> = Vec::new();
    for name in &results.columns {
        let spellings =
            std::iter::once(name.clone()).chain((1..).map(|count| format!("{name}:{count}")));
        let key = spellings
            .map(|key| serde_json::Value::from(key).to_string())
            .find(|key| !keys.contains(key));
        keys.extend(key);
    }
    let mut before_row = "\n";
    out.write_all(b"[")?;
    results.each(|cells| {
        out.write_all(std::mem::replace(&mut before_row, ",\n").as_bytes())?;
        for (index, (key, cell)) in keys.iter().zip(cells).enumerate() {
            write!(out, "{}{key}:", if index == 0 { '{' } else { ',' })?;
            match cell {
                Cell::Text(text) => serde_json::to_writer(&mut *out, text),
                Cell::Id(value) => serde_json::to_writer(&mut *out, value),
                Cell::Integer(value) => serde_json::to_writer(&mut *out, value),
                Cell::Number(value, _) => serde_json::to_writer(&mut *out, value),
                Cell::Absent(_) | Cell::Inapplicable => serde_json::to_writer(&mut *out, &()),
            }?;
        }
        out.write_all(b"}")
    })?;
    out.write_all(b"]\n")
}

pub fn table_of(connection: &Connection, query: &SqlStatement) -> io::Result<Table> {
    let mut results = Results::of(connection, query)?;
    let mut table = Table::new("", &results.columns);
    results.each(|cells| {
        if table.rows.len() * cells.len() >= MOST_TABLE_CELLS {
            return Err(io::Error::other(format!(
                "the result has over {MOST_TABLE_CELLS} values; add a LIMIT, or use -f csv or -f json"
            )));
        }
        table.rows.push(cells.to_vec());
        Ok(())
    })?;
    Ok(table)
}
