//! Events. Times are nanoseconds exactly as recorded; an event that never ended has an `end` of 0.
//!
//! A `correlation` ties GPU work to the call that launched it. It is unique within a process, and 0 when unknown.

use std::ops::Range;

use super::{AgentId, CounterId, KernelId, Name, ProcessId, QueueId, StreamId, ThreadId};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Span {
    pub start: u64,
    pub end: u64,
}

impl Span {
    /// `None` if the event never ended, or ends before it starts.
    #[inline]
    pub fn duration(self) -> Option<u64> {
        self.end.checked_sub(self.start)
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.start <= other.end && other.start <= self.end
    }

    /// From the end of the earlier to the start of the later; 0 if they overlap.
    pub fn gap_to(self, other: Self) -> u64 {
        self.start.max(other.start).saturating_sub(self.end.min(other.end))
    }

    /// A kernel runs between its dispatch and its completion, which are 0 if unknown. If this span cannot have, gives the part
    /// that can.
    #[inline]
    pub fn mended_by(self, dispatched: u64, completed: u64) -> Option<Self> {
        /// The two are read from the host's clock, which may differ a little from the GPU's.
        const SKEW_NS: u64 = 100_000;
        let completed = if completed == 0 { u64::MAX } else { completed };
        let room = completed.checked_sub(dispatched)?;
        let is_possible = if dispatched == 0 || completed == u64::MAX {
            let inside = Self { start: dispatched, end: completed };
            let is_early = self.start.saturating_add(SKEW_NS) < dispatched;
            !self.overlaps(inside) || !is_early && self.end <= completed.saturating_add(SKEW_NS)
        } else {
            self.duration()? <= room.saturating_add(SKEW_NS)
        };
        if is_possible {
            return None;
        }
        let (start, end) = (self.start.max(dispatched), self.end.min(completed));
        Some(if start <= end {
            Self { start, end }
        } else {
            Self { start: dispatched, end: completed }
        })
    }

    /// Grows `extent` to take this span in.
    #[inline]
    pub fn widen(self, extent: &mut Option<Span>) {
        let Span { start, end } = extent.unwrap_or(self);
        *extent =
            Some(Span { start: start.min(self.start), end: end.max(self.end).max(self.start) });
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Dispatch {
    pub span: Span,
    /// As in the file. Formats without one count a process's dispatches from 1.
    pub id: u64,
    pub correlation: u64,
    pub process: ProcessId,
    pub kernel: KernelId,
    pub agent: AgentId,
    pub queue: QueueId,
    pub stream: Option<StreamId>,
    /// The launching thread.
    pub thread: Option<ThreadId>,
    /// In work-items; all 0 if unknown.
    pub grid: [u32; 3],
    pub workgroup: [u32; 3],
    pub lds: u32,
    pub scratch: u32,
    /// The executable graph and the node in it; 0 if none or unknown.
    pub graph_exec: u32,
    pub graph_node: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum RegionKind {
    /// A call into a runtime: HIP, HSA, RCCL, OpenMP.
    #[default]
    Api,
    /// The program's own range or mark. Its name is the user's text.
    Marker,
    /// Other work on the host, such as a PyTorch operator or an MPI call.
    Host,
    /// One frame of a sampled call stack. A sample's frames share its span, and never count toward totals.
    Frame,
}

/// Something that a host thread did. A mark has no length.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Region {
    pub span: Span,
    pub correlation: u64,
    /// The correlation of the enclosing region; 0 if none or unknown.
    pub parent: u64,
    pub process: ProcessId,
    pub thread: ThreadId,
    pub kind: RegionKind,
    /// As recorded: `HIP_RUNTIME_API`, `rocm_hip_api`, `cuda_runtime`. See [`Domain`].
    pub category: Name,
    pub name: Name,
    /// Of a frame: 0 for the outermost.
    pub depth: u16,
}

/// What the many spellings of a category mean.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub enum Domain {
    Hip,
    Hsa,
    Marker,
    Rccl,
    OpenMp,
    RocDecode,
    RocJpeg,
    Sampling,
    Other,
}

impl Domain {
    pub fn of(category: &str) -> Self {
        let category = category.to_ascii_lowercase();
        let words = || category.split(|character: char| !character.is_ascii_alphanumeric());
        let named = words().find_map(|word| match word {
            "hip" | "cuda" => Some(Self::Hip),
            "hsa" => Some(Self::Hsa),
            "marker" | "roctx" | "usermarker" | "annotation" => Some(Self::Marker),
            "rccl" => Some(Self::Rccl),
            "ompt" | "openmp" => Some(Self::OpenMp),
            "rocdecode" => Some(Self::RocDecode),
            "rocjpeg" => Some(Self::RocJpeg),
            "sampling" => Some(Self::Sampling),
            _ => None,
        });
        named.unwrap_or(Self::Other)
    }

