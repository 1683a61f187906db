//! One process's tables, and the rows that describe what its events refer to.

use gfxprof_model::*;
use rusqlite::Connection;
use serde_json::{Map, Value as Json, json};

use super::file::hash;
use super::needs::Needs;
use super::rows::{Ids, Value, insert, push};
use super::schema::Identity;

/// The row for the side of a copy that the trace does not name, usually the host. AMD's views drop a copy without it.
const UNKNOWN_AGENT: u64 = u64::MAX;

/// The categories of GPU work in rocprofv3, and in rocprofiler-systems.
pub(super) const GPU_CATEGORIES: [(&str, &str); 4] = [
    ("KERNEL_DISPATCH", "rocm_kernel_dispatch"),
    ("MEMORY_COPY", "rocm_memory_copy"),
    ("MEMORY_ALLOCATION", "rocm_memory_allocate"),
    ("SCRATCH_MEMORY", "rocm_scratch_memory"),
];

pub(super) struct Tables<'a> {
    pub dictionary: &'a Dictionary,
    pub process: ProcessId,
    pub identity: Identity,
    /// How many rows the event table has.
    pub events: i64,
    pub strings: Ids<Name>,
    pub categories: Ids<Name>,
    pub counters: Ids<CounterId>,
    pub tracks: Ids<(CounterId, i64)>,
    needs: &'a Needs,
    /// `nid` and `pid`.
    owner: [(&'static str, i64); 2],
    threads: Ids<ThreadId>,
    agents: Ids<Option<AgentId>>,
    queues: Ids<QueueId>,
    streams: Ids<StreamId>,
    kernels: Ids<KernelId>,
    unknown_thread: Option<ThreadId>,
    unknown_stream: Option<StreamId>,
}

fn device(kind: AgentKind) -> Option<&'static str> {
    match kind {
        AgentKind::Gpu => Some("GPU"),
        AgentKind::Cpu => Some("CPU"),
        AgentKind::Other => None,
    }
}

impl<'a> Tables<'a> {
    pub fn new(
        dictionary: &'a Dictionary,
        process: ProcessId,
        identity: Identity,
        needs: &'a Needs,
    ) -> Self {
        let Process { host, pid, .. } = &dictionary.processes[process];
        Self {
            dictionary,
            process,
            identity,
            needs,
            events: 0,
            strings: Ids::default(),
            categories: Ids::default(),
            counters: Ids::default(),
            tracks: Ids::default(),
            owner: [("nid", (hash(host) >> 32) as i64), ("pid", *pid as i64)],
            threads: Ids::default(),
            agents: Ids::default(),
            queues: Ids::default(),
            streams: Ids::default(),
            kernels: Ids::default(),
            unknown_thread: None,
            unknown_stream: None,
        }
    }

    /// AMD's views drop events that have no thread, so those get thread 0.
    pub fn thread(&mut self, thread: Option<ThreadId>) -> i64 {
        let unknown = || self.dictionary.thread(self.process, 0);
        let thread = thread.unwrap_or_else(|| *self.unknown_thread.get_or_insert_with(unknown));
        self.threads.keep(thread, || Some(self.dictionary.threads[thread].tid))
    }

    pub fn agent(&mut self, agent: Option<AgentId>) -> i64 {
        let index = |agent| self.dictionary.agents[agent].absolute_index;
        self.agents.keep(agent, || Some(agent.map_or(UNKNOWN_AGENT, index)))
    }

    pub fn queue(&mut self, queue: QueueId) -> i64 {
        self.queues.keep(queue, || Some(self.dictionary.queues[queue].number))
    }

    /// A dispatch must have a stream, so an unknown one is stream 0, as in rocprofv3.
    pub fn stream(&mut self, stream: Option<StreamId>) -> i64 {
        let unknown = || self.dictionary.stream(self.process, 0);
        let stream = stream.unwrap_or_else(|| *self.unknown_stream.get_or_insert_with(unknown));
        self.streams.keep(stream, || Some(self.dictionary.streams[stream].number))
    }

    pub fn kernel(&mut self, kernel: KernelId) -> i64 {
        self.kernels
            .keep(kernel, || Some(self.dictionary.kernels[kernel].number).filter(|&id| id > 0))
    }

