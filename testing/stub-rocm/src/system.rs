//! The few calls of the C library that the standard library lacks.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, OsStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

// SAFETY: these are glibc's declarations, and those marked safe take no address that they could misuse.
unsafe extern "C" {
    fn dlopen(file: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
    safe fn dladdr(address: usize, info: &mut [*const c_char; 4]) -> c_int;
    safe fn clock_gettime(clock: c_int, time: &mut [u64; 2]) -> c_int;
    pub safe fn gettid() -> c_int;
    pub safe fn atexit(handler: extern "C" fn()) -> c_int;
    pub safe fn raise(signal: c_int) -> c_int;
    pub safe fn _exit(status: c_int) -> !;
    pub safe fn waitpid(pid: c_int, status: &mut c_int, options: c_int) -> c_int;
    /// The caller must be its process's only thread.
    pub fn fork() -> c_int;
}

/// In nanoseconds, on the clock that the SDK uses.
pub fn now() -> u64 {
    const BOOTTIME: c_int = 7;
    let mut time = [0; 2];
    clock_gettime(BOOTTIME, &mut time);
    time[0] * 1_000_000_000 + time[1]
}

/// A loaded library, or all that are global.
#[derive(Clone, Copy)]
pub struct Scope(*mut c_void);

impl Scope {
    pub const GLOBAL: Self = Self(std::ptr::null_mut());

    pub fn open(file: &Path, is_global: bool) -> Option<Self> {
        let file = CString::new(file.as_os_str().as_bytes()).ok()?;
        let (lazy, global) = (1, if is_global { 0x100 } else { 0 });
        // SAFETY: the name is a C string, and the library is a stand-in.
        let handle = unsafe { dlopen(file.as_ptr(), lazy | global) };
        (!handle.is_null()).then_some(Self(handle))
    }

    /// # Safety
    /// `F` must be the type of the function with this name.
    pub unsafe fn function<F>(self, name: &CStr) -> Option<F> {
        // SAFETY: the handle is the loader's and the name is a C string.
        let address = unsafe { dlsym(self.0, name.as_ptr()) };
        // SAFETY: the caller's promise.
        (!address.is_null()).then(|| unsafe { std::mem::transmute_copy(&address) })
    }
}

/// The library that this copy of the crate is linked into.
pub fn own_file() -> PathBuf {
    let mut info = [std::ptr::null(); 4];
    assert_ne!(dladdr(own_file as *const () as usize, &mut info), 0);
    // SAFETY: after a success the first field is the file's name.
    OsStr::from_bytes(unsafe { CStr::from_ptr(info[0]) }.to_bytes()).into()
}

/// Ends the process as a failed check in AMD's libraries does.
pub fn fatal(message: &str) -> ! {
    eprintln!("F stand-in: {message}");
    std::process::abort()
}
