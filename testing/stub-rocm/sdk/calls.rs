//! Reports the calls of an API, and describes their arguments.
#![allow(unsafe_code)]

use std::ffi::c_char;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use gfxprof_stub_rocm::functions::Function;
use gfxprof_stub_rocm::rows::Row;
use gfxprof_stub_rocm::system::now;

use crate::contexts::{Audience, CORRELATION, ENTER, EXIT, Record};
use crate::layout::{Fields, c_text};
use crate::status::{NO_OPERATION, SUCCESS, Status};
use crate::{journal, kinds};

const DIM3: &str = "18rocprofiler_dim3_t";

/// Where `retval` starts in the API's `rocprofiler_callback_tracing_*_api_data_t`, and that structure's size.
fn result_and_size(kind: &str) -> (usize, usize) {
    match kind.split('_').next() {
        Some("HIP") => (96, 120),
        Some("HSA") => (200, 208),
        Some("RCCL") => (160, 168),
        Some("ROCDECODE") => (48, 56),
        _ => (56, 64),
    }
}

fn is_handle(mangled: &str) -> bool {
    !mangled.starts_with('P') && mangled.ends_with("_s")
}

/// The size of the type, or of each of its three numbers.
fn width(mangled: &str) -> usize {
    if mangled.starts_with(['P', 'm', 'l']) || is_handle(mangled) { 8 } else { 4 }
}

/// The payload's start, and where each argument lies in it. Arguments that are not given are 0.
fn lay_out(function: &Function, values: &[u64]) -> (Fields, Vec<usize>) {
    let (mut fields, mut offsets) = (Fields::sized(), Vec::new());
    for (index, (_, mangled)) in function.parameters().enumerate() {
        fields = fields.number(values.get(index).copied().unwrap_or(0), width(mangled));
        offsets.push(fields.len() - width(mangled));
        if mangled == DIM3 {
            fields = fields.ints([1, 1]);
        }
    }
    (fields, offsets)
}

pub fn report(function: &'static Function, arguments: &[u64], body: &mut dyn FnMut() -> u64) {
    static CALLS: AtomicU64 = AtomicU64::new(0);
    let operation =
        kinds::operations(function.kind).position(|name| name == function.name).unwrap() as u32;
    // The real SDK gives an id only to the calls that it traces, so a kernel keeps that of its HIP call.
    let outer = CORRELATION.get();
    if outer == 0 || journal::traces(function.kind) {
        CORRELATION.set(CALLS.fetch_add(1, Relaxed) + 1);
    }
    let (result_at, size) = result_and_size(function.kind);
    let head = lay_out(function, arguments).0.pad_to(result_at);
    let mut audience = Audience::of(function.kind, operation);
    audience.tell(operation, ENTER, &head.clone().pad_to(size).finish());
    let (start, result) = (now(), body());
    journal::add(&audience, start..now(), || {
        Row::new(function.kind).with("operation", function.name)
    });
    let result_bytes = if function.name.starts_with("hsa_signal_load") { 8 } else { 4 };
    audience.tell(operation, EXIT, &head.number(result, result_bytes).pad_to(size).finish());
    CORRELATION.set(outer);
}

type Text = *const c_char;
type Visit = extern "C" fn(u32, u32, u32, usize, i32, Text, Text, Text, i32, usize) -> i32;

#[unsafe(no_mangle)]
unsafe extern "C" fn rocprofiler_iterate_callback_tracing_kind_operation_args(
    record: Record,
    visit: Visit,
    _depth: i32,
    data: usize,
) -> Status {
    let name = kinds::name(record.kind)
        .and_then(|kind| kinds::operations(kind).nth(record.operation as usize));
    let Some(function) = name.map(Function::named) else { return NO_OPERATION };
    for (number, ((name, mangled), offset)) in
        (0..).zip(function.parameters().zip(lay_out(function, &[]).1))
    {
        let address = record.payload + offset;
        // SAFETY: the client passes the record of a call in progress, whose payload goes on past every argument.
        let value = unsafe { (address as *const u64).read_unaligned() }
            & u64::MAX >> (64 - 8 * width(mangled));
        let printed = match mangled {
            DIM3 => format!("{{z=1, y=1, x={value}}}"),
            _ if mangled.starts_with('P') => format!("{value:#x}"),
            _ if is_handle(mangled) => format!("{{handle={value}}}"),
            _ => value.to_string(),
        };
        let stars = mangled.bytes().take_while(|&letter| letter == b'P').count() as i32;
        let [mangled, name, printed] = [mangled, name, &printed].map(c_text);
        if visit(
            record.kind,
            record.operation,
            number,
            address,
            stars,
            mangled,
            name,
            printed,
            0,
            data,
        ) != 0
        {
            break;
        }
    }
    SUCCESS
}
