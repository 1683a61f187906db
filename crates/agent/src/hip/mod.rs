//! HIP calls, kernels and copies, through the tracer hook of a runtime that has no rocprofiler-sdk.

mod activity;
mod calls;
mod devices;
mod geometry;
mod graphs;
mod hook;
mod launches;
mod runtime;
mod signatures;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use gfxprof_record::{Topic, hip_is_known, hip_version};

pub use self::launches::forget_all as forget_launches;
use crate::loader::{self, Library};
use crate::recorder::{HOOK_IS_TAKEN, notice};
use crate::sdk;
use crate::settings::{Domain, wants, wants_gpu_work};

/// Tools that want the hook too.
const OTHER_TOOLS: [&str; 2] = ["libroctracer64", "librocprofiler64"];

/// Where the first HIP runtime was loaded.
static RUNTIME_BASE: AtomicUsize = AtomicUsize::new(0);

fn is_runtime(library: &Library) -> bool {
    library.file_name().starts_with(b"libamdhip64")
}

/// Runs whenever a library is loaded, and so allocates nothing until HIP is among them.
pub fn look_for_runtime() {
    static HAS_SECOND: AtomicBool = AtomicBool::new(false);
    static HAS_OTHER_TOOL: AtomicBool = AtomicBool::new(false);
    if !wants(Domain::Hip) && !wants_gpu_work() {
        return;
    }
    loader::for_each(|library| {
        if is_runtime(library) {
            match RUNTIME_BASE.compare_exchange(0, library.base(), Relaxed, Relaxed) {
                Ok(_) => attach(library),
                Err(first) if first != library.base() && !HAS_SECOND.swap(true, Relaxed) => {
                    decline(library, "only the first HIP runtime in a process is traced")
                }
                Err(_) => {}
            }
        }
    });
    if runtime::get().is_some() && !HAS_OTHER_TOOL.load(Relaxed) {
        let is = |library: &Library, tool: &str| library.file_name().starts_with(tool.as_bytes());
        let tool = loader::find(|library| OTHER_TOOLS.into_iter().find(|tool| is(library, tool)));
        if let Some(tool) = tool
            && !HAS_OTHER_TOOL.swap(true, Relaxed)
        {
            notice(
                Topic::OtherTracer,
                &format!(
                    "Another profiler, {tool}, is loaded in the program. If it traces HIP too, records may be missing or slowed."
                ),
            );
        }
    }
}

fn attach(library: &Library) {
    // Reading the version may take a scan of the library, so the common case goes first.
    if sdk::is_in_reach(library, false) {
        return;
    }
    if wants(Domain::Counters) {
        if !sdk::is_in_reach(library, true) {
            let path = String::from_utf8_lossy(library.path());
            notice(
                Topic::NotCounted,
                &format!("Counters need rocprofiler-sdk, which {path} does not reach."),
            );
        }
        return;
    }
    let refusal = match hip_version(Path::new(OsStr::from_bytes(library.path()))) {
        _ if sdk::is_connected() => {
            "it reaches no rocprofiler-sdk, and another library's is in use".into()
        }
        None => {
            "it reaches no rocprofiler-sdk, and is no release whose tracer hook is tested".into()
        }
        Some(version @ [major, minor, build]) if !hip_is_known(version) => {
            format!(
                "it reaches no rocprofiler-sdk, and the tracer hook of HIP {major}.{minor}.{build} is untested"
            )
        }
        Some(_) => match runtime::load(library) {
            Some(runtime) => {
                HOOK_IS_TAKEN.store(true, Relaxed);
                return hook::take(runtime);
            }
            None => "it lacks a function that tracing needs".into(),
        },
    };
    if !sdk::is_in_reach(library, true) {
        decline(library, &refusal);
    }
}

fn decline(library: &Library, cause: &str) {
    let path = String::from_utf8_lossy(library.path());
    notice(
        Topic::HipNotTraced,
        &format!("No HIP calls, kernels or copies were recorded from {path}: {cause}."),
    );
}

pub fn process_ends() {
    // HIP keeps one hook and cannot be asked for it, so this looks for ours among its variables.
    let is_taken = |library: &Library| {
        (library.base() == RUNTIME_BASE.load(Relaxed)).then(|| !library.holds(hook::address()))
    };
    if runtime::get().is_some() && loader::find(is_taken) == Some(true) {
        notice(
            Topic::OtherTracer,
            "Another tool took HIP's tracer hook. No HIP calls, kernels or copies were recorded after that.",
        );
    }
}
