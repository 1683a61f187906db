use gfxprof_base::NoticeCode;
use gfxprof_counters::Mark;
use gfxprof_metrics::Reason;

use crate::fixture::*;

const DRAM: &str = "TCC_EA0_RDREQ_DRAM_sum";
const READS: &str = "TCC_EA0_RDREQ_sum";

#[test]
fn a_ratio_across_passes_is_marked() {
    let analysis = analyze(
        &merged(long(&[(DRAM, &launches(&[&[192.0]])), (READS, &launches(&[&[102.0]]))])),
        "",
    );
    let values = row(&analysis.metrics, "fabric.hbm_read_share");
    assert_eq!(
        (values.main().clone().unwrap().round(), &values.marks[..]),
        (188.0, &[Mark::CrossPass, Mark::AbovePeak][..])
    );
}

#[test]
fn a_rate_has_the_duration_of_its_pass_or_else_the_median() {
    let pass = |duration, values: &[f64]| vec![(1, "k", duration, values.to_vec())];
    let text = long(&[
        ("TCC_EA0_WRREQ_sum", &pass(100, &[200.0])),
        ("TCC_EA0_WRREQ_64B_sum", &pass(200, &[0.0])),
        ("TCC_REQ_sum", &pass(1280, &[10.0])),
    ]);
    let analysis = analyze(&merged(text), "");
    assert_eq!(
        (value(&analysis, "l2.bw"), value(&analysis, "fabric.write_bw")),
        (Ok(1.0), Ok(32.0))
    );
    assert_eq!(analysis.kernels[0].total_ns, Some(200.0));
}

#[test]
fn launches_match_by_kernel_when_their_order_differs() {
    let first = [(1, "a", 9, vec![1.0]), (2, "b", 5, vec![30.0])];
    let second = [(1, "b", 5, vec![40.0]), (2, "a", 9, vec![10.0])];
    let workload = merged(long(&[(DRAM, &first), (READS, &second)]));
    assert_eq!(
        ["-d 1", "-d 2"].map(|filter| value(&analyze(&workload, filter), "fabric.hbm_read_share")),
        [Ok(10.0), Ok(75.0)]
    );
}

#[test]
fn unequal_passes_give_what_they_cover() {
    let pass = |count: usize, value: f64| launches(&vec![&[value][..]; count]);
    let passes = [(DRAM, pass(3, 1.0)), (READS, pass(5, 2.0)), ("TCC_REQ_sum", pass(4, 3.0))];
    let names = ["results_pmc_perf_0.csv", "results_pmc_perf_1.csv", "results_pmc_perf_2.csv"];
    let workload = read(
        &names
            .into_iter()
            .zip(&passes)
            .map(|(name, (counters, pass))| (name, long(&[(counters, pass)])))
            .collect::<Vec<_>>(),
    );
    let analysis = analyze(&workload, "");
    let share = row(&analysis.metrics, "fabric.hbm_read_share");
    assert_eq!((analysis.dispatches(), share.main(), share.covered), (5, &Ok(50.0), 3));
    assert!(share.marks.contains(&Mark::Partial));
    assert!(
        notice(&analysis, NoticeCode::UnmatchedLaunches)
            .ends_with("results_pmc_perf_0.csv has 3; results_pmc_perf_2.csv has 4")
    );

    let fourth = analyze(&workload, "-d 4");
    assert_eq!(
        (value(&fourth, "l2.requests"), value(&fourth, "fabric.hbm_read_share")),
        (Ok(3.0), Err(Reason::NotCovered))
    );
    assert!(
        notice(&fourth, NoticeCode::PartialCoverage).ends_with("results_pmc_perf_0.csv lacks 1")
    );
}

#[test]
fn a_grid_that_differs_between_passes_does_not_multiply_the_calls() {
    let other_grid = long_rows(READS, &launches(&[&[2.0]])).replace(",1024,", ",2048,");
    let analysis = analyze(&merged(long(&[(DRAM, &launches(&[&[1.0]]))]) + &other_grid), "");
    assert_eq!(
        (analysis.kernels[0].calls, value(&analysis, "fabric.hbm_read_share")),
        (1, Err(Reason::NotCovered))
    );
    assert!(notice(&analysis, NoticeCode::UnmatchedLaunches).contains("1 left over"));
}

#[test]
fn processes_of_one_pass_add_their_launches() {
    let file = |value| long(&[(READS, &launches(&[&[value]]))]);
    let workload = read(&[
        ("pmc_1/7_counter_collection.csv", file(10.0)),
        ("pmc_1/8_counter_collection.csv", file(30.0)),
        ("pmc_2/9_counter_collection.csv", long(&[(DRAM, &launches(&[&[1.0], &[2.0]]))])),
    ]);
    assert_eq!((workload.passes.len(), workload.passes[0].launches), (2, 2));
}

#[test]
fn rotated_counters_cover_the_launches_that_had_them() {
    let sets = [DRAM, READS, "TCC_REQ_sum", "TCC_READ_sum"];
    let launch = |id: u64, kernel, turn: u64| {
        long_rows(sets[turn as usize % 4], &[(id, kernel, 100, vec![1.0 + turn as f64])])
    };
    let often = (0..8).map(|turn| launch(turn + 1, "often", turn));
    let workload = merged(
        long(&[])
            + &often.chain((0..2).map(|turn| launch(turn + 9, "rare", turn))).collect::<String>(),
    );

    let often = analyze(&workload, "-k often");
    assert_eq!((often.kernels[0].calls, often.kernels[0].total_ns), (8, Some(800.0)));
    assert_eq!(
        (value(&often, "l2.requests"), row(&often.metrics, "l2.requests").covered),
        (Ok(5.0), 2)
    );
    assert_eq!(value(&often, "fabric.hbm_read_share"), Ok(75.0));
    assert!(notice(&often, NoticeCode::RotatedCounters).starts_with("4 sets"));

    let rare = analyze(&workload, "-k rare");
    assert_eq!(
        (rare.kernels[0].total_ns, value(&rare, "fabric.hbm_read_share")),
        (Some(200.0), Ok(50.0))
    );
    assert_eq!(value(&rare, "l2.requests"), Err(Reason::NotCovered));
}

#[test]
fn a_gate_gets_the_failed_checks_and_no_other_notices() {
    use gfxprof_import::{Found, Need};

    let failed = |waves| {
        let folder = tempfile::tempdir().unwrap();
        let text = wide("SQ_WAVES", &launches(&[&[waves]]));
        std::fs::write(folder.path().join("pmc_perf.csv"), text).unwrap();
        let run = Found::open(folder.path()).unwrap().choose(None, Need::Counters).unwrap();
        let notices = gfxprof_counters::failed_checks(&run, &Default::default()).unwrap();
        Vec::from_iter(notices.into_iter().map(|notice| notice.code))
    };
    assert_eq!([failed(0.0), failed(64.0)], [vec![NoticeCode::ZeroCounters], vec![]]);
}
