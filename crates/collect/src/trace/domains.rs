//! What can be traced, and who can trace it.

use crate::rocprofv3::Generation;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Domain {
    HipRuntime,
    HipCompiler,
    Kernel,
    MemoryCopy,
    Marker,
    Ompt,
    MemoryAllocation,
    ScratchMemory,
    HsaCore,
    HsaAmd,
    HsaImage,
    HsaFinalizer,
    Rccl,
    RocDecode,
    RocJpeg,
}

/// How much a domain is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    /// Only if rocprofv3 records the HIP calls anyway.
    Incidental,
    /// As part of a larger set. The run goes ahead without it.
    Implied,
    /// By its own flag.
    Named,
}

impl Domain {
    pub const DEFAULT: [Self; 4] = [Self::HipRuntime, Self::Kernel, Self::MemoryCopy, Self::Marker];
    pub const HSA: [Self; 4] = [Self::HsaCore, Self::HsaAmd, Self::HsaImage, Self::HsaFinalizer];
    /// What `--runtime-trace` adds to the default.
    pub const RUNTIMES: [Self; 6] = [
        Self::Ompt,
        Self::MemoryAllocation,
        Self::ScratchMemory,
        Self::Rccl,
        Self::RocDecode,
        Self::RocJpeg,
    ];

    /// The same in rocprofv3 and here.
    pub fn flag(self) -> String {
        let stem = match self {
            Self::HipRuntime => "hip-runtime",
            Self::HipCompiler => "hip-compiler",
            Self::Kernel => "kernel",
            Self::MemoryCopy => "memory-copy",
            Self::Marker => "marker",
            Self::Ompt => "ompt",
            Self::MemoryAllocation => "memory-allocation",
            Self::ScratchMemory => "scratch-memory",
            Self::HsaCore => "hsa-core",
            Self::HsaAmd => "hsa-amd",
            Self::HsaImage => "hsa-image",
            Self::HsaFinalizer => "hsa-finalizer",
            Self::Rccl => "rccl",
            Self::RocDecode => "rocdecode",
            Self::RocJpeg => "rocjpeg",
        };
        format!("--{stem}-trace")
    }

    /// The agent's word for it, if the agent can record it.
    pub(super) fn in_agent(self) -> Option<&'static str> {
        match self {
            Self::HipRuntime => Some("hip"),
            Self::Kernel => Some("kernel"),
            Self::MemoryCopy => Some("copy"),
            Self::Marker => Some("marker"),
            Self::Ompt => Some("ompt"),
            _ => None,
        }
    }

    /// Whether the agent gets it from the HIP runtime's hook.
    pub(super) fn needs_hook(self) -> bool {
        matches!(self, Self::HipRuntime | Self::Kernel | Self::MemoryCopy)
    }

    /// The first rocprofv3 that records it.
    pub(super) fn since(self) -> Generation {
        match self {
            Self::Rccl => Generation::Rocm6_3,
            Self::MemoryAllocation | Self::RocDecode => Generation::Rocm6_4,
            Self::RocJpeg => Generation::Rocm7,
            _ => Generation::Rocm6_2,
        }
    }
}
