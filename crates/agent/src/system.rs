//! The few calls into the C library that `std` lacks.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_void};
use std::sync::{Mutex, MutexGuard, PoisonError};

#[inline(always)]
pub fn keeping_errno<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: the call has no arguments, and cannot fail.
    let errno = unsafe { libc::__errno_location() };
    // SAFETY: this is the calling thread's own variable.
    let before = unsafe { errno.read() };
    let result = work();
    // SAFETY: as above.
    unsafe { errno.write(before) };
    result
}

#[inline]
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Asks for memory that will soon be used. What a program does between two records drives ours out of the cache.
#[inline(always)]
pub fn prefetch<T>(_place: &T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has the instruction, which changes nothing.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(_place).cast());
    }
}

pub fn thread_id() -> u64 {
    // SAFETY: the call has no arguments. glibc has a wrapper only since 2.30.
    unsafe { libc::syscall(libc::SYS_gettid) as u64 }
}

pub fn text_of(buffer: &[u8]) -> String {
    CStr::from_bytes_until_nul(buffer).unwrap_or_default().to_string_lossy().into_owned()
}

pub fn thread_name() -> String {
    let mut name = [0; 16];
    // SAFETY: the kernel writes at most 16 bytes.
    unsafe { libc::prctl(libc::PR_GET_NAME, name.as_mut_ptr()) };
    text_of(&name)
}

pub fn host_name() -> String {
    let mut name = [0; 256];
    // SAFETY: the length is the buffer's.
    unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len()) };
    text_of(&name)
}

/// Only for use while rocprofiler-sdk starts, which sets variables of its own.
pub fn set_variable(name: &str, value: &std::path::Path) {
    // SAFETY: glibc frees no value that another thread may be reading.
    unsafe { std::env::set_var(name, value) };
}

pub fn after_fork_in_child(handler: extern "C" fn()) {
    // SAFETY: the handler is a function of this library, which is never unloaded.
    unsafe { libc::pthread_atfork(None, None, Some(handler)) };
}

/// A function that runs as a thread ends, after the destructors of C++ and Rust thread-locals.
pub struct ThreadEnd(libc::pthread_key_t);

impl ThreadEnd {
    pub fn new(handler: extern "C" fn(*mut c_void)) -> Option<Self> {
        let mut key = 0;
        // SAFETY: the pointer is to a local.
        let status = unsafe { libc::pthread_key_create(&mut key, Some(handler)) };
        (status == 0).then_some(Self(key))
    }

    /// Has it run for the calling thread; once more, if it has run already.
    pub fn arm(&self) {
        // SAFETY: the key exists, and nothing follows the pointer. It only has to be other than null.
        unsafe { libc::pthread_setspecific(self.0, std::ptr::dangling()) };
    }
}
