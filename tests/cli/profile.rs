//! `profile`, with a stand-in rocprofv3 that replays the example.

use std::fs;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use gfxprof_doubles::{FakeRocm, Release, variable};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{EXAMPLE, Run, contents, run, run_with};

/// Three passes.
const TRIAGE: &str = "--set triage --no-roof";

struct Bench {
    rocm: FakeRocm,
    home: TempDir,
}

impl Bench {
    fn new() -> Self {
        Self::around(FakeRocm::new(Release::V7_0, EXAMPLE).with_gpus())
    }

    fn around(rocm: FakeRocm) -> Self {
        Self { rocm, home: tempfile::tempdir().unwrap() }
    }

    fn run(&self, more: &[(&str, &str)], options: &str, command: &[&str]) -> Run {
        let own = self.rocm.variables();
        let variables: Vec<_> =
            own.iter().map(|(name, value)| (*name, value.as_str())).chain(more.to_vec()).collect();
        let words =
            ["profile"].into_iter().chain(options.split(' ')).chain(["--"]).chain(command.to_vec());
        run_with(self.home.path(), &variables, &words.collect::<Vec<_>>())
    }

    fn profile(&self, options: &str) -> Run {
        self.run(&[], options, &["true"])
    }

    fn as_rank(&self, rank: &str, more: &[(&str, &str)], options: &str) -> Run {
        let variables =
            [&[("OMPI_COMM_WORLD_RANK", rank), ("OMPI_COMM_WORLD_SIZE", "2")], more].concat();
        self.run(&variables, options, &["true"])
    }

    /// Starts a triage into `w` that hangs in its second pass.
    fn hanging(&self) -> Child {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gfxprof"));
        command
            .args(format!("profile -d w {TRIAGE} -- true").split(' '))
            .current_dir(self.home.path());
        command.envs(self.rocm.variables()).env(variable::HANG_AT, "2");
        let child = command.stderr(Stdio::piped()).spawn().unwrap();
        let start = Instant::now();
        while self.runs() < 2 && start.elapsed() < Duration::from_secs(60) {
            std::thread::sleep(Duration::from_millis(20));
        }
        child
    }

    fn runs(&self) -> usize {
        self.rocm.runs().len()
    }

    fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    fn analyze(&self, folder: &str) -> Value {
        analyze(self.path(folder).to_str().unwrap())
    }
}

fn analyze(folder: &str) -> Value {
    run(&["analyze", "-f", "json", "-b", "memchart.l1i_latency", "7", "16.1", "18.1", "-p", folder])
        .json()
}

fn average(report: &Value, id: &str) -> Option<f64> {
    let metrics = report["metrics"].as_array().unwrap();
    metrics.iter().find(|metric| metric["id"] == id).unwrap()["values"]["Avg"].as_f64()
}

#[test]
fn every_release_collects_what_a_block_needs_from_other_blocks() {
    let whole = analyze(EXAMPLE);
    for release in Release::ALL {
        let bench = Bench::around(FakeRocm::new(release, EXAMPLE).with_gpus());
        let run = bench.profile("-n w -b 16.1 memchart.l1i_latency 18.1");
        assert_eq!(
            run.stderr.contains("cannot count TCC_HIT"),
            release < Release::V6_4,
            "{}",
            run.stderr
        );
        run.text();
        let report = bench.analyze("workloads/w/MI300X");
        for id in ["vl1d.coalescing", "memchart.l1i_latency", "wavefront.vgprs"] {
            assert_eq!(
                average(&report, id),
                Some(average(&whole, id).unwrap()),
                "{release:?} {id}"
            );
        }
        let by_channel = if release >= Release::V6_4 {
            average(&whole, "channel.overall_hit_rate")
        } else {
            None
        };
        assert_eq!(average(&report, "channel.overall_hit_rate"), by_channel);
    }
}

