//! One module a family of formats. Each streams a [`Unit`] into batches.

mod cache;
mod counters;
mod csv;
mod discover;
pub mod json;
pub mod recording;
pub mod sqlite;
#[cfg(test)]
mod testing;
mod times;
mod words;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use gfxprof_base::{InputError, Progress};

pub use discover::find_units;

use crate::Result;
use gfxprof_model::{Batch, Dictionary, Wants};

/// Files that are read together. A unit's processes appear in no other.
pub enum Unit {
    /// rocpd or `.rpd`.
    Database(sqlite::Database),
    /// The files that one process wrote under one prefix, or one results file of rocprof v1 or v2.
    CsvSet(Vec<PathBuf>),
    /// Of rocprofv3 or the PyTorch profiler.
    Json(json::JsonFile),
    /// What `gfxprof trace` recorded of one process, before it was converted.
    Recording(recording::Recording),
    /// A file among others that is too damaged to say what it holds. Reading it gives this error.
    Damaged(InputError),
}

/// What a reader is given.
#[derive(Clone, Copy)]
pub struct Scan<'a> {
    /// Its index in the trace.
    pub unit: usize,
    pub dictionary: &'a Dictionary,
    pub wants: Wants,
    /// To advance by about the unit's size on disk.
    pub progress: &'a Progress,
    pub threads: usize,
}

/// Takes batches one at a time, in the same order on every run.
pub type Emit<'a> = dyn FnMut(Batch) -> Result<()> + Send + 'a;

/// How many records no scan gives, by their table or kind.
pub(crate) type Unread = BTreeMap<String, u64>;

impl Unit {
    pub fn files(&self) -> Vec<&Path> {
        match self {
            Self::Database(database) => vec![database.path()],
            Self::CsvSet(files) => files.iter().map(PathBuf::as_path).collect(),
            Self::Json(file) => vec![file.path()],
            Self::Recording(recording) => recording.files(),
            Self::Damaged(error) => vec![&error.path],
        }
    }

    /// On disk.
    pub fn bytes(&self) -> u64 {
        self.files().into_iter().filter_map(|file| Some(file.metadata().ok()?.len())).sum()
    }

    /// The same files, with nothing read or unpacked yet.
    pub fn reopen(&self) -> Self {
        match self {
            Self::Database(database) => Self::Database(sqlite::Database::new(database.path())),
            Self::CsvSet(files) => Self::CsvSet(files.clone()),
            Self::Json(file) => Self::Json(json::JsonFile::new(file.path().into())),
            Self::Recording(recording) => Self::Recording(recording.clone()),
            Self::Damaged(error) => Self::Damaged(error.clone()),
        }
    }

    /// The ranks that its processes record, in order, without reading their events. Damage is left for a scan to report.
    pub(crate) fn recorded_ranks(&self) -> Vec<u32> {
        match self {
            Self::CsvSet(_) | Self::Damaged(_) => Vec::new(),
            Self::Json(file) => {
                Vec::from_iter(discover::head(file.path()).ok().and_then(|head| json::rank(&head)))
            }
            Self::Recording(recording) => Vec::from_iter(recording.header().rank),
            Self::Database(_) => {
                let survey = self.survey().unwrap_or_default();
                let ranks = survey.processes.iter().filter_map(|(_, process)| process.rank);
                Vec::from_iter(ranks.collect::<BTreeSet<_>>())
            }
        }
    }

    /// What a scan finds that wants no events. Of a rocpd file, that includes its processes.
    pub fn survey(&self) -> Result<Dictionary> {
        let (dictionary, progress) = (Dictionary::default(), &Progress::default());
        let scan = Scan {
            unit: 0,
            dictionary: &dictionary,
            wants: Wants::default(),
            progress,
            threads: 1,
        };
        self.scan(scan, &mut |_| Ok(()))?;
        Ok(dictionary)
    }

    /// After a scan, what the files hold that the timeline has no place for.
    pub(crate) fn unread(&self) -> Result<Unread> {
        Ok(match self {
            Self::Database(database) => database.unread()?,
            Self::CsvSet(files) => csv::unread(&files[0]),
            Self::Json(file) => file.unread(),
            Self::Recording(_) | Self::Damaged(_) => Unread::new(),
        })
    }

    pub fn scan(&self, scan: Scan, emit: &mut Emit) -> Result<()> {
        let path = self.files()[0];
        let emit = &mut |mut batch| {
            times::check(&mut batch, path, scan.dictionary)?;
            emit(batch)
        };
        match self {
            Self::Database(database) => database.scan(scan, emit),
            Self::CsvSet(files) => csv::scan(files, scan, emit),
            Self::Json(file) => file.scan(scan, emit),
            Self::Recording(recording) => recording.scan(scan, emit),
            Self::Damaged(error) => Err(error.clone().into()),
        }
    }
}
