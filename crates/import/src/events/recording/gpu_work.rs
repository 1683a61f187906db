//! From records to dispatches, copies and allocations.

use foldhash::HashMap;
use gfxprof_model::*;
use gfxprof_record::{self as record, Direction, MemoryOperation, NO_DEVICE, Origin};

use super::agents::Agents;
use super::numbering::Numbering;
use super::survey::Described;

/// By [`Direction`].
const COPY_NAMES: [&str; 5] = [
    "MEMORY_COPY_HOST_TO_DEVICE",
    "MEMORY_COPY_DEVICE_TO_HOST",
    "MEMORY_COPY_DEVICE_TO_DEVICE",
    "MEMORY_COPY_HOST_TO_HOST",
    "MEMORY_COPY_NONE",
];

pub(super) struct GpuWork<'a> {
    dictionary: &'a Dictionary,
    process: ProcessId,
    pub agents: Agents<'a>,
    pub correlations: Numbering,
    dispatch_ids: Numbering,
    kernel_ids: Numbering,
    code_object_ids: Numbering,
    /// These three are the current file's.
    described: Described,
    code_objects: HashMap<u64, CodeObjectId>,
    kernels_by_id: HashMap<u64, KernelId>,
    kernels_by_symbol: HashMap<Name, KernelId>,
    queues: HashMap<(Option<AgentId>, u32), QueueId>,
    streams: HashMap<u64, StreamId>,
    threads: HashMap<u64, ThreadId>,
    counters: HashMap<(Name, AgentId), Vec<CounterId>>,
}

impl<'a> GpuWork<'a> {
    pub fn new(
        dictionary: &'a Dictionary,
        process: ProcessId,
        files: &[Described],
        correlations: Numbering,
    ) -> Self {
        Self {
            dictionary,
            process,
            agents: Agents::new(dictionary, process, files),
            correlations,
            dispatch_ids: Numbering::default(),
            kernel_ids: Numbering::default(),
            code_object_ids: Numbering::default(),
            described: Described::default(),
            code_objects: HashMap::default(),
            kernels_by_id: HashMap::default(),
            kernels_by_symbol: HashMap::default(),
            queues: HashMap::default(),
            streams: HashMap::default(),
            threads: HashMap::default(),
            counters: HashMap::default(),
        }
    }

    pub fn start_file(&mut self, described: Described) {
        let Self { correlations, dispatch_ids, kernel_ids, code_object_ids, .. } = self;
        [correlations, dispatch_ids, kernel_ids, code_object_ids]
            .into_iter()
            .for_each(Numbering::start_file);
        self.agents.start_file(&described);
        self.kernels_by_id.clear();
        self.code_objects.clear();
        for (&id, (object, uri)) in &described.code_objects {
            let record::CodeObject { load_base, load_size, load_delta, .. } = *object;
            let (process, number, agent) =
                (self.process, self.code_object_ids.of(id), self.agent(object.device));
            let describe = || CodeObject {
                process,
                number,
                agent,
                uri: uri.clone(),
                load_base,
                load_size,
                load_delta,
            };
            self.code_objects
                .insert(id, self.dictionary.code_objects.intern((process, number), describe));
        }
        self.described = described;
    }

    fn agent(&mut self, device: u32) -> Option<AgentId> {
        (device != NO_DEVICE).then(|| self.agents.device(device))
    }

    /// HIP counts each GPU's queues from 0, and readers of rocprofv3's files expect ids from 1.
    fn hook_queue(&mut self, gpu: AgentId, queue: u32) -> QueueId {
        let number = self.queues.len() as u64 + 1;
        *self
            .queues
            .entry((Some(gpu), queue))
            .or_insert_with(|| self.dictionary.queue(self.process, number))
    }

    fn queue(&mut self, queue: u32) -> QueueId {
        *self
            .queues
            .entry((None, queue))
            .or_insert_with(|| self.dictionary.queue(self.process, queue.into()))
    }

