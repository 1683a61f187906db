//! One launch of a kernel, across all passes.

use gfxprof_model::DispatchId;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dispatch {
    pub identity: DispatchId,
    /// Indexes `WorkloadInfo::kernels`.
    pub kernel: usize,
    pub gpu: u64,
    /// Counts its kernel's launches in its process from 1.
    pub iteration: u32,
    /// In the first pass that has it; 0 if unknown.
    pub start_ns: u64,
    pub duration_ns: Option<f64>,
}
