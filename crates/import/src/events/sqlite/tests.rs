//! Tests on synthetic databases.

use std::fs;
use std::path::{Path, PathBuf};

use gfxprof_base::Progress;
use gfxprof_model::*;
use rusqlite::Connection;
use tempfile::{TempDir, tempdir};

use crate::{Result, Trace};

fn rocpd(suffix: &str) -> String {
    include_str!("synthetic.sql").replace('@', suffix)
}

fn write(sql: &str) -> (TempDir, PathBuf) {
    let folder = tempdir().unwrap();
    let path = folder.path().join("a b?#%41.db");
    Connection::open(&path).unwrap().execute_batch(&format!("BEGIN; {sql}; COMMIT")).unwrap();
    (folder, path)
}

/// A line for each event, and for each notice.
fn read(path: &Path) -> Result<Vec<String>> {
    let (trace, mut lines) = (Trace::open(&[path.to_owned()])?, Vec::new());
    let known = &trace.dictionary;
    trace.scan(Wants::ALL, &Progress::default(), |batch| {
        for Region { kind, name, span, depth, thread, correlation, .. } in &batch.regions {
            let (name, tid) = (known.text(*name), known.threads[*thread].tid);
            lines.push(format!(
                "{kind:?} {name} {}-{} depth {depth} tid {tid} #{correlation}",
                span.start, span.end
            ));
        }
        for argument in &batch.arguments {
            lines.push(format!("{}={}", known.text(argument.name), batch.value_of(argument)));
        }
        for Dispatch { id, kernel, span, agent, correlation, .. } in &batch.dispatches {
            let (name, gpu) = (known.kernel_name(*kernel), known.agents[*agent].number);
            lines.push(format!(
                "Dispatch {id} {name} {}-{} gpu {gpu} #{correlation}",
                span.start, span.end
            ));
        }
        for CounterValue { dispatch, counter, value } in &batch.counter_values {
            let id = batch.dispatches[*dispatch as usize].id;
            lines.push(format!("{} of {id} is {value}", known.counters[*counter].name));
        }
        lines.extend(
            batch.copies.iter().map(|copy| format!("{} {:?}", known.text(copy.name), copy.bytes)),
        );
        for Sample { counter, time, value, .. } in &batch.samples {
            lines.push(format!("{} at {time} is {value}", known.counters[*counter].name));
        }
        Ok(())
    })?;
    lines.extend(known.notices().iter().map(|notice| notice.code.to_string()));
    Ok(lines)
}

fn events(sql: &str) -> Vec<String> {
    read(&write(sql).1).unwrap()
}

fn starting(lines: &[String], start: &str) -> Vec<String> {
    lines.iter().filter(|line| line.starts_with(start)).cloned().collect()
}

#[test]
fn every_kind_of_row_becomes_its_event() {
    let expected = [
        "Api hipLaunchKernel 10-20 depth 0 tid 41 #7",
        "Marker step \"1\" 5-90 depth 0 tid 41 #0",
        "Frame main 0-50 depth 0 tid 41 #0",
        "Frame solve 0-50 depth 1 tid 41 #0",
        "Frame main 50-90 depth 0 tid 41 #0",
        "stream=0x0",
        "Marker mark 60-60 depth 0 tid 41 #0",
        "Dispatch 1 scale 30-80 gpu 2 #7",
        "SQ_WAVES of 1 is 42",
        "GRBM_COUNT of 1 is 5",
        "device_temp at 70 is 51.5",
    ];
    assert_eq!(events(&rocpd("")), expected);
}

#[test]
fn merged_processes_keep_their_own_ids_and_ranks() {
    let (_folder, path) = write(&(rocpd("_a") + &rocpd("_b")));
    let expected = ["Dispatch 1 scale_a 30-80 gpu 2 #7", "Dispatch 1 scale_b 30-80 gpu 2 #7"];
    assert_eq!(starting(&read(&path).unwrap(), "Dispatch"), expected);
    let trace = Trace::open(&[path]).unwrap();
    trace.scan(Wants::default(), &Progress::default(), |_| Ok(())).unwrap();
    let processes =
        trace.dictionary.processes.iter().map(|(_, process)| (&*process.guid, process.rank));
    assert_eq!(processes.collect::<Vec<_>>(), [("_a", Some(3)), ("_b", Some(3))]);
}

