//! A statement's rows in any format. CSV and JSON are written as the rows come.

use std::io::{self, Write};

use gfxprof_report::{
    CsvWriter, Document, Format, Item, Section, Table, TextStyle, Value, render_document,
};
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

    fn each(&mut self, mut take: impl FnMut(Vec<Value>) -> io::Result<()>) -> io::Result<()> {
        let blame = |error| io::Error::other(self.source.blame(error));
        let mut rows = self.statement.query([]).map_err(blame)?;
        while let Some(row) = rows.next().map_err(blame)? {
            let mut values = Vec::with_capacity(self.columns.len());
            for column in 0..self.columns.len() {
                values.push(value(row.get_ref(column).map_err(blame)?));
            }
            take(values)?;
        }
        Ok(())
    }
}

fn value(value: ValueRef) -> Value {
    match value {
        ValueRef::Null => Value::Inapplicable,
        // Ids and timestamps are copied into further queries, so they get no separators.
        ValueRef::Integer(value) => u64::try_from(value).map_or(value.into(), Value::Unsigned),
        ValueRef::Real(value) => value.into(),
        ValueRef::Text(text) => Value::Text(String::from_utf8_lossy(text)),
        ValueRef::Blob(bytes) => {
            String::from_iter(bytes.iter().map(|byte| format!("{byte:02x}"))).into()
        }
    }
}

/// `title` is for an HTML page.
pub fn render_rows(
    out: &mut impl Write,
    connection: &Connection,
    query: &SqlStatement,
    title: &str,
    format: Format,
    style: &TextStyle,
) -> io::Result<()> {
    match format {
        Format::Csv => write_csv_rows(out, connection, query),
        Format::Json => write_json_rows(out, connection, query),
        _ => {
            let table = Item::Table(table_of(connection, query)?);
            let document = Document { sections: vec![Section::new("", vec![table])] };
            render_document(out, title, &document, format, style)
        }
    }
}

fn write_csv_rows(
    out: &mut impl Write,
    connection: &Connection,
    query: &SqlStatement,
) -> io::Result<()> {
    let mut results = Results::of(connection, query)?;
    let mut writer = CsvWriter::new(out, &results.columns)?;
    results.each(|values| {
        values.iter().try_for_each(|value| writer.value(value))?;
        writer.row(&[])
    })?;
    writer.finish()
}

/// An array with an object a row. A repeated column name is numbered, since a repeated key would lose a value.
fn write_json_rows(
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
    results.each(|values| {
        out.write_all(std::mem::replace(&mut before_row, ",\n").as_bytes())?;
        for (index, (key, value)) in keys.iter().zip(values).enumerate() {
            write!(out, "{}{key}:", if index == 0 { '{' } else { ',' })?;
            serde_json::to_writer(&mut *out, &value)?;
        }
        out.write_all(b"}")
    })?;
    out.write_all(b"]\n")
}

fn table_of(connection: &Connection, query: &SqlStatement) -> io::Result<Table> {
    let mut results = Results::of(connection, query)?;
    let mut table = Table::new("", &results.columns);
    results.each(|values| {
        if table.rows.len() * values.len() >= MOST_TABLE_CELLS {
            return Err(io::Error::other(format!(
                "the result has over {MOST_TABLE_CELLS} values; add a LIMIT, or use -f csv or -f json"
            )));
        }
        table.rows.push(values.into_iter().map(Value::into_cell).collect());
        Ok(())
    })?;
    Ok(table)
}
