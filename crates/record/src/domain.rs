//! What the agent can be asked to record.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Domain {
    Hip,
    HipCompiler,
    Kernel,
    Copy,
    Marker,
    Ompt,
    Allocation,
    Scratch,
    HsaCore,
    HsaAmd,
    HsaImage,
    HsaFinalizer,
    Rccl,
    RocDecode,
    RocJpeg,
    /// Of kernels, by the [plan](crate::counting::Plan) in the recording's folder.
    Counters,
    /// Only whether the process starts a GPU, since rocprofv3 records the rest and may lose it.
    GpuUse,
}

impl Domain {
    /// Each one, in order, with its word in `GFXPROF_DOMAINS`.
    pub const ALL: [(Self, &str); 17] = [
        (Self::Hip, "hip"),
        (Self::HipCompiler, "hip-compiler"),
        (Self::Kernel, "kernel"),
        (Self::Copy, "copy"),
        (Self::Marker, "marker"),
        (Self::Ompt, "ompt"),
        (Self::Allocation, "allocation"),
        (Self::Scratch, "scratch"),
        (Self::HsaCore, "hsa-core"),
        (Self::HsaAmd, "hsa-amd"),
        (Self::HsaImage, "hsa-image"),
        (Self::HsaFinalizer, "hsa-finalizer"),
        (Self::Rccl, "rccl"),
        (Self::RocDecode, "rocdecode"),
        (Self::RocJpeg, "rocjpeg"),
        (Self::Counters, "counters"),
        (Self::GpuUse, "gpu-use"),
    ];

    pub fn word(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    /// Whether the agent gets it without rocprofiler-sdk or HIP's hook, and so on any version of ROCm.
    pub fn is_of_host(self) -> bool {
        matches!(self, Self::Marker | Self::Ompt | Self::GpuUse)
    }

    /// Whether HIP's tracer hook gives it, where there is no rocprofiler-sdk.
    pub fn is_in_hook(self) -> bool {
        matches!(self, Self::Hip | Self::Kernel | Self::Copy)
    }
}
