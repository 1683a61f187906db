//! Which of a run's processes deserve an output.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use gfxprof_base::{Notice, NoticeCode, Progress};
use gfxprof_import::recording::Recording;
use gfxprof_import::{Trace, Unit};
use gfxprof_model::{Batch, RegionKind, Wants};

/// What a process recorded. The greater is the more telling.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Content {
    /// Calls, markers or GPU work. Processes that have any are all equal.
    has_events: bool,
    frames: usize,
    readings: usize,
}

pub struct Process {
    pub recording: Recording,
    pub(super) content: Content,
}

impl Content {
    const EVENTS: Self = Self { has_events: true, frames: 0, readings: 0 };

    fn add(&mut self, batch: &Batch) {
        let frames = batch.regions.iter().filter(|region| region.kind == RegionKind::Frame).count();
        self.frames += frames;
        self.readings += batch.samples.len();
        if batch.len() > frames + batch.samples.len() {
            *self = Self::EVENTS;
        }
    }

    fn shows_work(self) -> bool {
        self.has_events || self.frames > 0
    }
}

/// The processes recorded in `folder`, without the shells and launchers that did nothing of note, and what there is to say
/// of those. `first` is the one that we started.
pub fn processes(folder: &Path, first: u32) -> Result<(Vec<Process>, Vec<Notice>)> {
    let mut all = Vec::new();
    for recording in Recording::group(
        crate::sysfs::entries(folder).into_iter().filter(|file| Recording::is_part(file)),
    )? {
        all.push(survey(recording)?);
    }
    let started =
        all.iter().position(|(process, _)| process.recording.header().pid == u64::from(first));
    let main = (0..all.len()).rev().max_by_key(|&index| all[index].0.content);
    // The samplers file the machine's readings under the process that we started, which may be a mere wrapper.
    if let Some(Ok([(wrapper, _), (main, _)])) =
        started.zip(main).map(|pair| all.get_disjoint_mut(<[usize; 2]>::from(pair)))
        && !wrapper.content.has_events
        && main.content.shows_work()
    {
        main.recording.borrow_machine_readings(&wrapper.recording)?;
    }
    let any_worked = all.iter().any(|(process, _)| process.content.shows_work());
    let (mut kept, mut notices) = (Vec::new(), Vec::new());
    for (process, own) in all {
        if process.content.shows_work() || !any_worked && process.content.readings > 0 {
            kept.push(process);
        } else {
            notices.extend(
                own.into_iter().filter(|notice| !notices.contains(notice)).collect::<Vec<_>>(),
            );
        }
    }
    let running =
        kept.iter().map(|process| process.recording.header().pid).filter(|pid| is_running(*pid));
    notices.extend(running.map(|pid| {
        Notice::new(
            NoticeCode::StillRunning,
            format!("Process {pid} is still running. Its trace ends here."),
        )
    }));
    Ok((join_sampled(kept, first), notices))
}

/// A build or a data loader starts thousands of children, and a file for each would be mostly its schema. So those of a rank that
/// were only sampled become one process, but for the one that we started and one that has most of the samples.
fn join_sampled(processes: Vec<Process>, first: u32) -> Vec<Process> {
    let rank = |process: &Process| process.recording.header().rank;
    let mut frames = BTreeMap::<_, usize>::new();
    processes.iter().for_each(|it| *frames.entry(rank(it)).or_default() += it.content.frames);
    let (mut joined, mut hosts) = (Vec::<Process>::new(), BTreeMap::new());
    for process in processes {
        let is_first = process.recording.header().pid == u64::from(first);
        let has_most = 2 * process.content.frames > frames[&rank(&process)];
        let is_minor = !process.content.has_events && !is_first && !has_most;
        let host = is_minor.then(|| *hosts.entry(rank(&process)).or_insert(joined.len()));
        match host.and_then(|host| joined.get_mut(host)) {
            Some(host) => {
                host.content.frames += process.content.frames;
                host.recording.absorb(process.recording);
            }
            None => joined.push(process),
        }
    }
    joined
}

fn is_running(pid: u64) -> bool {
    let state = crate::probe::host::value(&format!("/proc/{pid}/status"), "State", ':');
    state.is_some_and(|state| !state.starts_with(['Z', 'X']))
}

/// Reads no further than the first event.
fn survey(recording: Recording) -> Result<(Process, Vec<Notice>)> {
    let trace = Trace::of_units(vec![Unit::Recording(recording.clone())]);
    let mut content = Content::default();
    let wants = Wants { arguments: false, ..Wants::ALL };
    trace.find(wants, &Progress::default(), |batch| {
        content.add(batch);
        content.has_events.then_some(())
    })?;
    Ok((Process { recording, content }, trace.dictionary.notices()))
}
