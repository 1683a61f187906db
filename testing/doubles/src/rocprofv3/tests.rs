//! The stand-ins have the faults and rules that the product's tests rely on.

use std::fs;
use std::process::Command;

use gfxprof_stub_rocm::Release::{self, *};
use serde_json::Value;

use crate::{FakeRocm, Package};

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/synthetic-mi300x");

/// Whether it succeeded, and standard error.
fn run(rocm: &FakeRocm, words: &str) -> (bool, String) {
    let mut command = Command::new(rocm.rocprofv3());
    command.envs(rocm.variables()).current_dir(rocm.path()).args([
        "-o",
        "run",
        "--output-format",
        "json",
        "csv",
    ]);
    let output = command.args(words.split(' ')).output().unwrap();
    (output.status.success(), String::from_utf8(output.stderr).unwrap())
}

/// The sum of each counter in the first dispatch that has any, or else standard error.
fn count(rocm: &FakeRocm, words: &str) -> Result<Vec<f64>, String> {
    let (succeeded, said) = run(rocm, &format!("--pmc {words} -- app"));
    if !succeeded {
        return Err(said);
    }
    let file: Value =
        fs::read_to_string(rocm.path().join("run_results.json")).unwrap().parse().unwrap();
    let records =
        file["rocprofiler-sdk-tool"][0]["callback_records"]["counter_collection"][0]["records"]
            .as_array();
    let counters =
        records.map_or(&[][..], Vec::as_slice).chunk_by(|a, b| a["counter_id"] == b["counter_id"]);
    Ok(counters
        .map(|instances| instances.iter().map(|it| it["value"].as_f64().unwrap()).sum())
        .collect())
}

#[test]
fn it_is_noisy_litters_and_loses_what_ends_without_exit() {
    let rocm = FakeRocm::new(V7_0, EXAMPLE);
    assert_eq!(run(&rocm, "--kernel-trace -- app replay _exit"), (true, String::new()));
    assert!(
        !rocm.path().join("run_results.json").exists() && rocm.path().join(".rocprofv3").is_dir()
    );
    assert!(run(&rocm, "--kernel-trace -- app").1.contains("run_results.json"));
    assert_eq!(run(&rocm, "--kernel-trace --log-level fatal -- app").1, "");
}

#[test]
fn the_csv_of_rocm_7_has_only_static_lds() {
    for release in Release::ALL {
        let rocm = FakeRocm::new(release, EXAMPLE);
        run(&rocm, "--kernel-trace -- app kernel=k sync");
        let table = fs::read_to_string(rocm.path().join("run_kernel_trace.csv")).unwrap();
        assert!(table.ends_with(if release == V7_0 { ",512\n" } else { ",1536\n" }), "{table}");
    }
}

#[test]
fn its_regular_expressions_are_those_of_cpp() {
    let rocm = FakeRocm::new(V7_0, EXAMPLE);
    let filtered = |pattern| count(&rocm, &format!("SQ_WAVES --kernel-include-regex {pattern}"));
    assert_eq!((filtered("^gemm"), filtered(r"\Agemm")), (Ok(vec![4096.0]), Ok(vec![])));
    assert!(filtered(r"\x{61}").is_err() && filtered("(?i)GEMM").is_err());
}

#[test]
fn values_follow_the_defined_events_within_the_slots() {
    let rocm = FakeRocm::new(V6_4, EXAMPLE);
    let level = gfxprof_metrics::counter::event("gfx942", "SQ_INST_LEVEL_VMEM").unwrap().number;
    let event = |block, number| format!("block: {block}\n      event: {number}");
    let definitions = [
        ("SQ_WAVES", event("SQ", 3)),
        ("OTHER", event("SQ", 4)),
        ("LEVEL", event("SQ", level)),
        ("ACCUM", "expression: accumulate(LEVEL, HIGH_RES)".into()),
        ("A", event("TA", 1)),
        ("B", event("TA", 2)),
        ("C", event("TA", 3)),
    ];
    let entries = definitions.map(|(name, fields)| {
        format!("{name}:\n  architectures:\n    gfx90a/gfx942:\n      {fields}\n")
    });
    let file = rocm.path().join("share/rocprofiler-sdk/counter_defs.yaml");
    fs::write(&file, entries.concat()).unwrap();
    let one = |name| count(&rocm, name).unwrap()[0];
    assert!(one("OTHER") == 262_144.0 && one("SQ_WAVES") != 262_144.0);
    assert_eq!(count(&rocm, "LEVEL ACCUM").unwrap(), [one("LEVEL") + one("ACCUM"); 2]);
    assert!(
        count(&rocm, "A B").is_ok() && count(&rocm, "A B C").unwrap_err().contains("do not fit")
    );
    fs::remove_file(file).unwrap();
    assert!(count(&rocm, "A").unwrap_err().contains("counter_defs.yaml is missing"));
}

#[test]
fn the_register_aborts_when_a_tool_has_no_sdk() {
    let rocm = FakeRocm::new(V7_0, EXAMPLE).with_venv(Package::Pip);
    let mut python = Command::new(rocm.path().join("venv/bin/python"));
    assert!(python.envs(rocm.variables()).status().unwrap().success());
    let output = python.env("ROCP_TOOL_LIBRARIES", "tool.so").output().unwrap();
    assert!(
        output.status.code().is_none()
            && String::from_utf8_lossy(&output.stderr).contains("no SDK")
    );
}
