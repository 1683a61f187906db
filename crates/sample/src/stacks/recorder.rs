//! Follows the program's processes and threads, and writes their samples.

use std::io;
use std::rc::Rc;

use foldhash::HashMap;
use framehop::x86_64::CacheX86_64;
use gfxprof_base::{Notice, NoticeCode};
use gfxprof_record::{Category, Record, Region, Writer};

use super::address_space::AddressSpace;
use super::code::Files;
use super::event::{Event, Kind};
use crate::logs::Logs;
use crate::worker::Outcome;

#[derive(Default)]
struct Thread {
    name: String,
    /// Where its last sample ended.
    covered: u64,
}

impl Thread {
    /// The period before `time`, moved later if the last sample reaches into it.
    fn next_interval(&mut self, time: u64, period: u64) -> (u64, u64) {
        let start = time.saturating_sub(period).max(self.covered);
        self.covered = (start.min(time) + period).max(start + 1);
        (start, self.covered)
    }
}

#[derive(Default)]
struct Process {
    parent: u32,
    memory: AddressSpace,
    threads: HashMap<u32, Thread>,
    /// Made at the first sample, which most short processes never reach.
    log: Option<Writer>,
}

pub struct Recorder {
    logs: Logs,
    period: u64,
    processes: HashMap<u32, Process>,
    files: Files,
    rules: CacheX86_64,
    samples: u64,
    lost: u64,
    was_throttled: bool,
}

impl Recorder {
    pub fn new(logs: Logs, period: u64) -> Self {
        let program = Process { parent: std::process::id(), ..Process::default() };
        Self {
            processes: [(logs.program, program)].into_iter().collect(),
            logs,
            period,
            files: Files::default(),
            rules: CacheX86_64::new(),
            samples: 0,
            lost: 0,
            was_throttled: false,
        }
    }

    pub fn record(mut self, events: impl IntoIterator<Item = Event>) -> Outcome {
        events.into_iter().try_for_each(|event| self.follow(event))?;
        let (samples, lost) = (self.samples, self.lost);
        let lost = (lost > 0).then(|| {
            format!(
                "{lost} stack sample(s) were lost and {samples} kept: they came faster than they \
                 could be read. Lower --freq, raise `ulimit -l`, or leave gfxprof a free core."
            )
        });
        let throttled = self.was_throttled.then(|| {
            "The kernel skipped stack samples, to keep under kernel.perf_event_max_sample_rate. \
             Lower --freq."
                .to_owned()
        });
        let messages = lost.into_iter().chain(throttled);
        Ok(messages.map(|message| Notice::new(NoticeCode::SamplesLost, message)).collect())
    }

    fn follow(&mut self, Event { time, pid, tid, kind }: Event) -> io::Result<()> {
        match kind {
            Kind::Lost(count) => {
                self.lost += count;
                self.processes.values_mut().for_each(|process| process.memory.is_complete = false);
            }
            Kind::Throttled => self.was_throttled = true,
            Kind::Fork { parent_pid, parent_tid } => self.fork(pid, tid, parent_pid, parent_tid),
            Kind::Exit => self.exit(pid, tid),
            Kind::Name { name, is_exec } => {
                let process = self.processes.entry(pid).or_default();
                if is_exec {
                    process.memory = AddressSpace::empty();
                    process.threads.retain(|&other, _| other == tid);
                }
                process.threads.entry(tid).or_default().name = name;
            }
            Kind::Map { start, bytes, offset, path } => {
                let file = self.files.find(pid, &path);
                let memory = &mut self.processes.entry(pid).or_default().memory;
                memory.map(start..start.saturating_add(bytes), offset, file);
            }
            Kind::Sample(..) if self.is_our_helper(pid) => {}
            Kind::Sample(snapshot, periods) => {
                let process = self.processes.entry(pid).or_default();
                process.memory.complete(pid, &mut self.files);
                let frames = process.memory.unwind(&snapshot, &mut self.rules);
                self.write(pid, tid, time, periods, &frames)?;
            }
        }
        Ok(())
    }

    /// The kernel samples every child of gfxprof, but reports a fork only for those of a sampled process.
    fn is_our_helper(&self, pid: u32) -> bool {
        let has_parent = self.processes.get(&pid).is_some_and(|process| process.parent != 0);
        pid != self.logs.program && !has_parent && self.lost == 0
    }

    fn fork(&mut self, pid: u32, tid: u32, parent_pid: u32, parent_tid: u32) {
        let parent = self.processes.get(&parent_pid);
        let name = parent.and_then(|parent| Some(parent.threads.get(&parent_tid)?.name.clone()));
        if pid != parent_pid {
            let memory = parent.map(|parent| parent.memory.clone()).unwrap_or_default();
            self.processes
                .insert(pid, Process { parent: parent_pid, memory, ..Process::default() });
        }
        let thread = Thread { name: name.unwrap_or_default(), covered: 0 };
        self.processes.entry(pid).or_default().threads.insert(tid, thread);
    }

    fn exit(&mut self, pid: u32, tid: u32) {
        let Some(process) = self.processes.get_mut(&pid) else { return };
        process.threads.remove(&tid);
        if process.threads.is_empty() {
            self.processes.remove(&pid);
        }
    }

    /// The innermost frame comes first.
    fn write(
        &mut self,
        pid: u32,
        tid: u32,
        time: u64,
        periods: u32,
        frames: &[Rc<str>],
    ) -> io::Result<()> {
        let process = self.processes.entry(pid).or_default();
        let thread = process.threads.entry(tid).or_default();
        let log = match &mut process.log {
            Some(log) => log,
            none => none.insert(self.logs.open(pid, process.parent, &thread.name)?),
        };
        let (start, end) = thread.next_interval(time, u64::from(periods) * self.period);
        let name = log.name(thread.name.as_bytes());
        log.write(Record::Thread { tid: tid.into(), name });
        for (depth, frame) in (0_u64..).zip(frames.iter().rev()) {
            let (category, name) = (Category::Frame, log.name(frame.as_bytes()));
            let region = Region { category, name, start, end, correlation: 0, parent: 0 };
            log.write(Record::Region(region, &depth.to_le_bytes()));
        }
        self.samples += u64::from(periods);
        Ok(())
    }
}

#[test]
fn uneven_ticks_give_whole_periods_that_never_overlap() {
    let mut thread = Thread::default();
    let intervals = [100, 108, 120, 150].map(|time| thread.next_interval(time, 10));
    assert_eq!(intervals, [(90, 100), (100, 110), (110, 120), (140, 150)]);
}
