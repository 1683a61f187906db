//! Our trace of a program against rocprofv3's, record by record.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::installation::{ROCM_6_4, ROCM_7, SDK_VERSION, is_simulated};
use crate::ours::trace;
use crate::programs::{EVERYTHING, HABITS, PAUSE};
use crate::rocprofv3::{self, REFERENCE, Results, axes, list, number, text};
use crate::run::Run;
use crate::workbench::Traced;

const IN_MAIN: &str = "start < (SELECT end FROM regions WHERE name = 'whole')";

/// The query's only column is JSON.
fn rows(traced: &Traced, query: &str) -> Vec<Value> {
    traced.column(query).iter().map(|row| serde_json::from_str(row).unwrap()).collect()
}

fn everything() -> Run {
    Run::of(&mut trace("--sys-trace", &[&EVERYTHING])).ended_with(0)
}

/// Ids differ between runs, so each in this column becomes the place of its first appearance.
fn renumbered(mut rows: Vec<Value>, column: usize) -> Vec<Value> {
    let mut places = BTreeMap::new();
    for row in &mut rows {
        let next = places.len();
        row[column] = json!(*places.entry(row[column].to_string()).or_insert(next));
    }
    rows
}

#[track_caller]
fn assert_same(what: &str, ours: &[Value], theirs: &[Value]) {
    assert!(!theirs.is_empty(), "rocprofv3 has no {what}");
    for at in 0..ours.len().max(theirs.len()) {
        let [ours, theirs] = [ours, theirs].map(|rows| rows.get(at).map(Value::to_string));
        assert_eq!(ours, theirs, "{what}, row {at}: ours, then rocprofv3's");
    }
}

fn dispatches(theirs: &Results) -> Vec<&Value> {
    let mut records = theirs.records("kernel_dispatch");
    records.sort_by_key(|record| number(&record["dispatch_info"]["dispatch_id"]));
    records
}

/// When it traces HSA, rocprofv3 gives a kernel the id of an HSA call, and the HIP call is the one around that.
fn launcher<'a>(theirs: &'a Results, record: &Value) -> Option<&'a str> {
    let id = &record["correlation_id"]["internal"];
    let (hip, hsa) = (theirs.records("hip_api"), theirs.records("hsa_api"));
    let inner = hip.iter().chain(&hsa).find(|call| call["correlation_id"]["internal"] == *id)?;
    let outer = hip.iter().rfind(|call| {
        call["thread_id"] == inner["thread_id"]
            && number(&call["start_timestamp"]) <= number(&inner["start_timestamp"])
    })?;
    Some(theirs.operation(outer))
}

fn compare_kernels(ours: &Traced, theirs: &Results) {
    let query = "SELECT json_array(tid, tid = pid, name, agent_abs_index, json_array(grid_x, grid_y, grid_z), \
                 json_array(workgroup_x, workgroup_y, workgroup_z), lds_size, scratch_size, static_lds_size, \
                 (SELECT name FROM regions WHERE stack_id = kernels.stack_id)) FROM kernels ORDER BY dispatch_id";
    let expected = dispatches(theirs).into_iter().map(|record| {
        let (info, thread) = (&record["dispatch_info"], &record["thread_id"]);
        json!([
            thread,
            u8::from(*thread == theirs.0["metadata"]["pid"]),
            theirs.symbol(info)["formatted_kernel_name"],
            theirs.node(&info["agent_id"]),
            axes(&info["grid_size"]),
            axes(&info["workgroup_size"]),
            info["group_segment_size"],
            info["private_segment_size"],
            theirs.symbol(info)["group_segment_size"],
            launcher(theirs, record),
        ])
    });
    assert_same("kernels", &renumbered(rows(ours, query), 0), &renumbered(expected.collect(), 0));
}

