//! What users of other profilers have run into. All data here is synthetic.

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::hostile::{SYSINFO, folder_of, inputs, run};

/// A workload in `.` whose rows are a dispatch id, a GPU, a kernel, a start, an end and the counters.
fn workload(sysinfo: &str, counters: &str, rows: &str, roofline: &str) -> TempDir {
    let header = "Dispatch_ID,GPU_ID,Kernel_Name,Start_Timestamp,End_Timestamp";
    let table = format!("{header},{counters}\n{rows}\n");
    let files = [("sysinfo.csv", sysinfo), ("pmc_perf.csv", &table), ("roofline.csv", roofline)];
    folder_of(&files[..if roofline.is_empty() { 2 } else { 3 }])
}

fn analyze(folder: &TempDir, words: &str) -> Value {
    run(folder, &format!("analyze -p . -f json {words}")).json()
}

fn named<'a>(list: &'a Value, key: &str, name: &str) -> &'a Value {
    let found = list.as_array().unwrap().iter().find(|item| item[key] == name);
    found.unwrap_or_else(|| panic!("no {name} in {list}"))
}

#[test]
fn matrix_utilization_agrees_with_the_rate_by_the_clock() {
    // For 1 ms, 46% of the 2,048 operations that each of 304 CUs can do in a cycle, four SIMDs to a CU.
    let busy_share = 0.46 * 304.0 * 2.1e6;
    let row = format!(
        "1,0,gemm,1000,1001000,{},{},{}",
        busy_share * 2048.0 / 512.0,
        busy_share * 4.0,
        8.0 * 2.1e6
    );
    let counters = "SQ_INSTS_VALU_MFMA_MOPS_F16,SQ_VALU_MFMA_BUSY_CYCLES,GRBM_GUI_ACTIVE";
    let metrics = &analyze(&workload(SYSINFO, counters, &row, ""), "-b 2")["metrics"];
    for name in ["MFMA FLOPs (F16)", "MFMA Utilization"] {
        let percent = named(metrics, "name", name)["values"]["Pct of Peak"].as_f64();
        assert_eq!(percent.map(f64::round), Some(46.0), "{name}");
    }
}

#[test]
fn the_average_count_is_per_dispatch() {
    let folder = workload(SYSINFO, "TCC_REQ_sum", "1,0,k,1,2,10\n2,0,k,3,4,20\n3,0,k,5,6,30", "");
    let values = &analyze(&folder, "-b l2.requests")["metrics"][0]["values"];
    assert_eq!(["Min", "Avg", "Max"].map(|column| values[column].clone()), [10, 20, 30]);
}

#[test]
fn a_measured_roof_above_the_data_sheet_shows_both_and_why() {
    let mi300a = "gpu_arch,gpu_model,cu_per_gpu,num_xcd,max_sclk,max_mclk\ngfx942,MI300A_A1,228,6,2100,1300\n";
    let folder =
        workload(mi300a, "SQ_WAVES", "1,8,k,1,2,1", "device,HBMBw,FP64Flops\n0,4000,81000\n");
    let report = analyze(&folder, "-b 0");
    let roof = named(&report["roofline"]["ceilings"], "name", "VALU FP64");
    assert_eq!((&roof["value"], &roof["origin"]), (&json!(81000.0), &json!("measured")));
    assert_eq!(roof["data_sheet"].as_f64().unwrap().round(), 61286.0);
    assert!(roof["note"].is_string(), "{roof}");
}

/// The example with every counter that starts with one of `prefixes` set to 0.
fn example_without(prefixes: &[&str]) -> TempDir {
    let read = |name| std::fs::read(format!("{}/{name}", crate::support::EXAMPLE)).unwrap();
    let counters = read("pmc_perf.csv");
    let (mut reader, mut writer) =
        (csv::Reader::from_reader(&counters[..]), csv::Writer::from_writer(Vec::new()));
    let header = reader.headers().unwrap().clone();
    writer.write_record(&header).unwrap();
    for row in reader.records().map(Result::unwrap) {
        let zeroed = |name: &str| prefixes.iter().any(|prefix| name.starts_with(prefix));
        writer
            .write_record(
                header.iter().zip(&row).map(|(name, cell)| if zeroed(name) { "0" } else { cell }),
            )
            .unwrap();
    }
    folder_of(&[
        ("pmc_perf.csv", writer.into_inner().unwrap()),
        ("sysinfo.csv", read("sysinfo.csv")),
    ])
}

