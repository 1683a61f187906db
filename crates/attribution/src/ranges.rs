//! From a moment on a thread to the ranges that enclose it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::io;

use bytemuck::{Pod, Zeroable};
use gfxprof_base::{Merge, Sorted};
use gfxprof_model::{Name, Region, RegionKind, ThreadId};

/// A moment on a thread. These sort by thread and then by time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub struct ThreadTime {
    thread: u64,
    time: u64,
}

impl ThreadTime {
    /// Later than any other, so no range is open then.
    pub const END: Self = Self { thread: u64::MAX, time: u64::MAX };

    #[inline]
    pub fn new(thread: ThreadId, time: u64) -> Self {
        Self { thread: thread.0.into(), time }
    }
}

/// A marker or an operator. It includes its start but not its end, and sorts before the ranges within it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub struct Range {
    start: ThreadTime,
    inverted_end: u64,
    pub name: Name,
    kind: u32,
}

impl Range {
    /// A region that never ended encloses all that follows on its thread.
    #[inline]
    pub fn new(region: &Region) -> Self {
        let end = if region.span.duration().is_some() { region.span.end } else { u64::MAX };
        Self {
            start: ThreadTime::new(region.thread, region.span.start),
            inverted_end: !end,
            name: region.name,
            kind: region.kind as u32,
        }
    }

    #[inline]
    pub fn thread(&self) -> ThreadId {
        ThreadId(self.start.thread as u32)
    }

    pub fn is(&self, kind: RegionKind) -> bool {
        self.kind == kind as u32
    }

    #[inline]
    fn end(&self) -> ThreadTime {
        ThreadTime { time: !self.inverted_end, ..self.start }
    }
}

/// Following these costs the same at any depth, where reading the whole stack for each launch does not.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    Entered(Range),
    Left(Range),
}

/// The ranges that are open at a moment, found in one pass over sorted ranges. Only those are in memory.
pub struct RangeStack<'a> {
    ahead: Merge<'a, Range>,
    /// Ranges may overlap without nesting, so any of them can end first. The keys count up as they are entered.
    open: BTreeMap<u64, Range>,
    ends: BinaryHeap<Reverse<(ThreadTime, u64)>>,
    entered: u64,
}

impl<'a> RangeStack<'a> {
    pub fn new(ranges: &'a Sorted<Range>) -> io::Result<Self> {
        Ok(Self {
            ahead: ranges.read()?,
            open: BTreeMap::new(),
            ends: BinaryHeap::new(),
            entered: 0,
        })
    }

    /// Moves to `now`, which must be no earlier than in the previous call.
    ///
    /// A range that lies wholly between the two moments is never entered.
    #[inline]
    pub fn advance(&mut self, now: ThreadTime, mut observe: impl FnMut(Change)) -> io::Result<()> {
        while let Some(&Reverse((end, key))) = self.ends.peek()
            && end <= now
        {
            self.ends.pop();
            observe(Change::Left(self.open.remove(&key).expect("every end has its range")));
        }
        while let Some(range) = self.ahead.pop_if(|range| range.start <= now)? {
            if range.end() > now {
                self.entered += 1;
                self.open.insert(self.entered, range);
                self.ends.push(Reverse((range.end(), self.entered)));
                observe(Change::Entered(range));
            }
        }
        Ok(())
    }

    /// The open ranges, outermost first.
    #[inline]
    pub fn ranges(&self) -> impl DoubleEndedIterator<Item = &Range> {
        self.open.values()
    }
}
