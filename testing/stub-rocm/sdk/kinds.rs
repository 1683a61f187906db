//! The kinds of callback tracing, and their operations.
#![allow(unsafe_code)]

use std::ffi::c_char;

use gfxprof_stub_rocm::functions::FUNCTIONS;

use crate::layout::c_text;
use crate::release::RELEASE;
use crate::status::{NO_KIND, NO_OPERATION, SUCCESS, Status};

const KINDS: &str = "NONE HSA_CORE_API HSA_AMD_EXT_API HSA_IMAGE_EXT_API HSA_FINALIZE_EXT_API HIP_RUNTIME_API HIP_COMPILER_API \
    MARKER_CORE_API MARKER_CONTROL_API MARKER_NAME_API CODE_OBJECT SCRATCH_MEMORY KERNEL_DISPATCH MEMORY_COPY RCCL_API OMPT \
    MEMORY_ALLOCATION RUNTIME_INITIALIZATION ROCDECODE_API ROCJPEG_API HIP_STREAM MARKER_CORE_RANGE_API";

/// Each release added its kinds at the end.
static OWN: std::sync::LazyLock<Vec<&str>> = std::sync::LazyLock::new(|| {
    KINDS.split(' ').take([14, 15, 19, 22][RELEASE as usize]).collect()
});

pub fn number(name: &str) -> Option<u32> {
    OWN.iter().position(|own| *own == name).map(|index| index as u32)
}

pub fn name(kind: u32) -> Option<&'static str> {
    OWN.get(kind as usize).copied()
}

/// An API's functions, which count from 0.
pub fn operations(kind: &str) -> impl Iterator<Item = &'static str> {
    FUNCTIONS.iter().filter(move |function| function.kind == kind).map(|function| function.name)
}

fn give(text: &str, start: Option<&mut *const c_char>, length: Option<&mut u64>) -> Status {
    start.into_iter().for_each(|start| *start = c_text(text));
    length.into_iter().for_each(|length| *length = text.len() as u64);
    SUCCESS
}

#[unsafe(no_mangle)]
extern "C" fn rocprofiler_query_callback_tracing_kind_name(
    kind: u32,
    start: Option<&mut *const c_char>,
    length: Option<&mut u64>,
) -> Status {
    name(kind).map_or(NO_KIND, |name| give(name, start, length))
}

#[unsafe(no_mangle)]
extern "C" fn rocprofiler_query_callback_tracing_kind_operation_name(
    kind: u32,
    operation: u32,
    start: Option<&mut *const c_char>,
    length: Option<&mut u64>,
) -> Status {
    let Some(kind) = name(kind) else { return NO_KIND };
    operations(kind).nth(operation as usize).map_or(NO_OPERATION, |name| give(name, start, length))
}

#[unsafe(no_mangle)]
extern "C" fn rocprofiler_iterate_callback_tracing_kind_operations(
    kind: u32,
    visit: extern "C" fn(u32, u32, usize) -> i32,
    data: usize,
) -> Status {
    let Some(name) = name(kind) else { return NO_KIND };
    _ = (0..operations(name).count() as u32).any(|operation| visit(kind, operation, data) != 0);
    SUCCESS
}
