//! Reads ranges of rows into flat arrays.
//!
//! An aggregate function takes the rows, so SQLite runs a whole range without returning. That costs much less than
//! stepping through the rows and asking for each column.

use std::ops::{Deref, RangeInclusive};
use std::sync::{Arc, Mutex};

use rusqlite::functions::{Aggregate, Context, FunctionFlags};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OptionalExtension};

use super::{Fault, file};

/// The cell of a NULL, and of a column that is skipped or that the table lacks.
pub const NULL: i64 = i64::MIN;

/// Reading through this many unwanted rows costs about as much as a new search.
const WIDEST_GAP: u64 = 12;

pub type Ids = RangeInclusive<i64>;

pub const EVERY_ROW: Ids = i64::MIN..=i64::MAX;

/// A column's name, and how its cells are to be read.
#[derive(Clone, Copy)]
pub enum Column {
    Int(&'static str),
    /// Read with [`real`].
    Real(&'static str),
    /// Read with [`ResultSet::text`].
    Text(&'static str),
}

impl Column {
    pub fn when(self, wanted: bool) -> Self {
        if wanted { self } else { Self::Int("") }
    }

    fn name(self) -> &'static str {
        let (Self::Int(name) | Self::Real(name) | Self::Text(name)) = self;
        name
    }
}

/// A cell as an unsigned number, which SQLite stores in the same 64 bits. NULL reads 0.
#[inline]
pub fn unsigned(cell: i64) -> u64 {
    if cell == NULL { 0 } else { cell as u64 }
}

#[inline]
pub fn narrow(cell: i64) -> u32 {
    unsigned(cell).try_into().unwrap_or(u32::MAX)
}

#[inline]
pub fn present(cell: i64) -> Option<i64> {
    (cell != NULL).then_some(cell)
}

#[inline]
pub fn real(cell: i64) -> Option<f64> {
    present(cell).map(|bits| f64::from_bits(bits as u64)).filter(|value| value.is_finite())
}

pub fn quoted(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

/// A table, which reads as empty if the database lacks it.
#[derive(Clone)]
pub struct Table {
    pub name: String,
    pub columns: Vec<String>,
    /// The column that is another name for the rowid, if any.
    pub key: Option<String>,
}

impl Table {
    pub fn open(connection: &Connection, name: String) -> Result<Self, Fault> {
        let mut statement = connection.prepare_cached(
            "SELECT lower(name), pk, upper(type) = 'INTEGER' FROM pragma_table_info(?)",
        )?;
        let described: Vec<(String, i64, bool)> = statement
            .query_map([&name], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))?
            .collect::<Result<_, _>>()?;
        let key = match described.iter().filter(|column| column.1 > 0).collect::<Vec<_>>()[..] {
            [(name, _, true)] => Some(name.clone()),
            _ => None,
        };
        Ok(Self { name, key, columns: described.into_iter().map(|column| column.0).collect() })
    }

    pub fn exists(&self) -> bool {
        !self.columns.is_empty()
    }

    pub fn has(&self, column: &str) -> bool {
        column == "rowid" || self.columns.iter().any(|name| name.eq_ignore_ascii_case(column))
    }

    /// Fails if the table exists without one of these columns.
    pub fn require(&self, columns: &[&str]) -> Result<(), Fault> {
        match columns.iter().find(|column| self.exists() && !self.has(column)) {
            Some(column) => Err(Fault::Content(format!(
                "table {} has no column {column}, so its schema is not one that can be read",
                self.name
            ))),
            None => Ok(()),
        }
    }

    /// Reads `columns` of rows chosen by their rowids.
    pub fn select<const N: usize>(&self, columns: [Column; N]) -> Select<N> {
        self.select_by("rowid", columns)
    }

    pub fn select_by<const N: usize>(&self, key: &str, columns: [Column; N]) -> Select<N> {
        let places: Arc<[_]> =
            columns.into_iter().enumerate().filter(|(_, column)| self.has(column.name())).collect();
        let names: Vec<_> = places.iter().map(|(_, column)| quoted(column.name())).collect();
        let (names, table) = (names.join(", "), quoted(&self.name));
        let sql = format!("SELECT gfxprof_take({names}) FROM {table} WHERE {key} BETWEEN ? AND ?");
        Select { sql: self.exists().then_some(sql), places }
    }

    /// The rowid that lies `skip` rows after the first one from `from`.
    pub fn seek(&self, reader: &Reader, from: i64, skip: i64) -> Result<Option<i64>, Fault> {
        if !self.exists() {
            return Ok(None);
        }
        let table = quoted(&self.name);
        let sql = format!("SELECT rowid FROM {table} WHERE rowid >= ? ORDER BY 1 LIMIT 1 OFFSET ?");
        Ok(reader.prepare_cached(&sql)?.query_row([from, skip], |row| row.get(0)).optional()?)
    }

    /// Ranges of at most `rows` rows each, which cover the table.
    pub fn ranges(&self, reader: &Reader, rows: i64) -> Result<Vec<Ids>, Fault> {
        let (mut ranges, mut next) = (Vec::new(), self.seek(reader, i64::MIN, 0)?);
        while let Some(first) = next {
            // Ids are nearly always dense, and then no rows need to be counted.
            let last = match self.seek(reader, first, 8)? {
                Some(ninth) if ninth.abs_diff(first) <= 64 => first.saturating_add(rows - 1),
                _ => self.seek(reader, first, rows - 1)?.unwrap_or(i64::MAX),
            };
            next = if last == i64::MAX { None } else { self.seek(reader, last + 1, 0)? };
            if last < first || next.is_some_and(|next| next <= last) {
                let name = &self.name;
                return Err(Fault::Content(format!("table {name} is damaged near row {first}")));
            }
            ranges.push(first..=last);
        }
        Ok(ranges)
    }
}

pub struct Select<const N: usize> {
    sql: Option<String>,
    /// For each argument of the aggregate, its cell in a row.
    places: Arc<[(usize, Column)]>,
}

impl<const N: usize> Select<N> {
    pub fn range(&self, reader: &Reader, ids: Ids) -> Result<ResultSet<N>, Fault> {
        self.ranges(reader, [ids])
    }

    pub fn ranges(
        &self,
        reader: &Reader,
        ranges: impl IntoIterator<Item = Ids>,
    ) -> Result<ResultSet<N>, Fault> {
        let Some(sql) = &self.sql else { return Ok(ResultSet::default()) };
        let mut statement = reader.prepare_cached(sql)?;
        *reader.taken.lock().unwrap() =
            Some(Taken { places: self.places.clone(), width: N, ..Taken::default() });
        for ids in ranges {
            statement.query_row([ids.start(), ids.end()], |_| Ok(()))?;
        }
        let Taken { cells, text, .. } = reader.taken.lock().unwrap().take().unwrap_or_default();
        Ok(ResultSet { cells, text })
    }

    /// The rows with these keys, and perhaps some between them, in the order of their keys.
    pub fn among(&self, reader: &Reader, keys: &Keys) -> Result<ResultSet<N>, Fault> {
        let runs = keys.0.chunk_by(|left, right| right.abs_diff(*left) <= WIDEST_GAP);
        self.ranges(reader, runs.map(|run| run[0]..=run[run.len() - 1]))
    }
}

/// Ids to look up, in order and without repeats.
pub struct Keys(Vec<i64>);

impl Keys {
    pub fn new(cells: impl IntoIterator<Item = i64>) -> Self {
        let mut keys: Vec<i64> = cells.into_iter().filter(|&cell| cell != NULL).collect();
        keys.sort();
        keys.dedup();
        Self(keys)
    }

    pub fn any_in(&self, ids: &Ids) -> bool {
        let is_near = self.0.first().is_some_and(|first| first <= ids.end())
            && self.0.last().is_some_and(|last| last >= ids.start());
        is_near && self.0[self.0.partition_point(|key| key < ids.start())] <= *ids.end()
    }

    /// Whether the ranges are mostly made of other ids.
    pub fn are_sparse_in<'a>(&self, ranges: impl Iterator<Item = &'a Ids>) -> bool {
        let width: u128 = ranges.map(|ids| u128::from(ids.end().abs_diff(*ids.start()))).sum();
        width > 64 * self.0.len() as u128
    }
}

#[derive(Default)]
pub struct ResultSet<const N: usize> {
    cells: Vec<i64>,
    text: String,
}

impl<const N: usize> Deref for ResultSet<N> {
    type Target = [[i64; N]];

