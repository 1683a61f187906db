//! The checks of a recording against itself, on real traces.

use serde_json::{Value, json};

use crate::{corpus, gfxprof};

fn report(arguments: &[&str], path: &str) -> Value {
    let mut command = gfxprof();
    let output =
        command.args(arguments).args(["-f", "json", "-i"]).arg(corpus().join(path)).output();
    let output = output.unwrap();
    serde_json::from_slice(&output.stdout)
        .unwrap_or_else(|_| panic!("{path}: {}", String::from_utf8_lossy(&output.stderr)))
}

fn failures(path: &str) -> Vec<Value> {
    let report = report(&["validate", "-r", "builtin:integrity"], path);
    let checks = report["checks"].as_array().unwrap().iter();
    checks
        .filter(|check| check["status"] == "failed")
        .map(|check| check["description"].clone())
        .collect()
}

#[test]
fn whole_recordings_raise_no_alarm() {
    for path in [
        "torch/resnet-ddp-checkpoint",
        "torch/sdpa-rocprofiler-sdk",
        "torch/vllm-piecewise-capture",
        "torch/vllm-piecewise-hipgraph",
        "rpd/matmul",
        "rpd/raptor-mytrace",
        "trace-csv/llamacpp-hipgraph/prefill",
        "trace-csv/matmult-full-set",
        "trace-csv/v1-laplacian-counters",
        "trace-csv/v2-aiter-trace",
    ] {
        assert_eq!(failures(path), [Value::Null; 0], "{path}");
    }
}

#[test]
fn a_trace_that_its_author_trimmed_has_lost_kernels() {
    assert_eq!(failures("trace-csv/llamacpp-hipgraph/decode"), ["no launch has lost its kernels"]);
}

#[test]
fn copies_that_were_queued_before_the_recording_have_no_size() {
    let summary = report(&["summary"], "torch/resnet-ddp-checkpoint");
    let copies = &summary["copies"][0];
    assert_eq!(json!([copies["calls"], copies["sized_calls"]]), json!([550, 366]));
    assert!(copies["bytes"].as_u64().unwrap() > 0);
}

#[test]
fn a_gpu_without_a_name_is_known_by_its_facts() {
    let summary = report(&["summary"], "torch/vllm-piecewise-hipgraph");
    assert_eq!(summary["gpus"][0]["name"], "AMD Instinct MI300X");
}
