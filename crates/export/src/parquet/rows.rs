//! The columns of each table, each beside its value.

use gfxprof_model::labels::{known, operation};
use gfxprof_model::{
    AgentId, Allocation, Dispatch, MemoryCopy, ProcessId, QueueId, Region, RegionKind, Sample,
    Span, StreamId, ThreadId,
};

use super::{Column, Kind, Value};
use crate::writer::Context;

/// One row's values. A table's first row also names the columns.
pub struct Row<'a> {
    context: Context<'a>,
    pub values: Vec<Value<'a>>,
    pub columns: Option<Vec<Column>>,
}

impl<'a> Row<'a> {
    pub fn new(context: Context<'a>) -> Self {
        Self { context, values: Vec::new(), columns: None }
    }

    #[inline]
    pub fn put(&mut self, name: &str, kind: Kind, value: impl Into<Value<'a>>) {
        self.values.push(value.into());
        if let Some(columns) = &mut self.columns {
            columns.push(Column::new(name, kind));
        }
    }

    #[inline]
    fn integer(&mut self, name: &str, value: impl Into<Value<'a>>) {
        self.put(name, Kind::Integer, value);
    }

    #[inline]
    fn text(&mut self, name: &str, text: &'a str) {
        self.put(name, Kind::Text, (!text.is_empty()).then_some(text));
    }

    fn origin(&mut self, id: ProcessId, thread: Option<ThreadId>) {
        let dictionary = self.context.dictionary;
        let process = &dictionary.processes[id];
        self.integer("process", id.0);
        self.integer("pid", known(process.pid));
        self.integer("tid", thread.and_then(|thread| known(dictionary.threads[thread].tid)));
    }

    fn timing(&mut self, span: Span, correlation: u64) {
        self.integer("start_ns", span.start);
        self.integer("end_ns", (span.end != 0 || span.start == 0).then_some(span.end));
        self.integer("duration_ns", span.duration());
        self.integer("correlation_id", known(correlation));
    }

    fn agent(&mut self, name: &str, agent: Option<AgentId>) {
        self.integer(name, self.context.agent_number(agent));
    }

    fn lane(&mut self, queue: Option<QueueId>, stream: Option<StreamId>) {
        let dictionary = self.context.dictionary;
        self.integer("queue", queue.map(|queue| dictionary.queues[queue].number));
        self.integer("stream", stream.map(|stream| dictionary.streams[stream].number));
    }

    pub fn process(&mut self, (id, rank): (ProcessId, u32)) {
        let process = &self.context.dictionary.processes[id];
        self.integer("process", id.0);
        self.integer("pid", known(process.pid));
        self.integer("rank", rank);
        self.text("host", &process.host);
        self.text("command", &process.command);
        self.put("source", Kind::Text, process.source.to_str());
    }

    pub fn dispatch(&mut self, dispatch: &Dispatch) {
        let dictionary = self.context.dictionary;
        let kernel = &dictionary.kernels[dispatch.kernel];
        self.text("name", dictionary.text(kernel.name));
        self.timing(dispatch.span, dispatch.correlation);
        self.integer("dispatch_id", dispatch.id);
        self.origin(dispatch.process, dispatch.thread);
        self.agent("agent", Some(dispatch.agent));
        self.lane(Some(dispatch.queue), dispatch.stream);
        let axes = ["grid_x", "grid_y", "grid_z", "workgroup_x", "workgroup_y", "workgroup_z"];
        for (name, &size) in axes.iter().zip([dispatch.grid, dispatch.workgroup].as_flattened()) {
            self.integer(name, known(size.into()));
        }
        self.integer("lds_bytes", dispatch.lds);
        self.integer("scratch_bytes", dispatch.scratch);
        let has_registers = kernel.vgprs != 0 || kernel.sgprs != 0;
        self.integer("vgprs", has_registers.then_some(kernel.vgprs));
        self.integer("accum_vgprs", has_registers.then_some(kernel.accum_vgprs));
        self.integer("sgprs", has_registers.then_some(kernel.sgprs));
        self.integer("graph_exec", known(dispatch.graph_exec.into()));
        self.integer("graph_node", (dispatch.graph_exec != 0).then_some(dispatch.graph_node));
    }

    pub fn region(&mut self, region: &Region, arguments: &'a str) {
        let dictionary = self.context.dictionary;
        self.text("name", dictionary.text(region.name));
        self.timing(region.span, region.correlation);
        self.integer("parent_correlation_id", known(region.parent));
        self.origin(region.process, Some(region.thread));
        self.text("kind", ["api", "marker", "host", "frame"][region.kind as usize]);
        self.text("category", dictionary.text(region.category));
        self.integer(
            "depth",
            (region.kind == RegionKind::Frame).then_some(u32::from(region.depth)),
        );
        self.text("arguments", arguments);
    }

    pub fn copy(&mut self, copy: &MemoryCopy) {
        self.text("name", self.context.dictionary.text(copy.name));
        self.timing(copy.span, copy.correlation);
        self.origin(copy.process, copy.thread);
        self.integer("bytes", copy.bytes);
        self.agent("source_agent", copy.source);
        self.agent("destination_agent", copy.destination);
        self.integer("source_address", known(copy.source_address));
        self.integer("destination_address", known(copy.destination_address));
        self.lane(copy.queue, copy.stream);
    }

    pub fn allocation(&mut self, allocation: &Allocation) {
        self.text("name", operation(allocation));
        self.timing(allocation.span, allocation.correlation);
        self.origin(allocation.process, allocation.thread);
        self.integer("bytes", allocation.bytes);
        self.agent("agent", allocation.agent);
        self.integer("address", known(allocation.address));
        self.lane(allocation.queue, allocation.stream);
    }

    pub fn sample(&mut self, sample: &Sample) {
        let dictionary = self.context.dictionary;
        let counter = &dictionary.counters[sample.counter];
        self.text("name", &counter.name);
        self.integer("time_ns", sample.time);
        self.put("value", Kind::Float, sample.value);
        self.text("unit", &counter.unit);
        self.text("category", dictionary.text(sample.category));
        self.origin(counter.process, sample.thread);
        self.agent("agent", counter.agent);
    }
}
