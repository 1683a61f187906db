//! The runs, ranks and passes that real folders hold.

use serde_json::{Value, json};

use crate::{corpus, gfxprof};

fn summary(arguments: &str) -> Value {
    let mut command = gfxprof();
    command.current_dir(corpus()).args(["summary", "-f", "json", "-i"]).args(arguments.split(' '));
    let output = command.output().unwrap();
    assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn column(rows: &Value, key: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

#[test]
fn passes_are_not_added_up() {
    for (folder, dispatches) in
        [("workloads/vcopy-mi300x-gz", 3), ("trace-csv/matmult-pmc-passes", 1)]
    {
        let summary = summary(folder);
        assert_eq!(summary["dispatches"], dispatches, "{folder}");
        assert_eq!(column(&summary["ranks"], "rank"), json!([0]), "{folder}");
    }
}

#[test]
fn files_that_state_one_rank_are_one_rank() {
    let summary = summary("torch/vllm-piecewise-hipgraph torch/vllm-piecewise-capture");
    assert!(column(&summary["ranks"], "rank").as_array().unwrap().iter().all(|rank| rank == 0));
    assert_eq!(summary.get("stragglers").unwrap_or(&json!([])), &json!([]));
}

#[test]
fn runs_of_different_days_stay_apart() {
    let newest = summary("trace-csv/llamacpp-hipgraph");
    assert_eq!(
        column(&newest["runs"], "name"),
        json!(["prefill", "prefill_fetch+prefill_stall", "decode", "decode_fetch+decode_stall"])
    );
    assert_eq!((&newest["runs"][2]["chosen"], &newest["dispatches"]), (&json!(true), &json!(144)));
    assert_eq!(summary("trace-csv/llamacpp-hipgraph --run prefill")["dispatches"], 1128);
}

#[test]
fn a_star_matches_every_kernel() {
    assert_eq!(summary("trace-json/tracelens-908 -k *")["dispatches"], 43_915);
}
