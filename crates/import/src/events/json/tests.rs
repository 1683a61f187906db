//! All records here are synthetic.

use gfxprof_model::{AllocationKind, RegionKind};

use super::chrome::nanoseconds;
use crate::events::testing::{Folder, Read};

fn try_read(text: &str) -> crate::Result<Read> {
    Folder::of(&[("t.json", text)]).read("t.json")
}

const TABLES: &str = r#""metadata":{"pid":7,"node":{"hostname":"n1"}},
"agents":[{"id":{"handle":90},"type":2,"logical_node_id":4,"name":"gfx942","cu_count":304}],
"counters":[{"id":{"handle":3},"name":"SQ_WAVES"}],
"strings":{"marker_api":[{"key":5,"value":"step \"1\" \u00e9"}],"buffer_records":[
  {"kind":"HIP_RUNTIME_API","operations":["hipFree","hipLaunchKernel"]},{"kind":"MARKER_CORE_API","operations":["roctxMarkA"]},
  {"kind":"MEMORY_ALLOCATION","operations":["MEMORY_ALLOCATION_FREE"]}]},
"kernel_symbols":[{"kernel_id":1,"kernel_name":"_Z1kv.kd","formatted_kernel_name":"k()"}]"#;
const DISPATCH: &str = r#"{"start_timestamp":10,"end_timestamp":25,"correlation_id":{"internal":6},
"dispatch_info":{"agent_id":{"handle":90},"kernel_id":1,"dispatch_id":2,"grid_size":{"x":8,"y":4,"z":2}}}"#;

fn counter_records() -> String {
    let value = r#"{"counter_id":{"handle":3},"value":1.5}"#;
    format!(
        r#""callback_records":{{"counter_collection":[{{"dispatch_data":{DISPATCH},"records":[{value},{value}]}}]}}"#
    )
}

fn buffers(dispatches: &str) -> String {
    format!(
        r#""buffer_records":{{"kernel_dispatch":[{dispatches}],
        "hip_api":[{{"kind":0,"operation":1,"correlation_id":{{"internal":6}},"start_timestamp":1,"end_timestamp":2}}],
        "marker_api":[{{"kind":1,"operation":0,"correlation_id":{{"internal":5}},"start_timestamp":1,"end_timestamp":9}}],
        "memory_allocation":[{{"kind":2,"operation":0,"address":"0x10"}}]}}"#
    )
}

