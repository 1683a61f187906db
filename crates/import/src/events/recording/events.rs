//! From records to events.

use foldhash::HashMap;
use gfxprof_base::NoticeCode;
use gfxprof_model::*;
use gfxprof_record::{self as record, Category, NameSlot, Record, Records, Topic};

use super::agents::HOST;
use super::gpu_work::GpuWork;
use super::launches::{Launches, Parts};
use super::open::{End, OpenRegions};
use super::signature::Signature;
use super::survey::{Described, marked};
use crate::events::Scan;

/// By [`Category`], under the names that rocprofiler-systems gives them.
const CATEGORIES: [(&str, RegionKind); 8] = [
    ("rocm_hip_api", RegionKind::Api),
    ("rocm_ompt_api", RegionKind::Api),
    ("rocm_marker_api", RegionKind::Marker),
    ("timer_sampling", RegionKind::Frame),
    ("rocm_hsa_api", RegionKind::Api),
    ("rocm_rccl_api", RegionKind::Api),
    ("rocm_rocdecode_api", RegionKind::Api),
    ("rocm_rocjpeg_api", RegionKind::Api),
];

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

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reading {
    Alone,
    /// rocprofv3 left a file of the process too.
    WithCompanion,
    /// As the last, and before that file is read: nothing but regions, so that rocprofv3 is the first to describe the GPUs.
    RegionsOnly,
}

pub(super) struct Events<'a> {
    scan: Scan<'a>,
    process: ProcessId,
    work: GpuWork<'a>,
    categories: [Name; CATEGORIES.len()],
    writers: HashMap<u64, WriterState>,
    open: OpenRegions<Begun>,
    launches: Launches,
    signatures: HashMap<Name, Signature>,
    counters: HashMap<(Name, Option<u32>), (CounterId, Name)>,
    reading: Reading,
    /// As [`Described::guest`], of the current file.
    guest: Option<u64>,
    /// Room for an argument's text.
    text: String,
}

impl<'a> Events<'a> {
    pub fn new(scan: Scan<'a>, process: ProcessId, work: GpuWork<'a>, reading: Reading) -> Self {
        Self {
            scan,
            process,
            work,
            categories: CATEGORIES.map(|(name, _)| scan.dictionary.name(name)),
            writers: HashMap::default(),
            open: OpenRegions::default(),
            launches: Launches::default(),
            signatures: HashMap::default(),
            counters: HashMap::default(),
            reading,
            guest: None,
            text: String::new(),
        }
    }

    pub fn start_file(&mut self, described: Described) {
        self.writers.clear();
        self.counters.clear();
        self.guest = described.guest;
        self.work.start_file(described);
    }

