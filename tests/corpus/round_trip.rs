//! The files that gfxprof writes, against their sources and against AMD's own files.

use std::path::{Path, PathBuf};

use gfxprof_base::{Drafts, Progress};
use gfxprof_import::{Found, Need, Run, Trace};
use gfxprof_model::{Bound, Selection, Span, Wants, Window};
use gfxprof_sql::{Needs, TraceDatabase};
use rusqlite::Connection;
use rusqlite::types::Value;
use serde_json::json;

use crate::{corpus, gfxprof};

const DATABASES: [&str; 3] =
    ["rocpd/llamacpp-r9700", "rocpd/sys-transpose-mi308x", "rocpd/sys-transpose-w7800"];
const OTHERS: [&str; 9] = [
    "rpd/matmul",
    "rpd/raptor-mytrace",
    "torch/ddp-resnet18-mi300",
    "torch/vllm-piecewise-hipgraph",
    "trace-csv/llamacpp-hipgraph",
    "trace-csv/matmult-full-set",
    "trace-csv/v1-laplacian-counters",
    "trace-csv/v2-aiter-trace",
    "trace-json/tracelens-908",
];

fn open(path: PathBuf) -> Trace {
    let mut trace = Trace::open(&[path]).unwrap();
    trace.keep_command();
    trace
}

/// Under a window that takes everything in, events are written one by one rather than copied as tables.
fn windowed(name: &str) -> Trace {
    let window =
        Window { start: Some("0".parse::<Bound>().unwrap()), end: None, overlapping: true };
    let mut trace = open(corpus().join(name));
    trace.restrict(&Selection { window, ..Selection::default() }, &Progress::default()).unwrap();
    assert!(trace.is_restricted());
    trace
}

fn rewrite(trace: &Trace, folder: &Path) -> Trace {
    let (path, mut drafts) = (folder.join("out.db"), Drafts::default());
    gfxprof_export::write_rocpd(
        trace,
        &path,
        gfxprof_export::Environment::Blank,
        &mut drafts,
        &Progress::default(),
    )
    .unwrap();
    drafts.commit().unwrap();
    open(path)
}

/// The count and time of dispatches, regions, copies and allocations, then the counts of samples and counter values.
fn totals(trace: &Trace) -> [(i64, u64); 6] {
    let mut totals = [(0, 0); 6];
    let scanned = trace.scan(Wants::ALL, &Progress::default(), |batch| {
        let mut add = |kind: usize, span: Span| {
            totals[kind] = (totals[kind].0 + 1, totals[kind].1 + span.duration().unwrap_or(0));
        };
        batch.dispatches.iter().for_each(|event| add(0, event.span));
        batch.regions.iter().for_each(|event| add(1, event.span));
        batch.copies.iter().for_each(|event| add(2, event.span));
        batch.allocations.iter().for_each(|event| add(3, event.span));
        batch.samples.iter().for_each(|_| add(4, Span::default()));
        batch.counter_values.iter().for_each(|_| add(5, Span::default()));
        Ok(())
    });
    scanned.map(|()| totals).unwrap()
}

/// Sorted, with fractions cut to ten digits since sums may be taken in any order.
fn rows(connection: &Connection, sql: &str) -> Vec<String> {
    let mut statement = connection.prepare(sql).unwrap();
    let width = statement.column_count();
    let text = |value| match value {
        Value::Real(number) => format!("{number:.9e}"),
        Value::Integer(number) => number.to_string(),
        Value::Text(text) => text,
        other => format!("{other:?}"),
    };
    let rows = statement.query_map([], |row| {
        Ok((0..width).map(|column| text(row.get_unwrap(column))).collect::<Vec<_>>().join("|"))
    });
    let mut rows: Vec<String> = rows.unwrap().map(Result::unwrap).collect();
    rows.sort();
    rows
}

/// To a rocpd file, in place.
fn connect(trace: &Trace) -> Connection {
    TraceDatabase::open(trace, &Needs::every_table(), &Progress::default())
        .unwrap()
        .connect()
        .unwrap()
}

