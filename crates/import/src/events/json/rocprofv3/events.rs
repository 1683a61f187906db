//! One process's records as events.

use foldhash::HashMap;
use gfxprof_base::NoticeCode;
use gfxprof_model::{
    Agent, AgentId, Allocation, Batch, Counter, CounterId, Dispatch, Kernel, KernelId, MemoryCopy,
    Name, ProcessId, QueueId, Region, RegionKind, StreamId, ThreadId,
};

use super::record::Record;
use super::tables::Tables;
use crate::events::Scan;
use crate::events::cache::NameCache;
use crate::events::json::parser::{Members, elements};
use crate::events::words::allocation_of;

pub(super) struct Events<'a> {
    scan: Scan<'a>,
    tables: &'a Tables,
    pub process: ProcessId,
    agents: HashMap<u64, AgentId>,
    threads: HashMap<u64, ThreadId>,
    queues: HashMap<u64, QueueId>,
    streams: HashMap<u64, StreamId>,
    kernels: HashMap<(u64, Option<Name>), KernelId>,
    counters: HashMap<(u64, u64), CounterId>,
    names: NameCache,
}

impl<'a> Events<'a> {
    pub fn new(tables: &'a Tables, process: ProcessId, scan: Scan<'a>) -> Self {
        let intern = |(handle, agent): &(u64, Agent)| {
            (
                *handle,
                scan.dictionary
                    .agents
                    .intern((process, *handle), || Agent { process, ..agent.clone() }),
            )
        };
        Self {
            scan,
            tables,
            process,
            agents: tables.agents.iter().map(intern).collect(),
            threads: HashMap::default(),
            queues: HashMap::default(),
            streams: HashMap::default(),
            kernels: HashMap::default(),
            counters: HashMap::default(),
            names: NameCache::default(),
        }
    }

    fn thread(&mut self, tid: u64) -> ThreadId {
        *self.threads.entry(tid).or_insert_with(|| self.scan.dictionary.thread(self.process, tid))
    }

    fn queue(&mut self, number: u64) -> QueueId {
        *self
            .queues
            .entry(number)
            .or_insert_with(|| self.scan.dictionary.queue(self.process, number))
    }

    fn stream(&mut self, record: &Record) -> Option<StreamId> {
        let number = record.stream?;
        Some(
            *self
                .streams
                .entry(number)
                .or_insert_with(|| self.scan.dictionary.stream(self.process, number)),
        )
    }

    fn gpu(&mut self, handle: u64) -> AgentId {
        *self.agents.entry(handle).or_insert_with(|| self.scan.dictionary.gpu(self.process, handle))
    }

    /// Stands in for a name that the file's tables lack.
    #[cold]
    fn unnamed(&self, what: &str, number: impl std::fmt::Display) -> Name {
        let file = self.scan.dictionary.processes[self.process].source.display();
        let message = format!(
            "{file}: the file does not name every {what}; those without a name are shown by number"
        );
        self.scan.dictionary.notice(NoticeCode::NameMissing, message);
        self.scan.dictionary.name(&format!("{what} {number}"))
    }

    fn operation(&self, record: &Record) -> Name {
        let name = self
            .tables
            .kinds
            .get(record.kind)
            .and_then(|kind| kind.operations.get(record.operation));
        name.copied().unwrap_or_else(|| {
            self.unnamed("operation", format_args!("{}.{}", record.kind, record.operation))
        })
    }

    fn kernel(&mut self, record: &Record) -> KernelId {
        let (number, rename) = (record.kernel, self.tables.renames.get(&record.external).copied());
        if let Some(kernel) = self.kernels.get(&(number, rename)) {
            return *kernel;
        }
        let symbol = self.tables.kernels.get(&number);
        let name = rename
            .or(symbol.map(|symbol| symbol.name))
            .unwrap_or_else(|| self.unnamed("kernel", number));
        let describe = || Kernel {
            process: self.process,
            number,
            name,
            ..symbol.cloned().unwrap_or_default()
        };
        let kernel = self.scan.dictionary.kernels.intern((self.process, number, name), describe);
        self.kernels.insert((number, rename), kernel);
        kernel
    }

