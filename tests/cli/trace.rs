//! `trace` on shell commands, with the stand-in rocprofv3 and a synthetic GPU.

use std::collections::BTreeMap;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::{fs, thread};

use gfxprof_doubles::{FakeRocm, Release, variable};
use serde_json::{Value, json};

use crate::sampling::until_readings;
use crate::support::{EXAMPLE, Run, contents, run_with};

struct Node(FakeRocm);

impl Node {
    fn new(release: Release) -> Self {
        let node = Self(FakeRocm::new(release, EXAMPLE).with_gpus());
        fs::create_dir(node.0.path().join("tmp")).unwrap();
        // A version 1.5 table in which every figure is 40.
        let mut table = [40, 0].repeat(180);
        table[..4].copy_from_slice(&[104, 1, 1, 5]);
        let device = node.0.path().join("sys/class/drm/renderD128/device");
        fs::write(device.join("gpu_metrics"), table).unwrap();
        fs::write(device.join("mem_info_vram_used"), "1048576").unwrap();
        node
    }

    fn run(&self, more: &[(&str, &str)], words: &[&str]) -> Run {
        let mut own = self.0.variables();
        own.push(("TMPDIR", self.0.path().join("tmp").display().to_string()));
        let own = own.iter().map(|(name, value)| (*name, value.as_str()));
        run_with(self.0.path(), &own.chain(more.iter().copied()).collect::<Vec<_>>(), words)
    }

    fn trace(&self, more: &[(&str, &str)], flags: &str, script: &str) -> Run {
        let words = "trace -d out -o run".split(' ').chain(flags.split_whitespace());
        self.run(more, &words.chain(["--", "sh", "-c", script]).collect::<Vec<_>>())
    }

    fn files(&self, folder: &str) -> Vec<String> {
        let files = contents(&self.0.path().join(folder)).into_iter();
        files.map(|(name, _)| name.display().to_string()).collect()
    }

    fn ask(&self, sql: &str) -> String {
        let database = rusqlite::Connection::open(self.0.path().join("out/run_results.db"));
        database
            .unwrap()
            .query_row(&format!("SELECT CAST(({sql}) AS TEXT)"), [], |row| row.get(0))
            .unwrap()
    }

    /// The checks of these built-in rules that did not pass.
    fn failures(&self, rules: &str) -> Vec<Value> {
        let rules = format!("builtin:{rules}");
        let run =
            self.run(&[], &["validate", "-db", "out/run_results.db", "-r", &rules, "-f", "json"]);
        let report: Value = serde_json::from_str(&run.stdout).expect(&run.stderr);
        let checks = report["checks"].as_array().unwrap();
        assert!(!checks.is_empty());
        checks.iter().filter(|check| check["status"] != "passed").cloned().collect()
    }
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
    assert!(!node.0.path().join("out").exists() && node.0.runs().is_empty());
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
    assert_eq!(node.trace(&[], flags, "true").text(), "");
    let endings = "agent_info.csv domain_stats.csv hip_api_stats.csv hip_api_trace.csv kernel_stats.csv \
                   kernel_trace.csv memory_copy_stats.csv memory_copy_trace.csv results.pftrace";
    assert_eq!(
        node.files("out"),
        endings.split(' ').map(|it| format!("run_{it}")).collect::<Vec<_>>()
    );
    let calls = fs::read_to_string(node.0.path().join("out/run_hip_api_trace.csv")).unwrap();
    assert!(calls.contains("HIP_RUNTIME_API") && calls.contains("HIP_COMPILER_API"), "{calls}");
    assert!(!node.0.runs()[0].contains(&"--marker-trace".into()), "markers are the agent's");
}

#[test]
fn no_flags_give_a_database_and_a_summary_but_no_variables() {
    let node = Node::new(Release::V7_0);
    let run = node.trace(&[("TOKEN", "synthetic-secret")], "", "true");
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
fn a_known_hip_is_left_to_the_agent() {
    let node = Node::new(Release::V6_3);
    node.trace(&[], "--hip-trace --kernel-trace --rccl-trace", "true").text();
    let asked: Vec<_> =
        node.0.runs().remove(0).into_iter().filter(|word| word.ends_with("-trace")).collect();
    assert_eq!(asked, ["--rccl-trace"]);
    let refusal = node.trace(&[], "--rocjpeg-trace", "touch ran").failure(1);
    assert!(refusal.contains("too old") && !node.0.path().join("ran").exists(), "{refusal}");

    for (node, route) in
        [(node, "HIP 6.3 by gfxprof's agent"), (Node::new(Release::V7_0), "HIP 7.0 by rocprofv3")]
    {
        assert!(node.run(&[], &["doctor", "-f", "json"]).text().contains(route));
    }
}

#[test]
fn ranks_and_reruns_overwrite_nothing() {
    let node = Node::new(Release::V7_0);
    for (rank, flags) in [("0", "-f csv"), ("1", ""), ("0", "")] {
        let job = [("OMPI_COMM_WORLD_RANK", rank), ("OMPI_COMM_WORLD_SIZE", "2")];
        node.trace(&job, &format!("--kernel-trace {flags}"), "true").text();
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
                    node.trace(&job, flags, "true").text();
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
    let message = node.trace(&[], "", "touch out").failure(1);
    let (_, kept) = message.split_once("gfxprof convert -i ").expect(&message);
    let summary =
        node.run(&[], &["summary", "-f", "json", "-i", kept.split(' ').next().unwrap()]).json();
    assert_eq!(summary["kernels"][0]["calls"], json!(3));

    assert!(node.trace(&[], "", "touch ran").failure(1).contains("cannot write to out"));
    assert!(!node.0.path().join("ran").exists());
}

fn scenario(name: &str, flags: &str) -> Node {
    let node = Node::new(Release::V7_0);
    let script = if flags.contains("--device") { until_readings(20) } else { "true".into() };
    node.trace(&[(variable::SCENARIO, name)], flags, &script).text();
    assert_eq!(node.failures("integrity"), [] as [Value; 0]);
    node
}

#[test]
fn decoders_validate_with_their_engines_readings_in_one_process() {
    for name in ["video-decode", "jpeg-decode"] {
        let node = scenario(name, "--runtime-trace --device");
        assert_eq!(node.failures(name), [] as [Value; 0]);
        assert_eq!(node.files("out"), ["run_results.db"]);
        assert_eq!(node.ask("SELECT COUNT(*) FROM rocpd_info_process"), "1");
        assert_eq!(node.ask("SELECT COUNT(*) FROM rocpd_info_agent"), "2");
    }
}

#[test]
fn the_gpu_parts_of_transpose_and_openmp_target_validate() {
    let node = scenario("openmp-target", "--kernel-trace --hsa-trace");
    assert_eq!(
        ["kernels", "hsa"].map(|part| node.failures(&format!("openmp-target/{part}")).len()),
        [0, 0]
    );

    let node = scenario("transpose", "--sys-trace");
    for part in ["kernels", "threads", "hip", "copies"] {
        assert_eq!(node.failures(&format!("transpose/{part}")), [] as [Value; 0]);
    }
    // rocprofv3 records no arguments of HSA calls.
    let failures = node.failures("transpose/hsa");
    assert!(
        failures.len() == 1 && failures[0].to_string().contains("arguments of HSA"),
        "{failures:?}"
    );
}