#[test]
fn a_kernel_without_cache_traffic_has_no_intensity_there() {
    let folder = example_without(&["TCP_", "TCC_"]);
    let report = analyze(&folder, "-k gemm -b 4.2");
    let intensity = &report["metrics"][1];
    assert!(
        intensity["values"]["Avg"].is_null() && intensity["missing"].is_string(),
        "{intensity}"
    );
    let points = report["roofline"]["kernels"][0]["points"].as_array().unwrap();
    assert!(!points.is_empty() && points.iter().all(|point| point["level"] == "LDS"), "{points:?}");
    assert!(!run(&folder, "analyze -p . -b 4").text().contains("NaN"));
}

#[test]
fn integer_work_is_on_the_roofline() {
    let folder = example_without(&[
        "SQ_INSTS_VALU_ADD",
        "SQ_INSTS_VALU_MUL",
        "SQ_INSTS_VALU_FMA",
        "SQ_INSTS_VALU_TRANS",
        "SQ_INSTS_VALU_MFMA",
    ]);
    let report = analyze(&folder, "-k 0 -b 0");
    let kernel = &report["roofline"]["kernels"][0];
    assert_eq!(
        (&kernel["main_ceiling"], &kernel["points"][0]["data_type"]),
        (&json!("VALU I32"), &json!("INT"))
    );
    assert!(run(&folder, "analyze -p . -k 0 -f svg").text().contains("VALU I32"));
}

#[test]
fn a_rank_is_the_same_kernel_in_every_format() {
    let often = [(&b"often"[..], ["1000", "2001000", "1"]); 10];
    let folder = inputs(&[&[(&b"seldom"[..], ["1000", "5001000", "1"])], &often[..]].concat());
    for words in ["analyze -p w -b 0 7 --per-kernel -f", "summary -i t -f"] {
        for format in [if words.contains("-p") { "csv" } else { "console" }, "json", "md"] {
            let text = run(&folder, &format!("{words} {format} -k 0")).text();
            assert!(text.contains("often") && !text.contains("seldom"), "{text}");
        }
    }
    run(&folder, "analyze -p w -b 7 -k 0 -o out/a.db").text();
    let database = rusqlite::Connection::open(folder.path().join("out/a.db")).unwrap();
    let names = "SELECT group_concat(kernel_name) FROM compute_kernel_view";
    assert_eq!(database.query_row(names, [], |row| row.get(0)), Ok("often".to_owned()));
}

#[test]
fn unlike_gpus_compare_by_metric_and_one_sided_metrics_are_absent() {
    let counters = "Dispatch_ID,GPU_ID,Kernel_Name,Start_Timestamp,End_Timestamp,SQ_INSTS_VALU_MFMA_MOPS_F64\n1,0,k,1000,1512,3\n";
    let folder = folder_of(&[
        ("a/pmc_perf.csv", counters),
        ("a/sysinfo.csv", "gpu_arch,cu_per_gpu,max_sclk\ngfx908,120,1502\n"),
        ("b/pmc_perf.csv", counters),
        ("b/sysinfo.csv", "gpu_arch,cu_per_gpu,max_sclk\ngfx90a,104,1700\n"),
    ]);
    let report = run(&folder, "analyze -p a -p b -b 11 -f json").json();
    let runs = &named(&report["comparison"], "name", "MFMA FLOPs (F64)")["runs"];
    assert_eq!(
        (&runs[0]["value"], runs[1]["value"].as_f64(), &runs[1]["percent"]),
        (&Value::Null, Some(3.0), &Value::Null)
    );
    run(&folder, "analyze -p a -p b -b 11").text();
}

