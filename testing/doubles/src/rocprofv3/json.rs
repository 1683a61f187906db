//! The JSON of one process, in the real tool's shape. It leaves out the arguments of calls, and fields that nothing reads.

use std::collections::BTreeMap;
use std::ffi::OsString;

use gfxprof_stub_rocm::machine::MACHINE;
use gfxprof_stub_rocm::rows::Row;
use serde_json::{Value, json};

fn handle(handle: u64) -> Value {
    json!({ "handle": handle })
}

fn position<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}

fn agent(row: &Row) -> Value {
    let field = |(key, text): (&String, &String)| {
        (key.clone(), text.parse::<u64>().map_or(json!(text), Value::from))
    };
    let mut agent = Value::Object(row.fields.iter().map(field).collect());
    agent["id"] = handle(row.whole("id"));
    agent
}

fn symbol(row: &Row) -> Value {
    let name = row.text("Kernel_Name");
    let demangled = cpp_demangle::Symbol::new(name).ok().and_then(|symbol| symbol.demangle().ok());
    json!({
        "kernel_id": row.whole("kernel"), "kernel_name": format!("{name}.kd"), "formatted_kernel_name": demangled.as_deref().unwrap_or(name),
        "group_segment_size": row.whole("Static_LDS"), "private_segment_size": row.whole("Scratch_Per_Workitem"),
        "sgpr_count": row.whole("SGPR"), "arch_vgpr_count": row.whole("Arch_VGPR"), "accum_vgpr_count": row.whole("Accum_VGPR"),
    })
}

/// Without its kind, operation and thread.
fn record(row: &Row) -> Value {
    let mut record = json!({
        "correlation_id": {"internal": row.whole("correlation"), "external": 0},
        "start_timestamp": row.whole("start"), "end_timestamp": row.whole("end"),
    });
    let size = |key| json!({"x": row.whole(key), "y": 1, "z": 1});
    match &*row.kind {
        "KERNEL_DISPATCH" => {
            record["dispatch_info"] = json!({
                "agent_id": handle(row.whole("agent")), "queue_id": handle(1), "kernel_id": row.whole("kernel"), "dispatch_id": row.whole("id"),
                "private_segment_size": row.whole("Scratch_Per_Workitem"), "group_segment_size": row.whole("LDS_Per_Workgroup"),
                "workgroup_size": size("Workgroup_Size"), "grid_size": size("grid"),
            });
        }
        "MEMORY_COPY" => {
            [record["src_agent_id"], record["dst_agent_id"]] =
                ["from", "to"].map(|key| handle(row.whole(key)));
            record["bytes"] = row.whole("bytes").into();
        }
        "MEMORY_ALLOCATION" => {
            record["agent_id"] = handle(row.whole("agent"));
            record["allocation_size"] = row.whole("bytes").into();
        }
        _ => {}
    }
    record
}

/// `lists` has each kind that was asked for, with the name of its list.
pub fn of(pid: u32, command: &[OsString], rows: &[Row], lists: &[(&str, &str)]) -> Value {
    let (mut operations, mut buffers) =
        (vec![Vec::new(); lists.len()], BTreeMap::<_, Vec<_>>::new());
    let (mut symbols, mut counters, mut counted) = (BTreeMap::new(), Vec::new(), Vec::new());
    for row in rows {
        let mut record = record(row);
        if row.kind == "KERNEL_DISPATCH" {
            symbols.entry(row.whole("kernel")).or_insert_with(|| symbol(row));
        }
        let mut values = Vec::new();
        for (name, instances) in
            row.fields.iter().filter_map(|(key, text)| Some((key.strip_prefix("counter ")?, text)))
        {
            let id = position(&mut counters, (row.whole("agent"), name)) as u64;
            values.extend(instances.split_whitespace().map(
                |value| json!({"counter_id": handle(id), "value": value.parse::<f64>().unwrap()}),
            ));
        }
        if !values.is_empty() {
            counted.push(json!({"thread_id": row.whole("thread"), "dispatch_data": record, "records": values}));
        }
        if let Some(kind) = lists.iter().position(|&(kind, _)| kind == row.kind) {
            record["kind"] = kind.into();
            record["operation"] = position(&mut operations[kind], row.text("operation")).into();
            record["thread_id"] = row.whole("thread").into();
            buffers.entry(lists[kind].1).or_default().push(record);
        }
    }
    let kinds = lists
        .iter()
        .zip(operations)
        .map(|((kind, _), names)| json!({"kind": kind, "operations": names}));
    let counters = counters.iter().zip(0..).map(
        |(&(agent, name), id)| json!({"agent_id": handle(agent), "id": handle(id), "name": name}),
    );
    let times = |key| rows.iter().map(move |row| row.whole(key));
    let command = Vec::from_iter(command.iter().map(|word| word.to_string_lossy()));
    json!({"rocprofiler-sdk-tool": [{
        "metadata": {"pid": pid, "init_time": times("start").min(), "fini_time": times("end").max(), "command": command},
        "agents": Vec::from_iter(MACHINE.agents.iter().map(agent)),
        "counters": Vec::from_iter(counters),
        "strings": {"buffer_records": Vec::from_iter(kinds)},
        "kernel_symbols": Vec::from_iter(symbols.into_values()),
        "callback_records": {"counter_collection": counted},
        "buffer_records": buffers,
    }]})
}
