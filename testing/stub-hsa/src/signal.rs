//! Signals: counters that the host and the device wait on, with the times of their packet.

use std::ffi::c_void;
use std::sync::atomic::{AtomicI64, AtomicU64, Ordering::SeqCst};
use std::sync::{Mutex, OnceLock};
use std::thread::{self, Thread};
use std::time::Duration;

use crate::abi::{Handle, Out, SUCCESS, Status, succeed};
use crate::clock;

const HANDLER_POLL: Duration = Duration::from_micros(200);

/// `amd_signal_t`. A signal's handle is its address.
#[derive(Default)]
#[repr(C, align(64))]
pub struct State {
    kind: i64,
    value: AtomicI64,
    event: [u64; 2],
    start: AtomicU64,
    end: AtomicU64,
}

pub type Signal = &'static State;

/// Signals are reused, never freed, so a late look at one does no harm.
static DESTROYED: Mutex<Vec<Signal>> = Mutex::new(Vec::new());

impl State {
    pub fn create(value: i64) -> Signal {
        let signal = DESTROYED.lock().unwrap().pop().unwrap_or_else(|| Box::leak(Box::default()));
        signal.value.store(value, SeqCst);
        signal
    }

    pub fn value(&self) -> i64 {
        self.value.load(SeqCst)
    }

    pub fn end(&self) -> u64 {
        self.end.load(SeqCst)
    }

    pub fn meets(&self, condition: u32, operand: i64) -> bool {
        let value = self.value();
        match condition {
            0 => value == operand,
            1 => value != operand,
            2 => value < operand,
            _ => value >= operand,
        }
    }

    /// The host never learns of an end before that time has come.
    pub fn complete(&self, start: u64, end: u64) {
        clock::sleep_until(end);
        self.start.store(start, SeqCst);
        self.end.store(end, SeqCst);
        self.value.fetch_sub(1, SeqCst);
    }
}

succeed!(hsa_amd_profiling_set_profiler_enabled hsa_amd_profiling_async_copy_enable);

#[unsafe(no_mangle)]
extern "C" fn hsa_signal_create(value: i64, _: u32, _: usize, out: Out) -> Status {
    out.put(State::create(value))
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_signal_create(value: i64, _: u32, _: usize, _: u64, out: Out) -> Status {
    out.put(State::create(value))
}

#[unsafe(no_mangle)]
extern "C" fn hsa_signal_destroy(signal: Option<Signal>) -> Status {
    DESTROYED.lock().unwrap().extend(signal);
    SUCCESS
}

#[unsafe(no_mangle)]
extern "C" fn hsa_signal_load_relaxed(signal: Signal) -> i64 {
    signal.value()
}

macro_rules! updates {
    ($($name:ident => $method:ident,)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(signal: Signal, operand: i64) {
            signal.value.$method(operand, SeqCst);
        }
    )*};
}

updates! {
    hsa_signal_store_relaxed => store,
    hsa_signal_store_screlease => store,
    hsa_signal_silent_store_relaxed => store,
    hsa_signal_add_relaxed => fetch_add,
    hsa_signal_subtract_relaxed => fetch_sub,
}

#[unsafe(no_mangle)]
extern "C" fn hsa_signal_wait_scacquire(
    signal: Signal,
    condition: u32,
    operand: i64,
    timeout: u64,
) -> i64 {
    if !signal.meets(condition, operand) {
        let deadline = clock::now().saturating_add(timeout);
        clock::poll_until(|| signal.meets(condition, operand) || clock::now() >= deadline);
    }
    signal.value()
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_profiling_get_dispatch_time(_: Handle, signal: Signal, out: Out) -> Status {
    hsa_amd_profiling_get_async_copy_time(signal, out)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_profiling_get_async_copy_time(signal: Signal, out: Out) -> Status {
    out.put([signal.start.load(SeqCst), signal.end()])
}

/// Returns whether it still waits.
type Handler = Box<dyn Fn() -> bool + Send>;

static NEW_HANDLERS: Mutex<Vec<Handler>> = Mutex::new(Vec::new());

/// As in the real runtime, one thread calls all handlers.
fn call_handlers() {
    let mut handlers = Vec::new();
    loop {
        handlers.append(&mut NEW_HANDLERS.lock().unwrap());
        handlers.retain(|handler| handler());
        if handlers.is_empty() { thread::park() } else { thread::sleep(HANDLER_POLL) }
    }
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_signal_async_handler(
    signal: Signal,
    condition: u32,
    operand: i64,
    call: extern "C" fn(i64, *mut c_void) -> bool,
    data: usize,
) -> Status {
    static CALLER: OnceLock<Thread> = OnceLock::new();
    let handler = move || !signal.meets(condition, operand) || call(signal.value(), data as _);
    NEW_HANDLERS.lock().unwrap().push(Box::new(handler));
    CALLER.get_or_init(|| thread::spawn(call_handlers).thread().clone()).unpark();
    SUCCESS
}
