use std::path::Path;

use gfxprof_base::{InputError, MAX_SMALL_FILE_BYTES, Progress, too_large};

use super::{Chunk, CsvFile, Cursor, Header, dialect, number};

const MAX_CELLS: usize = 1_000_000;

/// A CSV file of a few rows, read whole as text.
#[derive(Clone, Debug)]
pub struct SmallTable {
    pub header: Vec<String>,
    pub rows: Vec<SmallRow>,
    layout: Header,
}

#[derive(Clone, Debug)]
pub struct SmallRow {
    offset: u64,
    pub cells: Vec<String>,
}

impl SmallTable {
    /// The header is the first line that holds one of the `known` column names.
    pub fn read(path: &Path, known: &[&str]) -> Result<Self, InputError> {
        // Such a file is found by its name, and a pipe of that name would wait for a writer for ever.
        if path.exists() && !path.is_file() {
            return Err(InputError::new(path, "is not a regular file"));
        }
        let file = CsvFile::open(path, known, &Progress::default())?;
        let layout = file.header().clone();
        let parse = |_: &mut (), chunk: Chunk| {
            let (mut cursor, mut rows) = (Cursor::new(chunk.header, chunk.bytes), Vec::new());
            while cursor.advance()? {
                let cells = (0..layout.names.len())
                    .map(|column| cursor.field(column).text().into_owned())
                    .collect();
                rows.push(SmallRow { offset: chunk.offset + cursor.record().start as u64, cells });
            }
            if cursor.was_cut() {
                Err(cursor.fault("the file ends in the middle of this row"))
            } else {
                Ok((chunk.offset, rows))
            }
        };
        let mut rows = Vec::new();
        let cut = file.read(
            1,
            || (),
            parse,
            |(offset, more)| {
                rows.extend(more);
                if rows.len() * layout.names.len() > MAX_CELLS {
                    let cause =
                        format!("more than {MAX_CELLS} cells, the limit for this kind of file");
                    return Err(InputError::new(path, cause));
                }
                if offset > MAX_SMALL_FILE_BYTES { Err(too_large(path)) } else { Ok(()) }
            },
        )?;
        if cut {
            return Err(InputError::new(path, "the gzip stream is cut short"));
        }
        Ok(Self { header: layout.names.clone(), rows, layout })
    }

    pub fn column(&self, name: &str) -> Option<usize> {
        self.layout.column(&[name])
    }

    /// A cell as a number, in this file's notation.
    pub fn number(&self, cell: &str) -> Option<f64> {
        number::parse(cell.as_bytes(), self.layout.separator).ok().filter(|value| !value.is_nan())
    }

    /// The first row that holds a number, which a row of units does not; or else the first.
    pub fn first_row(&self) -> Result<&SmallRow, InputError> {
        let has_number = |row: &&SmallRow| row.cells.iter().any(|cell| self.number(cell).is_some());
        let row = self.rows.iter().find(has_number).or(self.rows.first());
        row.ok_or_else(|| InputError::new(&self.layout.path, "the header has no row below it"))
    }

    /// A cell that may be text or a number. A number loses its grouping and gets a decimal point.
    pub fn plain(&self, row: &SmallRow, column: usize) -> Result<String, InputError> {
        let cell = &row.cells[column];
        match number::parse(cell.as_bytes(), self.layout.separator) {
            Err(cause @ dialect::AMBIGUOUS) => {
                Err(self.error(row, format!("{} {cell:?} {cause}", self.header[column])))
            }
            // Digits and points alone may be a version.
            Ok(value)
                if value.is_finite()
                    && cell.contains(|mark: char| mark == ',' || mark.is_whitespace()) =>
            {
                Ok(value.to_string())
            }
            _ => Ok(cell.clone()),
        }
    }

    /// An error that names the line of `row`.
    pub fn error(&self, row: &SmallRow, cause: impl Into<String>) -> InputError {
        self.layout.locate(row.offset, super::Fault { position: 0, cause: cause.into() })
    }
}
