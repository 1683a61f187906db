//! `profile`, with a stand-in SDK whose events are AMD's and whose values are those of real recordings.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use gfxprof_doubles::{FakeRocm, Release};
use gfxprof_metrics::counter;
use serde_json::Value;

use crate::sdk_counters::{self, Definition, Definitions};
use crate::{analyze, gfxprof, workload};

/// For what the SDKs of 7.0 and 6.2 both lack, most of MI100's counters and a
/// few levels, the corpus has no source, so the product's own table stands in.
fn real_event(arch: &str, name: &str) -> Option<(String, u32)> {
    static RELEASES: LazyLock<[Definitions; 2]> =
        LazyLock::new(|| ["7.0", "6.2"].map(sdk_counters::of));
    let real = RELEASES.iter().find_map(|all| match all.get(&(arch.into(), name.into()))? {
        Definition::Event(block, number) => Some((block.clone(), *number)),
        Definition::Expression(_) => None,
    });
    real.or_else(|| counter::event(arch, name).map(|event| (event.block.into(), event.number)))
}

fn replay(release: Release, name: &str, options: &[&str]) -> Value {
    let rocm = FakeRocm::new(release, workload(name)).with_events(real_event).with_gpus();
    let folder = tempfile::tempdir().unwrap();
    let mut profile = gfxprof();
    profile.envs(rocm.variables()).args(["profile", "--no-roof", "-d"]).arg(folder.path());
    let output = profile.args(options).args(["--", "app"]).output().unwrap();
    assert!(output.status.success(), "{name}: {}", String::from_utf8_lossy(&output.stderr));
    let ceilings = workload(name).join("roofline.csv");
    if ceilings.exists() {
        std::fs::copy(ceilings, folder.path().join("roofline.csv")).unwrap();
    }
    analyze(folder.path().to_str().unwrap(), &[])
}

fn by_id(report: &Value) -> BTreeMap<(&str, &str), &Value> {
    let metrics = report["metrics"].as_array().unwrap().iter();
    metrics
        .map(|metric| ((metric["id"].as_str().unwrap(), metric["name"].as_str().unwrap()), metric))
        .collect()
}

#[test]
fn the_tcp_block_gives_the_whole_workloads_coalescing() {
    let (whole, replayed) =
        (analyze("vcopy-mi200", &[]), replay(Release::V6_3, "vcopy-mi200", &["-b", "TCP"]));
    let coalescing = |report| {
        by_id(report)[&("vl1d.coalescing", "Coalescing")]["values"]["Avg"].as_f64().unwrap()
    };
    assert_eq!(coalescing(&replayed), coalescing(&whole));
}

#[test]
fn a_full_replay_reproduces_the_metrics_of_mi300x_on_every_release() {
    Release::ALL.into_iter().for_each(|release| check_replay(release, "vcopy-mi300x", &[]));
}

#[test]
fn a_full_replay_reproduces_the_metrics_of_mi200_by_either_collector() {
    check_replay(Release::V6_2, "vcopy-mi200", &[]);
    check_replay(Release::V7_0, "vcopy-mi200", &["--collector", "rocprofv3"]);
}

#[test]
fn a_full_replay_reproduces_the_metrics_of_mi100_whose_counters_the_sdks_lack() {
    [Release::V6_4, Release::V7_0]
        .into_iter()
        .for_each(|release| check_replay(release, "vcopy-mi100", &[]));
}

/// A copy of a workload whose sums are those of its channels. They were recorded in different passes, but a replay has one GPU.
fn with_sums_of_channels(name: &str) -> tempfile::TempDir {
    let copy = tempfile::tempdir().unwrap();
    for file in workload(name).read_dir().unwrap().flatten().filter(|file| file.path().is_file()) {
        std::fs::write(copy.path().join(file.file_name()), std::fs::read(file.path()).unwrap())
            .unwrap();
    }
    let mut table = csv::Reader::from_path(workload(name).join("pmc_perf.csv")).unwrap();
    let mut out = csv::Writer::from_path(copy.path().join("pmc_perf.csv")).unwrap();
    let columns = table.headers().unwrap().clone();
    out.write_record(&columns).unwrap();
    for row in table.records().map(Result::unwrap) {
        let mut sums = BTreeMap::<String, f64>::new();
        for (column, value) in columns.iter().zip(&row) {
            if let Some((base, _)) = column.split_once('[') {
                *sums.entry(format!("{base}_sum")).or_default() += value.parse::<f64>().unwrap();
            }
        }
        let cell =
            |(column, value): (&str, &str)| sums.get(column).map_or(value.into(), f64::to_string);
        out.write_record(columns.iter().zip(&row).map(cell)).unwrap();
    }
    out.flush().unwrap();
    copy
}

fn check_replay(release: Release, name: &str, options: &[&str]) {
    let copy = with_sums_of_channels(name);
    let path = copy.path().to_str().unwrap();
    let (whole, replayed) = (analyze(path, &[]), replay(release, path, options));
    assert_eq!(replayed["kernels"][0]["total_ns"], whole["kernels"][0]["total_ns"]);
    let (replayed, mut compared, mut wrong) = (by_id(&replayed), 0, Vec::new());
    for (key, metric) in by_id(&whole) {
        for (column, value) in metric["values"].as_object().unwrap() {
            // Each dispatch keeps its occupancy, but weighs in with the cycles of another pass.
            let is_weighted = key.0.ends_with(".occupancy") && !["Min", "Max"].contains(&&**column);
            let tolerance = if is_weighted { 0.02 } else { 1e-9 };
            let Some(expected) = value.as_f64() else { continue };
            let found = replayed.get(&key).and_then(|metric| metric["values"][column].as_f64());
            compared += 1;
            if !found.is_some_and(|found| (found - expected).abs() <= tolerance * expected.abs()) {
                wrong.push(format!("{key:?} {column}: {found:?}, not {expected}"));
            }
        }
    }
    assert!(
        compared > 500 && wrong.is_empty(),
        "{name} on {release:?}: {compared} compared\n{}",
        wrong[..wrong.len().min(12)].join("\n")
    );
}

#[test]
fn a_triage_gives_the_whole_workloads_verdicts() {
    for name in ["vcopy-mi200", "vcopy-mi300x"] {
        let verdicts = |report: Value| -> Vec<_> {
            let kernels = report["kernels"].as_array().unwrap().iter();
            kernels.map(|kernel| kernel["limiter"].as_str().unwrap().to_owned()).collect()
        };
        let triage = verdicts(replay(Release::V7_0, name, &["--set", "triage"]));
        assert!(!triage.contains(&"unknown".into()), "{name}");
        assert_eq!(triage, verdicts(analyze(name, &[])), "{name}");
    }
}