    fn deref(&self) -> &Self::Target {
        self.cells.as_chunks().0
    }
}

impl<const N: usize> ResultSet<N> {
    /// NULL reads as empty.
    #[inline]
    pub fn text(&self, cell: i64) -> &str {
        let (start, length) = ((unsigned(cell) >> 32) as usize, unsigned(cell) as u32 as usize);
        &self.text[start..start + length]
    }

    /// Orders the rows by their first cells, keeping the order of equals.
    pub fn sort(&mut self) {
        self.cells.as_chunks_mut::<N>().0.sort_by_key(|row| row[0]);
    }

    /// Finds rows by their first cells, which must be in order.
    pub fn finder(&self) -> Finder<'_, N> {
        Finder { rows: self, at: 0 }
    }
}

pub struct Finder<'a, const N: usize> {
    rows: &'a [[i64; N]],
    at: usize,
}

impl<'a, const N: usize> Finder<'a, N> {
    /// Quickest when keys are asked for in order.
    #[inline]
    pub fn all(&mut self, key: i64) -> &'a [[i64; N]] {
        let rows = self.rows;
        if key == NULL {
            return &[];
        }
        if self.at > 0 && rows[self.at - 1][0] >= key {
            self.at = rows.partition_point(|row| row[0] < key);
        }
        let ahead = &rows[self.at..];
        let start = self.at
            + (ahead.iter().take(16).position(|row| row[0] >= key))
                .unwrap_or_else(|| ahead.partition_point(|row| row[0] < key));
        self.at = start + rows[start..].iter().take_while(|row| row[0] == key).count();
        &rows[start..self.at]
    }

    #[inline]
    pub fn first(&mut self, key: i64) -> Option<[i64; N]> {
        self.all(key).first().copied()
    }
}

