//! `trace` on shell commands, and the files that it leaves.

use std::collections::BTreeMap;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::{fs, thread};

use gfxprof_doubles::{Release, scenario};
use serde_json::{Value, json};

use crate::node::Node;
use crate::sampling::until_readings;
use crate::support::contents;

fn mixed() -> String {
    format!("set -f; app {}", scenario::MIXED)
}

#[test]
fn output_and_status_pass_through_and_an_idle_shell_leaves_nothing() {
    let node = Node::new(Release::V7_0);
    let run = node.trace(&[], "--marker-trace", "echo out; echo err >&2; exit 7");
    assert_eq!((run.code, run.stdout.as_str()), (7, "out\n"));
    assert!(
        run.stderr.contains("\nerr\n") && run.stderr.contains("Nothing was recorded"),
        "{}",
        run.stderr
    );
    assert!(!node.0.path().join("out").exists() && node.0.rocprofv3_runs().is_empty());
    assert_eq!(node.0.path().join("tmp").read_dir().unwrap().count(), 0);
}

#[test]
fn a_killed_program_yields_its_trace_and_its_signal() {
    let folder = tempfile::tempdir().unwrap();
    let mut trace = Command::new(env!("CARGO_BIN_EXE_gfxprof"));
    trace
        .args("trace --marker-trace --host -o run -- sh -c".split(' '))
        .arg(format!("{}; kill -9 $$", until_readings(0)));
    assert_eq!(trace.current_dir(&folder).output().unwrap().status.signal(), Some(9));
    assert!(folder.path().join("run_results.db").is_file());
}

#[test]
fn a_signal_while_the_trace_is_written_costs_nothing() {
    let node = Node::new(Release::V7_0);
    // gfxprof waits at the pipe, which is named like a process's file, until the signals have been sent.
    let script = r#"pipe=$GFXPROF_RECORDING/1.1.gfxrec; mkfifo "$pipe"
        (exec 3>"$pipe"; kill -USR1 $PPID; kill -TERM $PPID; rm "$pipe"; touch "$pipe") >/dev/null 2>&1 &"#;
    let said = node.trace(&[], "--marker-trace", script);
    assert!(said.code == 0 && said.stderr.contains("Process 1 lost 1 record"), "{}", said.stderr);
    assert_eq!(node.0.path().join("tmp").read_dir().unwrap().count(), 0);
}

#[test]
fn a_recording_that_was_deleted_is_a_failure() {
    let said = Node::new(Release::V7_0)
        .trace(&[], "--marker-trace", "rm -r \"$GFXPROF_RECORDING\"")
        .failure(1);
    assert!(said.contains("something emptied") && !said.contains("used nothing"), "{said}");
}

#[test]
fn files_have_rocprofv3s_names_and_flags_can_be_taken_back() {
    let node = Node::new(Release::V7_0);
    let flags = "--sys-trace --hsa-trace=no --rccl-trace off --memory-allocation-trace=0 --stats -f csv pftrace";
    assert_eq!(node.trace(&[], flags, &mixed()).text(), "");
    let endings = "agent_info.csv domain_stats.csv hip_api_stats.csv hip_api_trace.csv kernel_stats.csv \
                   kernel_trace.csv memory_copy_stats.csv memory_copy_trace.csv results.pftrace";
    assert_eq!(
        node.files("out"),
        endings.split(' ').map(|it| format!("run_{it}")).collect::<Vec<_>>()
    );
    let calls = fs::read_to_string(node.0.path().join("out/run_hip_api_trace.csv")).unwrap();
    assert!(calls.contains("HIP_RUNTIME_API") && calls.contains("HIP_COMPILER_API"), "{calls}");
}

#[test]
fn no_flags_give_a_database_and_a_summary_but_no_variables() {
    let node = Node::new(Release::V7_0);
    let run = node.trace(&[("TOKEN", "synthetic-secret")], "", &mixed());
    assert!(run.stderr.contains("saxpy") && run.stdout.is_empty(), "{}", run.stderr);
    assert_eq!(node.ask("SELECT group_concat(DISTINCT category) FROM regions"), "rocm_hip_api");
    assert_eq!(
        node.ask("SELECT group_concat(DISTINCT category) FROM kernels"),
        "rocm_kernel_dispatch"
    );
    let bytes = fs::read(node.0.path().join("out/run_results.db")).unwrap();
    assert!(!String::from_utf8_lossy(&bytes).contains("synthetic-secret"));
}

