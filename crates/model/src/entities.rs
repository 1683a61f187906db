//! The things that events refer to. There are few of them, so they stay in memory.

use std::path::PathBuf;

use bytemuck::{Pod, Zeroable};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Pod, Zeroable)]
        #[repr(transparent)]
        pub struct $name(pub u32);

        impl From<usize> for $name {
            fn from(index: usize) -> Self {
                Self(index as u32)
            }
        }

        impl From<$name> for usize {
            fn from(id: $name) -> usize {
                id.0 as usize
            }
        }
    )*};
}

ids! {
    /// An interned string. The default is the empty one.
    Name
    ProcessId ThreadId AgentId QueueId StreamId KernelId CodeObjectId CounterId
}

#[derive(Clone, Debug, Default)]
pub struct Process {
    /// Indexes `Trace::units`.
    pub unit: usize,
    /// The file or CSV prefix that it came from.
    pub source: PathBuf,
    /// Empty if the file does not say.
    pub host: String,
    /// 0 if the file does not say.
    pub pid: u64,
    pub parent_pid: u64,
    /// Only the program's name, unless the user asked to keep its arguments.
    pub command: String,
    /// rocpd's; empty for other formats.
    pub guid: String,
    /// If the file records one.
    pub rank: Option<u32>,
    /// Equal on all ranks of a job, and different between jobs that can be told apart. Empty if the file does not say.
    pub job: String,
    /// Equal for the processes that one `gfxprof trace` recorded. Empty for other recorders.
    pub invocation: String,
    /// When profiling began and ended, if recorded.
    pub span: Option<(u64, u64)>,
    /// Its format promises every dispatch a queue, kernel and correlation id above 0.
    pub promises_ids: bool,
    /// A filter may have left kernels out and kept their calls, as in a collection of counters or a filtered conversion.
    pub may_omit_kernels: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Thread {
    pub process: ProcessId,
    /// The operating system's; 0 if the file does not say.
    pub tid: u64,
    pub name: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AgentKind {
    #[default]
    Gpu,
    Cpu,
    Other,
}

#[derive(Clone, Debug, Default)]
pub struct Agent {
    pub process: ProcessId,
    pub kind: AgentKind,
    /// As users see it in the file and give it to `--gpu-id`: the 4 of `Agent 4`, rocpd's logical index, or a device number.
    pub number: u64,
    pub absolute_index: u64,
    /// Among agents of its kind.
    pub type_index: u64,
    /// Such as `gfx942`.
    pub name: String,
    pub product: String,
    /// Hardware properties under their KFD names in lower case, such as `cu_count`.
    pub properties: Vec<(String, String)>,
}

/// A hardware queue, or a HIP stream.
#[derive(Clone, Debug, Default)]
pub struct Queue {
    pub process: ProcessId,
    pub number: u64,
    pub name: String,
}

#[derive(Clone, Debug, Default)]
pub struct Kernel {
    pub process: ProcessId,
    /// The file's kernel id; 0 if it has none.
    pub number: u64,
    /// As the file shows it to users. Launches with one name are one kernel in every report.
    pub name: Name,
    /// Mangled, where the file has that too.
    pub symbol: Name,
    pub vgprs: u32,
    pub accum_vgprs: u32,
    pub sgprs: u32,
    pub static_lds: u32,
    pub static_scratch: u32,
    pub code_object: Option<CodeObjectId>,
    /// Where its descriptor was loaded; 0 if unknown.
    pub address: u64,
}

/// GPU code as a process loaded it, which maps an address on the GPU to one in a file.
#[derive(Clone, Debug, Default)]
pub struct CodeObject {
    pub process: ProcessId,
    /// The file's id for it, from 1.
    pub number: u64,
    pub agent: Option<AgentId>,
    /// `file://PATH#offset=N&size=N`, or `memory://PID#offset=N&size=N`.
    pub uri: String,
    pub load_base: u64,
    pub load_size: u64,
    /// What was added to the addresses in its file.
    pub load_delta: i64,
}

/// A hardware counter, or a quantity that is sampled over time.
#[derive(Clone, Debug, Default)]
pub struct Counter {
    pub process: ProcessId,
    pub agent: Option<AgentId>,
    pub name: String,
    pub symbol: String,
    pub description: String,
    pub unit: String,
    pub block: String,
    /// Empty unless it is derived.
    pub expression: String,
}
