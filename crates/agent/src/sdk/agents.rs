//! The CPUs and GPUs, which records name by the driver's node.

use std::fmt::Write;
use std::sync::OnceLock;

use gfxprof_record::NO_DEVICE;

use super::abi::AgentData;
use super::api::{Api, Outcome};
use crate::recorder::Thread;

const CPU: u32 = 1;

/// The names of [`AgentData::topology`] and [`AgentData::engines`]. A dash is left out.
const TOPOLOGY: &str = "cpu_cores_count simd_count mem_banks_count caches_count io_links_count cpu_core_id_base \
    simd_id_base max_waves_per_simd lds_size_in_kb gds_size_in_kb num_gws wave_front_size num_xcc cu_count array_count \
    num_shader_banks simd_arrays_per_engine cu_per_simd_array simd_per_cu max_slots_scratch_cu gfx_target_version";
const ENGINES: &str = "location_id domain drm_render_minor num_sdma_engines num_sdma_xgmi_engines \
    num_sdma_queues_per_engine num_cp_queues max_engine_clk_ccompute max_engine_clk_fcompute - - - cu_per_engine \
    max_waves_per_cu family_id workgroup_max_size grid_max_size";

/// Each agent's handle and name.
static HANDLES: OnceLock<Vec<(u64, String)>> = OnceLock::new();
/// Each one's node and facts.
static DEVICES: OnceLock<Vec<(u32, String)>> = OnceLock::new();

pub fn learn(api: &Api) -> Outcome {
    let agents = api.agents()?;
    DEVICES.get_or_init(|| agents.iter().map(|agent| (agent.node, facts(agent))).collect());
    HANDLES.get_or_init(|| agents.iter().map(|agent| (agent.id, agent.name.text())).collect());
    Ok(())
}

fn facts(agent: &AgentData) -> String {
    let mut facts = String::from(if agent.kind == CPU { "kind=cpu\n" } else { "" });
    let mut add = |key: &str, value: &dyn std::fmt::Display| _ = writeln!(facts, "{key}={value}");
    add("node", &agent.node);
    add("index", &agent.index);
    add("logical_node_id", &agent.logical_node);
    add("name", &agent.name.text());
    add("product", &agent.product_name.text());
    add("vendor_name", &agent.vendor_name.text());
    add("model_name", &agent.model_name.text());
    add("vendor_id", &agent.vendor_id);
    add("device_id", &agent.device_id);
    add("local_mem_size", &agent.local_mem_size);
    add("hive_id", &agent.hive_id);
    add("gpu_id", &agent.gpu_id);
    let numbers =
        TOPOLOGY.split(' ').zip(&agent.topology).chain(ENGINES.split(' ').zip(&agent.engines));
    numbers.filter(|(key, _)| *key != "-").for_each(|(key, value)| add(key, value));
    facts
}

/// Such as `gfx942`.
pub fn name(handle: u64) -> Option<&'static str> {
    HANDLES.get()?.iter().find(|(own, _)| *own == handle).map(|(_, name)| name.as_str())
}

/// The number that this thread's records give the agent.
#[inline]
pub fn device(thread: &mut Thread, handle: u64) -> u32 {
    let (Some(handles), Some(devices)) = (HANDLES.get(), DEVICES.get()) else { return NO_DEVICE };
    thread.describe_devices(|| devices);
    handles.iter().position(|(own, _)| *own == handle).map_or(NO_DEVICE, |index| devices[index].0)
}
