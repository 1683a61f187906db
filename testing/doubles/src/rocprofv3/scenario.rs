//! Synthetic programs: what the stand-in says that the child did.

use anyhow::{Result, bail};

/// What a call sets off on the GPU.
#[derive(Clone, Copy)]
pub enum Effect {
    Kernel(&'static str),
    /// By the operation's name.
    Copy(&'static str),
    Allocation(&'static str),
}

/// A call that is made `count` times, by each of the scenario's threads in turn.
pub struct Step {
    pub count: u64,
    /// With its parameters: `hipFree ptr`.
    pub call: &'static str,
    pub effect: Option<Effect>,
}

pub struct Scenario {
    pub threads: u64,
    pub steps: Vec<Step>,
}

const LAUNCH: &str =
    "hipLaunchKernel function_address numBlocks dimBlocks args sharedMemBytes stream";
const COPY: &str = "hipMemcpy dst src sizeBytes kind";
const SYNCHRONIZE: &str = "hipStreamSynchronize stream";
const RING: &str = "hsa_signal_store_screlease";

impl Scenario {
    pub fn named(name: &str) -> Result<Self> {
        use Effect::*;
        let calls = |count, call| Step { count, call, effect: None };
        let causing = |count, call, effect| Step { count, call, effect: Some(effect) };
        let around = |work: Vec<Step>| {
            let before = [
                calls(1, "__hipRegisterFatBinary data"),
                causing(
                    2,
                    "hsa_amd_memory_pool_allocate",
                    Allocation("MEMORY_ALLOCATION_ALLOCATE"),
                ),
                causing(1, COPY, Copy("MEMORY_COPY_HOST_TO_DEVICE")),
            ];
            let after = [
                causing(1, COPY, Copy("MEMORY_COPY_DEVICE_TO_HOST")),
                causing(2, "hsa_amd_memory_pool_free", Allocation("MEMORY_ALLOCATION_FREE")),
            ];
            before.into_iter().chain(work).chain(after).collect()
        };
        let (threads, steps) = match name {
            "" => (
                1,
                around(vec![
                    calls(1, "roctxMarkA"),
                    causing(3, LAUNCH, Kernel("saxpy(float*)")),
                    calls(3, RING),
                    calls(2, "ncclAllReduce"),
                ]),
            ),
            "transpose" => (
                3,
                around(vec![
                    causing(
                        1,
                        "hipMemset dst value sizeBytes",
                        Kernel("__amd_rocclr_fillBufferAligned"),
                    ),
                    causing(1000, LAUNCH, Kernel("transpose(int const*, int*, int, int)")),
                    calls(1000, RING),
                    calls(100, SYNCHRONIZE),
                ]),
            ),
            "openmp-target" => (
                1,
                vec![
                    calls(600, "hsa_agent_get_info"),
                    causing(4, RING, Kernel("__omp_offloading_10_2a__Z4vmulIiEvPT_S1_S1_i_l20")),
                    causing(4, RING, Kernel("__omp_offloading_10_2a__Z4vmulIfEvPT_S1_S1_i_l20")),
                    causing(4, RING, Kernel("__omp_offloading_10_2a__Z4vmulIdEvPT_S1_S1_i_l20")),
                ],
            ),
            "video-decode" => (
                3,
                around(vec![
                    calls(300, "rocDecDecodeFrame decoder_handle pic_params"),
                    calls(
                        300,
                        "rocDecGetVideoFrame decoder_handle pic_idx dev_mem_ptr horizontal_pitch vid_postproc_params",
                    ),
                    calls(120, SYNCHRONIZE),
                ]),
            ),
            "jpeg-decode" => (
                2,
                around(vec![
                    calls(60, "rocJpegStreamParse"),
                    calls(60, "rocJpegDecode"),
                    causing(60, LAUNCH, Kernel("nv12_to_rgb(unsigned char*)")),
                ]),
            ),
            _ => bail!("the stand-in knows no scenario {name}"),
        };
        Ok(Self { threads, steps })
    }
}
