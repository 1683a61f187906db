//! The values of `rocprofiler_status_t` that the stand-in gives.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char};

use gfxprof_stub_rocm::Release::V6_4;

use crate::release::RELEASE;

pub type Status = u32;

/// ROCm 6.4 put a new status in the middle of the list.
const SHIFT: u32 = (RELEASE as u32 >= V6_4 as u32) as u32;

pub const SUCCESS: Status = 0;
pub const ERROR: Status = 1;
pub const NO_CONTEXT: Status = 2;
pub const NO_KIND: Status = 4;
pub const NO_OPERATION: Status = 5;
pub const NO_AGENT: Status = 7;
pub const NO_COUNTER: Status = 8;
pub const ALREADY_CONFIGURED: Status = 14 + SHIFT;
pub const LOCKED: Status = 15 + SHIFT;
pub const INCOMPATIBLE_ABI: Status = 17 + SHIFT;
pub const INVALID_ARGUMENT: Status = 18 + SHIFT;
pub const EXCEEDS_HARDWARE: Status = 37 + SHIFT;

#[unsafe(no_mangle)]
extern "C" fn rocprofiler_get_status_string(status: Status) -> *const c_char {
    let text: &CStr = match status {
        SUCCESS => c"no error",
        LOCKED => c"initialisation is over",
        EXCEEDS_HARDWARE => c"a block has too few slots",
        _ => c"the stand-in refuses",
    };
    text.as_ptr()
}
