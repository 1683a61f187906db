//! The CPUs and GPUs of the machine that a recording describes.

use std::collections::{BTreeMap, BTreeSet};

use gfxprof_metrics::hardware::MODELS;
use gfxprof_metrics::{Fact, Machine};

use super::recording::Recording;

pub const COLUMNS: &str = "Node_Id,Logical_Node_Id,Agent_Type,Cpu_Cores_Count,Simd_Count,\
    Cpu_Core_Id_Base,Simd_Id_Base,Max_Waves_Per_Simd,Lds_Size_In_Kb,Gds_Size_In_Kb,Num_Gws,\
    Wave_Front_Size,Num_Xcc,Cu_Count,Array_Count,Num_Shader_Banks,Simd_Arrays_Per_Engine,\
    Cu_Per_Simd_Array,Simd_Per_Cu,Max_Slots_Scratch_Cu,Gfx_Target_Version,Vendor_Id,Device_Id,\
    Location_Id,Domain,Drm_Render_Minor,Num_Sdma_Engines,Num_Sdma_Xgmi_Engines,\
    Num_Sdma_Queues_Per_Engine,Num_Cp_Queues,Max_Engine_Clk_Ccompute,Max_Engine_Clk_Fcompute,\
    Sdma_Fw_Version,Fw_Version,Capability,Cu_Per_Engine,Max_Waves_Per_Cu,Family_Id,\
    Workgroup_Max_Size,Grid_Max_Size,Local_Mem_Size,Hive_Id,Gpu_Id,Workgroup_Max_Dim_X,\
    Workgroup_Max_Dim_Y,Workgroup_Max_Dim_Z,Grid_Max_Dim_X,Grid_Max_Dim_Y,Grid_Max_Dim_Z,Name,\
    Vendor_Name,Product_Name,Model_Name";

pub struct Agent {
    pub node: u64,
    /// The recording's `GPU_ID`; `None` for a CPU.
    pub gpu_id: Option<u64>,
    /// The numbers that the driver lists.
    properties: Vec<(&'static str, u64)>,
    /// The columns that the profiler adds.
    added: Vec<(&'static str, String)>,
}

/// CPUs, then the GPUs that ran kernels. A lone GPU keeps its recorded id unless that is 0 or
/// is the driver's hash instead of a node's number.
pub fn of(recording: &Recording) -> Vec<Agent> {
    let ids: BTreeSet<_> =
        recording.dispatches.iter().map(|launch| launch.whole("GPU_ID")).collect();
    let cpus = ids.first().copied().filter(|first| (1..=64).contains(first)).unwrap_or(1);
    let cpu = |node| Agent {
        node,
        gpu_id: None,
        properties: vec![("Cpu_Cores_Count", 16), ("Simd_Count", 0)],
        added: vec![("Agent_Type", "CPU".into()), ("Name", "Synthetic CPU".into())],
    };
    let gpus = ids.into_iter().zip(0..).map(|(id, index)| gpu(&recording.machine, id, cpus, index));
    (0..cpus).map(cpu).chain(gpus).collect()
}

fn gpu(machine: &Machine, id: u64, cpus: u64, index: u64) -> Agent {
    let fact = |fact| machine.number(fact).unwrap_or(0.0) as u64;
    let (arch, product) = (machine.arch(), machine.text(Fact::GpuModel).unwrap_or_default());
    let model = MODELS.iter().find(|model| model.arch == arch && model.is_named(product));
    let usual_chip = model.and_then(|model| model.chip_ids.first()).map_or(0, |&id| id.into());
    // gfx90a is 90010.
    let digits = u64::from_str_radix(arch.trim_start_matches("gfx"), 16).unwrap_or(0);
    let major = (digits >> 12) * 10 + (digits >> 8 & 0xf);
    let target = major * 10_000 + (digits >> 4 & 0xf) * 100 + (digits & 0xf);
    let (simds, arrays) = (fact(Fact::SimdsPerCu).max(1), fact(Fact::ArraysPerEngine).max(1));
    let properties = vec![
        ("Simd_Count", fact(Fact::ComputeUnits) * simds),
        ("Max_Waves_Per_Simd", fact(Fact::WavesPerCu) / simds),
        ("Lds_Size_In_Kb", fact(Fact::LdsPerCu)),
        ("Wave_Front_Size", fact(Fact::WaveSize)),
        ("Num_Xcc", fact(Fact::Xcds)),
        ("Array_Count", fact(Fact::ShaderEngines) * arrays),
        ("Simd_Arrays_Per_Engine", arrays),
        ("Simd_Per_Cu", simds),
        ("Gfx_Target_Version", target),
        ("Vendor_Id", 0x1002),
        ("Device_Id", machine.number(Fact::ChipId).map_or(usual_chip, |id| id as u64)),
        ("Drm_Render_Minor", 128 + index),
        ("Max_Engine_Clk_Fcompute", fact(Fact::PeakShaderClock)),
    ];
    let added = vec![
        ("Agent_Type", "GPU".into()),
        ("Cu_Count", fact(Fact::ComputeUnits).to_string()),
        ("Num_Shader_Banks", fact(Fact::ShaderEngines).to_string()),
        ("Max_Waves_Per_Cu", fact(Fact::WavesPerCu).to_string()),
        ("Workgroup_Max_Size", fact(Fact::LargestWorkgroup).to_string()),
        ("Name", arch.into()),
        ("Vendor_Name", "AMD".into()),
        ("Product_Name", format!("AMD Instinct {product}")),
    ];
    Agent { node: cpus + index, gpu_id: Some(id), properties, added }
}

impl Agent {
    pub fn render_minor(&self) -> Option<u64> {
        self.properties.iter().find(|(name, _)| *name == "Drm_Render_Minor").map(|pair| pair.1)
    }

    pub fn kfd_properties(&self) -> String {
        let line = |(name, value): &(&str, u64)| format!("{} {value}\n", name.to_lowercase());
        self.properties.iter().map(line).collect()
    }

    /// Its cells under [`COLUMNS`].
    pub fn row(&self) -> Vec<String> {
        let ids = [("Node_Id", self.node), ("Logical_Node_Id", self.node)];
        let numbers = ids.iter().chain(&self.properties).map(|(name, n)| (*name, n.to_string()));
        let mut cells: BTreeMap<_, _> = numbers.chain(self.added.iter().cloned()).collect();
        let unknown = |column: &str| if column.ends_with("Name") { "" } else { "0" }.to_owned();
        COLUMNS.split(',').map(|column| cells.remove(column).unwrap_or(unknown(column))).collect()
    }
}
