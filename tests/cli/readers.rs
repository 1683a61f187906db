//! The databases of rocprof v1, Perfetto's traces, and rocpd's oddities. All data here is synthetic.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::query::rows;
use crate::support::{EXAMPLE_TRACE, Run, run_in};

const CALLS: &str = "
    CREATE TABLE HIP (BeginNs, EndNs, pid, tid, Name, args, `Index`);
    INSERT INTO HIP VALUES (1000000, 1300000, 100, 100, 'hipMemcpy', '( dst(0x2) src(0x1) sizeBytes(4096) kind(1))', 1),
        (1400000, 1410000, 100, 100, 'hipLaunchKernel', '( numBlocks({z(1) y(1) x(16}) dimBlocks({z(1) y(1) x(256}))', 2);
    CREATE TABLE rocTX (BeginNs, EndNs, pid, tid, Name);
    INSERT INTO rocTX VALUES (1350000, 1450000, 100, 100, 'step');";
const HIP_ACTIVITY: &str = "
    CREATE TABLE OPS (BeginNs, EndNs, `dev-id`, `queue-id`, Name, pid, tid, `stream-id`, `Index`);
    CREATE TABLE COPY AS SELECT * FROM OPS;
    INSERT INTO OPS VALUES (1420000, 1520000, 2, 0, 'scale(float*)', 100, 100, 0, 2),
        (1520000, 1530000, 2, 0, '\"<barrier packet>\"', 100, 100, 0, 3);
    INSERT INTO COPY VALUES (1050000, 1250000, 2, 0, 'CopyHostToDevice', 100, 100, 0, 1);";
const NO_DISPATCHES: &str = "CREATE TABLE KERN (`Index`, KernelName);";
const HSA_ACTIVITY: &str = "
    CREATE TABLE HSA (BeginNs, EndNs, pid, tid, Name, args, `Index`);
    INSERT INTO HSA VALUES (1010000, 1020000, 100, 100, 'hsa_amd_memory_async_copy', '(0x2, {}, 0x1, {}, 4096, 0) = 0', 7),
        (1405000, 1405000, 100, 100, 'hsa_dispatch', '', 8);
    CREATE TABLE COPY (BeginNs, EndNs, Name, pid, tid, `Index`);
    INSERT INTO COPY VALUES (1050000, 1250000, 'async-copy', 100, 100, 7);";
const DISPATCHES: &str = "
    CREATE TABLE KERN (`Index`, KernelName, `gpu-id`, pid, tid, grd, wgr, DispatchNs, BeginNs, EndNs, CompleteNs);
    INSERT INTO KERN VALUES (0, '\"scale(float*)\"', 2, 100, 100, 4096, 256, 1405000, 1420000, 1520000, 1530000);";
const DISPATCHES_CSV: &str = "\
Index,KernelName,gpu-id,pid,tid,grd,wgr,DispatchNs,BeginNs,EndNs,CompleteNs
0,\"scale(float*)\",2,100,100,4096,256,1405000,1420000,1520000,1530000
";
const COUNTED: &str = "
    CREATE TABLE KERN (`Index`, KernelName, `gpu-id`, pid, tid, grd, wgr, SQ_WAVES);
    INSERT INTO KERN VALUES (0, '\"scale\"', 2, 100, 100, 4096, 256, 64);";
const COUNTED_CSV: &str =
    "Index,KernelName,gpu-id,pid,tid,grd,wgr,SQ_WAVES\n0,\"scale\",2,100,100,4096,256,64\n";
const JSON: &str = r#"{ "traceEvents":[{}
,{"args":{"name":"Markers and Ranges"},"ph":"M","pid":0,"name":"process_name"}
,{"args":{"name":"CPU HIP API"},"ph":"M","pid":2,"name":"process_name"}
,{"args":{"name":"COPY"},"ph":"M","pid":1,"name":"process_name"}
,{"ph":"X","name":"step","pid":0,"tid":100,"ts":"1350","args":{"BeginNs":"1350000","EndNs":"1450000","pid":"100","tid":"100","Name":"step"}}
,{"ph":"X","name":"CopyHostToDevice","pid":1,"tid":0,"ts":"1050",
  "args":{"BeginNs":"1050000","EndNs":"1250000","dev-id":"2","queue-id":"0","Name":"CopyHostToDevice","pid":"100","tid":"100"}}
