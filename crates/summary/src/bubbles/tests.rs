use gfxprof_model::{Batch, Dictionary, Dispatch, Kernel, Process, Span};
use gfxprof_report::{Format, Report, TextStyle, render};
use serde_json::to_value;

use super::*;

/// Correlation id, start and end.
type Row = (u64, u64, u64);

fn collect(rows: &[Row], order: impl FnOnce(&mut [Dispatch]), skipped_id: u64) -> Bubbles {
    let dictionary = Dictionary::default();
    let process = dictionary.processes.intern((0, String::new()), Process::default);
    let (name, queue) = (dictionary.name("k"), dictionary.queue(process, 0));
    let kernel = dictionary.kernels.intern((process, 0, name), Kernel::default);
    let dispatches = rows.iter().zip(1..).map(|(&(correlation, start, end), id)| {
        let span = Span { start, end };
        Dispatch { span, id, correlation, process, kernel, queue, ..Dispatch::default() }
    });
    let mut batch = Batch { dispatches: dispatches.collect(), ..Batch::default() };
    order(&mut batch.dispatches);
    let mut collector = BubbleCollector::new(Expectations::default());
    collector.push_selected(&batch, &dictionary, |dispatch| dispatch.id != skipped_id).unwrap();
    collector.finish(&dictionary).unwrap()
}

fn bubbles(rows: &[Row]) -> Bubbles {
    collect(rows, |_| {}, 0)
}

/// Kernels of 1 us. `gap` is given the position in the launch and in the trace.
fn graph(kernels: u64, launches: u64, mut gap: impl FnMut(u64, u64) -> i64) -> Vec<Row> {
    let mut end = 1_000_000u64;
    let rows = (0..kernels * launches).map(|ordinal| {
        let start = end.saturating_add_signed(gap(ordinal % kernels, ordinal));
        end = start + 1_000;
        (1 + ordinal / kernels, start, end)
    });
    rows.collect()
}

fn period(kernels: u64, mut stalls: impl FnMut(u64, u64) -> bool) -> Option<(u64, Scope)> {
    let rows = graph(kernels, 40, |at, ordinal| if stalls(at, ordinal) { 80_000 } else { 2_000 });
    bubbles(&rows).period.map(|period| (period.dispatches, period.scope))
}

#[test]
fn only_time_inside_a_launch_counts() {
    let found = bubbles(&[
        (1, 0, 10),
        (1, 15, 20),
        (1, 18, 30),
        (2, 900, 910),
        (0, 950, 960),
        (0, 990, 999),
    ]);
    assert_eq!((found.dispatches, found.launches, found.graph_launches), (6, 2, 1));
    assert_eq!((found.gaps.count, found.gaps.min_ns, found.gaps.max_ns), (2, Some(-2), Some(5)));
    assert_eq!(found.time_lost, TimeLost { launch_ns: 30, idle_ns: 5, above_typical_ns: 0 });
    assert!(found.passed, "a format without queue or kernel ids is not at fault");
}

#[test]
fn time_that_another_branch_covers_is_not_idle() {
    let found = bubbles(&[(1, 0, 500_000), (1, 1_000, 2_000), (1, 503_000, 504_000)]);
    assert_eq!((found.gaps.max_ns, found.consecutive_gaps.max_ns), (Some(3_000), Some(501_000)));
    assert_eq!((found.worst_gaps[0].before.dispatch_id, found.time_lost.idle_ns), (1, 3_000));
    assert!(found.passed);
}

#[test]
fn an_unselected_kernel_covers_time_but_hides_no_stall() {
    let found = collect(&[(1, 0, 10), (1, 110, 900_000), (1, 900_005, 900_010)], |_| {}, 2);
    assert_eq!((found.dispatches, found.gaps.count, found.gaps.max_ns), (2, 1, Some(105)));
}

#[test]
fn a_kernel_that_never_ended_fails_and_leaves_no_gap() {
    let found = bubbles(&[(1, 100, 110), (1, 120, 0), (1, 900_000, 900_010)]);
    assert_eq!((found.gaps.count, found.gaps.max_ns, found.passed), (1, Some(10), false));
}

#[test]
fn the_limit_allows_one_long_gap_in_a_thousand() {
    let passes = |long: u64, length: i64| {
        let gap = |at, _| if (1..=long).contains(&at) { length } else { 2_000 };
        bubbles(&graph(5_101, 1, gap)).passed
    };
    assert_eq!([passes(5, 50_001), passes(6, 50_001), passes(6, 50_000)], [true, false, true]);
}

