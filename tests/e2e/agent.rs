//! What the agent records of real HIP runtimes.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use gfxprof_collect::agent;
use rusqlite::Connection;
use tempfile::{TempDir, tempdir};

use crate::commands::{GFXPROF, succeed};
use crate::support::{HIP_VERSIONS, Runtime};
use crate::workbench::{PROGRAMS, Workbench};

/// A program's run under the agent alone.
struct Recorded {
    folder: TempDir,
    output: Output,
}

impl Recorded {
    fn of(mut command: Command, domains: &[&str]) -> Self {
        let (folder, home) = (tempdir().unwrap(), tempdir().unwrap());
        agent::attach(&mut command, &agent::install(home.path()).unwrap(), folder.path(), domains);
        let output = command.output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stderr), "");
        Self { folder, output }
    }

    fn habit(runtime: &Runtime, program: &Path, name: &str) -> Self {
        let mut command = runtime.command(program);
        command.arg(name);
        Self::of(command, &["hip", "kernel", "copy"])
    }

    fn gfxprof(&self, arguments: &[&str]) -> String {
        succeed(Command::new(GFXPROF).args(arguments).arg("-i").arg(self.folder.path()))
    }

    fn summary(&self) -> serde_json::Value {
        serde_json::from_str(&self.gfxprof(&["summary", "-f", "json"])).unwrap()
    }

    fn notices(&self) -> String {
        self.summary()["notices"].to_string()
    }

    /// The rows of a query with one column, over each process's database.
    fn rows(&self, query: &str) -> Vec<String> {
        let out = tempdir().unwrap();
        self.gfxprof(&["convert", "-f", "rocpd", "-d", out.path().to_str().unwrap()]);
        let mut rows = vec![];
        for file in fs::read_dir(out.path()).unwrap() {
            let database = Connection::open(file.unwrap().path()).unwrap();
            let mut statement = database.prepare(query).unwrap();
            rows.extend(statement.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap));
        }
        rows
    }

    /// Each kernel, with the call that has its id and its thread.
    fn launches(&self) -> Vec<String> {
        self.rows(
            "SELECT printf('%s %s %dx%d/%d', r.name, k.name, grid_x, grid_y, workgroup_x)
             FROM kernels k LEFT JOIN regions r ON r.stack_id = k.stack_id AND r.tid = k.tid
             WHERE k.name LIKE '%(int*)' ORDER BY k.start",
        )
    }

    fn file_sizes(&self) -> Vec<u64> {
        let files = fs::read_dir(self.folder.path()).unwrap();
        files.map(|file| file.unwrap().metadata().unwrap().len()).collect()
    }
}

const LAUNCH: &str = "hipLaunchKernel first(int*) 192x2/64";

fn on_each_runtime(program: &str, test: impl Fn(&Runtime, &Path)) {
    for runtime in Runtime::all_chosen() {
        println!("on {}", runtime.folder.display());
        let folder = tempdir().unwrap();
        test(&runtime, &runtime.build(program, folder.path()));
    }
}

