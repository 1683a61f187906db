//! Chrome's trace-event JSON, in the vocabulary of the PyTorch profiler.

mod text;
mod tracks;

use std::io::{self, Write};

use gfxprof_base::{Draft, Drafts};
use gfxprof_import::Result;
use gfxprof_model::{
    AgentId, AgentKind, Allocation, Argument, Batch, CounterValue, Dispatch, Domain, MemoryCopy,
    ProcessId, QueueId, Region, RegionKind, Sample, Span, StreamId,
};

pub use text::JsonText;

use crate::writer::{Context, Writer};
use gfxprof_model::labels::{Memo, copy_gpu, known, operation, take_owned};
use text::{Append, quoted};
use tracks::{Track, Tracks};

const HEAD: &str = r#"{"schemaVersion":1,"displayTimeUnit":"ns","baseTimeNanoseconds":0,"traceEvents":[
{"ph":"M","name":"trace_writer","pid":0,"tid":0,"args":{"name":"gfxprof"}}"#;

pub struct Chrome<'a> {
    context: Context<'a>,
    file: Draft,
    out: String,
    text: JsonText<'a>,
    tracks: Tracks<'a>,
    counters: Memo<String>,
    /// By a region's category.
    is_hip: Memo<bool>,
    /// By a call's name: whether it starts work on a GPU, and so a flow.
    launches: Memo<bool>,
}

/// Writes an event up to the members of its `args`, each of which follows a comma. Returns where those start.
#[must_use]
fn open_event(
    out: &mut String,
    category: &str,
    name: &str,
    place: &str,
    span: Span,
    correlation: Option<u64>,
) -> usize {
    out.raw(if span.duration().is_some() {
        ",\n{\"ph\":\"X\",\"cat\":"
    } else {
        ",\n{\"ph\":\"B\",\"cat\":"
    });
    out.raw(category).raw(",\"name\":").raw(name).raw(place).micros(",\"ts\":", span.start);
    if let Some(duration) = span.duration() {
        out.micros(",\"dur\":", duration);
    }
    out.raw(",\"args\":");
    let args = out.len();
    out.optional(",\"correlation\":", correlation);
    args
}

fn close_event(out: &mut String, args: usize) {
    if out.len() == args {
        out.raw("{}}");
    } else {
        out.replace_range(args..=args, "{");
        out.raw("}}");
    }
}

const FLOW_START: &str = ",\n{\"ph\":\"s\",\"id\":";
const FLOW_END: &str = ",\n{\"ph\":\"f\",\"bp\":\"e\",\"id\":";

fn flow(out: &mut String, phase: &str, place: &str, time: u64, correlation: Option<u64>) {
    if let Some(id) = correlation {
        out.number(phase, id)
            .raw(place)
            .micros(",\"ts\":", time)
            .raw(",\"cat\":\"ac2g\",\"name\":\"ac2g\"}");
    }
}

impl<'a> Chrome<'a> {
    pub fn new(context: Context<'a>, drafts: &mut Drafts) -> io::Result<Self> {
        let (counters, is_hip, launches) = Default::default();
        let file = drafts.create(&context.path("results.json"))?;
        let (text, tracks) = (JsonText::new(context.dictionary), Tracks::new(context));
        Ok(Self { context, file, out: HEAD.into(), text, tracks, counters, is_hip, launches })
    }

    /// The track for work on a GPU, and its stream's number, for which the queue's stands in.
    fn gpu_track(
        &self,
        process: ProcessId,
        agent: Option<AgentId>,
        queue: Option<QueueId>,
        stream: Option<StreamId>,
    ) -> (Track, Option<u64>) {
        let Context { dictionary, options, .. } = self.context;
        let track = match (stream, queue) {
            (Some(stream), _) if !options.group_by_queue => Track::Stream(process, agent, stream),
            (_, Some(queue)) => Track::Queue(process, agent, queue),
            (_, None) => Track::Copies(process, agent),
        };
        let number = stream.map(|stream| dictionary.streams[stream].number);
        (track, number.or(queue.map(|queue| dictionary.queues[queue].number)))
    }

    fn dispatch(&mut self, dispatch: &Dispatch, values: &[CounterValue]) {
        let &Dispatch { process, agent, span, grid, workgroup, .. } = dispatch;
        let dictionary = self.context.dictionary;
        let kernel = &dictionary.kernels[dispatch.kernel];
        let (track, stream) =
            self.gpu_track(process, Some(agent), Some(dispatch.queue), dispatch.stream);
        let (device, correlation) = (
            self.tracks.device(Some(agent)),
            self.tracks.correlation(process, dispatch.correlation),
        );
        let (out, place) = (&mut self.out, self.tracks.place(track));
        let args =
            open_event(out, "\"kernel\"", self.text.name(kernel.name), place, span, correlation);
        out.optional(",\"device\":", device).optional(",\"stream\":", stream);
        out.number(",\"queue\":", dictionary.queues[dispatch.queue].number)
            .number(",\"dispatch id\":", dispatch.id);
        if !workgroup.contains(&0) {
            // PyTorch counts a grid in workgroups.
            let groups = [0, 1, 2].map(|axis| grid[axis].div_ceil(workgroup[axis]));
            out.triple(",\"grid\":", groups).triple(",\"block\":", workgroup);
        }
        out.optional(",\"shared memory\":", known(dispatch.lds.into()));
        out.optional(",\"scratch\":", known(dispatch.scratch.into()));
        out.optional(",\"registers per thread\":", known(kernel.vgprs.into()));
        out.optional(",\"graph id\":", known(dispatch.graph_exec.into()));
        out.optional(",\"graph node id\":", known(dispatch.graph_node.into()));
        for &CounterValue { counter, value, .. } in values {
            let name = self.counters.get(counter, || quoted(&dictionary.counters[counter].name));
            out.raw(",").raw(name).raw(":").raw(&serde_json::Value::from(value).to_string());
        }
        close_event(out, args);
        flow(out, FLOW_END, place, span.start, correlation);
    }

