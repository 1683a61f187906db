//! The files in which rocprof-compute looks for how a workload was profiled.

use std::io::{self, Write};
use std::path::Path;

use gfxprof_base::{Naming, write_file};
use serde_json::json;

use super::manifest::Manifest;

pub(super) fn write_profiling_config(
    folder: &Path,
    manifest: &Manifest,
    name: Option<&str>,
) -> io::Result<()> {
    let filters = &manifest.subject.filters;
    let if_any = |list: Vec<String>| json!((!list.is_empty()).then_some(list));
    let options = [
        ("filter_blocks", json!(manifest.selectors)),
        // Its name for workloads with a row for each counter.
        ("format_rocprof_output", json!("rocpd")),
        (
            "iteration_multiplexing",
            json!(manifest.subject.one_run.then_some("kernel_launch_params")),
        ),
        ("kernel", if_any(filters.kernels.clone())),
        ("kernel_iteration_range", if_any(filters.ranges())),
        ("mode", json!("profile")),
        ("name", json!(name)),
        ("remaining", json!(manifest.subject.command.words.join(" "))),
    ];
    // JSON values are valid YAML.
    write_file(&folder.join("profiling_config.yaml"), Naming::Update, |out| {
        options.iter().try_for_each(|(key, value)| writeln!(out, "{key}: {value}"))
    })
}

pub(super) fn write_perfmon(folder: &Path, number: u32, passes: &[Vec<String>]) -> io::Result<()> {
    let perfmon = folder.join("perfmon");
    std::fs::create_dir_all(&perfmon)?;
    write_file(&perfmon.join(format!("pmc_perf_{number}.yaml")), Naming::Update, |out| {
        writeln!(out, "jobs:")?;
        passes.iter().try_for_each(|counters| {
            writeln!(out, "- pmc:")?;
            counters.iter().try_for_each(|name| writeln!(out, "  - {name}"))
        })
    })
}