    fn origin(&mut self, Origin { tid, stream }: Origin) -> (Option<ThreadId>, Option<StreamId>) {
        if tid == 0 {
            return (None, None);
        }
        let (dictionary, process) = (self.dictionary, self.process);
        // The default stream is 0, and the others count from 1.
        let next = (self.streams.len() + usize::from(!self.streams.contains_key(&0))) as u64;
        let new = || dictionary.stream(process, if stream == 0 { 0 } else { next });
        let thread = *self.threads.entry(tid).or_insert_with(|| dictionary.thread(process, tid));
        (
            Some(thread),
            (stream != Origin::NO_STREAM).then(|| *self.streams.entry(stream).or_insert_with(new)),
        )
    }

    /// `facts` has all but the process and the name.
    fn new_kernel(&self, facts: Kernel) -> KernelId {
        let (dictionary, process) = (self.dictionary, self.process);
        let stem = symbol_stem(dictionary.text(facts.symbol));
        let name = dictionary.name(demangle(stem).as_deref().unwrap_or(stem));
        dictionary.kernels.intern((process, facts.number, name), || Kernel {
            process,
            name,
            ..facts
        })
    }

    #[cold]
    fn kernel_of_symbol(&mut self, id: u64) -> KernelId {
        let unnamed = (record::Symbol::default(), format!("kernel {id}"));
        let number = self.kernel_ids.of(id);
        let (symbol, name) = self.described.symbols.get(&id).unwrap_or(&unnamed);
        let record::Symbol {
            vgprs, accum_vgprs, sgprs, static_lds, static_scratch, address, ..
        } = *symbol;
        let (code_object, symbol) =
            (self.code_objects.get(&symbol.code_object).copied(), self.dictionary.name(name));
        let kernel = self.new_kernel(Kernel {
            number,
            symbol,
            vgprs,
            accum_vgprs,
            sgprs,
            static_lds,
            static_scratch,
            code_object,
            address,
            ..Kernel::default()
        });
        *self.kernels_by_id.entry(id).or_insert(kernel)
    }

    pub fn hook_dispatch(&mut self, launch: record::Kernel, symbol: Name) -> Dispatch {
        let kernel = self.kernels_by_symbol.get(&symbol).copied().unwrap_or_else(|| {
            let number = self.kernel_ids.new_id();
            let kernel = self.new_kernel(Kernel { number, symbol, ..Kernel::default() });
            *self.kernels_by_symbol.entry(symbol).or_insert(kernel)
        });
        let (agent, (thread, stream)) =
            (self.agents.device(launch.device), self.origin(launch.origin));
        Dispatch {
            span: Span { start: launch.start, end: launch.end },
            id: self.dispatch_ids.new_id(),
            correlation: self.correlations.of(launch.correlation),
            process: self.process,
            kernel,
            agent,
            queue: self.hook_queue(agent, launch.queue),
            stream,
            thread,
            grid: launch.grid,
            workgroup: launch.workgroup,
            ..Dispatch::default()
        }
    }

    /// It has no times yet.
    pub fn dispatch(&mut self, launch: record::Launch) -> Dispatch {
        let (record::Launch { grid, workgroup, lds, scratch, .. }, (thread, stream)) =
            (launch, self.origin(launch.origin));
        Dispatch {
            id: self.dispatch_ids.of(launch.id),
            correlation: self.correlations.of(launch.correlation),
            process: self.process,
            kernel: self
                .kernels_by_id
                .get(&launch.symbol)
                .copied()
                .unwrap_or_else(|| self.kernel_of_symbol(launch.symbol)),
            agent: self.agents.device(launch.device),
            queue: self.queue(launch.queue),
            stream,
            thread,
            grid,
            workgroup,
            lds,
            scratch,
            ..Dispatch::default()
        }
    }

