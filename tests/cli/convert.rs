//! Perfetto and Parquet files are read back by their makers' libraries in `tests/exports`.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::support::{Run, contents, run_in};

const AWKWARD: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/data/awkward");

fn convert_in(folder: &Path, input: &str, flags: &str) -> Run {
    let arguments = ["convert", "-d", ".", "-i", input].into_iter().chain(flags.split(' '));
    run_in(folder, &arguments.collect::<Vec<_>>())
}

fn convert(flags: &str) -> TempDir {
    let folder = tempdir().unwrap();
    convert_in(folder.path(), AWKWARD, flags).text();
    folder
}

fn column(file: &Path, name: &str) -> Vec<String> {
    let mut reader = csv::Reader::from_path(file).unwrap();
    let index = reader.headers().unwrap().iter().position(|header| header == name).unwrap();
    reader.records().map(|record| record.unwrap()[index].to_owned()).collect()
}

#[test]
fn csv_comes_back_byte_for_byte_but_for_formulas() {
    let folder = convert("-f csv");
    for (name, bytes) in contents(Path::new(AWKWARD)) {
        if let Some(table) = name.to_str().unwrap().strip_prefix("a_") {
            let written = fs::read_to_string(folder.path().join(format!("out_{table}"))).unwrap();
            assert_eq!(written, String::from_utf8(bytes).unwrap().replace("\"=", "\"'="));
        }
    }
    assert!(!folder.path().join("out_hsa_api_trace.csv").exists());
}

#[test]
fn each_process_gets_a_csv_set_even_when_pids_repeat() {
    let folder = convert("-f csv -o other");
    convert_in(folder.path(), AWKWARD, "other -f csv").text();
    for set in ["out_40", "out_40-2"] {
        let kernels = folder.path().join(format!("{set}_kernel_trace.csv"));
        assert_eq!(column(&kernels, "Correlation_Id"), ["1", "2", "2", "2", "3", "9"]);
    }
}

#[test]
fn kernels_are_renamed_after_the_innermost_marker() {
    let folder = convert("-f csv --kernel-rename");
    let names = column(&folder.path().join("out_kernel_trace.csv"), "Kernel_Name");
    assert_eq!(names, ["step", "'=inner", "'=inner", "'=inner", "step", "say \"hi\", <b>"]);
}

#[test]
fn chrome_json_has_exact_times_and_flows() {
    let folder = convert("-f json");
    let trace: Value =
        serde_json::from_slice(&fs::read(folder.path().join("out_results.json")).unwrap()).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();
    let named = |name: &str| events.iter().find(|event| event["name"] == name).unwrap();
    let (kernel, args) = (named("second"), &named("second")["args"]);
    assert_eq!(
        json!([kernel["cat"], kernel["ts"], kernel["dur"]]),
        json!(["kernel", 1.073, 0.127])
    );
    assert_eq!(
        json!([args["device"], args["stream"], args["grid"], args["SQ_WAVES"]]),
        json!([2, 7, [4, 2, 2], 8.0])
    );
    assert_eq!(named("hipDeviceSynchronize")["ph"], "B");
    assert_eq!(named("=inner")["cat"], "user_annotation");
    let flow = events.iter().filter(|event| event["id"] == 1);
    let mut flow: Vec<_> = flow.map(|event| format!("{} {}", event["ph"], event["ts"])).collect();
    flow.sort();
    assert_eq!(flow, ["\"f\" 1.0", "\"s\" 0.1"]);
}

#[test]
fn an_output_that_is_an_input_stops_every_format() {
    let folder = convert("-f csv");
    let before = contents(folder.path());
    let message = convert_in(folder.path(), "out", "-f parquet pftrace csv").failure(1);
    assert!(message.contains("it is one of the inputs"), "{message}");
    assert_eq!(contents(folder.path()), before);
}