    fn region(&mut self, region: &Region, batch: &Batch, arguments: &[Argument]) {
        let &Region { span, name, category, thread, .. } = region;
        let dictionary = self.context.dictionary;
        let is_hip =
            *self.is_hip.get(category, || Domain::of(dictionary.text(category)) == Domain::Hip);
        let recorded;
        let category = match region.kind {
            RegionKind::Api if is_hip => "\"cuda_runtime\"",
            RegionKind::Marker => "\"user_annotation\"",
            _ => {
                recorded = self.text.name(category).to_owned();
                &recorded
            }
        };
        let track = if region.kind == RegionKind::Frame {
            Track::Stack(thread)
        } else {
            Track::Thread(thread)
        };
        let correlation = self.tracks.correlation(region.process, region.correlation);
        let (out, place) = (&mut self.out, self.tracks.place(track));
        let args = open_event(out, category, self.text.name(name), place, span, correlation);
        let own =
            arguments.iter().filter(|argument| dictionary.text(argument.name) != "correlation");
        self.text.arguments(out, batch, own);
        close_event(out, args);
        let launches = || {
            ["Launch", "Memcpy", "Memset"].iter().any(|verb| dictionary.text(name).contains(verb))
        };
        if region.kind == RegionKind::Api && *self.launches.get(name, launches) {
            flow(out, FLOW_START, place, span.start, correlation);
        }
    }

    fn copy(&mut self, copy: &MemoryCopy) {
        let dictionary = self.context.dictionary;
        let agent = copy_gpu(copy, dictionary);
        let [source, destination] = [copy.source, copy.destination].map(|end| {
            self.tracks.device(end.filter(|&end| dictionary.agents[end].kind == AgentKind::Gpu))
        });
        let (track, stream) = self.gpu_track(copy.process, agent, copy.queue, copy.stream);
        let (device, correlation) =
            (self.tracks.device(agent), self.tracks.correlation(copy.process, copy.correlation));
        let (out, place, name) =
            (&mut self.out, self.tracks.place(track), self.text.name(copy.name));
        let category = if name.contains("Memset") { "\"gpu_memset\"" } else { "\"gpu_memcpy\"" };
        let args = open_event(out, category, name, place, copy.span, correlation);
        out.optional(",\"device\":", device).optional(",\"stream\":", stream);
        out.optional(",\"source device\":", source)
            .optional(",\"destination device\":", destination);
        out.optional(",\"bytes\":", copy.bytes);
        close_event(out, args);
        flow(out, FLOW_END, place, copy.span.start, correlation);
    }

    fn allocation(&mut self, allocation: &Allocation) {
        let &Allocation { process, span, .. } = allocation;
        let (device, correlation) = (
            self.tracks.device(allocation.agent),
            self.tracks.correlation(process, allocation.correlation),
        );
        let (name, place) =
            (quoted(operation(allocation)), self.tracks.place(Track::Allocations(process)));
        let args =
            open_event(&mut self.out, "\"memory_allocation\"", &name, place, span, correlation);
        self.out.optional(",\"device\":", device).number(",\"bytes\":", allocation.bytes);
        self.out.number(",\"address\":", allocation.address);
        close_event(&mut self.out, args);
    }

    fn sample(&mut self, sample: &Sample) {
        let counter = &self.context.dictionary.counters[sample.counter];
        let pid = self.tracks.group(counter.process, counter.agent).0;
        self.out
            .raw(",\n{\"ph\":\"C\",\"name\":")
            .raw(self.counters.get(sample.counter, || quoted(&counter.name)));
        self.out.number(",\"pid\":", pid).micros(",\"tid\":0,\"ts\":", sample.time);
        self.out
            .raw(",\"args\":{\"value\":")
            .raw(&serde_json::Value::from(sample.value).to_string())
            .raw("}}");
    }
}

impl Writer for Chrome<'_> {
    fn write(&mut self, batch: &Batch, _: &mut Drafts) -> Result<()> {
        let (mut values, mut arguments) = (&batch.counter_values[..], &batch.arguments[..]);
        for (index, region) in batch.regions.iter().enumerate() {
            self.region(
                region,
                batch,
                take_owned(&mut arguments, index, |argument| argument.region),
            );
        }
        for (index, dispatch) in batch.dispatches.iter().enumerate() {
            self.dispatch(dispatch, take_owned(&mut values, index, |value| value.dispatch));
        }
        batch.copies.iter().for_each(|copy| self.copy(copy));
        batch.allocations.iter().for_each(|allocation| self.allocation(allocation));
        batch.samples.iter().for_each(|sample| self.sample(sample));
        self.file.write_all(self.out.as_bytes())?;
        self.out.clear();
        Ok(())
    }

    fn finish(mut self: Box<Self>, _: &mut Drafts) -> Result<()> {
        let common = self.tracks.finish();
        self.out.raw(&self.tracks.metadata).raw("\n]").raw(&common).raw("}\n");
        Ok(self.file.write_all(self.out.as_bytes())?)
    }
}