#[test]
fn tables_without_keys_are_told_apart_by_guid() {
    let sql = "CREATE TABLE rocpd_info_kernel_symbol (id, guid, display_name);
        INSERT INTO rocpd_info_kernel_symbol VALUES (5, 'a', 'first'), (5, 'b', 'second');
        CREATE TABLE rocpd_kernel_dispatch (id, guid, kernel_id, start, end);
        INSERT INTO rocpd_kernel_dispatch VALUES (1, 'b', 5, 3, 4), (1, 'a', 5, 1, 2)";
    let expected = ["Dispatch 0 first 1-2 gpu 0 #0", "Dispatch 0 second 3-4 gpu 0 #0"];
    assert_eq!(starting(&events(sql), "Dispatch"), expected);
}

#[test]
fn missing_rows_lose_no_event() {
    let emptied =
        ["info_process", "info_thread", "info_agent", "info_kernel_symbol", "event", "string"];
    let lines =
        events(&(rocpd("") + &emptied.map(|table| format!("DELETE FROM rocpd_{table};")).concat()));
    assert_eq!(starting(&lines, "Dispatch"), ["Dispatch 1 (unknown kernel 1) 30-80 gpu 1 #0"]);
    assert_eq!(starting(&lines, "Host (unknown name").len(), 7);
    assert!(
        ["unfinished-database", "dangling-reference"]
            .iter()
            .all(|code| lines.contains(&code.to_string()))
    );
}

#[test]
fn counters_find_their_dispatches_in_any_order_and_with_any_ids() {
    const COUNT: u64 = 40_000;
    for (order, stride) in [("n", 1), ("n * 7919 % 40009", 1), ("-n", 1000)] {
        let numbers = format!(
            "WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < {COUNT})"
        );
        let lines = events(&format!(
            "{} DELETE FROM rocpd_kernel_dispatch; DELETE FROM rocpd_pmc_event; DELETE FROM rocpd_sample;
            {numbers} INSERT INTO rocpd_kernel_dispatch (id, dispatch_id, start, end, event_id)
                SELECT n * {stride}, n, 1, 2, n * {stride} FROM up;
            {numbers} INSERT INTO rocpd_pmc_event (event_id, pmc_id, value)
                SELECT n * {stride}, 1, n FROM up, (SELECT 1 UNION SELECT 2) ORDER BY {order}",
            rocpd("")
        ));
        let expected: Vec<_> =
            (1..=COUNT).map(|n| format!("SQ_WAVES of {n} is {}", 2 * n)).collect();
        assert!(starting(&lines, "SQ_WAVES") == expected, "{order}");
    }
}

#[test]
fn a_pending_log_is_read_and_nothing_is_written_beside_the_input() {
    let (folder, path) = write(&rocpd(""));
    let writer = Connection::open(&path).unwrap();
    writer
        .execute_batch("PRAGMA journal_mode = WAL; UPDATE rocpd_kernel_dispatch SET end = 81")
        .unwrap();
    let contents = || {
        let paths = folder.path().read_dir().unwrap().map(|entry| entry.unwrap().path());
        paths
            .map(|path| (fs::read(&path).unwrap(), path))
            .collect::<std::collections::BTreeSet<_>>()
    };
    let check = |notices| {
        let (before, lines) = (contents(), read(&path).unwrap());
        assert_eq!(starting(&lines, "Dispatch"), ["Dispatch 1 scale 30-81 gpu 2 #7"]);
        assert_eq!(starting(&lines, "unfinished-database").len(), notices);
        assert!(contents() == before);
    };
    check(1);
    drop(writer);
    check(0);
}

