//! `profile` through the agent and the stand-in SDK.

use std::fs;
use std::process::Command;

use gfxprof_doubles::{FakeRocm, Release, variable};
use serde_json::{Value, json};

use crate::bench::{Bench, TRIAGE, analyze, average};
use crate::support::{EXAMPLE, contents, run};

#[test]
fn every_release_gives_whole_sums_latencies_and_channels() {
    let whole = analyze(EXAMPLE);
    for release in Release::ALL {
        let bench = Bench::on(release);
        let said = bench.script("-n w -b 16.1 memchart.l1i_latency 18.1", "replay");
        assert!(!said.contains("notice") && bench.rocm.rocprofv3_runs().is_empty(), "{said}");
        let report = bench.analyze("workloads/w/MI300X");
        for id in [
            "vl1d.coalescing",
            "memchart.l1i_latency",
            "wavefront.vgprs",
            "channel.overall_hit_rate",
        ] {
            assert_eq!(
                average(&report, id),
                Some(average(&whole, id).unwrap()),
                "{release:?} {id}"
            );
        }
    }
}

#[test]
fn launches_keep_their_dynamic_lds_and_registers() {
    let whole = analyze(EXAMPLE);
    for release in Release::ALL {
        let bench = Bench::on(release);
        bench.profile("-d w -b 16.1.3").text();
        for id in ["wavefront.lds_allocation", "wavefront.agprs"] {
            assert_eq!(
                average(&bench.analyze("w"), id),
                Some(average(&whole, id).unwrap()),
                "{release:?} {id}"
            );
        }
    }
}

#[test]
fn a_worker_that_ends_without_exit_is_counted_beside_its_parent() {
    for release in Release::ALL {
        let bench = Bench::on(release);
        bench.script("-d w -b 16.1.3", "fork [ launch=1 sync _exit ] replay");
        assert_eq!(bench.analyze("w")["dispatches"], 11, "{release:?}");
    }
}

#[test]
fn a_kernel_that_never_finished_is_reported_and_the_others_are_kept() {
    let bench = Bench::new();
    let said = bench.script("-d w -b 16.1.3", "replay launch=1 _exit");
    assert!(said.contains("had reported 1 kernel"), "{said}");
    assert_eq!(bench.analyze("w")["dispatches"], 10);
}

#[test]
fn a_recording_that_cannot_be_converted_is_kept_and_its_pass_runs_again() {
    let bench = Bench::new();
    let (temporary, results) = (bench.path("tmp"), bench.path("w/results_pmc_perf_0.csv.gz"));
    fs::create_dir(&temporary).unwrap();
    let variables = [("TMPDIR", temporary.to_str().unwrap())];
    // While the marker exists, the program puts a folder where its results belong.
    let script = "app; if [ -e marker ]; then mkdir w/results_pmc_perf_0.csv.gz; fi";
    let profile = || bench.run(&variables, "-d w -b 16.1.3", &["sh", "-c", script]);

    fs::write(bench.path("marker"), "").unwrap();
    let message = profile().failure(1);
    let kept = message.split_once("is kept in ").expect(&message).1.trim_end();
    assert_eq!(run(&["summary", "-f", "json", "-i", kept]).json()["dispatches"], 10);

    fs::remove_file(bench.path("marker")).unwrap();
    fs::remove_dir(results).unwrap();
    profile().text();
    assert_eq!(bench.analyze("w")["dispatches"], 10);
}

#[test]
fn only_the_launches_that_our_own_expressions_choose_are_counted() {
    let patterns = [
        (r"\Agemm", "gemm_f16_mfma"),
        (r"g\x{61}ther", "gather_rows"),
        ("(?i)REDUCE", "reduce_sum"),
    ];
    for (release, (pattern, kernel)) in Release::ALL.into_iter().zip(patterns.into_iter().cycle()) {
        let bench = Bench::on(release);
        bench.script(
            &format!("-d w -b 16.1.3 -k {pattern} --kernel-iteration-range 2-3"),
            "2*replay",
        );
        let counted = bench.rocm.counted();
        assert!(
            counted.len() == 2 && counted.iter().all(|name| name.starts_with(kernel)),
            "{counted:?}"
        );
        assert_eq!(bench.analyze("w")["dispatches"], 2);
    }
}