,{"ph":"X","name":"hipMemcpy","pid":2,"tid":100,"ts":"1000",
  "args":{"BeginNs":"1000000","EndNs":"1300000","pid":"100","tid":"100","Name":"hipMemcpy","args":"( sizeBytes(4096) kind(1))"}}
,{"ph":"X","name":"hipLaunchKernel","pid":2,"tid":100,"ts":"1400",
  "args":{"BeginNs":"1400000","EndNs":"1410000","pid":"100","tid":"100","Name":"hipLaunchKernel","args":""}}
,{"ph":"X","name":"scale(float*)","pid":8,"tid":0,"ts":"1420",
  "args":{"BeginNs":"1420000","EndNs":"1520000","dev-id":"2","queue-id":"0","Name":"scale(float*)","pid":"100","tid":"100"}}
,{"ts":1050,"ph":"s","cat":"DataFlow","id":0,"pid":2,"tid":100,"name":"dep"}
,{"ts":1050,"ph":"t","cat":"DataFlow","id":0,"pid":1,"tid":0,"name":"dep"}
,{"ts":1405,"ph":"s","cat":"DataFlow","id":1,"pid":2,"tid":100,"name":"dep"}
,{"ts":1420,"ph":"t","cat":"DataFlow","id":1,"pid":8,"tid":0,"name":"dep"}
],
"otherData": {}
}"#;

/// With `results.db`, unless there is no SQL.
fn folder(sql: &[&str], files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    if !sql.is_empty() {
        let database = rusqlite::Connection::open(folder.path().join("results.db")).unwrap();
        database.execute_batch(&sql.concat()).unwrap();
    }
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    folder
}

fn gfxprof(folder: &TempDir, command: &str) -> Run {
    run_in(folder.path(), &shlex::split(command).unwrap())
}

fn summary(folder: &TempDir, input: &str) -> Value {
    gfxprof(folder, &format!("summary -f json -i {input}")).json()
}

/// Some keys of each row of a list.
fn columns(rows: &Value, keys: &[&str]) -> Value {
    let row = |row: &Value| Value::from_iter(keys.iter().map(|key| row[key].clone()));
    rows.as_array().unwrap().iter().map(row).collect()
}

fn codes(report: &Value) -> Vec<&str> {
    report["notices"].as_array().unwrap().iter().map(|it| it["code"].as_str().unwrap()).collect()
}

#[test]
fn every_form_of_a_rocprof_v1_trace_gives_its_events_once_and_ties_them_to_their_calls() {
    for folder in [
        folder(&[CALLS, HIP_ACTIVITY, NO_DISPATCHES], &[]),
        folder(&[CALLS, HIP_ACTIVITY, NO_DISPATCHES], &[("results.json", JSON)]),
        folder(&[CALLS, HIP_ACTIVITY, NO_DISPATCHES], &[("results.csv", DISPATCHES_CSV)]),
        folder(&[CALLS, HIP_ACTIVITY, DISPATCHES], &[("results.csv", DISPATCHES_CSV)]),
        folder(&[CALLS, HSA_ACTIVITY, DISPATCHES], &[]),
        folder(&[], &[("results.json", JSON)]),
    ] {
        let report = summary(&folder, ".");
        assert_eq!(
            columns(&report["kernels"], &["name", "total_ns"]),
            json!([["scale(float*)", 100_000]])
        );
        assert_eq!(columns(&report["copies"], &["total_ns", "bytes"]), json!([[200_000, 4096]]));
        assert_eq!(columns(&report["markers"], &["name", "gpu_ns"]), json!([["step", 100_000]]));
        assert_eq!(columns(&report["gpus"], &["id", "busy_ns"]), json!([[2, 300_000]]));
        let calls = columns(&report["apis"], &["name"]).to_string();
        assert!(calls.contains("hipMemcpy") && calls.contains("hipLaunchKernel"), "{calls}");
        assert!(!calls.contains("hsa_dispatch") && codes(&report).is_empty(), "{report}");
    }
}

#[test]
fn sql_sees_rocprof_v1s_own_tables_and_the_standard_views() {
    let folder = folder(&[CALLS, HIP_ACTIVITY], &[]);
    let sql = "SELECT grid_x, (SELECT count(*) FROM OPS) AS operations FROM kernels";
    assert_eq!(rows(folder.path(), "results.db", sql), json!([{"grid_x": 4096, "operations": 2}]));
}

