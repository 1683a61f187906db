//! Counter files whose recorder made a mistake. All are synthetic.

use std::fmt::Write;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::run_in;

const MI300X: &str = "gpu_model,gpu_arch,cu_per_gpu,max_sclk,max_mclk,num_xcd,compute_partition\n\
                      MI300X,gfx942,304,2100,1300,8,SPX\n";
const LAUNCH: &str = "Dispatch_ID,Kernel_Name,Start_Timestamp,End_Timestamp";

/// A workload of these files, on an MI300X unless they have a `sysinfo.csv`.
fn workload(files: &[(&str, String)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [("sysinfo.csv", MI300X.to_owned())].iter().chain(files) {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

fn report_on(folder: &TempDir, blocks: &[&str]) -> Value {
    let arguments = [&["analyze", "-p", ".", "-f", "json", "-b", "0"], blocks].concat();
    run_in(folder.path(), &arguments).json()
}

fn analyze(files: &[(&str, String)]) -> Value {
    report_on(&workload(files), &["counters"])
}

/// A wide file. Its rows start with the columns of [`LAUNCH`].
fn wide(counters: &str, rows: &[&str]) -> String {
    format!("{LAUNCH},{counters}\n{}\n", rows.join("\n"))
}

fn list<'a>(report: &'a Value, key: &str) -> impl Iterator<Item = &'a Value> {
    report[key].as_array().unwrap().iter()
}

/// Each kernel's name and total time, in order.
fn times(report: &Value) -> Value {
    list(report, "kernels").map(|kernel| json!([kernel["name"], kernel["total_ns"]])).collect()
}

fn metric<'a>(report: &'a Value, id: &str) -> &'a Value {
    list(report, "metrics").find(|metric| metric["id"] == id).unwrap()
}

fn average<'a>(report: &'a Value, counter: &str) -> &'a Value {
    &metric(report, &format!("counters.{counter}"))["values"]["Avg"]
}

fn codes(report: &Value) -> Vec<&str> {
    list(report, "notices").map(|notice| notice["code"].as_str().unwrap()).collect()
}

fn notice<'a>(report: &'a Value, code: &str) -> &'a str {
    let notice = list(report, "notices").find(|notice| notice["code"] == code);
    notice.unwrap_or_else(|| panic!("{}", report["notices"]))["message"].as_str().unwrap()
}

fn pasted() -> String {
    let rows = [
        "0,setup,1000000,5000000,67200000",
        "3,attention,5005000,5015000,268800000",
        "4,attention,5020000,5030000,268800000",
    ];
    wide("GRBM_GUI_ACTIVE", &rows)
}

#[test]
fn pasted_times_go_back_to_their_own_dispatches() {
    for (third, fourth) in [(3, 4), (13, 14)] {
        let timestamps = format!(
            "{LAUNCH}\n0,setup,1000000,5000000\n1,fill,5005000,5015000\n2,fill,5020000,5030000\n\
             {third},attention,6000000,22000000\n{fourth},attention,23000000,39000000\n"
        );
        let report = analyze(&[("pmc_perf.csv", pasted()), ("timestamps.csv", timestamps)]);
        assert_eq!(times(&report), json!([["attention", 32_000_000], ["setup", 4_000_000]]));
        assert_eq!(codes(&report), ["time-corrected"]);
        assert!(notice(&report, "time-corrected").starts_with("2 of 3 dispatches"));
    }
}

#[test]
fn a_duration_that_its_cycles_refute_is_absent() {
    let report = analyze(&[("pmc_perf.csv", pasted())]);
    assert_eq!(times(&report), json!([["setup", 4_000_000], ["attention", null]]));
    let message = notice(&report, "impossible-time");
    assert!(
        message.ends_with("reads 10.0 us, but its cycles take at least 16,000.0 us"),
        "{message}"
    );

    let idle = wide("GRBM_GUI_ACTIVE", &["0,idle,1000,9000001000,168000"]);
    assert_eq!(times(&analyze(&[("pmc_perf.csv", idle)])), json!([["idle", null]]));
}

#[test]
fn a_short_kernel_may_have_the_cycles_of_the_counting_around_it() {
    let report = analyze(&[("pmc_perf.csv", wide("GRBM_GUI_ACTIVE", &["0,k,1000,2500,3000000"]))]);
    assert_eq!((times(&report), codes(&report)), (json!([["k", 1500]]), vec![]));
}

