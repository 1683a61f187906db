//! Checks of what is installed.

use std::env;
use std::path::PathBuf;

use super::finding::{Ability, Check, Finding};
use super::system::System;
use crate::probe::{HIP_RUNTIME, HIPRTC, Rocm, Version, find_library};
use crate::rocprofv3::{Generation, Rocprofv3};
use crate::trace::{Collector, installed_hip};

const OLDEST_ROCM: Version = Version::new(6, 2, 0);
const GET_ROCM: &str = "Install ROCm 6.2 or later or load its module, or set ROCM_PATH to it.";

/// Prevents nothing by itself: its parts have their own checks, and may come from elsewhere.
pub fn rocm(system: &System) -> Finding {
    let check = Check("ROCm", &[]);
    let named = env::var_os("ROCM_PATH").filter(|path| !path.is_empty()).map(PathBuf::from);
    if let Some(named) = named.filter(|path| !path.is_dir()) {
        let message = format!("ROCM_PATH names {}, which is not a folder", named.display());
        return check.warning(message, "Correct ROCM_PATH, or unset it.");
    }
    let Some(Rocm { path, version }) = &system.rocm else {
        return check.problem("not in ROCM_PATH, on PATH or in /opt/rocm", GET_ROCM);
    };
    let path = path.display();
    match version {
        Some(version) if *version >= OLDEST_ROCM => check.ok(format!("{version} in {path}")),
        Some(version) => check.problem(format!("{version} in {path} is too old"), GET_ROCM),
        None => check.warning(
            format!("{path} records no version"),
            "If ROCm is somewhere else, set ROCM_PATH to it.",
        ),
    }
}

pub fn rocprofv3(_: &System) -> Finding {
    let check = Check("rocprofv3", &[Ability::Counters]);
    let remedy = "Install ROCm's rocprofiler-sdk package, or set ROCPROF to the program.";
    let tool = match Rocprofv3::locate().and_then(|path| path.map(Rocprofv3::at).transpose()) {
        Ok(Some(tool)) => tool,
        Ok(None) => return check.problem("not in ROCM_PATH, on PATH or in /opt/rocm", remedy),
        Err(error) => return check.problem(format!("{error:#}"), remedy),
    };
    let (release, lacks) = match tool.generation {
        Generation::Rocm6_2 => ("6.2", Some("kernel filters of its own and L2 channel counters")),
        Generation::Rocm6_3 => ("6.3", Some("L2 channel counters")),
        Generation::Rocm6_4 => ("6.4", None),
        Generation::Rocm7 => ("7", None),
    };
    let version = Rocm::around(&tool.path).and_then(|rocm| rocm.version);
    let version = version.map_or(release.into(), |version| version.to_string());
    let found = format!("{} (ROCm {version})", tool.path.display());
    match lacks {
        None => check.ok(found),
        Some(lacks) => check
            .warning(format!("{found} lacks {lacks}"), "Use ROCm 6.4 or later for every metric."),
    }
}

pub fn hip_runtime(system: &System) -> Finding {
    library(Check("HIP runtime", &[Ability::Ceilings]), HIP_RUNTIME, system)
}

pub fn hiprtc(system: &System) -> Finding {
    library(Check("hiprtc", &[Ability::Ceilings]), HIPRTC, system)
}

fn library(check: Check, name: &str, system: &System) -> Finding {
    let remedy = "Install ROCm's HIP runtime, 6.0 or later, or add its folder to LD_LIBRARY_PATH.";
    let Some(file) = find_library(name, system.rocm.as_ref().map(|rocm| &*rocm.path)) else {
        return check.problem(format!("{name} is not in ROCm or on the loader's path"), remedy);
    };
    let file = file.display().to_string();
    match file.rsplit_once(".so.").and_then(|(_, version)| Version::parse(version)) {
        Some(version) if version.major < 6 => check.problem(format!("{file} is too old"), remedy),
        _ => check.ok(file),
    }
}

pub fn tracing(system: &System) -> Finding {
    let check = Check("tracing", &[Ability::Tracing]);
    let Some(version) = installed_hip(system.rocm.as_ref()) else {
        return check.skipped("no HIP is installed; a program's own is judged when it is traced");
    };
    let hip = format!("HIP {}.{}", version.major, version.minor);
    match (Collector::for_hip(version), Rocprofv3::is_installed()) {
        (Collector::Agent, true) => {
            check.ok(format!("{hip} by gfxprof's agent; HSA, RCCL and decoders by rocprofv3"))
        }
        (Collector::Agent, false) => check
            .ok(format!("{hip} by gfxprof's agent; no HSA, RCCL or decoders without rocprofv3")),
        (Collector::Rocprofv3, true) => {
            check.ok(format!("{hip} by rocprofv3; markers and OpenMP by gfxprof's agent"))
        }
        (Collector::Rocprofv3, false) => check.problem(
            format!("{hip} needs rocprofv3; markers and OpenMP work without it"),
            "Install rocprofv3, which comes with ROCm 6.2 and later.",
        ),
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
