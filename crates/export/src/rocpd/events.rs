//! A batch's events as rows.

use gfxprof_model::*;
use rusqlite::Connection;
use serde_json::json;

use super::rows::{Value, push};
use super::schema::Version;
use super::tables::{GPU_CATEGORIES, Tables};

const EVENT_COLUMNS: &str = "category_id stack_id parent_stack_id correlation_id extdata";
const COUNTER_COLUMNS: &str = "event_id pmc_id value";

/// Writes the events of one process.
pub(super) struct Events<'a, 'trace> {
    pub connection: &'a Connection,
    pub tables: &'a mut Tables<'trace>,
    pub batch: &'a Batch,
    /// The rows of the event table, which every other row refers to.
    pub rows: Vec<Value<'a>>,
}

impl Events<'_, '_> {
    pub fn write(mut self, version: Version) -> rusqlite::Result<()> {
        self.regions()?;
        self.dispatches(version)?;
        self.copies()?;
        self.allocations()?;
        self.samples()?;
        self.insert("event", EVENT_COLUMNS, &self.rows)
    }

    fn insert(&self, table: &str, columns: &str, values: &[Value]) -> rusqlite::Result<()> {
        self.tables.insert(self.connection, table, columns, values)
    }

    /// The new event's id. Its `stack_id` is what ties GPU work to its call.
    fn event(&mut self, category: Name, stack: u64, parent: u64, extra: Option<String>) -> i64 {
        let extra = extra.map_or(Value::from("{}"), Value::from);
        push!(self.rows; self.tables.strings.of(category), stack, parent, 0_i64, extra);
        self.tables.events += 1;
        self.tables.events
    }

    fn gpu_categories(&self) -> [Name; 4] {
        GPU_CATEGORIES.map(|(name, _)| self.tables.dictionary.name(name))
    }

    fn regions(&mut self) -> rusqlite::Result<()> {
        let (batch, dictionary) = (self.batch, self.tables.dictionary);
        let (mut rows, mut argument_rows) = (Vec::new(), Vec::new());
        let mut arguments = batch.arguments.iter().peekable();
        for (index, region) in batch.regions.iter().enumerate() {
            let event = (region.process == self.tables.process).then(|| {
                let extra = match region.kind {
                    RegionKind::Marker => Some(json!({ "message": dictionary.text(region.name) })),
                    RegionKind::Frame => Some(json!({ "depth": region.depth })),
                    RegionKind::Api | RegionKind::Host => None,
                };
                let extra = extra.map(|extra| extra.to_string());
                let event = self.event(region.category, region.correlation, region.parent, extra);
                self.tables.categories.of(region.category);
                push!(rows; self.tables.thread(Some(region.thread)), region.span.start, region.span.end);
                push!(rows; self.tables.strings.of(region.name), event);
                event
            });
            while let Some(argument) = arguments.next_if(|next| next.region as usize == index) {
                if let Some(event) = event {
                    push!(argument_rows; event, argument.position, dictionary.text(argument.type_name));
                    push!(argument_rows; dictionary.text(argument.name), batch.value_of(argument));
                }
            }
        }
        self.insert("region", "tid start end name_id event_id", &rows)?;
        self.insert("arg", "event_id position type name value", &argument_rows)
    }

    fn dispatches(&mut self, version: Version) -> rusqlite::Result<()> {
        let (batch, [category, ..]) = (self.batch, self.gpu_categories());
        let (mut rows, mut counter_rows) = (Vec::new(), Vec::new());
        let mut values = batch.counter_values.iter().peekable();
        for (index, dispatch) in batch.dispatches.iter().enumerate() {
            let event = (dispatch.process == self.tables.process).then(|| {
                let event = self.event(category, dispatch.correlation, dispatch.correlation, None);
                let tables = &mut *self.tables;
                push!(rows; tables.thread(dispatch.thread), tables.agent(Some(dispatch.agent)));
                push!(rows; tables.kernel(dispatch.kernel), dispatch.id, tables.queue(dispatch.queue));
                push!(rows; tables.stream(dispatch.stream), dispatch.span.start, dispatch.span.end);
                // As rocprofiler-systems does; its rules allow no empty string.
                let region = tables.dictionary.kernels[dispatch.kernel].name;
                push!(rows; dispatch.scratch, dispatch.lds, tables.strings.of(region), event);
                rows.extend(dispatch.workgroup.into_iter().chain(dispatch.grid).map(Value::from));
                if version == Version::Graphs {
                    push!(rows; dispatch.graph_exec, dispatch.graph_node);
                }
                event
            });
            while let Some(value) = values.next_if(|next| next.dispatch as usize == index) {
                if let Some(event) = event {
                    push!(counter_rows; event, self.tables.counters.of(value.counter), value.value);
                }
            }
        }
        let columns = format!(
            "tid agent_id kernel_id dispatch_id queue_id stream_id start end private_segment_size \
             group_segment_size region_name_id event_id workgroup_size_x workgroup_size_y \
             workgroup_size_z grid_size_x grid_size_y grid_size_z {}",
            if version == Version::Graphs { "graph_exec_id graph_node_id" } else { "" }
        );
        self.insert("kernel_dispatch", &columns, &rows)?;
        self.insert("pmc_event", COUNTER_COLUMNS, &counter_rows)
    }

