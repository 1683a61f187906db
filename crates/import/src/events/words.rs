//! What the names of operations mean.

use gfxprof_model::{AgentKind, AllocationKind, MemoryLevel};

/// Of `MEMORY_ALLOCATION_VMEM_FREE`, `SCRATCH_MEMORY_ASYNC_RECLAIM` and the like.
pub(super) fn allocation_of(operation: &str) -> (AllocationKind, MemoryLevel) {
    let operation = operation.to_ascii_uppercase();
    let kind = match () {
        _ if operation.contains("FREE") => AllocationKind::Free,
        _ if operation.contains("RECLAIM") => AllocationKind::Reclaim,
        _ if operation.contains("REALLOC") => AllocationKind::Reallocate,
        _ => AllocationKind::Allocate,
    };
    let level = match () {
        _ if operation.contains("SCRATCH") => MemoryLevel::Scratch,
        _ if operation.contains("VMEM") => MemoryLevel::Virtual,
        _ => MemoryLevel::Real,
    };
    (kind, level)
}

/// The source and destination of `MEMORY_COPY_HOST_TO_DEVICE`, `Memcpy HtoD`, `CopyHostToDevice` and the like.
pub(super) fn copy_ends(name: &str) -> [AgentKind; 2] {
    let name = name.to_ascii_lowercase().replace('_', "");
    [["hostto", " hto"], ["tohost", "toh "]].map(|signs| {
        if signs.iter().any(|sign| format!("{name} ").contains(sign)) {
            AgentKind::Cpu
        } else {
            AgentKind::Gpu
        }
    })
}

/// A size of which only the product was recorded. That may be too large for one axis.
pub(super) fn axes_of(total: u64) -> [u32; 3] {
    let excess = 32u32.saturating_sub(total.leading_zeros()).min(31);
    if total == 0 { [0; 3] } else { [(total >> excess) as u32, 1 << excess, 1] }
}
