//! Gives each thread a writer, and each process a log.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex, Once, OnceLock};

use gfxprof_record::{
    Awaited, Category, Header, Log, NameSlot, Open, Origin, Record, Topic, Writer, now,
};

use crate::open_calls::CallStack;
use crate::open_ranges::{RangeId, RangeStack};
use crate::settings;
use crate::system::{self, lock};

/// Threads take correlation ids in blocks, so that they do not fight over one counter.
const CORRELATION_BLOCK: u64 = 1024;
/// Regions nested deeper than this are nobody's parent, so ranges that are never closed cost no memory.
const MAX_DEPTH: usize = 4096;

/// Whether HIP's tracer hook records its calls, kernels and copies, and not rocprofiler-sdk.
pub static HOOK_IS_TAKEN: AtomicBool = AtomicBool::new(false);
static IS_PAUSED: AtomicBool = AtomicBool::new(false);

/// What begins during a pause is not recorded, on any thread.
pub fn set_paused(is_paused: bool) {
    IS_PAUSED.store(is_paused, Relaxed);
}

#[inline]
pub fn is_paused() -> bool {
    IS_PAUSED.load(Relaxed)
}

/// Remembers most of the ids that it was given, in a fixed space.
#[derive(Default)]
pub struct RecentIds(Vec<u64>);

impl RecentIds {
    /// Whether the id is new, or was forgotten.
    #[inline]
    pub fn insert(&mut self, id: u64) -> bool {
        const SLOTS: usize = 4096;
        if self.0.is_empty() {
            self.0.resize(SLOTS, u64::MAX);
        }
        std::mem::replace(&mut self.0[id as usize % SLOTS], id) != id
    }
}

pub struct Thread {
    pub writer: Writer,
    pub tid: u64,
    pub pushed: RangeStack,
    pub calls: CallStack,
    pub described_kernels: RecentIds,
    has_described_devices: bool,
    correlations: std::ops::Range<u64>,
    /// The correlation ids of the regions that the thread is in, outermost first.
    regions: Vec<u64>,
}

impl Thread {
    /// Never 0, and never the same twice in a process.
    #[inline]
    pub fn next_correlation(&mut self) -> u64 {
        static NEXT_BLOCK: AtomicU64 = AtomicU64::new(1);
        self.correlations.next().unwrap_or_else(|| {
            let first = NEXT_BLOCK.fetch_add(CORRELATION_BLOCK, Relaxed);
            self.correlations = first + 1..first + CORRELATION_BLOCK;
            first
        })
    }

    /// Records a region that begins now, within the innermost one that the thread is in.
    #[inline(always)]
    pub fn begin(
        &mut self,
        category: Category,
        name: NameSlot,
        correlation: u64,
        values: &[u64],
    ) -> Open {
        if is_paused() {
            return Open::unrecorded(correlation);
        }
        let parent = self.regions.last().copied().unwrap_or(0);
        self.writer.open(category, name, [correlation, parent], values)
    }

    /// Records an event as a region of 1 ns, since rocpd takes what has no length for a sample. Returns its correlation id.
    pub fn instant(&mut self, category: Category, name: &[u8], values: &[u64]) -> u64 {
        let (name, correlation) = (self.writer.name(name), self.next_correlation());
        let open = self.begin(category, name, correlation, values);
        self.writer.close(open, open.start + 1);
        correlation
    }

    /// Makes a region the parent of those that follow.
    #[inline]
    pub fn enter(&mut self, region: Open) {
        if region.is_recorded() && self.regions.len() < MAX_DEPTH {
            self.regions.push(region.correlation);
        }
    }

    /// Ends a region that was entered. It need not be the innermost.
    #[inline(always)]
    pub fn leave(&mut self, region: Open, time: u64) {
        self.leave_with(region, time, None);
    }

    /// As [`Self::leave`], for a call with a result.
    #[inline(always)]
    pub fn leave_with(&mut self, region: Open, time: u64, result: Option<u64>) {
        if !region.is_recorded() {
            return;
        }
        self.writer.close_with(region, time, result);
        if self.regions.pop_if(|last| *last == region.correlation).is_none() {
            self.regions.retain(|&open| open != region.correlation);
        }
    }

    /// The correlation id and the origin of work that the thread submits now.
    #[inline]
    pub fn submitter(&mut self) -> (u64, Origin) {
        let call = self.calls.submitter().copied();
        let correlation =
            call.map_or_else(|| self.next_correlation(), |call| call.region.correlation);
        let stream = call.and_then(|call| call.stream).unwrap_or(Origin::NO_STREAM);
        (correlation, Origin { tid: self.tid, stream })
    }

    /// Records each device's number and facts, unless this writer has.
    #[inline]
    pub fn describe_devices<'a>(&mut self, devices: impl FnOnce() -> &'a [(u32, String)]) {
        if !std::mem::replace(&mut self.has_described_devices, true) {
            for (device, facts) in devices() {
                let facts = self.writer.name(facts.as_bytes());
                self.writer.write(Record::Device { device: *device, facts });
            }
        }
    }

    /// Has the regions that follow belong to the calling thread, under this name.
    pub fn set_name(&mut self, name: &[u8]) {
        let name = self.writer.name(name);
        self.writer.write(Record::Thread { tid: self.tid, name });
    }

    /// Tells the user, through the trace.
    #[cold]
    pub fn notice(&mut self, topic: Topic, text: &str) {
        let text = self.writer.name(text.as_bytes());
        self.writer.write(Record::Notice(topic, text));
    }
}

