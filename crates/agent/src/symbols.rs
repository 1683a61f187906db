//! Finds functions in libraries through the loader, and leaves no error for the program's `dlerror`.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::{CStr, CString, c_char, c_void};

pub use libc::{RTLD_DEFAULT as DEFAULT, RTLD_NEXT as NEXT};

thread_local! {
    static IS_FINDING: Cell<bool> = const { Cell::new(false) };
}

fn checked(address: *mut c_void) -> Option<*mut c_void> {
    // SAFETY: the call has no arguments. It clears the error.
    unsafe { libc::dlerror() };
    Some(address).filter(|address| !address.is_null())
}

/// `handle` is [`DEFAULT`], [`NEXT`], or from [`pin`] or [`open`].
pub fn find(handle: *mut c_void, name: &CStr) -> Option<*mut c_void> {
    IS_FINDING.set(true);
    // SAFETY: such handles stay valid.
    let address = unsafe { libc::dlsym(handle, name.as_ptr()) };
    IS_FINDING.set(false);
    checked(address)
}

/// Whether it is the agent that is calling `dlsym`.
pub fn is_finding() -> bool {
    IS_FINDING.get()
}

/// The handle of a loaded library, which then stays loaded.
pub fn pin(file: &CStr) -> Option<*mut c_void> {
    // SAFETY: nothing is loaded, so no constructor runs.
    checked(unsafe { libc::dlopen(file.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) })
}

/// Loads a library for good, where all can see its symbols. An error is the loader's text.
pub fn open(file: &CStr) -> Result<*mut c_void, String> {
    // SAFETY: the name is a C string. The caller wants the library's constructors to run.
    let handle = unsafe { libc::dlopen(file.as_ptr(), libc::RTLD_LAZY | libc::RTLD_GLOBAL) };
    // SAFETY: the call has no arguments.
    let error =
        || owned(unsafe { libc::dlerror() }).unwrap_or_default().to_string_lossy().into_owned();
    if handle.is_null() { Err(error()) } else { Ok(handle) }
}

fn owned(text: *const c_char) -> Option<CString> {
    // SAFETY: the loader's names are C strings.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_owned())
}

pub fn file_of(address: *mut c_void) -> Option<CString> {
    // SAFETY: a `Dl_info` of zeros is valid, and the loader only compares the address.
    let info = unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        libc::dladdr(address, &mut info);
        info
    };
    owned(info.dli_fname)
}

pub fn is_ours(address: *mut c_void) -> bool {
    file_of(address) == file_of(is_ours as _)
}

pub fn loaded_files() -> Vec<CString> {
    let mut files = vec![];
    crate::loader::for_each(|library| files.extend(CString::new(library.path())));
    files
}