#[test]
fn a_domain_that_the_sdk_lacks_stops_the_run_only_when_it_is_named() {
    let node = Node::new(Release::V6_3);
    let refusal = node.trace(&[], "--rocjpeg-trace", "touch ran").failure(1);
    assert!(refusal.contains("too old") && !node.0.path().join("ran").exists(), "{refusal}");
    let said = node.app("--runtime-trace", "ncclAllReduce rocJpegDecode");
    assert!(said.contains("Leaving out") && said.contains("--rocjpeg-trace"), "{said}");
    assert_eq!(node.ask("SELECT group_concat(name) FROM regions"), "ncclAllReduce");
}

#[test]
fn a_child_that_outlives_the_run_goes_on_clean_and_unrecorded() {
    let node = Node::new(Release::V7_0);
    // The child waits at a pipe until gfxprof has ended, and reports through another.
    let script = "mkfifo go done; app kernel=before sync
        (read word < go; app kernel=after sync; echo status $?; : > done) > late.txt 2>&1 < /dev/null &";
    node.trace(&[], "", script).text();
    fs::write(node.0.path().join("go"), "\n").unwrap();
    fs::read(node.0.path().join("done")).unwrap();
    assert_eq!(fs::read_to_string(node.0.path().join("late.txt")).unwrap(), "status 0\n");
    assert_eq!(node.kernels(), ["before"]);
    let left = node.0.path().join("tmp").read_dir().unwrap().next().unwrap().unwrap().path();
    let names =
        Vec::from_iter(contents(&left).into_iter().map(|(name, _)| name.display().to_string()));
    assert!(!names.iter().any(|name| name.ends_with(".gfxrec")), "{names:?}");
}

#[test]
fn ranks_and_reruns_overwrite_nothing() {
    let node = Node::new(Release::V7_0);
    for (rank, flags) in [("0", "-f csv"), ("1", ""), ("0", "")] {
        let job = [("OMPI_COMM_WORLD_RANK", rank), ("OMPI_COMM_WORLD_SIZE", "2")];
        node.trace(&job, &format!("--kernel-trace {flags}"), &mixed()).text();
    }
    assert_eq!(node.files("out"), ["run_0_results.db", "run_1_results.db"]);
    assert_eq!(node.files("out/.earlier/1"), ["run_0_agent_info.csv", "run_0_kernel_trace.csv"]);
}

#[test]
fn a_smaller_job_moves_all_of_the_earlier_one_aside() {
    let node = Node::new(Release::V7_0);
    let launch = |size: u32, flags: &str| {
        thread::scope(|scope| {
            for rank in 0..size {
                let node = &node;
                scope.spawn(move || {
                    let (rank, size) = (rank.to_string(), size.to_string());
                    let job = [("OMPI_COMM_WORLD_RANK", &*rank), ("OMPI_COMM_WORLD_SIZE", &*size)];
                    node.trace(&job, flags, &mixed()).text();
                });
            }
        })
    };
    launch(4, "--kernel-trace -f csv rocpd");
    for name in
        ["run_3_pid77_results.db", "run_3_notes.txt", "run_3b_results.db", "other_3_results.db"]
    {
        fs::write(node.0.path().join("out").join(name), "").unwrap();
    }
    let unrelated = ["other_3_results.db", "run_3_notes.txt", "run_3b_results.db"];
    let results =
        || Vec::from_iter(node.files("out").into_iter().filter(|it| !unrelated.contains(&&**it)));

    launch(2, "--kernel-trace");
    assert_eq!(results(), ["run_0_results.db", "run_1_results.db"]);
    assert_eq!(node.files("out/.earlier/1").len(), 4 * 3 + 1);
    launch(1, "--kernel-trace");
    assert_eq!(results(), ["run_results.db"]);
    launch(3, "--kernel-trace");
    // These ranks record nothing.
    launch(2, "--marker-trace");
    assert_eq!(results(), ["run_results.db"]);
    assert_eq!(node.files("out").len(), 1 + unrelated.len());
}