#[test]
fn a_filter_sees_the_demangled_name() {
    let bench = Bench::new();
    bench.script(r"-d w -b 16.1.3 -k ^saxpy\(float", "kernel=_Z5saxpyPf kernel=_Z5saxpyPd sync");
    assert_eq!(bench.rocm.counted(), ["_Z5saxpyPf"]);
}

#[test]
fn filters_keep_the_same_dispatches_in_every_release() {
    for release in Release::ALL {
        let bench = Bench::on(release);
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
    let message = bench.run(&[(variable::DIE_AT, "3")], &options, &["app"]).failure(1);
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
    // It is made to have stopped before its last pass, and to be of this machine's `app`.
    bench.profile("-d other -b 16.1.3").text();
    let mut old = manifest("w");
    old["subject"]["checksum"] = manifest("other")["subject"]["checksum"].clone();
    old["subject"]["command"] = json!(["app"]);
    old["passes"].as_array_mut().unwrap().pop();
    fs::write(bench.path("w/passes.json"), old.to_string()).unwrap();
    fs::remove_file(bench.path("w/results_pmc_perf_2.csv.gz")).unwrap();

    bench.profile(&options).text();
    assert_eq!(bench.runs(), 2);
    old["passes"][0]["by_agent"] = false.into();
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
            .run(&[], "-d w", &["app", "--again"])
            .failure(1)
            .contains("of `app` with other arguments")
    );
    assert!(bench.run(&[], "-d w", &["sh"]).failure(1).contains("of another command, `app`"));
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
    std::os::unix::fs::symlink(bench.rocm.path().join("bin/app"), bench.path("app")).unwrap();
    bench.run(&[], "-d w -b 16.1.3", &["./app"]).text();
    fs::remove_file(bench.path("app")).unwrap();
    std::os::unix::fs::symlink("/bin/sh", bench.path("app")).unwrap();
    assert!(bench.run(&[], "-d w", &["./app"]).failure(1).contains("another build"));
}

#[test]
fn arguments_and_output_pass_through_and_variables_stay_out() {
    let bench = Bench::new();
    let variables = [("TOKEN", "hunter2"), ("PLACE", "here")];
    let command = ["sh", "-c", r#"app; printf [%s] "$@""#, "sh", "a b", "$TOKEN", "*", "--", ""];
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

const WITH_TOKEN: [&str; 3] = ["app", "--token", "hunter2"];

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
    assert_eq!(first["command"], json!(["app"]));
    assert_eq!(files_with(&bench, "hunter2"), [""; 0]);
    let refusal = bench.run(&[], "-d w", &["app", "--token", "hunter3"]).failure(1);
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
fn an_unreadable_recording_stops_the_pass_which_can_be_repeated() {
    let bench = Bench::new();
    fs::create_dir(bench.path("tmp")).unwrap();
    let (tmp, command) = (
        bench.path("tmp"),
        [
            "sh",
            "-c",
            r#"app; [ -e mended ] || echo '{"rocprofiler-sdk-tool": [{"agents": 7' > "$GFXPROF_RECORDING/gfxrec_1_results.json""#,
        ],
    );
    let profile = || bench.run(&[("TMPDIR", tmp.to_str().unwrap())], "-d w -b 16.1.3", &command);
    let said = profile().failure(1);
    assert!(
        said.contains("stopped in pass 1") && !bench.path("w/results_pmc_perf_0.csv.gz").exists(),
        "{said}"
    );
    fs::write(bench.path("mended"), "").unwrap();
    profile().text();
    assert_eq!(bench.analyze("w")["dispatches"], 10);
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
fn without_the_topology_the_sdk_describes_the_gpu() {
    for (options, runs) in
        [("-b 16.1.3", 2), ("-b 16.1.3 --arch gfx942", 1), ("-b 18.1 --arch gfx942", 1)]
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
    let message = bench
        .run(&[("ROCPROF", "/nowhere/rocprofv3")], "-n w --collector rocprofv3", &["app"])
        .failure(1);
    assert!(
        message.lines().count() == 1 && message.contains("ROCPROF names /nowhere/rocprofv3"),
        "{message}"
    );
    assert_eq!(bench.home.path().read_dir().unwrap().count(), 0);
}

#[test]
fn a_machine_without_an_sdk_is_told_so() {
    let said = Bench::around(FakeRocm::new(Release::V7_0, EXAMPLE).with_gpus().without_sdk())
        .profile("-d w")
        .failure(1);
    assert!(said.contains("Counters need rocprofiler-sdk"), "{said}");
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
