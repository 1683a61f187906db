//! From slices and readings to the model's events.

use std::path::Path;

use foldhash::HashMap;
use gfxprof_model::labels::{Memo, known};
use gfxprof_model::*;

use super::facts::Facts;
use super::numbering;
use super::owners::Owner;
use super::series::Series;
use super::slice::{Annotations, Sink, Slice, Value};
use super::tracks::Tracks;
use super::vocabulary::{Category, Key, is_samples_heading};
use crate::events::sensors::Sensor;
use crate::events::words::{allocation_of, copy_ends};
use crate::events::{Emit, Scan};
use crate::{Error, Result};

const BATCH_EVENTS: usize = 4096;
const BATCH_TEXT_BYTES: usize = 1 << 20;
/// Keeps `CPU-0` apart from `GPU-0`.
const CPU_KEYS: u64 = 1 << 32;
/// No process makes more calls, so a greater number is not a correlation id.
const MAX_CORRELATION: u64 = 1 << 40;

pub struct Events<'a, 'e> {
    path: &'a Path,
    scan: Scan<'a>,
    emit: &'a mut Emit<'e>,
    batch: Batch,
    categories: Memo<Category>,
    keys: Memo<Option<Key>>,
    /// These three are by track.
    owners: Memo<Owner>,
    track_threads: Memo<ThreadId>,
    series: Memo<Option<Series>>,
    threads: HashMap<(ProcessId, u64), ThreadId>,
    agents: HashMap<(ProcessId, u64), AgentId>,
    queues: HashMap<(ProcessId, u64), QueueId>,
    streams: HashMap<(ProcessId, u64), StreamId>,
    kernels: HashMap<(ProcessId, u64, Name), KernelId>,
    counters: HashMap<(AgentId, Name), CounterId>,
    copy_ends: Memo<[AgentKind; 2]>,
    dispatches: Memo<u64>,
    /// The frames of each thread's latest sample, with their slices' numbers.
    frames: Memo<Vec<(u64, Region)>>,
    sampled_threads: Vec<ThreadId>,
    /// rocprof v2 may tell of each kernel under both of these categories. The one that comes first is read.
    twin_categories: [Name; 2],
    first_twin: Option<Name>,
    gpu_offset: Option<u64>,
    pub unread: u64,
}

impl<'a, 'e> Events<'a, 'e> {
    pub fn new(path: &'a Path, scan: Scan<'a>, emit: &'a mut Emit<'e>) -> Self {
        Self {
            path,
            scan,
            emit,
            batch: Batch::default(),
            categories: Memo::default(),
            keys: Memo::default(),
            owners: Memo::default(),
            track_threads: Memo::default(),
            series: Memo::default(),
            threads: HashMap::default(),
            agents: HashMap::default(),
            queues: HashMap::default(),
            streams: HashMap::default(),
            kernels: HashMap::default(),
            counters: HashMap::default(),
            copy_ends: Memo::default(),
            dispatches: Memo::default(),
            frames: Memo::default(),
            sampled_threads: Vec::new(),
            twin_categories: ["KERNELS", "HIP_OPS"].map(|name| scan.dictionary.name(name)),
            first_twin: None,
            gpu_offset: None,
            unread: 0,
        }
    }

    pub fn finish(mut self) -> Result<()> {
        for thread in self.sampled_threads {
            push_sample(self.frames.get(thread, Vec::new), &mut self.batch);
        }
        if self.batch.is_empty() { Ok(()) } else { (self.emit)(self.batch) }
    }

    #[inline]
    fn emit_if_full(&mut self) -> Result<()> {
        if self.batch.len() < BATCH_EVENTS && self.batch.text.len() < BATCH_TEXT_BYTES {
            return Ok(());
        }
        (self.emit)(std::mem::take(&mut self.batch))
    }

    #[inline]
    fn category(&mut self, name: Name) -> Category {
        *self.categories.get(name, || Category::of(self.scan.dictionary.text(name)))
    }

    #[inline]
    fn key(&mut self, name: Name) -> Option<Key> {
        *self.keys.get(name, || Key::of(self.scan.dictionary.text(name)))
    }

