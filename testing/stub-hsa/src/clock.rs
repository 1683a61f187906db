//! The device's time: nanoseconds on the host's scale, advanced by made-up amounts.

use std::sync::LazyLock;
use std::time::Duration;

/// Nanoseconds on the clock that the real runtime uses.
pub fn now() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is valid for the call.
    unsafe { libc::clock_gettime(libc::CLOCK_BOOTTIME, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

pub fn sleep_until(time: u64) {
    std::thread::sleep(Duration::from_nanos(time.saturating_sub(now())));
}

pub fn poll_until(mut done: impl FnMut() -> bool) {
    while !done() {
        std::thread::sleep(Duration::from_micros(50));
    }
}

struct Timing {
    has_own_clock: bool,
    kernel_ns: u64,
    gap_ns: u64,
    stall_every: u64,
    stall_ns: u64,
}

static TIMING: LazyLock<Timing> = LazyLock::new(|| {
    let setting = |name: &str, default| match std::env::var(name) {
        Ok(text) => text.parse().unwrap_or_else(|_| panic!("{name} is not a number: {text}")),
        Err(_) => default,
    };
    Timing {
        has_own_clock: setting("STUB_HSA_OWN_CLOCK", 0) != 0,
        kernel_ns: setting("STUB_HSA_KERNEL_NS", 4_000),
        gap_ns: setting("STUB_HSA_GAP_NS", 1_000),
        stall_every: setting("STUB_HSA_STALL_EVERY", 0),
        stall_ns: setting("STUB_HSA_STALL_NS", 1_000_000),
    }
});

/// One queue's time.
pub struct Clock {
    /// When the last packet ended.
    pub time: u64,
    dispatches: u64,
}

impl Clock {
    pub fn new() -> Self {
        Self { time: now(), dispatches: 0 }
    }

    /// Stands idle until now, unless the device has a clock of its own, which the host's delays cannot move.
    pub fn catch_up(&mut self) {
        if !TIMING.has_own_clock {
            self.time = self.time.max(now());
        }
    }

    /// Runs a kernel, and returns its start.
    pub fn dispatch(&mut self) -> u64 {
        self.dispatches += 1;
        let stalls = self.dispatches.is_multiple_of(TIMING.stall_every);
        let start = self.time + TIMING.gap_ns + if stalls { TIMING.stall_ns } else { 0 };
        self.time = start + TIMING.kernel_ns;
        start
    }
}
