//! Tests on real recordings, which `GFXPROF_CORPUS` points to: `cargo test --test corpus`.

mod bubbles;
mod counter_checks;
mod counter_definitions;
mod counter_names;
mod metrics;
mod profile;
mod readers;
mod round_trip;
mod runs;
mod sampling;
mod sdk_counters;
mod summary;
mod system;
mod trace;
mod trace_checks;
mod trace_totals;
mod validate;
mod verdicts;
mod workloads;

use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

fn corpus() -> PathBuf {
    std::env::var_os("GFXPROF_CORPUS")
        .expect("GFXPROF_CORPUS must name the folder of real recordings")
        .into()
}

fn workload(name: &str) -> PathBuf {
    corpus().join("workloads").join(name)
}

fn gfxprof() -> Command {
    Command::new(env!("CARGO_BIN_EXE_gfxprof"))
}

/// The JSON report of `gfxprof analyze` on a workload of the corpus.
fn analyze(name: &str, options: &[&str]) -> Value {
    let output = gfxprof()
        .args(["analyze", "--output-format", "json", "-p"])
        .arg(workload(name))
        .args(options)
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{name} {options:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    serde_json::from_slice(&output.stdout).unwrap()
}
