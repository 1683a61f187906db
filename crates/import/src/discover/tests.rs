//! Synthetic folders, and the runs that they hold.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::time::{Duration, SystemTime};

use gfxprof_base::{NoticeCode, Progress};
use gfxprof_model::Wants;

use super::{Found, Need, Run};
use crate::events::testing::Folder;

const SECOND: u64 = 1_000_000_000;
const STATS: &str = "Name,Calls,TotalDurationNs\nk,1,1\n";

/// Two launches of a kernel, which fill the second that begins at `second`. `salt` makes them differ from other files'.
fn kernels(name: &str, second: u64, salt: u64) -> String {
    let rows = [0, 1].map(|id| {
        let start = second * SECOND + id * SECOND / 2 + salt;
        format!("1,1,{},{name},{start},{}\n", id + 1, start + SECOND / 3)
    });
    format!(
        "Agent_Id,Queue_Id,Dispatch_Id,Kernel_Name,Start_Timestamp,End_Timestamp\n{}",
        rows.concat()
    )
}

fn counters(kernel: &str, counter: &str, gpu: u32, second: u64) -> String {
    let start = second * SECOND + u64::from(gpu);
    format!(
        "Dispatch_Id,Agent_Id,Kernel_Name,Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp\n1,{gpu},{kernel},{counter},7,{start},{}\n",
        start + SECOND / 2
    )
}

fn pytorch(before: &str, pid: u32, second: u64, after: &str) -> String {
    let event = |category, pid| {
        format!(
            r#"{{"ph":"X","cat":"{category}","name":"k","pid":{pid},"tid":1,"ts":{},"dur":9}}"#,
            second * 1_000_000
        )
    };
    format!(
        r#"{{"schemaVersion":1,{before}"traceEvents":[{},{}]{after}}}"#,
        event("cpu_op", pid),
        event("kernel", 0)
    )
}

