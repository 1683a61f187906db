//! What categories, annotations and the names of tracks mean to AMD's profilers and to gfxprof.

use gfxprof_model::{Domain, RegionKind};

#[derive(Clone, Copy, PartialEq)]
pub enum Category {
    Kernel,
    Copy,
    Allocation,
    /// Kernels, copies and barriers, which only their names tell apart.
    GpuWork,
    Region(RegionKind),
    /// HSA's activity, as Omnitrace and rocprof v2 give it, names no kernels.
    Unread,
}

impl Category {
    pub fn of(category: &str) -> Self {
        match category.trim_start_matches("rocm_") {
            "kernel_dispatch" | "KERNELS" => Self::Kernel,
            "memory_copy" | "MEM_COPIES" => Self::Copy,
            "memory_allocation" | "memory_allocate" | "scratch_memory" => Self::Allocation,
            "device_hip" | "hip_stream" | "HIP_OPS" => Self::GpuWork,
            "device_hsa" | "HSA_OPS" => Self::Unread,
            _ => Self::Region(Domain::of(category).region_kind()),
        }
    }

    /// Of a slice of [`Self::GpuWork`]. A barrier is none of them.
    pub fn of_gpu_work(name: &str) -> Option<Self> {
        const COPIES: [&str; 6] =
            ["MEMORY_COPY", "CopyHostTo", "CopyDeviceTo", "CopyBuffer", "CopyImage", "FillBuffer"];
        match name {
            "Marker" | "Barrier" => None,
            _ if COPIES.iter().any(|start| name.starts_with(start)) => Some(Self::Copy),
            _ if name.starts_with("SCRATCH_MEMORY") => Some(Self::Allocation),
            _ => Some(Self::Kernel),
        }
    }
}

/// An annotation that the model has a field for. Any other is an argument of a call, or a counter of a kernel.
#[derive(Clone, Copy, PartialEq)]
pub enum Key {
    Correlation,
    Parent,
    End,
    /// An end before the start, which a slice cannot have.
    RecordedEnd,
    Thread,
    Dispatch,
    Kernel,
    Agent,
    Queue,
    Stream,
    Grid,
    GridX,
    GridY,
    GridZ,
    Workgroup,
    WorkgroupX,
    WorkgroupY,
    WorkgroupZ,
    Lds,
    Scratch,
    Vgprs,
    AccumVgprs,
    Sgprs,
    GraphExec,
    GraphNode,
    Bytes,
    Source,
    Destination,
    Address,
    /// It says again what the slice says.
    Repeat,
}

impl Key {
    pub const COUNT: usize = Self::Repeat as usize + 1;

    pub fn of(name: &str) -> Option<Self> {
        Some(match &*name.to_ascii_lowercase() {
            "corr_id" | "stack_id" => Self::Correlation,
            "ancestor_id" => Self::Parent,
            "end_ns" => Self::End,
            "recorded_end_ns" => Self::RecordedEnd,
            "tid" => Self::Thread,
            "dispatch_id" => Self::Dispatch,
            "kernel_id" => Self::Kernel,
            "agent" | "agent id" | "node_id" | "device" => Self::Agent,
            "queue" | "queue_id" | "queue id" => Self::Queue,
            "stream" | "stream_id" => Self::Stream,
            "grid_size" | "grd" => Self::Grid,
            "grid_x" => Self::GridX,
            "grid_y" => Self::GridY,
            "grid_z" => Self::GridZ,
            "workgroup_size" | "wgr" => Self::Workgroup,
            "workgroup_x" => Self::WorkgroupX,
            "workgroup_y" => Self::WorkgroupY,
            "workgroup_z" => Self::WorkgroupZ,
            "lds_bytes" | "lds_block_size" | "group_segment_size" => Self::Lds,
            "scratch_bytes" | "scratch_size" | "private_segment_size" => Self::Scratch,
            "vgprs" | "vgpr_count" => Self::Vgprs,
            "accum_vgprs" | "accum_vgpr_count" => Self::AccumVgprs,
            "sgprs" | "sgpr_count" => Self::Sgprs,
            "graph_exec" | "graph_exec_id" => Self::GraphExec,
            "graph_node" | "graph_node_id" => Self::GraphNode,
            "bytes" | "copy_bytes" | "size" | "allocation_size" => Self::Bytes,
            "source_agent" | "src_agent" | "src_agent_id" => Self::Source,
            "destination_agent" | "dst_agent" | "dst_agent_id" => Self::Destination,
            "address" => Self::Address,
            "begin_ns" | "delta_ns" => Self::Repeat,
            _ => return None,
        })
    }

    /// Whether it is the profiler's own on a call too. A call may well have an argument `stream` or `size`.
    pub fn is_bookkeeping(self) -> bool {
        matches!(
            self,
            Self::Correlation | Self::Parent | Self::End | Self::RecordedEnd | Self::Repeat
        )
    }
}

/// The whole numbers in a text, such as `Agent-2` or `(256,1,1)`.
pub fn numbers(text: &str) -> impl DoubleEndedIterator<Item = u64> {
    text.split(|letter: char| !letter.is_ascii_digit()).filter_map(|digits| digits.parse().ok())
}

/// What the name of a track says, such as `COMPUTE AGENT [1] QUEUE [0] (GPU)` or `Thread 0 (S) 8120`.
#[derive(Clone, Copy, Default)]
pub struct Named {
    pub agent: Option<u64>,
    /// That number counts only the GPUs.
    pub counts_gpus: bool,
    pub queue: Option<u64>,
    pub stream: Option<u64>,
    pub thread: Option<u64>,
}

impl Named {
    pub fn of(name: &str) -> Self {
        let name = name.to_ascii_lowercase();
        let after = |word: &str| {
            let rest = name.split_once(word)?.1.trim_start_matches([' ', '[', '"']);
            numbers(rest).next().filter(|_| rest.starts_with(|it: char| it.is_ascii_digit()))
        };
        let is_of_thread = name.starts_with("thread ") || name.contains("(thread ");
        Self {
            agent: ["agent", "device", "dispatch", "gpu"].into_iter().find_map(after),
            counts_gpus: name.starts_with("gpu kernel dispatch"),
            queue: after("queue"),
            stream: after("stream").or(name.contains("default stream").then_some(0)),
            thread: if is_of_thread { numbers(&name).next_back() } else { None },
        }
    }
}

/// rocprofiler-systems hangs a thread's stack samples under a slice that lasts the whole run, and is not a frame.
pub fn is_samples_heading(name: &str) -> bool {
    name.ends_with("samples [rocprof-sys]") || name.ends_with("samples [omnitrace]")
}