    /// An error is the offset of a damaged record. Work that is not wanted is still read, so that ids are the same in every scan.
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
                Record::End { correlation, time, result } => {
                    let end = End { time, result };
                    if let Some(begun) = self.open.end(self.work.correlations.of(correlation), end)
                    {
                        self.push_ended(begun, end, &mut batch);
                    }
                }
                Record::Kernel(record::Kernel { correlation, .. })
                | Record::Copy(record::Copy { correlation, .. })
                    if self.reading == Reading::RegionsOnly =>
                {
                    _ = self.work.correlations.of(correlation)
                }
                Record::Notice(Topic::Rocprofv3Silent, _) if self.reading != Reading::Alone => {}
                _ if self.reading == Reading::RegionsOnly => {}
                Record::Kernel(kernel) => {
                    let dispatch = self.work.hook_dispatch(kernel, state.name(kernel.name));
                    batch.dispatches.extend(wants.dispatches.then_some(dispatch));
                }
                Record::Launch(launch) => {
                    let known = Some((self.work.dispatch(launch), launch.is_counted));
                    self.add_part(launch.id, |parts| parts.launch = known, &mut batch);
                }
                Record::Completion { launch, start, end } => self.add_part(
                    launch,
                    |parts| parts.span = Some(Span { start, end }),
                    &mut batch,
                ),
                Record::Counts { launch, names, values } => {
                    let counts = Some((
                        state.name(names),
                        if wants.counter_values { values.into() } else { Vec::new() },
                    ));
                    self.add_part(launch, |parts| parts.counts = counts, &mut batch);
                }
                Record::Copy(copy) => {
                    batch.copies.extend(wants.copies.then_some(self.work.hook_copy(copy)))
                }
                Record::Transfer(copy) => {
                    batch.copies.extend(wants.copies.then_some(self.work.copy(copy)))
                }
                Record::Allocation(allocation) => batch
                    .allocations
                    .extend(wants.allocations.then_some(self.work.allocation(allocation))),
                Record::Sample { counter, device, time, value } if wants.samples => {
                    let (counter, category) = self.counter(state.name(counter), device);
                    batch.samples.push(Sample { time, counter, thread: None, category, value });
                }
                Record::Notice(topic, text) => {
                    dictionary.notice(notice_code(topic), dictionary.text(state.name(text)))
                }
                Record::Sample { .. }
                | Record::Device { .. }
                | Record::CodeObject(_)
                | Record::Symbol(_) => {}
            }
        }
        self.writers.insert(writer, state);
        Ok(batch)
    }

    #[inline]
    fn add_part(&mut self, launch: u64, fill: impl FnOnce(&mut Parts), batch: &mut Batch) {
        if let Some(parts) = self.launches.add(launch, fill) {
            self.push_dispatch(parts, batch);
        }
    }

    #[inline]
    fn push_dispatch(&mut self, parts: Parts, batch: &mut Batch) {
        let Some(((dispatch, _), span)) =
            parts.launch.zip(parts.span).filter(|_| self.scan.wants.dispatches)
        else {
            return;
        };
        batch.dispatches.push(Dispatch { span, ..dispatch });
        if let Some((names, values)) = parts.counts.filter(|(_, values)| !values.is_empty()) {
            self.work.push_counts(names, &values, batch);
        }
    }

    /// The regions that the file leaves open, which end at `exit` or stay unfinished if that is 0. And the kernel of each
    /// launch that never ended.
    pub fn finish_file(&mut self, exit: u64) -> (Batch, Vec<KernelId>) {
        let (mut batch, mut unreported) = (Batch::default(), Vec::new());
        for parts in self.launches.take_rest() {
            unreported.extend(
                parts.launch.filter(|_| parts.span.is_none()).map(|(dispatch, _)| dispatch.kernel),
            );
            self.push_dispatch(parts, &mut batch);
        }
        for (mut region, values) in std::mem::take(&mut self.open).into_unended() {
            region.span.end = if exit > region.span.start { exit } else { 0 };
            self.push_region(region, &values, false, &mut batch);
        }
        (batch, unreported)
    }

    #[inline]
    fn read_region(
        &mut self,
        region: record::Region,
        values: &[u8],
        state: &WriterState,
        batch: &mut Batch,
    ) {
        let depth = values.first_chunk().filter(|_| region.category == Category::Frame);
        let region = Region {
            span: Span { start: region.start, end: region.end },
            correlation: self.work.correlations.of(region.correlation),
            parent: self.work.correlations.of(region.parent),
            process: self.process,
            thread: state.thread.unwrap_or_else(|| self.scan.dictionary.thread(self.process, 0)),
            kind: CATEGORIES[region.category as usize].1,
            category: self.categories[region.category as usize],
            name: state.name(region.name),
            depth: depth.map_or(0, |&bytes| u16::from_le_bytes(bytes)),
        };
        if region.span.end == 0 {
            if let Some(end) = self.open.begin(region.correlation, || (region, values.into())) {
                self.push_ended((region, values.into()), end, batch);
            }
        } else if self.scan.wants.regions {
            self.push_region(region, values, true, batch);
        }
    }

    fn push_ended(&mut self, (mut region, mut values): Begun, end: End, batch: &mut Batch) {
        region.span.end = end.time;
        if let Some((last, result)) = values.last_chunk_mut().zip(end.result) {
            *last = result.to_le_bytes();
        }
        self.push_region(region, &values, true, batch);
    }

    /// A call's name is still its whole signature.
    #[inline]
    fn push_region(
        &mut self,
        region: Region,
        values: &[u8],
        has_returned: bool,
        batch: &mut Batch,
    ) {
        let Scan { dictionary, wants, .. } = self.scan;
        if region.kind != RegionKind::Api {
            return batch.regions.push(region);
        }
        let parse = || Signature::parse(dictionary.text(region.name), dictionary);
        let signature = self.signatures.entry(region.name).or_insert_with(parse);
        batch.regions.push(Region { name: signature.name, ..region });
        if wants.regions && wants.arguments {
            signature.push_arguments(values, has_returned, &mut self.text, batch);
        }
    }

    /// The counter and its category.
    fn counter(&mut self, text: Name, device: Option<u32>) -> (CounterId, Name) {
        self.counters.get(&(text, device)).copied().unwrap_or_else(|| {
            let (dictionary, process, agents) =
                (self.scan.dictionary, self.process, &mut self.work.agents);
            let mut parts = dictionary.text(text).split('\t').map(String::from);
            let [category, name, symbol, unit, description] =
                [(); 5].map(|()| parts.next().unwrap_or_default());
            let (name, symbol) = (marked(name, self.guest), marked(symbol, self.guest));
            let key = (process, device.map_or(HOST ^ self.guest.unwrap_or(0), u64::from), text);
            let agent = device.map(|device| agents.device(device)).or_else(|| Some(agents.host()));
            let counter = || Counter {
                process,
                agent,
                name,
                symbol,
                unit,
                description,
                ..Counter::default()
            };
            let counter = dictionary.counters.intern(key, counter);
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
        Topic::UnknownSdk => NoticeCode::UnknownSdk,
        Topic::NotTraced => NoticeCode::NotTraced,
        Topic::NotCounted => NoticeCode::NotCounted,
        Topic::Rocprofv3Silent => NoticeCode::Rocprofv3Silent,
    }
}
