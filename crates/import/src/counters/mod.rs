//! Counter files to recordings: the launches of each pass, and where to find their counter values.
//!
//! A plain wide file is usually only indexed here. Its values are parsed later, and only for the selected rows and columns.
//! Every other file is read once, and the wanted values are packed into a [`Spill`].

mod database;
mod discover;
mod first;
mod grouping;
mod launch;
mod long;
mod matching;
mod names;
mod pass;
mod ranks;
mod recording;
mod wide;

use std::path::Path;
use std::sync::Mutex;

use gfxprof_base::{InputError, Notice, NoticeCode, Progress, Spill, in_order, threads};
use gfxprof_csv::CsvFile;

pub use database::Databases;
pub use discover::{CounterFile, Files};
pub use first::FirstLaunch;
pub use launch::{Launch, Shape};
pub use matching::{match_launches, median};
pub use names::{Names, Wanted};
pub use pass::{Assembly, Pass, Places, Unmatched};
pub use ranks::find_ranks;
pub use ranks::is_profile;
pub use recording::{Packed, Recording, Rows, Table, unpack};

use crate::Result;

/// How the counter values will be used.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Once, in the order of the files.
    InOrder,
    /// Once, a kernel at a time, which takes a system call for each row that is left in its file.
    ByKernel,
    Often,
}

impl Access {
    /// Packed values beyond this go to a temporary file.
    fn memory_bytes(self) -> usize {
        match self {
            Self::InOrder => 48 << 20,
            Self::ByKernel => 128 << 20,
            Self::Often => 1 << 30,
        }
    }

    /// Whether to pack a plain file with this many wanted counters, rather than come back for them.
    fn packs(self, counters: usize) -> bool {
        self == Self::Often || self == Self::ByKernel && counters <= 48
    }
}

/// What the readers of one workload share.
pub struct Reader<'a> {
    pub names: Names,
    pub spill: Mutex<Spill>,
    access: Access,
    progress: &'a Progress,
}

impl<'a> Reader<'a> {
    pub fn new(wanted: Wanted, access: Access, progress: &'a Progress) -> Self {
        Self {
            names: Names::new(wanted),
            spill: Mutex::new(Spill::new(access.memory_bytes())),
            access,
            progress,
        }
    }

    /// Adds the recordings of all files to `passes`, in the files' order.
    pub fn read_all(
        &self,
        files: &[CounterFile],
        passes: &mut Assembly,
        notices: &mut Vec<Notice>,
    ) -> Result<()> {
        let size = |file: &CounterFile| file.path.metadata().map_or(0, |metadata| metadata.len());
        self.progress.begin("Reading counters", files.iter().map(size).sum());
        // Unzipping is serial, so gzipped files run side by side. A plain one keeps every core busy by itself.
        let side_by_side =
            threads().min(files.iter().filter(|file| file.is_gzipped()).count()).max(1);
        let mut queue = files.iter();
        let work = |_: &mut (), file| {
            let mut notices = Vec::new();
            self.read_file(file, threads().div_ceil(side_by_side), &mut notices)
                .map(|recordings| (recordings, notices))
        };
        in_order(
            side_by_side,
            || (),
            |_| Ok(queue.next()),
            work,
            |(recordings, more_notices)| {
                notices.extend(more_notices);
                Ok(recordings.into_iter().try_for_each(|recording| passes.add(recording))?)
            },
        )
    }

    fn read_file(
        &self,
        file: &CounterFile,
        threads: usize,
        notices: &mut Vec<Notice>,
    ) -> Result<Vec<Recording>> {
        let csv = open(&file.path, self.progress)?;
        let (mut recordings, cut) = if long::is_long(csv.header()) {
            long::read(self, file, csv, threads)?
        } else {
            wide::read(self, file, csv, threads).map(|(recording, cut)| (vec![recording], cut))?
        };
        if cut {
            let message = format!(
                "{} ends in the middle of a row; what comes before is used",
                file.path.display()
            );
            notices.push(Notice::new(NoticeCode::FileCut, message));
        }
        recordings.retain(|recording| !recording.launches.is_empty());
        if recordings.is_empty() {
            notices.push(Notice::new(
                NoticeCode::EmptyPass,
                format!("{} holds no dispatches", file.path.display()),
            ));
        }
        let untimed = recordings
            .iter()
            .flat_map(|recording| &recording.launches)
            .all(|launch| launch.duration.is_nan());
        if let Some(path) = file.timing.as_ref().filter(|_| untimed) {
            let (timing, _) = wide::read(
                self,
                &CounterFile::alone(path),
                open(path, &Progress::default())?,
                threads,
            )?;
            recordings
                .iter_mut()
                .for_each(|recording| recording.take_durations(&timing, &self.names));
        }
        Ok(recordings)
    }
}

fn open(path: &Path, progress: &Progress) -> Result<CsvFile, InputError> {
    CsvFile::open(path, launch::KERNEL_NAME, progress)
}
