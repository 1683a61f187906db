use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{contents, run_in};

/// Synthetic. Only the last dispatch belongs to a graph.
pub const KERNELS: &str = "\
Kind,Agent_Id,Queue_Id,Graph_Exec_Id,Graph_Node_Id,Dispatch_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp
KERNEL_DISPATCH,Agent 2,1,0,0,1,it's; <b>,1,1000,1100
KERNEL_DISPATCH,Agent 2,1,0,0,2,it's; <b>,2,2000,2300
KERNEL_DISPATCH,Agent 2,1,7,3,3,gemm,3,3000,4000
";

pub fn folder() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a_kernel_trace.csv"), KERNELS).unwrap();
    run_in(folder.path(), &["merge", "-i", "a_kernel_trace.csv", "-o", "a", "-d", "."]).text();
    folder
}

pub fn rows(folder: &Path, input: &str, sql: &str) -> Value {
    run_in(folder, &["query", "-i", input, "-f", "json", "--query", sql]).json()
}

#[test]
fn every_input_has_the_standard_views() {
    let folder = folder();
    for input in ["a_kernel_trace.csv", "a.db"] {
        let sql = "SELECT name, calls, round(STD_DEV) AS spread FROM kernel_summary ORDER BY calls";
        let expected = json!([
            {"name": "gemm", "calls": 1, "spread": null},
            {"name": "it's; <b>", "calls": 2, "spread": 141.0},
        ]);
        assert_eq!(rows(folder.path(), input, sql), expected);
        assert_eq!(rows(folder.path(), input, "SELECT * FROM regions"), json!([]));
    }
}

#[test]
fn windows_apply_and_results_go_to_the_named_file() {
    let folder = folder();
    let sql = "SELECT dispatch_id FROM kernels";
    run_in(
        folder.path(),
        &["query", "-i", "a.db", "--start", "1500", "--query", sql, "-f", "csv", "-d", "."],
    )
    .text();
    assert_eq!(fs::read_to_string(folder.path().join("out.csv")).unwrap(), "dispatch_id\n2\n3\n");
}

#[test]
fn scripts_create_views_and_errors_name_their_place() {
    let folder = folder();
    let run = |script: &str| {
        fs::write(folder.path().join("s.sql"), script).unwrap();
        let sql = "SELECT count(*) AS n FROM slow";
        run_in(
            folder.path(),
            &["query", "-i", "a.db", "--script", "s.sql", "--query", sql, "-f", "csv"],
        )
    };
    assert_eq!(
        run("CREATE VIEW slow AS SELECT * FROM kernels WHERE duration > 200;").text(),
        "n\n2\n"
    );
    let error = run("SELECT ';';\nCREATE TABLE slow AS SELECT nope FROM kernels").failure(1);
    assert!(error.contains("s.sql, line 2, column 29: no such column: nope"), "{error}");
}

#[test]
fn sql_changes_no_file() {
    let folder = folder();
    let before = contents(folder.path());
    for sql in [
        "DROP VIEW kernels",
        "ATTACH 'new.db' AS new",
        "VACUUM INTO 'new.db'",
        "PRAGMA user_version = 1",
    ] {
        let error = run_in(folder.path(), &["query", "-i", "a.db", "--query", sql]).failure(1);
        assert!(error.contains("cannot change the trace"), "{error}");
    }
    assert!(contents(folder.path()) == before);
}

#[test]
fn mail_and_pdf_are_refused() {
    let folder = folder();
    for (flag, value, reason) in [("-f", "pdf", "use html"), ("--email-to", "someone", "no e-mail")]
    {
        let error =
            run_in(folder.path(), &["query", "-i", "a.db", "--query", "SELECT 1", flag, value])
                .failure(2);
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn a_trigger_is_one_statement_for_all_its_semicolons() {
    let folder = folder();
    let script = "CREATE TABLE given (n); CREATE TABLE logged (n);
        CREATE TRIGGER log AFTER INSERT ON given BEGIN
            INSERT INTO logged VALUES (new.n);
            INSERT INTO logged VALUES (CASE WHEN new.n > 0 THEN 10 * new.n END);
        END;
        INSERT INTO given VALUES (4)";
    fs::write(folder.path().join("s.sql"), script).unwrap();
    let (before, sql) = (contents(folder.path()), "SELECT n FROM logged");
    let arguments = ["query", "-i", "a.db", "--script", "s.sql", "--query", sql, "-f", "csv"];
    assert_eq!(run_in(folder.path(), &arguments).text(), "n\n4\n40\n");
    assert!(contents(folder.path()) == before);
}
