//! Counter files whose recorder made a mistake, and real ones that must raise no alarm.

use std::path::Path;

use serde_json::Value;

use crate::{analyze, corpus, gfxprof, workload};

fn analyze_path(path: &Path, blocks: &[&str]) -> Value {
    let arguments = [&["analyze", "-f", "json", "-b"], blocks, &["-p"]].concat();
    let output = gfxprof().args(arguments).arg(path).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn failed_checks(report: &Value) -> Vec<&str> {
    let checks =
        ["impossible-time", "time-corrected", "zero-counters", "value-corrected", "record-skipped"];
    let notices = report["notices"].as_array().unwrap().iter();
    notices
        .map(|notice| notice["code"].as_str().unwrap())
        .filter(|code| checks.contains(code))
        .collect()
}

#[test]
fn real_workloads_pass_the_checks() {
    let names = workload("").read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    let names = Vec::from_iter(names.filter(|name| name != "aiter-mi350-no-counters"));
    assert!(names.len() >= 16);
    for name in names.iter().map(|name| name.to_str().unwrap()) {
        let report = analyze(name, &["-b", "0"]);
        let expected = if name == "vcopy-mi350" { &["value-corrected"][..] } else { &[] };
        assert_eq!(failed_checks(&report), expected, "{name}");
        assert!(!report["kernels"].to_string().contains("many times its peak"), "{name}");
    }
}

#[test]
fn a_radeon_at_its_automatic_level_counts_waves_but_no_instructions() {
    let report = analyze_path(&corpus().join("trace-csv/gfx1201-auto-level/sanity"), &["counters"]);
    assert_eq!(failed_checks(&report), ["zero-counters"]);
    let most =
        report["metrics"].as_array().unwrap().iter().map(|row| row["values"]["Max"].as_u64());
    assert_eq!(Vec::from_iter(most), [None, Some(524_288)]);
}

#[test]
fn a_real_workload_with_dropped_rows_and_pasted_times_keeps_its_durations() {
    let (original, folder) = (workload("mixbench-mi200"), tempfile::tempdir().unwrap());
    for name in ["sysinfo.csv", "timestamps.csv"] {
        std::fs::copy(original.join(name), folder.path().join(name)).unwrap();
    }
    // The last three cells are the start, the end and the completion. They stay in place while the rows move up.
    let text = std::fs::read_to_string(original.join("pmc_perf.csv")).unwrap();
    let rows = Vec::from_iter(
        text.lines().map(|row| row.split_at(row.rmatch_indices(',').nth(2).unwrap().0)),
    );
    let kept = rows[..1].iter().chain(&rows[101..]);
    let pasted: String =
        kept.zip(&rows).map(|((own, _), (_, times))| format!("{own}{times}\n")).collect();
    std::fs::write(folder.path().join("pmc_perf.csv"), pasted).unwrap();

    let verdicts = |report: &Value| -> Vec<_> {
        let kernels = report["kernels"].as_array().unwrap().iter();
        kernels
            .map(|kernel| ["name", "total_ns", "limiter"].map(|key| kernel[key].clone()))
            .collect()
    };
    let report = analyze_path(folder.path(), &["0"]);
    assert_eq!(failed_checks(&report), ["time-corrected"]);
    assert_eq!(
        verdicts(&report),
        verdicts(&analyze("mixbench-mi200", &["-b", "0", "-d", ">=100"]))
    );
}

#[test]
fn a_real_long_file_sorted_by_value_has_the_same_passes_and_metrics() {
    let (original, folder) = (workload("vcopy-mi300x-long"), tempfile::tempdir().unwrap());
    std::fs::copy(original.join("sysinfo.csv"), folder.path().join("sysinfo.csv")).unwrap();
    let text = std::fs::read_to_string(original.join("pmc_perf.csv")).unwrap();
    let mut rows = Vec::from_iter(text.lines());
    rows[1..].sort_by_key(|row| row.rsplit(',').next().unwrap().parse::<f64>().unwrap() as u64);
    std::fs::write(folder.path().join("pmc_perf.csv"), rows.join("\n")).unwrap();

    let [sorted, recorded] =
        [folder.path(), &original].map(|path| analyze_path(path, &["0", "2", "17"]));
    assert_eq!(sorted["passes"].as_array().unwrap().len(), 12);
    assert_eq!(sorted["kernels"], recorded["kernels"]);
    // Passes are numbered in the order of their first rows.
    let [sorted, recorded] = [sorted, recorded].map(|mut report| {
        for metric in report["metrics"].as_array_mut().unwrap() {
            metric["passes"] = metric["passes"].as_array().map(Vec::len).into();
        }
        report["metrics"].take()
    });
    assert_eq!(sorted, recorded);
}
