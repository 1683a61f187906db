//! Signals, timers and stacks on Linux for x86-64.

use std::ffi::{CStr, c_int, c_long, c_void};
use std::mem::zeroed;
use std::ptr::{null, null_mut, without_provenance_mut};
use std::sync::LazyLock;

use libc::{SIGURG, pthread_attr_t, pthread_t, siginfo_t, ucontext_t};

const PAGE: u64 = 4096;

pub type Routine = unsafe extern "C" fn(*mut c_void) -> *mut c_void;
type Create =
    unsafe extern "C" fn(*mut pthread_t, *const pthread_attr_t, Routine, *mut c_void) -> c_int;
type Handler = extern "C" fn(c_int, &siginfo_t, &ucontext_t);

pub fn after_fork_in_child(handler: extern "C" fn()) {
    // SAFETY: the handler is a function of this library, which is never unloaded.
    unsafe { libc::pthread_atfork(None, None, Some(handler)) };
}

/// Leaves no error for the program's `dlerror`.
pub fn has_symbol(name: &CStr) -> bool {
    // SAFETY: the name is a C string, and `dlerror` has no arguments.
    unsafe {
        let address = libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr());
        libc::dlerror();
        !address.is_null()
    }
}

pub fn next_pthread_create() -> Create {
    // SAFETY: the C library, which this one links, has the function, and POSIX fixes its type.
    static CREATE: LazyLock<Create> = LazyLock::new(|| unsafe {
        std::mem::transmute(libc::dlsym(libc::RTLD_NEXT, c"pthread_create".as_ptr()))
    });
    *CREATE
}

pub fn thread_id() -> u32 {
    // SAFETY: the call has no arguments. glibc has a wrapper only since 2.30.
    unsafe { libc::syscall(libc::SYS_gettid) as u32 }
}

pub fn thread_name() -> [u8; 16] {
    let mut name = [0; 16];
    // SAFETY: the kernel writes at most 16 bytes.
    unsafe { libc::prctl(libc::PR_GET_NAME, name.as_mut_ptr()) };
    name
}

fn current_handler() -> libc::sighandler_t {
    // SAFETY: a `sigaction` of zeros is valid, and the call only fills it.
    unsafe {
        let mut action: libc::sigaction = zeroed();
        libc::sigaction(SIGURG, null(), &mut action);
        action.sa_sigaction
    }
}

/// False if the program handles the signal itself.
pub fn take_signal(handler: Handler) -> bool {
    if ![libc::SIG_DFL, libc::SIG_IGN].contains(&current_handler()) {
        return false;
    }
    // SAFETY: a `sigaction` of zeros is valid, and the handler has the type that the flags announce.
    unsafe {
        let mut action: libc::sigaction = zeroed();
        action.sa_sigaction = handler as libc::sighandler_t;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART;
        libc::sigaction(SIGURG, &action, null_mut()) == 0
    }
}

fn unblock_signal() {
    // SAFETY: the set is a local, and zeros are an empty one.
    unsafe {
        let mut set = zeroed();
        libc::sigaddset(&mut set, SIGURG);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &set, null_mut());
    }
}

fn is_signal_blocked() -> bool {
    // SAFETY: the set is a local. Without a new set, the call only fills the old one.
    unsafe {
        let mut blocked = zeroed();
        libc::pthread_sigmask(libc::SIG_BLOCK, null(), &mut blocked);
        libc::sigismember(&blocked, SIGURG) == 1
    }
}

/// Whether the signal still gets through on this thread.
pub fn is_delivered_to(handler: Handler) -> bool {
    current_handler() == handler as libc::sighandler_t && !is_signal_blocked()
}

/// How often a timer has run out, and its thread's stack. `None` if no timer sent the signal.
pub fn timer_expiry(info: &siginfo_t) -> Option<(u32, Stack)> {
    if info.si_code != libc::SI_TIMER {
        return None;
    }
    // SAFETY: a timer's signal has these fields.
    let (overruns, value) = unsafe { (info.si_overrun(), info.si_value()) };
    Some((overruns as u32 + 1, Stack(value.sival_ptr.addr() as u64)))
}