    pub fn region_kind(self) -> RegionKind {
        match self {
            Self::Marker => RegionKind::Marker,
            Self::Sampling => RegionKind::Frame,
            Self::Other => RegionKind::Host,
            _ => RegionKind::Api,
        }
    }

    /// As in rocprofv3's file names: the `hip` of `hip_api_trace.csv`.
    pub fn label(self) -> &'static str {
        ["hip", "hsa", "marker", "rccl", "ompt", "rocdecode", "rocjpeg", "sampling", "host"]
            [self as usize]
    }
}

/// An argument of a region.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Argument {
    /// Indexes `Batch::regions`. Arguments are in the order of their regions.
    pub region: u32,
    pub position: u32,
    pub name: Name,
    pub type_name: Name,
    /// In `Batch::text`.
    pub value: Range<u32>,
}

/// A copy or a fill of memory.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct MemoryCopy {
    pub span: Span,
    pub correlation: u64,
    pub process: ProcessId,
    pub thread: Option<ThreadId>,
    /// Such as `MEMORY_COPY_HOST_TO_DEVICE`.
    pub name: Name,
    pub source: Option<AgentId>,
    pub destination: Option<AgentId>,
    pub source_address: u64,
    pub destination_address: u64,
    /// rocprofv3's CSV does not record it.
    pub bytes: Option<u64>,
    pub queue: Option<QueueId>,
    pub stream: Option<StreamId>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum AllocationKind {
    #[default]
    Allocate,
    Free,
    Reallocate,
    Reclaim,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum MemoryLevel {
    #[default]
    Real,
    Virtual,
    Scratch,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Allocation {
    pub span: Span,
    pub correlation: u64,
    pub process: ProcessId,
    pub thread: Option<ThreadId>,
    pub kind: AllocationKind,
    pub level: MemoryLevel,
    pub agent: Option<AgentId>,
    pub address: u64,
    pub bytes: u64,
    pub queue: Option<QueueId>,
    pub stream: Option<StreamId>,
}

/// A reading of a sampled quantity, such as a GPU's temperature.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sample {
    pub time: u64,
    pub counter: CounterId,
    pub thread: Option<ThreadId>,
    /// Such as `amd_smi`.
    pub category: Name,
    pub value: f64,
}

/// A hardware counter's value for one dispatch, summed over the hardware's instances.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CounterValue {
    /// Indexes `Batch::dispatches`. Values are in the order of their dispatches.
    pub dispatch: u32,
    pub counter: CounterId,
    pub value: f64,
}

/// The kinds of event in a [`Batch`]. Code that has no use for a kind can still count it and name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum EventKind {
    Dispatch,
    Region,
    Copy,
    Allocation,
    Sample,
}

impl EventKind {
    pub const ALL: [Self; 5] =
        [Self::Dispatch, Self::Region, Self::Copy, Self::Allocation, Self::Sample];

    /// What users call one of them, and several.
    pub fn nouns(self) -> (&'static str, &'static str) {
        match self {
            Self::Dispatch => ("dispatch", "dispatches"),
            Self::Region => ("call or range", "calls and ranges"),
            Self::Copy => ("copy", "copies"),
            Self::Allocation => ("allocation", "allocations"),
            Self::Sample => ("reading of a sampled quantity", "readings of sampled quantities"),
        }
    }
}

