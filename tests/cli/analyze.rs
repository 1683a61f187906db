use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{EXAMPLE, Run, contents, run, run_in};

fn analyze(options: &[&str]) -> Run {
    run(&[&["analyze", "-p", EXAMPLE], options].concat())
}

fn column(rows: &Value, key: &str) -> Vec<Value> {
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

#[test]
fn text_fits_the_terminal_and_can_be_ascii() {
    let text = analyze(&["-b", "all", "--ascii"]).text();
    let tables = text.lines().filter(|line| !line.contains(env!("CARGO_MANIFEST_DIR")));
    assert_eq!(tables.filter(|line| line.len() > 80).collect::<Vec<_>>(), [""; 0]);
    assert!(text.contains("Coalescing") && text.is_ascii());
}

#[test]
fn json_has_unique_ids_and_a_reason_for_every_null() {
    let report = analyze(&["-f", "json"]).json();
    let metrics = report["metrics"].as_array().unwrap();
    let ids: std::collections::HashSet<_> =
        metrics.iter().map(|metric| metric["id"].as_str().unwrap()).collect();
    assert!(ids.len() == metrics.len() && ids.len() > 400);
    for metric in metrics {
        let has_null = metric["values"].as_object().unwrap().values().any(Value::is_null);
        assert_eq!(has_null, metric["missing"].is_string(), "{metric}");
    }
}

#[test]
fn blocks_are_chosen_by_number_alias_id_or_hardware() {
    let ids = |block| column(&analyze(&["-f", "json", "-b", block]).json()["metrics"], "id");
    assert_eq!(
        [ids("16.1.3"), ids("vl1d.coalescing")],
        [[json!("vl1d.coalescing")], [json!("vl1d.coalescing")]]
    );
    assert_eq!(ids("16"), ids("vl1d"));
    assert!(
        ids("TCP").contains(&json!("vl1d.coalescing"))
            && !ids("TCP").contains(&json!("l2.hit_rate"))
    );
    assert!(analyze(&["-b", "16.1.9"]).failure(1).contains("table 16.1 has rows 0 to 3"));
    assert!(analyze(&["-b", "vl1d.coalesing"]).failure(1).contains("vl1d.coalescing"));
}

#[test]
fn per_kernel_equals_selecting_each_kernel() {
    let report = analyze(&["-f", "json", "--per-kernel"]).json();
    for (rank, kernel) in report["kernels"].as_array().unwrap().iter().enumerate() {
        let alone = analyze(&["-f", "json", "-k", &rank.to_string()]).json();
        assert_eq!(kernel["metrics"], alone["metrics"]);
    }
}

#[test]
fn per_kernel_tables_follow_in_order_in_every_format() {
    let kernels = analyze(&["-f", "json", "-b", "0"]).json()["kernels"].take();
    for format in ["text", "md", "csv"] {
        let flags = ["-f", format, "-b", "lds.util", "--per-kernel"];
        let text = analyze(&flags).text().replace('\\', "");
        let place = |kernel: &serde_json::Value| text.find(kernel["short_name"].as_str().unwrap());
        let places: Vec<usize> = kernels.as_array().unwrap().iter().filter_map(place).collect();
        assert!(places.len() == 5 && places.is_sorted(), "{text}");
    }
}

#[test]
fn one_folder_compares_with_itself_under_two_filters() {
    let report =
        analyze(&["-k", "gemm", "-p", EXAMPLE, "-k", "triad", "-b", "lds.util", "-f", "json"])
            .json();
    let runs = &report["comparison"][0]["runs"];
    assert!(runs[0]["value"].as_f64().unwrap() > 0.0);
    assert_eq!((&runs[1]["percent"], &runs[1]["exceeds_spread"]), (&json!(-100.0), &json!(true)));
}

#[test]
fn bad_selections_say_what_exists() {
    assert!(analyze(&["-k", "gemn_f16_mfma"]).failure(1).contains("gemm_f16_mfma"));
    assert!(analyze(&["-d", "9999"]).failure(1).contains("the input has dispatch"));
    assert!(analyze(&["-d", "soon"]).failure(2).contains("--dispatch"));
    assert!(analyze(&["--specs-correction", "colour:red"]).failure(2).contains("colour"));
}

#[test]
fn explain_shows_formula_blocks_and_inputs() {
    let text = run(&["explain", "vl1d.coalescing", "-p", EXAMPLE, "-k", "gather"]).text();
    for part in ["TA_TOTAL_WAVEFRONTS_sum / TCP_TOTAL_ACCESSES_sum", "TCP", "pmc_perf"] {
        assert!(text.contains(part), "{part} is not in\n{text}");
    }
}

#[test]
fn a_read_only_folder_works_and_does_not_change() {
    let folder = tempfile::tempdir().unwrap();
    let before = contents(EXAMPLE.as_ref());
    before
        .iter()
        .for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes).unwrap());
    std::fs::set_permissions(folder.path(), Permissions::from_mode(0o555)).unwrap();
    for format in ["text", "json", "csv", "md"] {
        assert!(
            run_in(folder.path(), &["analyze", "-p", ".", "-b", "2", "-f", format])
                .text()
                .contains("VALU FLOPs")
        );
    }
    assert!(
        run_in(folder.path(), &["analyze", "-p", ".", "-o", "sysinfo.csv"])
            .failure(1)
            .contains("belongs to the input")
    );
    assert_eq!(contents(folder.path()), before);
    std::fs::set_permissions(folder.path(), Permissions::from_mode(0o755)).unwrap();
}