#[test]
fn filters_keep_the_same_dispatches_in_every_release() {
    for release in Release::ALL {
        let bench = Bench::around(FakeRocm::new(release, EXAMPLE).with_gpus());
        bench.profile("-d w -b 16.1.3 -k triad( ^no|gather --kernel-iteration-range 2:9").text();
        let report = bench.analyze("w");
        assert_eq!(report["dispatches"], 2, "{release:?}");
        assert_eq!(report["kernels"][0]["total_ns"], 194_415);
    }
}

#[test]
fn a_filter_that_matches_nothing_stops_at_once_and_can_be_corrected() {
    let bench = Bench::new();
    let message = bench.profile("-d w -k gem_f16").failure(1);
    assert!(
        message.contains("no kernel matches `gem_f16`; the nearest names are gemm_f16_mfma, "),
        "{message}"
    );
    assert_eq!(bench.runs(), 1);
    assert!(
        bench.profile("-d w --kernel-iteration-range 3").failure(1).contains("more than 2 times")
    );
    bench.profile("-d w -b 16.1.3 -k gemm").text();
}

#[test]
fn a_crashed_run_resumes_and_more_metrics_run_only_the_missing_passes() {
    let (bench, options) = (Bench::new(), format!("-d w {TRIAGE}"));
    let message = bench.run(&[(variable::DIE_AT, "3")], &options, &["true"]).failure(1);
    assert!(message.contains("pass 2 of 3, about") && message.contains("to resume"), "{message}");
    assert_eq!(bench.analyze("w")["dispatches"], 10);
    for _ in 0..2 {
        bench.profile(&options).text();
        assert_eq!(bench.runs(), 4);
    }
    let latency = |report| average(&report, "memchart.l1i_latency");
    assert_eq!(latency(bench.analyze("w")), None);
    bench.profile("-d w -b 16.1.3 memchart.l1i_latency").text();
    assert_eq!(bench.runs(), 5);
    assert_eq!(latency(bench.analyze("w")), latency(analyze(EXAMPLE)));
}

#[test]
fn a_workload_of_version_0_1_0_resumes_without_repeating_a_pass() {
    let (bench, options) = (Bench::new(), format!("-d w {TRIAGE}"));
    let manifest = |folder| -> Value {
        serde_json::from_slice(&fs::read(bench.path(folder).join("passes.json")).unwrap()).unwrap()
    };
    let stored = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/data/0.1.0/workload");
    assert!(
        Command::new("cp").args(["-r", stored]).arg(bench.path("w")).status().unwrap().success()
    );
    // It is made to have stopped before its last pass, and to be of this machine's `true`.
    bench.profile("-d other -b 16.1.3").text();
    let mut old = manifest("w");
    old["subject"]["checksum"] = manifest("other")["subject"]["checksum"].clone();
    old["passes"].as_array_mut().unwrap().pop();
    fs::write(bench.path("w/passes.json"), old.to_string()).unwrap();
    fs::remove_file(bench.path("w/results_pmc_perf_2.csv.gz")).unwrap();

    bench.profile(&options).text();
    assert_eq!(bench.runs(), 2);
    assert_eq!(manifest("w")["passes"][0], old["passes"][0]);
    let speed_of_light =
        |folder: &str| run(&["analyze", "-f", "json", "-b", "2", "-p", folder]).json();
    let (resumed, whole) =
        (speed_of_light(bench.path("w").to_str().unwrap()), speed_of_light(stored));
    for id in ["sol.occupancy", "sol.valu_util", "sol.l2_hit_rate"] {
        assert_eq!(average(&resumed, id), Some(average(&whole, id).unwrap()), "{id}");
    }
}

#[test]
fn a_running_profile_locks_its_folder_and_a_signal_keeps_its_passes() {
    let (bench, options) = (Bench::new(), format!("-d w {TRIAGE}"));
    let first = bench.hanging();
    let second = bench.profile(&format!("{options} --overwrite"));
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill {}", first.id())])
            .status()
            .unwrap()
            .success()
    );
    let message = String::from_utf8(first.wait_with_output().unwrap().stderr).unwrap();
    assert!(second.failure(1).contains("another `gfxprof profile` is writing"));
    assert!(message.contains("stopped in pass 2 of 3: interrupted"), "{message}");
    bench.profile(&options).text();
    assert_eq!(bench.runs(), 4);
}

