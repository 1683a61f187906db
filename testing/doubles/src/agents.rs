//! The CPUs and GPUs of the machine that a recording describes, with the field names of the driver and the SDK.

use std::collections::BTreeSet;

use gfxprof_metrics::hardware::MODELS;
use gfxprof_metrics::{Fact, Machine};
use gfxprof_stub_rocm::rows::Row;

/// As the real ones, handles are not node numbers.
const FIRST_HANDLE: u64 = 7000;

/// CPUs, then a GPU for each recorded id. A lone GPU keeps that id unless it is 0 or is the driver's hash instead of a node's number.
pub fn of(machine: &Machine, ids: &BTreeSet<u64>) -> Vec<Row> {
    let cpus = ids.first().copied().filter(|first| (1..=64).contains(first)).unwrap_or(1);
    let cpu = Row::new("agent")
        .with("type", 1)
        .with("cpu_cores_count", 16)
        .with("simd_count", 0)
        .with("name", "Synthetic CPU");
    let cpus = (0..cpus).map(|index| (cpu.clone(), index));
    let gpus =
        ids.iter().zip(0..).map(|(id, index)| (gpu(machine, index).with("recorded_id", id), index));
    let place = |((agent, index), node): ((Row, u64), u64)| {
        agent
            .with("id", FIRST_HANDLE + node)
            .with("node_id", node)
            .with("logical_node_id", node)
            .with("logical_node_type_id", index)
    };
    cpus.chain(gpus).zip(0..).map(place).collect()
}

fn gpu(machine: &Machine, index: u64) -> Row {
    let fact = |fact| machine.number(fact).unwrap_or(0.0) as u64;
    let (arch, product) = (machine.arch(), machine.text(Fact::GpuModel).unwrap_or_default());
    let model = MODELS.iter().find(|model| model.arch == arch && model.is_named(product));
    let usual_chip = model.and_then(|model| model.chip_ids.first()).map_or(0, |&id| id.into());
    // gfx90a is 90010.
    let digits = u64::from_str_radix(arch.trim_start_matches("gfx"), 16).unwrap_or(0);
    let major = (digits >> 12) * 10 + (digits >> 8 & 0xf);
    let target = major * 10_000 + (digits >> 4 & 0xf) * 100 + (digits & 0xf);
    let (simds, arrays) = (fact(Fact::SimdsPerCu).max(1), fact(Fact::ArraysPerEngine).max(1));
    let numbers = [
        ("type", 2),
        ("simd_count", fact(Fact::ComputeUnits) * simds),
        ("max_waves_per_simd", fact(Fact::WavesPerCu) / simds),
        ("lds_size_in_kb", fact(Fact::LdsPerCu)),
        ("wave_front_size", fact(Fact::WaveSize)),
        ("num_xcc", fact(Fact::Xcds)),
        ("array_count", fact(Fact::ShaderEngines) * arrays),
        ("simd_arrays_per_engine", arrays),
        ("simd_per_cu", simds),
        ("gfx_target_version", target),
        ("vendor_id", 0x1002),
        ("device_id", machine.number(Fact::ChipId).map_or(usual_chip, |id| id as u64)),
        ("drm_render_minor", 128 + index),
        ("max_engine_clk_fcompute", fact(Fact::PeakShaderClock)),
        ("cu_count", fact(Fact::ComputeUnits)),
        ("num_shader_banks", fact(Fact::ShaderEngines)),
        ("max_waves_per_cu", fact(Fact::WavesPerCu)),
        ("workgroup_max_size", fact(Fact::LargestWorkgroup)),
        ("l2_channels_per_xcc", fact(Fact::L2ChannelsPerXcd)),
    ];
    let named = Row::new("agent")
        .with("name", arch)
        .with("vendor_name", "AMD")
        .with("product_name", format!("AMD Instinct {product}"));
    numbers.into_iter().fold(named, |row, (key, value)| row.with(key, value))
}

/// What the driver lists of it.
pub fn kfd_properties(agent: &Row) -> String {
    let keys = "cpu_cores_count simd_count max_waves_per_simd lds_size_in_kb wave_front_size num_xcc array_count \
        simd_arrays_per_engine simd_per_cu gfx_target_version vendor_id device_id drm_render_minor max_engine_clk_fcompute";
    keys.split(' ').filter_map(|key| Some(format!("{key} {}\n", agent.fields.get(key)?))).collect()
}
