//! A GPU as the driver describes it: in KFD topology, rocprofv3's `agent_info.csv` and rocpd databases.

use foldhash::HashMap;

use super::fact::Fact;
use super::facts::Machine;

/// Properties that are a fact under another name.
const SAME: [(&str, Fact); 9] = [
    ("device_id", Fact::ChipId),
    ("num_xcc", Fact::Xcds),
    ("simd_per_cu", Fact::SimdsPerCu),
    ("simd_arrays_per_engine", Fact::ArraysPerEngine),
    ("wave_front_size", Fact::WaveSize),
    ("workgroup_max_size", Fact::LargestWorkgroup),
    ("max_engine_clk_fcompute", Fact::PeakShaderClock),
    ("lds_size_in_kb", Fact::LdsPerCu),
    ("product_name", Fact::GpuModel),
];

impl Machine {
    /// Turns an agent's properties, in any letter case, into fields for [`Self::from_fields`].
    pub fn agent_fields<'a>(
        properties: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Vec<(String, String)> {
        let properties: HashMap<_, _> = properties
            .into_iter()
            .map(|(name, value)| (name.trim().to_ascii_lowercase(), value.trim()))
            .collect();
        let text = |name: &str| properties.get(name).copied();
        let count =
            |name| text(name)?.parse::<u32>().ok().filter(|&count| count > 0).map(u64::from);
        let quotient = |whole, part| Some(count(whole)? / count(part)?);

        // KFD topology has only the terms of these; the profilers add the results.
        let cus = count("cu_count").or(quotient("simd_count", "simd_per_cu"));
        let engines =
            count("num_shader_banks").or(quotient("array_count", "simd_arrays_per_engine"));
        let waves = count("max_waves_per_cu")
            .or_else(|| Some(count("max_waves_per_simd")? * count("simd_per_cu")?));
        let counts =
            [(Fact::ComputeUnits, cus), (Fact::ShaderEngines, engines), (Fact::WavesPerCu, waves)];

        let name = text("name").filter(|name| name.starts_with("gfx")).map(str::to_owned);
        let arch = name.or(count("gfx_target_version").map(arch_name));

        let same =
            SAME.into_iter().map(|(property, fact)| (fact, text(property).map(str::to_owned)));
        same.chain(counts.map(|(fact, count)| (fact, count.map(|count| count.to_string()))))
            .chain([(Fact::Architecture, arch)])
            .filter_map(|(fact, value)| Some((fact.name().to_owned(), value?)))
            .collect()
    }
}

/// 90010 is gfx90a: two decimal digits each for the minor version and the stepping.
fn arch_name(version: u64) -> String {
    format!("gfx{}{:x}{:x}", version / 10_000, version / 100 % 100, version % 100)
}