/// Writes what rocprofv3 would of a machine with an MI300X as GPU 1 and an MI210 as GPU 2.
/// A launch is its pid, id, GPU, kernel, start and duration.
fn record(prefix: &Path, launches: &[(u32, u32, u32, &str, u64, u64)]) {
    const AGENTS: &str = "\
Node_Id,Logical_Node_Id,Agent_Type,Simd_Count,Wave_Front_Size,Num_Xcc,Cu_Count,Name,Product_Name,Max_Engine_Clk_Fcompute,Device_Id
0,0,CPU,0,0,1,64,CPU,CPU,0,0
1,1,GPU,1216,64,8,304,gfx942,AMD Instinct MI300X,2100,29857
2,2,GPU,416,64,1,104,gfx90a,AMD Instinct MI210,1700,29711
";
    let mut text = "Correlation_Id,Dispatch_Id,Agent_Id,Queue_Id,Process_Id,Thread_Id,Grid_Size,Kernel_Id,Kernel_Name,\
                    Workgroup_Size,Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp\n".to_owned();
    for (pid, id, gpu, kernel, start, duration) in launches {
        let end = start + duration;
        for counter in ["SQ_WAVES,16384", "SQ_ACTIVE_INST_VALU,30000000", "GRBM_GUI_ACTIVE,1360000"]
        {
            text += &format!(
                "{id},{id},Agent {gpu},1,{pid},{pid},1048576,1,\"{kernel}\",256,{counter},{start},{end}\n"
            );
        }
    }
    std::fs::create_dir_all(prefix.parent().unwrap()).unwrap();
    for (ending, text) in [("agent_info", AGENTS), ("counter_collection", &text)] {
        std::fs::write(format!("{}_{ending}.csv", prefix.display()), text).unwrap();
    }
}

fn json_in(folder: &Path, arguments: &str) -> Value {
    run_in(folder, &Vec::from_iter(arguments.split(' ').chain(["-f", "json"]))).json()
}

/// Gives the recording in `csv` a twin in `db/run.db`.
fn as_database(folder: &Path) {
    run_in(folder, &["merge", "-i", "csv", "-d", "db", "-o", "run"]).text();
}

