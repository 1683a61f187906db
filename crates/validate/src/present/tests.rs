use gfxprof_report::{Format, render};
use serde_json::{Value, json};

use super::*;
use crate::Comparison;

fn verdict(run: Option<&str>, rank: u32, actual: u64) -> RunVerdict {
    let check = Check {
        kind: Kind::Query,
        status: if actual == 2 { Status::Passed } else { Status::Failed },
        table: "kernels".into(),
        description: "two kernels".into(),
        message: (actual != 2).then(|| "wrong count".into()),
        query: Some("SELECT 1".into()),
        comparison: Some(Comparison::Equals),
        expected: 2.into(),
        actual: actual.into(),
        rules: "r.json".into(),
        line: Some(7),
    };
    let verdict =
        Verdict { database: format!("{rank}.db"), rank: Some(rank), checks: Ok(vec![check]) };
    verdict.in_run(run.map(Into::into))
}

fn rendered(verdicts: Vec<RunVerdict>, format: Format) -> String {
    let (report, mut out) = (ValidationReport { verdicts, quiet: true }, Vec::new());
    render(&mut out, &report, format, &TextStyle::default()).unwrap();
    String::from_utf8(out).unwrap()
}

fn two_runs() -> Vec<RunVerdict> {
    vec![verdict(Some("old"), 1, 3), verdict(Some("new"), 1, 2)]
}

#[test]
fn text_names_each_run_beside_its_rank() {
    let expected = "\
In run old, rank 1:
❌ ERROR: wrong count (Table: 'kernels')
   Expected: equals 2, Got: 3
   Query: SELECT 1
   Rule: r.json, line 7
Checks: 0 passed, 1 failed, 0 skipped.
❌ Some validation checks failed!
❌ Failure validating 1.db
In run new, rank 1:
Checks: 1 passed, 0 failed, 0 skipped.
✅ All validation checks passed!
✅ 1.db validated
❌ Ranks that failed in run old: 1
❌ 1 of 2 databases failed, with 0 checks skipped
";
    assert_eq!(rendered(two_runs(), Format::Text), expected);
}

#[test]
fn json_and_junit_name_runs_only_where_there_are_some() {
    let parsed =
        |verdicts| serde_json::from_str::<Value>(&rendered(verdicts, Format::Json)).unwrap();
    let runs = parsed(two_runs());
    assert_eq!([&runs["failed_runs"], &runs["failed_ranks"]], [&json!(["old"]), &json!([1])]);
    assert_eq!([&runs["databases"][1]["run"], &runs["checks"][0]["run"]], ["new", "old"]);
    assert!(
        rendered(two_runs(), Format::Junit)
            .contains(r#"name="1.db (run old, rank 1)" tests="1" failures="1""#)
    );

    let alone = parsed(vec![verdict(None, 1, 3)]);
    assert_eq!([alone.get("failed_runs"), alone["databases"][0].get("run")], [None, None]);
    assert!(rendered(vec![verdict(None, 1, 3)], Format::Junit).contains(r#"name="1.db" "#));
}

#[test]
fn csv_and_markdown_keep_a_database_that_cannot_be_read() {
    let verdicts = || {
        let lost = Verdict { database: "x.db".into(), rank: None, checks: Err("cut".into()) };
        vec![lost.in_run(None), verdict(None, 0, 2)]
    };
    let expected = "\
Database,Kind,Status,Table,Check,Message,Query,Comparison,Expected,Actual,Rules,Line
x.db,table,failed,,the database can be read,cut,,,,,,
0.db,query,passed,kernels,two kernels,,SELECT 1,equals,2,2,r.json,7
";
    assert_eq!(rendered(verdicts(), Format::Csv), expected);
    let markdown = rendered(verdicts(), Format::Markdown);
    assert!(markdown.contains("| x.db | - | no | 0 | 0 | 0 | cut |\n"), "{markdown}");
}
