//! Contexts and their tracing services, which can be set up only while a client initialises.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use gfxprof_stub_rocm::Release::V7_0;
use gfxprof_stub_rocm::system::gettid;

use crate::kinds;
use crate::release::RELEASE;
use crate::status::*;

pub static IS_INITIALISING: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// That of the thread's innermost call.
    pub static CORRELATION: Cell<u64> = const { Cell::new(0) };
}

// `rocprofiler_callback_phase_t`.
pub const NO_PHASE: u32 = 0;
pub const ENTER: u32 = 1;
pub const EXIT: u32 = 2;

/// `rocprofiler_callback_tracing_record_t`, which is passed by value.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Record {
    context: u64,
    thread: u64,
    /// ROCm 7 adds the ancestor.
    correlation: [u64; 2 + (RELEASE as usize == V7_0 as usize) as usize],
    pub kind: u32,
    pub operation: u32,
    phase: u32,
    pub payload: usize,
}

type Callback = extern "C" fn(Record, &mut u64, usize);

#[derive(Clone)]
struct Service {
    context: u64,
    kind: u32,
    /// Empty for all.
    operations: Vec<u32>,
    callback: Callback,
    data: usize,
}

/// Whether each has been started. A handle is a place in this list, from 1.
static CONTEXTS: Mutex<Vec<bool>> = Mutex::new(Vec::new());
static SERVICES: Mutex<Vec<Service>> = Mutex::new(Vec::new());

/// `None` if there is no such context.
pub fn is_started(context: u64) -> Option<bool> {
    CONTEXTS.lock().unwrap().get((context as usize).checked_sub(1)?).copied()
}

/// Why no service can be added to this context.
pub fn refusal(context: u64) -> Option<Status> {
    if !IS_INITIALISING.load(SeqCst) {
        return Some(LOCKED);
    }
    is_started(context).is_none().then_some(NO_CONTEXT)
}

#[unsafe(no_mangle)]
extern "C" fn rocprofiler_create_context(context: &mut u64) -> Status {
    if !IS_INITIALISING.load(SeqCst) {
        return LOCKED;
    }
    let mut contexts = CONTEXTS.lock().unwrap();
    contexts.push(false);
    *context = contexts.len() as u64;
    SUCCESS
}

#[unsafe(no_mangle)]
extern "C" fn rocprofiler_start_context(context: u64) -> Status {
    if is_started(context).is_none() {
        return NO_CONTEXT;
    }
    CONTEXTS.lock().unwrap()[context as usize - 1] = true;
    SUCCESS
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rocprofiler_configure_callback_tracing_service(
    context: u64,
    kind: u32,
    operations: *const u32,
    count: usize,
    callback: Callback,
    data: usize,
) -> Status {
    if let Some(status) = refusal(context) {
        return status;
    }
    if kind == 0 || kinds::name(kind).is_none() {
        return NO_KIND;
    }
    let mut services = SERVICES.lock().unwrap();
    if services.iter().any(|service| (service.context, service.kind) == (context, kind)) {
        return ALREADY_CONFIGURED;
    }
    // SAFETY: the client passes that many operations.
    let operations = (0..count).map(|index| unsafe { *operations.add(index) }).collect();
    services.push(Service { context, kind, operations, callback, data });
    SUCCESS
}

/// The services that follow one operation, each with the word that it keeps from one phase to the next.
pub struct Audience {
    members: Vec<(Service, u64)>,
    pub thread: u64,
    pub correlation: u64,
}

impl Audience {
    pub fn of(kind: &str, operation: u32) -> Self {
        let kind = kinds::number(kind);
        let follows = |service: &&Service| {
            Some(service.kind) == kind
                && is_started(service.context) == Some(true)
                && (service.operations.is_empty() || service.operations.contains(&operation))
        };
        let members = SERVICES
            .lock()
            .unwrap()
            .iter()
            .filter(follows)
            .map(|service| (service.clone(), 0))
            .collect();
        Self { members, thread: gettid() as u64, correlation: CORRELATION.get() }
    }

    pub fn tell(&mut self, operation: u32, phase: u32, payload: &[u64]) {
        let correlation =
            std::array::from_fn(|index| if index == 0 { self.correlation } else { 0 });
        for (Service { context, kind, callback, data, .. }, word) in &mut self.members {
            let payload = payload.as_ptr() as usize;
            let record = Record {
                context: *context,
                thread: self.thread,
                correlation,
                kind: *kind,
                operation,
                phase,
                payload,
            };
            callback(record, word, *data);
        }
    }
}
