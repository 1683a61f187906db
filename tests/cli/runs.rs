//! What a folder holds is found out, never guessed. All inputs are synthetic.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::job;
use crate::support::{EXAMPLE, EXAMPLE_TRACE, Run, contents, run_in, run_with};

const DAY_NS: u64 = 86_400_000_000_000;

fn gfxprof(folder: &TempDir, line: &str) -> Run {
    run_in(folder.path(), &Vec::from_iter(line.split(' ')))
}

fn write(folder: &TempDir, name: &str, text: &str) {
    let path = folder.path().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

pub fn copy(from: &str, to: &Path) {
    fs::create_dir_all(to).unwrap();
    contents(from.as_ref())
        .iter()
        .for_each(|(name, bytes)| fs::write(to.join(name), bytes).unwrap());
}

/// Three launches of `solve` in one graph launch, `gap` apart.
fn kernels(start: u64, duration: u64, gap: u64) -> String {
    let row = |id: u64| {
        let start = start + id * (duration + gap);
        format!("Agent 1,1,{id},1,1,solve,{start},{}\n", start + duration)
    };
    let header = "Agent_Id,Queue_Id,Dispatch_Id,Kernel_Id,Correlation_Id,Kernel_Name,Start_Timestamp,End_Timestamp";
    format!("{header}\n{}", [1, 2, 3].map(row).concat())
}

/// The older run is the slower, and has bubbles.
fn two_runs() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    write(&folder, "runs/node1/2000_kernel_trace.csv", &kernels(2 * DAY_NS, 300_000, 1000));
    write(&folder, "runs/node1/1000_kernel_trace.csv", &kernels(DAY_NS, 900_000, 200_000));
    folder
}