    #[inline]
    fn owner(&mut self, tracks: &Tracks, track: usize) -> Owner {
        *self.owners.get(track, || Owner::of(tracks, track, self.path, self.scan))
    }

    #[inline]
    fn is_wanted(&self, category: Category) -> bool {
        let wants = self.scan.wants;
        match category {
            Category::Kernel => wants.dispatches,
            Category::Copy => wants.copies,
            Category::Allocation => wants.allocations,
            Category::GpuWork => wants.dispatches || wants.copies || wants.allocations,
            Category::Region(_) => wants.regions,
            Category::Unread => false,
        }
    }

    fn agent(&mut self, process: ProcessId, kind: AgentKind, number: u64) -> AgentId {
        let key = (process, if kind == AgentKind::Cpu { number | CPU_KEYS } else { number });
        let (absolute_index, type_index) = (number, number);
        let describe =
            || Agent { process, kind, number, absolute_index, type_index, ..Agent::default() };
        *self.agents.entry(key).or_insert_with(|| self.scan.dictionary.agents.intern(key, describe))
    }

    fn queue(&mut self, process: ProcessId, number: u64) -> QueueId {
        let dictionary = self.scan.dictionary;
        *self.queues.entry((process, number)).or_insert_with(|| dictionary.queue(process, number))
    }

    fn stream(&mut self, owner: Owner, facts: &Facts) -> Option<StreamId> {
        let key = (owner.process, facts.number(Key::Stream).or(owner.named.stream)?);
        Some(*self.streams.entry(key).or_insert_with(|| self.scan.dictionary.stream(key.0, key.1)))
    }

    /// Omnitrace gives a thread's place among its process's, which is no thread id.
    fn launching_thread(&mut self, owner: Owner, facts: &Facts) -> Option<ThreadId> {
        let &Value::Unsigned(tid @ 1..) = facts.value(Key::Thread)? else { return None };
        let (process, dictionary) = (owner.process, self.scan.dictionary);
        Some(*self.threads.entry((process, tid)).or_insert_with(|| dictionary.thread(process, tid)))
    }

    fn push_dispatch(&mut self, name: Name, head: Head, facts: &Facts) {
        let (Head { owner, span, correlation }, dictionary) = (head, self.scan.dictionary);
        let (process, number) = (owner.process, facts.number(Key::Kernel).unwrap_or(0));
        let (lds, scratch) = (facts.small(Key::Lds), facts.small(Key::Scratch));
        let describe = || Kernel {
            process,
            number,
            name,
            vgprs: facts.small(Key::Vgprs),
            accum_vgprs: facts.small(Key::AccumVgprs),
            sgprs: facts.small(Key::Sgprs),
            ..Kernel::default()
        };
        let key = (process, number, name);
        let kernel =
            *self.kernels.entry(key).or_insert_with(|| dictionary.kernels.intern(key, describe));
        let gpu = match (facts.number(Key::Agent), owner.named.agent) {
            (None, Some(place)) if owner.named.counts_gpus => place.saturating_add(
                *self.gpu_offset.get_or_insert_with(|| numbering::offset(self.path)),
            ),
            (stated, named) => stated.or(named).unwrap_or(0),
        };
        let agent = self.agent(process, AgentKind::Gpu, gpu);
        let count = self.dispatches.get(process, || 0);
        *count += 1;
        let mut dispatch = Dispatch {
            span,
            id: facts.number(Key::Dispatch).unwrap_or(*count),
            correlation,
            process,
            kernel,
            agent,
            queue: self.queue(process, facts.number(Key::Queue).or(owner.named.queue).unwrap_or(0)),
            lds,
            scratch,
            graph_exec: facts.small(Key::GraphExec),
            graph_node: facts.small(Key::GraphNode),
            ..Dispatch::default()
        };
        if self.scan.wants.details {
            dispatch.stream = self.stream(owner, facts);
            dispatch.thread = self.launching_thread(owner, facts);
            dispatch.grid = facts.size(Key::Grid, [Key::GridX, Key::GridY, Key::GridZ]);
            dispatch.workgroup =
                facts.size(Key::Workgroup, [Key::WorkgroupX, Key::WorkgroupY, Key::WorkgroupZ]);
        }
        if self.scan.wants.counter_values {
            self.push_counters(&dispatch, facts.annotations);
        }
        self.batch.dispatches.push(dispatch);
    }