/// A connection that a [`Select`] can run on.
pub struct Reader {
    connection: Connection,
    taken: Arc<Mutex<Option<Taken>>>,
}

impl Reader {
    pub fn open(uri: &str) -> Result<Self, Fault> {
        let (connection, taken) = (file::connect(uri)?, Arc::default());
        // Pages are read once, so a cache that stays in the processor's own is the quickest.
        connection.execute_batch("PRAGMA cache_size = -256")?;
        connection.set_prepared_statement_cache_capacity(32);
        let flags = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DIRECTONLY;
        connection.create_aggregate_function(
            "gfxprof_take",
            -1,
            flags,
            Take(Arc::clone(&taken)),
        )?;
        Ok(Self { connection, taken })
    }
}

impl Deref for Reader {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.connection
    }
}

#[derive(Default)]
struct Taken {
    places: Arc<[(usize, Column)]>,
    width: usize,
    cells: Vec<i64>,
    text: String,
}

/// Borrows the reader's [`Taken`] for the length of a statement.
struct Take(Arc<Mutex<Option<Taken>>>);

impl Aggregate<Taken, bool> for Take {
    fn init(&self, _: &mut Context) -> rusqlite::Result<Taken> {
        Ok(self.0.lock().unwrap().take().unwrap_or_default())
    }

    #[inline]
    fn step(&self, context: &mut Context, taken: &mut Taken) -> rusqlite::Result<()> {
        let start = taken.cells.len();
        taken.cells.resize(start + taken.width, NULL);
        let row = &mut taken.cells[start..];
        for (argument, &(place, column)) in taken.places.iter().enumerate() {
            row[place] = match (column, context.get_raw(argument)) {
                (Column::Int(_), ValueRef::Integer(number)) => number,
                (column, value) => convert(column, value, &mut taken.text)?,
            };
        }
        Ok(())
    }

    fn finalize(&self, _: &mut Context, taken: Option<Taken>) -> rusqlite::Result<bool> {
        if taken.is_some() {
            *self.0.lock().unwrap() = taken;
        }
        Ok(true)
    }
}

/// SQLite lets any column hold any type, and `.rpd` keeps numbers and addresses as text.
fn convert(column: Column, value: ValueRef, text: &mut String) -> rusqlite::Result<i64> {
    // Adding 0 turns -0, whose bits are those of `NULL`, into 0.
    let bits = |value: f64| (value + 0.0).to_bits() as i64;
    let start = text.len();
    match (column, value) {
        (_, ValueRef::Null) => return Ok(NULL),
        (Column::Int(_), ValueRef::Real(number)) => return Ok(number as i128 as i64),
        (Column::Real(_), ValueRef::Real(number)) => return Ok(bits(number)),
        (Column::Real(_), ValueRef::Integer(number)) => return Ok(bits(number as f64)),
        (_, ValueRef::Integer(number)) => text.push_str(&number.to_string()),
        (_, ValueRef::Real(number)) => text.push_str(&number.to_string()),
        (_, ValueRef::Text(bytes) | ValueRef::Blob(bytes)) => match str::from_utf8(bytes) {
            Ok(valid) => text.push_str(valid),
            Err(_) => text.push_str(&String::from_utf8_lossy(bytes)),
        },
    }
    let word = &text[start..];
    let number = match column {
        Column::Text(name) if text.len() > i32::MAX as usize => {
            let cause = format!("a few thousand rows hold over 2 GiB in column {name}, the limit");
            return Err(rusqlite::Error::UserFunctionError(cause.into()));
        }
        Column::Text(_) => return Ok((start as i64) << 32 | word.len() as i64),
        Column::Real(_) => word.trim().parse().ok().map(bits),
        Column::Int(_) => match word.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16).ok().map(|number| number as i64),
            None => word.trim().parse().ok(),
        },
    };
    text.truncate(start);
    Ok(number.unwrap_or(NULL))
}
