//! Records marks, and pairs the start of each range with its end.

use std::sync::Once;

use gfxprof_record::{Category, Open, Topic, now};

use crate::open_ranges::RangeId;
use crate::recorder::{self, Process, Thread};
use crate::system::lock;

/// For each thread's stack, and for the started ranges of a process. It bounds the memory of a program that never closes them.
const MOST_OPEN: usize = 1 << 16;

#[inline]
fn begin(thread: &mut Thread, message: &[u8]) -> Open {
    let (name, correlation) = (thread.writer.name(message), thread.next_correlation());
    thread.begin(Category::Marker, name, correlation, &[])
}

#[cold]
fn report_overflow(thread: &mut Thread) {
    static TOLD: Once = Once::new();
    TOLD.call_once(|| {
        let text = format!(
            "{MOST_OPEN} ROCTX ranges were open at once. Those begun at such times are missing."
        );
        thread.notice(Topic::Markers, &text);
    });
}

pub fn mark(message: &[u8]) {
    recorder::with(|thread| thread.instant(Category::Marker, message, &[]));
}

pub fn push(message: &[u8]) {
    recorder::with(|thread| {
        if thread.pushed.ranges.len() == MOST_OPEN {
            thread.pushed.overflow += 1;
            return report_overflow(thread);
        }
        let range = begin(thread, message);
        thread.enter(range);
        thread.pushed.ranges.push(range);
    });
}

pub fn pop() {
    recorder::with(|thread| {
        if thread.pushed.overflow > 0 {
            thread.pushed.overflow -= 1;
        } else if let Some(range) = thread.pushed.ranges.pop() {
            thread.leave(range, now());
        }
    });
}

pub fn start(id: RangeId, message: &[u8]) {
    recorder::with(|thread| {
        let mut started = lock(&Process::current().started);
        if started.len() == MOST_OPEN {
            return report_overflow(thread);
        }
        started.insert(id, begin(thread, message));
    });
}

pub fn stop(id: RangeId) {
    recorder::with(|thread| {
        let end = now();
        let range = lock(&Process::current().started).remove(&id);
        range.map(|range| thread.writer.close(range, end))
    });
}

pub fn name_thread(name: &[u8]) {
    recorder::with(|thread| thread.set_name(name));
}
