//! What can be traced, by which flag and since which release.

use gfxprof_record::Domain::{self, *};
use gfxprof_record::sdk::Generation;

/// How much a domain is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    /// Only if whoever records the HIP calls can record it too.
    Incidental,
    /// As part of a larger set. The run goes ahead without it.
    Implied,
    /// By its own flag.
    Named,
}

pub const DEFAULT: [Domain; 4] = [Hip, Kernel, Copy, Marker];
pub const HSA: [Domain; 4] = [HsaCore, HsaAmd, HsaImage, HsaFinalizer];
/// What `--runtime-trace` adds to the default.
pub const RUNTIMES: [Domain; 6] = [Ompt, Allocation, Scratch, Rccl, RocDecode, RocJpeg];

/// The same in rocprofv3 and here.
pub(super) fn flag(domain: Domain) -> String {
    let stem = match domain {
        Hip => "hip-runtime",
        Copy => "memory-copy",
        Allocation => "memory-allocation",
        Scratch => "scratch-memory",
        _ => domain.word(),
    };
    format!("--{stem}-trace")
}

/// The first rocprofiler-sdk and rocprofv3 that record it.
pub(super) fn since(domain: Domain) -> Generation {
    match domain {
        Rccl => Generation::Rocm6_3,
        Allocation | RocDecode => Generation::Rocm6_4,
        RocJpeg => Generation::Rocm7,
        _ => Generation::Rocm6_2,
    }
}
