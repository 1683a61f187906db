//! What version 0.1.0 documented still works, and what it stored still opens. See `data/0.1.0/README.md`.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::Path;

use flate2::read::GzDecoder;
use serde_json::{Value, json};

use crate::support::run_in;

const DATA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/data/0.1.0");

fn gfxprof(line: &str) -> crate::support::Run {
    run_in(DATA.as_ref(), &Vec::from_iter(line.split(' ')))
}

/// The pairs of lines in a file: a command, and the words that belong to it.
fn pairs(file: &str) -> Vec<(String, Vec<String>)> {
    let text = fs::read_to_string(Path::new(DATA).join(file)).unwrap();
    let lines = Vec::from_iter(text.lines());
    let pair = |pair: &[&str]| {
        (pair[0].to_owned(), pair[1].split_whitespace().map(String::from).collect())
    };
    lines.chunks(2).map(pair).collect()
}

#[test]
fn every_flag_is_still_there() {
    for (command, flags) in pairs("flags.txt") {
        let help = gfxprof(&format!("{command} --help")).text();
        let known = BTreeSet::from_iter(
            help.split(|letter: char| !letter.is_alphanumeric() && letter != '-'),
        );
        assert_eq!(
            Vec::from_iter(flags.iter().filter(|flag| !known.contains(flag.as_str()))),
            [""; 0],
            "{command}"
        );
    }
}

/// Whether a path such as `kernels[].name` leads somewhere.
fn has_key(value: &Value, path: &str) -> bool {
    let (first, rest) = path.split_once('.').unwrap_or((path, ""));
    match first.strip_suffix("[]") {
        _ if path.is_empty() => true,
        Some(list) => {
            value[list].as_array().is_some_and(|items| items.iter().any(|item| has_key(item, rest)))
        }
        None => value.get(first).is_some_and(|inner| has_key(inner, rest)),
    }
}

#[test]
fn every_json_key_is_still_there() {
    for (command, mut keys) in pairs("keys.txt") {
        // This key is the name of a counter that was planned by mistake.
        keys.retain(|key| key != "passes[].reasons.SQ_LEVEL_WAVES");
        let run = run_in(env!("CARGO_MANIFEST_DIR").as_ref(), &Vec::from_iter(command.split(' ')));
        let report: Value = serde_json::from_str(&run.stdout).expect(&command);
        assert_eq!(
            Vec::from_iter(keys.iter().filter(|key| !has_key(&report, key))),
            [""; 0],
            "{command}"
        );
    }
}

#[test]
fn stored_traces_open_whole() {
    let count = |rows: &Value| {
        rows.as_array().unwrap().iter().map(|row| row["calls"].as_u64().unwrap()).sum::<u64>()
    };
    let records = tempfile::tempdir().unwrap();
    let mut log =
        GzDecoder::new(File::open(format!("{DATA}/records/700.1000000.gfxrec.gz")).unwrap());
    io::copy(&mut log, &mut File::create(records.path().join("700.1000000.gfxrec")).unwrap())
        .unwrap();
    for input in [
        records.path().to_str().unwrap(),
        "outputs/run_results.db.gz",
        "outputs/run_results.json",
        "outputs/run_kernel_trace.csv outputs/run_hip_api_trace.csv",
        "outputs",
    ] {
        let summary = gfxprof(&format!("summary -i {input} -f json")).json();
        let kernels = Vec::from_iter(
            summary["kernels"]
                .as_array()
                .unwrap()
                .iter()
                .map(|kernel| [&kernel["name"], &kernel["total_ns"]]),
        );
        assert_eq!(json!(kernels), json!([["gemm", 9000], ["relu", 1500]]), "{input}");
        assert_eq!(
            (count(&summary["kernels"]), count(&summary["apis"]), &summary["notices"]),
            (6, 6, &json!([])),
            "{input}"
        );
    }
}

#[test]
fn a_stored_workload_opens_whole() {
    let report = gfxprof("analyze -p workload -b sol.valu_util -f json").json();
    assert_eq!(
        (&report["dispatches"], report["passes"].as_array().unwrap().len()),
        (&json!(10), 3)
    );
    assert_eq!(report["kernels"][0]["limiter"], "compute");
}