#[test]
fn every_format_comes_back_with_equal_totals_and_no_view_loses_a_row() {
    let whole = DATABASES.iter().chain(&OTHERS).map(|name| (name, open(corpus().join(name))));
    for (name, source) in whole.chain(DATABASES.iter().map(|name| (name, windowed(name)))) {
        let folder = tempfile::tempdir().unwrap();
        let (written, expected) = (rewrite(&source, folder.path()), totals(&source));
        assert!(expected[0].0 > 0, "{name}");
        assert_eq!(totals(&written), expected, "{name}");
        if source.is_restricted() || OTHERS.contains(name) {
            let connection = &connect(&written);
            let views = [
                "kernels",
                "regions",
                "memory_copies",
                "memory_allocations",
                "samples",
                "pmc_events",
            ];
            for (view, (count, _)) in views.iter().zip(expected) {
                let found = rows(connection, &format!("SELECT count(*) FROM {view}"));
                assert_eq!(found, [count.to_string()], "{name} {view}");
            }
            assert_eq!(rows(connection, "PRAGMA foreign_key_check"), [""; 0], "{name}");
        }
    }
}

#[test]
fn tables_have_the_columns_and_keys_of_amds() {
    let questions = [
        // rocprofiler-systems leaves a placeholder as the guid's default.
        r#"SELECT m.name, cid, c.name, c.type, "notnull", pk, replace(dflt_value, '{{guid}}', (SELECT guid FROM processes))
           FROM sqlite_master m, pragma_table_info(m.name) c WHERE m.type = 'table'"#,
        r#"SELECT m.name, "table", "from", "to", on_update, on_delete FROM sqlite_master m, pragma_foreign_key_list(m.name)"#,
        r#"SELECT type, name FROM sqlite_master WHERE type != 'view'"#,
    ];
    for name in DATABASES {
        let folder = tempfile::tempdir().unwrap();
        let (theirs, ours) = (open(corpus().join(name)), rewrite(&windowed(name), folder.path()));
        for sql in questions {
            assert_eq!(rows(&connect(&ours), sql), rows(&connect(&theirs), sql), "{name}");
        }
    }
}

#[test]
fn views_give_the_columns_and_rows_of_amds() {
    for name in DATABASES {
        let (folder, source) = (tempfile::tempdir().unwrap(), open(corpus().join(name)));
        let written = rewrite(&source, folder.path());
        let (theirs, ours) = (&connect(&source), &connect(&written));
        for view in rows(theirs, "SELECT name FROM sqlite_master WHERE type = 'view'") {
            let every = format!("SELECT * FROM {view}");
            let (their_query, our_query) =
                (theirs.prepare(&every).unwrap(), ours.prepare(&every).unwrap());
            let (columns, mut shared) = (
                Vec::from_iter(their_query.column_names()),
                Vec::from_iter(our_query.column_names()),
            );
            // rocprofiler-systems ships older views, without the registers and one duration.
            shared.retain(|column| columns.contains(column) || !name.contains("sys-"));
            assert_eq!(shared, columns, "{name} {view}");
            let sql = format!("SELECT `{}` FROM {view}", columns.join("`, `"));
            assert!(rows(ours, &sql) == rows(theirs, &sql), "{name} {view}");
        }
    }
}

#[test]
fn a_view_has_the_same_rows_when_only_its_tables_are_written_and_each_process_is_joined_alone() {
    let mut trace = Trace::open(&DATABASES.map(|name| corpus().join(name))).unwrap();
    for is_filtered in [false, true] {
        if is_filtered {
            let window = Window { start: Some(Bound::At(0)), end: None, overlapping: true };
            trace
                .restrict(&Selection { window, ..Selection::default() }, &Progress::default())
                .unwrap();
        }
        let open = |needs| TraceDatabase::open(&trace, &needs, &Progress::default()).unwrap();
        let whole = open(Needs::every_table());
        let whole = whole.connect().unwrap();
        for view in rows(
            &whole,
            "SELECT name FROM sqlite_master WHERE type = 'view' AND name NOT GLOB 'rocpd_*'",
        ) {
            let sql = format!("SELECT * FROM {view}");
            let part = open(Needs::of(&sql));
            let part = part.connect().unwrap();
            assert!(rows(&part, "SELECT name FROM sqlite_temp_master").contains(&view), "{view}");
            assert!(rows(&part, &sql) == rows(&whole, &sql), "{view}");
        }
    }
}

