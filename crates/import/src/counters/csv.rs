//! Reads the CSV files of a workload, each as its header says.

use std::sync::OnceLock;

use foldhash::HashSet;
use gfxprof_base::{Notice, NoticeCode, in_order, threads};

use super::files::CounterFile;
use super::pass::Assembly;
use super::reader::Reader;
use super::recording::Recording;
use super::timing::Timing;
use super::{launch, long, wide};
use crate::Result;

/// No profiler makes more passes than this.
const MOST_PASSES: usize = 64;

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
        let (mut queue, timestamps) = (files.iter(), OnceLock::new());
        let work = |_: &mut (), file| {
            let mut notices = Vec::new();
            self.read_file(file, threads().div_ceil(side_by_side), &timestamps, &mut notices)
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

    /// `timestamps` keeps the `timestamps.csv` that the files of a workload share.
    fn read_file(
        &self,
        file: &CounterFile,
        threads: usize,
        timestamps: &OnceLock<Option<Timing>>,
        notices: &mut Vec<Notice>,
    ) -> Result<Vec<Recording>> {
        let csv = launch::open(&file.path, self.progress)?;
        let header = csv.header().clone();
        let (mut recordings, damage) = if long::is_long(&header) {
            long::read(self, file, csv, threads)?
        } else {
            let (recording, damage) = wide::read(self, file, csv, threads)?;
            (vec![recording], damage)
        };
        recordings.retain(|recording| !recording.launches.is_empty());
        notices.extend(damage.notices(&header, !recordings.is_empty())?);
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
        match (&file.timing, &mut recordings[..]) {
            (Some(path), all @ [_, ..]) if untimed => {
                let timing = Timing::read(path, threads)?;
                for recording in all {
                    timing.fill(&mut recording.launches, &self.names, file.is_named_for_counters());
                }
            }
            (Some(path), [only]) if !file.is_named_for_counters() && !long::is_long(&header) => {
                // The file has times of its own, so it does not matter if the other cannot be read.
                let timing = timestamps.get_or_init(|| Timing::read(path, threads).ok());
                let mend = |timing: &Timing| timing.mend_pasted(&mut only.launches, &self.names);
                let mended = timing.as_ref().map_or(0, mend);
                // The level files beside a joined one repeat its mistake.
                if mended > 0 && file.level.is_none() {
                    let message = format!(
                        "{mended} of {} dispatches in {} have the times of other dispatches, which were pasted in by position. \
                         Their own are taken from {}",
                        only.launches.len(),
                        file.path.display(),
                        path.file_name().unwrap_or_default().display(),
                    );
                    notices.push(Notice::new(NoticeCode::TimeCorrected, message));
                }
            }
            _ => {}
        }
        notices.extend(fold_sparse_sets(&mut recordings));
        Ok(recordings)
    }
}

/// Makes one pass of very many sets that each saw few of the dispatches. As passes they would cost sets times dispatches.
fn fold_sparse_sets(recordings: &mut [Recording]) -> Option<Notice> {
    if recordings.len() <= MOST_PASSES {
        return None;
    }
    let launches = || recordings.iter().flat_map(|recording| &recording.launches);
    let distinct = HashSet::from_iter(launches().map(|launch| (launch.id, launch.shape))).len();
    if distinct * recordings.len() <= MOST_PASSES * launches().count() {
        return None;
    }
    recordings.iter_mut().for_each(|own| (own.fingerprint, own.rotated) = (0, false));
    let message = format!(
        "{} has {} different sets of counters, too many to be passes: each launch is a dispatch, and a metric covers those \
         that have all its counters",
        recordings[0].file.display(),
        recordings.len(),
    );
    Some(Notice::new(NoticeCode::RotatedCounters, message))
}