#[test]
fn rocminfos_output_names_the_gpu() {
    let rocminfo = "\nAgent 1\n  Name: Xeon\n  Device Type: CPU\nAgent 2\n  Name: gfx90a\n  Marketing Name: MI210 \n  Device Type: GPU\n";
    let folder = folder(&[DISPATCHES], &[("results.sysinfo.txt", rocminfo)]);
    assert_eq!(summary(&folder, ".")["gpus"][0]["name"], "MI210");
}

#[test]
fn older_versions_number_hsas_copies_from_zero() {
    let folder = folder(&[CALLS, HSA_ACTIVITY, DISPATCHES, "UPDATE COPY SET `Index` = 0"], &[]);
    assert_eq!(summary(&folder, ".")["copies"][0]["bytes"], 4096);
}

#[test]
fn times_that_were_pasted_onto_fewer_rows_give_way_to_the_timestamps_file() {
    let times = "Dispatch_ID,Kernel_Name,Start_Timestamp,End_Timestamp\n0,setup,100,110\n1,fill,120,121\n2,solve,130,930\n";
    let joined = "Dispatch_ID,Kernel_Name,SQ_WAVES,Start_Timestamp,End_Timestamp\n0,setup,4,100,110\n2,solve,8,120,121\n";
    let folder = folder(&[], &[("timestamps.csv", times), ("pmc_perf.csv", joined)]);
    let sql = "SELECT name, duration, counter_value FROM pmc_events WHERE name = 'solve'";
    assert_eq!(
        rows(folder.path(), ".", sql),
        json!([{"name": "solve", "duration": 800, "counter_value": 8.0}])
    );
}

#[test]
fn every_conversion_says_that_a_filter_left_kernels_out() {
    for format in ["csv", "chrome", "pftrace", "rocpd"] {
        let folder = folder(&[], &[]);
        gfxprof(&folder, &format!("convert -i {EXAMPLE_TRACE}/rank0 -k gemm -f {format} -d ."))
            .text();
        assert!(!codes(&summary(&folder, ".")).contains(&"kernels-lost"), "{format}");
    }
}

#[test]
fn a_json_file_of_another_run_is_not_hidden_by_the_database() {
    let later = JSON.replace("Ns\":\"1", "Ns\":\"91").replace("\"100\"", "\"200\"");
    let folder = folder(&[CALLS, HIP_ACTIVITY], &[("results.json", &later)]);
    assert_eq!(codes(&summary(&folder, ".")), ["separate-runs"]);
}

#[test]
fn a_marker_with_quotes_costs_only_itself() {
    let folder = folder(&[], &[("results.json", &JSON.replace("\"step\"", "\"step \"1\" of 2\""))]);
    let report = summary(&folder, "results.json");
    assert_eq!((&report["dispatches"], codes(&report)), (&json!(1), vec!["record-skipped"]));
}

#[test]
fn a_kernel_does_not_begin_before_its_dispatch() {
    let early = "UPDATE KERN SET DispatchNs = 9000000, EndNs = 9100000, CompleteNs = 9105000;";
    let report = summary(&folder(&[DISPATCHES, early], &[]), ".");
    assert_eq!(
        (&report["kernels"][0]["total_ns"], codes(&report)),
        (&json!(100_000), vec!["time-corrected"])
    );
}

#[test]
fn rocprof_v1s_counters_are_found_in_a_folder() {
    let csv = [("results.csv", COUNTED_CSV)];
    for folder in [
        folder(&[COUNTED], &[]),
        folder(&[COUNTED], &csv),
        folder(&[NO_DISPATCHES], &csv),
        folder(&[], &csv),
    ] {
        let run = gfxprof(&folder, "analyze -p . -b counters --specs-correction gpu_arch:gfx90a");
        assert!(!run.stderr.contains("separate runs"), "{}", run.stderr);
        let text = run.text();
        assert!(
            text.lines().any(|line| line.contains("SQ_WAVES") && line.contains("64")),
            "{text}"
        );
    }
    let refusal = gfxprof(&folder(&[COUNTED], &[]), "summary -i results.db").failure(1);
    assert!(refusal.contains("have no times"), "{refusal}");
}

#[test]
fn our_perfetto_trace_reads_back_as_the_job_that_it_was() {
    let folder = folder(&[], &[]);
    gfxprof(&folder, &format!("convert -i {EXAMPLE_TRACE} -f pftrace -d .")).text();
    let [before, after] =
        [EXAMPLE_TRACE, "out_results.pftrace"].map(|input| summary(&folder, input));
    for list in ["kernels", "apis", "copies", "markers"] {
        let keys = ["name", "calls", "total_ns", "gpu_ns"];
        assert_eq!(columns(&before[list], &keys), columns(&after[list], &keys), "{list}");
    }
    let keys = ["rank", "pid", "busy_ns", "span_ns"];
    assert_eq!(columns(&before["ranks"], &keys), columns(&after["ranks"], &keys));
}

