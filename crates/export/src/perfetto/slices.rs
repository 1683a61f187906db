//! Slices wait here, on disk if need be, until they can be written in order of time.

use std::io::{self, Write};

use bytemuck::{Pod, Zeroable};
use gfxprof_attribution::{Correlated, Correlation, LauncherKind, Launchers};
use gfxprof_base::{Progress, Sorted, Sorter, Spill};
use gfxprof_model::Span;

use super::lanes::{Lanes, UNFINISHED};
use super::proto::{Message, event};
use super::tracks::Tracks;

const SORT_BYTES: usize = 16 << 20;
/// The fields of slices are stored in blocks of about this size, of which some stay cached.
const BLOCK_BYTES: usize = 32 << 10;
const CACHED_BLOCKS: usize = 256;
const OUTPUT_BYTES: usize = 256 << 10;
const OFFSET_BITS: u32 = 16;
const ADDRESS_BITS: u32 = 48;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
struct Slice {
    start: u64,
    inverted_end: u64,
    /// From the top: its depth in a call stack, then the block and the offset of its fields.
    id: u64,
    track: u32,
    length: u32,
}

/// A slice's part in flows.
#[derive(Clone, Copy)]
pub enum Link {
    None,
    Call(Correlation),
    Work(Correlation),
}

/// A call, where flows start.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
struct FlowStart {
    correlation: Correlation,
    start: u64,
    slice: u64,
}

impl Correlated for FlowStart {
    fn correlation(&self) -> Correlation {
        self.correlation
    }

    fn launcher_kind(&self) -> Option<LauncherKind> {
        Some(LauncherKind::Call)
    }

    fn start(&self) -> u64 {
        self.start
    }
}

/// A kernel or a copy, where a flow ends.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
struct FlowEnd {
    correlation: Correlation,
    flow: u64,
}

/// A block is cached on its second miss in a row. If events came in no order, each is read alone.
#[derive(Clone)]
struct Slot {
    block: usize,
    missed: usize,
    bytes: Vec<u8>,
}

pub struct Slices {
    slices: Sorter<Slice>,
    count: u64,
    block: Message,
    /// The offset and length of each full block.
    blocks: Vec<(u64, usize)>,
    spill: Spill,
    calls: Sorter<FlowStart>,
    work: Sorter<FlowEnd>,
}

impl Slices {
    pub fn new() -> Self {
        Self {
            slices: Sorter::new(SORT_BYTES),
            count: 0,
            block: Message::default(),
            blocks: Vec::new(),
            spill: Spill::new(SORT_BYTES),
            calls: Sorter::new(SORT_BYTES / 2),
            work: Sorter::new(SORT_BYTES / 2),
        }
    }

    /// `fill` writes the fields of the slice's first event.
    #[inline]
    pub fn push(
        &mut self,
        track: u32,
        span: Span,
        depth: u16,
        link: Link,
        fill: impl FnOnce(&mut Message),
    ) -> io::Result<()> {
        let offset = self.block.0.len();
        let id = u64::from(depth) << ADDRESS_BITS
            | (self.blocks.len() as u64) << OFFSET_BITS
            | offset as u64;
        self.count += 1;
        fill(&mut self.block);
        match link {
            Link::Call(correlation) if correlation.is_known() => {
                self.calls.push(FlowStart { correlation, start: span.start, slice: id })?
            }
            Link::Work(correlation) if correlation.is_known() => {
                self.block.fixed(event::TERMINATING_FLOW, self.count);
                self.work.push(FlowEnd { correlation, flow: self.count })?;
            }
            _ => {}
        }
        let (end, length) =
            (span.duration().map_or(UNFINISHED, |_| span.end), self.block.0.len() - offset);
        self.slices.push(Slice {
            start: span.start,
            inverted_end: !end,
            id,
            track,
            length: length as u32,
        })?;
        if self.block.0.len() >= BLOCK_BYTES {
            self.store_block()?;
        }
        Ok(())
    }

    fn store_block(&mut self) -> io::Result<()> {
        self.blocks.push((self.spill.append(&self.block.0)?, self.block.0.len()));
        self.block.0.clear();
        Ok(())
    }

    pub fn write(
        mut self,
        tracks: &mut Tracks,
        file: &mut impl Write,
        progress: &Progress,
    ) -> io::Result<()> {
        progress.begin("Writing the timeline", self.count);
        self.store_block()?;
        let (slices, flows) =
            (self.slices.finish(), flows(self.calls.finish(), self.work.finish())?);
        let (mut slices, mut flows) = (slices.read()?, flows.read()?);
        let (mut lanes, mut out, mut written) = (Lanes::default(), Message::default(), 0);
        let (mut cache, mut buffer) = (
            vec![Slot { block: usize::MAX, missed: usize::MAX, bytes: Vec::new() }; CACHED_BLOCKS],
            Vec::new(),
        );
        // The flows of all calls that start at one time, by id.
        let mut starting: Vec<[u64; 3]> = Vec::new();
        while let Some(Slice { start, inverted_end, id, track, length }) = slices.pop()? {
            let block = ((id % (1 << ADDRESS_BITS)) >> OFFSET_BITS) as usize;
            let (slot, (offset, block_length)) =
                (&mut cache[block % CACHED_BLOCKS], self.blocks[block]);
            let at = id as usize % (1 << OFFSET_BITS);
            if slot.block != block && std::mem::replace(&mut slot.missed, block) == block {
                self.spill.read(offset, block_length, &mut buffer)?.clone_into(&mut slot.bytes);
                slot.block = block;
            }
            let fields = match slot.block == block {
                true => &slot.bytes[at..][..length as usize],
                false => self.spill.read(offset + at as u64, length as usize, &mut buffer)?,
            };
            if starting.first().is_some_and(|flow| flow[0] < start) {
                starting.clear();
            }
            while let Some(flow) = flows.pop_if(|flow| flow[0] == start)? {
                starting.push(flow);
            }
            let own = &starting[starting.partition_point(|flow| flow[1] < id)..];

            let lane = lanes.open(track, start, !inverted_end, tracks, &mut out);
            let kind = if start == !inverted_end { event::INSTANT } else { event::BEGIN };
            out.event(start, kind, lane, |message| {
                message.0.extend_from_slice(fields);
                for flow in own.iter().take_while(|flow| flow[1] == id) {
                    message.fixed(event::FLOW, flow[2]);
                }
            });
            written += 1;
            if out.0.len() > OUTPUT_BYTES {
                file.write_all(&out.0)?;
                out.0.clear();
                progress.advance(std::mem::take(&mut written));
            }
        }
        lanes.close_until(u64::MAX, &mut out);
        file.write_all(&out.0)
    }
}

/// The start and id of a call, for each flow that leaves it. A graph launch has one flow for each kernel.
fn flows(calls: Sorted<FlowStart>, work: Sorted<FlowEnd>) -> io::Result<Sorted<[u64; 3]>> {
    let mut flows = Sorter::new(SORT_BYTES / 2);
    let (mut work, mut launchers) = (work.read()?, Launchers::new(&calls)?);
    while let Some(end) = work.pop()? {
        if let Some(call) = launchers.find(end.correlation)? {
            flows.push([call.start, call.slice, end.flow])?;
        }
    }
    Ok(flows.finish())
}