    fn place(&mut self, queue: Option<QueueId>, stream: Option<StreamId>) -> [Value<'static>; 2] {
        let queue = queue.map(|queue| self.tables.queue(queue));
        [queue.into(), stream.map(|stream| self.tables.stream(Some(stream))).into()]
    }

    fn copies(&mut self) -> rusqlite::Result<()> {
        let (process, [_, category, ..]) = (self.tables.process, self.gpu_categories());
        let mut rows = Vec::new();
        for copy in self.batch.copies.iter().filter(|copy| copy.process == process) {
            push!(rows; self.event(category, copy.correlation, copy.correlation, None));
            rows.extend(self.place(copy.queue, copy.stream));
            let tables = &mut *self.tables;
            let known = |address: u64| Some(address).filter(|&address| address != 0);
            push!(rows; tables.thread(copy.thread), copy.span.start, copy.span.end, tables.strings.of(copy.name));
            push!(rows; tables.agent(copy.destination), known(copy.destination_address));
            push!(rows; tables.agent(copy.source), known(copy.source_address));
            // The size may not be null.
            push!(rows; copy.bytes.unwrap_or(0), copy.bytes.map_or(r#"{"size_unknown":true}"#, |_| "{}"));
        }
        let columns = "event_id queue_id stream_id tid start end name_id dst_agent_id dst_address \
                       src_agent_id src_address size extdata";
        self.insert("memory_copy", columns, &rows)
    }

    fn allocations(&mut self) -> rusqlite::Result<()> {
        let (process, [.., ordinary, scratch]) = (self.tables.process, self.gpu_categories());
        let mut rows = Vec::new();
        for change in self.batch.allocations.iter().filter(|change| change.process == process) {
            let kind = match change.kind {
                AllocationKind::Allocate => "ALLOC",
                AllocationKind::Free => "FREE",
                AllocationKind::Reallocate => "REALLOC",
                AllocationKind::Reclaim => "RECLAIM",
            };
            let (level, category) = match change.level {
                MemoryLevel::Real => ("REAL", ordinary),
                MemoryLevel::Virtual => ("VIRTUAL", ordinary),
                MemoryLevel::Scratch => ("SCRATCH", scratch),
            };
            push!(rows; self.event(category, change.correlation, change.correlation, None));
            rows.extend(self.place(change.queue, change.stream));
            push!(rows; self.tables.thread(change.thread), change.agent.map(|agent| self.tables.agent(Some(agent))));
            push!(rows; kind, level, change.span.start, change.span.end, change.address, change.bytes);
        }
        let columns = "event_id queue_id stream_id tid agent_id type level start end address size";
        self.insert("memory_allocate", columns, &rows)
    }

    fn samples(&mut self) -> rusqlite::Result<()> {
        let (process, counters) = (self.tables.process, &self.tables.dictionary.counters);
        let (mut rows, mut counter_rows) = (Vec::new(), Vec::new());
        for sample in
            self.batch.samples.iter().filter(|sample| counters[sample.counter].process == process)
        {
            let event = self.event(sample.category, 0, 0, None);
            let thread = self.tables.thread(sample.thread);
            push!(rows; self.tables.tracks.of((sample.counter, thread)), sample.time, event);
            push!(counter_rows; event, self.tables.counters.of(sample.counter), sample.value);
        }
        self.insert("sample", "track_id timestamp event_id", &rows)?;
        self.insert("pmc_event", COUNTER_COLUMNS, &counter_rows)
    }
}
