//! Preloaded where `perf_event_open` is refused, it has each thread copy its own stack for gfxprof. See `docs/sampling.md`.
//!
//! Two choices keep it from disturbing the program. A thread's timer counts only its time in user mode, so the signal
//! arrives between system calls and cuts none short. And the signal is SIGURG, which few programs use and which does nothing
//! once the handler is gone, as after `exec`.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]
#![allow(unsafe_code)]

mod system;

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

use gfxprof_record::{FOLDER_VARIABLE, Snapshot, Snapshots, now};

use system::{Routine, Stack, Timer};

#[used]
#[unsafe(link_section = ".init_array")]
static START: extern "C" fn() = start;

struct Sampling {
    snapshots: Snapshots,
    start: u64,
}

static SAMPLING: OnceLock<Sampling> = OnceLock::new();

/// A thread's timer, which goes with the thread.
struct Sampled {
    _timer: Timer,
    stack: Stack,
}

impl Drop for Sampled {
    fn drop(&mut self) {
        if !system::is_delivered_to(on_signal) {
            count_unsampled();
        }
    }
}

thread_local! {
    static SAMPLED: Cell<Option<Sampled>> = const { Cell::new(None) };
}

fn count_unsampled() {
    SAMPLING.get().inspect(|it| _ = it.snapshots.unsampled().fetch_add(1, Relaxed));
}

extern "C" fn start() {
    sample_this_thread(Stack::of_this_thread());
}

/// Another library's constructor may start a thread before ours has run.
fn sampling() -> Option<&'static Sampling> {
    static IS_ON: OnceLock<Option<()>> = OnceLock::new();
    let switch_on = || {
        let snapshots = Snapshots::open(Path::new(&std::env::var_os(FOLDER_VARIABLE)?)).ok()?;
        SAMPLING.get_or_init(|| Sampling { snapshots, start: now() });
        // ThreadSanitizer lets no code run on a thread before its own.
        if system::has_symbol(c"__tsan_init") || !system::take_signal(on_signal) {
            count_unsampled();
            return None;
        }
        system::after_fork_in_child(forked);
        Some(())
    };
    IS_ON.get_or_init(switch_on).and(SAMPLING.get())
}

fn sample_this_thread(stack: Stack) {
    let Some(sampling) = sampling() else { return };
    match Timer::start(sampling.snapshots.period(), stack) {
        Some(timer) => {
            _ = SAMPLED.try_with(|sampled| sampled.set(Some(Sampled { _timer: timer, stack })))
        }
        None => count_unsampled(),
    }
}

/// A child inherits no timer, and must not delete one of its own by the parent's number.
extern "C" fn forked() {
    if let Ok(Some(inherited)) = SAMPLED.try_with(Cell::take) {
        sample_this_thread(std::mem::ManuallyDrop::new(inherited).stack);
    }
}

/// It takes no lock, reads no thread-local, and makes only system calls that cannot fail.
extern "C" fn on_signal(_: c_int, info: &libc::siginfo_t, context: &libc::ucontext_t) {
    let (Some(sampling), Some((periods, stack))) = (SAMPLING.get(), system::timer_expiry(info))
    else {
        return;
    };
    let [bp, sp, ip] = system::pointers(context);
    let snapshot = Snapshot {
        time: now(),
        periods,
        pid: std::process::id(),
        parent_pid: std::os::unix::process::parent_id(),
        tid: system::thread_id(),
        program: sampling.start,
        thread_name: system::thread_name(),
        bp,
        sp,
        ip,
    };
    // SAFETY: a timer signals the thread whose stack it names, and this is that thread's stack pointer.
    sampling.snapshots.put(&snapshot, unsafe { stack.words_from(sp) });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_create(
    thread: *mut libc::pthread_t,
    attributes: *const libc::pthread_attr_t,
    routine: Routine,
    argument: *mut c_void,
) -> c_int {
    /// # Safety
    /// `work` must be the box from below.
    #[inline(never)]
    unsafe fn prepare(work: *mut c_void) -> (Routine, *mut c_void) {
        sample_this_thread(Stack::of_this_thread());
        // SAFETY: the box is this thread's alone.
        *unsafe { Box::from_raw(work.cast()) }
    }

    /// It holds nothing, so `pthread_exit` may unwind through it, and it leaves no frame in the stacks.
    unsafe extern "C" fn run(work: *mut c_void) -> *mut c_void {
        // SAFETY: it is given the box, and the program asked for this call.
        unsafe {
            let (routine, argument) = prepare(work);
            routine(argument)
        }
    }

    let create = system::next_pthread_create();
    // SAFETY: the arguments are the program's, but for `run` and the box that it takes. If no thread starts, the box is ours.
    unsafe {
        if sampling().is_none() {
            return create(thread, attributes, routine, argument);
        }
        let work = Box::into_raw(Box::new((routine, argument)));
        let status = create(thread, attributes, run, work.cast());
        if status != 0 {
            drop(Box::from_raw(work));
        }
        status
    }
}
