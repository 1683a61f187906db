//! `profile --one-run`, where the passes take turns on each kernel's launches.

use gfxprof_doubles::{FakeRocm, Release};
use serde_json::Value;

use crate::bench::{Bench, TRIAGE, analyze, average};
use crate::support::{EXAMPLE, run};

/// The metrics of the triage set that have a value.
fn speed_of_light(bench: &Bench, folder: &str) -> Vec<(Value, f64)> {
    let report =
        run(&["analyze", "-f", "json", "-b", "2", "-p", bench.path(folder).to_str().unwrap()])
            .json();
    let metrics = report["metrics"].as_array().unwrap().iter();
    metrics
        .filter_map(|metric| Some((metric["id"].clone(), metric["values"]["Avg"].as_f64()?)))
        .collect()
}

fn assert_same(bench: &Bench, found: &str, expected: &str) {
    let (found, expected) = (speed_of_light(bench, found), speed_of_light(bench, expected));
    assert!(expected.len() > 8 && found.len() == expected.len(), "{found:?}\n{expected:?}");
    for (found, expected) in found.iter().zip(&expected) {
        assert!(
            found.0 == expected.0 && (found.1 - expected.1).abs() <= 1e-9 * expected.1.abs(),
            "{found:?}, not {expected:?}"
        );
    }
}

#[test]
fn one_run_gives_the_values_of_replayed_passes() {
    for release in Release::ALL {
        let (bench, script) = (Bench::on(release), "3*do [ launch=0 launch=1 launch=2 ] sync");
        let said = bench.script(&format!("-d once {TRIAGE} --one-run"), script);
        assert!(bench.runs() == 1 && !said.contains("notice"), "{said}");
        bench.script(&format!("-d replayed {TRIAGE}"), script);
        assert_same(&bench, "once", "replayed");
    }
}

#[test]
fn shapes_that_alternate_in_step_with_the_passes_each_get_them_all() {
    let (bench, script) = (Bench::new(), "3*do [ launch=1,256 launch=6,512 launch=1,1024 ] sync");
    let said = bench.script(&format!("-d once {TRIAGE} --one-run"), script);
    assert!(!said.contains("notice"), "{said}");
    bench.script(&format!("-d replayed {TRIAGE}"), script);
    assert_same(&bench, "once", "replayed");
}

#[test]
fn kernels_with_too_few_launches_are_named() {
    let said =
        Bench::new().script(&format!("-d w {TRIAGE} --one-run"), "3*launch=0 2*launch=1 sync");
    assert!(said.contains("1 of 2 kernels") && said.contains("than the 3 passes"), "{said}");
    assert!(said.contains("gemm_f16_mfma (2)") && !said.contains("stream_triad"), "{said}");
}

#[test]
fn metrics_can_be_added_later_and_a_repeat_runs_nothing() {
    let (bench, script) = (Bench::new(), "12*launch=1 sync");
    let ids = ["vl1d.coalescing", "memchart.l1i_latency"];
    let values =
        |folder| ids.map(|id| average(&bench.analyze(folder), id).map(|value| value as f32));
    bench.script("-d w -b vl1d.coalescing --one-run", script);
    assert_eq!(values("w").map(|value| value.is_some()), [true, false]);
    for _ in 0..2 {
        bench.script("-d w -b memchart.l1i_latency --one-run", script);
        assert_eq!(bench.runs(), 2);
    }
    bench.script("-d replayed -b vl1d.coalescing memchart.l1i_latency", script);
    assert!(values("w") == values("replayed") && values("w")[1].is_some());
}

#[test]
fn one_run_mixes_neither_with_replays_nor_with_rocprofv3() {
    let bench = Bench::new();
    for (folder, first, second) in [("a", " --one-run", ""), ("b", "", " --one-run")] {
        bench.profile(&format!("-d {folder} -b 16.1.3{first}")).text();
        let said = bench.profile(&format!("-d {folder} {TRIAGE}{second}")).failure(1);
        assert!(said.contains("--one-run") && said.contains("--overwrite"), "{said}");
    }
    assert_eq!(bench.runs(), 2);
    let unknown =
        Bench::around(FakeRocm::new(Release::V7_0, EXAMPLE).with_gpus().stating("2.0.0", ""));
    assert!(unknown.profile("-d w --one-run").failure(1).contains("only the agent can count"));
    assert_eq!(unknown.runs(), 0);
}

#[test]
fn each_rank_runs_once() {
    let (bench, options) =
        (Bench::new(), "-n job -b vl1d.coalescing memchart.l1i_latency --one-run");
    for rank in ["0", "1", "0", "1"] {
        bench.as_rank(rank, &[], options).text();
    }
    assert_eq!(bench.runs(), 2);
    let (job, first) = (bench.analyze("workloads/job"), bench.analyze("workloads/job/0"));
    assert_eq!(job["dispatches"], 2 * analyze(EXAMPLE)["dispatches"].as_u64().unwrap());
    assert_eq!(first["metrics"], bench.analyze("workloads/job/1")["metrics"]);
    assert!(average(&first, "vl1d.coalescing").is_some());
}
