//! Scripts for `app` that do what the built-in rule sets expect of AMD's sample programs. All are synthetic.

pub const MIXED: &str = "__hipRegisterFatBinary=1 allocate=4096 upload=4096 3*kernel=_Z5saxpyPf sync 2*ncclAllReduce download=4096 free";

pub const TRANSPOSE: &str = "2*allocate=4096 upload=4096 kernel=__amd_rocclr_fillBufferAligned \
    2*thread [ 50*do [ 10*kernel=_Z9transposePKiPiii sync ] ] download=4096 2*free";

pub const OPENMP_TARGET: &str = "600*hsa_agent_get_info 4*hsa-kernel=__omp_offloading_10_2a__Z4vmulIiEvPT_S1_S1_i_l20 \
    4*hsa-kernel=__omp_offloading_10_2a__Z4vmulIfEvPT_S1_S1_i_l20 4*hsa-kernel=__omp_offloading_10_2a__Z4vmulIdEvPT_S1_S1_i_l20 sync";

pub const VIDEO_DECODE: &str =
    "upload=4096 2*thread [ 150*rocDecDecodeFrame 150*rocDecGetVideoFrame 60*sync ] download=4096";

pub const JPEG_DECODE: &str = "upload=4096 thread [ 60*do [ rocJpegStreamParse rocJpegDecode kernel=_Z11nv12_to_rgbPh sync ] ] download=4096";
