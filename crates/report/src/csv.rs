//! CSV for spreadsheets and scripts: one table, with numbers at full precision.

use std::fmt::{Display, Write as _};
use std::io::{self, Write};

use gfxprof_base::spreadsheet_text;

use crate::{Cell, Table, Value};

/// Writes rows as they come, for tables too long to hold.
pub struct CsvWriter<W: Write> {
    writer: csv::Writer<W>,
    number: String,
}

impl<W: Write> CsvWriter<W> {
    pub fn new(out: W, columns: &[impl AsRef<str>]) -> io::Result<Self> {
        let mut writer = Self::continuing(out);
        columns.iter().try_for_each(|name| writer.text(name.as_ref()))?;
        writer.row(&[])?;
        Ok(writer)
    }

    /// For further rows of a table whose header has been written.
    pub fn continuing(out: W) -> Self {
        Self { writer: csv::Writer::from_writer(out), number: String::new() }
    }

    /// Adds a field to the row under way.
    pub fn text(&mut self, text: &str) -> io::Result<()> {
        self.writer.write_field(spreadsheet_text(text).as_bytes()).map_err(keep_kind)
    }

    /// Adds a field to the row under way.
    pub fn cell(&mut self, cell: &Cell) -> io::Result<()> {
        let number: &dyn Display = match cell {
            Cell::Text(text) => return self.text(text),
            Cell::Id(id) => id,
            Cell::Integer(value) => value,
            Cell::Number(value, _) => &(value + 0.0),
            Cell::Absent(_) => &cell.display(0),
            Cell::Inapplicable => &"",
        };
        self.number.clear();
        write!(self.number, "{number}").map_err(io::Error::other)?;
        self.writer.write_field(&self.number).map_err(keep_kind)
    }

    /// Adds a field to the row under way.
    pub fn value(&mut self, value: &Value) -> io::Result<()> {
        match value {
            Value::Text(text) => self.text(text),
            Value::Name { full, .. } => self.text(full),
            value => self.cell(&value.clone().into_cell()),
        }
    }

    /// Adds the cells to the row under way, and ends it.
    pub fn row(&mut self, cells: &[Cell]) -> io::Result<()> {
        cells.iter().try_for_each(|cell| self.cell(cell))?;
        self.writer.write_record(None::<&str>).map_err(keep_kind)
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

/// The kind of an I/O error must survive, so that a closed pipe is recognised.
fn keep_kind(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    }
}

pub fn write_csv(out: &mut impl Write, table: &Table) -> io::Result<()> {
    let mut writer = CsvWriter::new(out, &table.columns)?;
    table.rows.iter().try_for_each(|row| writer.row(row))?;
    writer.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_stay_text_and_numbers_stay_numbers() {
        let row =
            vec![Cell::text("=SUM(1,2)"), Cell::number(-1234.5678), Cell::Absent("why".into())];
        let mut out = Vec::new();
        write_csv(&mut out, &Table::new("", ["a", "b", "c"]).with_rows([row])).unwrap();
        assert_eq!(String::from_utf8(out).unwrap(), "a,b,c\n\"'=SUM(1,2)\",-1234.5678,N/A\n");
    }
}
