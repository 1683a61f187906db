//! Perfetto's track-event protobuf. Times are written as recorded.

mod fields;
mod lanes;
mod proto;
mod slices;
mod tracks;

use std::collections::BTreeMap;
use std::io::{self, Write};

use gfxprof_attribution::Correlation;
use gfxprof_base::{Draft, Drafts, NoticeCode};
use gfxprof_import::Result;
use gfxprof_model::labels::{Memo, copy_gpu, known, operation, take_owned};
use gfxprof_model::{
    AgentId, AgentKind, Allocation, Argument, Batch, CounterValue, Dispatch, MemoryCopy, Name,
    ProcessId, QueueId, Region, RegionKind, Span, StreamId,
};

use crate::writer::{Context, Writer};
use fields::{Fields, Key, Strings};
use proto::Message;
use slices::{Link, Slices};
use tracks::{Track, Tracks};

pub struct Perfetto<'a> {
    context: Context<'a>,
    file: Draft,
    /// Descriptors, strings and counter values, which need no order and go straight to the file.
    out: Message,
    tracks: Tracks<'a>,
    strings: Strings<'a>,
    slices: Slices,
    kernel_category: Name,
    copy_category: Name,
    allocation_category: Name,
    counter_names: Memo<Name>,
    /// By counter track: the run of dispatches whose values it last showed.
    shown: BTreeMap<u32, Span>,
    unfinished: u64,
}

impl<'a> Perfetto<'a> {
    pub fn new(context: Context<'a>, drafts: &mut Drafts) -> io::Result<Self> {
        let mut out = Message::trace();
        Ok(Self {
            context,
            file: drafts.create(&context.path("results.pftrace"))?,
            tracks: Tracks::new(context),
            strings: Strings::new(context.dictionary, &mut out),
            out,
            slices: Slices::new(),
            kernel_category: context.dictionary.name("kernel_dispatch"),
            copy_category: context.dictionary.name("memory_copy"),
            allocation_category: context.dictionary.name("memory_allocation"),
            counter_names: Memo::default(),
            shown: BTreeMap::new(),
            unfinished: 0,
        })
    }

    #[inline]
    fn slice(
        &mut self,
        track: Track,
        span: Span,
        depth: u16,
        link: Link,
        fill: impl FnOnce(&mut Fields),
    ) -> io::Result<()> {
        self.unfinished += u64::from(span.duration().is_none());
        let track = self.tracks.uuid(track, &mut self.out);
        self.slices.push(track, span, depth, link, |slice| {
            fill(&mut Fields { slice, strings: &mut self.strings, out: &mut self.out });
        })
    }

    /// Shows `value` for as long as a dispatch runs. The drop to 0 waits, lest it cut short a dispatch that overlaps.
    fn show_counter(&mut self, track: Track, span: Span, value: f64) {
        let track = self.tracks.uuid(track, &mut self.out);
        let shown = self.shown.entry(track).or_insert(span);
        if (shown.start..=shown.end).contains(&span.start) {
            shown.end = shown.end.max(span.end);
        } else {
            self.out.release_counter(track, std::mem::replace(shown, span));
        }
        self.out.counter(track, span.start, value);
    }

    fn gpu_track(
        &self,
        process: ProcessId,
        agent: Option<AgentId>,
        queue: Option<QueueId>,
        stream: Option<StreamId>,
    ) -> Track {
        match (stream, queue) {
            (Some(stream), _) if !self.context.options.group_by_queue => {
                Track::Stream(agent, stream)
            }
            (_, Some(queue)) => Track::Queue(agent, queue),
            (_, None) => Track::Copies(process, agent),
        }
    }

    fn dispatch(&mut self, dispatch: &Dispatch, values: &[CounterValue]) -> io::Result<()> {
        let &Dispatch { process, agent, queue, stream, span, correlation, grid, workgroup, .. } =
            dispatch;
        let (dictionary, category) = (self.context.dictionary, self.kernel_category);
        let mut counters = Vec::with_capacity(values.len());
        for &CounterValue { counter, value, .. } in values {
            self.show_counter(Track::Counter(counter, Some(agent), None, category), span, value);
            let name = self
                .counter_names
                .get(counter, || dictionary.name(&dictionary.counters[counter].name));
            counters.push((*name, value));
        }
        let kernel = &dictionary.kernels[dispatch.kernel];
        let track = self.gpu_track(process, Some(agent), Some(queue), stream);
        self.slice(track, span, 0, Link::Work(Correlation::new(process, correlation)), |fields| {
            fields.head(category, kernel.name, span, correlation);
            fields.number(Key::Dispatch, Some(dispatch.id));
            fields.number(Key::Queue, Some(dictionary.queues[queue].number));
            fields.number(Key::Stream, stream.map(|stream| dictionary.streams[stream].number));
            let sizes = [
                (Key::GridX, grid[0]),
                (Key::GridY, grid[1]),
                (Key::GridZ, grid[2]),
                (Key::WorkgroupX, workgroup[0]),
                (Key::WorkgroupY, workgroup[1]),
                (Key::WorkgroupZ, workgroup[2]),
                (Key::Lds, dispatch.lds),
                (Key::Scratch, dispatch.scratch),
                (Key::Vgprs, kernel.vgprs),
                (Key::AccumVgprs, kernel.accum_vgprs),
                (Key::Sgprs, kernel.sgprs),
                (Key::GraphExec, dispatch.graph_exec),
                (Key::GraphNode, dispatch.graph_node),
            ];
            sizes.into_iter().for_each(|(key, size)| fields.number(key, known(size.into())));
            counters.into_iter().for_each(|(name, value)| fields.float(name, value));
        })
    }

