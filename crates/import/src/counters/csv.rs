//! Reads the CSV files of a workload, each as its header says.

use std::path::Path;

use gfxprof_base::{InputError, Notice, NoticeCode, Progress, in_order, threads};
use gfxprof_csv::CsvFile;

use super::files::CounterFile;
use super::pass::Assembly;
use super::reader::Reader;
use super::recording::Recording;
use super::{launch, long, wide};
use crate::Result;

impl Reader<'_> {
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
        if untimed && let Some(path) = &file.timing {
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

pub(super) fn open(path: &Path, progress: &Progress) -> Result<CsvFile, InputError> {
    CsvFile::open(path, launch::KERNEL_NAME, progress)
}