#[test]
fn rocpd_flags_are_taken_and_otf2_is_refused() {
    let folder = convert(
        "-f perfetto --perfetto-backend inprocess --perfetto-buffer-size 1024 --group-by-queue --agent-index-value type-relative",
    );
    assert!(folder.path().join("out_results.pftrace").exists());
    assert!(
        convert_in(folder.path(), AWKWARD, "-f otf2").failure(2).contains("does not write OTF2")
    );
}

#[test]
fn files_left_from_another_trace_are_pointed_out() {
    let folder = convert("-f csv");
    fs::write(folder.path().join("out_hsa_api_trace.csv"), "older").unwrap();
    let notices = convert_in(folder.path(), AWKWARD, "-f csv").stderr;
    assert_eq!(notices.matches("was already there").count(), 1, "{notices}");
    assert!(notices.contains("out_hsa_api_trace.csv was already there"), "{notices}");
}

#[test]
fn formats_that_can_be_read_give_the_kernels_back() {
    let direct = convert("-f csv");
    for (format, file) in [("rocpd", "out_results.db"), ("chrome", "out_results.json")] {
        let folder = convert(&format!("-f {format}"));
        convert_in(folder.path(), file, "-f csv").text();
        for name in
            ["Kernel_Name", "Start_Timestamp", "End_Timestamp", "Correlation_Id", "Grid_Size_X"]
        {
            let [ours, theirs] = [&direct, &folder]
                .map(|folder| column(&folder.path().join("out_kernel_trace.csv"), name));
            assert_eq!(ours, theirs, "{name} through {format}");
        }
    }
}

/// A PyTorch trace of one rank: a launch with its kernel, and a kernel without a launch.
fn write_torch_trace(folder: &Path, rank: u32) {
    let kernel = |name, ts, args| json!({"ph": "X", "cat": "kernel", "name": name, "pid": 3, "tid": 0, "ts": ts, "dur": 5, "args": args});
    let trace = json!({
        "schemaVersion": 1,
        "distributedInfo": {"rank": rank},
        "host_name": "node",
        "deviceProperties": [{"id": 3, "name": "MI300X"}],
        "traceEvents": [
            {"ph": "X", "cat": "cuda_runtime", "name": "hipLaunchKernel", "pid": 70, "tid": 70, "ts": 1, "dur": 1, "args": {"correlation": 8}},
            kernel(format!("launched_{rank}"), 10, json!({"device": 3, "correlation": 8})),
            kernel(format!("orphan_{rank}"), 20, json!({"device": 3})),
        ],
    });
    fs::write(folder.join(format!("trace-{}.json", 9 - rank)), trace.to_string()).unwrap();
}

fn summary(folder: &Path, flags: &str) -> Value {
    let arguments =
        ["summary", "--output-format", "json", "-i"].into_iter().chain(flags.split(' '));
    serde_json::from_str(&run_in(folder, &arguments.collect::<Vec<_>>()).text()).unwrap()
}

fn fields(list: &Value, keys: &[&str]) -> Value {
    let row = |item: &Value| Value::from_iter(keys.iter().map(|key| item[key].clone()));
    list.as_array().unwrap().iter().map(row).collect()
}

#[test]
fn what_a_trace_lacks_is_absent_and_not_zero() {
    let folder = tempdir().unwrap();
    write_torch_trace(folder.path(), 0);
    convert_in(folder.path(), "trace-9.json", "-f csv chrome rocpd").text();
    for file in ["out_kernel_trace.csv", "out_results.json", "out_results.db"] {
        let report = run_in(folder.path(), &["bubbles", "-i", file]).text();
        assert!(report.contains("ids and times are valid"), "{report}");
    }
    let cells = |name| column(&folder.path().join("out_kernel_trace.csv"), name);
    for name in ["Kernel_Id", "Thread_Id", "Grid_Size_X", "Workgroup_Size_Z"] {
        assert_eq!(cells(name), ["", ""], "{name}");
    }
    assert_eq!(cells("Correlation_Id"), ["8", ""]);
    assert_eq!(cells("Stream_Id"), ["0", "0"]);
    let agents = folder.path().join("out_agent_info.csv");
    assert_eq!([column(&agents, "Rank"), column(&agents, "Host")], [["0"], ["node"]]);
    let chrome = fs::read_to_string(folder.path().join("out_results.json")).unwrap();
    assert_eq!(chrome.matches("\"correlation\"").count(), 2);
}