#[test]
fn a_kept_recording_holds_arguments_only_on_request() {
    for (flag, keeps) in [("", false), ("--keep-command", true)] {
        let node = Node::new(Release::V7_0);
        // A file in place of the output folder makes the recording stay.
        let script = r#"printf '{"metadata": {"command": ["app", "hunter2"]}}' > "$GFXPROF_RECORDING/child.json"
            sh -c "$(cat wait.sh)" hunter2; touch out"#;
        fs::write(node.0.path().join("wait.sh"), until_readings(3)).unwrap();
        node.trace(&[], &format!("--kernel-trace --host {flag}"), script).failure(1);
        let kept = node.0.path().join("tmp").read_dir().unwrap().next().unwrap().unwrap().path();
        let files = contents(&kept);
        let holds_it = |bytes: &[u8]| String::from_utf8_lossy(bytes).contains("hunter2");
        let headers = files.iter().filter_map(|(_, bytes)| gfxprof_record::Header::parse(bytes));
        let shells: BTreeMap<_, _> = headers
            .map(|it| (it.pid, it.command))
            .filter(|it| it.1.contains("hunter2") || it.1 == "sh")
            .collect();
        assert!(shells.len() >= 2, "{shells:?}");
        assert!(shells.values().all(|command| command.contains("hunter2") == keeps), "{shells:?}");
        assert_eq!(holds_it(&fs::read(kept.join("child.json")).unwrap()), keeps);
        assert_eq!(files.iter().any(|(_, bytes)| holds_it(bytes)), keeps);
    }
}

#[test]
fn an_unwritable_output_stops_the_run_or_keeps_the_recording() {
    let node = Node::new(Release::V7_0);
    let message = node.trace(&[], "", &format!("{}; touch out", mixed())).failure(1);
    let (_, kept) = message.split_once("gfxprof convert -i ").expect(&message);
    let summary =
        node.run(&[], &["summary", "-f", "json", "-i", kept.split(' ').next().unwrap()]).json();
    assert_eq!(summary["kernels"][0]["calls"], json!(3));

    assert!(node.trace(&[], "", "touch ran").failure(1).contains("cannot write to out"));
    assert!(!node.0.path().join("ran").exists());
}

/// The program stays until there are that many readings.
fn run_scenario(release: Release, flags: &str, script: &str, readings: u32) -> Node {
    let node = Node::new(release);
    fs::write(
        node.0.path().join("wait.sh"),
        if readings > 0 { until_readings(readings) } else { String::new() },
    )
    .unwrap();
    node.app(flags, &format!("{script} source=wait.sh"));
    assert_eq!(node.failures("integrity"), [] as [Value; 0], "{release:?}");
    node
}

#[test]
fn decoders_validate_with_their_engines_readings_in_one_process() {
    for (name, script) in
        [("video-decode", scenario::VIDEO_DECODE), ("jpeg-decode", scenario::JPEG_DECODE)]
    {
        let node = run_scenario(Release::V7_0, "--runtime-trace --device", script, 20);
        assert_eq!(node.failures(name), [] as [Value; 0]);
        assert_eq!(node.files("out"), ["run_results.db"]);
        assert_eq!(node.ask("SELECT COUNT(*) FROM rocpd_info_process"), "1");
        assert_eq!(node.ask("SELECT COUNT(*) FROM rocpd_info_agent"), "2");
    }
}

#[test]
fn transpose_validates_whole() {
    let script = format!("{} work-until=enough", scenario::TRANSPOSE);
    let node = Node::new(Release::V7_0);
    fs::write(node.0.path().join("wait.sh"), format!("{}; touch enough", until_readings(110)))
        .unwrap();
    let words = format!("set -f; sh wait.sh & exec app {script}");
    node.trace(&[], "--sys-trace --sample --sampling-freq 1000 --host --device", &words).text();
    assert_eq!(node.failures("transpose"), [] as [Value; 0]);
}

#[test]
fn the_gpu_parts_of_transpose_and_openmp_target_validate_on_every_release() {
    for release in Release::ALL {
        let node = run_scenario(release, "--kernel-trace --hsa-trace", scenario::OPENMP_TARGET, 0);
        for part in ["kernels", "hsa"] {
            assert_eq!(node.failures(&format!("openmp-target/{part}")), [] as [Value; 0]);
        }
        let node = run_scenario(release, "--sys-trace", scenario::TRANSPOSE, 0);
        // The HSA part wants allocations, which came with ROCm 6.4.
        let hsa = (release >= Release::V6_4).then_some("hsa");
        for part in ["kernels", "threads", "hip", "copies"].into_iter().chain(hsa) {
            assert_eq!(
                node.failures(&format!("transpose/{part}")),
                [] as [Value; 0],
                "{release:?}"
            );
        }
    }
}