#[test]
fn nothing_is_lost_without_overwrite_and_only_workloads_are_emptied() {
    let bench = Bench::new();
    bench.profile("-d w -b 16.1.3").text();
    let before = contents(&bench.path("w"));
    assert!(
        bench
            .run(&[], "-d w", &["true", "again"])
            .failure(1)
            .contains("of `true` with other arguments")
    );
    assert!(bench.run(&[], "-d w", &["sh"]).failure(1).contains("of another command, `true`"));
    assert!(bench.profile("-d w -k gemm").failure(1).contains("other kernel or iteration filters"));
    assert_eq!(contents(&bench.path("w")), before);
    bench.profile("-d w -b 16.1.3 -k gemm --overwrite").text();
    assert_eq!(bench.analyze("w")["dispatches"], 2);

    fs::create_dir(bench.path("thesis")).unwrap();
    fs::write(bench.path("thesis/sysinfo.csv"), "mine").unwrap();
    assert!(bench.profile("-d thesis --overwrite").failure(1).contains("not a workload"));
    assert_eq!(contents(&bench.path("thesis")), [("sysinfo.csv".into(), b"mine".to_vec())]);
}

#[test]
fn a_rebuilt_program_is_not_mixed_with_its_earlier_passes() {
    let bench = Bench::new();
    std::os::unix::fs::symlink("/bin/true", bench.path("app")).unwrap();
    bench.run(&[], "-d w -b 16.1.3", &["./app"]).text();
    fs::remove_file(bench.path("app")).unwrap();
    std::os::unix::fs::symlink("/bin/sh", bench.path("app")).unwrap();
    assert!(bench.run(&[], "-d w", &["./app"]).failure(1).contains("another build"));
}

#[test]
fn arguments_and_output_pass_through_and_variables_stay_out() {
    let bench = Bench::new();
    let variables = [("TOKEN", "hunter2"), ("PLACE", "here")];
    let command = ["printf", "[%s]", "a b", "$TOKEN", "*", "--", ""];
    let printed = bench.run(&variables, "-d %env{PLACE}%/%gpumodel% -b 16.1.3", &command).text();
    assert_eq!(printed, "[a b][$TOKEN][*][--][]");
    let files = contents(&bench.path("here/MI300X"));
    assert!(
        files.len() > 4
            && files.iter().all(|(_, bytes)| !String::from_utf8_lossy(bytes).contains("hunter2"))
    );
}

/// The files of a workload that hold this text.
fn files_with(bench: &Bench, text: &str) -> Vec<String> {
    let mut files = contents(&bench.path("w"));
    files.retain(|(_, bytes)| String::from_utf8_lossy(bytes).contains(text));
    files.iter().map(|(name, _)| name.display().to_string()).collect()
}

const WITH_TOKEN: [&str; 3] = ["true", "--token", "hunter2"];

#[test]
fn arguments_are_stored_only_on_request_and_a_salted_hash_resumes() {
    let bench = Bench::new();
    let stored = || {
        let manifest: Value =
            fs::read_to_string(bench.path("w/passes.json")).unwrap().parse().unwrap();
        manifest["subject"].clone()
    };
    bench.run(&[], "-d w -b 16.1.3", &WITH_TOKEN).text();
    let first = stored();
    assert_eq!(first["command"], json!(["true"]));
    assert_eq!(files_with(&bench, "hunter2"), [""; 0]);
    let refusal = bench.run(&[], "-d w", &["true", "--token", "hunter3"]).failure(1);
    assert!(refusal.contains("other arguments") && !refusal.contains("hunter"), "{refusal}");

    bench.run(&[], "-d w -b 16.1.3 --keep-command", &WITH_TOKEN).text();
    assert_eq!(
        files_with(&bench, "hunter2"),
        ["passes.json", "profiling_config.yaml", "sysinfo.csv"]
    );
    assert_ne!(stored()["command_hash"]["sha256"], first["command_hash"]["sha256"]);
    assert_eq!(bench.runs(), 1);
}

