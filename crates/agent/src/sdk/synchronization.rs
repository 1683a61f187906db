//! Lets the SDK's reports catch up when the program has waited for its kernels.
//!
//! The SDK reports a kernel from another thread, a moment after the program can see that it is done. A crash or a kill
//! right after the wait would otherwise lose a kernel that the GPU had finished. But the GPU idles meanwhile, so a program that
//! waits all the time is not held up each time.

use std::cell::Cell;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use gfxprof_record::now;

/// How long to wait for the next report, in nanoseconds. It bounds the cost of taking a kernel for finished that is not.
const PATIENCE: u64 = 100_000_000;

/// A thread spends at most one part in this many of its time on catching up.
const TIME_SHARE: u64 = 100;
/// It may draw on the share of so many nanoseconds at once.
const LONGEST_SAVING: u64 = 3_000_000_000;

/// Two threads write these, so each has a cache line.
#[repr(align(64))]
struct Count(AtomicU64);

/// Hardware queues that share one of these only make a wait end early or late.
struct Queue {
    /// Each launch is due one report, or two if it is counted.
    launched: Count,
    reported: Count,
}

static QUEUES: [Queue; 128] =
    [const { Queue { launched: Count(AtomicU64::new(0)), reported: Count(AtomicU64::new(0)) } }; _];

#[derive(Clone, Copy)]
struct Launch {
    queue: &'static Queue,
    /// How many reports the queue is due up to this launch.
    place: u64,
    stream: u64,
}

thread_local! {
    static LAST_LAUNCH: Cell<Option<Launch>> = const { Cell::new(None) };
    /// The time up to which the thread has spent its share.
    static SPENT_UNTIL: Cell<u64> = const { Cell::new(0) };
    static DEVICE: Cell<Option<u64>> = const { Cell::new(Some(0)) };
}

#[inline]
pub fn launched(queue: u64, stream: u64, reports: u64) {
    let queue = &QUEUES[queue as usize % QUEUES.len()];
    let place = queue.launched.0.fetch_add(reports, Relaxed) + reports;
    LAST_LAUNCH.set(Some(Launch { queue, place, stream }));
}

#[inline]
pub fn reported(queue: u64) {
    QUEUES[queue as usize % QUEUES.len()].reported.0.fetch_add(1, Release);
}

/// How many reports are still due.
pub fn unreported() -> u64 {
    QUEUES
        .iter()
        .map(|queue| queue.launched.0.load(Relaxed).saturating_sub(queue.reported.0.load(Acquire)))
        .sum()
}

/// A forked child is due none of its parent's reports.
pub extern "C" fn forget_launches() {
    for queue in QUEUES.iter().filter(|queue| queue.launched.0.load(Relaxed) > 0) {
        queue.reported.0.store(queue.launched.0.load(Relaxed), Relaxed);
    }
}

impl Queue {
    fn wait_for(&self, place: u64) {
        let (mut seen, mut deadline) = (u64::MAX, 0);
        loop {
            match self.reported.0.load(Acquire) {
                reported if reported >= place => return,
                reported if reported != seen => (seen, deadline) = (reported, now() + PATIENCE),
                _ if now() > deadline => return,
                _ => std::thread::yield_now(),
            }
        }
    }
}

/// A wait for another GPU says nothing of the last launch.
pub fn device_is_set(device: Option<u64>) {
    if DEVICE.replace(device) != device {
        LAST_LAUNCH.set(None);
    }
}

/// The thread has waited for a stream, or for its whole GPU.
pub fn catch_up(stream: Option<u64>) {
    let is_finished = |launch: &Launch| stream.is_none_or(|stream| stream == launch.stream);
    let Some(Launch { queue, place, .. }) = LAST_LAUNCH.get().filter(is_finished) else { return };
    LAST_LAUNCH.set(None);
    let start = now();
    let spent_until = SPENT_UNTIL.get().max(start.saturating_sub(LONGEST_SAVING));
    if spent_until < start {
        queue.wait_for(place);
        SPENT_UNTIL.set(spent_until + TIME_SHARE * (now() - start));
    }
}
