//! `trace --sample`, `--host` and `--device`. The C compiler is the one that Rust links with.

use std::fs;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use rusqlite::Connection;
use rusqlite::types::FromSql;

use crate::support::{Run, run_in, run_with};

const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/data");
const READINGS: &str = "rocpd_pmc_event event JOIN rocpd_info_pmc info ON event.pmc_id = info.id AND event.guid = info.guid";

pub fn build(folder: &Path, source: &str, options: &str) {
    let mut compiler = Command::new("cc");
    compiler.args(["-O2", "-fomit-frame-pointer", "-pthread", &format!("{SOURCES}/{source}.c")]);
    assert!(compiler.args(options.split(' ')).current_dir(folder).status().unwrap().success());
}

/// A shell command that waits until the samplers have read some counter more often than this.
pub fn until_readings(count: u32) -> String {
    // The low half of such a record's first word.
    let is_enough =
        format!("awk '/00040006$/ && ++seen[$0] > {count} {{ ok = 1 }} END {{ exit !ok }}'");
    format!(
        "for try in $(seq 1000); do sleep 0.1; cat \"$GFXPROF_RECORDING\"/*.gfxrec | od -An -tx8 -w8 | {is_enough} && break; done"
    )
}

/// Runs gfxprof where it may not use perf events, and returns standard output and error.
fn without_perf(folder: &Path, words: &[&str]) -> [String; 2] {
    build(folder, "without_perf", "-o without_perf");
    let mut command = Command::new(folder.join("without_perf"));
    let output = command
        .arg(env!("CARGO_BIN_EXE_gfxprof"))
        .args(words)
        .current_dir(folder)
        .output()
        .unwrap();
    let texts = [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    assert!(output.status.success(), "{}: {texts:?}", output.status);
    texts
}

fn sample_without_perf(folder: &Path, script: &str) -> [String; 2] {
    let words =
        Vec::from_iter("trace --freq 200 -d out -o %pid% -- sh -c".split(' ').chain([script]));
    let texts = without_perf(folder, &words);
    assert!(texts[1].contains("timers inside the program"), "{texts:?}");
    texts
}

/// Traces a shell command, with the folder `sys` for sysfs.
fn trace(folder: &Path, options: &str, script: &str) -> Run {
    let options = format!("trace {options} -d out -o %pid% -- sh -c");
    let arguments: Vec<&str> = options.split(' ').chain([script]).collect();
    let variables =
        [("GFXPROF_SYSFS", "sys"), ("GFXPROF_DEV", "dev"), ("HIP_VISIBLE_DEVICES", "1")];
    run_with(folder, &variables, &arguments)
}

/// All processes of the trace.
fn database(folder: &Path) -> Connection {
    run_in(folder, &["merge", "-i", "out", "-d", ".", "-o", "all"]).text();
    Connection::open(folder.join("all.db")).unwrap()
}

fn column<T: FromSql>(database: &Connection, query: &str) -> Vec<T> {
    let mut statement = database.prepare(query).unwrap();
    statement.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

fn write_all(folder: &Path, files: &[(&str, &[u8])]) {
    for (name, bytes) in files {
        fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
        fs::write(folder.join(name), bytes).unwrap();
    }
}

#[test]
fn stacks_show_who_called_what_when_and_for_how_long() {
    for linking in ["-fPIE -pie", "-no-pie"] {
        check_stacks(linking, |folder| trace(folder, "--sample --freq 200", "./app; true").text());
    }
}

#[test]
fn the_program_is_sampled_and_gfxprofs_helpers_are_not() {
    // Each signal to the group starts another helper. On one CPU, each helper runs straight after gfxprof.
    let script = "trap '' WINCH; for round in 1 2 3 4 5 6 7 8 9; do kill -WINCH 0; i=0; \
                  while [ $i -lt 5000 ]; do i=$((i + 1)); done; done; echo $$";
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let cpus = status.split_once("Cpus_allowed_list:").unwrap().1.trim_start();
    let cpu = cpus.split(['-', ',', '\n']).next().unwrap();
    let (folder, mut command) = (tempfile::tempdir().unwrap(), Command::new("taskset"));
    command.args(["-c", cpu, env!("CARGO_BIN_EXE_gfxprof")]).current_dir(&folder).process_group(0);
    command.args("trace --sample --freq 5000 -d out -o %pid% -- sh -c".split(' ')).arg(script);
    let printed = String::from_utf8(command.output().unwrap().stdout).unwrap();
    let sampled: Vec<u32> = column(&database(folder.path()), "SELECT DISTINCT pid FROM regions");
    assert_eq!(sampled, [printed.trim().parse::<u32>().unwrap()]);
}

#[test]
fn children_that_were_only_sampled_share_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let script = "for child in $(seq 12); do (i=0; while [ $i -lt 30000 ]; do i=$((i + 1)); done) & echo $!; wait; done";
    let printed = trace(folder.path(), "--sample --freq 1000", script).text();
    assert!(fs::read_dir(folder.path().join("out")).unwrap().count() <= 2);
    let names: Vec<String> = column(&database(folder.path()), "SELECT name FROM threads");
    let is_named = |pid: &&str| names.iter().any(|name| name.ends_with(&format!("[pid {pid}]")));
    // The file's own process needs no mark.
    assert!(printed.lines().filter(is_named).count() >= 11, "{printed} {names:?}");
}

#[test]
fn without_perf_events_the_stacks_are_the_same() {
    check_stacks("-fPIE -pie", |folder| sample_without_perf(folder, "./app; true")[0].clone());
}

#[test]
fn without_perf_events_the_program_notices_nothing_and_the_user_is_told_of_gaps() {
    let folder = tempfile::tempdir().unwrap();
    build(folder.path(), "undisturbed", "-o app");
    let [_, said] = sample_without_perf(folder.path(), "./app");
    assert!(!said.contains("SIGURG"), "{said}");
    let names: Vec<String> = column(&database(folder.path()), "SELECT DISTINCT name FROM regions");
    assert!(
        ["short_thread", "coroutine"].iter().all(|name| names.contains(&name.to_string())),
        "{names:?}"
    );

    let [_, said] = sample_without_perf(folder.path(), "./app takes-the-signal");
    assert!(said.contains("51 thread(s) lack stack samples"), "{said}");
    let [report, _] = without_perf(folder.path(), &["doctor", "-f", "json"]);
    assert!(report.contains("uses timers inside the program"), "{report}");
}

/// `run` traces `./app` in a folder, and returns what it printed.
fn check_stacks(linking: &str, run: impl Fn(&Path) -> String) {
    let folder = tempfile::tempdir().unwrap();
    build(folder.path(), "sampled", "-DPLUGIN -shared -fPIC -s -o plugin.so");
    build(folder.path(), "sampled", &format!("{linking} -o app -ldl"));
    let printed = run(folder.path());
    let database = database(folder.path());
    let samples = "(SELECT pid, tid, start, end, GROUP_CONCAT(name, ';' ORDER BY id) AS stack \
                       FROM regions WHERE category = 'timer_sampling' GROUP BY pid, tid, start, end)";
    let of = |value: &str, stack: &str| {
        let query =
            format!("SELECT COALESCE({value}, 0) FROM {samples} WHERE stack GLOB '{stack}'");
        column::<i64>(&database, &query)[0]
    };
    let stacks: Vec<String> = column(&database, &format!("SELECT DISTINCT stack FROM {samples}"));

    let milliseconds = |stack| of("SUM(end - start)", stack) as f64 / 1e6;
    for (stack, share) in [
        ("_start;*;main;outer;heavy", 3.0),
        ("_start;*;main;light", 1.0),
        ("[^[]*;in_thread", 1.0),
        ("_start;*;main;in_child", 3.0),
        ("_start;*;main;exported;plugin.so+0x*", 1.0),
    ] {
        let seen = milliseconds(stack);
        // The sampling clock runs on while a hypervisor takes the CPU away, so only the wall clock bounds it above.
        assert!(seen > 40.0 * share, "{stack}: {seen} ms of {stacks:#?}");
    }
    assert_eq!(milliseconds("*gfxprof*;in_thread"), 0.0);
    assert!(milliseconds("*asleep*") <= 20.0);
    let unnamed = format!(
        "SELECT SUM(end - start) FROM {samples} WHERE stack GLOB '*;plugin.so+0x*' GROUP BY stack"
    );
    assert!(column::<i64>(&database, &unnamed).iter().any(|&ns| ns > 40_000_000), "{stacks:#?}");
    assert_ne!(of("MAX(tid)", "*;in_thread"), of("MAX(tid)", "*;heavy"));
    assert_ne!(of("MAX(pid)", "*;in_child"), of("MAX(pid)", "*;heavy"));

    let ran: Vec<i64> = printed.split_whitespace().map(|word| word.parse().unwrap()).collect();
    let seen = ["MIN(start)", "MAX(end)"].map(|edge| of(edge, "*;heavy") / 1_000_000);
    assert!(ran[0] - 30 <= seen[0] && seen[1] <= ran[1] + 30, "{seen:?} is not in {ran:?}");
    let overlaps = format!(
        "SELECT start < LAG(end, 1, 0) OVER (PARTITION BY tid ORDER BY start) FROM {samples}"
    );
    assert!(!column(&database, &overlaps).contains(&true));
}

#[test]
fn host_metrics_follow_each_process() {
    let folder = tempfile::tempdir().unwrap();
    write_all(
        folder.path(),
        &[("sys/devices/system/cpu/cpu3/cpufreq/scaling_cur_freq", b"2400000\n")],
    );
    build(folder.path(), "sampled", "-DPLUGIN -shared -fPIC -o plugin.so");
    build(folder.path(), "sampled", "-o app -ldl");
    trace(folder.path(), "--host --sample", "exec ./app").text();
    let database = database(folder.path());
    let most = |name: &str| {
        let query = format!("SELECT MAX(value) FROM {READINGS} WHERE name = '{name}'");
        column::<f64>(&database, &query)[0]
    };
    assert!((0.2..20.0).contains(&most("process_user_cpu_time")));
    assert!((0.3..100.0).contains(&most("process_physical_memory")));
    assert!(most("process_page_fault") > 10.0 && most("process_context_switch") > 0.0);
    assert!((1e-3..=100.0).contains(&most("cpu_load")));
    assert_eq!(most("cpu_frequency [3]"), 2400.0);
    let processes =
        format!("SELECT DISTINCT pid FROM {READINGS} WHERE name = 'process_page_fault'");
    assert_eq!(column::<i64>(&database, &processes).len(), 2);
    run_in(folder.path(), &["validate", "-db", "all.db", "-r", "builtin:transpose/cpu-metrics"])
        .text();
}

/// Two synthetic GPUs with tables of version 1.5, of which the program sees the second.
fn two_gpus(root: &Path, state: &str) {
    for gpu in 0..2_u8 {
        let properties = format!("simd_count 4\ngfx_target_version 90402\ndrm_render_minor {gpu}");
        let node = format!("class/kfd/kfd/topology/nodes/{}/properties", gpu + 1);
        write_all(root, &[(&node, properties.as_bytes())]);
        let mut table = [0xff; 360];
        table[..4].copy_from_slice(&[104, 1, 1, 5]);
        for (at, value) in [(4, 61), (10, 250), (12, 90 + gpu), (16, 20), (18, 40), (26, 7)] {
            table[at..at + 2].copy_from_slice(&[value, 0]);
        }
        let files: [(_, &[u8]); 4] = [
            ("vendor", b"0x1002\n"),
            ("gpu_metrics", &table),
            ("mem_info_vram_used", b"3145728\n"),
            ("power/runtime_status", state.as_bytes()),
        ];
        write_all(&root.join(format!("class/drm/renderD{gpu}/device")), &files);
    }
}

#[test]
fn device_metrics_are_those_of_the_gpu_that_the_program_sees() {
    let folder = tempfile::tempdir().unwrap();
    two_gpus(&folder.path().join("sys"), "active");
    trace(folder.path(), "--device", &until_readings(20)).text();
    let database = database(folder.path());
    let query =
        format!("SELECT DISTINCT name || ' ' || CAST(value AS INT) FROM {READINGS} ORDER BY 1");
    assert_eq!(
        column::<String>(&database, &query).join(", ").replace("device_", ""),
        "busy_gfx 91, busy_mm 30, jpeg_activity_1 7, memory_usage 3, power 250, temp 61, \
         vcn_activity_0 20, vcn_activity_1 40"
    );
    let gpus = "SELECT type_index || ' ' || name FROM rocpd_info_agent WHERE type = 'GPU'";
    assert_eq!(column::<String>(&database, gpus), ["0 gfx942"]);
    for set in ["roctx", "video-decode", "jpeg-decode"] {
        let rules = format!("builtin:{set}/gpu-metrics");
        run_in(folder.path(), &["validate", "-db", "all.db", "-r", &rules]).text();
    }
}

#[test]
fn a_missing_or_sleeping_gpu_is_told_and_the_program_runs() {
    let folder = tempfile::tempdir().unwrap();
    let told = || trace(folder.path(), "--device", "exit 3").failure(3);
    assert!(told().contains("No GPU metrics"));
    two_gpus(&folder.path().join("sys"), "suspended");
    assert!(told().contains("No metrics of GPU 0"));
}
