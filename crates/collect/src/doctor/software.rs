//! Checks of what is installed.

use std::env;
use std::path::PathBuf;

use super::finding::{Ability, Check, Finding};
use super::routes::Route;
use super::system::System;
use crate::probe::{HIP_RUNTIME, HIPRTC, Rocm, Source, Version, find_library};
use crate::rocprofv3::Rocprofv3;

const OLDEST_ROCM: Version = Version::new(6, 2, 0);
const GET_ROCM: &str = "Install ROCm 6.2 or later or load its module, or set ROCM_PATH to it.";
const GET_SDK: &str = "Install the rocprofiler-sdk of ROCm 6.2 or later, or name the program after `--` if it brings its own.";

/// Prevents nothing by itself: its parts have their own checks, and may come from elsewhere.
pub fn rocm(system: &System) -> Finding {
    let check = Check("ROCm", &[]);
    let named = env::var_os("ROCM_PATH").filter(|path| !path.is_empty()).map(PathBuf::from);
    if let Some(named) = named.filter(|path| !path.is_dir() && !system.stack.is_own) {
        let message = format!("ROCM_PATH names {}, which is not a folder", named.display());
        return check.warning(message, "Correct ROCM_PATH, or unset it.");
    }
    let Some(Rocm { path, version }) = &system.stack.rocm else {
        return check.problem("not in ROCM_PATH, on PATH or in /opt/rocm", GET_ROCM);
    };
    let path = path.display();
    match version {
        Some(version) if *version >= OLDEST_ROCM => check.ok(format!("{version} in {path}")),
        Some(version) => check.problem(format!("{version} in {path} is too old"), GET_ROCM),
        None if system.stack.is_own => check.ok(format!("in {path}")),
        None => check.warning(
            format!("{path} records no version"),
            "If ROCm is somewhere else, set ROCM_PATH to it.",
        ),
    }
}

pub fn sdk(system: &System) -> Finding {
    let check = Check("rocprofiler-sdk", &[]);
    match &system.source {
        Source::Sdk(sdk, _) => check.ok(sdk.to_string()),
        Source::UnknownSdk(sdk) => check.warning(
            format!("{sdk} is of a version that gfxprof does not know"),
            "Use a newer gfxprof.",
        ),
        _ => check.problem("none that this HIP can reach", GET_SDK),
    }
}

/// It prevents nothing by itself: the routes say whether it is needed.
pub fn rocprofv3(system: &System) -> Finding {
    let check = Check("rocprofv3", &[]);
    let is_needed = !matches!(system.source, Source::Sdk(..));
    let remedy = "Install ROCm's rocprofiler-sdk package, or set ROCPROF to the program.";
    match Rocprofv3::locate(&system.stack) {
        Ok(Some(path)) => {
            let version = Rocm::around(&path).and_then(|rocm| rocm.version);
            let version = version.map(|version| format!(" (ROCm {version})")).unwrap_or_default();
            check.ok(format!("{}{version}", path.display()))
        }
        _ if !is_needed => check.skipped("none, and the agent needs none"),
        Ok(None) => check.problem("not in ROCM_PATH, on PATH or in /opt/rocm", remedy),
        Err(error) => check.problem(format!("{error:#}"), remedy),
    }
}

pub fn hip_runtime(system: &System) -> Finding {
    let own = system.stack.hip.as_ref().filter(|_| system.stack.is_own);
    library(Check("HIP runtime", &[Ability::Ceilings]), HIP_RUNTIME, own.cloned(), system)
}

pub fn hiprtc(system: &System) -> Finding {
    library(Check("hiprtc", &[Ability::Ceilings]), HIPRTC, None, system)
}

fn library(check: Check, name: &str, own: Option<PathBuf>, system: &System) -> Finding {
    let remedy = "Install ROCm's HIP runtime, 6.0 or later, or add its folder to LD_LIBRARY_PATH.";
    let rocm = system.stack.rocm.as_ref().map(|rocm| &*rocm.path);
    let Some(file) = own.or_else(|| find_library(name, rocm)) else {
        return check.problem(format!("{name} is not in ROCm or on the loader's path"), remedy);
    };
    let file = file.display().to_string();
    match file.rsplit_once(".so.").and_then(|(_, version)| Version::parse(version)) {
        Some(version) if version.major < 6 => check.problem(format!("{file} is too old"), remedy),
        _ => check.ok(file),
    }
}

pub fn tracing(system: &System) -> Finding {
    route(Check("tracing", &[Ability::Tracing]), &system.routes.tracing, system)
}

pub fn counters(system: &System) -> Finding {
    route(Check("counters", &[Ability::Counters]), &system.routes.counters, system)
}

fn route(check: Check, route: &Route, system: &System) -> Finding {
    match (route, &system.source) {
        (Route::Hook(Version { major, minor, .. }), _) => {
            check.ok(format!("HIP {major}.{minor} by gfxprof's agent, through its tracer hook"))
        }
        (Route::Sdk, _) => check.ok("by gfxprof's agent, through rocprofiler-sdk"),
        (Route::Rocprofv3(tool, reason), _) => {
            check.ok(format!("by {}, since {reason}", tool.path.display()))
        }
        (Route::Blocked(reason), Source::UnknownSdk(_)) => {
            check.problem(reason, "Use a newer gfxprof, or try `--collector agent`.")
        }
        (Route::Blocked(reason), _) => check.problem(reason, GET_SDK),
        (Route::Unknown, _) => {
            check.skipped("no HIP is installed; a program's own is judged when it is traced")
        }
    }
}

/// Only trying tells: a container may refuse what the kernel's settings allow.
pub fn perf_events(_: &System) -> Finding {
    let check = Check("perf events", &[Ability::CpuSampling]);
    match gfxprof_sample::perf_refusal() {
        _ if !cfg!(target_arch = "x86_64") => {
            check.problem("only x86-64 stacks can be unwound", "Sample with `perf record`.")
        }
        None => check.ok("can be opened"),
        Some(refusal) => {
            check.warning("refused, so --sample uses timers inside the program", refusal)
        }
    }
}
