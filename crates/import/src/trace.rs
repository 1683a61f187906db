use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use gfxprof_base::{Notice, NoticeCode, Progress, counted, threads};
use gfxprof_model::{Batch, Dictionary, Dispatch, ProcessId, Selection, Wants};

use crate::events::{Scan, Unit, Unread, find_units};
use crate::filter::{Restriction, Survey};
use crate::numbering::Held;
use crate::{Job, Resolved, Result};

/// Any number of trace files, of any formats, as one timeline.
pub struct Trace {
    pub units: Vec<Unit>,
    /// Grows as scans meet new entities, and collects their notices.
    pub dictionary: Dictionary,
    restriction: Option<Restriction>,
    /// Each unit's ranks. Nothing, for a unit that is all of the input.
    pub(crate) held: OnceLock<Vec<Held>>,
    /// For each scan.
    pub(crate) threads: usize,
}

impl Trace {
    /// Finds the files that `paths` stand for. Nothing more is read until a scan.
    pub fn open(paths: &[PathBuf]) -> Result<Self> {
        Ok(Self::of_units(find_units(paths)?))
    }

    pub fn of_units(units: Vec<Unit>) -> Self {
        Self {
            units,
            dictionary: Dictionary::default(),
            restriction: None,
            held: OnceLock::new(),
            threads: threads(),
        }
    }

    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.units.iter().flat_map(Unit::files)
    }

    /// Makes later scans give only what passes `filter`. Ranks, iterations, markers and percentages take a scan to resolve.
    pub fn restrict(&mut self, filter: &Selection, progress: &Progress) -> Result<()> {
        if filter.ranks.is_some() && !self.is_alone() {
            let job = Job::of(self, filter.ranks.as_ref())?;
            let resolved = match filter.narrows_events() {
                true => job.resolve(filter, None, progress)?,
                false => job.narrow_merged(filter.ranks.clone()),
            };
            *self = job.trace(&job.members, resolved.as_ref(), progress)?;
        } else if !filter.is_empty() {
            let hosts = filter.window.is_set() || filter.ranks.is_some();
            let (survey, launches) = Survey::take(self, filter, hosts, progress)?;
            let resolved = Arc::new(survey.resolve(filter)?);
            self.restriction = Some(Restriction::new(self, resolved, Some(launches), progress)?);
        }
        Ok(())
    }

    /// As [`Self::restrict`], for a filter that was resolved on the job that this is part of.
    pub(crate) fn restrict_as(
        &mut self,
        resolved: &Arc<Resolved>,
        progress: &Progress,
    ) -> Result<()> {
        self.restriction = Some(Restriction::new(self, resolved.clone(), None, progress)?);
        Ok(())
    }

    pub fn resolved(&self) -> Option<&Resolved> {
        self.restriction.as_ref().map(|restriction| &*restriction.resolved)
    }

    pub fn is_restricted(&self) -> bool {
        self.restriction.is_some()
    }

    /// The time window of the restriction, in nanoseconds.
    pub fn window(&self) -> Option<(u64, u64)> {
        self.resolved()?.window
    }

    /// Streams the wanted events, unit by unit. Parsing is parallel; `consume` sees the batches one at a time.
    pub fn scan(
        &self,
        wants: Wants,
        progress: &Progress,
        mut consume: impl FnMut(&Batch) -> Result<()> + Send,
    ) -> Result<()> {
        self.scan_unrestricted(wants, progress, |mut batch| {
            if let Some(restriction) = &self.restriction {
                restriction.apply(&mut batch, &self.dictionary);
            }
            consume(&batch)
        })
    }

    /// Scans until `look` finds something in a batch.
    pub fn find<T: Send>(
        &self,
        wants: Wants,
        progress: &Progress,
        mut look: impl FnMut(&Batch) -> Option<T> + Send,
    ) -> Result<Option<T>> {
        let mut found = None;
        // An error is how a consumer ends a scan.
        let scanned = self.scan(wants, progress, |batch| {
            found = look(batch);
            found
                .as_ref()
                .map_or(Ok(()), |_| Err(io::Error::from(io::ErrorKind::Interrupted).into()))
        });
        if found.is_some() { Ok(found) } else { scanned.map(|()| None) }
    }

    /// After a scan of `units`, counts in a notice what they hold that the timeline has no place for.
    pub fn note_unread<'a>(&self, units: impl IntoIterator<Item = &'a Unit>) -> Result<()> {
        let (mut all, mut holders) = (Unread::new(), Vec::new());
        for unit in units {
            let mut unread = unit.unread()?;
            unread.retain(|_, count| *count > 0);
            holders.extend((!unread.is_empty()).then_some(unit));
            unread.into_iter().for_each(|(kind, count)| *all.entry(kind).or_default() += count);
        }
        let subject = match holders[..] {
            [] => return Ok(()),
            [only] => only.files()[0].display().to_string(),
            _ => format!("{} inputs", holders.len()),
        };
        let describe =
            |(kind, count)| format!("{kind} ({})", counted(count as usize, "record", "records"));
        let list = Vec::from_iter(all.into_iter().map(describe)).join(", ");
        self.dictionary.notice(
            NoticeCode::RecordsUnread,
            format!("{subject}: not read, and so left out: {list}"),
        );
        Ok(())
    }

    /// Whether the restriction, if there is one, keeps a dispatch.
    #[inline]
    pub fn selects(&self, dispatch: &Dispatch) -> bool {
        self.restriction.as_ref().is_none_or(|only| only.keeps(dispatch, &self.dictionary))
    }

    pub fn selects_process(&self, process: ProcessId) -> bool {
        self.restriction.as_ref().is_none_or(|only| !only.dropped.contains(&process))
    }

    /// As [`Self::scan`], with the events that the restriction leaves out.
    pub fn scan_unrestricted(
        &self,
        wants: Wants,
        progress: &Progress,
        mut consume: impl FnMut(Batch) -> Result<()> + Send,
    ) -> Result<()> {
        progress.begin("Reading the trace", self.units.iter().map(Unit::bytes).sum());
        for (unit, files) in self.units.iter().enumerate() {
            let scan =
                Scan { unit, dictionary: &self.dictionary, wants, progress, threads: self.threads };
            files.scan(scan, &mut |mut batch| {
                drop_unwanted(&mut batch, wants);
                consume(batch)
            })?;
        }
        let processes = self.dictionary.processes.iter().map(|(_, process)| process);
        let identities = processes.map(|it| (it.guid.as_str(), it.pid, it.source.as_path()));
        if let Some(Notice { code, message }) = repeated_process(identities) {
            self.dictionary.notice(code, message);
        }
        Ok(())
    }
}

