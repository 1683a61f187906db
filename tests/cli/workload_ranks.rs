//! `analyze` on a folder with a synthetic workload for each rank.

use std::fs;
use std::path::Path;

use gfxprof_synth::workload::{Gpu, Spec};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Run, run_in, run_with};

fn job(ranks: u32) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    Spec { ranks: Some(ranks), ..Spec::default() }.write(&folder.path().join("job")).unwrap();
    folder
}

fn analyze(folder: &TempDir, arguments: &str) -> Run {
    run_in(folder.path(), &Vec::from_iter(["analyze"].into_iter().chain(arguments.split(' '))))
}

fn column(list: &Value, key: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}

fn notice(report: &Value, code: &str) -> String {
    let found = report["notices"].as_array().unwrap().iter().find(|notice| notice["code"] == code);
    found.unwrap_or_else(|| panic!("no {code} in {}", report["notices"]))["message"].to_string()
}

fn assert_close(left: &Value, right: &Value, place: &str) {
    match (left, right) {
        (Value::Number(left), Value::Number(right)) => {
            let (left, right) = (left.as_f64().unwrap(), right.as_f64().unwrap());
            assert!(
                (left - right).abs() <= 1e-9 * left.abs().max(1.0),
                "{place}: {left} and {right}"
            );
        }
        (Value::Array(left), Value::Array(right)) if left.len() == right.len() => {
            (0..).zip(left.iter().zip(right)).for_each(|(index, (left, right))| {
                assert_close(left, right, &format!("{place}/{index}"))
            });
        }
        (Value::Object(left), Value::Object(right)) if left.len() == right.len() => {
            left.iter()
                .for_each(|(key, left)| assert_close(left, &right[key], &format!("{place}/{key}")));
        }
        _ => assert_eq!(left, right, "{place}"),
    }
}

/// Multiplies a counter of one kernel, and its duration, in a rank's main file.
fn slow_down(rank: &Path, kernel: &str, counter: &str, factor: u64) {
    let path = rank.join("pmc_perf.csv");
    let text = fs::read_to_string(&path).unwrap();
    let header: Vec<&str> = text.lines().next().unwrap().split(',').collect();
    let edit = |line: &str| {
        let mut cells: Vec<String> = line.split(',').map(String::from).collect();
        // From the right, since kernel names hold commas.
        let shift = cells.len() - header.len();
        let place = |name| shift + header.iter().position(|column| *column == name).unwrap();
        if line.contains(kernel) {
            let [start, end, count] = ["Start_Timestamp", "End_Timestamp", counter]
                .map(|name| cells[place(name)].parse::<u64>().unwrap());
            cells[place("End_Timestamp")] = (start + 3 * (end - start)).to_string();
            cells[place(counter)] = (factor * count).to_string();
        }
        cells.join(",") + "\n"
    };
    fs::write(&path, text.lines().map(edit).collect::<String>()).unwrap();
}

#[test]
fn a_job_gives_what_its_concatenation_gives() {
    let folder = job(3);
    let (job, whole) = (folder.path().join("job"), folder.path().join("whole"));
    fs::create_dir(&whole).unwrap();
    for entry in job.join("0").read_dir().unwrap() {
        let name = entry.unwrap().file_name();
        let read = |rank: &str| fs::read_to_string(job.join(rank).join(&name)).unwrap();
        let mut text = read("0");
        if text.contains("Kernel_Name") {
            ["1", "2"].into_iter().for_each(|rank| text += read(rank).split_once('\n').unwrap().1);
        }
        fs::write(whole.join(&name), text).unwrap();
    }
    for flags in ["-n per_wave", "-k 1 3 -b 2 16", "--per-kernel -b 2", "-d 2-6 -b 17"] {
        let [job, whole] = ["job", "whole"]
            .map(|path| analyze(&folder, &format!("-p {path} -f json {flags}")).json());
        for key in ["dispatches", "kernels", "metrics", "findings", "roofline"] {
            assert_close(&job[key], &whole[key], &format!("{flags}: {key}"));
        }
        assert_eq!(column(&job["ranks"], "rank"), json!([0, 1, 2]));
        assert_eq!(job["stragglers"], json!([]));
    }
}

#[test]
fn a_straggler_is_named_with_its_kernel_and_metric() {
    let folder = job(6);
    let before = analyze(&folder, "-p job/4 -f json -b 0").json();
    let kernel = &before["kernels"][0];
    slow_down(
        &folder.path().join("job/4"),
        kernel["recorded_name"].as_str().unwrap(),
        "SQ_INSTS_SALU",
        50,
    );

    let report = analyze(&folder, "-p job -f json -b 0").json();
    assert_eq!(column(&report["stragglers"], "rank"), json!([4]));
    let kernels = &report["stragglers"][0]["kernels"];
    assert_eq!(column(kernels, "name"), json!([kernel["name"]]));
    let metrics = column(&kernels[0]["metrics"], "id").to_string();
    assert!(metrics.contains("salu"), "{metrics}");
    assert!(analyze(&folder, "-p job").text().contains("Stragglers: rank 4 on"));
}

