//! The few functions of each API that the runtime has, with the parameters of the SDK's `api_args.h` files.

pub struct Function {
    /// The SDK's name for its API.
    pub kind: &'static str,
    pub name: &'static str,
    /// Each is a name and a mangled type, with a colon between them.
    pub parameters: &'static str,
}

const fn function(kind: &'static str, name: &'static str, parameters: &'static str) -> Function {
    Function { kind, name, parameters }
}

const HIP: &str = "HIP_RUNTIME_API";
const HSA: &str = "HSA_CORE_API";
const HSA_AMD: &str = "HSA_AMD_EXT_API";

#[rustfmt::skip]
pub static FUNCTIONS: [Function; 21] = [
    function("HIP_COMPILER_API", "__hipRegisterFatBinary", "data:PKv"),
    function(HIP, "hipDeviceSynchronize", ""),
    function(HIP, "hipFree", "ptr:Pv"),
    function(HIP, "hipLaunchKernel", "function_address:PKv numBlocks:18rocprofiler_dim3_t dimBlocks:18rocprofiler_dim3_t args:PPv sharedMemBytes:m stream:P12ihipStream_t"),
    function(HIP, "hipMalloc", "ptr:PPv size:m"),
    function(HIP, "hipMemcpy", "dst:Pv src:PKv sizeBytes:m kind:13hipMemcpyKind"),
    function(HIP, "hipSetDevice", "deviceId:i"),
    function(HIP, "hipStreamSynchronize", "stream:P12ihipStream_t"),
    function(HSA, "hsa_agent_get_info", "agent:11hsa_agent_s attribute:16hsa_agent_info_t value:Pv"),
    function(HSA, "hsa_signal_load_relaxed", "signal:12hsa_signal_s"),
    function(HSA, "hsa_signal_store_screlease", "signal:12hsa_signal_s value:l"),
    function(HSA_AMD, "hsa_amd_memory_pool_allocate", "memory_pool:21hsa_amd_memory_pool_s size:m flags:j ptr:PPv"),
    function(HSA_AMD, "hsa_amd_memory_pool_free", "ptr:Pv"),
    function("HSA_IMAGE_EXT_API", "hsa_ext_image_destroy", "agent:11hsa_agent_s image:15hsa_ext_image_s"),
    function("HSA_FINALIZE_EXT_API", "hsa_ext_program_destroy", "program:17hsa_ext_program_s"),
    function("RCCL_API", "ncclAllReduce", "sendbuff:PKv recvbuff:Pv count:m datatype:14ncclDataType_t op:11ncclRedOp_t comm:P8ncclComm stream:P12ihipStream_t"),
    function("RCCL_API", "ncclGroupEnd", ""),
    function("ROCDECODE_API", "rocDecDecodeFrame", "decoder_handle:Pv pic_params:P16_RocdecPicParams"),
    function("ROCDECODE_API", "rocDecGetVideoFrame", "decoder_handle:Pv pic_idx:i dev_mem_ptr:PPv horizontal_pitch:Pj vid_postproc_params:P17_RocdecProcParams"),
    function("ROCJPEG_API", "rocJpegStreamParse", "data:PKh length:m jpeg_stream_handle:Pv"),
    function("ROCJPEG_API", "rocJpegDecode", "handle:Pv jpeg_stream_handle:Pv decode_params:PK19RocJpegDecodeParams destination:P12RocJpegImage"),
];

impl Function {
    pub fn named(name: &str) -> &'static Self {
        let found = FUNCTIONS.iter().find(|function| function.name == name);
        found.unwrap_or_else(|| panic!("the stand-in runtime has no {name}"))
    }

    /// Each one's name and mangled type.
    pub fn parameters(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.parameters.split(' ').filter_map(|parameter| parameter.split_once(':'))
    }
}