    fn region(&mut self, region: &Region, batch: &Batch, arguments: &[Argument]) -> io::Result<()> {
        let (track, link) = match region.kind {
            RegionKind::Frame => (Track::Stack(region.thread), Link::None),
            RegionKind::Api => (
                Track::Thread(region.thread),
                Link::Call(Correlation::new(region.process, region.correlation)),
            ),
            _ => (Track::Thread(region.thread), Link::None),
        };
        // A marker holds a call with the very same span.
        let depth = if region.kind == RegionKind::Api { 1 } else { region.depth };
        self.slice(track, region.span, depth, link, |fields| {
            fields.head(region.category, region.name, region.span, region.correlation);
            arguments
                .iter()
                .for_each(|argument| fields.text(argument.name, batch.value_of(argument)));
        })
    }

    fn copy(&mut self, copy: &MemoryCopy) -> io::Result<()> {
        let (context, category) = (self.context, self.copy_category);
        let track = self.gpu_track(
            copy.process,
            copy_gpu(copy, context.dictionary),
            copy.queue,
            copy.stream,
        );
        self.slice(
            track,
            copy.span,
            0,
            Link::Work(Correlation::new(copy.process, copy.correlation)),
            |fields| {
                fields.head(category, copy.name, copy.span, copy.correlation);
                fields.number(Key::Bytes, copy.bytes);
                fields.number(Key::Source, context.agent_number(copy.source));
                fields.number(Key::Destination, context.agent_number(copy.destination));
            },
        )
    }

    fn allocation(&mut self, allocation: &Allocation) -> io::Result<()> {
        let (context, category) = (self.context, self.allocation_category);
        self.slice(
            Track::Allocations(allocation.process),
            allocation.span,
            0,
            Link::None,
            |fields| {
                fields.head(
                    category,
                    context.dictionary.name(operation(allocation)),
                    allocation.span,
                    allocation.correlation,
                );
                fields.number(Key::Bytes, known(allocation.bytes));
                fields.number(Key::Agent, context.agent_number(allocation.agent));
                fields.number(Key::Address, known(allocation.address));
            },
        )
    }
}

impl Writer for Perfetto<'_> {
    fn write(&mut self, batch: &Batch, _: &mut Drafts) -> Result<()> {
        let mut arguments = &batch.arguments[..];
        for (index, region) in batch.regions.iter().enumerate() {
            self.region(
                region,
                batch,
                take_owned(&mut arguments, index, |argument| argument.region),
            )?;
        }
        let mut values = &batch.counter_values[..];
        for (index, dispatch) in batch.dispatches.iter().enumerate() {
            self.dispatch(dispatch, take_owned(&mut values, index, |value| value.dispatch))?;
        }
        batch.copies.iter().try_for_each(|copy| self.copy(copy))?;
        batch.allocations.iter().try_for_each(|allocation| self.allocation(allocation))?;
        for sample in &batch.samples {
            let agent = self.context.dictionary.counters[sample.counter].agent;
            // A GPU's readings do not belong to the thread that took them.
            let is_gpu = |agent| self.context.dictionary.agents[agent].kind == AgentKind::Gpu;
            let thread = if agent.is_some_and(is_gpu) { None } else { sample.thread };
            let track = self.tracks.uuid(
                Track::Counter(sample.counter, agent, thread, sample.category),
                &mut self.out,
            );
            self.out.counter(track, sample.time, sample.value);
        }
        self.file.write_all(&self.out.0)?;
        self.out.0.clear();
        Ok(())
    }

    fn finish(mut self: Box<Self>, _: &mut Drafts) -> Result<()> {
        if self.unfinished > 0 {
            let message = format!(
                "Events with no end after their start, which Perfetto shows as unfinished: {}.",
                self.unfinished
            );
            self.context.dictionary.notice(NoticeCode::PerfettoUnfinished, message);
        }
        self.shown.iter().for_each(|(&track, &span)| self.out.release_counter(track, span));
        self.file.write_all(&self.out.0)?;
        Ok(self.slices.write(&mut self.tracks, &mut self.file, self.context.progress)?)
    }
}
