//! Files that are read together, whatever their format.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use gfxprof_base::{InputError, Progress, threads};
use gfxprof_model::{Batch, Dictionary, Process, Span, Wants};

use super::json::JsonFile;
use super::perfetto::PerfettoFile;
use super::recording::Recording;
use super::sqlite::Database;
use super::{Emit, Preview, Scan, Unread, csv, replays, times};
use crate::{Error, Result};

/// A unit's processes appear in no other. A clone shares what has been unpacked so far, and no more.
#[derive(Clone)]
pub enum Unit {
    /// rocpd, `.rpd`, or rocprof v1's database or JSON file.
    Database(Database),
    /// The files that one process wrote under one prefix, or one results file of rocprof v1 or v2.
    CsvSet(Vec<PathBuf>),
    /// Of rocprofv3 or the PyTorch profiler.
    Json(JsonFile),
    Perfetto(PerfettoFile),
    /// What `gfxprof trace` recorded of one process, before it was converted.
    Recording(Recording),
    /// The counter passes of one process. The first gives the events, and the others only add their counters.
    Passes(Vec<Unit>),
    /// A file among others that is too damaged to say what it holds. Reading it gives this error.
    Damaged(InputError),
}

impl Unit {
    /// `passes` is not empty.
    pub(crate) fn of_passes(mut passes: Vec<Self>) -> Self {
        if passes.len() == 1 { passes.remove(0) } else { Self::Passes(passes) }
    }

    pub(crate) fn passes(&self) -> &[Self] {
        match self {
            Self::Passes(passes) => passes,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn files(&self) -> Vec<&Path> {
        match self {
            Self::Database(database) => vec![database.path()],
            Self::CsvSet(files) => files.iter().map(PathBuf::as_path).collect(),
            Self::Json(file) => vec![file.path()],
            Self::Perfetto(file) => vec![file.path()],
            Self::Recording(recording) => recording.files(),
            Self::Passes(passes) => passes.iter().flat_map(Self::files).collect(),
            Self::Damaged(error) => vec![&error.path],
        }
    }

    /// On disk.
    pub fn bytes(&self) -> u64 {
        self.files().into_iter().filter_map(|file| Some(file.metadata().ok()?.len())).sum()
    }

    pub(crate) fn is_database(&self) -> bool {
        matches!(self, Self::Database(_))
    }

    /// False for one process of a merged database.
    pub fn is_whole_file(&self) -> bool {
        !matches!(self, Self::Database(database) if database.part().is_some())
    }

    /// Whether a preview costs little beside a scan, even if the file is zipped.
    pub(crate) fn is_quick_to_time(&self) -> bool {
        matches!(self, Self::Database(_) | Self::Recording(_))
    }

    /// Those that the files describe apart from their events.
    pub(crate) fn processes(&self) -> Result<Vec<Process>> {
        Ok(match self {
            Self::Database(database) if database.is_printout() => Vec::new(),
            Self::Database(_) | Self::Perfetto(_) => {
                self.survey()?.processes.iter().map(|(_, process)| process.clone()).collect()
            }
            Self::CsvSet(files) => Vec::from_iter(csv::stated_process(files)),
            Self::Json(file) => Vec::from_iter(file.process()),
            Self::Recording(recording) => vec![recording.process(0)],
            Self::Passes(passes) => passes[0].processes()?,
            Self::Damaged(_) => Vec::new(),
        })
    }

    pub(crate) fn preview(&self) -> Preview {
        match self {
            Self::Database(database) => database.preview(),
            Self::CsvSet(files) => csv::preview(files),
            Self::Json(file) => file.preview(),
            Self::Perfetto(file) => file.preview(),
            Self::Recording(recording) => recording.preview(),
            Self::Passes(passes) => passes[0].preview(),
            Self::Damaged(_) => Preview { reaches_end: true, ..Preview::default() },
        }
    }

    /// From its first event to its last, which takes a whole scan. Of a damaged file, as far as it can be read.
    pub(crate) fn measure(&self) -> Option<Span> {
        let (wants, mut whole) =
            (Wants { dispatches: true, regions: true, copies: true, ..Wants::default() }, None);
        _ = self.look(wants, |batch, _| {
            batch.spans().for_each(|span| span.widen(&mut whole));
            ControlFlow::Continue(())
        });
        whole
    }

    /// What a scan finds that wants no events. Of a rocpd file, that includes its processes.
    pub fn survey(&self) -> Result<Dictionary> {
        self.look(Wants::default(), |_, _| ControlFlow::Continue(()))
    }

    /// Scans it on its own, until `visit` has seen enough.
    pub(crate) fn look(
        &self,
        wants: Wants,
        mut visit: impl FnMut(&Batch, &Dictionary) -> ControlFlow<()> + Send,
    ) -> Result<Dictionary> {
        let (dictionary, progress) = (Dictionary::default(), &Progress::default());
        let threads = if wants == Wants::default() { 1 } else { threads() };
        let scan = Scan { unit: 0, dictionary: &dictionary, wants, progress, threads };
        let scanned = self.scan(scan, &mut |batch| {
            visit(&batch, &dictionary).continue_value().ok_or(Error::Stopped)
        });
        Error::unless_stopped(scanned).map(|()| dictionary)
    }

    /// After a scan, what the files hold that the timeline has no place for.
    pub(crate) fn unread(&self) -> Result<Unread> {
        Ok(match self {
            Self::Database(database) => database.unread()?,
            Self::CsvSet(files) => csv::unread(&files[0]),
            Self::Json(file) => file.unread(),
            Self::Perfetto(file) => file.unread(),
            Self::Passes(passes) => passes[0].unread()?,
            Self::Recording(_) | Self::Damaged(_) => Unread::new(),
        })
    }

    pub fn scan(&self, scan: Scan, emit: &mut Emit) -> Result<()> {
        let path = self.files()[0];
        let mut checked = |mut batch| {
            times::check(&mut batch, path, scan.dictionary)?;
            emit(batch)
        };
        match self {
            Self::Database(database) => database.scan(scan, &mut checked),
            Self::CsvSet(files) => csv::scan(files, scan, &mut checked),
            Self::Json(file) => file.scan(scan, &mut checked),
            Self::Perfetto(file) => file.scan(scan, &mut checked),
            Self::Recording(recording) => recording.scan(scan, &mut checked),
            Self::Passes(passes) => replays::scan(
                passes.len(),
                |pass, scan, emit| passes[pass].scan(scan, emit),
                scan,
                emit,
            ),
            Self::Damaged(error) => Err(error.clone().into()),
        }
    }
}