#[test]
fn percentiles_are_exact_in_any_order() {
    let mut random = fastrand::Rng::with_seed(1);
    let rows =
        graph(
            97,
            31,
            |_, _| if random.bool() { random.i64(-900..3_000) } else { random.i64(0..400_000) },
        );
    let pairs = rows.windows(2).filter(|pair| pair[0].0 == pair[1].0);
    let mut gaps: Vec<i64> = pairs.map(|pair| pair[1].1 as i64 - pair[0].2 as i64).collect();
    gaps.sort();
    let at = |p: f64| gaps[(gaps.len() as f64 * p) as usize];
    let (ordered, shuffled) = (bubbles(&rows), collect(&rows, |all| random.shuffle(all), 0));
    for found in [&ordered, &shuffled] {
        assert_eq!(
            [found.gaps.p50_ns, found.gaps.p95_ns, found.gaps.p99_9_ns],
            [0.5, 0.95, 0.999].map(|p| Some(at(p)))
        );
        assert_eq!(found.gaps, found.consecutive_gaps);
        let above = |floor: i64| gaps.iter().map(|gap| (gap - floor).max(0) as u64).sum::<u64>();
        assert_eq!(found.time_lost.idle_ns, above(0));
        assert_eq!(found.time_lost.above_typical_ns, above(at(0.5)));
        assert_eq!(found.histogram.iter().map(|bucket| bucket.count).sum::<u64>(), 96 * 31);
    }
    assert_eq!((ordered.worst_gaps, ordered.checks), (shuffled.worst_gaps, shuffled.checks));
}

#[test]
fn periods_are_found_within_and_across_launches() {
    for (kernels, every) in [(256, 64), (500, 64), (150, 64), (256, 2), (300, 37)] {
        assert_eq!(period(kernels, |at, _| at % every == 0), Some((every, Scope::WithinLaunch)));
    }
    for every in [100, 1_000] {
        let found = period(256, |_, ordinal| ordinal % every == 7);
        assert_eq!(found, Some((every, Scope::AcrossLaunches)));
    }
    let two_slow_nodes = period(256, |at, _| at == 10 || at == 200);
    assert_eq!(two_slow_nodes, Some((256, Scope::AcrossLaunches)));
}

#[test]
fn noise_neither_hides_a_period_nor_makes_one() {
    let mut random = fastrand::Rng::with_seed(2);
    let noisy = |at, _| random.f64() < if at % 64 == 0 { 0.85 } else { 0.008 };
    assert_eq!(period(500, noisy), Some((64, Scope::WithinLaunch)));
    for chance in [0.001, 0.02, 0.5, 1.0] {
        assert_eq!(period(256, |_, _| random.f64() < chance), None, "{chance}");
    }
}

/// A run of one launch with one gap.
fn run(name: &str, gap: u64) -> (String, Bubbles) {
    (name.into(), bubbles(&[(1, 10, 20), (1, 20 + gap, 30 + gap)]))
}

fn rendered(report: &impl Report, format: Format) -> String {
    let mut out = Vec::new();
    render(&mut out, report, format, &TextStyle::default()).unwrap();
    String::from_utf8(out).unwrap()
}

#[test]
fn one_run_is_reported_without_its_name() {
    let runs = [run("only", 5)];
    for format in [Format::Text, Format::Csv, Format::Json, Format::Junit] {
        let alone = rendered(&BubbleReport(&runs[0].1), format);
        assert_eq!(rendered(&BubbleRuns(&runs), format), alone);
    }
}

#[test]
fn the_json_of_several_runs_is_the_first_failure_or_else_the_last() {
    let longest = |runs: &[(String, Bubbles)]| {
        let json = to_value(BubbleRuns(runs).json()).unwrap();
        assert_eq!(json["runs"][0]["name"], "a");
        assert_eq!(json["runs"][0]["gaps"]["max_ns"], 5);
        (json["gaps"]["max_ns"].as_u64(), json["passed"].as_bool())
    };
    assert_eq!(longest(&[run("a", 5), run("b", 7)]), (Some(7), Some(true)));
    let failing = [run("a", 5), run("b", 60_000), run("c", 70_000), run("d", 7)];
    assert_eq!(longest(&failing), (Some(60_000), Some(false)));
}

#[test]
fn each_run_has_its_own_part_row_and_suite() {
    let runs = [run("a", 60_000), run("b", 7)];
    let report = BubbleRuns(&runs);
    let text = rendered(&report, Format::Text);
    assert!(text.contains("Run a: Checks: FAILED\n") && text.contains("Run b: Checks: passed\n"));
    assert!(text.ends_with("Runs\na  FAILED\nb  passed\n"), "{text}");
    let csv = rendered(&report, Format::Csv);
    assert!(csv.starts_with("run,dispatches,launches,gaps,min_ns,"), "{csv}");
    assert!(csv.ends_with("\nb,2,1,1,7,7,7,7,7,7,7,7,0,,true\n"), "{csv}");
    let suites = Vec::from_iter(report.suites().into_iter().map(|suite| suite.name));
    assert_eq!(suites, ["gfxprof.bubbles (run a)", "gfxprof.bubbles (run b)"]);
}
