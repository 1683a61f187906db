use std::fs;
use std::path::Path;

use rusqlite::Connection;
use serde_json::json;

use crate::query::{KERNELS, folder, rows};
use crate::support::run_in;

const MERGED: &str = "rocpd-output-data/merged.db";

#[test]
fn copies_of_one_database_become_separate_processes() {
    let folder = folder();
    let folder = folder.path();
    fs::create_dir(folder.join("ranks")).unwrap();
    // More than one compound query can hold.
    for rank in 0..501 {
        fs::hard_link(folder.join("a.db"), folder.join(format!("ranks/{rank}.db"))).unwrap();
    }
    run_in(folder, &["merge", "-i", "ranks", "ranks/0.db"]).text();
    let sql = "SELECT count(*) AS n, count(DISTINCT guid) AS guids FROM kernels";
    assert_eq!(rows(folder, MERGED, sql), json!([{"n": 1503, "guids": 501}]));
}

#[test]
fn graph_ids_survive_beside_traces_without_them() {
    let folder = folder();
    let folder = folder.path();
    fs::write(folder.join("b_kernel_trace.csv"), KERNELS.replace(",7,3,", ",0,0,")).unwrap();
    run_in(folder, &["merge", "-i", "b_kernel_trace.csv", "-o", "b", "-d", "."]).text();
    for (inputs, versions) in
        [(["b_kernel_trace.csv", "a_kernel_trace.csv"], 1), (["b.db", "a.db"], 2)]
    {
        run_in(folder, &["merge", "-i", inputs[0], inputs[1]]).text();
        let sql = "SELECT count(*) AS n, sum(graph_exec_id) AS graph, (SELECT * FROM pragma_integrity_check) AS file,
            (SELECT count(DISTINCT value) FROM rocpd_metadata WHERE tag = 'schema_version') AS versions FROM kernels";
        assert_eq!(
            rows(folder, MERGED, sql),
            json!([{"n": 6, "graph": 7, "file": "ok", "versions": versions}])
        );
    }
}

#[test]
fn the_environment_is_left_out_unless_asked_for() {
    let folder = folder();
    let folder = folder.path();
    let metadata = rows(folder, "a.db", "SELECT value FROM rocpd_metadata WHERE tag = 'uuid'");
    let suffix = metadata[0]["value"].as_str().unwrap();
    let update = format!(
        r#"UPDATE rocpd_info_process{suffix} SET environment = json_object('TOKEN', replace(hex(zeroblob(9000)), '00', 'hunter2'), 'RANK', '5')"#
    );
    Connection::open(folder.join("a.db")).unwrap().execute(&update, []).unwrap();
    let leaks = |options: &[&str]| {
        run_in(folder, &[&["merge", "-i", "a.db"], options].concat()).text();
        fs::read(folder.join(MERGED)).unwrap().windows(7).any(|bytes| bytes == b"hunter2")
    };
    assert!(leaks(&["--keep-environment"]));
    assert!(!leaks(&[]));
    assert_eq!(
        rows(folder, MERGED, "SELECT extdata ->> 'rank' AS rank FROM rocpd_info_process"),
        json!([{"rank": 5}])
    );
}

#[test]
fn an_input_is_never_replaced() {
    let error = run_in(folder().path(), &["merge", "-i", "a.db", "-o", "a", "-d", "."]).failure(1);
    assert!(error.contains("it is one of the inputs"), "{error}");
}

/// Synthetic. Gives `a.db` a table of a newer schema, with two rows, and a view that joins it to the dispatches.
fn add_hip_events(folder: &Path) {
    let metadata = rows(folder, "a.db", "SELECT value FROM rocpd_metadata WHERE tag = 'uuid'");
    let table = format!("rocpd_hip_event{}", metadata[0]["value"].as_str().unwrap());
    let sql = format!(
        "CREATE TABLE {table} (id INTEGER PRIMARY KEY, start); INSERT INTO {table} (start) VALUES (1000), (3000);
        CREATE INDEX {table}_start ON {table} (start);
        CREATE VIEW rocpd_hip_event AS SELECT * FROM {table};
        CREATE VIEW hip_events AS SELECT name FROM rocpd_hip_event JOIN kernels USING (start)"
    );
    Connection::open(folder.join("a.db")).unwrap().execute_batch(&sql).unwrap();
}

#[test]
fn newer_tables_are_copied_or_else_named() {
    let folder = folder();
    let folder = folder.path();
    add_hip_events(folder);
    let sql = "SELECT count(*) AS n FROM hip_events";
    assert!(!run_in(folder, &["merge", "-i", "a.db"]).stderr.contains("left out"));
    assert_eq!(rows(folder, MERGED, sql), json!([{"n": 2}]));
    assert_eq!(rows(folder, MERGED, "PRAGMA integrity_check"), json!([{"integrity_check": "ok"}]));
    fs::create_dir(folder.join("two")).unwrap();
    for name in ["two/0.db", "two/1.db"] {
        fs::copy(folder.join("a.db"), folder.join(name)).unwrap();
    }
    assert_eq!(rows(folder, "two", sql), json!([{"n": 8}]));
    for options in [&["rocpd", "--start", "1500"][..], &["pftrace"]] {
        let said = run_in(folder, &[&["convert", "-i", "a.db", "-f"], options].concat()).stderr;
        assert!(said.contains("left out: rocpd_hip_event (2 records)"), "{said}");
    }
}

#[test]
fn records_of_text_formats_that_are_not_read_are_counted() {
    let folder = tempfile::tempdir().unwrap();
    let kernel = r#"{"ph":"X","cat":"kernel","name":"k","ts":1,"dur":1}"#;
    let memory = r#"{"ph":"i","cat":"cpu_instant_event","name":"[memory]","ts":1}"#;
    let samples = r#"{"buffer_records":{"kernel_dispatch":[],"pc_sample_host_trap":[{},{},{}],"pc_sample_stochastic":[]}}"#;
    for (name, text) in [
        ("results_7.csv", "Kernel_Name,Start_Timestamp,End_Timestamp\nk,1,2\n".into()),
        ("pcs_trace_7.csv", "Dispatch_ID,Timestamp,GPU_ID,PC_Sample\n\n0,1,2,3\n".into()),
        (
            "torch.json",
            format!(r#"{{"schemaVersion":1,"traceEvents":[{kernel},{memory},{memory}]}}"#),
        ),
        ("v3_results.json", format!(r#"{{"rocprofiler-sdk-tool":[{samples}]}}"#)),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let said = run_in(folder.path(), &["merge", "-i", "results_7.csv", "*.json"]).stderr;
    for list in
        ["pcs_trace (1 record)", "[memory] events (2 records)", "pc_sample_host_trap (3 records)"]
    {
        assert!(said.contains(list) && !said.contains("stochastic"), "{said}");
    }
}
