//! The functions that the program calls in place of the library's.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::{CStr, c_int, c_void};

use super::library::{LIBRARIES, Library, Message};
use super::ranges;
use crate::settings::{Domain, wants};
use crate::{recorder, system};

thread_local! {
    static IS_INSIDE: Cell<bool> = const { Cell::new(false) };
}

/// Tells `call` whether to record. One library may call another, which must not be recorded twice.
#[inline(always)]
fn enter<T>(slot: usize, call: impl FnOnce(&Library, bool) -> T) -> T {
    // The search takes the loader's lock, so no other thread may be made to wait for it.
    let library = LIBRARIES[slot].get().unwrap_or_else(|| {
        let linked = system::keeping_errno(Library::linked);
        LIBRARIES[slot].get_or_init(|| linked)
    });
    IS_INSIDE.with(|is_inside| {
        let was_inside = is_inside.replace(true);
        let result = call(library, !was_inside && wants(Domain::Marker));
        is_inside.set(was_inside);
        result
    })
}

fn text<'a>(message: Message) -> &'a [u8] {
    // SAFETY: ROCTX's messages are C strings that last until the call returns.
    if message.is_null() { b"(null)" } else { unsafe { CStr::from_ptr(message) }.to_bytes() }
}

/// Defines each function once for every slot of [`LIBRARIES`], and exports that of the first.
macro_rules! entries {
    ($($symbol:ident = fn $name:ident($($argument:ident: $kind:ty)?) $(-> $result:ty)? { $body:expr })*) => {
        $(
            extern "C" fn $name<const SLOT: usize>($($argument: $kind)?) $(-> $result)? {
                enter(SLOT, $body)
            }

            #[unsafe(no_mangle)]
            extern "C" fn $symbol($($argument: $kind)?) $(-> $result)? {
                $name::<0>($($argument)?)
            }
        )*

        /// The function of this name for each slot.
        pub fn named(name: &[u8]) -> Option<[*mut c_void; LIBRARIES.len()]> {
            $(if name == stringify!($symbol).as_bytes() {
                return Some([$name::<0> as _, $name::<1> as _, $name::<2> as _, $name::<3> as _]);
            })*
            None
        }
    };
}

entries! {
    roctxMarkA = fn mark(message: Message) {
        |library, records| {
            (library.mark)(message);
            if records {
                ranges::mark(text(message));
            }
        }
    }
    roctxRangePushA = fn push(message: Message) -> c_int {
        |library, records| {
            let level = (library.push)(message);
            if records {
                ranges::push(text(message));
            }
            level
        }
    }
    roctxRangePop = fn pop() -> c_int {
        |library, records| {
            if records {
                ranges::pop();
            }
            (library.pop)()
        }
    }
    roctxRangeStartA = fn start(message: Message) -> u64 {
        |library, records| {
            let id = (library.start)(message);
            if records {
                ranges::start((library.identity(), id), text(message));
            }
            id
        }
    }
    roctxRangeStop = fn stop(id: u64) {
        |library, records| {
            if records {
                ranges::stop((library.identity(), id));
            }
            (library.stop)(id)
        }
    }
    roctxNameOsThread = fn name_thread(name: Message) -> c_int {
        |library, records| {
            if records {
                ranges::name_thread(text(name));
            }
            (library.name_thread)(name)
        }
    }
    roctxProfilerPause = fn pause(thread: u64) -> c_int {
        |library, records| {
            if records {
                ranges::mark(b"roctxProfilerPause");
            }
            // As in rocprofv3, naming one thread pauses them all.
            recorder::set_paused(true);
            (library.pause)(thread)
        }
    }
    roctxProfilerResume = fn resume(thread: u64) -> c_int {
        |library, records| {
            recorder::set_paused(false);
            if records {
                ranges::mark(b"roctxProfilerResume");
            }
            (library.resume)(thread)
        }
    }
}
