//! The kernel's sampling timers, and the buffers that they fill, one for each CPU.

use std::io;
use std::os::fd::AsRawFd;

use gfxprof_record::now;
use perf_event::data::endian::Native;
use perf_event::data::parse::{ParseConfig, Parser};
use perf_event::data::{Record, SampleId};
use perf_event::events::Software;
use perf_event::{Builder, Clock, Counter, SampleFlag, Sampler};
use perf_event_open_sys::bindings::PERF_RECORD_MISC_COMM_EXEC;

use super::event::{Event, Kind, Snapshot};

/// The frame, stack and instruction pointers of x86-64.
const REGISTERS: u64 = 0b111 << 6;
/// A record's length is 16 bits, and this leaves room for the rest of a sample.
const MOST_STACK: usize = 63 << 10;
const SMALLEST_RING: usize = 64 << 10;
const LARGEST_RING: usize = 4 << 20;
const ALL_RINGS: usize = 128 << 20;
const LONGEST_WAIT_MS: i32 = 20;

pub struct Rings {
    rings: Vec<Sampler>,
    /// Events that happened during the last drain. Another CPU may still have earlier ones.
    deferred: Vec<Event>,
    /// If a child inherits all of our events, the kernel may swap its copies for the originals. A helper's `exec` would
    /// then use up the timers' one start, and the program would go unsampled. This event is not inherited.
    _anchor: Counter,
}

impl Rings {
    /// Opens the largest buffers that this user may lock in memory.
    pub fn open(period: u64) -> io::Result<Self> {
        let _anchor =
            Builder::new(Software::DUMMY).exclude_kernel(true).exclude_hv(true).build()?;
        let cpus = configured_cpus();
        let mut bytes = (ALL_RINGS / cpus.next_power_of_two()).clamp(SMALLEST_RING, LARGEST_RING);
        loop {
            let is_offline = |error: &io::Error| error.raw_os_error() == Some(libc::ENODEV);
            let rings = (0..cpus).map(|cpu| open_ring(cpu, period, bytes));
            match rings.filter(|ring| !ring.as_ref().is_err_and(is_offline)).collect() {
                Ok(rings) => return Ok(Self { rings, deferred: Vec::new(), _anchor }),
                Err(error)
                    if error.kind() == io::ErrorKind::OutOfMemory && bytes > SMALLEST_RING =>
                {
                    bytes /= 2
                }
                Err(error) => return Err(error),
            }
        }
    }

    /// What has happened until now, in order: a library may be loaded on one CPU and run on another.
    pub fn drain(&mut self) -> Vec<Event> {
        let (until, mut events) = (now(), std::mem::take(&mut self.deferred));
        for ring in &mut self.rings {
            while let Some(event) = next_event(ring) {
                if event.time > until {
                    self.deferred.push(event);
                    break;
                }
                events.push(event);
            }
        }
        events.sort_by_key(|event| event.time);
        events
    }

    /// Returns when a buffer is a quarter full, or after a short time.
    #[allow(unsafe_code)]
    pub fn wait(&self) {
        let entry = |ring: &Sampler| libc::pollfd {
            fd: ring.as_raw_fd(),
            events: libc::POLLIN,
            revents: 0,
        };
        let mut entries: Vec<_> = self.rings.iter().map(entry).collect();
        // SAFETY: the pointer and the length are those of one vector.
        unsafe { libc::poll(entries.as_mut_ptr(), entries.len() as _, LONGEST_WAIT_MS) };
    }
}

/// The program may move to a CPU that this process may not use, so all of them count.
#[allow(unsafe_code)]
fn configured_cpus() -> usize {
    // SAFETY: `sysconf` takes no pointers.
    unsafe { libc::sysconf(libc::_SC_NPROCESSORS_CONF) }.max(1) as usize
}

/// The timer is off in this thread, and starts in each of its children when that calls `exec`.
fn open_ring(cpu: usize, period: u64, bytes: usize) -> io::Result<Sampler> {
    let timer = Builder::new(Software::CPU_CLOCK)
        .one_cpu(cpu)
        .enabled(false)
        .inherit(true)
        .enable_on_exec(true)
        .exclude_kernel(true)
        .exclude_hv(true)
        .sample_period(period)
        .sample(SampleFlag::TID | SampleFlag::TIME | SampleFlag::REGS_USER | SampleFlag::STACK_USER)
        .sample_regs_user(REGISTERS)
        .sample_stack_user(MOST_STACK.min(bytes / 8) as u32)
        .mmap(true)
        .mmap2(true)
        .comm(true)
        .task(true)
        .sample_id_all(true)
        .clockid(Clock::BOOTTIME)
        .wakeup_watermark(bytes / 4)
        .build()?;
    // The kernel says EPERM when the limit on locked memory is reached.
    timer.sampled(bytes).map_err(|_| io::ErrorKind::OutOfMemory.into())
}

/// Passes over the records that are of no use here.
fn next_event(ring: &mut Sampler) -> Option<Event> {
    let config = ring.config().clone();
    loop {
        if let Some(event) = event_of(&ring.next_record()?, &config) {
            return Some(event);
        }
    }
}

fn event_of(record: &perf_event::Record, config: &ParseConfig<Native>) -> Option<Event> {
    let (pid, tid, kind) = match record.parse_record().ok()? {
        Record::Sample(sample) => {
            let &[bp, sp, ip] = &*sample.regs_user()?.regs else { return None };
            let kind = Kind::Sample(Snapshot { bp, sp, ip, stack: sample.stack_user()?.into() }, 1);
            return Some(Event {
                time: sample.time()?,
                pid: sample.pid()?,
                tid: sample.tid()?,
                kind,
            });
        }
        Record::Mmap2(map) => {
            let path = map.filename_os().into();
            (
                map.pid,
                map.tid,
                Kind::Map { start: map.addr, bytes: map.len, offset: map.pgoff, path },
            )
        }
        Record::Comm(comm) => {
            let is_exec = u32::from(record.misc()) & PERF_RECORD_MISC_COMM_EXEC != 0;
            (
                comm.pid,
                comm.tid,
                Kind::Name { name: String::from_utf8_lossy(&comm.comm).into(), is_exec },
            )
        }
        Record::Fork(fork) => {
            (fork.pid, fork.tid, Kind::Fork { parent_pid: fork.ppid, parent_tid: fork.ptid })
        }
        Record::Exit(exit) => (exit.pid, exit.tid, Kind::Exit),
        Record::Lost(lost) => (0, 0, Kind::Lost(lost.lost)),
        Record::Throttle(_) => (0, 0, Kind::Throttled),
        _ => return None,
    };
    // Every record but a sample ends with its time.
    let bytes = record.to_contiguous();
    let trailer = &bytes[bytes.len().checked_sub(SampleId::estimate_len(config))?..];
    let id: SampleId = Parser::new(trailer, config.clone()).parse().ok()?;
    Some(Event { time: id.time()?, pid, tid, kind })
}