#[test]
fn kernels_agents_and_code_objects_agree() {
    let (run, theirs) = (everything(), &*REFERENCE);
    let ours = run.traced();
    compare_kernels(&ours, theirs);
    let tiled = "SELECT DISTINCT lds_size FROM kernels WHERE name LIKE 'tiled%' ORDER BY 1";
    assert_eq!(ours.column(tiled), ["5120", "9216"]);

    // The program uses every GPU, with the default stream and two of its own on each.
    let gpus = ours.column("SELECT DISTINCT agent_abs_index FROM kernels").len();
    let streams = "SELECT json_array(stream_id) FROM kernels WHERE name NOT LIKE '__amd%' ORDER BY dispatch_id";
    let streams = rows(&ours, streams);
    let expected =
        (0..gpus).flat_map(|gpu| [0, 2 * gpu + 1, 2 * gpu + 1, 2 * gpu + 2, 2 * gpu + 2]);
    let expected = Vec::from_iter(expected.map(|stream| json!([stream])));
    assert_eq!(renumbered(streams, 0), expected, "streams");
    // rocprofv3 has streams from ROCm 7 on.
    if *SDK_VERSION >= ROCM_7 {
        let streams = rows(&ours, "SELECT json_array(stream_id) FROM kernels ORDER BY dispatch_id");
        let expected = dispatches(theirs).into_iter().map(|record| json!([record["stream_id"]]));
        assert_same("streams", &renumbered(streams, 0), &renumbered(expected.collect(), 0));
    }

    // Older releases give registers only beside counters, where `counters` compares them.
    if *SDK_VERSION >= ROCM_6_4 && rocprofv3::knows_vector_registers() {
        let query = "SELECT json_array(vgpr_count, accum_vgpr_count, sgpr_count) FROM kernels ORDER BY dispatch_id";
        let expected = dispatches(theirs).into_iter().map(|record| {
            let symbol = theirs.symbol(&record["dispatch_info"]);
            json!([symbol["arch_vgpr_count"], symbol["accum_vgpr_count"], symbol["sgpr_count"]])
        });
        assert_same("registers", &rows(&ours, query), &Vec::from_iter(expected));
    }

    let query = "SELECT json_array(absolute_index, name, product_name, json(extdata)) FROM rocpd_info_agent";
    let agents = rows(&ours, query);
    assert!(agents.len() > gpus, "a CPU and each GPU: {agents:?}");
    for agent in &agents {
        let expected = theirs.find("agents", "node_id", &agent[0]);
        assert_eq!([&agent[1], &agent[2]], [&expected["name"], &expected["product_name"]]);
        assert_eq!(agent[3]["cu_count"], expected["cu_count"]);
        for (name, value) in agent[3].as_object().unwrap() {
            assert_eq!(*value, expected[name], "{name} of {}", agent[1]);
        }
    }

    // A code object in memory has the process and an address in its name.
    let query = "SELECT json_array(s.kernel_name, iif(uri LIKE 'file:%', uri, ''), load_size) FROM kernels k \
                 JOIN kernel_symbols s ON s.id = k.kernel_id JOIN code_objects c ON c.id = k.code_object_id ORDER BY dispatch_id";
    let expected = dispatches(theirs).into_iter().map(|record| {
        let symbol = theirs.symbol(&record["dispatch_info"]);
        let code = theirs.find("code_objects", "code_object_id", &symbol["code_object_id"]);
        let uri = Some(text(&code["uri"])).filter(|uri| uri.starts_with("file:"));
        json!([symbol["kernel_name"], uri.unwrap_or_default(), code["load_size"]])
    });
    assert_same("code objects", &rows(&ours, query), &Vec::from_iter(expected));
}

fn calls_in_main<'a>(theirs: &'a Results, kind: &str) -> Vec<&'a Value> {
    let markers = theirs.records("marker_api");
    let whole = markers.iter().find(|marker| theirs.message(marker) == "whole").unwrap();
    let mut calls = theirs.records(kind);
    calls.retain(|call| number(&call["start_timestamp"]) < number(&whole["end_timestamp"]));
    calls
}

/// Addresses differ between runs and only rocprofv3 names enumerators, so these give nothing.
fn comparable(argument: &str) -> Option<BTreeSet<&str>> {
    let is_plain = argument.parse::<i64>().is_ok() || argument.contains("x=");
    (is_plain && !argument.contains("0x") && !argument.contains("handle"))
        .then(|| argument.trim_matches(['{', '}']).split(", ").collect())
}

fn compare_arguments(ours: &Traced, theirs: &Results) {
    let query = format!(
        "SELECT (SELECT json_group_object(name, value) FROM rocpd_arg WHERE event_id = regions.event_id) \
         FROM regions WHERE category = 'rocm_hip_api' AND {IN_MAIN} ORDER BY start"
    );
    let mut results = BTreeSet::new();
    for (own, call) in rows(ours, &query).iter().zip(calls_in_main(theirs, "hip_api")) {
        let function = theirs.operation(call);
        for argument in list(&call["args"]) {
            let (name, expected) = (text(&argument["name"]), text(&argument["value"]));
            let value = own[name].as_str().unwrap_or_else(|| panic!("{function} lacks {name}"));
            if let Some(expected) = comparable(expected) {
                let value = if value == "0x0" { "0" } else { value };
                assert_eq!(comparable(value), Some(expected), "{name} of {function}");
            }
        }
        if function.starts_with("hip") {
            let expected = (number(&call["retval"]["uint64_t_retval"]) as u32).to_string();
            assert_eq!(own["retval"], expected, "the result of {function}");
            results.insert(expected);
        }
    }
    assert_eq!(Vec::from_iter(results), ["0", "101"]);
}

/// How often HIP polls, and whether it must wait, depends on timing. On a real GPU so do its pools of signals and buffers.
fn is_steady(function: &str) -> bool {
    if is_simulated() {
        return !["signal_wait", "signal_load", "queue_load"]
            .iter()
            .any(|it| function.contains(it));
    }
    ["hsa_executable_", "hsa_code_object_", "hsa_queue_create"]
        .iter()
        .any(|it| function.starts_with(it))
}

