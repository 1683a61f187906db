//! Traces whose recorder made a mistake. All are synthetic.

use std::fs;

use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::support::{Run, run_in};

struct Files(TempDir);

impl Files {
    fn of(files: &[(&str, &str)]) -> Self {
        let folder = tempdir().unwrap();
        files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
        Self(folder)
    }

    fn torch(events: &[Value]) -> Self {
        Self::of(&[("t.json", &json!({"schemaVersion": 1, "traceEvents": events}).to_string())])
    }

    fn run(&self, arguments: &[&str]) -> Run {
        run_in(self.0.path(), &[arguments, &["-i", "."]].concat())
    }

    fn summary(&self) -> Value {
        self.run(&["summary", "-f", "json"]).json()
    }

    fn query(&self, sql: &str) -> Vec<String> {
        let text = self.run(&["query", "-f", "csv", "--query", sql]).text();
        text.lines().skip(1).map(str::to_owned).collect()
    }

    /// The exit codes of `bubbles` and of `builtin:integrity`.
    fn gates(&self) -> [i32; 2] {
        [self.run(&["bubbles"]).code, self.run(&["validate", "-r", "builtin:integrity"]).code]
    }
}

fn column(rows: &Value, key: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

fn event(category: &str, name: &str, [start, length]: [u64; 2], args: Value) -> Value {
    let pid = if category == "kernel" || category == "gpu_memcpy" { 0 } else { 100 };
    json!({"ph": "X", "cat": category, "name": name, "pid": pid, "tid": pid, "ts": start, "dur": length, "args": args})
}

fn call(name: &str, start: u64, correlation: u64) -> Value {
    event("cuda_runtime", name, [start, 5], json!({"correlation": correlation}))
}

fn kernel(name: &str, start: u64, correlation: u64) -> Value {
    event("kernel", name, [start, 100], json!({"correlation": correlation}))
}

/// A letter for each call, a millisecond apart. Capital launches have their work.
fn program(letters: &str) -> Files {
    let mut events = Vec::new();
    for (id, letter) in (1..).zip(letters.chars()) {
        let (start, tie) = (id * 1000, json!({"correlation": id}));
        let mark = |name| event("user_annotation", name, [start, 0], json!({}));
        events.extend(match letter {
            'K' => vec![call("hipLaunchKernel", start, id), kernel("k", start + 10, id)],
            'G' => vec![
                call("hipGraphLaunch", start, id),
                kernel("a", start + 10, id),
                kernel("b", start + 112, id),
            ],
            'C' => vec![
                call("hipGraphLaunch", start, id),
                event("gpu_memcpy", "Memcpy DtoD", [start + 10, 9], tie),
            ],
            'U' => vec![
                call("hipLaunchKernel", start, id),
                json!({"ph": "B", "cat": "kernel", "name": "hung", "pid": 0, "tid": 0, "ts": start + 10, "args": tie}),
            ],
            'k' => vec![call("hipLaunchKernel", start, id)],
            'g' => vec![call("hipGraphLaunch", start, id)],
            '[' => vec![call("hipStreamBeginCapture", start, id)],
            ']' => vec![call("hipStreamEndCapture", start, id)],
            '(' => vec![mark("roctxProfilerPause")],
            ')' => vec![mark("roctxProfilerResume")],
            '!' => vec![call("hipGetErrorString", start, id)],
            '.' => vec![call("hipDeviceSynchronize", start, id)],
            '?' => vec![kernel("stray", start, 0)],
            _ => unreachable!(),
        });
    }
    Files::torch(&events)
}

#[test]
fn launches_without_kernels_make_idle_time_unknown_and_fail_the_gates() {
    for (letters, told) in [
        ("GGggggggggK", "8 of 10 graph launches have no kernels"),
        ("KgK", "1 of 1 graph launches has no kernels"),
        ("KkKkK[k]K", "2 of 7 kernel launches have no kernels"),
        ("KKkkk.", "3 of 5 kernel launches have no kernels"),
    ] {
        let files = program(letters);
        let summary = files.summary();
        assert_eq!(column(&summary["notices"], "code"), json!(["kernels-lost"]), "{letters}");
        let message = summary["notices"][0]["message"].as_str().unwrap();
        assert!(message.contains(told), "{message}");
        assert_eq!(summary["gpus"][0]["idle_ns"], Value::Null, "{letters}");
        assert_eq!(files.gates(), [65, 65], "{letters}");
    }
    let gaps = &program("GGggggggggK").summary()["gpus"][0]["gaps"];
    assert_eq!(column(gaps, "duration_ns"), json!([798_000, 2000, 2000]));
}

#[test]
fn launches_that_have_no_kernels_for_a_reason_pass() {
    for letters in [
        "K[kkk]GG",
        "Kkk]G",
        "KkK",
        "Kk!Kk!Kk!K",
        "Kkg(kk)K",
        "kkgKKgkk",
        "KkkK??",
        "KCCK",
        "KUUUK",
        "KKUkk.",
    ] {
        let files = program(letters);
        let summary = files.summary();
        assert!(summary["gpus"][0]["idle_ns"].is_u64(), "{letters}: {}", summary["notices"]);
        // `bubbles` wants every kernel to end.
        assert_eq!(files.gates(), [if letters.contains('U') { 65 } else { 0 }, 0], "{letters}");
    }
    let filtered = program("KGKGK").run(&["summary", "-f", "json", "-k", "k"]).json();
    assert_eq!(filtered["notices"], json!([]));
}

const CALLS: &str =
    "Domain,Function,Process_Id,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp\n";
const KERNELS: &str =
    "Kind,Agent_Id,Dispatch_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp\n";

#[test]
fn a_hole_in_the_dispatch_ids_tells_a_lost_kernel_from_a_failed_launch() {
    let calls =
        (1..=3).map(|id| format!("HIP_RUNTIME_API,hipLaunchKernel,7,7,{id},{id}00,{id}05\n"));
    let calls = CALLS.to_owned() + &String::from_iter(calls);
    let plain = "Node_Id,Agent_Type\n1,GPU\n";
    let filtered = "Node_Id,Agent_Type,Filtered\n1,GPU,1\n";
    for (last_id, agents, code) in [(2, plain, 0), (3, plain, 65), (3, filtered, 0)] {
        let kernels = format!(
            "{KERNELS}KERNEL_DISPATCH,1,1,k,1,110,120\nKERNEL_DISPATCH,1,{last_id},k,3,310,320\n"
        );
        let files = Files::of(&[
            ("r_hip_api_trace.csv", &calls),
            ("r_kernel_trace.csv", &kernels),
            ("r_agent_info.csv", agents),
        ]);
        assert_eq!(files.gates(), [code; 2]);
    }
}

#[test]
fn a_shared_id_is_a_graph_only_if_its_call_launches_one() {
    for (name, findings, code) in
        [("hipLaunchKernel", json!([]), 0), ("hipGraphLaunch", json!(["graph-bubbles"]), 65)]
    {
        let files = Files::torch(&[
            call(name, 1000, 1),
            kernel("a", 1010, 1),
            kernel("b", 5020, 1),
            call("hipLaunchKernel", 5000, 2),
        ]);
        assert_eq!(column(&files.summary()["findings"], "rule"), findings);
        assert_eq!(files.gates(), [code, 0]);
    }
}

#[test]
fn events_on_another_clock_are_not_compared() {
    const DAYS: u64 = 3 * 86_400_000_000;
    let marker = event("user_annotation", "step", [DAYS, 500], json!({}));
    let files = Files::torch(&[marker, call("hipLaunchKernel", 1000, 1), kernel("k", 1010, 1)]);
    let summary = files.summary();
    assert_eq!(column(&summary["notices"], "code"), json!(["clock-offset"]));
    assert_eq!(
        json!([summary["ranks"][0]["span_ns"], summary["markers"][0]["gpu_ns"]]),
        json!([110_000, null])
    );
    assert_eq!(files.gates(), [0, 65]);

    // On one clock these would be launch-bound.
    let launches = |offset| {
        let launch =
            |id| [call("hipLaunchKernel", offset + id * 150, id), kernel("k", id * 150 + 10, id)];
        Files::torch(&Vec::from_iter((1..30).flat_map(launch))).summary()
    };
    assert_eq!(column(&launches(0)["findings"], "rule"), json!(["launch-bound"]));
    let shifted = launches(DAYS);
    assert_eq!(
        json!([shifted["findings"], shifted["gpus"][0]["launch_latency"]]),
        json!([[], null])
    );
}

#[test]
fn a_grid_is_in_the_unit_of_its_call_and_may_be_on_it_alone() {
    let shape = |id, grid| json!({"correlation": id, "grid": [grid, 1, 1], "block": [256, 1, 1]});
    let mut events = Vec::new();
    for id in 1..=300 {
        let (name, grid) =
            if id % 2 == 0 { ("hipExtModuleLaunchKernel", 1024) } else { ("hipLaunchKernel", 4) };
        let own = if id % 3 == 0 { shape(id, grid) } else { json!({"correlation": id}) };
        events.push(event("kernel", "k", [id * 100 + 10, 9], own));
        events
            .insert(events.len() / 2, event("cuda_runtime", name, [id * 100, 5], shape(id, grid)));
    }
    let sql = "select grid_x, workgroup_x, count(*) from kernels group by 1, 2";
    assert_eq!(Files::torch(&events).query(sql), ["1024,256,300"]);
}

#[test]
fn a_rate_is_that_of_the_copies_whose_size_is_known() {
    let copy = |start, args| event("gpu_memcpy", "Memcpy HtoD", [start, 100], args);
    let files = Files::torch(&[
        event(
            "cuda_runtime",
            "hipMemcpyAsync",
            [1000, 5],
            json!({"correlation": 1, "size": "1000000"}),
        ),
        copy(1010, json!({"correlation": 1})),
        copy(2000, json!({"bytes": 0})),
        copy(3000, json!({})),
    ]);
    let row = &files.summary()["copies"][0];
    assert_eq!(json!([row["calls"], row["sized_calls"], row["bytes"]]), json!([3, 1, 1_000_000]));
    let text = files.run(&["summary"]).text();
    assert!(text.contains("Sized") && text.contains("1.00  10.00"), "{text}");
}

#[test]
fn copies_filed_as_kernels_are_copies_outside_graphs() {
    let summary = Files::torch(&[
        kernel("MEMORY_COPY_HOST_TO_DEVICE", 1000, 1),
        kernel("__amd_rocclr_copyBuffer.kd", 2000, 2),
        call("hipGraphLaunch", 2900, 3),
        kernel("__amd_rocclr_fillBufferAligned", 3000, 3),
        kernel("", 4000, 4),
    ])
    .summary();
    assert_eq!(
        column(&summary["copies"], "name"),
        json!(["MEMORY_COPY_HOST_TO_DEVICE", "__amd_rocclr_copyBuffer.kd"])
    );
    assert_eq!(
        column(&summary["kernels"], "name"),
        json!(["__amd_rocclr_fillBufferAligned", "unnamed kernel"])
    );
}

#[test]
fn a_gpu_is_named_only_where_the_list_of_devices_tells() {
    let device = |id, name| json!({"id": id, "name": name, "computeMajor": 9, "computeMinor": 4, "numSms": 304, "totalGlobalMem": 192u64 << 30});
    for (recorder, devices, name) in [
        ("roctracer_version", json!([device(3, "MI300X VF")]), "MI300X VF"),
        ("roctracer_version", json!([device(0, ""), device(1, "")]), "AMD Instinct MI300X"),
        ("roctracer_version", json!([device(0, "one"), device(1, "other")]), ""),
        ("rocprofiler-sdk_version", json!([device(0, "one"), device(1, "other")]), "one"),
    ] {
        let trace =
            json!({"deviceProperties": devices, recorder: 1, "traceEvents": [kernel("k", 1, 1)]});
        assert_eq!(Files::of(&[("t.json", &trace.to_string())]).summary()["gpus"][0]["name"], name);
    }
}

#[test]
fn a_bad_json_record_costs_only_itself() {
    let torch = |name: &str| {
        format!(
            r#"{{"ph": "X", "cat": "kernel", "name": "{name}", "ts": 1, "dur": 1, "args": {{"grid": [1], "a": "A"}}}}"#
        )
    };
    let v3 = |name: &str| {
        format!(
            r#"{{"size": 1, "x": "{name}", "start_timestamp": 1, "end_timestamp": 2, "args": [{{"a": "A"}}]}}"#
        )
    };
    let faults: [fn(String) -> String; 4] = [
        |record| record.replace("good", r#"{"mode": "fast"}(3): step"#),
        |record| record.replace("good", r#"5" disk"#),
        |record| record.replace('A', r#"5" disk"#),
        |_| "null".into(),
    ];
    for (record, start, end) in [
        (torch("good"), r#"{"schemaVersion": 1, "traceEvents": ["#, r#"], "traceName": "t"}"#),
        (
            v3("good"),
            r#"{"rocprofiler-sdk-tool": [{"buffer_records": {"kernel_dispatch": ["#,
            r#"], "memory_copy": [{"size": 1, "start_timestamp": 1, "end_timestamp": 2}]}}]}"#,
        ),
    ] {
        for (fault, place) in faults.iter().flat_map(|fault| [(fault, 0), (fault, 1), (fault, 2)]) {
            let mut records = vec![record.clone(); 2];
            records.insert(place, fault(record.clone()));
            let text = format!("{start}{}{end}", records.join(",\n"));
            let summary = Files::of(&[("t.json", &text)]).summary();
            let codes = column(&summary["notices"], "code");
            let has = |code| codes.as_array().unwrap().contains(&json!(code));
            assert!(has("record-skipped") && !has("file-cut"), "{text}: {codes}");
            assert_eq!(summary["dispatches"], 2, "{text}");
        }
    }
}

#[test]
fn a_bad_row_costs_only_itself_and_bare_quotes_cost_nothing() {
    let rows = "KERNEL_DISPATCH,1,1,k,2,10,20\nKERNEL_DISPATCH,1,2,k,3,oops,40\nKERNEL_DISPATCH,1\nKERNEL_DISPATCH,1,4,k,5,50,60\n";
    let markers = "\"MARKER_CORE_RANGE_API\",\"{\"op\": \"mm\", \"step\": 1}\",7,7,1,1,99\n";
    let files = Files::of(&[
        ("r_kernel_trace.csv", &format!("{KERNELS}{rows}")),
        ("r_marker_api_trace.csv", &format!("{CALLS}{markers}")),
    ]);
    let summary = files.summary();
    assert_eq!(summary["dispatches"], 2);
    assert_eq!(column(&summary["markers"], "name"), json!([r#"{"op": "mm", "step": 1}"#]));
    let message = summary["notices"][0]["message"].as_str().unwrap();
    assert!(message.contains("line 3") && message.contains("2 bad rows"), "{message}");
    assert_eq!(files.gates(), [65, 65]);
}

#[test]
fn a_kernel_of_rocprof_v1_cannot_begin_before_its_dispatch() {
    let text = "Index,KernelName,DispatchNs,BeginNs,EndNs,CompleteNs\n\
                0,warm_up,50000000000,30000000000,50000100000,50000105000\n\
                1,solve,50000200000,50000210000,50001110000,50001115000\n";
    let files = Files::of(&[("results.csv", text)]);
    let summary = files.summary();
    assert_eq!(files.gates(), [0, 65]);
    assert_eq!(column(&summary["kernels"], "name"), json!(["solve", "warm_up"]));
    assert_eq!(column(&summary["kernels"], "total_ns"), json!([900_000, 100_000]));
    assert_eq!(column(&summary["notices"], "code"), json!(["time-corrected"]));
}

#[test]
fn integrity_checks_the_counters_too() {
    for (waves, code) in [(64, 0), (0, 65)] {
        let text = format!(
            "Index,KernelName,gpu-id,grd,wgr,SQ_WAVES,BeginNs,EndNs\n0,k,0,4096,256,{waves},1000,9000\n"
        );
        let run =
            Files::of(&[("results.csv", &text)]).run(&["validate", "-r", "builtin:integrity"]);
        assert_eq!(run.code, code, "{}", run.stdout);
    }
}

#[test]
fn rocprof_v2_names_columns_that_it_does_not_write() {
    let text = "Index,KernelName,gpu-id,wave_size,sig,obj,DispatchNs,BeginNs,EndNs,CompleteNs\n\n\
                0,\"gemm.kd\",2,64,0,1000000,1004000,0\n1,\"gemm.kd\",2,64,0,1010000,1014000,0\n";
    let summary = Files::of(&[("results_0.csv", text)]).summary();
    assert_eq!(json!([summary["kernels"][0]["total_ns"], summary["notices"]]), json!([8000, []]));
}

#[test]
fn rocprof_v2_has_its_work_and_markers_in_files_of_their_own() {
    let calls = "Domain,Function,Start_Timestamp,End_Timestamp,Correlation_ID\n\n\
                 HIP_API_DOMAIN,\"hipMemcpyAsync\",110,115,1\nHIP_API_DOMAIN,\"hipLaunchKernel\",210,215,2\n";
    let work = "Domain,Operation,Kernel_Name,Start_Timestamp,Stop_Timestamp,Correlation_ID\n\n\
                HIP_OPS_DOMAIN,\"CopyHostToDevice\",,120,150,1\nHIP_OPS_DOMAIN,\"Marker\",,150,160,3\n\
                HIP_OPS_DOMAIN,\"KernelExecution\",\"scale(int, int)\",220,290,2\n";
    let copies = "Domain,Operation,Start_Timestamp,Stop_Timestamp,Correlation_ID\n\nHSA_OPS_DOMAIN,\"COPY\",120,150,9\n";
    let markers = "Domain,ROCTX_ID,Message,Timestamp\n\nROCTX_DOMAIN,5,\"all\",100\nROCTX_DOMAIN,0,\"step\",200\n\
                   ROCTX_DOMAIN,0,,300\nROCTX_DOMAIN,5,,400\n";
    let summary = |markers: &str| {
        Files::of(&[
            ("hip_api_trace_7.csv", calls),
            ("hcc_ops_trace_7.csv", work),
            ("async_copy_trace_7.csv", copies),
            ("roctx_trace_7.csv", markers),
        ])
        .summary()
    };
    let paired = summary(markers);
    assert_eq!(column(&paired["kernels"], "name"), json!(["scale(int, int)"]));
    assert_eq!(column(&paired["copies"], "name"), json!(["CopyHostToDevice"]));
    assert_eq!(
        json!([paired["gpus"][0]["busy_ns"], paired["ranks"][0]["pid"]]),
        json!([100, null])
    );
    assert_eq!(column(&paired["markers"], "total_ns"), json!([300, 100]));
    assert_eq!(column(&paired["markers"], "gpu_ns"), json!([100, 70]));

    let with_mark = summary(&format!("{markers}ROCTX_DOMAIN,0,\"done\",500\n"));
    assert_eq!(column(&with_mark["markers"], "total_ns"), json!([300, 0, 0]));
    assert_eq!(column(&with_mark["notices"], "code"), json!(["markers"]));
}