    pub fn counter(&mut self, record: &Record, handle: u64) -> CounterId {
        if let Some(counter) = self.counters.get(&(record.agent, handle)) {
            return *counter;
        }
        let (dictionary, process, agent) =
            (self.scan.dictionary, self.process, self.gpu(record.agent));
        let listed = self.tables.counters.get(&handle);
        let name = listed.map_or_else(
            || self.unnamed("counter", handle),
            |counter| dictionary.name(&counter.name),
        );
        let counter = dictionary.counters.intern((process, record.agent, name), || Counter {
            process,
            agent: Some(agent),
            name: dictionary.text(name).to_owned(),
            ..listed.cloned().unwrap_or_default()
        });
        self.counters.insert((record.agent, handle), counter);
        counter
    }

    pub fn push_dispatch(&mut self, record: &Record, batch: &mut Batch) {
        let Record {
            span, correlation, grid, workgroup, lds, scratch, graph_exec, graph_node, ..
        } = *record;
        batch.dispatches.push(Dispatch {
            span,
            id: record.dispatch,
            correlation,
            process: self.process,
            kernel: self.kernel(record),
            agent: self.gpu(record.agent),
            queue: self.queue(record.queue.unwrap_or(0)),
            stream: self.stream(record),
            thread: record.thread.map(|tid| self.thread(tid)),
            grid,
            workgroup,
            lds,
            scratch,
            graph_exec,
            graph_node,
        });
    }

    pub fn push_region(&mut self, record: &Record, batch: &mut Batch) {
        let (category, kind) = self
            .tables
            .kinds
            .get(record.kind)
            .map(|kind| (kind.name, kind.region))
            .unwrap_or_default();
        let message = if kind == RegionKind::Marker {
            self.tables.messages.get(&record.correlation)
        } else {
            None
        };
        batch.regions.push(Region {
            span: record.span,
            correlation: record.correlation,
            parent: record.ancestor,
            process: self.process,
            thread: self.thread(record.thread.unwrap_or(0)),
            kind,
            category,
            name: message.copied().unwrap_or_else(|| self.operation(record)),
            depth: 0,
        });
        if self.scan.wants.arguments {
            for (position, argument) in
                (0..).zip(elements(record.args).into_iter().map(Members::of))
            {
                let [name, type_name] = ["name", "type"]
                    .map(|key| argument.get(key))
                    .map(|text| self.names.get(self.scan.dictionary, text.0, || text.decode()));
                batch.push_argument(position, name, type_name, &argument.get("value").decode());
            }
        }
    }

    pub fn push_copy(&mut self, record: &Record, batch: &mut Batch) {
        let Record { span, correlation, source_address, destination_address, bytes, .. } = *record;
        batch.copies.push(MemoryCopy {
            span,
            correlation,
            process: self.process,
            thread: record.thread.map(|tid| self.thread(tid)),
            name: self.operation(record),
            source: self.agents.get(&record.source).copied(),
            destination: self.agents.get(&record.destination).copied(),
            source_address,
            destination_address,
            bytes,
            queue: None,
            stream: self.stream(record),
        });
    }

    pub fn push_allocation(&mut self, record: &Record, batch: &mut Batch) {
        let (kind, level) = allocation_of(self.scan.dictionary.text(self.operation(record)));
        batch.allocations.push(Allocation {
            span: record.span,
            correlation: record.correlation,
            process: self.process,
            thread: record.thread.map(|tid| self.thread(tid)),
            kind,
            level,
            agent: self.agents.get(&record.agent).copied(),
            address: record.address,
            bytes: record.bytes.unwrap_or(0),
            queue: record.queue.map(|number| self.queue(number)),
            stream: self.stream(record),
        });
    }
}
