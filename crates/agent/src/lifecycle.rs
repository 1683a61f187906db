//! What the loader calls as the program starts, loads libraries and ends.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use crate::{hip, ompt, recorder, sdk, settings, symbols, system};

#[used]
#[unsafe(link_section = ".init_array")]
static START: extern "C" fn() = start;
#[used]
#[unsafe(link_section = ".fini_array")]
static END: extern "C" fn() = end;

/// The C library's start-up code has every library call this, if it exists, before its constructors. So the agent learns
/// of a library in time, however it is loaded, without standing in for `dlopen`.
#[unsafe(no_mangle)]
extern "C" fn __gmon_start__() {
    // SAFETY: only the pointer is read. It is null until the C library itself has started.
    if !unsafe { libc::environ }.is_null() {
        library_loads();
    }
}

/// Runs before the constructors of each library.
fn library_loads() {
    system::keeping_errno(hip::look_for_runtime);
    system::keeping_errno(ompt::look_for_runtime);
}

/// Runs before the program's `main`, but after the constructors of the libraries that it links.
extern "C" fn start() {
    if system::keeping_errno(settings::get).is_some() {
        system::after_fork_in_child(hip::forget_launches);
        system::after_fork_in_child(sdk::forget_launches);
    }
    if let Some(next) = system::keeping_errno(|| symbols::find(symbols::NEXT, c"_exit")) {
        NEXT_EXIT.store(next, Relaxed);
    }
    // A program built with `-pg` keeps `__gmon_start__` to itself.
    library_loads();
    system::keeping_errno(ompt::process_starts);
}

/// Runs after the program's exit handlers and destructors.
extern "C" fn end() {
    recorder::process_ends();
    system::keeping_errno(|| recorder::wait_for_reports(sdk::unreported));
    system::keeping_errno(hip::process_ends);
}

/// A sanitizer has an `_exit` of its own.
static NEXT_EXIT: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());

/// Python's `multiprocessing` ends its workers this way, right after their last kernel.
#[unsafe(no_mangle)]
extern "C" fn _exit(status: c_int) -> ! {
    let next = NEXT_EXIT.load(Relaxed);
    if !next.is_null() {
        recorder::wait_for_reports(sdk::unreported);
        // SAFETY: this is the function's type.
        unsafe { std::mem::transmute::<*mut c_void, extern "C" fn(c_int) -> !>(next)(status) }
    }
    loop {
        // SAFETY: the call takes no pointers.
        unsafe { libc::syscall(libc::SYS_exit_group, status) };
    }
}

#[unsafe(no_mangle)]
extern "C" fn _Exit(status: c_int) -> ! {
    _exit(status)
}