/// A merged file beside its sources holds the same processes twice. Each is given as its guid, pid and file.
pub fn repeated_process<'a>(
    processes: impl Iterator<Item = (&'a str, u64, &'a Path)>,
) -> Option<Notice> {
    let mut first = foldhash::HashMap::default();
    processes.filter(|(guid, ..)| !guid.is_empty()).find_map(|(guid, pid, source)| {
        let earlier = first.insert((guid, pid), source).filter(|&earlier| earlier != source)?;
        let message = format!(
            "{} and {} hold the same recording of process {pid}; each copy is counted",
            earlier.display(),
            source.display(),
        );
        Some(Notice::new(NoticeCode::RepeatedProcess, message))
    })
}

fn drop_unwanted(batch: &mut Batch, wants: Wants) {
    fn keep<T>(events: &mut Vec<T>, wanted: bool) {
        events.truncate(if wanted { usize::MAX } else { 0 });
    }
    keep(&mut batch.dispatches, wants.dispatches);
    keep(&mut batch.counter_values, wants.dispatches && wants.counter_values);
    keep(&mut batch.regions, wants.regions);
    keep(&mut batch.arguments, wants.regions && wants.arguments);
    keep(&mut batch.copies, wants.copies);
    keep(&mut batch.allocations, wants.allocations);
    keep(&mut batch.samples, wants.samples);
}
