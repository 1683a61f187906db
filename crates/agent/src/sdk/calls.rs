//! Records the calls into HIP, HSA, RCCL, rocDecode and rocJPEG.

use std::sync::OnceLock;

use gfxprof_record::{Category, Domain, Open, now};

use super::abi::{ENTER, EXIT, Event};
use super::api::{self, Handler};
use super::signatures::{Call, MOST_WORDS, Role};
use super::{streams, synchronization};
use crate::open_calls::OpenCall;
use crate::recorder::{self, Thread};
use crate::settings::wants;

/// A table of functions that the SDK can trace.
pub struct Library {
    pub domain: Domain,
    /// The SDK's name for it.
    pub kind: &'static str,
    category: Category,
}

pub static LIBRARIES: [Library; 9] = {
    const fn library(domain: Domain, kind: &'static str, category: Category) -> Library {
        Library { domain, kind, category }
    }
    [
        library(Domain::Hip, "HIP_RUNTIME_API", Category::Hip),
        library(Domain::HipCompiler, "HIP_COMPILER_API", Category::Hip),
        library(Domain::HsaCore, "HSA_CORE_API", Category::Hsa),
        library(Domain::HsaAmd, "HSA_AMD_EXT_API", Category::Hsa),
        library(Domain::HsaImage, "HSA_IMAGE_EXT_API", Category::Hsa),
        library(Domain::HsaFinalizer, "HSA_FINALIZE_EXT_API", Category::Hsa),
        library(Domain::Rccl, "RCCL_API", Category::Rccl),
        library(Domain::RocDecode, "ROCDECODE_API", Category::RocDecode),
        library(Domain::RocJpeg, "ROCJPEG_API", Category::RocJpeg),
    ]
};

struct Table {
    category: Category,
    /// If not, its calls are only followed.
    is_recorded: bool,
    /// By operation.
    calls: Box<[OnceLock<Call>]>,
}

/// By the SDK's number for the kind.
static TABLES: [OnceLock<Table>; 64] = [const { OnceLock::new() }; _];

/// Makes room for the operations of a kind.
pub fn expect(kind: u32, library: &Library, operations: &[u32]) {
    let count = operations.iter().max().map_or(0, |&last| last as usize + 1);
    TABLES[kind as usize].get_or_init(|| Table {
        category: library.category,
        is_recorded: wants(library.domain),
        calls: (0..count).map(|_| OnceLock::new()).collect(),
    });
}

#[inline(always)]
fn find(event: Event) -> Option<(&'static Table, &'static Call)> {
    let table = TABLES.get(event.kind as usize)?.get()?;
    let call = table.calls.get(event.operation as usize)?;
    Some((table, call.get().or_else(|| learn(table, call, event))?))
}

#[cold]
fn learn(table: &Table, call: &'static OnceLock<Call>, event: Event) -> Option<&'static Call> {
    // HIP's union of results has room for a `hipChannelFormatDesc`.
    let result_bytes = if table.category == Category::Hip { 24 } else { 8 };
    api::get().map(|api| call.get_or_init(|| Call::learn(api, event, result_bytes)))
}

/// The word of a call is its place in the thread's stack of calls, from 1.
pub struct Calls;

impl Handler for Calls {
    #[inline]
    fn handle(event: Event, depth: &mut u64) {
        let Some((table, call)) = find(event) else { return };
        match event.phase {
            ENTER => {
                *depth = recorder::with(|thread| enter(thread, table, call, event)).unwrap_or(0)
            }
            EXIT => {
                let time = if table.is_recorded { now() } else { 0 };
                recorder::with(|thread| exit(thread, call, event, *depth, time));
            }
            _ => {}
        }
    }
}

#[inline(always)]
fn enter(thread: &mut Thread, table: &Table, call: &Call, event: Event) -> u64 {
    if thread.calls.is_muted {
        return 0;
    }
    let correlation = thread.next_correlation();
    let handle = call.stream(event.payload).unwrap_or(0);
    let stream = (table.category == Category::Hip)
        .then(|| streams::identity(handle, call.has_stream_per_thread, thread.tid));
    // Another thread may get the handle before this call returns.
    if call.role == Role::DestroyStream {
        streams::destroy(handle);
    }
    let region = if table.is_recorded {
        let name = thread.writer.fixed_name(call.number, &call.signature);
        let region = thread.begin(
            table.category,
            name,
            correlation,
            call.values(event.payload, &mut [0; MOST_WORDS]),
        );
        thread.enter(region);
        region
    } else {
        Open::unrecorded(correlation)
    };
    thread.calls.push(OpenCall { region, stream })
}

#[inline(always)]
fn exit(thread: &mut Thread, call: &Call, event: Event, depth: u64, time: u64) {
    let Some(OpenCall { region, stream }) = thread.calls.pop(depth) else { return };
    let result = call.result(event.payload);
    thread.leave_with(region, time, result);
    match call.role {
        _ if result != Some(0) => {}
        Role::None | Role::DestroyStream => {}
        Role::SetDevice => synchronization::device_is_set(call.first_argument(event.payload)),
        Role::SynchronizeDevice => synchronization::catch_up(None),
        Role::SynchronizeStream => synchronization::catch_up(stream),
    }
}