#[test]
fn a_perfetto_trace_beside_its_source_is_read_once() {
    let folder = folder(&[CALLS, HIP_ACTIVITY], &[]);
    gfxprof(&folder, "convert -i results.db -f pftrace -d .").text();
    let report = summary(&folder, ".");
    assert_eq!((&report["dispatches"], codes(&report)), (&json!(1), vec!["repeated-process"]));
}

#[test]
fn validate_checks_the_labels_keys_and_counters_of_a_perfetto_trace() {
    let counted = "ALTER TABLE KERN ADD SQ_WAVES DEFAULT 64;";
    let folder = folder(&[CALLS, DISPATCHES, counted], &[]);
    gfxprof(&folder, "convert -i results.db -f pftrace -d .").text();
    let code =
        |flags: &str| gfxprof(&folder, &format!("validate -i out_results.pftrace {flags}")).code;
    for (flags, expected) in [
        ("-m HIP_API MARKER_API -l hipMemcpy step hipLaunchKernel -c 1 1 1 -d 0 0 1", 0),
        ("-m HIP_API -s Memcpy Launch -c 1 1 -d 0 1", 0),
        ("-m HIP_API -s Launch Memcpy -c 1 1 -d 1 0", 65),
        ("-m HIP_API -l Memcpy -c 1 -d 0", 65),
        ("-l hipMemcpy -c 2 -d 0", 65),
        ("-l hipMemcpy -c 1 -d 1", 65),
        ("-l hipMemcpy -c 1", 2),
        ("--key-names corr_id grid_x --key-counts 3 1", 0),
        ("--key-names corr_id --key-counts 2", 65),
        ("--counter-names SQ_WAVES", 0),
        ("--counter-names Power", 65),
    ] {
        assert_eq!(code(flags), expected, "{flags}");
    }
}

fn rocpd(change: &str) -> TempDir {
    let path =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("crates/import/src/events/sqlite/synthetic.sql");
    folder(&[&fs::read_to_string(path).unwrap().replace('@', ""), change], &[])
}

#[test]
fn a_copy_that_names_the_cpu_twice_keeps_its_gpu_busy() {
    let folder = rocpd(
        "INSERT INTO rocpd_info_agent VALUES (2, 40, 'CPU', 0, '', '{}');
         INSERT INTO rocpd_string VALUES (20, 'MEMORY_COPY_DEVICE_TO_HOST');
         CREATE TABLE rocpd_memory_copy (id INTEGER PRIMARY KEY, start, `end`, name_id, src_agent_id, dst_agent_id);
         INSERT INTO rocpd_memory_copy VALUES (1, 80, 87, 20, 2, 2);",
    );
    let report = summary(&folder, ".");
    assert_eq!(columns(&report["gpus"], &["id", "busy_ns"]), json!([[2, 57]]));
    assert!(codes(&report).contains(&"value-corrected"));
}

#[test]
fn the_table_of_graph_launches_stands_in_for_the_calls_and_shows_lost_kernels() {
    let launch = "
        ALTER TABLE rocpd_kernel_dispatch ADD graph_exec_id DEFAULT 5;
        CREATE TABLE rocpd_graph_launch (id INTEGER PRIMARY KEY, tid, start, `end`, graph_exec_id, kernel_dispatch_count, event_id);
        INSERT INTO rocpd_graph_launch VALUES (1, 1, 11, 19, 5, 1, 2);";
    let calls = |change: &str| {
        let report = summary(&rocpd(&format!("{launch} {change}")), ".");
        (columns(&report["apis"], &["name", "total_ns"]), codes(&report).contains(&"kernels-lost"))
    };
    assert_eq!(
        calls("DELETE FROM rocpd_region WHERE id = 1"),
        (json!([["hipGraphLaunch", 8]]), false)
    );
    let traced = "UPDATE rocpd_string SET string = 'hipGraphLaunch' WHERE id = 2;
                  UPDATE rocpd_graph_launch SET kernel_dispatch_count = 3";
    assert_eq!(calls(traced), (json!([["hipGraphLaunch", 10]]), true));
}