fn column(rows: &Value, key: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

fn has_notice(report: &Value, code: &str) -> bool {
    report["notices"].as_array().unwrap().iter().any(|notice| notice["code"] == code)
}

#[test]
fn a_report_covers_the_newest_run_and_names_the_others() {
    let folder = two_runs();
    let total = |flags: &str| {
        gfxprof(&folder, &format!("summary -f json -i {flags}")).json()["kernels"][0]["total_ns"]
            .take()
    };
    assert_eq!(
        ["runs", "runs --run 1", "runs --run 1000", "runs/node1/*"].map(total),
        [900_000, 2_700_000, 2_700_000, 3_600_000]
    );

    let done = gfxprof(&folder, "summary -i runs -f json");
    assert_eq!(
        done.stderr.matches("--run chooses another: 1 (node1/1000)").count(),
        1,
        "{}",
        done.stderr
    );
    let summary = done.json();
    assert_eq!(
        (column(&summary["runs"], "chosen"), &summary["stragglers"]),
        (json!([false, true]), &json!([]))
    );
    assert!(has_notice(&summary, "separate-runs"));
    assert_eq!(gfxprof(&folder, "summary -i runs/node1/* -f json").json()["stragglers"], json!([]));
    assert!(
        gfxprof(&folder, "summary -i runs --run 3")
            .failure(1)
            .contains("1 (node1/1000), 2 (node1/2000)")
    );

    let compared = gfxprof(&folder, "summary --baseline runs -i runs --run 1 --run 2").text();
    assert!(compared.contains("-66.67"), "{compared}");
    let rows =
        gfxprof(&folder, "query -i runs -f json --query SELECT(sum(duration))AS`ns`FROM`kernels`")
            .json();
    assert_eq!(rows, json!([{"ns": 900_000}]));
}

#[test]
fn a_gate_checks_every_run() {
    let folder = two_runs();
    let failed = gfxprof(&folder, "bubbles -i runs -f json");
    assert_eq!(failed.code, 65);
    let report: Value = serde_json::from_str(&failed.stdout).unwrap();
    assert_eq!(column(&report["runs"], "name"), json!(["node1/1000", "node1/2000"]));
    gfxprof(&folder, "bubbles -i runs --run 2").text();

    let verdicts = gfxprof(&folder, "validate -i runs -r builtin:integrity -f json").json();
    assert_eq!(column(&verdicts["databases"], "run"), json!(["node1/1000", "node1/2000"]));
}

#[test]
fn conversions_and_merges_beside_their_source_count_once() {
    let folder = tempfile::tempdir().unwrap();
    copy(EXAMPLE_TRACE, folder.path());
    for line in [
        "convert -i . -f chrome csv",
        "merge -i .",
        "convert -i . -f rocpd -d late --start 50%",
        "convert -i . -f rocpd -d top -k 0",
    ] {
        gfxprof(&folder, line).text();
        let summary = gfxprof(&folder, "summary -i . -f json").json();
        assert_eq!(
            (&summary["dispatches"], has_notice(&summary, "separate-runs")),
            (&json!(372), false),
            "after {line}"
        );
    }

    let folder = tempfile::tempdir().unwrap();
    job::write(folder.path(), 6);
    for line in [
        "merge -i .",
        "convert -i . -f chrome csv -d all",
        "convert -i . --rank 1-2 -f rocpd -d two",
    ] {
        gfxprof(&folder, line).text();
        let summary = gfxprof(&folder, "summary -i . -f json").json();
        assert_eq!(summary["dispatches"], 6 * 3 * job::STEPS, "after {line}");
        assert_eq!(
            (column(&summary["stragglers"], "rank"), has_notice(&summary, "separate-runs")),
            (json!([job::SLOW_RANK]), false)
        );
    }
}

#[test]
fn an_older_database_does_not_hide_newer_files_of_its_name() {
    let folder = tempfile::tempdir().unwrap();
    write(&folder, "old_kernel_trace.csv", &kernels(2 * DAY_NS, 900_000, 1000));
    gfxprof(&folder, "convert -i old -f rocpd -d run -o out").text();
    let yesterday = SystemTime::now() - Duration::from_nanos(DAY_NS);
    File::open(folder.path().join("run/out_results.db")).unwrap().set_modified(yesterday).unwrap();
    // The machine was restarted, so the newer run has the earlier times.
    write(&folder, "run/out_kernel_trace.csv", &kernels(DAY_NS, 300_000, 1000));
    let summary = gfxprof(&folder, "summary -i run -f json").json();
    assert_eq!(
        (&summary["kernels"][0]["total_ns"], has_notice(&summary, "separate-runs")),
        (&json!(900_000), true)
    );
}

#[test]
fn two_recordings_into_one_folder_are_two_runs_and_a_script_is_one() {
    let folder = tempfile::tempdir().unwrap();
    let work = "i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done";
    let script = format!("sh -c '{work}'; sh -c '{work}'");
    for _ in 0..2 {
        run_in(folder.path(), &["trace", "--sample", "-q", "-d", "run", "--", "sh", "-c", &script])
            .text();
    }
    assert_eq!(
        column(&gfxprof(&folder, "summary -i run -f json").json()["runs"], "chosen"),
        json!([false, true])
    );
}

#[test]
fn ranks_of_a_larger_earlier_job_are_no_part_of_this_one() {
    let folder = tempfile::tempdir().unwrap();
    for (size, name) in [(4, "old"), (2, "new")] {
        for rank in 0..size {
            let place = [
                ("OMPI_COMM_WORLD_RANK", &*rank.to_string()),
                ("OMPI_COMM_WORLD_SIZE", &*size.to_string()),
            ];
            // The files are named for their pids, so none takes another's place.
            run_with(
                folder.path(),
                &place,
                &[
                    "trace",
                    "--host",
                    "-q",
                    "-d",
                    "job",
                    "--",
                    "sh",
                    "-c",
                    &format!("sleep 0.1 # {name}"),
                ],
            )
            .text();
        }
    }
    let summary = gfxprof(&folder, "summary -i job -f json").json();
    let mut ranks = Vec::from_iter(
        summary["ranks"]
            .as_array()
            .unwrap()
            .iter()
            .map(|process| process["rank"].as_u64().unwrap()),
    );
    ranks.dedup();
    assert_eq!((ranks, column(&summary["runs"], "number")), (vec![0, 1], json!([1, 2])));
}

#[test]
fn what_cannot_be_read_fails_a_gate_and_is_named_in_a_report() {
    let folder = tempfile::tempdir().unwrap();
    job::write(&folder.path().join("job"), 2);
    gfxprof(&folder, "validate -i job -r builtin:integrity").text();
    for link in ["job/node0/rank2_kernel_trace.csv", "job/node1"] {
        symlink("gone", folder.path().join(link)).unwrap();
        assert!(gfxprof(&folder, "validate -i job -r builtin:integrity").failure(1).contains(link));
        assert!(gfxprof(&folder, "bubbles -i job").failure(1).contains(link));
        assert!(gfxprof(&folder, "summary -i job").stderr.contains(link));
        fs::remove_file(folder.path().join(link)).unwrap();
    }

    let header = "Dispatch_Id,Agent_Id,Kernel_Name,Counter_Name,Counter_Value";
    write(
        &folder,
        "passes/pmc_1/7_counter_collection.csv",
        &format!("{header}\n1,1,k,SQ_WAVES,4\n"),
    );
    symlink("gone", folder.path().join("passes/pmc_3")).unwrap();
    assert!(has_notice(&gfxprof(&folder, "analyze -p passes -f json").json(), "unreadable-input"));
}

#[test]
fn workloads_in_one_folder_are_chosen_and_compared_by_run() {
    let folder = tempfile::tempdir().unwrap();
    ["w/naive", "w/tiled"].into_iter().for_each(|name| copy(EXAMPLE, &folder.path().join(name)));
    let report = gfxprof(&folder, "analyze -p w -b 0 -f json").json();
    assert_eq!((&report["dispatches"], has_notice(&report, "separate-runs")), (&json!(10), true));
    assert!(gfxprof(&folder, "analyze -p w --run naive -b 0").text().starts_with("w/naive: "));
    let compared = gfxprof(&folder, "analyze -p w -p w --run naive --run tiled -b 0").text();
    assert!(compared.contains("w/naive") && compared.contains("w/tiled"), "{compared}");
}

#[test]
fn a_merge_of_passes_keeps_them_apart() {
    let folder = tempfile::tempdir().unwrap();
    let header =
        "Dispatch_Id,Agent_Id,Kernel_Name,Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp";
    write(
        &folder,
        "passes/pmc_1/71_counter_collection.csv",
        &format!("{header}\n1,1,k,SQ_WAVES,4,1000,1100\n"),
    );
    write(
        &folder,
        "passes/pmc_2/72_counter_collection.csv",
        &format!("{header}\n1,1,k,SQ_INSTS,9,5000,5300\n"),
    );
    gfxprof(&folder, "merge -i passes -d merged").text();
    for input in ["passes", "merged"] {
        let summary = gfxprof(&folder, &format!("summary -i {input} -f json")).json();
        assert_eq!(
            (&summary["dispatches"], &summary["kernels"][0]["total_ns"]),
            (&json!(1), &json!(100)),
            "{input}"
        );
        let report = gfxprof(&folder, &format!("analyze -p {input} -f json")).json();
        assert_eq!(
            (report["passes"].as_array().unwrap().len(), &report["kernels"][0]["total_ns"]),
            (2, &json!(200)),
            "{input}"
        );
        let sql = "SELECT count(DISTINCT dispatch_id) AS dispatches, sum(value) AS sum FROM counters_collection";
        let rows =
            run_in(folder.path(), &["query", "-i", input, "-f", "json", "--query", sql]).json();
        assert_eq!(
            (&rows[0]["dispatches"], rows[0]["sum"].as_f64()),
            (&json!(1), Some(13.0)),
            "{input}"
        );
    }
}

#[test]
fn a_rank_that_is_stated_after_the_events_counts() {
    let job = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/data/rank-after-events");
    let summary = crate::support::run(&["summary", "-i", job, "-f", "json"]).json();
    assert_eq!(summary["stragglers"][0]["rank"], 2);
}

#[test]
fn two_spellings_of_a_kernel_are_one_kernel() {
    let folder = tempfile::tempdir().unwrap();
    write(&folder, "job/rank0_kernel_trace.csv", &kernels(DAY_NS, 1000, 10));
    write(
        &folder,
        "job/rank1_kernel_trace.csv",
        &kernels(DAY_NS, 2000, 10).replace("solve", "solve.kd"),
    );
    for (filter, calls) in [("", 6), (" -k 0", 6), (" --rank 1", 3)] {
        let summary = gfxprof(&folder, &format!("summary -i job -f json{filter}")).json();
        let found = ["rank", "calls"].map(|key| column(&summary["kernels"], key));
        assert_eq!(found, [json!([0]), json!([calls])], "{filter}");
    }
}

#[test]
fn a_bad_cell_in_the_newest_run_is_reported_and_not_hidden_by_an_older_run() {
    let (folder, first_start) = (two_runs(), (2 * DAY_NS + 301_000).to_string());
    let damaged = kernels(2 * DAY_NS, 300_000, 1000).replacen(&first_start, "#REF!", 1);
    write(&folder, "runs/node1/2000_kernel_trace.csv", &damaged);
    assert!(gfxprof(&folder, "summary -i runs").stderr.contains("2000_kernel_trace.csv, line 2"));
}

#[test]
fn a_later_run_that_recorded_nothing_is_no_rank_of_an_old_one() {
    let folder = tempfile::tempdir().unwrap();
    write(&folder, "runs/1000_kernel_trace.csv", &kernels(DAY_NS, 900_000, 1000));
    let old = File::open(folder.path().join("runs/1000_kernel_trace.csv")).unwrap();
    old.set_modified(SystemTime::now() - Duration::from_nanos(DAY_NS)).unwrap();
    write(&folder, "runs/2000_kernel_trace.csv", "");
    let said = gfxprof(&folder, "summary -i runs").failure(1);
    assert!(said.contains("2 separate runs") && said.contains("the file is empty"), "{said}");
    assert_eq!(gfxprof(&folder, "summary -i runs --run 1 -f json").json()["dispatches"], 3);
}