/// What a forked child must not share with its parent. The child moves on to `in_child`, and so never meets a lock that
/// another of the parent's threads held.
#[derive(Default)]
pub struct Process {
    pub started: Mutex<BTreeMap<RangeId, Open>>,
    log: OnceLock<Option<Arc<Log>>>,
    /// Left by threads that have ended.
    spare: Mutex<Vec<&'static mut Thread>>,
    in_child: OnceLock<&'static Process>,
}

impl Process {
    pub fn current() -> &'static Self {
        static FIRST: LazyLock<Process> = LazyLock::new(Process::default);
        let mut process = &*FIRST;
        while let Some(child) = process.in_child.get() {
            process = child;
        }
        process
    }

    fn log(&self) -> Option<Arc<Log>> {
        let create = || {
            let settings = settings::get().filter(|settings| !settings.has_ended())?;
            let cmdline = std::fs::read("/proc/self/cmdline").unwrap_or_default();
            let header = Header {
                pid: std::process::id().into(),
                parent_pid: std::os::unix::process::parent_id().into(),
                start: now(),
                rank: settings.rank,
                host: system::host_name(),
                command: settings.command_detail.of_cmdline(&String::from_utf8_lossy(&cmdline)),
                ..Header::default()
            };
            let log = Log::create(&settings.folder, &header).inspect_err(|error| {
                // With no file to say it in, this is the only way left.
                let (pid, folder) = (header.pid, settings.folder.display());
                let line = format!(
                    "gfxprof: process {pid} is not recorded: cannot write to {folder}: {error}\n"
                );
                _ = io::stderr().write_all(line.as_bytes());
            });
            log.ok().map(Arc::new)
        };
        self.log.get_or_init(create).clone()
    }

    fn take_thread(&self) -> Option<&'static mut Thread> {
        let spare = lock(&self.spare).pop();
        let thread = spare.or_else(|| {
            let writer = Writer::new(self.log()?);
            Some(Box::leak(Box::new(Thread {
                writer,
                tid: 0,
                pushed: RangeStack::default(),
                calls: CallStack::default(),
                described_kernels: RecentIds::default(),
                has_described_devices: false,
                correlations: 0..0,
                regions: vec![],
            })))
        })?;
        thread.tid = system::thread_id();
        thread.set_name(system::thread_name().as_bytes());
        Some(thread)
    }
}

thread_local! {
    // Neither has a destructor, so both can be used for as long as the thread runs.
    /// Empty while it is lent out.
    static THREAD: Cell<Option<&'static mut Thread>> = const { Cell::new(None) };
    static IS_TAKING_LOCKS: Cell<bool> = const { Cell::new(false) };
}

/// Keeps out a signal handler or an allocator that records, while the thread may hold a lock.
fn without_reentry<T>(work: impl FnOnce() -> Option<T>) -> Option<T> {
    if IS_TAKING_LOCKS.replace(true) {
        return None;
    }
    let result = work();
    IS_TAKING_LOCKS.set(false);
    result
}

#[cold]
fn take_thread() -> Option<&'static mut Thread> {
    static THREAD_END: LazyLock<Option<system::ThreadEnd>> =
        LazyLock::new(|| system::ThreadEnd::new(thread_ends));
    static FORK: Once = Once::new();
    settings::get()?;
    without_reentry(|| {
        FORK.call_once(|| system::after_fork_in_child(forked));
        THREAD_END.iter().for_each(system::ThreadEnd::arm);
        Process::current().take_thread()
    })
}

#[cold]
fn give_back(thread: &'static mut Thread) {
    let left_open = thread.pushed.close_all(&mut thread.writer);
    if left_open > 0 {
        let text = format!("ROCTX ranges left open end with their thread: {left_open}.");
        thread.notice(Topic::Markers, &text);
    }
    thread.regions.clear();
    thread.calls.clear();
    without_reentry(|| {
        lock(&Process::current().spare).push(thread);
        Some(())
    });
}

extern "C" fn thread_ends(_: *mut c_void) {
    THREAD.take().into_iter().for_each(give_back);
}

extern "C" fn forked() {
    THREAD.set(None);

    Process::current().in_child.get_or_init(|| Box::leak(Box::default()));
}

/// Lends the calling thread's state; `None` if nothing is being recorded. A call from inside `work` gets a spare one.
#[inline(always)]
pub fn with<T>(work: impl FnOnce(&mut Thread) -> T) -> Option<T> {
    system::keeping_errno(|| {
        THREAD.with(|slot| {
            let thread = slot.take().or_else(take_thread)?;
            let result = work(thread);
            if let Some(spare) = slot.replace(Some(thread)) {
                give_back(spare);
            }
            Some(result)
        })
    })
}

#[cold]
pub fn notice(topic: Topic, text: &str) {
    with(|thread| thread.notice(topic, text));
}

/// The runtime reports work from another thread, a moment after the program may have seen it end. A signal handler may call this.
/// `others` counts the reports that are due besides those that the log counts.
pub fn wait_for_reports(others: fn() -> u64) {
    const PATIENCE_MS: u32 = 200;
    let Some(Some(log)) = Process::current().log.get() else { return };
    // A child of `vfork` shares the log, and has none of the work.
    if log.pid() != u64::from(std::process::id()) {
        return;
    }
    let (mut fewest, mut waited) = (u64::MAX, 0);
    while waited < PATIENCE_MS {
        let Awaited { kernels, copies } = log.awaited();
        match u64::from(kernels) + u64::from(copies) + others() {
            0 => return,
            awaited if awaited < fewest => (fewest, waited) = (awaited, 0),
            _ => waited += 1,
        }
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
}

/// Whoever reads the log ends the regions that are still open at this time.
pub fn process_ends() {
    if let Some(Some(log)) = Process::current().log.get() {
        log.note_exit();
    }
}