#[test]
fn calls_and_markers_agree() {
    let (run, theirs) = (everything(), &*REFERENCE);
    let ours = run.traced();
    let regions = |category: &str| {
        let query = format!(
            "SELECT json_array(tid, name) FROM regions WHERE category = 'rocm_{category}' AND {IN_MAIN} ORDER BY start"
        );
        renumbered(rows(&ours, &query), 0)
    };
    let calls = calls_in_main(theirs, "hip_api").into_iter();
    let calls = calls.map(|call| json!([call["thread_id"], theirs.operation(call)]));
    assert_same("HIP calls", &regions("hip_api"), &renumbered(calls.collect(), 0));
    let markers = theirs.records("marker_api").into_iter();
    let markers = markers.map(|marker| json!([marker["thread_id"], theirs.message(marker)]));
    assert_same("markers", &regions("marker_api"), &renumbered(markers.collect(), 0));

    let mut counts = BTreeMap::<String, [u32; 2]>::new();
    for call in regions("hsa_api") {
        counts.entry(text(&call[1]).into()).or_default()[0] += 1;
    }
    for call in calls_in_main(theirs, "hsa_api") {
        counts.entry(theirs.operation(call).into()).or_default()[1] += 1;
    }
    assert!(counts.contains_key("hsa_executable_freeze"), "{counts:?}");
    counts.retain(|function, [ours, theirs]| is_steady(function) && ours != theirs);
    assert!(counts.is_empty(), "HSA calls, ours and then rocprofv3's: {counts:?}");

    // rocprofv3 has arguments from ROCm 7 on.
    if *SDK_VERSION >= ROCM_7 {
        compare_arguments(&ours, theirs);
    }
    let last = "SELECT a.value FROM regions r JOIN rocpd_arg a USING (event_id) \
                WHERE r.name = 'hipSetDevice' AND a.name = 'retval' ORDER BY start DESC LIMIT 1";
    assert_eq!(ours.column(last), ["101"]);
}

#[test]
fn copies_allocations_and_scratch_agree() {
    let (run, theirs) = (everything(), &*REFERENCE);
    let ours = run.traced();
    let query = "SELECT json_array(name, size, src_agent_abs_index, dst_agent_abs_index) FROM memory_copies ORDER BY start";
    let copies = theirs.records("memory_copy").into_iter().map(|copy| {
        let [from, to] = ["src_agent_id", "dst_agent_id"].map(|end| theirs.node(&copy[end]));
        // ROCm 6.2 leaves out the start of the name.
        let direction = theirs.operation(copy).trim_start_matches("MEMORY_COPY_");
        json!([format!("MEMORY_COPY_{direction}"), copy["bytes"], from, to])
    });
    assert_same("copies", &rows(&ours, query), &Vec::from_iter(copies));

    // A GPU that runs no code needs no scratch memory, and then neither tool may report any.
    let query =
        "SELECT agent_abs_index FROM scratch_memory WHERE operation LIKE '%ALLOC%' ORDER BY start";
    let mut scratch = theirs.records("scratch_memory");
    scratch.retain(|record| theirs.operation(record).ends_with("_ALLOC"));
    let scratch = scratch.iter().map(|record| json!(theirs.node(&record["agent_id"])));
    assert_eq!(rows(&ours, query), Vec::from_iter(scratch));

    if *SDK_VERSION < ROCM_6_4 {
        assert!(run.stderr.contains("Leaving out --memory-allocation-trace"), "{}", run.stderr);
        return;
    }
    let query = format!(
        "SELECT json_array(type, size, agent_abs_index) FROM memory_allocations \
         WHERE level != 'SCRATCH' AND {IN_MAIN} ORDER BY start"
    );
    let allocations = calls_in_main(theirs, "memory_allocation").into_iter().map(|record| {
        if theirs.operation(record).ends_with("FREE") {
            return json!(["FREE", 0, null]);
        }
        json!(["ALLOC", record["allocation_size"], theirs.node(&record["agent_id"])])
    });
    assert_same("allocations", &rows(&ours, &query), &Vec::from_iter(allocations));
}

/// Both tools take these flags.
const KERNELS: &str = "--hip-trace --kernel-trace --marker-trace";

#[test]
fn the_kernels_of_a_changed_graph_agree() {
    let program = [&HABITS, "graph"];
    let ours = Run::of(&mut trace(KERNELS, &program)).ended_with(0);
    compare_kernels(&ours.traced(), &Results::of(&mut rocprofv3::command(KERNELS, &program)));
}

#[test]
fn the_kernels_around_a_pause_agree() {
    let ours = Run::of(&mut trace(&format!("{KERNELS} --memory-copy-trace"), &[&PAUSE]));
    let ours = ours.ended_with(0);
    crate::pause::check(&ours.traced());
    compare_kernels(&ours.traced(), &Results::of(&mut rocprofv3::command(KERNELS, &[&PAUSE])));
}
