//! A kernel's vector registers, from its descriptor, where the SDK miscounts them.
//!
//! On gfx950 it halves them and finds no AGPRs. Before ROCm 7 it gets the AGPRs wrong on gfx90a and gfx94x too.
#![allow(unsafe_code)]

use std::sync::OnceLock;

use gfxprof_record::sdk::Generation;

use crate::loader::{self, Library};
use crate::recorder;

const LOADER_EXTENSION: u16 = 0x201;
/// Which of the descriptor's sixteen words hold `COMPUTE_PGM_RSRC3` and `COMPUTE_PGM_RSRC1`.
const RSRC3: usize = 11;
const RSRC1: usize = 12;

/// The first function of HSA's loader extension. The GPU's copy of a descriptor may be out of the CPU's reach.
type HostAddress = extern "C" fn(u64, &mut Option<&[u32; 16]>) -> u32;
type GetTable = extern "C" fn(u16, u16, usize, &mut Option<HostAddress>) -> u32;

pub fn are_miscounted(arch: &str, generation: Generation) -> bool {
    arch.starts_with("gfx95")
        || generation < Generation::Rocm7 && (arch == "gfx90a" || arch.starts_with("gfx94"))
}

fn host_address() -> Option<HostAddress> {
    let table_of = |library: &Library| {
        // SAFETY: the type is that of `hsa.h`, for a table of one function.
        unsafe { library.function::<GetTable>(c"hsa_system_get_major_extension_table") }
    };
    let (get_table, mut function) = (loader::find(table_of)?, None);
    // The program did not make this call.
    recorder::with(|thread| thread.calls.is_muted = true);
    let status = get_table(LOADER_EXTENSION, 1, size_of_val(&function), &mut function);
    recorder::with(|thread| thread.calls.is_muted = false);
    function.filter(|_| status == 0)
}

/// The VGPRs and the AGPRs, on a GPU where they share one file.
pub fn of_descriptor(address: u64) -> Option<(u32, u32)> {
    static HOST_ADDRESS: OnceLock<Option<HostAddress>> = OnceLock::new();
    let mut descriptor = None;
    if HOST_ADDRESS.get_or_init(host_address).as_ref()?(address, &mut descriptor) != 0 {
        return None;
    }
    let granules = |word: usize| descriptor.map(|words| (words[word] & 63) + 1);
    let (all, vgprs) = (8 * granules(RSRC1)?, 4 * granules(RSRC3)?);
    Some((vgprs, all.saturating_sub(vgprs)))
}
