//! The JSON trace of one run: a scenario's records in the asked domains, spread over the child's real lifetime.

use std::collections::BTreeMap;
use std::ops::Range;
use std::{env, fs};

use anyhow::Result;
use serde_json::{Value, json};

use super::output::Run;
use super::scenario::{Effect, Scenario};
use crate::{Release, variable};

/// As the real tool's, handles are not node numbers.
const CPU: u64 = 7000;
const GPU: u64 = 7001;

/// How a function's name starts, its kind, its list of records, and the flags that ask for it.
const APIS: [[&str; 4]; 8] = [
    ["__hip", "HIP_COMPILER_API", "hip_api", "hip_compiler hip sys"],
    ["hip", "HIP_RUNTIME_API", "hip_api", "hip_runtime hip runtime sys"],
    ["hsa_amd", "HSA_AMD_EXT_API", "hsa_api", "hsa_amd hsa sys"],
    ["hsa", "HSA_CORE_API", "hsa_api", "hsa_core hsa sys"],
    ["roctx", "MARKER_CORE_API", "marker_api", "marker runtime sys"],
    ["nccl", "RCCL_API", "rccl_api", "rccl runtime sys"],
    ["rocDec", "ROCDECODE_API", "rocdecode_api", "rocdecode runtime sys"],
    ["rocJpeg", "ROCJPEG_API", "rocjpeg_api", "rocjpeg runtime sys"],
];

#[derive(Default)]
struct Records {
    /// Each kind and its operations, which records name by position.
    kinds: Vec<(&'static str, Vec<&'static str>)>,
    kernels: Vec<&'static str>,
    lists: BTreeMap<&'static str, Vec<Value>>,
}

fn position<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}

impl Records {
    fn push(
        &mut self,
        list: &'static str,
        kind: &'static str,
        operation: &'static str,
        mut record: Value,
    ) {
        let index = self.kinds.iter().position(|(known, _)| *known == kind);
        let index = index.unwrap_or_else(|| position(&mut self.kinds, (kind, Vec::new())));
        record["kind"] = index.into();
        record["operation"] = position(&mut self.kinds[index].1, operation).into();
        self.lists.entry(list).or_default().push(record);
    }

    fn push_effect(&mut self, effect: Effect, mut record: Value, is_asked: impl Fn(&str) -> bool) {
        let handle = |handle: u64| json!({ "handle": handle });
        match effect {
            Effect::Kernel(name) if is_asked("kernel runtime sys") => {
                let size = |x: u32| json!({"x": x, "y": 1, "z": 1});
                record["dispatch_info"] = json!({
                    "agent_id": handle(GPU), "queue_id": handle(1),
                    "kernel_id": position(&mut self.kernels, name) + 1,
                    "dispatch_id": self.lists.get("kernel_dispatch").map_or(0, Vec::len) + 1,
                    "workgroup_size": size(256), "grid_size": size(65536),
                });
                self.push("kernel_dispatch", "KERNEL_DISPATCH", "KERNEL_DISPATCH_COMPLETE", record);
            }
            Effect::Copy(name) if is_asked("memory_copy runtime sys") => {
                let ends = if name.ends_with("HOST") { [GPU, CPU] } else { [CPU, GPU] };
                [record["src_agent_id"], record["dst_agent_id"]] = ends.map(handle);
                record["bytes"] = 4096.into();
                self.push("memory_copy", "MEMORY_COPY", name, record);
            }
            Effect::Allocation(name) if is_asked("memory_allocation runtime sys") => {
                record["agent_id"] = handle(GPU);
                record["allocation_size"] = if name.ends_with("FREE") { 0 } else { 4096 }.into();
                self.push("memory_allocation", "MEMORY_ALLOCATION", name, record);
            }
            _ => {}
        }
    }
}

impl Run<'_> {
    pub fn write_json(&self, life: Range<u64>) -> Result<()> {
        let records = self
            .records(&Scenario::named(&env::var(variable::SCENARIO).unwrap_or_default())?, &life);
        let kinds =
            records.kinds.iter().map(|(kind, names)| json!({"kind": kind, "operations": names}));
        let symbols = records.kernels.iter().zip(1..).map(|(name, id)| {
            json!({"kernel_id": id, "kernel_name": format!("{name}.kd"), "formatted_kernel_name": name})
        });
        let process = json!({
            "metadata": {"pid": self.pid, "init_time": life.start, "fini_time": life.end},
            "agents": [
                {"id": {"handle": CPU}, "type": 1, "node_id": 0, "name": "Synthetic CPU"},
                {"id": {"handle": GPU}, "type": 2, "node_id": 1, "name": "gfx942", "product_name": "Synthetic GPU"},
            ],
            "counters": [],
            "strings": {"buffer_records": Vec::from_iter(kinds)},
            "kernel_symbols": Vec::from_iter(symbols),
            "buffer_records": records.lists,
        });
        let path = self.path("results")?.with_extension("json");
        path.parent().map(fs::create_dir_all).transpose()?;
        Ok(fs::write(path, json!({ "rocprofiler-sdk-tool": [process] }).to_string())?)
    }

    fn records(&self, scenario: &Scenario, life: &Range<u64>) -> Records {
        let is_asked =
            |flags: &str| flags.split(' ').any(|flag| self.job.is_on(&format!("{flag}_trace")));
        let steps = scenario.steps.iter().flat_map(|step| (0..step.count).map(move |_| step));
        // A call takes one tick, and its effect the next.
        let tick = (life.end - life.start) / (2 * steps.clone().count() as u64);
        let mut records = Records::default();
        for (step, index) in steps.zip(0..) {
            let record = |ticks: u64| {
                let start = life.start + (2 * index + ticks) * tick;
                json!({
                    "correlation_id": {"internal": index + 1, "external": 0},
                    "thread_id": u64::from(self.pid) + index % scenario.threads,
                    "start_timestamp": start, "end_timestamp": start + tick,
                })
            };
            let mut words = step.call.split(' ');
            let function = words.next().unwrap_or_default();
            let [_, kind, list, flags] = APIS
                .into_iter()
                .find(|[start, ..]| function.starts_with(start))
                .expect("every call has an API");
            if is_asked(flags) {
                let mut call = record(0);
                // The real tool keeps no other arguments; those of HSA calls in particular.
                if self.release >= Release::V7_0 && matches!(list, "hip_api" | "rocdecode_api") {
                    call["args"] = words
                        .map(|name| json!({"type": "void*", "name": name, "value": "0x1000"}))
                        .collect();
                }
                records.push(list, kind, function, call);
            }
            step.effect.inspect(|&effect| records.push_effect(effect, record(1), is_asked));
        }
        records
    }
}