fn newest_run(path: &Path) -> Run {
    Found::open(path).unwrap().choose(None, Need::Timeline).unwrap()
}

/// All that `--rank`, `--gpu-id`, `-d`, `-k` and `--iteration` go by, for each dispatch.
fn identities(path: &Path) -> Vec<(u32, u64, u64, String, u64, u64)> {
    let (trace, mut dispatches) = (newest_run(path).trace(), Vec::new());
    let wants = Wants { dispatches: true, ..Wants::default() };
    let scanned = trace.scan(wants, &Progress::default(), |batch| {
        dispatches.extend_from_slice(&batch.dispatches);
        Ok(())
    });
    scanned.unwrap();
    let (ranks, dictionary) = (trace.process_ranks(), &trace.dictionary);
    let mut identities = Vec::from_iter(dispatches.iter().map(|dispatch| {
        let (rank, gpu) =
            (ranks[usize::from(dispatch.process)].rank, dictionary.agents[dispatch.agent].number);
        let name = dictionary.kernel_name(dispatch.kernel).to_owned();
        (rank, gpu, dispatch.id, name, dispatch.span.start, dispatch.span.end)
    }));
    identities.sort();
    identities
}

/// What `summary` says of the GPUs, and its findings.
fn conclusions(path: &Path) -> serde_json::Value {
    let output =
        gfxprof().args(["summary", "--output-format", "json", "-i"]).arg(path).output().unwrap();
    let summary: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let gpus = summary["gpus"].as_array().unwrap().iter();
    let keys = ["id", "name", "busy_ns", "idle_ns", "idle_before_launch_ns", "launch_latency"];
    let gpus = Vec::from_iter(gpus.map(|gpu| keys.map(|key| &gpu[key])));
    json!({ "gpus": gpus, "findings": summary["findings"] })
}

fn passes_bubbles(path: &Path) -> bool {
    gfxprof()
        .args(["bubbles", "--run", &newest_run(path).name, "-i"])
        .arg(path)
        .output()
        .unwrap()
        .status
        .success()
}

#[test]
fn a_conversion_changes_no_dispatch_identity_and_no_conclusion() {
    let folders = ["rocpd", "rpd", "torch", "trace-csv", "trace-json"];
    let traces = folders.iter().flat_map(|folder| corpus().join(folder).read_dir().unwrap());
    let mut differences = Vec::new();
    // The two flux traces are like the other PyTorch ones, and take minutes without optimisation.
    let is_flux =
        |path: &PathBuf| path.ends_with("flux-aiter") || path.ends_with("flux-aiter-sage");
    for source in traces.map(|entry| entry.unwrap().path()).filter(|path| !is_flux(path)) {
        let expected = (identities(&source), conclusions(&source), passes_bubbles(&source));
        // The other formats keep every pass but not their folders, so another pass may come first and give the timeline.
        let has_passes = newest_run(&source)
            .counter_ranks()
            .iter()
            .any(|rank| rank.files.as_ref().is_ok_and(|files| files.counters.len() > 1));
        let formats: &[&str] = if has_passes { &["chrome"] } else { &["chrome", "csv", "rocpd"] };
        for format in formats {
            let folder = tempfile::tempdir().unwrap();
            let mut convert = gfxprof();
            convert.args(["convert", "-f", format, "-i"]).arg(&source).arg("-d").arg(folder.path());
            assert!(convert.output().unwrap().status.success(), "{source:?} to {format}");
            let same = [
                ("dispatches", identities(folder.path()) == expected.0),
                ("summary", conclusions(folder.path()) == expected.1),
                ("bubbles", passes_bubbles(folder.path()) == expected.2),
            ];
            for (what, _) in same.iter().filter(|(_, is_same)| !is_same) {
                differences.push(format!("{what} of {source:?} through {format}"));
            }
        }
    }
    assert_eq!(differences, [""; 0]);
}
