//! OpenMP, through the tool interface of its runtime.
#![allow(unsafe_code)]

mod callbacks;
mod scopes;

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::mem::transmute;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use gfxprof_record::Topic;

use crate::loader::{self, Library};
use crate::settings::{Domain, wants};
use crate::{recorder, sdk, symbols, system};

type Lookup = extern "C" fn(*const c_char) -> Option<callbacks::SetCallback>;
type StartTool = extern "C" fn(c_uint, *const c_char) -> *mut Tool;

/// `ompt_start_tool_result_t`
#[repr(C)]
struct Tool {
    initialize: extern "C" fn(Lookup, c_int, *mut u64) -> c_int,
    finalize: extern "C" fn(*mut u64),
    data: u64,
}

extern "C" fn initialize(lookup: Lookup, _host: c_int, _data: *mut u64) -> c_int {
    lookup(c"ompt_set_callback".as_ptr()).map(callbacks::register).is_some().into()
}

extern "C" fn finalize(_data: *mut u64) {}

/// A runtime takes one tool, and the program may depend on its own.
fn give_way(to: &str) {
    recorder::notice(Topic::OpenMpNotTraced, &format!("OpenMP is not traced, since {to}."));
}

/// Runs whenever a library is loaded. LLVM's runtime has GCC's functions too, and serves them if it comes first.
pub fn look_for_runtime() {
    static HAS_FOUND: AtomicBool = AtomicBool::new(false);
    if !wants(Domain::Ompt) || HAS_FOUND.load(Relaxed) {
        return;
    }
    let is_of_gcc = |library: &Library| {
        library.symbol(c"GOMP_parallel")?;
        Some(library.symbol(c"__kmpc_fork_call").is_none())
    };
    if let Some(is_of_gcc) = loader::find(is_of_gcc)
        && !HAS_FOUND.swap(true, Relaxed)
        && is_of_gcc
    {
        let text = "OpenMP is not traced where it runs on GCC's libgomp, which has no OMPT. \
                    Put LLVM's libomp.so in LD_PRELOAD, and it runs the same program.";
        recorder::notice(Topic::OpenMpNotTraced, text);
    }
}

/// The tool that the runtime would have found without the agent.
fn next_tool(version: c_uint, runtime: *const c_char) -> Option<*mut Tool> {
    let start = symbols::find(symbols::NEXT, c"ompt_start_tool")?;
    // SAFETY: OpenMP fixes this function's type.
    let start = unsafe { transmute::<*mut c_void, StartTool>(start) };
    Some(start(version, runtime)).filter(|tool| !tool.is_null())
}

/// rocprofiler-sdk offers itself even when it is to record nothing of OpenMP.
fn is_rocprofiler(tool: *mut Tool) -> bool {
    // SAFETY: a tool's record lasts as long as the runtime.
    let file = symbols::file_of(unsafe { (*tool).initialize } as _);
    file.is_some_and(|file| file.to_string_lossy().contains("/librocprofiler-sdk.so"))
}

#[unsafe(no_mangle)]
extern "C" fn ompt_start_tool(version: c_uint, runtime: *const c_char) -> *mut Tool {
    system::keeping_errno(|| {
        // An SDK that is there only for the agent must not keep out the tool of `OMP_TOOL_LIBRARIES`.
        let other = next_tool(version, runtime)
            .filter(|&tool| !is_rocprofiler(tool) || sdk::is_wanted_by_others());
        if wants(Domain::Ompt) {
            if other.is_some_and(|tool| !is_rocprofiler(tool)) {
                give_way("one of the program's libraries is an OMPT tool");
            } else if std::env::var_os("OMP_TOOL_LIBRARIES").is_some_and(|list| !list.is_empty()) {
                give_way("OMP_TOOL_LIBRARIES names another tool");
            } else {
                return Box::into_raw(Box::new(Tool { initialize, finalize, data: 0 }));
            }
        }
        other.unwrap_or_default()
    })
}

/// The runtime never asks the agent if the executable has a tool. The runtime's own definition passes the question on.
pub fn process_starts() {
    if !wants(Domain::Ompt) {
        return;
    }
    let first = |name| symbols::find(symbols::DEFAULT, name);
    let tool = first(c"ompt_start_tool").filter(|&start| !symbols::is_ours(start));
    let runtime = || first(c"omp_get_wtime").and_then(symbols::file_of);
    if tool.is_some_and(|start| symbols::file_of(start) != runtime()) {
        give_way("the program has an OMPT tool of its own");
    }
}
