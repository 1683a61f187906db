//! The hook's data, as `hip_prof_api.h` and `prof_protocol.h` lay it out in the releases that are known.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::MaybeUninit;

use gfxprof_record::Open;

use super::activity::{self, Activity};
use super::runtime::{self, Runtime};
use super::signatures::{self, Call, Field, MOST_WORDS, Role};
use super::{calls, graphs};
use crate::recorder;
use crate::settings::{Domain, wants, wants_gpu_work};
use crate::system::keeping_errno;

const ACTIVITY_DOMAIN: u32 = 2;
const API_DOMAIN: u32 = 3;
const DISPATCH: u32 = 0;
const COPY: u32 = 1;
const ENABLED: c_int = 0;
const DISABLED: c_int = -1;

thread_local! {
    /// HIP asks whether to time a kernel once it has accepted the launch. Hearing that is cheaper than asking for the result.
    static WAS_ASKED: Cell<bool> = const { Cell::new(false) };
}

type Phase = unsafe extern "C" fn(operation: u32, data: &mut CallData);

/// `hip_api_trace_data_t`, which is on the caller's stack, not yet set.
#[repr(C)]
struct CallData {
    correlation: MaybeUninit<u64>,
    phase: MaybeUninit<u32>,
    /// The largest, those of `hipChooseDevice`, hold a `hipDeviceProp_t`.
    arguments: [MaybeUninit<u64>; 187],
    /// HIP leaves these three words to the tool: a pointer for its data, a time, and the data.
    region: MaybeUninit<Open>,
    on_entry: MaybeUninit<Option<Phase>>,
    on_exit: MaybeUninit<Option<Phase>>,
}

const _: () = assert!(std::mem::offset_of!(CallData, on_entry) == 1536);

/// `activity_record_t`.
#[repr(C)]
struct ActivityData {
    domain: u32,
    kind: u32,
    operation: u32,
    correlation: u64,
    start: u64,
    end: u64,
    node: u32,
    queue: u64,
    bytes_or_name: u64,
}

pub fn take(runtime: &Runtime) {
    (runtime.set_hook)(hook);
}

pub fn address() -> usize {
    hook as *const () as usize
}

unsafe extern "C" fn hook(domain: u32, operation: u32, data: *mut c_void) -> c_int {
    let is_enabled = match (domain, operation) {
        // SAFETY: this is the domain's data.
        (API_DOMAIN, _) => begin(operation, unsafe { &mut *data.cast() }).is_some(),
        // With no data it is a question. HIP reports copies only while dispatches are enabled.
        (ACTIVITY_DOMAIN, DISPATCH | COPY) if data.is_null() => {
            WAS_ASKED.set(true);
            wants_gpu_work()
        }
        (ACTIVITY_DOMAIN, DISPATCH | COPY) => {
            // SAFETY: this is the domain's data.
            report(unsafe { &*data.cast() });
            true
        }
        _ => false,
    };
    if is_enabled { ENABLED } else { DISABLED }
}

#[inline(never)]
fn begin(operation: u32, data: &mut CallData) -> Option<()> {
    let call = signatures::call(operation)?;
    if runtime::is_own_call() || (!wants(Domain::Hip) && call.role == Role::None) {
        return None;
    }
    // HIP fills in the arguments only for a tool that wants to be told of the entry.
    let has_arguments = !call.fields.is_empty();
    data.on_entry.write(has_arguments.then_some(enter));
    data.on_exit.write(Some(exit));
    recorder::with(|thread| {
        let correlation = *data.correlation.write(thread.next_correlation());
        data.region.write(match has_arguments {
            true => Open::unrecorded(correlation),
            false => calls::begin(thread, call, correlation, &[0; _]),
        });
    })
}

/// # Safety
/// HIP must have filled in the arguments of `call`.
#[inline]
unsafe fn arguments(call: &Call, data: &CallData) -> [u64; MOST_WORDS] {
    let (mut words, start) = ([0; MOST_WORDS], data.arguments.as_ptr().cast::<u8>());
    for (word, &Field { offset, is_wide }) in words.iter_mut().zip(&call.fields) {
        // SAFETY: each field is an argument, or a part of one.
        *word = unsafe {
            let field = start.add(offset.into());
            if is_wide {
                field.cast::<u64>().read_unaligned()
            } else {
                (*field.cast::<u32>()).into()
            }
        };
    }
    words
}

unsafe extern "C" fn enter(operation: u32, data: &mut CallData) {
    let Some(call) = signatures::call(operation) else { return };
    WAS_ASKED.set(false);
    // SAFETY: `begin` has set the one, and HIP the others.
    let (correlation, words) = unsafe { (data.correlation.assume_init(), arguments(call, data)) };
    recorder::with(|thread| _ = data.region.write(calls::begin(thread, call, correlation, &words)));
}

unsafe extern "C" fn exit(operation: u32, data: &mut CallData) {
    // SAFETY: `begin` has set it.
    calls::end(unsafe { data.region.assume_init() });
    let (Some(call), Some(runtime)) = (signatures::call(operation), runtime::get()) else { return };
    let is_settled = match call.role {
        Role::None | Role::Transfer(_) => true,
        Role::Kernel(_) => WAS_ASKED.get(),
        _ => false,
    };
    if !is_settled && wants_gpu_work() {
        // SAFETY: a call with a role has arguments, so HIP has filled them in.
        keeping_errno(|| unsafe { follow(runtime, call, data) });
    }
}

/// Keeps up with what an ending call has done to launches and graphs.
///
/// # Safety
/// `begin` and HIP must have filled in `data` for `call`. Pointers in it are followed only once HIP has accepted them.
#[inline(never)]
unsafe fn follow(runtime: &Runtime, call: &Call, data: &CallData) {
    // SAFETY: the caller's promise.
    let (correlation, [first, second, third, ..]) =
        unsafe { (data.correlation.assume_init(), arguments(call, data)) };
    match call.role {
        Role::Instantiate => {
            // SAFETY: HIP has just written the new handle there.
            runtime.inspect(|hip| graphs::learn(hip, unsafe { *(first as *const u64) }, second));
        }
        Role::Update => _ = runtime.inspect(|hip| graphs::learn(hip, first, second)),
        Role::SetKernel => {
            // SAFETY: HIP has just read them.
            runtime
                .inspect(|hip| graphs::set_kernel(first, second, unsafe { hip.kernel_at(third) }));
        }
        Role::Forget => graphs::forget(first),
        Role::BeginCapture if runtime.call_succeeded() => calls::count_capture(true),
        Role::EndCapture => calls::count_capture(false),
        Role::Kernel(_) | Role::Graph if !runtime.call_succeeded() => calls::withdraw(correlation),
        _ => {}
    }
}

#[inline(never)]
fn report(data: &ActivityData) {
    let activity = Activity {
        correlation: data.correlation,
        start: data.start,
        end: data.end,
        node: data.node,
        queue: data.queue as u32,
    };
    if data.operation == COPY {
        activity::transfer(&activity, data.kind, data.bytes_or_name);
    } else if wants(Domain::Kernel) && data.bytes_or_name != 0 {
        // SAFETY: a dispatch has its kernel's name, for the length of this call.
        let name = unsafe { CStr::from_ptr(data.bytes_or_name as *const c_char) };
        activity::kernel(&activity, name.to_bytes());
    }
}
