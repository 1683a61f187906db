//! Traces of many ranks.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::job::{self, GEMM_NS, SLOW_RANK, STEPS, kernel_file};
use crate::support::{Run, run_in, run_with};

fn job(ranks: u64) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    job::write(&folder.path().join("job"), ranks);
    folder
}

fn gfxprof(folder: &TempDir, arguments: &str) -> Run {
    run_in(folder.path(), &Vec::from_iter(arguments.split(' ')))
}

fn column(rows: &Value, key: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

fn damage(folder: &Path, rank: u64, change: impl Fn(String) -> String) {
    let file = kernel_file(&folder.join("job"), rank);
    fs::write(&file, change(fs::read_to_string(&file).unwrap())).unwrap();
}

fn tables(database: &rusqlite::Connection, stem: &str) -> Vec<String> {
    let query = "SELECT name FROM sqlite_master WHERE type = 'table' AND name LIKE ?";
    let mut query = database.prepare(query).unwrap();
    let names = query.query_map([format!("rocpd_info_{stem}%")], |row| row.get(0)).unwrap();
    names.map(Result::unwrap).collect()
}

#[test]
fn the_straggler_is_the_rank_that_waits_least() {
    let folder = job(8);
    let summary = gfxprof(&folder, "summary -i job -f json").json();
    assert_eq!(column(&summary["ranks"], "span_ns"), json!(vec![STEPS * 1_000_000; 8]));
    assert_eq!(column(&summary["stragglers"], "rank"), json!([SLOW_RANK]));
    let causes = &summary["stragglers"][0]["causes"];
    assert_eq!(column(causes, "name"), json!(["gemm"]));
    assert_eq!(causes[0]["excess_ns"], (STEPS * (GEMM_NS[0] - GEMM_NS[1])) as f64);
    assert!(gfxprof(&folder, "summary -i job").text().contains("Rank 5 spends"));
    assert!(gfxprof(&folder, "summary -i job --rank 0-4").text().contains("No rank stands out"));
}

#[test]
fn runs_under_different_words_are_not_compared_as_ranks() {
    let folder = job(8);
    for (rank, word) in (4..).zip(["decode", "prefill", "warmup", "idle"]) {
        let file = kernel_file(&folder.path().join("job"), rank);
        fs::copy(file, folder.path().join(format!("{word}_kernel_trace.csv"))).unwrap();
    }
    fs::remove_dir_all(folder.path().join("job")).unwrap();
    for (input, runs) in [(".", 1), ("*.csv", 4)] {
        let summary = gfxprof(&folder, &format!("summary -i {input} -f json")).json();
        assert_eq!(
            (&summary["stragglers"], &summary["dispatches"]),
            (&json!([]), &json!(runs * 3 * STEPS))
        );
    }
}

#[test]
fn filters_are_resolved_on_the_whole_job() {
    let folder = job(8);
    // On the slow rank alone, `relu` would come before the collective.
    let summary = gfxprof(&folder, "summary -i job --rank 5 -k 1 --iteration >5 -f json").json();
    assert_eq!(column(&summary["kernels"], "name"), json!(["ncclDevKernel_Generic"]));
    assert_eq!(summary["dispatches"], STEPS - 5);
    assert_eq!(column(&summary["ranks"], "rank"), json!([5]));
    assert!(gfxprof(&folder, "summary -i job --rank 9").failure(1).contains("0-7"));
    assert_eq!(
        gfxprof(&folder, "bubbles -i job --rank 2-3 -f json").json()["dispatches"],
        6 * STEPS
    );
}

#[test]
fn a_merged_file_is_compared_and_filtered_by_its_recorded_ranks() {
    let folder = job(8);
    // With a gap in the numbers, ranks that were counted anew would be wrong.
    fs::remove_dir_all(folder.path().join("job/node0")).unwrap();
    gfxprof(&folder, "merge -i job -d merged -o all").text();
    let summary = gfxprof(&folder, "summary -i merged -f json").json();
    assert_eq!(column(&summary["stragglers"], "rank"), json!([SLOW_RANK]));
    let summary = gfxprof(&folder, "summary -i merged --rank 5 6 -f json").json();
    assert_eq!(column(&summary["ranks"], "rank"), json!([5, 6]));
    assert_eq!(summary["dispatches"], 6 * STEPS);
    gfxprof(&folder, "convert -i merged --rank 5 6 -f rocpd -d two").text();
    assert_eq!(
        column(&gfxprof(&folder, "summary -i two -f json").json()["ranks"], "rank"),
        json!([5, 6])
    );
}

#[test]
fn damaged_and_missing_ranks_are_named_and_count_for_nothing() {
    let folder = job(8);
    damage(folder.path(), 1, |text| text.replace("Agent 1,", "Agent x,"));
    damage(folder.path(), 2, |text| text[..text.len() - 20].into());
    damage(folder.path(), 3, |_| String::new());
    fs::remove_file(kernel_file(&folder.path().join("job"), 6)).unwrap();
    for input in ["job", "job/*/*.csv"] {
        let summary = gfxprof(&folder, &format!("summary -i {input} -f json")).json();
        assert_eq!(column(&summary["damaged"], "rank"), json!([1, 2, 3]));
        assert_eq!(column(&summary["ranks"], "rank"), json!([0, 4, 5, 7]));
        assert_eq!(summary["dispatches"], 4 * 3 * STEPS);
        assert_eq!(summary["notices"].as_array().unwrap().len(), 4, "{}", summary["notices"]);
    }
    assert!(
        gfxprof(&folder, "summary -i job --rank 1-3").failure(1).contains("no rank can be read")
    );
    gfxprof(&folder, "view job -o page.html").text();

    let verdicts = gfxprof(&folder, "validate -i job -r builtin:integrity -f json");
    assert_eq!(verdicts.code, 1);
    let verdicts: Value = serde_json::from_str(&verdicts.stdout).unwrap();
    assert_eq!(column(&verdicts["databases"], "rank"), json!([0, 1, 2, 3, 4, 5, 7]));
    assert_eq!(verdicts["failed_ranks"], json!([1, 2, 3]));
    gfxprof(&folder, "validate -i job -r builtin:integrity --rank 4-5").text();
}

#[test]
fn ranks_that_share_a_gpu_keep_it_busy_once() {
    let folder = job(3);
    for rank in 0..3 {
        gfxprof(&folder, &format!("convert -i job --rank {rank} -f rocpd -d db -o rank{rank}"))
            .text();
        let file = folder.path().join(format!("db/rank{rank}_results.db"));
        let database = rusqlite::Connection::open(file).unwrap();
        let table = |stem| tables(&database, stem).remove(0);
        let (node, agent, host) = (table("node"), table("agent"), ["a", "b", "a"][rank]);
        let sql = format!(
            r#"UPDATE "{node}" SET hostname = '{host}'; UPDATE "{agent}" SET extdata = '{{"gpu_id": 7}}'"#
        );
        database.execute_batch(&sql).unwrap();
    }
    let summary = gfxprof(&folder, "summary -i db -f json").json();
    assert_eq!(column(&summary["gpus"], "ranks"), json!([[0, 2], [1]]));
    assert_eq!(column(&summary["gpus"], "busy_ns"), json!(vec![STEPS * 1_000_000; 2]));
}

#[test]
fn shards_give_what_one_process_gives() {
    let folder = job(7);
    for command in [
        "summary -i job -f json --summary-by-rank",
        "summary -i job -f json -k 0 --start 30%",
        "validate -i job -r builtin:integrity -f json",
    ] {
        let sharded = format!("{command} --shard parts");
        // The third task never runs, so its share is left to the last command.
        for task in ["0", "1"] {
            let place = [("OMPI_COMM_WORLD_RANK", task), ("OMPI_COMM_WORLD_SIZE", "3")];
            let arguments = Vec::from_iter(sharded.split(' '));
            assert_eq!(run_with(folder.path(), &place, &arguments).text(), "");
        }
        assert_eq!(gfxprof(&folder, &sharded).text(), gfxprof(&folder, command).text());
    }
}

#[test]
fn a_new_parquet_export_leaves_no_older_partition() {
    let folder = job(4);
    gfxprof(&folder, "convert -i job -f parquet -d tables").text();
    gfxprof(&folder, "convert -i job -f parquet -d tables --rank 2").text();
    let table = folder.path().join("tables/out_kernels");
    assert_eq!(table.read_dir().unwrap().count(), 1);
    assert!(table.join("rank=2/part-0.parquet").is_file());
}

/// Synthetic. A process that makes one call, of this length.
fn write_call(folder: &TempDir, prefix: &str, domain: &str, nanoseconds: u64) {
    let header =
        "Domain,Function,Process_Id,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp";
    let text = format!("{header}\n{domain},wait,1,1,1,1000,{}\n", 1000 + nanoseconds);
    fs::write(folder.path().join(format!("{prefix}_hip_api_trace.csv")), text).unwrap();
}

#[test]
fn a_job_without_gpu_work_is_compared_by_span() {
    let folder = tempfile::tempdir().unwrap();
    for (pid, time) in [(811, 1000), (812, 1000), (813, 3000)] {
        write_call(&folder, &pid.to_string(), "HIP_RUNTIME_API", time);
    }
    write_call(&folder, "900", "host", 9000);
    let summary = gfxprof(&folder, "summary -i . -f json").json();
    assert_eq!(column(&summary["spread"], "measure"), json!(["span"]));
    assert_eq!(column(&summary["stragglers"], "rank"), json!([2]));
    assert_eq!(summary["stragglers"][0]["causes"][0]["excess_ns"], 2000.0);
}

#[test]
fn a_rank_that_never_reaches_its_gpu_is_named() {
    let folder = job(4);
    write_call(&folder, "job/rank4", "host", 3 * STEPS * 1_000_000);

    let summary = gfxprof(&folder, "summary -i job -f json").json();
    assert_eq!(summary["ranks_without_gpu_work"], json!([4]));
    assert_eq!(column(&summary["stragglers"], "rank"), json!([4]));
    assert_eq!(column(&summary["stragglers"], "measure"), json!(["span"]));
}

#[test]
fn a_damaged_recording_stops_no_other_rank() {
    let folder = job(2);
    let damaged = format!("job/7.1.{}", gfxprof_record::EXTENSION);
    fs::write(folder.path().join(&damaged), "not a header").unwrap();
    let summary = gfxprof(&folder, "summary -i job -f json").json();
    assert_eq!(column(&summary["damaged"], "source"), json!([damaged]));
    assert_eq!(summary["dispatches"], 2 * 3 * STEPS);
}