/// The frame, stack and instruction pointers of the interrupted code.
pub fn pointers(context: &ucontext_t) -> [u64; 3] {
    [libc::REG_RBP, libc::REG_RSP, libc::REG_RIP]
        .map(|register| context.uc_mcontext.gregs[register as usize] as u64)
}

/// A thread's stack in one word, which the timer hands to the handler: the page after it, and how many pages it has.
#[derive(Clone, Copy)]
pub struct Stack(u64);

impl Stack {
    /// A stack without a limit is said to reach down to the next mapping, which may yet grow.
    const MOST_PAGES: u64 = (1 << 18) - 1;

    /// Empty if it is not known.
    pub fn of_this_thread() -> Self {
        let (mut start, mut bytes) = (null_mut(), 0);
        // SAFETY: the attributes are used only between a successful call that fills them and the one that frees them.
        unsafe {
            let mut attributes = zeroed();
            if libc::pthread_getattr_np(libc::pthread_self(), &mut attributes) == 0 {
                libc::pthread_attr_getstack(&attributes, &mut start, &mut bytes);
                libc::pthread_attr_destroy(&mut attributes);
            }
        }
        let (start, bytes) = (start.addr() as u64, bytes as u64);
        Self((start + bytes).div_ceil(PAGE) << 18 | (bytes / PAGE).min(Self::MOST_PAGES))
    }

    /// The words from `sp` up; none if the thread is on another stack, such as a coroutine's.
    ///
    /// # Safety
    /// It must be the calling thread's stack, and `sp` must lie above the caller's frame or on another stack.
    pub unsafe fn words_from(self, sp: u64) -> impl ExactSizeIterator<Item = u64> {
        let (end, bytes) = ((self.0 >> 18) * PAGE, (self.0 & Self::MOST_PAGES) * PAGE);
        let used =
            end.checked_sub(sp).filter(|&used| used <= bytes && sp.is_multiple_of(8)).unwrap_or(0);
        // SAFETY: what a thread uses of its stack is mapped. A volatile read never becomes `memcpy`, which sanitizers check.
        (0..used as usize / 8)
            .map(move |index| unsafe { (sp as *const u64).add(index).read_volatile() })
    }
}

/// Signals the thread that started it.
pub struct Timer(c_int);

/// The kernel's clock for the calling thread's time in user mode. glibc has no name for it.
const THREAD_USER_TIME: c_long = !0 << 3 | 4 | 1;

fn timespec(nanoseconds: u64) -> libc::timespec {
    libc::timespec {
        tv_sec: (nanoseconds / 1_000_000_000) as _,
        tv_nsec: (nanoseconds % 1_000_000_000) as _,
    }
}

// These are system calls, because glibc before 2.34 has the wrappers in a library that the program may not load.
impl Timer {
    /// `period` is in nanoseconds.
    pub fn start(period: u64, stack: Stack) -> Option<Self> {
        // SAFETY: a `sigevent` of zeros is valid.
        let mut event: libc::sigevent = unsafe { zeroed() };
        event.sigev_value.sival_ptr = without_provenance_mut(stack.0 as usize);
        event.sigev_signo = SIGURG;
        event.sigev_notify = libc::SIGEV_THREAD_ID;
        event.sigev_notify_thread_id = thread_id() as c_int;
        // The first period is cut at random, or threads that live shorter than one would never be seen.
        let first = 1 + gfxprof_record::now() % period;
        let times = libc::itimerspec { it_interval: timespec(period), it_value: timespec(first) };
        // A thread inherits its creator's mask, and runtimes block every signal while they create one.
        unblock_signal();
        let mut id: c_int = 0;
        // SAFETY: the pointers are to locals, of the types that the calls take.
        unsafe {
            if libc::syscall(libc::SYS_timer_create, THREAD_USER_TIME, &event, &mut id) != 0 {
                return None;
            }
            let timer = Self(id);
            let status = libc::syscall(
                libc::SYS_timer_settime,
                c_long::from(id),
                0 as c_long,
                &times,
                null::<c_void>(),
            );
            (status == 0).then_some(timer)
        }
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        // SAFETY: it takes no pointer.
        unsafe { libc::syscall(libc::SYS_timer_delete, c_long::from(self.0)) };
    }
}