#[test]
fn work_is_tied_to_the_calls_that_submitted_it() {
    on_each_runtime("habits", |runtime, program| {
        let run = Recorded::habit(runtime, program, "copies");
        let mut launches = run.launches();
        launches.sort();
        assert_eq!(launches, [LAUNCH, "hipLaunchKernel second(int*) 160x1/32"]);
        let copies = run.rows(
            "SELECT printf('%s %s %d %d', r.name, substr(c.name, 13), size >> 20, stream_name = 'Stream 1')
             FROM memory_copies c JOIN regions r USING (stack_id, tid) ORDER BY size",
        );
        let expected = [
            "hipMemcpy HOST_TO_DEVICE 1 0",
            "hipMemcpy DEVICE_TO_HOST 2 0",
            "hipMemcpyAsync DEVICE_TO_DEVICE 3 1",
            "hipMemcpyAsync DEVICE_TO_HOST 4 1",
        ];
        assert_eq!(copies, expected);
        let sizes = run.rows("SELECT value FROM rocpd_arg WHERE name = 'size' ORDER BY value");
        assert_eq!(sizes, ["4194304", "8388608"]);
        let gpus = run.rows("SELECT substr(name, 1, 3) FROM rocpd_info_agent WHERE type = 'GPU'");
        assert!(!gpus.is_empty() && gpus.iter().all(|name| name == "gfx"), "{gpus:?}");
        assert_eq!(run.notices(), "[]");

        let sizes =
            [64, 128, 64, 192].map(|grid| format!("hipGraphLaunch first(int*) {grid}x1/64"));
        assert_eq!(Recorded::habit(runtime, program, "graph").launches(), sizes);
        assert_eq!(Recorded::habit(runtime, program, "backlog").launches(), [LAUNCH; 20_000]);

        let run = Recorded::habit(runtime, program, "errors");
        let untraced = succeed(runtime.command(program).arg("errors"));
        assert_eq!(String::from_utf8_lossy(&run.output.stdout), untraced);
        assert_eq!((run.launches(), run.notices()), (vec![LAUNCH.into()], "[]".into()));
    });
}

#[test]
fn threads_and_processes_are_followed_however_they_end() {
    on_each_runtime("habits", |runtime, program| {
        let run = Recorded::habit(runtime, program, "threads");
        assert_eq!(run.launches(), [LAUNCH; 100]);
        assert!(run.file_sizes()[0] < 2 << 20, "each of 50 threads kept a chunk");

        let run = Recorded::habit(runtime, program, "fork");
        assert_eq!((run.launches(), run.file_sizes().len()), (vec![LAUNCH.into(); 2], 2));
        let calls = run.rows("SELECT group_concat(name) FROM regions GROUP BY pid");
        assert_eq!(calls.iter().filter(|&calls| calls == "hipGetDevice").count(), 1, "{calls:?}");

        assert_eq!(Recorded::habit(runtime, program, "exec").launches(), [LAUNCH; 5]);

        let run = Recorded::habit(runtime, program, "kill");
        assert_eq!(run.output.status.code(), None);
        assert_eq!(run.launches(), [LAUNCH; 5000]);

        let run = Recorded::habit(runtime, program, "hang");
        assert_eq!(run.rows("SELECT name FROM regions WHERE end = 0"), ["hipStreamSynchronize"]);
        assert!(run.notices().contains("cut-off"), "{}", run.notices());

        let run = Recorded::habit(runtime, program, "hurry");
        let (missing, notices) = (11 - run.launches().len(), run.notices());
        // The exit may come between a kernel's record and its count.
        let is_told = |count| notices.contains(&format!(" {count} kernel(s)"));
        assert!(missing == 0 || is_told(missing) || is_told(missing + 1), "{notices}");

        let run = Recorded::habit(runtime, program, "rival");
        assert_eq!(run.launches(), [LAUNCH]);
        assert!(run.notices().contains("Another tool took"), "{}", run.notices());
    });
}

#[test]
fn a_process_that_ends_by_underscore_exit_waits_for_reports_but_not_for_ever() {
    on_each_runtime("habits", |runtime, program| {
        let run = Recorded::habit(runtime, program, "quit");
        assert_eq!((run.output.status.code(), run.notices()), (Some(7), "[]".into()));
        assert_eq!(run.launches(), [LAUNCH; 5000]);

        let run = Recorded::habit(runtime, program, "stuck");
        assert_eq!((run.output.status.code(), run.launches()), (Some(7), vec![LAUNCH.into(); 2]));
        assert!(run.notices().contains(" 4 kernel(s)"), "{}", run.notices());
    });
}