#[test]
fn long_names_stay_apart_and_take_nicknames() {
    let name =
        |last| format!("void ck::kernel<{}{last}>(float*)", "ck::Sequence<1, 2>, ".repeat(100));
    let (first, second) = (name(128), name(256));
    let folder = inputs(&[
        (first.as_bytes(), ["100", "900", "1"]),
        (second.as_bytes(), ["100", "800", "1"]),
        (b"_Z4copyPf.kd", ["100", "700", "1"]),
        (b"fill", ["100", "600", "1"]),
    ]);
    let short_names = |more: &str| {
        let report = run(&folder, &format!("analyze -p w -b 0 -f json{more}")).json();
        Vec::from_iter(
            report["kernels"].as_array().unwrap().iter().map(|kernel| kernel["short_name"].clone()),
        )
    };
    assert_eq!(short_names("")[..2], ["ck::kernel<...> [128]", "ck::kernel<...> [256]"]);

    let aliases = "\u{feff}# Ours\r\nGEMM = ck::kernel<*\r\n\r\nhalo = copy\r\nlate = cop\r\nunused = absent\r\n";
    std::fs::write(folder.path().join("names"), aliases).unwrap();
    assert_eq!(
        short_names(" --kernel-aliases names"),
        ["GEMM [128]", "GEMM [256]", "halo", "fill"]
    );
    assert_eq!(short_names(" --kernel-aliases names -k halo"), ["halo"]);
    let summary = run(&folder, "summary -i t --kernel-aliases names -k GEMM").text();
    assert!(summary.contains("GEMM [256]") && !summary.contains("halo"), "{summary}");
    for input in ["w", "t"] {
        run(&folder, &format!("view {input} --kernel-aliases names -o out/v.html")).text();
        assert!(
            std::fs::read_to_string(folder.path().join("out/v.html"))
                .unwrap()
                .contains("GEMM [256]")
        );
    }

    std::fs::write(folder.path().join("names"), "a = b\nno sign\n").unwrap();
    assert!(
        run(&folder, "summary -i t --kernel-aliases names")
            .failure(2)
            .contains("line 2: expected NICKNAME = PATTERN")
    );
}

#[test]
fn a_command_line_with_sql_in_it_is_stored_as_it_is() {
    let folder = folder_of(&[("keep", "")]);
    let command = "python -c 'import a; a.b(\"x\")'; DROP TABLE rocpd_string; --";
    let header = gfxprof_record::Header { pid: 7, command: command.into(), ..Default::default() };
    let log = gfxprof_record::Log::create(&folder.path().join("out"), &header).unwrap();
    let mut writer = gfxprof_record::Writer::new(log.into());
    let name = writer.name(b"k");
    writer.write(gfxprof_record::Record::Kernel(gfxprof_record::Kernel {
        name,
        ..Default::default()
    }));
    run(&folder, "merge -i out -d . -o m --keep-command").text();
    let database = rusqlite::Connection::open(folder.path().join("m.db")).unwrap();
    let stored = database.query_row("SELECT command FROM rocpd_info_process", [], |row| row.get(0));
    assert_eq!(stored, Ok(command.to_owned()));
}

#[test]
fn a_long_counter_file_needs_less_memory_than_its_size() {
    let name = "k".repeat(200);
    let dispatch = |id: u64| {
        let row = |counter| format!("{id},0,{name},{id}0,{id}5,TCC_HIT[{counter}],1\n");
        (0..64).map(row).collect::<String>()
    };
    let header =
        "Dispatch_ID,GPU_ID,Kernel_Name,Start_Timestamp,End_Timestamp,Counter_Name,Counter_Value\n";
    let table = header.to_owned() + &(1..=5000).map(dispatch).collect::<String>();
    let folder = folder_of(&[("pmc_perf.csv", &*table), ("sysinfo.csv", SYSINFO)]);
    let cap = format!("ulimit -d {}; export GFXPROF_THREADS=2", table.len() / 1024 / 2);
    let report = crate::hostile::run_after(&folder, &cap, "analyze -p . -b 0 -f json").json();
    assert_eq!(report["kernels"][0]["total_ns"], 25_000);
}