    /// A kernel's only annotations with fractions are its hardware counters.
    fn push_counters(&mut self, &Dispatch { process, agent, .. }: &Dispatch, all: Annotations) {
        let dictionary = self.scan.dictionary;
        for annotation in all.list {
            let (key, &Value::Real(value)) = (annotation.key, &annotation.value) else { continue };
            let counter = *self.counters.entry((agent, key)).or_insert_with(|| {
                let name = dictionary.text(key).to_owned();
                let describe =
                    || Counter { process, agent: Some(agent), name, ..Counter::default() };
                dictionary.counters.intern((process, agent.0.into(), key), describe)
            });
            if value.is_finite() {
                let dispatch = self.batch.dispatches.len() as u32;
                self.batch.counter_values.push(CounterValue { dispatch, counter, value });
            }
        }
    }

    fn push_copy(&mut self, name: Name, Head { owner, span, correlation }: Head, facts: &Facts) {
        let process = owner.process;
        let kinds = *self.copy_ends.get(name, || copy_ends(self.scan.dictionary.text(name)));
        let mut ends = [Key::Source, Key::Destination].map(|key| facts.number(key));
        if ends == [None; 2] {
            // Omnitrace names the GPU that took part, and a track of copies names their destination.
            match (facts.number(Key::Agent), kinds) {
                (gpu @ Some(_), [AgentKind::Gpu, AgentKind::Cpu]) => ends[0] = gpu,
                (gpu, _) => ends[1] = gpu.or(owner.named.agent),
            }
        }
        let [source, destination] =
            [0, 1].map(|end| Some(self.agent(process, kinds[end], ends[end]?)));
        let queue = facts.number(Key::Queue).or(owner.named.queue);
        let copy = MemoryCopy {
            span,
            correlation,
            process,
            thread: self.launching_thread(owner, facts),
            name,
            source,
            destination,
            bytes: facts.number(Key::Bytes),
            queue: queue.map(|number| self.queue(process, number)),
            stream: self.stream(owner, facts),
            ..MemoryCopy::default()
        };
        self.batch.copies.push(copy);
    }

    fn push_allocation(&mut self, name: Name, head: Head, facts: &Facts) {
        let (Head { owner, span, correlation }, process) = (head, head.owner.process);
        let (kind, level) = allocation_of(self.scan.dictionary.text(name));
        let allocation = Allocation {
            span,
            correlation,
            process,
            thread: self.launching_thread(owner, facts),
            kind,
            level,
            agent: facts
                .number(Key::Agent)
                .map(|number| self.agent(process, AgentKind::Gpu, number)),
            address: facts.number(Key::Address).unwrap_or(0),
            bytes: facts.number(Key::Bytes).unwrap_or(0),
            ..Allocation::default()
        };
        self.batch.allocations.push(allocation);
    }

    #[inline]
    fn push_region(&mut self, region: Region, annotations: Annotations) {
        self.batch.regions.push(region);
        if !self.scan.wants.arguments {
            return;
        }
        let mut position = 0;
        for annotation in annotations.list {
            if !self.key(annotation.key).is_some_and(Key::is_bookkeeping) {
                let value = annotations.display(&annotation.value);
                self.batch.push_argument(position, annotation.key, Name::default(), &value);
                position += 1;
            }
        }
    }

    /// The frames of a sample share its span, and begin from the outermost. They may end in either order.
    fn push_frame(&mut self, number: u64, frame: Region) {
        if is_samples_heading(self.scan.dictionary.text(frame.name)) {
            return;
        }
        let frames = self.frames.get(frame.thread, || {
            self.sampled_threads.push(frame.thread);
            Vec::new()
        });
        let is_other =
            |(_, last): &(u64, Region)| (last.span, last.category) != (frame.span, frame.category);
        if frames.last().is_some_and(is_other) || frames.len() > usize::from(u16::MAX) {
            push_sample(frames, &mut self.batch);
        }
        frames.push((number, frame));
    }
}

