use gfxprof_base::NoticeCode;
use gfxprof_metrics::Reason;

use crate::fixture::*;

const L2: &str = "TCC_HIT_sum,TCC_MISS_sum";
const UNNAMED: &str = "SQ_INSTS_LDS,SQ_INST_LEVEL_LDS,SQ_ACCUM_PREV_HIRES";
const NAMED: &str = "SQ_INSTS_LDS,SQ_INST_LEVEL_LDS,SQ_INST_LEVEL_LDS_ACCUM";

fn l2() -> Vec<Launch<'static>> {
    launches(&[&[10.0, 30.0], &[5e9, 15e9]])
}

fn lds() -> Vec<Launch<'static>> {
    launches(&[&[1.0, 0.0, 50.0], &[3.0, 0.0, 350.0]])
}

fn omniperf_1(text: String) -> String {
    let names = [
        ("Dispatch_ID", "Index"),
        ("GPU_ID", "gpu-id"),
        ("Kernel_Name", "KernelName"),
        ("Grid_Size", "grd"),
    ];
    let more =
        [("Workgroup_Size", "wgr"), ("Start_Timestamp", "BeginNs"), ("End_Timestamp", "EndNs")];
    names.iter().chain(&more).fold(text, |text, (new, old)| text.replace(new, old))
}

fn rocprofv3(text: String) -> String {
    text.replace("GPU_ID", "Agent_Id").replace(",2,\"", ",\"Agent 2\",\"")
}

#[test]
fn every_layout_gives_the_same_numbers() {
    let decoy = wide(
        "TCC_HIT_sum,TCC_MISS_sum,SQ_INSTS_LDS,SQ_ACCUM_PREV_HIRES",
        &launches(&[&[10.0, 30.0, 9.0, 9.0], &[5e9, 15e9, 9.0, 9.0]]),
    );
    let stale = wide(L2, &launches(&[&[1.0, 1.0], &[1.0, 1.0]]));
    let mut by_counter: Vec<String> =
        long(&[(L2, &l2()), (NAMED, &lds())]).lines().map(|line| format!("{line}\n")).collect();
    by_counter[1..].sort_by_key(|line| line.split(',').nth(7).unwrap().to_owned());
    let layouts = [
        vec![
            ("pmc_perf.csv", omniperf_1(wide(L2, &l2()))),
            ("SQ_INST_LEVEL_LDS.csv", omniperf_1(wide(UNNAMED, &lds()))),
        ],
        vec![
            ("pmc_perf.csv", decoy),
            ("pmc_perf_0.csv", stale.clone()),
            ("SQ_INST_LEVEL_LDS.csv", wide(UNNAMED, &lds())),
        ],
        vec![
            ("pmc_perf.csv.gz", wide(L2, &l2()).to_lowercase().replace(',', ";")),
            ("SQ_INST_LEVEL_LDS.csv", wide(UNNAMED, &lds())),
        ],
        vec![("pmc_perf.csv", long(&[(L2, &l2()), (NAMED, &lds())]))],
        vec![("pmc_perf.csv", long(&[(L2, &l2()), (UNNAMED, &lds())]).replace('\n', "\r\n"))],
        vec![("pmc_perf.csv", by_counter.concat())],
        vec![
            ("pmc_perf_0.csv", wide(L2, &l2())),
            ("pmc_perf_SQ_INST_LEVEL_LDS.csv", wide(UNNAMED, &lds())),
        ],
        vec![
            ("pmc_perf.csv", stale),
            ("results_pmc_perf_0.csv", long(&[(L2, &l2())])),
            ("results_pmc_perf_1.csv", long(&[(NAMED, &lds())])),
        ],
        vec![
            ("results_pmc_perf_0.csv.gz", long(&[(L2, &l2())])),
            ("results_pmc_perf_SQ_INST_LEVEL_LDS_ACCUM.csv.gz", long(&[(NAMED, &lds())])),
        ],
        vec![
            ("pmc_1/n/7_counter_collection.csv", rocprofv3(long(&[(L2, &l2())]))),
            ("pmc_2/n/9_counter_collection.csv", long(&[(NAMED, &lds())])),
        ],
    ];
    for (number, files) in layouts.iter().enumerate() {
        let workload = read(files);
        let analysis = analyze(&workload, "--gpu-id 2");
        assert_eq!(
            (workload.passes.len(), analysis.dispatches(), analysis.kernels[0].total_ns),
            (2, 2, Some(2000.0)),
            "layout {number}"
        );
        assert_eq!(
            (value(&analysis, "l2.hit_rate"), value(&analysis, "lds.latency")),
            (Ok(25.0), Ok(100.0)),
            "layout {number}"
        );
        assert!(row(&analysis.metrics, "lds.latency").marks.is_empty(), "layout {number}");
    }
}