    /// Adds the counters of the batch's last dispatch. `names` has tabs between them.
    pub fn push_counts(&mut self, names: Name, values: &[u8], batch: &mut Batch) {
        let (Self { dictionary, process, .. }, Some(&Dispatch { agent, .. })) =
            (&*self, batch.dispatches.last())
        else {
            return;
        };
        let (dictionary, process, dispatch) =
            (*dictionary, *process, batch.dispatches.len() as u32 - 1);
        let counter = |name: &str| {
            let describe = || Counter {
                process,
                agent: Some(agent),
                name: name.into(),
                symbol: name.into(),
                ..Counter::default()
            };
            dictionary.counters.intern((process, agent.0.into(), dictionary.name(name)), describe)
        };
        let counters = self
            .counters
            .entry((names, agent))
            .or_insert_with(|| dictionary.text(names).split('\t').map(counter).collect());
        let values = values.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes));
        let counted = counters.iter().zip(values).filter(|(_, value)| value.is_finite());
        batch.counter_values.extend(counted.map(|(&counter, value)| CounterValue {
            dispatch,
            counter,
            value,
        }));
    }

    pub fn hook_copy(&mut self, copy: record::Copy) -> MemoryCopy {
        let (gpu, host) = (self.agents.device(copy.device), self.agents.host());
        let ends = match copy.direction {
            Direction::HostToDevice => Some((host, gpu)),
            Direction::DeviceToHost => Some((gpu, host)),
            Direction::DeviceToDevice => Some((gpu, gpu)),
            Direction::HostToHost => Some((host, host)),
            Direction::Unknown => None,
        };
        let ((source, destination), (thread, stream)) = (ends.unzip(), self.origin(copy.origin));
        MemoryCopy {
            span: Span { start: copy.start, end: copy.end },
            correlation: self.correlations.of(copy.correlation),
            process: self.process,
            name: self.dictionary.name(COPY_NAMES[copy.direction as usize]),
            source,
            destination,
            thread,
            stream,
            bytes: Some(copy.bytes).filter(|&bytes| bytes > 0),
            queue: Some(self.hook_queue(gpu, copy.queue)),
            ..MemoryCopy::default()
        }
    }

    pub fn copy(&mut self, copy: record::Transfer) -> MemoryCopy {
        let ([source, destination], (thread, stream)) =
            (copy.devices.map(|device| self.agent(device)), self.origin(copy.origin));
        let [source_address, destination_address] = copy.addresses;
        MemoryCopy {
            span: Span { start: copy.start, end: copy.end },
            correlation: self.correlations.of(copy.correlation),
            process: self.process,
            name: self.dictionary.name(COPY_NAMES[copy.direction as usize]),
            source,
            destination,
            source_address,
            destination_address,
            thread,
            stream,
            bytes: Some(copy.bytes),
            queue: None,
        }
    }

    pub fn allocation(&mut self, allocation: record::Allocation) -> Allocation {
        use {AllocationKind::*, MemoryLevel::*};
        let (kind, level) = match allocation.operation {
            MemoryOperation::Allocate => (Allocate, Real),
            MemoryOperation::Free => (Free, Real),
            MemoryOperation::AllocateVirtual => (Allocate, Virtual),
            MemoryOperation::FreeVirtual => (Free, Virtual),
            MemoryOperation::AllocateScratch => (Allocate, Scratch),
            MemoryOperation::FreeScratch => (Free, Scratch),
            MemoryOperation::ReclaimScratch => (Reclaim, Scratch),
        };
        let (record::Allocation { start, end, address, bytes, .. }, (thread, stream)) =
            (allocation, self.origin(allocation.origin));
        Allocation {
            span: Span { start, end },
            correlation: self.correlations.of(allocation.correlation),
            process: self.process,
            thread,
            kind,
            level,
            agent: self.agent(allocation.device),
            address,
            bytes,
            queue: (level == Scratch).then(|| self.queue(allocation.queue)),
            stream,
        }
    }
}