#[test]
fn other_passes_decide_between_a_duration_and_its_cycles() {
    let passes = |first: &str, second: &str| {
        analyze(&[
            ("pmc_perf_0.csv", wide("GRBM_GUI_ACTIVE", &[first])),
            ("pmc_perf_1.csv", wide("SQ_WAVES", &[second])),
        ])
    };
    let report = passes("0,k,1000,11000,268800000", "0,k,50000000,66000000,64");
    assert_eq!(
        (times(&report), codes(&report)),
        (json!([["k", 16_000_000]]), vec!["time-corrected"])
    );

    let report = passes("0,k,1000,11000,268800000", "0,k,50000000,50010100,64");
    assert_eq!(times(&report), json!([["k", 10_050]]));
    assert_eq!(average(&report, "GRBM_GUI_ACTIVE"), &Value::Null);

    // The second pass has no cycles, and contradicts one that fits its own.
    let report = passes("0,k,1000,11000,168000", "0,k,50000000,950000000,64");
    assert_eq!((times(&report), codes(&report)), (json!([["k", 10_000]]), vec!["time-corrected"]));
}

#[test]
fn a_kernel_cannot_outlast_its_dispatch() {
    let rows = [
        "0,warm_up,30000000000,50000100000,64,50000000000,50000105000",
        "1,solve,50000210000,50001110000,64,50000200000,50001115000",
        "2,replayed,90000000000,90000500000,64,50002000000,50002100000",
    ];
    let report = analyze(&[("pmc_perf.csv", wide("SQ_WAVES,DispatchNs,CompleteNs", &rows))]);
    assert_eq!(
        times(&report),
        json!([["solve", 900_000], ["replayed", 500_000], ["warm_up", null]])
    );
    assert_eq!(codes(&report), ["impossible-time"]);
}

#[test]
fn no_limiter_or_finding_rests_on_many_times_the_peak() {
    let counters = "Grid_Size,Workgroup_Size,GRBM_GUI_ACTIVE,SQ_ACTIVE_INST_VALU";
    let report =
        analyze(&[("pmc_perf.csv", wide(counters, &["0,k,1000,2000,256,256,16800,70224000"]))]);
    assert_eq!(report["kernels"][0]["limiter"], "unknown");
    assert!(
        report["kernels"][0]["limiter_reason"].as_str().unwrap().starts_with("many times its peak")
    );
    assert_eq!(report["findings"], json!([]));
}

#[test]
fn zeros_where_a_kernel_has_waves_are_not_counted() {
    let counters = "SQ_WAVES,SQ_INSTS_LDS,TCC_MISS_sum,GRBM_GUI_ACTIVE";
    let of_rows = |rows: &[&str]| analyze(&[("pmc_perf.csv", wide(counters, rows))]);
    let averages = |report: &Value| -> Value {
        counters.split(',').map(|counter| average(report, counter).clone()).collect()
    };

    let nothing = of_rows(&["0,k,1000,2000,0,0,0,0"]);
    assert_eq!(averages(&nothing), json!([null, null, null, null]));
    assert!(metric(&nothing, "counters.SQ_WAVES")["missing"].to_string().contains("not counted"));
    assert!(
        notice(&nothing, "zero-counters").starts_with("GRBM_GUI_ACTIVE, SQ_WAVES read 0 in 1 of 1")
    );

    assert_eq!(averages(&of_rows(&["0,k,1000,2000,0,0,0,9000"])), json!([null, null, 0, 9000]));

    let some = of_rows(&["0,k,1000,2000,0,0,0,9000", "1,k,3000,4000,64,0,0,9000"]);
    assert_eq!(averages(&some), json!([64, 0, 0, 9000]));
    assert_eq!(metric(&some, "counters.SQ_WAVES")["marks"], json!(["partial"]));
}

#[test]
fn a_pass_that_counted_is_read_before_one_that_did_not() {
    let report = analyze(&[
        ("pmc_perf_0.csv", wide("SQ_WAVES,TCC_HIT_sum", &["0,k,1000,2000,0,5"])),
        ("pmc_perf_1.csv", wide("SQ_WAVES", &["0,k,5000,6000,64"])),
    ]);
    assert_eq!(average(&report, "SQ_WAVES"), 64);
}

