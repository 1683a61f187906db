//! From GPU work to the host event that launched it.

use std::io;

use bytemuck::{Pod, Zeroable};
use gfxprof_base::{Merge, Sorted};
use gfxprof_model::{Domain, Name, ProcessId, Region, RegionKind, ThreadId};

use crate::ThreadTime;

/// What a piece of work shares with its launcher. Ids repeat between processes, so it includes the process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub struct Correlation {
    process: u64,
    id: u64,
}

impl Correlation {
    /// Follows every other.
    pub const LAST: Self = Self { process: u64::MAX, id: u64::MAX };

    #[inline]
    pub fn new(process: ProcessId, id: u64) -> Self {
        Self { process: process.0.into(), id }
    }

    #[inline]
    pub fn process(self) -> ProcessId {
        ProcessId(self.process as u32)
    }

    #[inline]
    pub fn id(self) -> u64 {
        self.id
    }

    /// An unknown id ties nothing together.
    #[inline]
    pub fn is_known(self) -> bool {
        self.id != 0
    }
}

/// The regions that can stand for a launch, the better first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LauncherKind {
    Call,
    /// Where calls are not traced, work carries the correlation of the marker around its launch.
    Marker,
}

impl LauncherKind {
    #[inline]
    pub fn of(kind: RegionKind) -> Option<Self> {
        match kind {
            RegionKind::Api => Some(Self::Call),
            RegionKind::Marker => Some(Self::Marker),
            RegionKind::Host | RegionKind::Frame => None,
        }
    }

    /// Among regions with one correlation, the lowest is the launcher: the first call, or else the innermost marker.
    #[inline]
    pub fn precedence(self, start: u64) -> (Self, u64) {
        match self {
            Self::Call => (self, start),
            Self::Marker => (self, u64::MAX - start),
        }
    }
}

/// A record of a host event. It must sort by its correlation first.
pub trait Correlated: Pod + Ord {
    fn correlation(&self) -> Correlation;
    /// `None` if it launches nothing.
    fn launcher_kind(&self) -> Option<LauncherKind>;
    fn start(&self) -> u64;
}

/// A [`Region`] that can be sorted on disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub struct HostEvent {
    pub correlation: Correlation,
    pub start: u64,
    pub end: u64,
    pub thread: ThreadId,
    pub name: Name,
    /// Its [`RegionKind`] and [`Domain`], as numbers.
    pub kind: u32,
    pub domain: u32,
}

impl HostEvent {
    #[inline]
    pub fn new(region: &Region, domain: Domain) -> Self {
        Self {
            correlation: Correlation::new(region.process, region.correlation),
            start: region.span.start,
            end: region.span.end,
            thread: region.thread,
            name: region.name,
            kind: region.kind as u32,
            domain: domain as u32,
        }
    }

    #[inline]
    pub fn is_call(&self) -> bool {
        self.kind == RegionKind::Api as u32
    }

    /// Where to look for the ranges around it.
    #[inline]
    pub fn began(&self) -> ThreadTime {
        ThreadTime::new(self.thread, self.start)
    }
}

impl Correlated for HostEvent {
    #[inline]
    fn correlation(&self) -> Correlation {
        self.correlation
    }

    #[inline]
    fn launcher_kind(&self) -> Option<LauncherKind> {
        let mut kinds = [RegionKind::Api, RegionKind::Marker].into_iter();
        kinds.find(|&kind| kind as u32 == self.kind).and_then(LauncherKind::of)
    }

    #[inline]
    fn start(&self) -> u64 {
        self.start
    }
}

/// Finds launchers in one pass over sorted host events.
pub struct Launchers<'a, Event> {
    events: Merge<'a, Event>,
    /// The last answer, which the other kernels of a graph launch get too.
    last: Option<Event>,
}

impl<'a, Event: Correlated> Launchers<'a, Event> {
    pub fn new(events: &'a Sorted<Event>) -> io::Result<Self> {
        Ok(Self { events: events.read()?, last: None })
    }

    /// The launcher of work with this correlation, which must be no lower than in the previous call.
    #[inline]
    pub fn find(&mut self, wanted: Correlation) -> io::Result<Option<Event>> {
        self.find_passing(wanted, |_| Ok(()))
    }

    /// As [`Self::find`]. On the way, `pass` sees the events whose correlation no work has.
    #[inline]
    pub fn find_passing(
        &mut self,
        wanted: Correlation,
        mut pass: impl FnMut(&Event) -> io::Result<()>,
    ) -> io::Result<Option<Event>> {
        if !wanted.is_known() {
            return Ok(None);
        }
        if self.last.is_some_and(|last| last.correlation() == wanted) {
            return Ok(self.last);
        }
        self.last = None;
        let mut best = None;
        while let Some(event) = self.events.pop_if(|event| event.correlation() <= wanted)? {
            if event.correlation() < wanted {
                pass(&event)?;
            } else if let Some(kind) = event.launcher_kind() {
                let precedence = kind.precedence(event.start());
                if best.is_none_or(|best| precedence < best) {
                    (best, self.last) = (Some(precedence), Some(event));
                }
            }
        }
        Ok(self.last)
    }
}
