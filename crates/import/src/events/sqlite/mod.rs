//! SQLite traces: rocpd and `.rpd`.

mod children;
mod file;
mod mathematics;
mod package;
mod pool;
mod rocpd;
mod rpd;
mod select;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use foldhash::HashSet;
use gfxprof_base::{InputError, NoticeCode};
use rusqlite::Connection;

use self::file::Readable;
pub use self::file::file_uri;
pub(super) use self::package::package_files;
use self::pool::Pool;
pub use self::select::quoted;
use super::{Emit, Scan, Unread};
use crate::Result;

pub struct Database {
    path: PathBuf,
    readable: OnceLock<Result<Readable, InputError>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Layout {
    /// One set of tables for each suffix, which starts with its underscore. Plain tables have the empty suffix.
    Rocpd {
        suffixes: Vec<String>,
    },
    Rpd,
}

/// What went wrong, before the file's name is put to it.
#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error("the database cannot be read: {0}")]
    Sqlite(#[from] rusqlite::Error),
    #[error("{0}")]
    Content(String),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// Not this file's, such as a failure of whatever takes the batches.
    #[error(transparent)]
    Elsewhere(#[from] crate::Error),
}

impl Database {
    pub fn new(path: &Path) -> Self {
        Self { path: path.to_owned(), readable: OnceLock::new() }
    }

    /// As the user gave it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The file itself, or a temporary copy if it had to be unzipped or recovered. The copy lives as long as `self`.
    pub fn file(&self) -> Result<&Path, InputError> {
        Ok(&self.readable()?.path)
    }

    /// For `ATTACH`. SQLite takes no lock through it, and writes neither to the file nor beside it.
    pub fn uri(&self) -> Result<String, InputError> {
        Ok(file::read_only_uri(self.file()?))
    }

    /// A read-only connection to any SQLite file. It accepts the double-quoted strings of AMD's views.
    pub fn connect(&self) -> Result<Connection, InputError> {
        file::connect(&self.uri()?).map_err(|error| self.blame(error.into()))
    }

    pub fn layout(&self) -> Result<Layout, InputError> {
        Layout::of(self, &self.connect()?)
    }

    /// The tables of events that a scan passes over.
    pub(super) fn unread(&self) -> Result<Unread, InputError> {
        let connection = self.connect()?;
        let layout = Layout::of(self, &connection)?;
        let count = || {
            let mut unread = Unread::new();
            let suffixes = match &layout {
                Layout::Rocpd { suffixes } => {
                    HashSet::from_iter(suffixes.iter().map(String::as_str))
                }
                Layout::Rpd => HashSet::from_iter([""]),
            };
            for table in table_names(&connection)? {
                let stem = split_name(&table, |end| suffixes.contains(end))
                    .map_or(&*table, |(stem, _)| stem);
                let is_read = stem.strip_prefix("rocpd_").is_some_and(|name| {
                    let read = if layout == Layout::Rpd { rpd::TABLES } else { rocpd::TABLES };
                    name == "metadata" || name.starts_with("info_") || read.contains(&name)
                });
                if !is_read {
                    let rows: i64 = connection.query_row(
                        &format!("SELECT count(*) FROM {}", quoted(&table)),
                        [],
                        |row| row.get(0),
                    )?;
                    *unread.entry(stem.into()).or_default() += rows as u64;
                }
            }
            Ok(unread)
        };
        count().map_err(|fault| self.blame(fault))
    }

    pub(super) fn scan(&self, scan: Scan, emit: &mut Emit) -> Result<()> {
        if let Some(remark) = self.readable()?.remark {
            let message = format!("{}: {remark}", self.path.display());
            scan.dictionary.notice(NoticeCode::UnfinishedDatabase, message);
        }
        let pool = Pool::new(&self.path, self.uri()?, scan);
        let scanned = pool.with(|reader| layout(reader)).and_then(|layout| match layout {
            Layout::Rocpd { suffixes } => rocpd::scan(&pool, &suffixes, emit),
            Layout::Rpd => rpd::scan(&pool, emit),
        });
        scanned.map_err(|fault| match fault {
            Fault::Elsewhere(error) => error,
            fault => self.blame(fault).into(),
        })
    }

    fn readable(&self) -> Result<&Readable, InputError> {
        let prepare = || Readable::prepare(&self.path).map_err(|fault| self.blame(fault));
        self.readable.get_or_init(prepare).as_ref().map_err(Clone::clone)
    }

    fn blame(&self, fault: Fault) -> InputError {
        InputError::new(&self.path, fault)
    }
}

impl Layout {
    /// `connection` is to `database`.
    pub fn of(database: &Database, connection: &Connection) -> Result<Self, InputError> {
        layout(connection).map_err(|fault| database.blame(fault))
    }
}

/// A table's name as its stem and the longest of `suffixes` that ends it.
pub fn split_name(name: &str, is_suffix: impl Fn(&str) -> bool) -> Option<(&str, &str)> {
    let starts = name.match_indices('_').map(|(start, _)| start).chain([name.len()]);
    starts
        .map(|start| name.split_at(start))
        .find(|(stem, suffix)| stem.starts_with("rocpd_") && is_suffix(suffix))
}

fn table_names(connection: &Connection) -> rusqlite::Result<Vec<String>> {
    let mut statement = connection.prepare("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite_%' ORDER BY rowid")?;
    statement.query_map([], |row| row.get(0))?.collect()
}

/// Version strings do not identify a layout: `.rpd` says 3 as well, and forks have reused numbers.
fn layout(connection: &Connection) -> Result<Layout, Fault> {
    let tables = table_names(connection)?;
    let has = |name: &str| tables.iter().any(|table| table == name);
    let suffixes = rocpd::suffixes(connection, &tables)?;
    if !suffixes.is_empty() {
        return Ok(Layout::Rocpd { suffixes });
    }
    if has("rocpd_api") && has("rocpd_op") {
        return Ok(Layout::Rpd);
    }
    let cause = match tables.first() {
        None => "the database has no tables; the profiler may have stopped before it wrote any".into(),
        Some(_) if has("compute_workload") => {
            "holds metrics that rocprof-compute analyze worked out, not a trace or counters; give the workload's folder to `gfxprof analyze`".into()
        }
        Some(table) => format!(
            "an SQLite database, but neither rocpd nor .rpd: it has no table of events (its first table is {table})"
        ),
    };
    Err(Fault::Content(cause))
}