#[test]
fn a_kernels_number_is_that_of_the_whole_job() {
    let folder = job(2);
    let kernels = |flags: &str| {
        analyze(&folder, &format!("-p job -f json -b 0 {flags}")).json()["kernels"].take()
    };
    let top = kernels("-k 0")[0]["recorded_name"].clone();
    let second = kernels("-k 1")[0]["recorded_name"].clone();
    (0..4).for_each(|_| {
        slow_down(&folder.path().join("job/1"), second.as_str().unwrap(), "GRBM_GUI_ACTIVE", 3)
    });
    assert_eq!(column(&kernels("-k 0 --rank 0"), "recorded_name"), json!([second]));
    assert_eq!(column(&kernels("-k 1 --rank 0"), "recorded_name"), json!([top]));
    assert_eq!(kernels("-k 0 --rank 0")[0]["calls"], 2);
    assert!(analyze(&folder, "-p job --rank 7").stderr.contains("rank 7"));
}

#[test]
fn damaged_and_missing_ranks_are_reported_and_the_rest_count() {
    let folder = job(5);
    let file = |rank: u32| folder.path().join(format!("job/{rank}/pmc_perf.csv"));
    fs::write(file(0), "Segmentation fault\n").unwrap();
    fs::remove_dir_all(folder.path().join("job/2")).unwrap();
    let report = analyze(&folder, "-p job -f json -b 2").json();
    assert_eq!(
        (column(&report["ranks"], "rank"), &report["dispatches"]),
        (json!([1, 3, 4]), &json!(30))
    );
    assert!(notice(&report, "damaged-rank").contains("0/pmc_perf.csv"));
    assert!(notice(&report, "missing-rank").contains("rank 2 "));

    [1, 3, 4].into_iter().for_each(|rank| fs::write(file(rank), "Segmentation fault\n").unwrap());
    assert!(analyze(&folder, "-p job").failure(1).contains("no rank can be read"));
}

#[test]
fn a_rank_with_another_gpu_counts_in_times_and_not_in_metrics() {
    let folder = job(2);
    let alike = analyze(&folder, "-p job -f json -b 2").json();
    Spec { gpu: Gpu::Mi200, ..Spec::default() }.write(&folder.path().join("job/2")).unwrap();
    let mixed = analyze(&folder, "-p job -f json -b 2").json();
    assert_eq!(mixed["dispatches"], 30);
    assert_eq!(column(&mixed["metrics"], "values"), column(&alike["metrics"], "values"));
    assert_eq!(column(&mixed["ranks"], "in_metrics"), json!([true, true, false]));
    assert!(notice(&mixed, "unlike-ranks").contains("gfx90a"));
}

#[test]
fn unrelated_workloads_are_not_ranks() {
    let folder = tempfile::tempdir().unwrap();
    ["run_1", "run_2"]
        .into_iter()
        .for_each(|name| Spec::default().write(&folder.path().join(name)).unwrap());
    let newest = analyze(&folder, "-p . -b 0 -f json").json();
    assert_eq!((&newest["dispatches"], &newest["ranks"]), (&json!(10), &Value::Null));
    assert!(notice(&newest, "separate-runs").contains("1 (run_1)"));
    assert!(analyze(&folder, "-p run_1 --rank 0").failure(2).contains("folder of ranks"));
}

#[test]
fn the_processes_of_rocprofv3_are_ranks_unless_they_are_passes() {
    let folder = tempfile::tempdir().unwrap();
    let write = |path: &str, gpu: u32, counter: &str, ns: u32| {
        let path = folder.path().join(format!("{path}_counter_collection.csv"));
        let header = "Dispatch_Id,Agent_Id,Kernel_Name,Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp";
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, format!("{header}\n1,{gpu},k,{counter},{ns},1000,{}\n", 1000 + ns))
            .unwrap();
    };
    // Pids repeat between hosts, and in the second pass they come in another order.
    for (pass, counter, pids) in [("pmc_1", "SQ_WAVES", [71, 72]), ("pmc_2", "SQ_INSTS", [82, 81])]
    {
        for (host, times) in [("east", [100, 101]), ("west", [102, 900])] {
            for gpu in 0..2 {
                write(&format!("job/{pass}/{host}/{}", pids[gpu]), gpu as u32, counter, times[gpu]);
            }
        }
    }
    let report = analyze(&folder, "-p job -f json").json();
    assert_eq!(column(&report["ranks"], "total_ns"), json!([100.0, 101.0, 102.0, 900.0]));
    assert_eq!(column(&report["stragglers"], "rank"), json!([3]));
    assert!(analyze(&folder, "-p job").text().contains("rank 3 (job/pmc_1/west/72_counter"));
    let slow = analyze(&folder, "-p job -f json --rank 3").json();
    assert_eq!(column(&column(&slow["metrics"], "values"), "Avg"), json!([900, 900]));

    write("by-hand/71", 0, "SQ_WAVES", 100);
    write("by-hand/72", 0, "SQ_INSTS", 100);
    let report = analyze(&folder, "-p by-hand -f json").json();
    assert_eq!((&report["dispatches"], &report["ranks"]), (&json!(1), &Value::Null));
}