#[test]
fn analyze_and_summary_select_the_same_launches_of_two_processes() {
    let folder = tempfile::tempdir().unwrap();
    // The warm-up is slow, and in the second process it has the last id.
    let launches = [
        (70, 1, 1, "k(float*)", 1000, 900),
        (80, 3, 1, "k(float*)", 2000, 900),
        (70, 2, 1, "k(float*)", 3000, 10),
        (80, 1, 1, "k(float*)", 4000, 20),
        (70, 3, 1, "k(float*)", 5000, 30),
        (80, 2, 1, "k(float*)", 6000, 40),
        (80, 4, 1, "tied_b", 7000, 5),
        (80, 5, 1, "tied_a", 8000, 5),
    ];
    record(&folder.path().join("csv/out"), &launches);
    as_database(folder.path());
    for path in ["csv", "db/run.db"] {
        for (filters, expected) in [
            ("--iteration >1", json!([["k(float*)", 4, 100]])),
            ("-k 1", json!([["tied_a", 1, 5]])),
            ("-k * --dispatch 3-4", json!([["k(float*)", 2, 930], ["tied_b", 1, 5]])),
        ] {
            for command in ["analyze -p", "summary -i"] {
                let report = json_in(folder.path(), &format!("{command} {path} {filters}"));
                let kernels = report["kernels"].as_array().unwrap().iter();
                let kernels: Value =
                    kernels.map(|it| json!([it["name"], it["calls"], it["total_ns"]])).collect();
                assert_eq!(kernels, expected, "{command} {path} {filters}");
            }
        }
    }
}

#[test]
fn a_trace_ignores_the_descriptors_suffix_when_it_counts_iterations() {
    let folder = tempfile::tempdir().unwrap();
    record(
        &folder.path().join("csv/out"),
        &[(70, 1, 1, "k.kd", 1000, 900), (70, 2, 1, "k", 3000, 10)],
    );
    for command in ["analyze -p", "summary -i"] {
        let report = json_in(folder.path(), &format!("{command} csv -k 0 --iteration 2"));
        assert_eq!(column(&report["kernels"], "total_ns"), [10], "{command}");
    }
}

#[test]
fn each_gpu_has_its_own_facts() {
    let folder = tempfile::tempdir().unwrap();
    record(
        &folder.path().join("csv/out"),
        &[(70, 1, 2, "on_mi210", 1000, 100_000), (70, 2, 1, "on_mi300x", 200_000, 100_001)],
    );
    as_database(folder.path());
    for path in ["csv", "db/run.db"] {
        let analyze = |filters: &str| {
            json_in(
                folder.path(),
                &format!("analyze -p {path} -b sol.valu_util --per-kernel{filters}"),
            )
        };
        let utilization = |report: &Value| {
            let percent = report["metrics"][0]["values"]["Avg"].as_f64().unwrap();
            format!("{} {percent:.1}", report["arch"].as_str().unwrap())
        };
        let [mi300x, mi210, both] = [" --gpu-id 1", " -k on_mi210", ""].map(analyze);
        assert_eq!(
            [&mi300x, &mi210, &both].map(utilization),
            ["gfx942 58.0", "gfx90a 21.2", "gfx942 58.0"]
        );
        assert!(!mi300x["notices"].to_string().contains("unlike-gpus"));
        let notices = both["notices"].to_string();
        assert!(
            notices.contains("leave out GPU 2, MI210") && notices.contains("--gpu-id"),
            "{notices}"
        );
        assert_eq!(
            (&both["dispatches"], &both["metrics"][0]["marks"]),
            (&json!(2), &json!(["partial"]))
        );
        let own = [mi300x, mi210].map(|report| report["kernels"][0]["compute_percent"].clone());
        assert_eq!(column(&both["kernels"], "compute_percent"), own);
        assert_eq!(both["kernels"][1]["metrics"][0]["values"]["Avg"], Value::Null);

        let explained =
            json_in(folder.path(), &format!("explain sol.valu_util -p {path} --gpu-id 1"));
        assert_eq!(explained["arch"], "gfx942");
    }
}

#[test]
fn a_job_of_unlike_gpus_gives_the_metrics_of_the_selected_one() {
    let folder = tempfile::tempdir().unwrap();
    for (rank, gpu) in [(0, 2), (1, 2), (2, 1)] {
        record(&folder.path().join(format!("job/{rank}/out")), &[(70, 1, gpu, "k", 1000, 100_000)]);
    }
    let report = json_in(folder.path(), "analyze -p job -b sol.valu_util --gpu-id 1");
    let percent = report["metrics"][0]["values"]["Avg"].as_f64().unwrap();
    assert_eq!((&report["arch"], percent.round()), (&json!("gfx942"), 58.0));
}
