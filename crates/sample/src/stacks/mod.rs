//! Call stacks. The kernel, or else the thread itself, copies a thread's stack on a timer; here the copies are unwound and named.

mod address_space;
mod binary;
mod code;
mod event;
mod recorder;
mod ring;
mod symbols;
mod timers;

use std::path::Path;
use std::sync::mpsc::sync_channel;
use std::{io, thread};

use crate::files::read;
use crate::logs::Logs;
use crate::worker::{self, Outcome, Stop};
use recorder::Recorder;
use ring::Rings;
use timers::Timers;

/// Events that wait while a large library's symbols are read. Each holds at most 64 KiB.
const QUEUE: usize = 1024;

enum Source {
    Kernel(Rings),
    Timers(Timers),
}

pub struct Stacks {
    /// In nanoseconds.
    period: u64,
    source: Source,
}

impl Stacks {
    /// Covers every program that this thread starts from now on.
    pub fn open(hertz: f64, folder: &Path) -> io::Result<Self> {
        if !cfg!(target_arch = "x86_64") {
            return Err(io::Error::other("only those of x86-64 can be unwound"));
        }
        let period = (1e9 / hertz) as u64;
        let source = match open_rings(period) {
            Ok(rings) => Source::Kernel(rings),
            Err(refusal) => Source::Timers(Timers::open(folder, period, refusal)?),
        };
        Ok(Self { period, source })
    }

    pub fn needs_timers(&self) -> bool {
        matches!(self.source, Source::Timers(_))
    }

    pub fn record(mut self, logs: &Logs, stop: &Stop) -> Outcome {
        let (queue, events) = sync_channel(QUEUE);
        let (logs, period) = (logs.clone(), self.period);
        let recorder =
            thread::Builder::new().spawn(move || Recorder::new(logs, period).record(events))?;
        loop {
            let is_last = stop.is_due();
            let events = match &mut self.source {
                Source::Kernel(rings) => rings.drain(),
                Source::Timers(timers) => timers.drain(),
            };
            let recorder_lives = events.into_iter().all(|event| queue.send(event).is_ok());
            match &self.source {
                _ if is_last || !recorder_lives => break,
                Source::Kernel(rings) => rings.wait(),
                Source::Timers(_) => thread::park_timeout(timers::POLL),
            }
        }
        drop(queue);
        let mut notices = worker::join(recorder)?;
        if let Source::Timers(timers) = self.source {
            notices.extend(timers.finish());
        }
        Ok(notices)
    }
}

/// Why the kernel would not sample a program for this user, with the remedy.
pub fn perf_refusal() -> Option<String> {
    open_rings(1_000_000_000).err()
}

fn open_rings(period: u64) -> Result<Rings, String> {
    let paranoia = || read("/proc/sys/kernel/perf_event_paranoid")?.parse().ok();
    Rings::open(period).map_err(|error| explain(&error, paranoia()))
}

/// The cause and its remedy.
fn explain(error: &io::Error, paranoia: Option<i32>) -> String {
    use io::ErrorKind::{OutOfMemory, PermissionDenied, Unsupported};
    match (error.kind(), paranoia) {
        (PermissionDenied, Some(level @ 3..)) => format!(
            "kernel.perf_event_paranoid is {level}, which forbids perf events. \
             Ask an administrator for `sysctl kernel.perf_event_paranoid=2`."
        ),
        (PermissionDenied | Unsupported, _) => format!(
            "perf_event_open was refused: {error}. In a container, allow it with \
             `--cap-add PERFMON` or in the seccomp profile."
        ),
        (OutOfMemory, _) => {
            "too little memory may be locked for perf events. Raise `ulimit -l`.".into()
        }
        _ => format!("perf_event_open failed: {error}."),
    }
}

#[test]
fn a_refusal_names_its_remedy() {
    let refusal = io::Error::from_raw_os_error(libc::EACCES);
    assert!(explain(&refusal, Some(4)).contains("is 4, which forbids"));
    assert!(explain(&refusal, Some(2)).contains("--cap-add PERFMON"));
}