#[test]
fn kernels_of_a_module_have_their_sizes() {
    let bench = Workbench::new();
    let code = bench.path().join("habits.hsaco");
    let mut hipcc = Command::new("hipcc");
    hipcc.env("TMPDIR", bench.path()).env_remove("ROCM_PATH").args([
        "--genco",
        "--offload-arch=gfx90a",
        "-std=c++17",
    ]);
    succeed(hipcc.arg(format!("{PROGRAMS}/habits.hip")).arg("-o").arg(&code));
    for runtime in HIP_VERSIONS.map(Runtime::stubbed) {
        let mut command = runtime.command(runtime.build("habits", bench.path()));
        command.arg("module").env("CODE_OBJECT", &code);
        let expected = [
            "hipModuleLaunchKernel second(int*) 128x3/64",
            "hipExtModuleLaunchKernel second(int*) 512x4/128",
            "hipGraphLaunch second(int*) 224x1/32",
        ];
        assert_eq!(Recorded::of(command, &["hip", "kernel"]).launches(), expected);
    }
}

#[test]
fn a_limit_on_file_size_costs_records_and_spares_the_program() {
    let (runtime, folder) = (Runtime::chosen(), tempdir().unwrap());
    let mut command = runtime.command("sh");
    command
        .args(["-c", "ulimit -f 8192; exec $0 backlog"])
        .arg(runtime.build("habits", folder.path()));
    let run = Recorded::of(command, &["hip", "kernel"]);
    assert!(run.output.status.success());
    assert!(run.notices().contains("records-lost"), "{}", run.notices());
}

#[test]
fn a_runtime_loaded_late_is_traced_unless_its_version_is_unknown() {
    let (runtime, folder) = (Runtime::newest_stubbed(), tempdir().unwrap());
    let program = runtime.build("habits", folder.path());
    let (lib, loader) = (runtime.folder.join("lib"), folder.path().join("late_loader"));
    let mut link = Command::new("g++");
    link.arg("-shared").arg(program.with_extension("o")).arg(lib.join("libamdhip64.so"));
    link.args(["-Xlinker", "-rpath", "-Xlinker"]).arg(&lib);
    succeed(link.arg("-o").arg(folder.path().join("libhabits.so")));
    let source = &format!("{PROGRAMS}/late_loader.c");
    succeed(Command::new("gcc").args([source, "-ldl", "-Wl,-rpath,$ORIGIN", "-o"]).arg(&loader));
    assert_eq!(Recorded::habit(&runtime, &loader, "").launches(), [LAUNCH; 3]);

    let kernels_alone = Recorded::of(runtime.command(&loader), &["kernel"]);
    assert_eq!(kernels_alone.launches(), [" first(int*) 192x2/64"; 3]);
    assert!(Recorded::of(runtime.command(&loader), &["marker"]).file_sizes().is_empty());

    let renamed = folder.path().join("libamdhip64.so.6.4.43482");
    fs::copy(lib.join("libamdhip64.so"), &renamed).unwrap();
    std::os::unix::fs::symlink(renamed, folder.path().join("libamdhip64.so.6")).unwrap();
    let mut command = runtime.command(&loader);
    command.env("LD_LIBRARY_PATH", std::env::join_paths([folder.path(), &lib]).unwrap());
    let run = Recorded::of(command, &["hip", "kernel"]);
    assert!(run.output.status.success());
    assert!(run.notices().contains("HIP 6.4.43482 is untested"), "{}", run.notices());
    assert_eq!(run.summary()["kernels"].to_string(), "[]");
}

#[test]
fn a_runtime_without_a_version_in_its_name_is_known_by_its_code() {
    for runtime in HIP_VERSIONS.map(Runtime::stubbed) {
        let (folder, lib) = (tempdir().unwrap(), runtime.folder.join("lib"));
        let (program, copy) =
            (runtime.build("habits", folder.path()), folder.path().join("libamdhip64.so"));
        let mut bytes = fs::read(lib.join("libamdhip64.so")).unwrap();
        let run = |bytes: &[u8]| {
            fs::write(&copy, bytes).unwrap();
            let mut command = runtime.command("sh");
            command.args(["-c", "LD_PRELOAD=$LD_PRELOAD:$1 LD_LIBRARY_PATH=$2 exec $0 launch"]);
            command.args([&program, &copy, &lib]);
            Recorded::of(command, &["hip", "kernel"])
        };
        assert_eq!(run(&bytes).launches(), [LAUNCH; 3]);

        let [major, minor, build] =
            gfxprof_record::hip_version(&lib.join("libamdhip64.so")).unwrap();
        let number = (major * 10_000_000 + minor * 100_000 + build).to_le_bytes();
        while let Some(at) = bytes[..4 << 20].windows(4).position(|word| word == number) {
            bytes[at..at + 4].copy_from_slice(&60_443_482_u32.to_le_bytes());
        }
        let notices = run(&bytes).notices();
        assert!(notices.contains("hip-not-traced"), "{notices}");
    }
}