#[test]
fn a_workload_of_version_0_1_0_resumes_and_loses_its_arguments() {
    let bench = Bench::new();
    bench.run(&[], "-d w -b 16.1.3 --keep-command", &WITH_TOKEN).text();
    let file = bench.path("w/passes.json");
    let mut manifest: Value = fs::read_to_string(&file).unwrap().parse().unwrap();
    manifest["subject"] = json!({
        "command": WITH_TOKEN,
        "checksum": manifest["subject"]["checksum"],
        "filters": {"kernels": [], "iterations": []},
        "arch": "gfx942",
        "ranks": 1,
    });
    fs::write(&file, manifest.to_string()).unwrap();
    let refusal = bench.profile("-d w").failure(1);
    assert!(refusal.contains("other arguments") && !refusal.contains("hunter2"), "{refusal}");

    let sysinfo = || fs::read_to_string(bench.path("w/sysinfo.csv")).unwrap();
    let before = sysinfo();
    bench.run(&[], "-d w -b 16.1.3", &WITH_TOKEN).text();
    assert_eq!(bench.runs(), 1);
    assert_eq!(files_with(&bench, "hunter2"), [""; 0]);
    assert_eq!(sysinfo(), before.replace(" --token hunter2", ""));
}

#[test]
fn a_smaller_job_moves_the_higher_ranks_of_the_job_that_it_replaces() {
    for (place, folder) in [("-n job", "workloads/job/"), ("-d job/rank_%rank%", "job/rank_")] {
        let (bench, options) = (Bench::new(), format!("{place} -b 16.1.3"));
        for rank in ["0", "1", "2", "3"] {
            bench.as_rank(rank, &[("OMPI_COMM_WORLD_SIZE", "4")], &options).text();
        }
        fs::create_dir(bench.path(&format!("{folder}9"))).unwrap();
        let left = || {
            Vec::from_iter((0..10).filter(|rank| bench.path(&format!("{folder}{rank}")).exists()))
        };
        assert!(bench.as_rank("0", &[], &options).failure(1).contains("a job with 4 ranks"));
        assert_eq!(left(), [0, 1, 2, 3, 9]);
        for rank in ["1", "0"] {
            bench.as_rank(rank, &[], &format!("{options} --overwrite")).text();
        }
        assert_eq!(left(), [0, 1, 9]);
        let (parent, stem) = folder.rsplit_once('/').unwrap();
        assert_eq!(bench.analyze(&format!("{parent}/.earlier/1/{stem}3"))["dispatches"], 10);
        assert_eq!(bench.analyze(parent)["dispatches"], 20);
    }
}

#[test]
fn several_processes_share_a_pass_and_unreadable_output_is_kept() {
    let bench = Bench::new();
    let plant = |text: &str| {
        format!(
            "for pass in w/.gfxprof.pass.*; do mkdir -p $pass/out; printf '{text}' > $pass/out/1_counter_collection.csv; done"
        )
    };
    let header = "Dispatch_Id,Agent_Id,Kernel_Name,Grid_Size,Start_Timestamp,End_Timestamp,Counter_Name,Counter_Value";
    let damaged = plant(&format!("{header}\\n1,2,other,64,5,9,SQ_WAVES,many\\n"));
    let message = bench.run(&[], "-d w -b 16.1.3", &["sh", "-c", &damaged]).failure(1);
    assert!(message.contains("kept in w/raw_1"), "{message}");
    assert!(
        bench.path("w/raw_1/out/1_counter_collection.csv").exists()
            && !bench.path("w/results_pmc_perf_0.csv.gz").exists()
    );
    bench.run(&[], "-d w -b 16.1.3", &["sh", "-c", &damaged.replace("many", "1")]).text();
    assert_eq!(bench.analyze("w")["dispatches"], 11);
}

