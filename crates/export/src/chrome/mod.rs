//! Chrome's trace-event JSON, in the vocabulary of the PyTorch profiler.

mod rows;
mod text;

use std::io::{self, Write};

use gfxprof_base::{Draft, Drafts};
use gfxprof_import::Result;
use gfxprof_model::{
    AgentId, Allocation, Argument, Batch, CounterValue, Dispatch, Domain, MemoryCopy, ProcessId,
    QueueId, Region, RegionKind, Sample, Span, StreamId,
};

pub use text::JsonText;

use crate::convert::{Job, Writer};
use gfxprof_model::labels::{Memo, copy_gpu, known, operation, take_owned};
use rows::{Row, Rows};
use text::{Append, quoted};

const HEAD: &str = r#"{"schemaVersion":1,"displayTimeUnit":"ns","baseTimeNanoseconds":0,"traceEvents":[
{"ph":"M","name":"trace_writer","pid":0,"tid":0,"args":{"name":"gfxprof"}}"#;

pub struct Chrome<'a> {
    job: Job<'a>,
    file: Draft,
    out: String,
    text: JsonText<'a>,
    rows: Rows<'a>,
    counters: Memo<String>,
    /// By a region's category.
    is_hip: Memo<bool>,
    /// By a call's name: whether it starts work on a GPU, and so a flow.
    launches: Memo<bool>,
}

/// Writes an event up to its `args`, which are left open after a first member.
fn open_event(
    out: &mut String,
    category: &str,
    name: &str,
    place: &str,
    span: Span,
    correlation: Option<u64>,
) {
    out.raw(if span.duration().is_some() {
        ",\n{\"ph\":\"X\",\"cat\":"
    } else {
        ",\n{\"ph\":\"B\",\"cat\":"
    });
    out.raw(category).raw(",\"name\":").raw(name).raw(place).micros(",\"ts\":", span.start);
    if let Some(duration) = span.duration() {
        out.micros(",\"dur\":", duration);
    }
    out.number(",\"args\":{\"correlation\":", correlation.unwrap_or(0));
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
    pub fn new(job: Job<'a>, drafts: &mut Drafts) -> io::Result<Self> {
        let (counters, is_hip, launches) = Default::default();
        let file = drafts.create(&job.path("results.json"))?;
        let (text, rows) = (JsonText::new(job.dictionary), Rows::new(job));
        Ok(Self { job, file, out: HEAD.into(), text, rows, counters, is_hip, launches })
    }

    /// The row for work on a GPU, and its stream's number, for which the queue's stands in.
    fn gpu_row(
        &self,
        process: ProcessId,
        agent: Option<AgentId>,
        queue: Option<QueueId>,
        stream: Option<StreamId>,
    ) -> (Row, Option<u64>) {
        let Job { dictionary, options, .. } = self.job;
        let row = match (stream.filter(|_| !options.group_by_queue), queue) {
            (Some(stream), _) => Row::Stream(process, agent, stream),
            (None, Some(queue)) => Row::Queue(process, agent, queue),
            (None, None) => Row::Copies(process, agent),
        };
        let number = stream.map(|stream| dictionary.streams[stream].number);
        (row, number.or(queue.map(|queue| dictionary.queues[queue].number)))
    }

    fn dispatch(&mut self, dispatch: &Dispatch, values: &[CounterValue]) {
        let &Dispatch { process, agent, span, grid, workgroup, .. } = dispatch;
        let dictionary = self.job.dictionary;
        let kernel = &dictionary.kernels[dispatch.kernel];
        let (row, stream) =
            self.gpu_row(process, Some(agent), Some(dispatch.queue), dispatch.stream);
        let (device, correlation) = (
            self.job.agent_number(Some(agent)),
            self.rows.correlation(process, dispatch.correlation),
        );
        let (out, place) = (&mut self.out, self.rows.place(row));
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
        out.raw("}}");
        flow(out, FLOW_END, place, span.start, correlation);
    }

    fn region(&mut self, region: &Region, batch: &Batch, arguments: &[Argument]) {
        let &Region { span, name, category, thread, .. } = region;
        let dictionary = self.job.dictionary;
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
        let row =
            if region.kind == RegionKind::Frame { Row::Stack(thread) } else { Row::Thread(thread) };
        let correlation = self.rows.correlation(region.process, region.correlation);
        let (out, place) = (&mut self.out, self.rows.place(row));
        open_event(out, category, self.text.name(name), place, span, correlation);
        let own =
            arguments.iter().filter(|argument| dictionary.text(argument.name) != "correlation");
        self.text.arguments(out, batch, own);
        out.raw("}}");
        let launches = || {
            ["Launch", "Memcpy", "Memset"].iter().any(|verb| dictionary.text(name).contains(verb))
        };
        if region.kind == RegionKind::Api && *self.launches.get(name, launches) {
            flow(out, FLOW_START, place, span.start, correlation);
        }
    }

    fn copy(&mut self, copy: &MemoryCopy) {
        let agent = copy_gpu(copy, self.job.dictionary);
        let (row, stream) = self.gpu_row(copy.process, agent, copy.queue, copy.stream);
        let (device, correlation) =
            (self.job.agent_number(agent), self.rows.correlation(copy.process, copy.correlation));
        let (out, place, name) = (&mut self.out, self.rows.place(row), self.text.name(copy.name));
        let category = if name.contains("Memset") { "\"gpu_memset\"" } else { "\"gpu_memcpy\"" };
        open_event(out, category, name, place, copy.span, correlation);
        out.optional(",\"device\":", device).optional(",\"stream\":", stream);
        out.optional(",\"bytes\":", copy.bytes).raw("}}");
        flow(out, FLOW_END, place, copy.span.start, correlation);
    }

    fn allocation(&mut self, allocation: &Allocation) {
        let &Allocation { process, span, .. } = allocation;
        let (device, correlation) = (
            self.job.agent_number(allocation.agent),
            self.rows.correlation(process, allocation.correlation),
        );
        let (name, place) =
            (quoted(operation(allocation)), self.rows.place(Row::Allocations(process)));
        open_event(&mut self.out, "\"memory_allocation\"", &name, place, span, correlation);
        self.out.optional(",\"device\":", device).number(",\"bytes\":", allocation.bytes);
        self.out.number(",\"address\":", allocation.address).raw("}}");
    }

    fn sample(&mut self, sample: &Sample) {
        let counter = &self.job.dictionary.counters[sample.counter];
        let pid = self.rows.group(counter.process, counter.agent).0;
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
        self.out.raw(&self.rows.metadata).raw("\n]}\n");
        Ok(self.file.write_all(self.out.as_bytes())?)
    }
}
