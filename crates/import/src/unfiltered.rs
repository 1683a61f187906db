//! The units of a trace, their ranks, and the scan through them.

use std::collections::BTreeSet;
use std::path::Path;

use gfxprof_base::{Notice, NoticeCode, Progress, counted, threads};
use gfxprof_model::{Batch, Dictionary, ProcessId, RankNumber, Standing, Wants};

use crate::events::{Scan, Unit, Unread};
use crate::{Result, absent};

/// Any number of trace files, of any formats, as one timeline, before any selection.
pub struct Unfiltered {
    pub units: Vec<Unit>,
    /// Grows as scans meet new entities, and collects their notices.
    pub dictionary: Dictionary,
    /// For each unit.
    pub ranks: Vec<UnitRanks>,
    /// It is one unit, and no part of a larger job.
    is_alone: bool,
    /// For each scan.
    pub threads: usize,
    /// The kernels by rank, if the run knows their times better than these units do.
    pub kernel_order: Vec<String>,
}

/// The ranks that a unit holds.
#[derive(Clone)]
pub struct UnitRanks {
    pub number: RankNumber,
    /// All of them, if it is a merged file among others. Otherwise empty.
    pub merged: Vec<u32>,
}

impl Unfiltered {
    /// Units that are known to be of one execution. Each has the rank that it records, or else the lowest that is free.
    pub(crate) fn of_units(units: Vec<Unit>) -> Self {
        let is_alone = units.len() == 1;
        let recorded = |unit: &Unit| match unit {
            Unit::Recording(recording) => recording.header().rank,
            _ => None,
        };
        let taken: BTreeSet<u32> = units.iter().filter_map(recorded).collect();
        let mut free = (0..=u32::MAX).filter(|rank| !taken.contains(rank));
        let numbered = |unit: Unit| {
            let number = match recorded(&unit) {
                Some(rank) => RankNumber { rank, standing: Standing::Stated },
                None => RankNumber {
                    rank: free.next().unwrap_or(u32::MAX),
                    standing: Standing::Presumed,
                },
            };
            (unit, UnitRanks { number, merged: Vec::new() })
        };
        Self::of_ranks(units.into_iter().map(numbered).collect(), is_alone)
    }

    pub(crate) fn of_ranks(units: Vec<(Unit, UnitRanks)>, is_alone: bool) -> Self {
        let (units, ranks) = units.into_iter().unzip();
        Self {
            units,
            dictionary: Dictionary::default(),
            kernel_order: Vec::new(),
            ranks,
            is_alone,
            threads: threads(),
        }
    }

    /// Some of its units as a trace of their own, with nothing read yet.
    pub(crate) fn part(&self, units: impl IntoIterator<Item = usize>) -> Self {
        let units =
            units.into_iter().map(|unit| (self.units[unit].clone(), self.ranks[unit].clone()));
        let mut part = Self::of_ranks(units.collect(), self.is_alone);
        part.kernel_order.clone_from(&self.kernel_order);
        part.dictionary.processes.settings = self.dictionary.processes.settings.clone();
        part
    }

    /// Lets its processes keep their arguments. Without this they have only the program's name.
    pub fn keep_command(&mut self) {
        self.dictionary.processes.settings.keeps_command = true;
    }

    pub fn keeps_command(&self) -> bool {
        self.dictionary.processes.settings.keeps_command
    }

    /// Names the job of its processes, so that outputs can state it.
    pub fn state_job(&mut self, job: String) {
        self.dictionary.processes.settings.job = job;
    }

    /// Whether it is one unit, and no part of a larger job.
    pub fn is_alone(&self) -> bool {
        self.is_alone
    }

    /// Whether some unit may hold several ranks, so that choosing units is not enough to choose ranks.
    pub fn may_mix_ranks(&self) -> bool {
        self.is_alone || self.ranks.iter().any(|ranks| !ranks.merged.is_empty())
    }

    /// Whether it is of a job, going by its files and the ranks that they record.
    pub fn has_several_ranks(&self) -> bool {
        if !self.is_alone {
            return self.ranks.iter().any(|ranks| ranks.number != self.ranks[0].number)
                || self.may_mix_ranks()
                || self.units.len() == 1;
        }
        let processes = self.units[0].processes().unwrap_or_default();
        processes.iter().filter_map(|process| process.rank).collect::<BTreeSet<_>>().len() > 1
    }

    /// For a trace that [has several ranks](Self::has_several_ranks). It holds during a scan too.
    pub fn rank_of(&self, process: ProcessId) -> RankNumber {
        let process = &self.dictionary.processes[process];
        let of_unit = &self.ranks[process.unit];
        match process.rank {
            Some(rank) if self.is_alone || !of_unit.merged.is_empty() => {
                RankNumber { rank, standing: Standing::Stated }
            }
            _ => of_unit.number,
        }
    }

    /// The rank that an output may state for a unit's processes. A unit that is all of the input, holds several ranks or is a
    /// run of its own has none.
    pub fn rank_of_unit(&self, unit: usize) -> Option<u32> {
        let UnitRanks { number, merged } = &self.ranks[unit];
        (!self.is_alone && merged.is_empty()).then_some(number.rank)
    }

    /// After a scan, the rank of each process. Those of one file that records no ranks are numbered in the order of their pids.
    pub fn process_ranks(&self) -> Vec<RankNumber> {
        let mut processes: Vec<_> = self.dictionary.processes.iter().collect();
        if !self.is_alone
            || processes.len() == 1
            || processes.iter().any(|(_, process)| process.rank.is_some())
        {
            return processes.iter().map(|&(id, _)| self.rank_of(id)).collect();
        }
        processes.sort_by_key(|(_, process)| (process.pid, &process.guid));
        let mut numbers =
            vec![RankNumber { rank: 0, standing: Standing::Presumed }; processes.len()];
        (0..).zip(processes).for_each(|(place, (id, _))| numbers[usize::from(id)].rank = place);
        numbers
    }

    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.units.iter().flat_map(Unit::files)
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

    /// Streams every wanted event, unit by unit. Parsing is parallel; `consume` sees the batches one at a time.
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
                absent::mend(&mut batch, &self.dictionary);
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