fn rocprofv3(processes: &[&[&str]]) -> String {
    let processes: Vec<_> =
        processes.iter().map(|members| format!("{{{}}}", members.join(","))).collect();
    format!(r#"{{"rocprofiler-sdk-tool":[{}]}}"#, processes.join(","))
}

#[test]
fn rocprofv3s_wrapped_counts_of_agprs_are_mended() {
    for (vgprs, recorded, agprs) in [(12, -8, 4), (128, -3840, 128), (16, -16, 0), (12, 4, 4)] {
        let counts = format!(
            r#""arch_vgpr_count":{vgprs},"accum_vgpr_count":{},"kernel_name""#,
            recorded as u32
        );
        let tables = TABLES.replace(r#""kernel_name""#, &counts);
        let read = try_read(&rocprofv3(&[&[&tables, &buffers(DISPATCH)]])).unwrap();
        let kernel = &read.dictionary.kernels[read.events.dispatches[0].kernel];
        assert_eq!((kernel.vgprs, kernel.accum_vgprs), (vgprs, agprs));
    }
}

#[test]
fn rocprofv3_reads_alike_in_any_order_and_without_a_kernel_trace() {
    let (counters, traced, untraced) = (&counter_records(), &buffers(DISPATCH), &buffers(""));
    for members in
        [[TABLES, counters, traced], [traced, counters, TABLES], [TABLES, counters, untraced]]
    {
        let read = try_read(&rocprofv3(&[&members])).unwrap();
        assert_eq!(read.dispatches(), [("k()", 2, 10, 25)]);
        assert_eq!(read.counter_values(), [(2, "SQ_WAVES", 3.0)]);
        let (events, dictionary, dispatch) =
            (&read.events, &read.dictionary, read.events.dispatches[0]);
        assert_eq!(
            (dispatch.grid, dispatch.correlation, dictionary.agents[dispatch.agent].number),
            ([8, 4, 2], 6, 4)
        );
        assert_eq!(dictionary.processes[dispatch.process].host, "n1");
        assert_eq!(
            Vec::from_iter(events.regions.iter().map(|event| dictionary.text(event.name))),
            ["hipLaunchKernel", "step \"1\" é"]
        );
        assert_eq!(
            (events.allocations[0].kind, events.allocations[0].address),
            (AllocationKind::Free, 16)
        );
    }
    let two = try_read(&rocprofv3(&[&[TABLES, traced], &[traced, TABLES]])).unwrap();
    assert_ne!(two.events.dispatches[0].process, two.events.dispatches[1].process);
}

#[test]
fn records_span_buffers_and_a_cut_anywhere_keeps_what_came_before() {
    let many = vec![DISPATCH; 5000].join(",");
    let unwanted = format!(r#""summary":[{many}]"#);
    assert_eq!(
        try_read(&rocprofv3(&[&[TABLES, &unwanted, &buffers(&many)]])).unwrap().dispatches().len(),
        5000
    );

    let text = rocprofv3(&[&[TABLES, &buffers(&[DISPATCH; 2].join(","))]]);
    for length in (text.find("kernel_dispatch").unwrap()..text.len()).step_by(3) {
        let read = try_read(&text[..length]).unwrap();
        assert_eq!(
            (read.dispatches().len(), read.notices()),
            (text[..length].matches(DISPATCH).count(), vec!["file-cut".into()])
        );
    }
}

#[test]
fn pytorch_events_keep_their_nanoseconds_and_links() {
    let read = try_read(
        r#"{"traceEvents":[
        {"ph":"X","cat":"kernel","name":"k","pid":2,"tid":0,"ts":1305516306794.554,"dur":0.001,
         "args":{"device":2,"stream":3,"correlation":66,"grid":[4,2,1],"block":[64,1,1]}},
        {"ph":"X","cat":"gpu_user_annotation","name":"step","pid":2,"tid":0,"ts":1,"dur":9},
        {"ph":"X","cat":"gpu_memcpy","name":"Memcpy DtoH (Device -> Host)","pid":2,"tid":0,"ts":1,"dur":1,"args":{"bytes":8}},
        {"ph":"X","cat":"cuda_runtime","name":"hipLaunchKernel","pid":9,"tid":9,"ts":1,"dur":2,"args":{"correlation":66}},
        {"ph":"B","cat":"user_annotation","name":"step","pid":9,"tid":9,"ts":1},
        {"ph":"B","cat":"cpu_op","name":"aten::add","pid":9,"tid":9,"ts":2},{"ph":"E","pid":9,"tid":9,"ts":3},
        {"ph":"M","name":"thread_name","pid":9,"tid":9,"args":{"name":"main"}}],
        "baseTimeNanoseconds":1775078550000000000,"distributedInfo":{"rank":3},"deviceProperties":[{"id":2,"name":"MI300X"}]}"#,
    )
    .unwrap();
    assert_eq!(read.dispatches(), [("k", 1, 1776384066306794554, 1776384066306794555)]);
    let (Read { events, dictionary }, dispatch) = (&read, read.events.dispatches[0]);
    assert_eq!(
        (dispatch.grid, &*dictionary.agents[dispatch.agent].product),
        ([256, 2, 1], "MI300X")
    );
    assert_eq!(
        (dispatch.process, dictionary.processes[dispatch.process].rank),
        (events.regions[0].process, Some(3))
    );
    assert_eq!(
        Vec::from_iter(events.regions.iter().map(|event| (
            event.kind,
            event.correlation,
            event.span.duration()
        ))),
        [
            (RegionKind::Api, 66, Some(2000)),
            (RegionKind::Host, 0, Some(1000)),
            (RegionKind::Marker, 0, None)
        ]
    );
    assert_eq!(dictionary.threads[events.regions[0].thread].name, "main");
    assert_eq!(
        (events.copies[0].source, events.copies[0].destination, events.copies[0].bytes),
        (Some(dispatch.agent), None, Some(8))
    );

    let old = try_read(
        r#"[{"ph":"X","cat":"Kernel","name":"k","pid":0,"tid":"stream 7","ts":"5","dur":1}]"#,
    )
    .unwrap();
    assert_eq!(old.dispatches(), [("k", 1, 5000, 6000)]);
    assert_eq!(old.dictionary.streams[old.events.dispatches[0].stream.unwrap()].number, 7);
}

#[test]
fn microseconds_convert_exactly() {
    let cases = [
        ("1775078550000000.001", 1775078550000000001),
        ("1.5e3", 1_500_000),
        ("0.0005", 1),
        ("1e-05", 0),
        ("-2", -2000),
    ];
    for (text, expected) in cases {
        assert_eq!(nanoseconds(text.as_bytes()), Some(expected), "{text}");
    }
    assert_eq!(["x", "1e99", "1.2.3", "."].map(|text| nanoseconds(text.as_bytes())), [None; 4]);
}

#[test]
fn other_json_and_faults_are_refused_with_their_place() {
    for (text, cause) in [
        (r#"{"a":1}"#, "not a trace"),
        ("[1,2]", "not a trace"),
        (r#"[{"a":1}]"#, "not a trace"),
        (
            r#"{"traceEvents":[{"ph":"X","cat":"blink","ts":1}]}"#,
            "without the PyTorch profiler's categories",
        ),
        ("{\"traceEvents\":[\n{\"ts\":oops}]}", "line 2: column 7: expected a time"),
        (r#"{"traceEvents":[]}{}"#, "more follows"),
        (&format!(r#"{{"a":{}"#, "[".repeat(500)), "nested more than 128"),
    ] {
        let error = try_read(text).err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn keys_of_any_length_read_the_same_with_or_without_white_space() {
    let keys = (0..40).flat_map(|length| ["", "\\\"", "\\\":"].map(|end| "k".repeat(length) + end));
    let keys = Vec::from_iter(keys);
    for (comma, colon) in [(",", ":"), (",", " :"), (", ", ": ")] {
        let members = Vec::from_iter(keys.iter().map(|key| format!("\"{key}\"{colon}1")));
        let text = format!("{{{}}}", members.join(comma));
        let found = super::parser::Parser::new(text.as_bytes()).members().unwrap().0;
        assert!(found.iter().map(|(key, _)| *key).eq(keys.iter().map(|key| key.as_bytes())));
    }
}
