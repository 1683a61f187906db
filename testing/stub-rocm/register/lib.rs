//! The stand-in rocprofiler-register, which passes a runtime's table to the SDK if any tool is present.
#![allow(unsafe_code)]

use std::env;

use gfxprof_stub_rocm::hooks::{SetTable, Table};
use gfxprof_stub_rocm::system::{Scope, fatal, own_file};

const SDK: &str = "librocprofiler-sdk.so";

fn entry_in(scope: Scope) -> Option<SetTable> {
    // SAFETY: this is the function's type.
    unsafe { scope.function(c"rocprofiler_set_api_table") }
}

#[unsafe(no_mangle)]
extern "C" fn stub_register_table(mut table: &mut Table) {
    // SAFETY: the function is not called.
    let tool = unsafe { Scope::GLOBAL.function::<fn()>(c"rocprofiler_configure") };
    if tool.is_none() && env::var_os("ROCP_TOOL_LIBRARIES").is_none() {
        return;
    }
    // Only the plain name is tried, which pip's packages do not have.
    let loaded = || {
        let files = [SDK.into(), own_file().with_file_name(SDK)];
        entry_in(files.iter().find_map(|file| Scope::open(file, true))?)
    };
    let entry = entry_in(Scope::GLOBAL).or_else(loaded);
    let entry = entry.unwrap_or_else(|| fatal("a tool is present, but no SDK can be loaded"));
    for name in [c"hip", c"hsa"] {
        entry(name.as_ptr(), 60_300, 0, &mut table, 1);
    }
}
