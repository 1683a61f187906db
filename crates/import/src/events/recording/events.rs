//! From records to events.

use foldhash::HashMap;
use gfxprof_base::NoticeCode;
use gfxprof_model::demangle;
use gfxprof_model::*;
use gfxprof_record::{
    self as record, Category, Direction, NameSlot, Origin, Record, Records, Topic,
};

use super::companion::OWN_CORRELATIONS;
use super::open::OpenRegions;
use super::signature::Signature;
use crate::events::Scan;

/// By [`Category`], under the names that rocprofiler-systems gives them.
const CATEGORIES: [(&str, RegionKind); 4] = [
    ("rocm_hip_api", RegionKind::Api),
    ("rocm_ompt_api", RegionKind::Api),
    ("rocm_marker_api", RegionKind::Marker),
    ("timer_sampling", RegionKind::Frame),
];
/// The key of the CPU among a process's agents. The GPUs' count down from it, clear of rocprofv3's handles.
const HOST: u64 = u64::MAX;

/// What one writer's earlier records have set.
#[derive(Default)]
struct WriterState {
    names: HashMap<u16, Name>,
    thread: Option<ThreadId>,
}

impl WriterState {
    fn name(&self, slot: NameSlot) -> Name {
        self.names.get(&slot.0).copied().unwrap_or_default()
    }
}

/// A region whose end is not yet known, with its values.
type Begun = (Region, Vec<u8>);

pub(super) struct Events<'a> {
    scan: Scan<'a>,
    process: ProcessId,
    categories: [Name; CATEGORIES.len()],
    writers: HashMap<u64, WriterState>,
    open: OpenRegions<Begun>,
    signatures: HashMap<Name, Signature>,
    kernels: HashMap<Name, KernelId>,
    /// By the numbers that the current file gives them.
    gpus: HashMap<u32, AgentId>,
    queues: HashMap<(AgentId, u32), QueueId>,
    streams: HashMap<u64, StreamId>,
    threads: HashMap<u64, ThreadId>,
    counters: HashMap<(Name, Option<u32>), (CounterId, Name)>,
    dispatches: u64,
    /// Each program counts correlations from 1, so a later one's are moved past the highest so far.
    earlier_correlations: u64,
    highest_correlation: u64,
    /// Whether rocprofv3 has described this process's agents already.
    has_companion: bool,
}

impl<'a> Events<'a> {
    pub fn new(scan: Scan<'a>, process: ProcessId, has_companion: bool) -> Self {
        Self {
            scan,
            process,
            categories: CATEGORIES.map(|(name, _)| scan.dictionary.name(name)),
            writers: HashMap::default(),
            open: OpenRegions::default(),
            signatures: HashMap::default(),
            kernels: HashMap::default(),
            gpus: HashMap::default(),
            queues: HashMap::default(),
            streams: HashMap::default(),
            threads: HashMap::default(),
            counters: HashMap::default(),
            dispatches: 0,
            earlier_correlations: 0,
            highest_correlation: if has_companion { OWN_CORRELATIONS } else { 0 },
            has_companion,
        }
    }

    pub fn start_file(&mut self) {
        self.writers.clear();
        self.gpus.clear();
        self.counters.clear();
        self.earlier_correlations = self.highest_correlation;
    }

