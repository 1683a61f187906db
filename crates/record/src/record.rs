//! The records.

/// A name that the same writer has defined.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct NameSlot(pub u16);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Category {
    /// The name is a [signature](crate::Signature), with a value for each parameter and for the result.
    Hip,
    /// Named as [`Self::Hip`].
    OpenMp,
    Marker,
    /// One frame of a sampled stack. Its only value is its depth, 0 for the outermost.
    Frame,
    // These too are named as `Hip`.
    Hsa,
    Rccl,
    RocDecode,
    RocJpeg,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    HostToDevice,
    DeviceToHost,
    DeviceToDevice,
    HostToHost,
    Unknown,
}

/// What a notice is about.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Topic {
    HipNotTraced,
    OtherTracer,
    OpenMpNotTraced,
    Markers,
    /// rocprofiler-sdk is of a version whose layouts are not known.
    UnknownSdk,
    /// rocprofiler-sdk cannot record something that was asked for.
    NotTraced,
    /// No counters were collected.
    NotCounted,
    /// The process used a GPU under rocprofv3. The text holds only if rocprofv3 left no file of it.
    Rocprofv3Silent,
}

/// Where work for the GPU was submitted.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Origin {
    /// 0 if it is not known, and then nor is the stream.
    pub tid: u64,
    /// Its handle; 0 for the default stream.
    pub stream: u64,
}

impl Origin {
    /// The stream of work that no HIP call submitted.
    pub const NO_STREAM: u64 = u64::MAX;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Region {
    pub category: Category,
    pub name: NameSlot,
    pub start: u64,
    /// 0 while it is open. It is then filled in, or else given by a [`Record::End`].
    pub end: u64,
    pub correlation: u64,
    pub parent: u64,
}

impl Region {
    /// The words of its record that come before the values, and which of them is the end.
    pub(crate) const WORDS: usize = 5;
    pub(crate) const END_WORD: usize = 2;
}

/// A dispatch, as HIP's tracer hook reports it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Kernel {
    /// Its symbol.
    pub name: NameSlot,
    pub start: u64,
    pub end: u64,
    pub correlation: u64,
    pub device: u32,
    pub queue: u32,
    /// In work-items; all 0 if unknown.
    pub grid: [u32; 3],
    pub workgroup: [u32; 3],
    pub origin: Origin,
}

/// A copy, as HIP's tracer hook reports it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Copy {
    pub direction: Direction,
    pub start: u64,
    pub end: u64,
    pub correlation: u64,
    pub device: u32,
    pub queue: u32,
    /// 0 if unknown.
    pub bytes: u64,
    pub origin: Origin,
}

/// GPU code that the runtime has loaded.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CodeObject {
    pub id: u64,
    pub uri: NameSlot,
    pub device: u32,
    pub load_base: u64,
    pub load_size: u64,
    /// What is added to the addresses in its file.
    pub load_delta: i64,
}

/// A kernel in a code object.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Symbol {
    pub id: u64,
    pub name: NameSlot,
    pub code_object: u64,
    /// Of its descriptor.
    pub address: u64,
    pub sgprs: u32,
    pub vgprs: u32,
    pub accum_vgprs: u32,
    pub static_lds: u32,
    pub static_scratch: u32,
}

/// A dispatch, as rocprofiler-sdk reports it being submitted. Its [`Record::Completion`] and [`Record::Counts`] are written by
/// other threads, so they may come earlier in the file. A kernel that never ended has neither.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Launch {
    pub id: u64,
    /// The id of a [`Symbol`] that its writer has described.
    pub symbol: u64,
    pub correlation: u64,
    pub device: u32,
    pub queue: u32,
    /// In work-items.
    pub grid: [u32; 3],
    pub workgroup: [u32; 3],
    /// Static and dynamic.
    pub lds: u32,
    pub scratch: u32,
    pub origin: Origin,
    pub is_counted: bool,
}

/// A copy, as rocprofiler-sdk reports it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transfer {
    pub direction: Direction,
    pub start: u64,
    pub end: u64,
    pub correlation: u64,
    /// The source, then the destination.
    pub devices: [u32; 2],
    pub addresses: [u64; 2],
    pub bytes: u64,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MemoryOperation {
    Allocate,
    Free,
    AllocateVirtual,
    FreeVirtual,
    AllocateScratch,
    FreeScratch,
    ReclaimScratch,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Allocation {
    pub operation: MemoryOperation,
    pub start: u64,
    pub end: u64,
    pub correlation: u64,
    /// [`NO_DEVICE`] where the runtime names none.
    pub device: u32,
    /// Of scratch memory only.
    pub queue: u32,
    pub address: u64,
    pub bytes: u64,
    pub origin: Origin,
}

pub const NO_DEVICE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Record<'a> {
    /// Gives a slot its text, until the slot is defined again.
    Name(NameSlot, &'a [u8]),
    /// The thread that this writer's next regions are on.
    Thread {
        tid: u64,
        name: NameSlot,
    },
    /// Its values are little-endian words.
    Region(Region, &'a [u8]),
    /// Ends an open region of any writer. It may come earlier in the file than the region does.
    End {
        correlation: u64,
        time: u64,
        /// Takes the place of the region's last value.
        result: Option<u64>,
    },
    Kernel(Kernel),
    Copy(Copy),
    CodeObject(CodeObject),
    Symbol(Symbol),
    Launch(Launch),
    Completion {
        launch: u64,
        start: u64,
        end: u64,
    },
    /// The names have tabs between them, and each has a little-endian `f64`.
    Counts {
        launch: u64,
        names: NameSlot,
        values: &'a [u8],
    },
    Transfer(Transfer),
    Allocation(Allocation),
    /// The counter's name has its category, name, symbol, unit and description, with tabs between them.
    Sample {
        counter: NameSlot,
        device: Option<u32>,
        time: u64,
        value: f64,
    },
    /// Lines of `key=value`: `name`, `product`, `node`, `index` among those of its kind, `kind=cpu` unless it is a GPU, and KFD's
    /// properties. It may come anywhere in the file.
    Device {
        device: u32,
        facts: NameSlot,
    },
    /// Something that the user should be told.
    Notice(Topic, NameSlot),
}
