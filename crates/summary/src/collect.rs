//! The one scan of a summary: totals by name, and compact records for the sweeps that need an order.

use std::io;

use bytemuck::{Pod, Zeroable};
use foldhash::HashMap;
use gfxprof_attribution::{Correlation, HostEvent, Range};
use gfxprof_base::Sorter;
use gfxprof_model::{
    AgentId, AgentKind, AllocationKind, Batch, Dictionary, Domain, MemoryCopy, MemoryLevel, Name,
    ProcessId, Region, RegionKind, Span,
};

use crate::checks::{Clocks, LaunchAudit, Timeline};
use crate::stacks::Frame;
use crate::{Group, Stats};

/// For each sorter.
pub(crate) const SORT_BYTES: usize = 24 << 20;

/// The queue of a copy.
pub(crate) const NO_QUEUE: u32 = u32::MAX;

/// A kernel or a copy, in the order in which it meets its call.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Work {
    pub correlation: Correlation,
    pub start: u64,
    pub end: u64,
    pub agent: AgentId,
    pub name: Name,
    pub queue: u32,
    /// A copy between two GPUs keeps both busy, and is launched once.
    pub is_second_half: u32,
}

/// Work in the order in which a GPU ran it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct OnGpu {
    pub gpu: u64,
    pub start: u64,
    pub end: u64,
    /// When its call began; 0 if unknown.
    pub launched_at: u64,
    pub process: ProcessId,
    pub name: Name,
    pub queue: u32,
    /// Of its call; [`NO_THREAD`] if unknown.
    pub thread: u32,
}

pub(crate) const NO_THREAD: u32 = u32::MAX;

#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    pub stats: Stats,
    pub symbol: Name,
    pub bytes: u64,
    /// How many events have a size, and their time.
    pub sized: u64,
    pub sized_ns: u64,
}

impl Tally {
    fn add_size(&mut self, bytes: u64, span: Span) {
        self.bytes = self.bytes.saturating_add(bytes);
        self.sized += 1;
        self.sized_ns = self.sized_ns.saturating_add(span.end - span.start);
    }
}

pub(crate) struct Collector {
    pub tallies: HashMap<(ProcessId, Group, Name), Tally>,
    pub work: Sorter<Work>,
    /// The finished regions, other than stack frames.
    pub calls: Sorter<HostEvent>,
    pub markers: Sorter<Range>,
    pub frames: Sorter<Frame>,
    /// By process.
    pub clocks: Vec<Clocks>,
    pub audit: LaunchAudit,
    /// A filter leaves out kernels, so their launches prove nothing.
    pub hides_kernels: bool,
    /// How many events never ended, and one of their names.
    pub unfinished: (u64, Name),
    domains: HashMap<Name, Domain>,
}

impl Default for Collector {
    fn default() -> Self {
        Self {
            tallies: HashMap::default(),
            work: Sorter::new(SORT_BYTES),
            calls: Sorter::new(SORT_BYTES),
            markers: Sorter::new(SORT_BYTES / 2),
            frames: Sorter::new(SORT_BYTES / 2),
            clocks: Vec::new(),
            audit: LaunchAudit::default(),
            hides_kernels: false,
            unfinished: (0, Name::default()),
            domains: HashMap::default(),
        }
    }
}