    pub fn insert(
        &self,
        connection: &Connection,
        table: &str,
        columns: &str,
        values: &[Value],
    ) -> rusqlite::Result<()> {
        if !self.needs.reads(table) {
            return Ok(());
        }
        let owner = match table {
            "string" | "info_node" | "event" | "arg" | "pmc_event" | "sample" => &[][..],
            _ => &self.owner,
        };
        insert(connection, &self.identity.table(table), owner, columns, values)
    }

    /// Writes what the events referred to, once they are all written.
    pub fn describe(
        mut self,
        connection: &Connection,
        stated: &serde_json::Value,
    ) -> rusqlite::Result<()> {
        self.describe_counters(connection)?;
        self.describe_process(connection, stated)?;
        self.describe_agents(connection)?;
        self.describe_code_objects(connection)?;
        self.describe_kernels(connection)?;
        self.describe_strings(connection)
    }

    fn describe_process(
        &self,
        connection: &Connection,
        stated: &serde_json::Value,
    ) -> rusqlite::Result<()> {
        let (dictionary, [(_, node), (_, pid)]) = (self.dictionary, self.owner);
        let process = &dictionary.processes[self.process];
        let mut row = Vec::new();
        push!(row; node, node, format!("{node:08x}"), &process.host);
        self.insert(connection, "info_node", "id hash machine_id hostname", &row)?;

        let (start, end) = process.span.unzip();
        row.clear();
        push!(row; pid, process.parent_pid, start, end, start, end, &process.command, stated.to_string());
        self.insert(
            connection,
            "info_process",
            "id ppid init fini start end command extdata",
            &row,
        )?;

        row.clear();
        for &(thread, id) in &self.threads.rows {
            let Thread { tid, name, .. } = &dictionary.threads[thread];
            push!(row; id, process.parent_pid, *tid, Some(name).filter(|name| !name.is_empty()));
        }
        self.insert(connection, "info_thread", "id ppid tid name", &row)?;

        row.clear();
        self.queues
            .rows
            .iter()
            .for_each(|&(queue, id)| push!(row; id, &dictionary.queues[queue].name));
        self.insert(connection, "info_queue", "id name", &row)?;

        row.clear();
        self.streams
            .rows
            .iter()
            .for_each(|&(stream, id)| push!(row; id, &dictionary.streams[stream].name));
        self.insert(connection, "info_stream", "id name", &row)
    }

    fn describe_agents(&mut self, connection: &Connection) -> rusqlite::Result<()> {
        let agents = &self.dictionary.agents;
        let mut own: Vec<_> =
            agents.iter().filter(|(_, agent)| agent.process == self.process).collect();
        own.sort_by_key(|(_, agent)| (agent.absolute_index, agent.number));
        for (agent, _) in own {
            self.agent(Some(agent));
        }
        let mut rows = Vec::new();
        for &(agent, id) in &self.agents.rows {
            let Some(agent) = agent.map(|agent| &agents[agent]) else {
                let row = [id.into(), "CPU".into(), "unknown".into()];
                self.insert(connection, "info_agent", "id type name", &row)?;
                continue;
            };
            let typed = |text: &String| text.parse().map_or_else(|_| json!(text), Json::Number);
            let properties: Map<_, _> =
                agent.properties.iter().map(|(key, value)| (key.clone(), typed(value))).collect();
            let property = |key: &str| Some(properties.get(key)?.as_str()?.to_owned());
            push!(rows; id, device(agent.kind), agent.absolute_index, agent.number, agent.type_index);
            push!(rows; &agent.name, property("model_name"), property("vendor_name"));
            push!(rows; &agent.product, &agent.product, Json::Object(properties).to_string());
        }
        let columns = "id type absolute_index logical_index type_index name model_name vendor_name \
                       product_name user_name extdata";
        self.insert(connection, "info_agent", columns, &rows)
    }

    fn code_objects(&self) -> impl Iterator<Item = &'a CodeObject> + use<'a> {
        let (all, process) = (self.dictionary.code_objects.iter(), self.process);
        all.map(|(_, object)| object).filter(move |object| object.process == process)
    }

    fn describe_code_objects(&mut self, connection: &Connection) -> rusqlite::Result<()> {
        let mut rows = Vec::new();
        for object in self.code_objects() {
            let storage = if object.uri.starts_with("file:") { "FILE" } else { "MEMORY" };
            push!(rows; object.number, object.agent.map(|agent| self.agent(Some(agent))), &object.uri);
            push!(rows; object.load_base, object.load_size, object.load_delta, storage);
        }
        let columns = "id agent_id uri load_base load_size load_delta storage_type";
        self.insert(connection, "info_code_object", columns, &rows)
    }