fn rank_of(rank: u32, size: u32) -> String {
    format!(r#""distributedInfo":{{"rank":{rank},"world_size":{size}}}"#)
}

fn folder(files: &[(&str, String)]) -> Folder {
    Folder::of(&Vec::from_iter(files.iter().map(|(name, text)| (*name, text.as_str()))))
}

/// Kernel traces, each given by its prefix and the second in which it ran.
fn traces(files: &[(&str, u64)]) -> Folder {
    let file = |(salt, (prefix, second)): (u64, &(&str, u64))| {
        (format!("{prefix}_kernel_trace.csv"), kernels("k", *second, salt))
    };
    let files: Vec<_> = (0..).zip(files).map(file).collect();
    Folder::of(&Vec::from_iter(files.iter().map(|(name, text)| (name.as_str(), text.as_str()))))
}

/// As `name: ranks`, and `xN` for its passes if it has several.
fn describe(run: &Run) -> String {
    let ranks = Vec::from_iter(run.ranks.iter().map(|rank| rank.number.rank.to_string())).join(" ");
    match run.ranks[0].passes.len() {
        1 => format!("{}: {ranks}", run.name),
        passes => format!("{}: {ranks} x{passes}", run.name),
    }
}

fn runs(folder: &Folder) -> Vec<String> {
    Found::open(&folder.path("")).unwrap().runs.iter().map(describe).collect()
}

fn newest(folder: &Folder, need: Need) -> Run {
    Found::open(&folder.path("")).unwrap().choose(None, need).unwrap()
}

fn files(folder: &Folder, run: &Run) -> Vec<String> {
    let trace = run.trace();
    trace
        .files()
        .map(|file| file.strip_prefix(folder.path("")).unwrap().display().to_string())
        .collect()
}

fn make_older(folder: &Folder, name: &str, hours: u64) {
    let date = SystemTime::now() - Duration::from_secs(hours * 3600);
    File::open(folder.path(name)).unwrap().set_modified(date).unwrap();
}

#[test]
fn processes_are_ranks_only_if_they_ran_at_the_same_time() {
    assert_eq!(runs(&traces(&[("n/2000", 90), ("n/1000", 10)])), ["n/1000: 0", "n/2000: 0"]);
    assert_eq!(runs(&traces(&[("n/2000", 10), ("n/1000", 10)])), ["n: 0 1"]);
    assert_eq!(runs(&traces(&[("run_0", 10), ("run_1", 20)])), ["run_0: 0", "run_1: 0"]);
    assert_eq!(
        runs(&traces(&[("11", 10), ("12", 10), ("21", 50), ("22", 50)])),
        ["11: 0 1", "21: 0 1"]
    );
    assert_eq!(runs(&traces(&[("decode", 10), ("prefill", 10)])).len(), 2);
}

#[test]
fn hosts_are_ranks_whatever_their_clocks_say() {
    assert_eq!(runs(&traces(&[("node1/70", 10), ("node2/70", 9000)])), [".: 0 1"]);
    let twice =
        traces(&[("node1/70", 10), ("node2/71", 9000), ("node1/80", 60), ("node2/81", 9050)]);
    assert_eq!(
        files(&twice, &newest(&twice, Need::Timeline)),
        ["node1/80_kernel_trace.csv", "node2/81_kernel_trace.csv"]
    );
    for folders in [["run1", "run2"], ["naive", "tiled"], ["monday/node1", "tuesday/node2"]] {
        let [first, second] = folders.map(|folder| format!("{folder}/70"));
        assert_eq!(runs(&traces(&[(&first, 10), (&second, 90)])).len(), 2, "{folders:?}");
    }
    let other_day = traces(&[("node1/70", 10), ("node2/70", 9000)]);
    make_older(&other_day, "node2/70_kernel_trace.csv", 24);
    assert_eq!(runs(&other_day), ["node2: 0", "node1: 0"]);
}

#[test]
fn stated_ranks_are_one_job_until_a_rank_repeats() {
    assert_eq!(runs(&traces(&[("rank0", 10), ("rank2", 9000)])), [".: 0 2"]);
    assert_eq!(runs(&traces(&[("0/out", 10), ("1/out", 9000)])), [".: 0 1"]);
    assert_eq!(runs(&traces(&[("1/out", 10), ("2/out", 9000)])).len(), 2);
    let folders =
        [("a/rank0", 10), ("a/rank1", 10), ("a/rank2", 10), ("b/rank0", 90), ("b/rank1", 90)];
    assert_eq!(runs(&traces(&folders)), ["a: 0 1 2", "b: 0 1"]);
    let names = [("x_rank0", 10), ("x_rank1", 700), ("y_rank0", 90), ("y_rank1", 90)];
    assert_eq!(runs(&traces(&names)), ["x_rank0: 0 1", "y_rank0: 0 1"]);
    let pids = [("rank0/71", 10), ("rank1/72", 10), ("rank0/81", 90), ("rank1/82", 90)];
    assert_eq!(runs(&traces(&pids)), ["rank0/71: 0 1", "rank0/81: 0 1"]);
}

#[test]
fn pytorch_states_its_rank_and_its_job_at_either_end() {
    let (before, after) =
        (|rank, size| rank_of(rank, size) + ",", |rank, size| format!(",{}", rank_of(rank, size)));
    let job = folder(&[
        ("a.json", pytorch("", 71, 10, &after(1, 2))),
        ("b.json", pytorch(&before(0, 2), 72, 10, "")),
        // The same process was profiled again a little later.
        ("b_again.json", pytorch(&before(0, 2), 72, 40, "")),
        ("stale.json", pytorch(&before(3, 4), 60, 1, "")),
    ]);
    assert_eq!(runs(&job), ["stale: 3", "b: 0 1"]);
    assert_eq!(files(&job, &newest(&job, Need::Timeline)), ["b.json", "b_again.json", "a.json"]);
}

#[test]
fn passes_are_one_run_and_give_each_dispatch_once() {
    let pass = |name, counter, second| (name, counters("k", counter, 1, second));
    let passes = folder(&[
        pass("pmc_1/n/71_counter_collection.csv", "A", 10),
        pass("pmc_2/n/72_counter_collection.csv", "B", 20),
    ]);
    assert_eq!(runs(&passes), [".: 0 x2"]);
    let (trace, mut seen) = (newest(&passes, Need::Timeline).trace(), Vec::new());
    let scanned = trace.scan(Wants::ALL, &Progress::default(), |batch| {
        let name = |value: &gfxprof_model::CounterValue| {
            trace.dictionary.counters[value.counter].name.clone()
        };
        seen.extend(batch.dispatches.iter().map(|dispatch| {
            (dispatch.span.start, Vec::from_iter(batch.counter_values.iter().map(name)))
        }));
        Ok(())
    });
    scanned.unwrap();
    assert_eq!(seen, [(10 * SECOND + 1, vec!["A".to_owned(), "B".to_owned()])]);

    let profiled_twice = folder(&[
        pass("pmc_1/n/71_counter_collection.csv", "A", 10),
        pass("pmc_2/n/72_counter_collection.csv", "B", 20),
        pass("pmc_3/n/73_counter_collection.csv", "C", 30),
        pass("pmc_1/n/81_counter_collection.csv", "A", 40),
        pass("pmc_2/n/82_counter_collection.csv", "B", 50),
    ]);
    assert_eq!(runs(&profiled_twice), ["pmc_1/n/71: 0 x3", "pmc_1/n/81: 0 x2"]);
    let two_children = folder(&[
        pass("pmc_1/n/71_counter_collection.csv", "A", 10),
        pass("pmc_1/n/72_counter_collection.csv", "A", 20),
        pass("pmc_2/n/81_counter_collection.csv", "B", 30),
        pass("pmc_2/n/82_counter_collection.csv", "B", 40),
    ]);
    assert_eq!(runs(&two_children), [".: 0 x2"]);
}

#[test]
fn passes_made_by_hand_need_the_same_kernels_and_other_counters() {
    let by_hand = folder(&[
        ("slow_fetch_counter_collection.csv", counters("k", "A", 1, 10)),
        ("fast_fetch_counter_collection.csv", counters("k", "A", 1, 20)),
        ("slow_write_counter_collection.csv", counters("k", "B", 1, 30)),
        ("other_counter_collection.csv", counters("other", "C", 1, 40)),
    ]);
    assert_eq!(runs(&by_hand), ["slow_fetch+slow_write: 0 x2", "fast_fetch: 0", "other: 0"]);
}

#[test]
fn content_decides_which_files_repeat_each_other() {
    let kernel =
        r#"{"ph":"X","cat":"kernel","name":"k","pid":0,"tid":1,"ts":10000000,"dur":333333.333}"#;
    let converted = format!(
        r#"{{"traceEvents":[{{"ph":"M","name":"trace_writer","args":{{"name":"gfxprof"}}}},{kernel}]}}"#
    );
    let same = folder(&[
        ("run_kernel_trace.csv", kernels("k", 10, 0)),
        ("part/out_results.json", converted.clone()),
    ]);
    let run = newest(&same, Need::Timeline);
    assert_eq!((runs(&same).len(), files(&same, &run)), (1, vec!["run_kernel_trace.csv".into()]));
    assert_eq!(run.notices[0].code, NoticeCode::RepeatedProcess);

    // The newer run has the earlier times, as after a reboot.
    let rerun =
        folder(&[("out_kernel_trace.csv", kernels("k", 2, 0)), ("out_results.json", converted)]);
    make_older(&rerun, "out_results.json", 1);
    assert_eq!(runs(&rerun), ["out_results.json: 0", "out_kernel_trace.csv: 0"]);
}

#[test]
fn a_joined_file_hides_only_the_passes_that_it_was_joined_from() {
    let workload = |joined_at| {
        folder(&[
            ("results_pmc_perf_0.csv", counters("k", "A", 1, 10)),
            ("results_pmc_perf_1.csv", counters("k", "B", 1, 20)),
            ("pmc_perf.csv", counters("k", "A", 1, joined_at)),
        ])
    };
    assert_eq!(runs(&workload(15)).len(), 1);
    assert_eq!(runs(&workload(900)), ["results_pmc_perf: 0", "pmc_perf: 0"]);
}

#[test]
fn a_run_is_chosen_by_number_name_or_part_of_it() {
    let folder = traces(&[("a/prefill", 10), ("a/decode", 20), ("b/7001", 30)]);
    let found = Found::open(&folder.path("")).unwrap();
    let chosen = |wanted| {
        found
            .choose(Some(wanted), Need::Timeline)
            .map_or_else(|error| error.to_string(), |run| run.name)
    };
    assert_eq!(
        ["1", "a/decode", "decode", "pre", "7001"].map(chosen),
        ["a/prefill", "a/decode", "a/decode", "a/prefill", "b"]
    );
    assert!(
        chosen("a").starts_with("several runs match")
            && chosen("4").ends_with("1 (a/prefill), 2 (a/decode), 3 (b)")
    );
    let notice = &newest(&folder, Need::Timeline).notices[0].message;
    assert!(
        notice
            .ends_with("the newest, run 3 (b); --run chooses another: 1 (a/prefill), 2 (a/decode)"),
        "{notice}"
    );
}

#[test]
fn what_cannot_be_read_is_named() {
    let job = traces(&[("rank0", 10), ("rank1", 10)]);
    symlink("gone", job.path("rank2_kernel_trace.csv")).unwrap();
    symlink("gone", job.path("pmc_3")).unwrap();
    fs::write(job.path("other.pftrace"), "").unwrap();
    let run = newest(&job, Need::Timeline);
    assert_eq!((describe(&run), run.unreadable.len()), (".: 0 1 2".into(), 1));
    assert_eq!(
        Vec::from_iter(run.notices.iter().map(|notice| notice.code)),
        [NoticeCode::UnreadableInput, NoticeCode::PassedOver]
    );
    assert!(job.error("").contains("rank2_kernel_trace.csv: the link leads nowhere"));
}

#[test]
fn other_files_and_links_to_a_run_add_nothing() {
    let folder = folder(&[
        ("run/10_kernel_trace.csv", kernels("k", 10, 0)),
        ("run/10_kernel_stats.csv", STATS.into()),
        ("run/10_config.json", r#"{"rocprofiler-sdk-tool":[]}"#.into()),
        ("notes.csv", "a,b\n1,2\n".into()),
        ("package.json", "{}".into()),
    ]);
    symlink("run", folder.path("latest")).unwrap();
    let run = newest(&folder, Need::Timeline);
    assert_eq!(
        (files(&folder, &run), run.notices),
        (vec!["run/10_kernel_trace.csv".into()], vec![])
    );
}

#[test]
fn a_prefix_names_one_run_and_a_file_counts_once() {
    let folder = traces(&[("run", 10), ("run_2", 10)]);
    let paths = ["run", "run_", "run_kernel_trace.csv"].map(|name| folder.path(name));
    let found = Found::together(&paths, None, Need::Timeline).unwrap();
    assert_eq!(files(&folder, &found.runs[0]), ["run_kernel_trace.csv"]);
}

#[test]
fn what_is_no_trace_is_refused_with_its_cause() {
    let folder = Folder::of(&[
        ("empty.csv", ""),
        ("x.db", "text"),
        ("a/b_agent_info.csv", "Agent_Type\n"),
        ("c/d.txt", ""),
    ]);
    for (name, cause) in [
        ("empty.csv", "is empty"),
        ("x.db", "not an SQLite database"),
        ("a", "lists agents but no events"),
        ("c", "holds no trace"),
        ("absent", "no such file"),
    ] {
        assert!(folder.error(name).contains(cause), "{name}");
    }
}
