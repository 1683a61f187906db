//! SQLite traces: rocpd, `.rpd` and rocprof v1's.

mod children;
mod fault;
mod file;
mod layout;
mod mathematics;
mod package;
mod pool;
mod preview;
mod rocpd;
mod rocprof;
mod rpd;
mod select;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use foldhash::HashSet;
use gfxprof_base::{InputError, NoticeCode};
use rusqlite::Connection;

use self::fault::Fault;
use self::file::Readable;
pub use self::file::file_uri;
pub use self::layout::{Layout, split_name};
use self::layout::{REPORT_TABLE, layout, table_names};
pub(crate) use self::package::package_files;
use self::pool::Pool;
pub use self::select::quoted;
use super::Preview;
use super::{Emit, Scan, Unread};
use crate::Result;

#[derive(Clone)]
pub struct Database {
    path: PathBuf,
    /// The suffix of the one set of tables that is read, for a process of a merged file.
    part: Option<String>,
    readable: OnceLock<Result<Arc<Readable>, InputError>>,
}

/// A sound database that is no trace.
pub(crate) struct OtherContent {
    pub error: InputError,
    /// It holds an analysis, which nobody means to be read as a recording.
    pub is_report: bool,
}

impl Database {
    pub fn new(path: &Path) -> Self {
        Self { path: path.to_owned(), part: None, readable: OnceLock::new() }
    }

    /// The process whose tables have this suffix, alone.
    pub fn with_part(&self, suffix: Option<String>) -> Self {
        Self { part: suffix, ..self.clone() }
    }

    pub fn part(&self) -> Option<&str> {
        self.part.as_deref()
    }

    /// Each set of tables on its own, if there are several.
    pub(crate) fn parts(&self) -> Vec<Self> {
        match self.layout() {
            Ok(Layout::Rocpd { suffixes }) if suffixes.len() > 1 => {
                suffixes.into_iter().map(|suffix| self.with_part(Some(suffix))).collect()
            }
            _ => Vec::new(),
        }
    }

    pub(crate) fn other_content(&self) -> Option<OtherContent> {
        let connection = self.clone().connect().ok()?;
        let tables = table_names(&connection).ok().filter(|tables| !tables.is_empty())?;
        let is_report = tables.iter().any(|table| table == REPORT_TABLE);
        // A trace of a schema that cannot be read is a damaged one.
        let is_trace = tables.iter().any(|table| table.starts_with("rocpd_"));
        let error = Layout::of(self, &connection).err().filter(|_| !is_trace)?;
        Some(OtherContent { error, is_report })
    }

    /// Of each set of rocpd tables.
    fn previews(&self, at_least: usize) -> Option<Vec<Preview>> {
        let connection = self.connect().ok()?;
        let Layout::Rocpd { suffixes } = Layout::of(self, &connection).ok()? else { return None };
        let preview = |suffix: &String| preview::of_tables(&connection, suffix);
        (suffixes.len() >= at_least).then(|| suffixes.iter().map(preview).collect())
    }

    /// Whether it is the JSON that rocprof v1 prints of its database, which is costly to look into.
    pub(crate) fn is_printout(&self) -> bool {
        file::is_printout(&self.path)
    }

    fn of_rocprof<T>(&self, look: fn(&Connection, &rocprof::Tables) -> T) -> Option<T> {
        let connection = self.connect().ok()?;
        Some(look(&connection, &rocprof::Tables::open(&connection).ok()??))
    }

    /// Of a database of rocprof v1: when the first event of each table began.
    pub(crate) fn first_times(&self) -> Vec<u64> {
        self.of_rocprof(rocprof::first_times).unwrap_or_default()
    }

    pub(super) fn preview(&self) -> Preview {
        let joined = self.previews(1).into_iter().flatten().reduce(|mut whole, more| {
            more.span.into_iter().for_each(|span| span.widen(&mut whole.span));
            whole.kernels.extend(more.kernels);
            if whole.counters.is_empty() {
                (whole.counters, whole.gpu) = (more.counters, more.gpu);
            }
            whole
        });
        joined.or_else(|| self.of_rocprof(rocprof::preview)).unwrap_or_default()
    }

    /// Whether it is a merge of processes that collected different counters.
    pub(crate) fn holds_passes(&self) -> bool {
        let sets = self.previews(2).into_iter().flatten().map(|preview| preview.counters);
        sets.filter(|counters| !counters.is_empty()).collect::<HashSet<_>>().len() > 1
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
        let layout = layout(&connection).map_err(|fault| self.blame(fault))?;
        let count = || {
            let mut unread = Unread::new();
            let suffixes = match &layout {
                Layout::Rocpd { suffixes } => {
                    HashSet::from_iter(suffixes.iter().map(String::as_str))
                }
                Layout::Rpd => HashSet::from_iter([""]),
                Layout::Rocprof => {
                    let kernels = self.of_rocprof(rocprof::unread_kernels).unwrap_or(0);
                    unread.insert("OPS".into(), kernels);
                    HashSet::default()
                }
            };
            for table in table_names(&connection)? {
                let stem = split_name(&table, |end| suffixes.contains(end))
                    .map_or(&*table, |(stem, _)| stem);
                let is_read = stem.strip_prefix("rocpd_").is_some_and(|name| {
                    let read = if layout == Layout::Rpd { rpd::TABLES } else { rocpd::TABLES };
                    name == "metadata" || name.starts_with("info_") || read.contains(&name)
                });
                if !(is_read || layout == Layout::Rocprof && rocprof::TABLES.contains(&stem)) {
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
        scan.dictionary.add_notices(self.readable()?.notices.iter().cloned());
        let pool = Pool::new(&self.path, self.uri()?, scan);
        let scanned = pool.with(|reader| self.layout_on(reader)).and_then(|layout| match layout {
            Layout::Rocpd { suffixes } => rocpd::scan(&pool, &suffixes, emit),
            Layout::Rpd => rpd::scan(&pool, emit),
            Layout::Rocprof => rocprof::scan(&pool, emit),
        });
        scanned.map_err(|fault| match fault {
            Fault::Elsewhere(error) => error,
            fault => self.blame(fault).into(),
        })
    }

    fn readable(&self) -> Result<&Readable, InputError> {
        let prepare =
            || Readable::prepare(&self.path).map(Arc::new).map_err(|fault| self.blame(fault));
        self.readable.get_or_init(prepare).as_deref().map_err(Clone::clone)
    }

    fn layout_on(&self, connection: &Connection) -> Result<Layout, Fault> {
        match &self.part {
            Some(suffix) => Ok(Layout::Rocpd { suffixes: vec![suffix.clone()] }),
            None => layout(connection),
        }
    }

    fn blame(&self, fault: Fault) -> InputError {
        match fault {
            Fault::Elsewhere(crate::Error::Input(error)) => error,
            fault => InputError::new(&self.path, fault),
        }
    }
}

impl Layout {
    /// `connection` is to `database`.
    pub fn of(database: &Database, connection: &Connection) -> Result<Self, InputError> {
        database.layout_on(connection).map_err(|fault| database.blame(fault))
    }
}