    fn describe_kernels(&self, connection: &Connection) -> rusqlite::Result<()> {
        // Every kernel must belong to a code object, and most traces do not say which.
        let unknown =
            self.code_objects().map(|object| object.number).max().unwrap_or(0).wrapping_add(1);
        let (mut rows, mut needs_unknown) = (Vec::new(), false);
        for &(kernel, id) in &self.kernels.rows {
            let kernel = &self.dictionary.kernels[kernel];
            let name = self.dictionary.text(kernel.name);
            let symbol = Some(self.dictionary.text(kernel.symbol)).filter(|text| !text.is_empty());
            let mut extra = json!({ "kernel_id": id, "formatted_kernel_name": name, "demangled_kernel_name": name });
            // The row must have an id, which is not to be taken for a recorded one.
            if kernel.number == 0 {
                extra["id_unknown"] = true.into();
            }
            let object =
                kernel.code_object.map(|object| self.dictionary.code_objects[object].number);
            needs_unknown |= object.is_none();
            push!(rows; id, object.unwrap_or(unknown), Some(kernel.address).filter(|&address| address > 0));
            push!(rows; symbol.unwrap_or(name), name, kernel.static_lds, kernel.static_scratch);
            push!(rows; kernel.sgprs, kernel.vgprs, kernel.accum_vgprs, extra.to_string());
        }
        if needs_unknown {
            self.insert(connection, "info_code_object", "id", &[unknown.into()])?;
        }
        let columns = "id code_object_id kernel_object kernel_name display_name group_segment_size \
                       private_segment_size sgpr_count arch_vgpr_count accum_vgpr_count extdata";
        self.insert(connection, "info_kernel_symbol", columns, &rows)
    }

    fn describe_counters(&mut self, connection: &Connection) -> rusqlite::Result<()> {
        let (dictionary, mut rows) = (self.dictionary, Vec::new());
        for (counter, id) in std::mem::take(&mut self.counters.rows) {
            let counter = &dictionary.counters[counter];
            let target = counter.agent.and_then(|agent| device(dictionary.agents[agent].kind));
            push!(rows; id, counter.agent.map(|agent| self.agent(Some(agent))), target);
            push!(rows; &counter.name, &counter.symbol, &counter.description, &counter.unit);
            push!(rows; &counter.block, &counter.expression, i64::from(!counter.expression.is_empty()));
        }
        let columns =
            "id agent_id target_arch name symbol description units block expression is_derived";
        self.insert(connection, "info_pmc", columns, &rows)?;

        rows.clear();
        for &((counter, thread), id) in &self.tracks.rows {
            push!(rows; id, thread, self.strings.of(dictionary.name(&dictionary.counters[counter].name)));
        }
        self.insert(connection, "track", "id tid name_id", &rows)
    }

    fn describe_strings(&self, connection: &Connection) -> rusqlite::Result<()> {
        let text = |name| self.dictionary.text(name);
        let mut rows = Vec::new();
        self.strings.rows.iter().for_each(|&(name, id)| push!(rows; id, text(name)));
        self.insert(connection, "string", "id string", &rows)?;

        // GPU work is spelled as the process's other categories are.
        if self.categories.rows.iter().any(|&(name, _)| text(name).starts_with("rocm_")) {
            let table = self.identity.table("string");
            let respell = format!("UPDATE OR IGNORE `{table}` SET string = ?2 WHERE string = ?1");
            for spellings in GPU_CATEGORIES {
                connection.execute(&respell, spellings)?;
            }
        }
        Ok(())
    }
}

/// What rocpd has no column for, as the `extdata` of a process.
pub(super) fn stated(process: &Process, rank: Option<u32>, is_filtered: bool) -> serde_json::Value {
    let texts = [("job", &process.job), ("invocation", &process.invocation)].into_iter();
    let texts = texts.filter(|(_, text)| !text.is_empty()).map(|(key, text)| (key, json!(text)));
    let filtered = is_filtered.then_some(("filtered", json!(true)));
    rank.map(|rank| ("rank", json!(rank))).into_iter().chain(texts).chain(filtered).collect()
}
