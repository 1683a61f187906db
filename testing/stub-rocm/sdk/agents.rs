//! `rocprofiler_agent_v0_t`.
#![allow(unsafe_code)]

use gfxprof_stub_rocm::Release::V7_0;
use gfxprof_stub_rocm::machine::MACHINE;
use gfxprof_stub_rocm::rows::Row;

use crate::layout::Fields;
use crate::release::RELEASE;
use crate::status::{INCOMPATIBLE_ABI, INVALID_ARGUMENT, Status};

fn describe(agent: &Row) -> Vec<u64> {
    let all = |names: &'static str| names.split_whitespace().map(|name| agent.whole(name));
    let numbers = Fields::sized()
        .longs(all("id"))
        .ints(all("type cpu_cores_count simd_count mem_banks_count caches_count io_links_count cpu_core_id_base simd_id_base
            max_waves_per_simd lds_size_in_kb gds_size_in_kb num_gws wave_front_size num_xcc cu_count array_count
            num_shader_banks simd_arrays_per_engine cu_per_simd_array simd_per_cu max_slots_scratch_cu gfx_target_version"))
        .number(agent.whole("vendor_id"), 2)
        .number(agent.whole("device_id"), 2)
        .ints(all("location_id domain drm_render_minor num_sdma_engines num_sdma_xgmi_engines num_sdma_queues_per_engine
            num_cp_queues max_engine_clk_ccompute max_engine_clk_fcompute sdma_fw_version fw_version capability
            cu_per_engine max_waves_per_cu family_id workgroup_max_size grid_max_size"))
        .longs(all("local_mem_size hive_id gpu_id"))
        // These are the largest workgroup and grid, and then the lists of banks, caches and links.
        .ints([1024; 6])
        .longs([0; 3]);
    let names = ["name", "vendor_name", "product_name", "model_name"];
    let fields = names.iter().fold(numbers, |fields, name| fields.text(agent.text(name)));
    let fields = fields.ints(all("node_id logical_node_id logical_node_type_id"));
    // ROCm 7 has the visibility where the padding was, and then a UUID.
    if RELEASE == V7_0 { fields.int(15).longs(all("id")) } else { fields.int(0) }.finish()
}

type Visit = extern "C" fn(u32, *const *const u64, usize, usize) -> Status;

#[unsafe(no_mangle)]
extern "C" fn rocprofiler_query_available_agents(
    version: u32,
    visit: Visit,
    size: usize,
    data: usize,
) -> Status {
    if version != 1 {
        return INVALID_ARGUMENT;
    }
    if size > if RELEASE == V7_0 { 304 } else { 296 } {
        return INCOMPATIBLE_ABI;
    }
    let agents = Vec::from_iter(MACHINE.agents.iter().map(describe));
    let addresses = Vec::from_iter(agents.iter().map(|agent| agent.as_ptr()));
    visit(version, addresses.as_ptr(), addresses.len(), data)
}