/// Returns the kernel trace.
fn trace_graph(mut gfxprof: Command, program: &Path, size: [u32; 2]) -> (TempDir, PathBuf) {
    let out = tempdir().unwrap();
    gfxprof.args(["trace", "--hip-trace", "--kernel-trace", "-d"]).arg(out.path());
    gfxprof.args(["-o", "out", "--output-format", "csv", "pftrace", "--"]).arg(program);
    succeed(gfxprof.args(size.map(|number| number.to_string())));
    assert!(fs::metadata(out.path().join("out_results.pftrace")).unwrap().len() > 0);
    let kernels = out.path().join("out_kernel_trace.csv");
    (out, kernels)
}

/// The correlation ids of the rows whose `column` starts with `text`, and how often each occurs.
fn correlations(file: &Path, column: &str, text: &str) -> BTreeMap<String, u32> {
    let mut reader = csv::Reader::from_path(file).unwrap();
    let header = reader.headers().unwrap().clone();
    let [column, id] =
        [column, "Correlation_Id"].map(|name| header.iter().position(|it| it == name).unwrap());
    let mut counts = BTreeMap::new();
    for row in reader.records().map(Result::unwrap).filter(|row| row[column].starts_with(text)) {
        *counts.entry(row[id].into()).or_default() += 1;
    }
    counts
}

fn bubbles(trace: impl AsRef<OsStr>, [kernels, iterations]: [u32; 2]) -> Command {
    let mut command = Command::new(GFXPROF);
    command.args(["bubbles", "-f", "json", "--expected-grid=256", "--expected-workgroup=256"]);
    command.arg(format!("--expected-kernels={kernels}"));
    command.arg(format!("--expected-iterations={iterations}"));
    command.arg(format!("--expected-dispatch-count={}", kernels * iterations)).arg("-i").arg(trace);
    command
}

#[test]
fn every_dispatch_of_a_graph_arrives_without_bubbles() {
    on_each_runtime("hip-graph-bubbles", |runtime, program| {
        for size in [[256, 20], [256, 200], [2000, 200]] {
            let (out, trace) = trace_graph(runtime.exact_command(GFXPROF), program, size);
            succeed(&mut bubbles(&trace, size));
            let calls = out.path().join("out_hip_api_trace.csv");
            let launches = correlations(&calls, "Function", "hipGraphLaunch");
            let dispatches = correlations(&trace, "Kernel_Name", "step(");
            assert!(dispatches.keys().eq(launches.keys()) && launches.len() == size[1] as usize);
            assert_eq!(dispatches.into_values().collect::<HashSet<_>>(), [size[0]].into());
        }
    });
}

#[test]
fn a_stall_in_a_graph_is_caught() {
    let (runtime, folder) = (Runtime::newest_stubbed(), tempdir().unwrap());
    let (program, mut command) =
        (runtime.build("hip-graph-bubbles", folder.path()), runtime.exact_command(GFXPROF));
    command.env("STUB_HSA_STALL_EVERY", "300").env("STUB_HSA_STALL_NS", "700000");
    let (_out, trace) = trace_graph(command, &program, [256, 20]);
    let output = bubbles(trace, [256, 20]).output().unwrap();
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(
        (output.status.code(), report["gaps"]["max_ns"].as_u64()),
        (Some(65), Some(701_000))
    );
}