#[test]
fn shards_give_the_bytes_that_one_process_gives() {
    let folder = job(5);
    let flags = "analyze -p job -f json -b 2 17 -k 0 2 --shard parts";
    for task in ["0", "1"] {
        let variables = [("OMPI_COMM_WORLD_RANK", task), ("OMPI_COMM_WORLD_SIZE", "2")];
        run_with(folder.path(), &variables, &Vec::from_iter(flags.split(' '))).text();
    }
    let sharded = analyze(&folder, &flags["analyze ".len()..]).text();
    assert_eq!(sharded, analyze(&folder, "-p job -f json -b 2 17 -k 0 2").text());
}

#[test]
fn a_filter_among_many_kernels_gives_what_shards_give() {
    let folder = tempfile::tempdir().unwrap();
    let spec = Spec { ranks: Some(2), kernels: 70, dispatches: 70, ..Spec::default() };
    spec.write(&folder.path().join("job")).unwrap();
    let flags = "-p job -f json -b 2 -k 1 triad";
    let report = analyze(&folder, flags).json();
    assert_eq!(column(&report["kernels"], "rank")[0], 1);
    assert_close(&report, &analyze(&folder, &format!("{flags} --shard parts")).json(), "report");
    assert!(analyze(&folder, "-p job -k 70").failure(1).contains("kernel rank 0-69"));
}

#[test]
fn every_format_and_a_comparison_take_a_job() {
    let folder = job(2);
    let list = analyze(&folder, "-p job --list-stats -f csv").text();
    assert_eq!(list.lines().filter(|line| line.ends_with(",1")).count(), 10);
    let compared = analyze(&folder, "-p job/0 -p job -b 2 -f json").json();
    assert_eq!(column(&compared["runs"], "dispatches"), json!([10, 20]));
    for file in ["report.db", "report.svg", "report.md", "report.html"] {
        analyze(&folder, &format!("-p job -b 2 -o {file}")).text();
    }
    assert!(
        fs::read_to_string(folder.path().join("report.html")).unwrap().contains("workload/ranks?")
    );
    analyze(&folder, "-p job -b 2 -f parquet -o table").text();
    assert!(folder.path().join("table/rank=1/dispatches.parquet").is_file());
    assert!(analyze(&folder, "-p job -f parquet -o table").failure(1).contains("exists already"));
}

#[test]
fn an_id_need_only_exist_on_some_rank() {
    let folder = job(2);
    Spec { dispatches: 20, ..Spec::default() }.write(&folder.path().join("job/2")).unwrap();
    let report = analyze(&folder, "-p job -f json -b 0 -d 1 15").json();
    assert_eq!(column(&report["ranks"], "dispatches"), json!([1, 1, 2]));
    assert!(analyze(&folder, "-p job -d 1 99").failure(1).contains("there is no dispatch 99"));
}

#[test]
fn explain_sums_the_inputs_of_all_ranks() {
    let folder = job(2);
    let explain = |path: &str| {
        let arguments = format!("explain sol.valu_util -f json -p {path}");
        run_in(folder.path(), &Vec::from_iter(arguments.split(' '))).json()["metrics"][0].take()
    };
    let [job, first, second] = ["job", "job/0", "job --rank 1"].map(explain);
    let total = |metric: &Value, name: &str| {
        let mut inputs = metric["inputs"].as_array().unwrap().iter();
        inputs.find(|input| input["name"] == name).unwrap()["total"].as_f64().unwrap()
    };
    let counter = "SQ_ACTIVE_INST_VALU";
    assert_eq!(total(&job, counter), total(&first, counter) + total(&second, counter));
    assert_eq!(total(&job, "$cu_per_gpu"), 304.0);
    assert_eq!(job["rows"], analyze(&folder, "-p job -f json -b sol.valu_util").json()["metrics"]);
}

#[test]
fn reports_hold_the_programs_arguments_only_on_request() {
    let folder = job(2);
    for rank in 0..2 {
        let sysinfo = format!("gpu_arch,command\ngfx942,./app --token SECRET{rank}\n");
        fs::write(folder.path().join(format!("job/{rank}/sysinfo.csv")), sysinfo).unwrap();
    }
    for (path, file) in [("job", "r.md"), ("job", "r.db"), ("job/0", "r.csv"), ("job/0", "r.html")]
    {
        let run = analyze(&folder, &format!("-p {path} -b 1 -o {file}"));
        let written = fs::read(folder.path().join(file)).unwrap();
        let all = String::from_utf8_lossy(&written) + run.stderr.as_str();
        assert!(all.contains("./app") && !all.contains("SECRET"), "{file}");
    }
    let report = analyze(&folder, "-p job -b 1 -f json --shard parts").json();
    assert_eq!(report["system"]["Command"], "./app");
    assert!(notice(&report, "unlike-commands").contains("--keep-command"));
    let kept = analyze(&folder, "-p job -b 1 -f json --shard parts --keep-command").json();
    assert_eq!(kept["system"]["Command"], "./app --token SECRET0");
}
