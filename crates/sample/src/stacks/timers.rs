//! Takes the copies that threads make of their own stacks, and tells of them as the kernel would.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use gfxprof_base::{Notice, NoticeCode};
use gfxprof_record::{Snapshots, now};

use super::event::{Event, Kind, Snapshot};
use crate::files::code_mappings;

pub const POLL: Duration = Duration::from_millis(5);
/// A CPU gives at most one copy for each of the kernel's ticks, which are 1 to 10 ms apart.
const SLOTS_PER_CPU: usize = 16;
/// Nobody tells of a new library, so a process's mappings are read this often, and when it runs code outside them.
const MAPPINGS_LAST_NS: u64 = 200_000_000;

#[derive(Default)]
struct Process {
    program: u64,
    mappings: HashSet<(Range<u64>, u64, PathBuf)>,
    read_at: u64,
    threads: HashSet<u32>,
}

pub struct Timers {
    snapshots: Snapshots,
    folder: PathBuf,
    processes: HashMap<u32, Process>,
    /// Why the kernel does not sample.
    refusal: String,
}

impl Timers {
    pub fn open(folder: &Path, period: u64, refusal: String) -> io::Result<Self> {
        let cpus = std::thread::available_parallelism().map_or(1, usize::from);
        let snapshots = Snapshots::create(folder, period, (SLOTS_PER_CPU * cpus).clamp(128, 1024))?;
        Ok(Self { snapshots, folder: folder.into(), processes: HashMap::default(), refusal })
    }

    pub fn drain(&mut self) -> Vec<Event> {
        let (mut copies, mut events) = (Vec::from_iter(self.snapshots.take()), Vec::new());
        copies.sort_by_key(|(copy, _)| copy.time);
        for (copy, stack) in copies {
            let gfxprof_record::Snapshot { time, pid, tid, bp, sp, ip, .. } = copy;
            if !self.processes.contains_key(&pid) {
                self.forget_ended(&mut events);
                events.push(Event {
                    time,
                    pid,
                    tid,
                    kind: Kind::Fork { parent_pid: copy.parent_pid, parent_tid: 0 },
                });
            }
            let mut tell = |kind| events.push(Event { time, pid, tid, kind });
            let process = self.processes.entry(pid).or_default();
            let is_exec = process.program != copy.program;
            if is_exec {
                *process = Process { program: copy.program, ..Process::default() };
            }
            process.threads.insert(tid);
            let name = copy.thread_name.split(|&byte| byte == 0).next().unwrap_or_default();
            tell(Kind::Name { name: String::from_utf8_lossy(name).into(), is_exec });
            let is_known = process.mappings.iter().any(|(range, ..)| range.contains(&ip));
            if time > process.read_at + if is_known { MAPPINGS_LAST_NS } else { 0 } {
                process.new_mappings(pid).for_each(&mut tell);
            }
            tell(Kind::Sample(Snapshot { bp, sp, ip, stack }, copy.periods));
        }
        let lost = self.snapshots.lost().swap(0, Relaxed);
        events.extend((lost > 0).then_some(Event {
            time: 0,
            pid: 0,
            tid: 0,
            kind: Kind::Lost(lost),
        }));
        events
    }

    /// Keeps memory from following the number of processes that have run. Their last copies have long been taken.
    fn forget_ended(&mut self, events: &mut Vec<Event>) {
        let long_ago = now().saturating_sub(10 * MAPPINGS_LAST_NS);
        let has_ended = |pid: &u32, process: &mut Process| {
            process.read_at < long_ago && !Path::new(&format!("/proc/{pid}")).exists()
        };
        for (pid, process) in self.processes.extract_if(has_ended) {
            events.extend(process.threads.into_iter().map(|tid| Event {
                time: 0,
                pid,
                tid,
                kind: Kind::Exit,
            }));
        }
    }

    pub fn finish(self) -> Vec<Notice> {
        _ = Snapshots::remove(&self.folder);
        let message = format!("Stacks were sampled by timers inside the program: {}", self.refusal);
        let unsampled = self.snapshots.unsampled().load(Relaxed);
        let gaps = (unsampled > 0).then(|| {
            let message = format!("{unsampled} thread(s) lack stack samples, most likely as the program handles or blocks SIGURG.");
            Notice::new(NoticeCode::SamplesLost, message)
        });
        [Notice::new(NoticeCode::StacksByTimers, message)].into_iter().chain(gaps).collect()
    }
}

impl Process {
    fn new_mappings(&mut self, pid: u32) -> impl Iterator<Item = Kind> {
        self.read_at = now();
        let before =
            std::mem::replace(&mut self.mappings, code_mappings(pid).into_iter().collect());
        let new = self.mappings.iter().filter(move |mapping| !before.contains(mapping)).cloned();
        new.map(|(Range { start, end }, offset, path)| Kind::Map {
            start,
            bytes: end - start,
            offset,
            path,
        })
    }
}