#[test]
fn one_kernel_may_have_no_vector_instructions_but_not_all_of_several() {
    let valu = |rows: &[&str]| {
        let report = analyze(&[("pmc_perf.csv", wide("SQ_WAVES,SQ_INSTS_VALU", rows))]);
        average(&report, "SQ_INSTS_VALU").clone()
    };
    assert_eq!(valu(&["0,empty,1000,2000,1,0"]), 0);
    assert_eq!(valu(&["0,empty,1000,2000,1,0", "1,k,3000,4000,1,8"]), 4);
    assert_eq!(valu(&["0,fill,1000,2000,1,0", "1,k,3000,4000,1,0"]), Value::Null);
}

#[test]
fn one_dispatch_above_the_peak_does_not_put_the_average_there() {
    let rows = ["0,long,1000000,2000000,16800000,127680000", "1,tiny,3000000,3001000,16800,702240"];
    let folder = workload(&[("pmc_perf.csv", wide("GRBM_GUI_ACTIVE,SQ_ACTIVE_INST_VALU", &rows))]);
    let report = report_on(&folder, &["sol.valu_util"]);
    assert_eq!(metric(&report, "sol.valu_util")["marks"], json!(["dispatch-above-peak"]));
    let text = |kernel| {
        run_in(folder.path(), &["analyze", "-p", ".", "-b", "sol.valu_util", "-k", kernel]).text()
    };
    let (both, tiny) = (text("*"), text("tiny"));
    assert!(
        both.contains("20.09+") && both.contains("one dispatch is above the peak, at 110"),
        "{both}"
    );
    assert!(tiny.contains("110.00!") && !tiny.contains("gfx950"), "{tiny}");
}

#[test]
fn registers_on_gfx950_are_doubled_where_they_were_halved() {
    for (arch, release, registers, by_agent, expected) in [
        ("gfx950", "", "28,0", false, 56),
        ("gfx950", "7.2.0-43", "32,0", false, 64),
        ("gfx950", "7.2.0-43", "32,0", true, 32),
        ("gfx950", "7.2.0-43", "28,4", false, 28),
        ("gfx950", "7.14.0", "32,0", false, 32),
        ("gfx950", "", "32,0", false, 32),
        ("gfx942", "7.2.0-43", "28,0", false, 28),
    ] {
        let row = format!("0,k,1000,2000,{registers},64");
        let folder = workload(&[
            ("sysinfo.csv", format!("gpu_arch,cu_per_gpu,rocm_version\n{arch},256,{release}\n")),
            ("pmc_perf.csv", wide("Arch_VGPR,Accum_VGPR,SQ_WAVES", &[&row])),
            ("passes.json", json!({ "passes": [{ "by_agent": by_agent }] }).to_string()),
        ]);
        let report = report_on(&folder, &["wavefront.vgprs"]);
        let vgprs = &metric(&report, "wavefront.vgprs")["values"]["Avg"];
        assert_eq!(vgprs, expected, "{arch} {release} {registers} {by_agent}");
    }
}

#[test]
fn rocprof_rows_may_lack_two_columns_of_their_header() {
    let text = "Index,KernelName,gpu-id,grd,wgr,wave_size,sig,obj,SQ_WAVES,DispatchNs,BeginNs,EndNs,CompleteNs\n\n\
                0,\"gemm.kd\",2,4096,256,64,64.0,0,1000000,1004000,0\n";
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("results_0.csv"), text).unwrap();
    let report = report_on(&folder, &["counters"]);
    assert_eq!(
        (times(&report), average(&report, "SQ_WAVES")),
        (json!([["gemm.kd", 4000]]), &json!(64))
    );
}

#[test]
fn remarks_are_no_counters() {
    let rows = ["0,k,1000,2000,,64,,50.5", "1,k,3000,4000,\"slow, why?\",32,,49.5"];
    let report = analyze(&[("pmc_perf.csv", wide("Remarks,SQ_WAVES,To do,L2CacheHit", &rows))]);
    let ids = Vec::from_iter(list(&report, "metrics").map(|metric| &metric["id"]));
    assert_eq!(ids, ["counters.L2CacheHit", "counters.SQ_WAVES"]);
    assert_eq!((average(&report, "SQ_WAVES"), codes(&report)), (&json!(48), vec![]));
}