impl Collector {
    pub fn push(&mut self, batch: &Batch, dictionary: &Dictionary) -> io::Result<()> {
        self.clocks.resize(dictionary.processes.count(), Clocks::default());
        self.audit.push(batch, dictionary)?;
        for sample in &batch.samples {
            let clocks = &mut self.clocks[usize::from(dictionary.counters[sample.counter].process)];
            clocks.add(Timeline::Readings, Span { start: sample.time, end: sample.time });
        }
        for dispatch in &batch.dispatches {
            let kernel = &dictionary.kernels[dispatch.kernel];
            if let Some(tally) =
                self.count(dispatch.process, Group::Kernels, kernel.name, dispatch.span)
            {
                tally.symbol = kernel.symbol;
                self.work.push(Work {
                    correlation: Correlation::new(dispatch.process, dispatch.correlation),
                    start: dispatch.span.start,
                    end: dispatch.span.end,
                    agent: dispatch.agent,
                    name: kernel.name,
                    queue: dispatch.queue.0,
                    is_second_half: 0,
                })?;
            }
        }
        batch.regions.iter().try_for_each(|region| self.push_region(region, dictionary))?;
        batch.copies.iter().try_for_each(|copy| self.push_copy(copy, dictionary))?;
        let mut operations = [None; 4];
        for allocation in &batch.allocations {
            let group = if allocation.level == MemoryLevel::Scratch {
                Group::Scratch
            } else {
                Group::Allocations
            };
            let name = *operations[allocation.kind as usize]
                .get_or_insert_with(|| dictionary.name(operation(allocation.kind)));
            if let Some(tally) = self.count(allocation.process, group, name, allocation.span)
                && allocation.bytes > 0
            {
                tally.add_size(allocation.bytes, allocation.span);
            }
        }
        Ok(())
    }

    /// `None` if the event is unfinished.
    #[inline]
    fn count(
        &mut self,
        process: ProcessId,
        group: Group,
        name: Name,
        span: Span,
    ) -> Option<&mut Tally> {
        let Some(duration) = span.duration() else {
            self.unfinished = (self.unfinished.0 + 1, name);
            return None;
        };
        let timeline = match group {
            Group::Kernels | Group::Copies => Timeline::GpuWork,
            Group::Regions(Domain::Marker) => Timeline::Markers,
            Group::Regions(Domain::Other) => Timeline::HostRanges,
            Group::Regions(_) | Group::Allocations | Group::Scratch => Timeline::Calls,
        };
        self.clocks[usize::from(process)].add(timeline, span);
        let tally = self.tallies.entry((process, group, name)).or_default();
        tally.stats.add(duration);
        Some(tally)
    }

    fn push_region(&mut self, region: &Region, dictionary: &Dictionary) -> io::Result<()> {
        let domain = match region.kind {
            RegionKind::Frame => {
                self.clocks[usize::from(region.process)].add(Timeline::Stacks, region.span);
                return Frame::of(region).map_or(Ok(()), |frame| self.frames.push(frame));
            }
            RegionKind::Marker => Domain::Marker,
            RegionKind::Host => Domain::Other,
            _ => *self
                .domains
                .entry(region.category)
                .or_insert_with(|| Domain::of(dictionary.text(region.category))),
        };
        if self.count(region.process, Group::Regions(domain), region.name, region.span).is_none() {
            return Ok(());
        }
        if region.kind == RegionKind::Marker {
            self.markers.push(Range::new(region))?;
        }
        self.calls.push(HostEvent::new(region, domain))
    }

    fn push_copy(&mut self, copy: &MemoryCopy, dictionary: &Dictionary) -> io::Result<()> {
        let Some(tally) = self.count(copy.process, Group::Copies, copy.name, copy.span) else {
            return Ok(());
        };
        if let Some(bytes) = copy.bytes {
            tally.add_size(bytes, copy.span);
        }
        let ends =
            [copy.destination, copy.source.filter(|&source| Some(source) != copy.destination)];
        let gpus = ends
            .into_iter()
            .flatten()
            .filter(|&agent| dictionary.agents[agent].kind == AgentKind::Gpu);
        for (is_second_half, agent) in (0..).zip(gpus) {
            let Span { start, end } = copy.span;
            self.work.push(Work {
                correlation: Correlation::new(copy.process, copy.correlation),
                start,
                end,
                agent,
                name: copy.name,
                queue: NO_QUEUE,
                is_second_half,
            })?;
        }
        Ok(())
    }
}

fn operation(kind: AllocationKind) -> &'static str {
    ["ALLOC", "FREE", "REALLOC", "RECLAIM"][kind as usize]
}