#[test]
fn ranks_have_a_folder_each_and_resume_in_step() {
    let (bench, options) = (Bench::new(), format!("-n job {TRIAGE}"));
    bench.as_rank("0", &[], &options).text();
    bench.as_rank("1", &[(variable::DIE_AT, "6")], &options).failure(1);
    for (rank, runs) in [("0", 7), ("1", 8)] {
        bench.as_rank(rank, &[], &options).text();
        assert_eq!(bench.runs(), runs);
    }
    assert_eq!(
        bench.analyze("workloads/job/0")["metrics"],
        bench.analyze("workloads/job/1")["metrics"]
    );

    let options = format!("-d idle {TRIAGE} -k nothing");
    assert!(bench.as_rank("0", &[], &options).stderr.contains("keep in step"));
    assert!(bench.as_rank("1", &[], &options).failure(1).contains("no kernel matches"));
    assert_eq!(bench.runs(), 8 + 3 + 1);
}

#[test]
fn without_the_topology_the_agent_table_describes_the_gpu() {
    for (options, runs) in
        [("-b 16.1.3", 2), ("-b 16.1.3 --arch gfx942", 1), ("-b 18.1 --arch gfx942", 2)]
    {
        let bench = Bench::around(FakeRocm::new(Release::V7_0, EXAMPLE));
        bench.profile(&format!("-d w {options}")).text();
        assert_eq!(bench.runs(), runs, "{options}");
        assert!(fs::read_to_string(bench.path("w/sysinfo.csv")).unwrap().contains(",304,"));
    }
}

#[test]
fn a_failed_benchmark_leaves_the_counters() {
    let bench = Bench::new();
    let run = bench.profile("-d w --roof-only --device 4000");
    assert!(run.stderr.contains("The counters are saved"), "{}", run.stderr);
    run.text();
    assert_eq!(bench.analyze("w")["dispatches"], 10);
}

#[test]
fn mistakes_get_one_clear_message_and_leave_nothing() {
    let bench = Bench::new();
    assert!(
        bench
            .run(&[], "-n w", &["/usr/bin/mpirun", "app"])
            .failure(2)
            .contains("mpirun must start gfxprof")
    );
    assert!(bench.run(&[], "-n w", &[]).failure(2).contains("after `--`"));
    assert!(bench.profile("-n ../w").failure(2).contains("give a path with -d"));
    assert!(bench.profile("-n w --kernel-iteration-range 0").failure(2).contains("count from 1"));
    let message = bench.run(&[("ROCPROF", "/nowhere/rocprofv3")], "-n w", &["true"]).failure(1);
    assert!(
        message.lines().count() == 1 && message.contains("ROCPROF names /nowhere/rocprofv3"),
        "{message}"
    );
    assert_eq!(bench.home.path().read_dir().unwrap().count(), 0);
}

#[test]
fn a_machine_without_rocm_is_told_so_in_one_line() {
    let home = tempfile::tempdir().unwrap();
    let nothing = [("PATH", ""), ("ROCM_PATH", ""), ("ROCPROF", "")];
    let message =
        run_with(home.path(), &nothing, &["profile", "-n", "w", "--", "/bin/sh"]).failure(1);
    let is_told = message.lines().count() == 1 && message.contains("cannot find rocprofv3");
    assert_eq!(is_told, !fs::exists("/opt/rocm/bin/rocprofv3").unwrap(), "{message}");
}

#[test]
fn a_dry_run_needs_no_gpu_name_or_program() {
    let plan =
        run(&["profile", "--dry-run", "--arch", "gfx90a", "-b", "vl1d.coalescing", "-f", "json"])
            .json();
    assert!(
        plan["passes"][0]["counters"]
            .as_array()
            .unwrap()
            .contains(&"TA_TOTAL_WAVEFRONTS_sum".into())
    );
    assert_eq!(plan["metrics"][0]["passes"][0], 0);
}
