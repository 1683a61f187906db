//! The ROCTX libraries that calls are passed on to.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::transmute_copy;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::symbols;

pub type Message = *const c_char;

#[derive(Clone, Copy)]
pub struct Library {
    pub mark: extern "C" fn(Message),
    pub push: extern "C" fn(Message) -> c_int,
    pub pop: extern "C" fn() -> c_int,
    pub start: extern "C" fn(Message) -> u64,
    pub stop: extern "C" fn(u64),
    pub name_thread: extern "C" fn(Message) -> c_int,
    pub pause: extern "C" fn(u64) -> c_int,
    pub resume: extern "C" fn(u64) -> c_int,
}

/// The first is the one that the program is linked to. The others are those that it opened.
pub static LIBRARIES: [OnceLock<Library>; 4] = [const { OnceLock::new() }; 4];

impl Library {
    /// What `handle` lacks behaves as AMD's libraries do with no tool attached.
    pub fn behind(handle: Option<*mut c_void>) -> Self {
        fn find<F>(handle: Option<*mut c_void>, name: &CStr, otherwise: F) -> F {
            let address = handle.and_then(|handle| symbols::find(handle, name));
            // SAFETY: each `F` below is the type that ROCTX's header gives this name.
            address.map_or(otherwise, |address| unsafe { transmute_copy(&address) })
        }
        Self {
            mark: find(handle, c"roctxMarkA", ignore as _),
            push: find(handle, c"roctxRangePushA", push as _),
            pop: find(handle, c"roctxRangePop", pop as _),
            start: find(handle, c"roctxRangeStartA", start as _),
            stop: find(handle, c"roctxRangeStop", ignore as _),
            name_thread: find(handle, c"roctxNameOsThread", succeed as _),
            pause: find(handle, c"roctxProfilerPause", succeed as _),
            resume: find(handle, c"roctxProfilerResume", succeed as _),
        }
    }

    /// A Python extension brings its libraries in privately, where only their file names find them.
    #[cold]
    pub fn linked() -> Self {
        let has_roctx = |&handle: &_| symbols::find(handle, c"roctxRangePushA").is_some();
        let private = || {
            let files = symbols::loaded_files().into_iter();
            let is_named = |file: &std::ffi::CString| {
                file.to_string_lossy().rsplit('/').next().is_some_and(|name| name.contains("roctx"))
            };
            files.filter(is_named).filter_map(|file| symbols::pin(&file)).find(has_roctx)
        };
        let next = symbols::find(symbols::NEXT, c"roctxRangePushA");
        let next = next.and_then(symbols::file_of).and_then(|file| symbols::pin(&file));
        Self::behind(next.or_else(private))
    }

    /// Each library counts its own range ids.
    pub fn identity(&self) -> usize {
        self.start as usize
    }
}

thread_local! {
    static DEPTH: Cell<c_int> = const { Cell::new(0) };
}

extern "C" fn ignore<T>(_: T) {}

extern "C" fn succeed<T>(_: T) -> c_int {
    0
}

extern "C" fn push(_: Message) -> c_int {
    DEPTH.replace(DEPTH.get().saturating_add(1))
}

extern "C" fn pop() -> c_int {
    let level = DEPTH.get() - 1;
    DEPTH.set(level.max(0));
    level
}

extern "C" fn start(_: Message) -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Relaxed)
}
