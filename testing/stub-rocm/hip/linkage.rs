//! What the runtime takes from other libraries, and the part of HSA that it offers them.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char};

use gfxprof_stub_rocm::hooks::Table;
use gfxprof_stub_rocm::system::{self, Scope};

// SAFETY: this is the declaration in the stand-in register, which is built with the same compiler.
#[allow(improper_ctypes)]
unsafe extern "C" {
    pub safe fn stub_register_table(table: &mut Table);
}

/// Calls a ROCTX function, if a tool provides it. Without a message the argument is 0, which means all threads.
pub fn roctx(name: &CStr, message: Option<&str>) {
    let message = message.map(|text| CString::new(text).unwrap());
    // SAFETY: each function of ROCTX takes at most one word, and its result may be ignored.
    let function = unsafe { Scope::GLOBAL.function::<extern "C" fn(*const c_char)>(name) };
    if let Some(function) = function {
        function(message.as_ref().map_or(std::ptr::null(), |text| text.as_ptr()));
    }
}

/// Runs `child` in a new process, and waits for it.
pub fn in_fork(child: impl FnOnce()) {
    // SAFETY: the script joins each thread before its next step, and so does the SDK.
    let pid = unsafe { system::fork() };
    if pid == 0 {
        child();
        std::process::exit(0);
    }
    system::waitpid(pid, &mut 0, 0);
}

type HostAddress = extern "C" fn(u64, &mut u64) -> u32;

extern "C" fn host_address(on_gpu: u64, on_host: &mut u64) -> u32 {
    *on_host = on_gpu;
    0
}

#[unsafe(no_mangle)]
extern "C" fn hsa_system_get_major_extension_table(
    extension: u16,
    major: u16,
    bytes: usize,
    first: &mut Option<HostAddress>,
) -> u32 {
    const AMD_LOADER: u16 = 0x201;
    if (extension, major) != (AMD_LOADER, 1) || bytes < size_of::<HostAddress>() {
        return 0x1000;
    }
    *first = Some(host_address);
    0
}