#[test]
fn a_bad_row_or_value_costs_only_itself() {
    let rows = [
        "0,k,1000,2000,10",
        "1,k,3000",
        "x,k,5000,6000,99",
        "3,k,7000,8000,?",
        "4,k,9000,10000,30",
    ];
    let report = analyze(&[("pmc_perf.csv", wide("SQ_WAVES", &rows))]);
    assert_eq!((times(&report), average(&report, "SQ_WAVES")), (json!([["k", 3000]]), &json!(20)));
    assert_eq!(codes(&report), ["record-skipped"; 2]);
    assert!(notice(&report, "record-skipped").contains("line 3: the row has 3 fields"));

    let rows = [
        "0,k,1000,2000,SQ_WAVES,10",
        "0,k,10",
        "1,k,3000,4000,SQ_WAVES,30",
        "1,k,3000,4000,SQ_INSTS,7",
    ];
    let report = analyze(&[("pmc_perf.csv", wide("Counter_Name,Counter_Value", &rows))]);
    assert_eq!([average(&report, "SQ_WAVES"), average(&report, "SQ_INSTS")], [20, 7]);
    assert_eq!((list(&report, "passes").count(), codes(&report)), (1, vec!["record-skipped"]));
}

#[test]
fn pasted_times_alone_are_no_dispatch_and_a_dispatch_may_lack_its_name() {
    let report =
        analyze(&[("pmc_perf.csv", wide("SQ_WAVES", &["0,,1000,2000,64", ",,3000,4000,"]))]);
    assert_eq!((times(&report), codes(&report)), (json!([["unnamed kernel", 1000]]), vec![]));
}

#[test]
fn a_long_file_gives_the_same_in_any_order() {
    let mut rows = Vec::new();
    for (pass, id) in (0..3).flat_map(|pass| (0..400).map(move |id| (pass, id))) {
        let start = 1000 + 10_000 * (400 * pass + id);
        let own = (0..3).map(|counter| format!("TCP_EVENT_{}", 3 * pass + counter));
        for name in own.chain(["SQ_WAVES".to_owned()]) {
            let value = 1 + rows.len() * 7919 % 101;
            rows.push((value, name, format!("{id},k{},{start},{}", id % 2, start + 500 + id)));
        }
    }
    let read = |rows: &[(usize, String, String)]| {
        let lines = rows.iter().map(|(value, name, launch)| format!("{launch},{name},{value}\n"));
        let text = format!("{LAUNCH},Counter_Name,Counter_Value\n{}", String::from_iter(lines));
        let report = analyze(&[("pmc_perf.csv", text)]);
        ["passes", "kernels", "metrics", "notices"].map(|key| report[key].clone())
    };
    let recorded = read(&rows);
    assert_eq!(recorded[0].as_array().unwrap().len(), 3);
    rows.sort();
    assert_eq!(read(&rows), recorded);
    rows.sort_by(|left, right| left.1.cmp(&right.1));
    assert_eq!(read(&rows), recorded);
}

#[test]
fn thousands_of_sets_of_counters_are_one_pass() {
    let mut text = format!("{LAUNCH},Counter_Name,Counter_Value\n");
    for id in 1..=3000 {
        for bit in (0..13).filter(|bit| (id | 1 << 12) >> bit & 1 == 1) {
            writeln!(text, "{id},k,{id}000,{id}500,TCP_EVENT_{bit},{bit}").unwrap();
        }
    }
    let report = analyze(&[("pmc_perf.csv", text)]);
    assert_eq!((list(&report, "passes").count(), times(&report)), (1, json!([["k", 1_500_000]])));
    assert_eq!(average(&report, "TCP_EVENT_5"), 5);
    assert_eq!(metric(&report, "counters.TCP_EVENT_0")["covered"], 1500);
}

#[test]
fn a_pipe_that_is_found_by_its_name_is_not_opened() {
    let folder = workload(&[("pmc_perf.csv", wide("SQ_WAVES", &["0,k,1000,2000,64"]))]);
    let pipes = ["roofline.csv", "timestamps.csv", "passes.json", "panel.yaml"];
    let made = std::process::Command::new("mkfifo").args(pipes).current_dir(&folder).status();
    assert!(made.unwrap().success());
    let report = report_on(&folder, &["counters"]);
    assert_eq!(average(&report, "SQ_WAVES"), 64);
    assert!(report["notices"].to_string().contains("roofline.csv: is not a regular file"));
    let error = run_in(folder.path(), &["analyze", "-p", ".", "--config-dir", "."]).failure(1);
    assert!(error.contains("panel.yaml: is not a regular file"), "{error}");
}