#[test]
fn large_files_agree_across_chunks_and_layouts() {
    let many: Vec<Launch> = (0..9000)
        .map(|id| (id, ["a", "b", "c"][id as usize % 3], 1000, vec![id as f64, 7.0]))
        .collect();
    for (name, text) in [
        ("pmc_perf.csv", wide(L2, &many)),
        ("pmc_perf.csv.gz", wide(L2, &many)),
        ("pmc_perf.csv", long(&[(L2, &many)])),
    ] {
        let workload = read(&[(name, text)]);
        let request = gfxprof_counters::Request {
            blocks: vec!["l2.hits".into()],
            per_kernel: 2,
            ..request("")
        };
        let analysis = workload.analyze(&request, &Default::default()).unwrap();
        assert_eq!(value(&analysis, "l2.hits"), Ok(4499.5));
        assert_eq!(
            [0, 1].map(|kernel| analysis.per_kernel.get(kernel).unwrap()[0].main().clone()),
            [Ok(4498.5), Ok(4499.5)]
        );
    }
}

#[test]
fn rows_for_each_hardware_instance_add_up() {
    let workload = merged(long(&[("TCC_HIT,TCC_HIT,TCC_MISS", &launches(&[&[1.0, 2.0, 1.0]]))]));
    assert_eq!(value(&analyze(&workload, ""), "l2.hit_rate"), Ok(75.0));
}

#[test]
fn durations_come_from_the_timestamps_file_when_the_counters_have_none() {
    let untimed = "Index,KernelName,grd,wgr,TCC_REQ_sum\n0,k,1024,256,1000\n".to_owned();
    let analysis = analyze(
        &read(&[("pmc_perf.csv", untimed), ("timestamps.csv", wide("", &[(1, "k", 500, vec![])]))]),
        "",
    );
    assert_eq!((analysis.kernels[0].total_ns, value(&analysis, "l2.bw")), (Some(500.0), Ok(256.0)));
}

#[test]
fn rounded_timestamps_leave_counts_and_no_rates() {
    let analysis = analyze(&merged("Dispatch_ID,Kernel_Name,TCC_REQ_sum,Start_Timestamp,End_Timestamp\n0,k,7,8.1097E+14,8.1098E+14\n".into()), "");
    assert_eq!(
        (value(&analysis, "l2.requests"), value(&analysis, "l2.bw")),
        (Ok(7.0), Err(Reason::UnknownDuration))
    );
    assert_eq!(analysis.kernels[0].total_ns, None);
    assert!(notice(&analysis, NoticeCode::UnknownDurations).starts_with("1 of 1"));
}

#[test]
fn a_cut_file_gives_what_it_holds() {
    let text = long(&[(L2, &l2())]);
    let analysis = analyze(&merged(text[..text.len() - 40].to_owned()), "");
    assert_eq!((analysis.dispatches(), row(&analysis.metrics, "l2.hit_rate").covered), (2, 1));
    assert!(notice(&analysis, NoticeCode::FileCut).contains("pmc_perf.csv"));
}

#[test]
fn faults_name_the_file_the_line_and_the_cause() {
    let message = |files: &[(&str, String)]| {
        try_read(files)
            .and_then(|workload| workload.analyze(&request(""), &Default::default()))
            .unwrap_err()
            .to_string()
    };
    for (text, line) in [(wide(L2, &l2()), 3), (long(&[(L2, &l2())]), 5)] {
        let analysis = analyze(&merged(text.replace("15000000000", "oops")), "");
        let message = notice(&analysis, NoticeCode::RecordSkipped);
        assert!(
            message.contains(&format!("pmc_perf.csv, line {line}: ")) && message.contains("\"oops"),
            "{message}"
        );
    }
    let only_row = wide(L2, &l2()[..1]).replace(",1024,", ",oops,");
    assert!(message(&[("pmc_perf.csv", only_row)]).contains("line 2: Grid_Size \"oops\""));
    assert!(message(&[]).contains("no counter files"));
    assert!(message(&[("pmc_perf.csv", wide(L2, &[]))]).contains("hold no dispatches"));
}