#[test]
fn bad_databases_are_refused_with_the_cause() {
    let refusal = |path: &Path| read(path).unwrap_err().to_string();
    for (sql, cause) in [
        ("CREATE TABLE people (name)", "neither rocpd nor .rpd"),
        ("CREATE TABLE rocpd_region (id, start_id, end_id)", "schema 4"),
        ("CREATE TABLE rocpd_kernel_dispatch (id, start, end)", "no column kernel_id"),
    ] {
        assert!(refusal(&write(sql).1).contains(cause), "{sql}");
    }
    let (_folder, path) = write(&rocpd(""));
    let mut bytes = fs::read(&path).unwrap();
    for length in [50, bytes.len() - 1] {
        fs::write(&path, &bytes[..length]).unwrap();
        assert!(refusal(&path).contains("truncated"));
    }
    bytes[4096..].fill(0xff);
    fs::write(&path, bytes).unwrap();
    assert!(refusal(&path).contains("malformed"));
}

#[test]
fn a_package_gives_the_files_that_its_index_lists() {
    let (folder, path) = write(&rocpd(""));
    fs::create_dir(folder.path().join("ranks")).unwrap();
    for name in ["ranks/1.db", "ranks/2.db"] {
        fs::copy(&path, folder.path().join(name)).unwrap();
    }
    let dispatches = |files: &str| {
        let index = format!("rocprofiler-sdk:\n  rocpd:\n    path: .\n    files: {files}\n");
        fs::write(folder.path().join("index.yaml"), index).unwrap();
        read(folder.path()).map(|lines| starting(&lines, "Dispatch").len())
    };
    assert_eq!(dispatches("ranks/1.db").unwrap(), 1);
    assert_eq!(dispatches("['r*/*.db']").unwrap(), 2);
    assert!(dispatches("[gone.db]").unwrap_err().to_string().contains("lists gone.db"));
}

#[test]
fn rpd_operations_are_kernels_copies_or_waits() {
    let sql = "CREATE TABLE rocpd_string (id INTEGER PRIMARY KEY, string);
        INSERT INTO rocpd_string VALUES (1, ''), (2, 'hipGraphLaunch'), (3, 'UserMarker'), (4, 'Task'), (5, 'scale'),
            (6, 'CopyHostToDevice'), (7, 'Barrier'), (8, 'epoch');
        CREATE TABLE rocpd_ustring (id INTEGER PRIMARY KEY, string);
        INSERT INTO rocpd_ustring VALUES (8, 'step');
        CREATE TABLE rocpd_api (id INTEGER PRIMARY KEY, pid, tid, start, end, apiName_id, args_id);
        INSERT INTO rocpd_api VALUES (1, 9, 10, 1, 2, 2, 1), (2, 9, 10, 0, 9, 3, 8);
        CREATE TABLE rocpd_op (id INTEGER PRIMARY KEY, gpuId, start, end, description_id, opType_id);
        INSERT INTO rocpd_op VALUES (1, 2, 3, 4, 5, 4), (2, 2, 4, 5, 1, 6), (3, 2, 5, 6, 1, 7), (4, 2, 6, 7, 5, 4);
        CREATE TABLE rocpd_api_ops (id INTEGER PRIMARY KEY, api_id, op_id);
        INSERT INTO rocpd_api_ops VALUES (1, 1, 1);
        CREATE TABLE rocpd_monitor (id INTEGER PRIMARY KEY, deviceType, deviceId, monitorType, start, value);
        INSERT INTO rocpd_monitor VALUES (1, 'gpu', 0, 'sclk', 3, '800')";
    let expected = [
        "Api hipGraphLaunch 1-2 depth 0 tid 10 #1",
        "Marker step 0-9 depth 0 tid 10 #2",
        "Dispatch 1 scale 3-4 gpu 2 #1",
        "Dispatch 2 scale 6-7 gpu 2 #0",
        "CopyHostToDevice None",
        "sclk [gpu 0] at 3 is 800",
    ];
    assert_eq!(events(sql), expected);
    assert_eq!(
        events(&format!("{sql}; DROP TABLE rocpd_ustring"))[1],
        "Marker epoch 0-9 depth 0 tid 10 #2"
    );
}