#[test]
fn ranks_gpus_and_dispatch_ids_select_the_same_after_a_conversion() {
    let source = tempdir().unwrap();
    write_torch_trace(source.path(), 2);
    write_torch_trace(source.path(), 5);
    for format in ["chrome", "csv", "rocpd"] {
        let folder = tempdir().unwrap();
        convert_in(folder.path(), source.path().to_str().unwrap(), &format!("-f {format}")).text();
        let whole = summary(folder.path(), ".");
        assert_eq!(
            fields(&whole["ranks"], &["rank", "pid"]),
            json!([[2, 70], [5, 70]]),
            "{format}"
        );
        assert_eq!(
            fields(&whole["gpus"], &["id", "name"]),
            json!([[3, "MI300X"], [3, "MI300X"]]),
            "{format}"
        );
        let chosen = summary(folder.path(), ". --rank 5 --gpu-id 3 --dispatch 2 --iteration 1");
        assert_eq!(
            fields(&chosen["kernels"], &["name", "calls"]),
            json!([["orphan_5", 1]]),
            "{format}"
        );
    }
}

#[test]
fn a_copy_that_touches_no_gpu_makes_none_out_of_its_pid() {
    // As version 0.1.0 wrote it, without `process_info`.
    let trace = json!({"schemaVersion": 1, "traceEvents": [
        {"ph": "M", "name": "trace_writer", "pid": 0, "tid": 0, "args": {"name": "gfxprof"}},
        {"ph": "X", "cat": "kernel", "name": "k", "pid": 1, "tid": 1, "ts": 1, "dur": 2, "args": {"correlation": 0, "device": 1}},
        {"ph": "X", "cat": "gpu_memcpy", "name": "MEMORY_COPY_DEVICE_TO_HOST", "pid": 700, "tid": 0, "ts": 5, "dur": 4, "args": {"correlation": 0}},
        {"ph": "M", "name": "process_name", "pid": 1, "tid": 0, "args": {"name": "app (pid 700)"}},
        {"ph": "M", "name": "process_name", "pid": 700, "tid": 0, "args": {"name": "app (pid 700)"}},
    ]});
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("old.json"), trace.to_string()).unwrap();
    convert_in(folder.path(), "old.json", "-f chrome").text();
    for file in ["old.json", "out_results.json"] {
        assert_eq!(
            fields(&summary(folder.path(), file)["gpus"], &["id", "busy_ns"]),
            json!([[1, 2000]]),
            "{file}"
        );
    }
}

#[test]
fn a_notice_counts_the_events_that_a_format_has_no_place_for() {
    let reading = |ts| json!({"ph": "C", "name": "power", "pid": 1, "tid": 0, "ts": ts, "args": {"value": 300}});
    let trace = json!({"schemaVersion": 1, "traceEvents": [
        {"ph": "M", "name": "trace_writer", "pid": 0, "tid": 0, "args": {"name": "gfxprof"}},
        {"ph": "X", "cat": "kernel", "name": "k", "pid": 1, "tid": 1, "ts": 1, "dur": 2},
        reading(1),
        reading(2),
    ]});
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("sampled.json"), trace.to_string()).unwrap();
    let notices = convert_in(folder.path(), "sampled.json", "-f csv parquet").stderr;
    assert_eq!(notices.matches("has no place for").count(), 1, "{notices}");
    assert!(notices.contains("CSV has no place for 2 readings of sampled quantities"), "{notices}");
}
