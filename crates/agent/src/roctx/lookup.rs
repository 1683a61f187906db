//! Answers `dlsym(library, "roctx...")`, which no preloaded symbol would reach, with the agent's functions.
#![allow(unsafe_code)]

use std::arch::naked_asm;
use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use gfxprof_record::Topic;

use super::entries;
use super::library::{LIBRARIES, Library};
use crate::{recorder, settings, symbols, system};

type Dlsym = unsafe extern "C" fn(*mut c_void, *const c_char) -> *mut c_void;

/// The C library finds the caller by its return address, so this must jump to it and not call it.
// SAFETY: the two arguments are kept across the call, for which the stack is aligned.
#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void {
    naked_asm!(
        "endbr64", "push rdi", "push rsi", "push rax",
        "call {choose}",
        "pop rsi", "pop rsi", "pop rdi",
        "jmp rax",
        choose = sym choose,
    )
}

/// Sanitizers and allocators get here before they are ready, so this calls nothing that they replace.
extern "C" fn choose(handle: *mut c_void, name: *const c_char) -> Dlsym {
    // SAFETY: the comparison stops at the string's end, at the latest.
    let matches = |(at, &byte): (usize, &u8)| unsafe { *name.add(at) } as u8 == byte;
    let is_library = handle != symbols::DEFAULT && handle != symbols::NEXT;
    if is_library && b"roctx".iter().enumerate().all(matches) { find_roctx } else { original() }
}

fn original() -> Dlsym {
    static ADDRESS: AtomicPtr<c_void> = AtomicPtr::new(null_mut());
    // SAFETY: every glibc for x86-64 has `dlsym` in this version.
    unsafe {
        if ADDRESS.load(Relaxed).is_null() {
            let address = libc::dlvsym(symbols::NEXT, c"dlsym".as_ptr(), c"GLIBC_2.2.5".as_ptr());
            ADDRESS.store(address, Relaxed);
        }
        std::mem::transmute::<*mut c_void, Dlsym>(ADDRESS.load(Relaxed))
    }
}

unsafe extern "C" fn find_roctx(handle: *mut c_void, name: *const c_char) -> *mut c_void {
    // SAFETY: these are the arguments that the program gave `dlsym`.
    let (address, name) = unsafe { (original()(handle, name), CStr::from_ptr(name)) };
    if address.is_null() || symbols::is_finding() || settings::get().is_none() {
        return address;
    }
    system::keeping_errno(|| replacement(address, name)).unwrap_or(address)
}

fn replacement(address: *mut c_void, name: &CStr) -> Option<*mut c_void> {
    let functions = entries::named(name.to_bytes())?;
    if symbols::is_ours(address) {
        return None;
    }
    let handle = symbols::pin(&symbols::file_of(address)?)?;
    let found = Library::behind(Some(handle));
    let holds_it =
        |&slot: &usize| LIBRARIES[slot].get_or_init(|| found).identity() == found.identity();
    let slot = (1..LIBRARIES.len()).find(holds_it);
    if slot.is_none() {
        recorder::notice(
            Topic::Markers,
            "The program opened more than three ROCTX libraries. The markers of the others are missing.",
        );
    }
    Some(functions[slot?])
}