/// What all kinds of event have.
#[derive(Clone, Copy)]
struct Head {
    owner: Owner,
    span: Span,
    correlation: u64,
}

fn push_sample(frames: &mut Vec<(u64, Region)>, batch: &mut Batch) {
    frames.sort_unstable_by_key(|&(number, _)| number);
    let numbered = frames.drain(..).zip(0..=u16::MAX);
    batch.regions.extend(numbered.map(|((_, frame), depth)| Region { depth, ..frame }));
}

impl Sink for Events<'_, '_> {
    #[inline]
    fn wants_annotations(&mut self, category: Name) -> bool {
        let category = self.category(category);
        self.is_wanted(category) && category != Category::Region(RegionKind::Frame)
    }

    fn process(&mut self, tracks: &Tracks, track: usize) {
        self.owner(tracks, track);
    }

    #[inline]
    fn slice(&mut self, tracks: &Tracks, slice: &Slice, annotations: Annotations) -> Result<()> {
        let dictionary = self.scan.dictionary;
        if self.scan.wants == Wants::default() {
            // Processes are described before the first slice, unless several traces were joined end to end.
            return Err(Error::Stopped);
        }
        let category = match self.category(slice.category) {
            Category::GpuWork => Category::of_gpu_work(dictionary.text(slice.name)),
            category => Some(category),
        };
        self.unread += u64::from(category == Some(Category::Unread));
        let Some(category) = category.filter(|&category| self.is_wanted(category)) else {
            return Ok(());
        };
        let mut facts = Facts { annotations, places: [0; Key::COUNT] };
        for (annotation, place) in annotations.list.iter().zip(1..=u8::MAX) {
            if let Some(key) = self.key(annotation.key)
                && facts.places[key as usize] == 0
            {
                facts.places[key as usize] = place;
            }
        }
        let owner = self.owner(tracks, slice.track);
        let end = slice.end.or_else(|| facts.number(Key::End).or(facts.number(Key::RecordedEnd)));
        let span = Span { start: slice.start, end: end.unwrap_or(0) };
        let by_flow = || {
            // Omnitrace numbers the flows of HSA calls apart from its correlation ids.
            let flow = slice.flow.filter(|_| dictionary.text(slice.category) != "rocm_hsa")?;
            known(flow ^ owner.process_uuid).filter(|&id| id < MAX_CORRELATION).or(Some(flow))
        };
        let correlation = facts.number(Key::Correlation).or_else(by_flow).unwrap_or(0);
        let head = Head { owner, span, correlation };
        match category {
            Category::Kernel
                if self.twin_categories.contains(&slice.category)
                    && *self.first_twin.get_or_insert(slice.category) != slice.category => {}
            Category::Kernel => self.push_dispatch(slice.name, head, &facts),
            Category::Copy => self.push_copy(slice.name, head, &facts),
            Category::Allocation => self.push_allocation(slice.name, head, &facts),
            Category::Region(kind) => {
                let thread = || owner.thread(tracks, slice.track, self.scan);
                let region = Region {
                    span,
                    correlation,
                    parent: facts.number(Key::Parent).unwrap_or(0),
                    process: owner.process,
                    thread: *self.track_threads.get(slice.track, thread),
                    kind,
                    category: slice.category,
                    name: slice.name,
                    ..Region::default()
                };
                match kind {
                    RegionKind::Frame => self.push_frame(slice.number, region),
                    _ => self.push_region(region, annotations),
                }
            }
            Category::GpuWork | Category::Unread => {}
        }
        self.emit_if_full()
    }

    fn reading(&mut self, tracks: &Tracks, track: usize, time: u64, value: f64) -> Result<()> {
        if !self.scan.wants.samples {
            return Ok(());
        }
        let (path, scan) = (self.path, self.scan);
        let series = *self.series.get(track, || Series::of(tracks, track, path, scan));
        let Some(Series { template, sensor }) = series else { return Ok(()) };
        if sensor.is_unavailable(value) {
            Sensor::note_unavailable(self.path, template.counter, self.scan.dictionary);
            return Ok(());
        }
        self.batch.samples.push(Sample { time, value, ..template });
        self.emit_if_full()
    }
}