/// Some thousands of events, in no promised order of time.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    pub dispatches: Vec<Dispatch>,
    pub counter_values: Vec<CounterValue>,
    pub regions: Vec<Region>,
    pub arguments: Vec<Argument>,
    pub copies: Vec<MemoryCopy>,
    pub allocations: Vec<Allocation>,
    pub samples: Vec<Sample>,
    pub text: String,
}

impl Batch {
    #[inline]
    pub fn count(&self, kind: EventKind) -> usize {
        match kind {
            EventKind::Dispatch => self.dispatches.len(),
            EventKind::Region => self.regions.len(),
            EventKind::Copy => self.copies.len(),
            EventKind::Allocation => self.allocations.len(),
            EventKind::Sample => self.samples.len(),
        }
    }

    /// How many events it holds.
    #[inline]
    pub fn len(&self) -> usize {
        EventKind::ALL.into_iter().map(|kind| self.count(kind)).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Of every event but the samples.
    pub fn spans(&self) -> impl Iterator<Item = Span> {
        let on_gpu = self
            .dispatches
            .iter()
            .map(|event| event.span)
            .chain(self.copies.iter().map(|event| event.span));
        on_gpu
            .chain(self.regions.iter().map(|event| event.span))
            .chain(self.allocations.iter().map(|event| event.span))
    }

    /// Adds an argument to the region that was pushed last.
    pub fn push_argument(&mut self, position: u32, name: Name, type_name: Name, value: &str) {
        let start = self.text.len() as u32;
        self.text.push_str(value);
        let region = self.regions.len() as u32 - 1;
        self.arguments.push(Argument {
            region,
            position,
            name,
            type_name,
            value: start..self.text.len() as u32,
        });
    }

    /// Adds one hardware instance's share to a counter of a dispatch. No later dispatch may have values yet.
    #[inline]
    pub fn add_counter_value(&mut self, dispatch: usize, counter: CounterId, value: f64) {
        let dispatch = dispatch as u32;
        let mut sums =
            self.counter_values.iter_mut().rev().take_while(|sum| sum.dispatch == dispatch);
        match sums.find(|sum| sum.counter == counter) {
            Some(sum) => sum.value += value,
            None => self.counter_values.push(CounterValue { dispatch, counter, value }),
        }
    }

    pub fn value_of(&self, argument: &Argument) -> &str {
        &self.text[argument.value.start as usize..argument.value.end as usize]
    }
}

/// Which events a scan needs. Readers save the work of the others where they can, and the rest are dropped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Wants {
    pub dispatches: bool,
    /// With `dispatches`.
    pub counter_values: bool,
    pub regions: bool,
    /// With `regions`.
    pub arguments: bool,
    pub copies: bool,
    pub allocations: bool,
    pub samples: bool,
    /// Without this, a dispatch need only have its span, id, correlation, process, kernel, agent and queue, and a
    /// region need not have its parent.
    pub details: bool,
}

impl Wants {
    pub const ALL: Self = Self {
        dispatches: true,
        counter_values: true,
        regions: true,
        arguments: true,
        copies: true,
        allocations: true,
        samples: true,
        details: true,
    };
}

#[test]
fn a_span_is_mended_only_where_its_length_is_impossible() {
    let span = |start: u64, end: u64| Span { start: start * 1_000_000, end: end * 1_000_000 };
    for (recorded, bounds, mended) in [
        (span(11, 12), span(10, 13), None),
        (span(1, 12), span(10, 13), Some(span(10, 12))),
        (span(11, 90), span(10, 13), Some(span(11, 13))),
        (span(1, 8), span(10, 13), Some(span(10, 13))),
        (span(1, 12), span(10, 0), Some(span(10, 12))),
        (span(11, 90), span(0, 13), Some(span(11, 13))),
        // Another clock moves both ends, and leaves the length right.
        (span(1, 2), span(10, 13), None),
        (span(1, 2), span(0, 0), None),
        (span(11, 0), span(10, 13), None),
    ] {
        assert_eq!(recorded.mended_by(bounds.start, bounds.end), mended, "{recorded:?}");
    }
}
