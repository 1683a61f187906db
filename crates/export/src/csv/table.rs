//! The file names and headers of rocprofv3 in ROCm 7.

use gfxprof_model::Domain;

const AGENTS: &str = "\
    Node_Id,Logical_Node_Id,Agent_Type,Cpu_Cores_Count,Simd_Count,Cpu_Core_Id_Base,\
    Simd_Id_Base,Max_Waves_Per_Simd,Lds_Size_In_Kb,Gds_Size_In_Kb,Num_Gws,Wave_Front_Size,\
    Num_Xcc,Cu_Count,Array_Count,Num_Shader_Banks,Simd_Arrays_Per_Engine,\
    Cu_Per_Simd_Array,Simd_Per_Cu,Max_Slots_Scratch_Cu,Gfx_Target_Version,Vendor_Id,\
    Device_Id,Location_Id,Domain,Drm_Render_Minor,Num_Sdma_Engines,Num_Sdma_Xgmi_Engines,\
    Num_Sdma_Queues_Per_Engine,Num_Cp_Queues,Max_Engine_Clk_Ccompute,\
    Max_Engine_Clk_Fcompute,Sdma_Fw_Version,Fw_Version,Capability,Cu_Per_Engine,\
    Max_Waves_Per_Cu,Family_Id,Workgroup_Max_Size,Grid_Max_Size,Local_Mem_Size,Hive_Id,\
    Gpu_Id,Workgroup_Max_Dim_X,Workgroup_Max_Dim_Y,Workgroup_Max_Dim_Z,Grid_Max_Dim_X,\
    Grid_Max_Dim_Y,Grid_Max_Dim_Z,Name,Vendor_Name,Product_Name,Model_Name";
const KERNELS: &str = "\
    Kind,Agent_Id,Queue_Id,Stream_Id,Thread_Id,Dispatch_Id,Kernel_Id,Kernel_Name,Correlation_Id,\
    Start_Timestamp,End_Timestamp,LDS_Block_Size,Scratch_Size,VGPR_Count,Accum_VGPR_Count,\
    SGPR_Count,Workgroup_Size_X,Workgroup_Size_Y,Workgroup_Size_Z,Grid_Size_X,Grid_Size_Y,Grid_Size_Z";
const COUNTERS: &str = "\
    Correlation_Id,Dispatch_Id,Agent_Id,Queue_Id,Process_Id,Thread_Id,Grid_Size,Kernel_Id,\
    Kernel_Name,Workgroup_Size,LDS_Block_Size,Scratch_Size,VGPR_Count,Accum_VGPR_Count,SGPR_Count,\
    Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp";
const CALLS: &str =
    "Domain,Function,Process_Id,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp";
const COPIES: &str = "\
    Kind,Direction,Stream_Id,Source_Agent_Id,Destination_Agent_Id,Correlation_Id,Start_Timestamp,\
    End_Timestamp";
const ALLOCATIONS: &str =
    "Kind,Operation,Agent_Id,Allocation_Size,Address,Correlation_Id,Start_Timestamp,End_Timestamp";
const SCRATCH: &str = "\
    Kind,Operation,Agent_Id,Queue_Id,Thread_Id,Alloc_Flags,Start_Timestamp,End_Timestamp,\
    Allocation_Size";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Table {
    Agents,
    Kernels,
    Counters,
    Calls(Domain),
    Copies,
    Allocations,
    Scratch,
}

impl Table {
    pub fn file_name(self) -> String {
        match self {
            Self::Agents => "agent_info.csv".into(),
            Self::Kernels => "kernel_trace.csv".into(),
            Self::Counters => "counter_collection.csv".into(),
            Self::Calls(domain) => format!("{}_api_trace.csv", domain.label()),
            Self::Copies => "memory_copy_trace.csv".into(),
            Self::Allocations => "memory_allocation_trace.csv".into(),
            Self::Scratch => "scratch_memory_trace.csv".into(),
        }
    }

    pub fn header(self) -> &'static str {
        match self {
            Self::Agents => AGENTS,
            Self::Kernels => KERNELS,
            Self::Counters => COUNTERS,
            Self::Calls(_) => CALLS,
            Self::Copies => COPIES,
            Self::Allocations => ALLOCATIONS,
            Self::Scratch => SCRATCH,
        }
    }
}

/// What rocprofv3 has in the `Domain` column for a call. Our own recordings use coarser categories.
pub fn domain_word(domain: Domain, function: &str) -> Option<&'static str> {
    let is = |start| function.starts_with(start);
    Some(match domain {
        Domain::Hip if is("__hip") => "HIP_COMPILER_API",
        Domain::Hip => "HIP_RUNTIME_API",
        Domain::Hsa if is("hsa_amd_") => "HSA_AMD_EXT_API",
        Domain::Hsa if is("hsa_ext_program_") => "HSA_FINALIZE_EXT_API",
        Domain::Hsa if is("hsa_ext_") => "HSA_IMAGE_EXT_API",
        Domain::Hsa => "HSA_CORE_API",
        Domain::Marker => "MARKER_CORE_API",
        Domain::Rccl => "RCCL_API",
        Domain::OpenMp => "OMPT",
        Domain::RocDecode => "ROCDECODE_API",
        Domain::RocJpeg => "ROCJPEG_API",
        Domain::Sampling | Domain::Other => return None,
    })
}

/// Of every file that a set can have.
pub fn file_names() -> impl Iterator<Item = String> {
    use {Domain::*, Table::*};
    let calls = [Hip, Hsa, Marker, Rccl, OpenMp, RocDecode, RocJpeg, Other].map(Calls);
    [Agents, Kernels, Counters, Copies, Allocations, Scratch]
        .into_iter()
        .chain(calls)
        .map(Table::file_name)
}