    /// Samplers describe GPUs more fully than the agent, so these come first.
    pub fn describe_devices<'r>(&mut self, records: impl Iterator<Item = Record<'r>>) {
        let mut texts = HashMap::default();
        for record in records {
            match record {
                Record::Name(slot, text) => _ = texts.insert(slot.0, text),
                Record::Device { device, facts } => {
                    let facts = texts.get(&facts.0).copied().unwrap_or_default();
                    self.describe_gpu(device, &String::from_utf8_lossy(facts));
                }
                _ => {}
            }
        }
    }

    /// An error is the offset of a damaged record.
    pub fn read(&mut self, writer: u64, records: Records) -> Result<Batch, usize> {
        let (mut batch, mut state) =
            (Batch::default(), self.writers.remove(&writer).unwrap_or_default());
        let Scan { dictionary, wants, .. } = self.scan;
        for record in records {
            match record? {
                Record::Name(slot, text) => {
                    _ = state.names.insert(slot.0, dictionary.name(&String::from_utf8_lossy(text)))
                }
                Record::Thread { tid, .. } => {
                    state.thread = Some(dictionary.thread(self.process, tid))
                }
                Record::Region(region, values) => {
                    self.read_region(region, values, &state, &mut batch)
                }
                Record::End { correlation, time } => {
                    let correlation = self.correlation(correlation);
                    if let Some(begun) = self.open.end(correlation, time) {
                        self.push_begun(begun, time, &mut batch);
                    }
                }
                Record::Kernel(kernel) => {
                    let dispatch = self.dispatch(kernel, state.name(kernel.name));
                    batch.dispatches.extend(wants.dispatches.then_some(dispatch));
                }
                Record::Copy(copy) => {
                    batch.copies.extend(Some(self.copy(copy)).filter(|_| wants.copies))
                }
                Record::Sample { counter, device, time, value } if wants.samples => {
                    let (counter, category) = self.counter(state.name(counter), device);
                    batch.samples.push(Sample { time, counter, thread: None, category, value });
                }
                Record::Notice(topic, text) => {
                    dictionary.notice(notice_code(topic), dictionary.text(state.name(text)))
                }
                Record::Device { device, facts } => {
                    _ = self.describe_gpu(device, dictionary.text(state.name(facts)))
                }
                Record::Sample { .. } => {}
            }
        }
        self.writers.insert(writer, state);
        Ok(batch)
    }

    fn correlation(&mut self, recorded: u64) -> u64 {
        let correlation =
            if recorded == 0 { 0 } else { recorded.saturating_add(self.earlier_correlations) };
        self.highest_correlation = self.highest_correlation.max(correlation);
        correlation
    }

    /// The regions that the file leaves open. They end at `exit`, or stay unfinished if that is 0.
    pub fn finish_file(&mut self, exit: u64) -> Batch {
        let mut batch = Batch::default();
        for begun in std::mem::take(&mut self.open).into_unended() {
            let end = if exit > begun.0.span.start { exit } else { 0 };
            self.push_begun(begun, end, &mut batch);
        }
        batch
    }

    #[inline]
    fn read_region(
        &mut self,
        region: record::Region,
        values: &[u8],
        state: &WriterState,
        batch: &mut Batch,
    ) {
        let text = state.name(region.name);
        let depth = values.first_chunk().filter(|_| region.category == Category::Frame);
        let mut region = Region {
            span: Span { start: region.start, end: region.end },
            correlation: self.correlation(region.correlation),
            parent: self.correlation(region.parent),
            process: self.process,
            thread: state.thread.unwrap_or_else(|| self.scan.dictionary.thread(self.process, 0)),
            kind: CATEGORIES[region.category as usize].1,
            category: self.categories[region.category as usize],
            name: text,
            depth: depth.map_or(0, |&bytes| u16::from_le_bytes(bytes)),
        };
        if region.span.end == 0 {
            let Some(end) = self.open.begin(region.correlation, || (region, values.into())) else {
                return;
            };
            region.span.end = end;
        }
        if self.scan.wants.regions {
            self.push_region(region, values, batch);
        }
    }

    fn push_begun(&mut self, (mut region, values): Begun, end: u64, batch: &mut Batch) {
        region.span.end = end;
        self.push_region(region, &values, batch);
    }

    /// A call's name is still its whole signature.
    #[inline]
    fn push_region(&mut self, region: Region, values: &[u8], batch: &mut Batch) {
        let Scan { dictionary, wants, .. } = self.scan;
        if region.kind != RegionKind::Api {
            return batch.regions.push(region);
        }
        let parse = || Signature::parse(dictionary.text(region.name), dictionary);
        let signature = self.signatures.entry(region.name).or_insert_with(parse);
        batch.regions.push(Region { name: signature.name, ..region });
        if wants.regions && wants.arguments {
            signature.push_arguments(values, batch);
        }
    }

    /// Only the first description of a GPU counts.
    fn describe_gpu(&mut self, device: u32, facts: &str) -> AgentId {
        let facts = || facts.lines().filter_map(|line| line.split_once('='));
        let fact = |key| facts().find(|(name, _)| *name == key).map_or("", |(_, value)| value);
        // Without the driver's number, the GPUs follow one CPU.
        let node = fact("node").parse().unwrap_or(u64::from(device) + 1);
        let properties =
            facts().filter(|(name, _)| !["name", "product", "node", "index"].contains(name));
        let type_index = fact("index").parse().unwrap_or(device.into());
        let is_it = |gpu: &Agent| {
            if fact("node").is_empty() {
                gpu.type_index == type_index
            } else {
                gpu.absolute_index == node
            }
        };
        let describe = || Agent {
            process: self.process,
            kind: AgentKind::Gpu,
            number: node,
            absolute_index: node,
            type_index,
            name: fact("name").into(),
            product: fact("product").into(),
            properties: properties.map(|(name, value)| (name.into(), value.into())).collect(),
        };
        let key = (self.process, (HOST - 1).wrapping_sub(node));
        let gpu = self
            .shared(AgentKind::Gpu, is_it)
            .unwrap_or_else(|| self.scan.dictionary.agents.intern(key, describe));
        *self.gpus.entry(device).or_insert(gpu)
    }

    fn gpu(&mut self, device: u32) -> AgentId {
        self.gpus.get(&device).copied().unwrap_or_else(|| self.describe_gpu(device, ""))
    }

    fn shared(&self, kind: AgentKind, is_it: impl Fn(&Agent) -> bool) -> Option<AgentId> {
        let mut agents = self.has_companion.then(|| self.scan.dictionary.agents.iter())?;
        agents
            .find(|(_, agent)| agent.process == self.process && agent.kind == kind && is_it(agent))
            .map(|(id, _)| id)
    }

    fn host(&self) -> AgentId {
        let cpu = || Agent { process: self.process, kind: AgentKind::Cpu, ..Agent::default() };
        self.shared(AgentKind::Cpu, |_| true)
            .unwrap_or_else(|| self.scan.dictionary.agents.intern((self.process, HOST), cpu))
    }

    fn place(&mut self, device: u32, queue: u32) -> (AgentId, QueueId) {
        // The runtime counts each device's queues from 0; readers of rocprofv3's files expect ids from 1.
        let (gpu, number) = (self.gpu(device), self.queues.len() as u64 + 1);
        let new = || self.scan.dictionary.queue(self.process, number);
        (gpu, *self.queues.entry((gpu, queue)).or_insert_with(new))
    }

    fn origin(&mut self, Origin { tid, stream }: Origin) -> (Option<ThreadId>, Option<StreamId>) {
        if tid == 0 {
            return (None, None);
        }
        let (dictionary, process) = (self.scan.dictionary, self.process);
        // The default stream is 0, and the others count from 1.
        let next = (self.streams.len() + usize::from(!self.streams.contains_key(&0))) as u64;
        let new = || dictionary.stream(process, if stream == 0 { 0 } else { next });
        let thread = *self.threads.entry(tid).or_insert_with(|| dictionary.thread(process, tid));
        (Some(thread), Some(*self.streams.entry(stream).or_insert_with(new)))
    }

    fn dispatch(&mut self, launch: record::Kernel, symbol: Name) -> Dispatch {
        let (dictionary, process, number) =
            (self.scan.dictionary, self.process, self.kernels.len() as u64 + 1);
        let kernel = *self.kernels.entry(symbol).or_insert_with(|| {
            let name =
                demangle(dictionary.text(symbol)).map_or(symbol, |name| dictionary.name(&name));
            dictionary.kernels.intern((process, number, name), || Kernel {
                process,
                number,
                name,
                symbol,
                ..Kernel::default()
            })
        });
        let (agent, queue) = self.place(launch.device, launch.queue);
        let (thread, stream) = self.origin(launch.origin);
        self.dispatches += 1;
        Dispatch {
            span: Span { start: launch.start, end: launch.end },
            id: self.dispatches,
            correlation: self.correlation(launch.correlation),
            process,
            kernel,
            agent,
            queue,
            stream,
            thread,
            grid: launch.grid,
            workgroup: launch.workgroup,
            ..Dispatch::default()
        }
    }

    fn copy(&mut self, copy: record::Copy) -> MemoryCopy {
        let ((gpu, queue), host) = (self.place(copy.device, copy.queue), self.host());
        let (name, ends) = match copy.direction {
            Direction::HostToDevice => ("MEMORY_COPY_HOST_TO_DEVICE", Some((host, gpu))),
            Direction::DeviceToHost => ("MEMORY_COPY_DEVICE_TO_HOST", Some((gpu, host))),
            Direction::DeviceToDevice => ("MEMORY_COPY_DEVICE_TO_DEVICE", Some((gpu, gpu))),
            Direction::HostToHost => ("MEMORY_COPY_HOST_TO_HOST", Some((host, host))),
            Direction::Unknown => ("MEMORY_COPY_NONE", None),
        };
        let ((source, destination), (thread, stream)) = (ends.unzip(), self.origin(copy.origin));
        MemoryCopy {
            span: Span { start: copy.start, end: copy.end },
            correlation: self.correlation(copy.correlation),
            process: self.process,
            name: self.scan.dictionary.name(name),
            source,
            destination,
            thread,
            stream,
            bytes: Some(copy.bytes).filter(|&bytes| bytes > 0),
            queue: Some(queue),
            ..MemoryCopy::default()
        }
    }

    /// The counter and its category.
    fn counter(&mut self, text: Name, device: Option<u32>) -> (CounterId, Name) {
        self.counters.get(&(text, device)).copied().unwrap_or_else(|| {
            let (dictionary, process) = (self.scan.dictionary, self.process);
            let mut parts = dictionary.text(text).split('\t').map(String::from);
            let [category, name, symbol, unit, description] =
                [(); 5].map(|()| parts.next().unwrap_or_default());
            let agent = device.map(|device| self.gpu(device)).or_else(|| Some(self.host()));
            let counter = || Counter {
                process,
                agent,
                name,
                symbol,
                unit,
                description,
                ..Counter::default()
            };
            let counter = dictionary
                .counters
                .intern((process, device.map_or(HOST, u64::from), text), counter);
            *self.counters.entry((text, device)).or_insert((counter, dictionary.name(&category)))
        })
    }
}

fn notice_code(topic: Topic) -> NoticeCode {
    match topic {
        Topic::HipNotTraced => NoticeCode::HipNotTraced,
        Topic::OtherTracer => NoticeCode::OtherTracer,
        Topic::OpenMpNotTraced => NoticeCode::OpenmpNotTraced,
        Topic::Markers => NoticeCode::Markers,
    }
}
