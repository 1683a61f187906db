//! What kernels do, apart from any GPU.

pub const WORKGROUP_SIZE: f64 = 256.0;
pub const WAVES_PER_WORKGROUP: f64 = WORKGROUP_SIZE / 64.0;

/// Instruction counts are per wave.
#[derive(Clone, Copy)]
pub struct Kernel {
    pub function: &'static str,
    pub parameters: &'static str,
    pub workgroups: f64,
    pub vgprs: f64,
    pub agprs: f64,
    pub sgprs: f64,
    pub lds_bytes: f64,
    pub fma_f32: f64,
    pub add_f32: f64,
    pub int32: f64,
    /// F16 instructions of shape 32x32x8.
    pub mfma: f64,
    pub salu: f64,
    pub loads: f64,
    pub stores: f64,
    pub lds_accesses: f64,
    /// What one lane moves in a memory or LDS instruction.
    pub lane_bytes: f64,
    /// Every lane of a load reads a cache line of its own.
    pub scattered: bool,
    /// Hit rates of reads.
    pub l1_hit: f64,
    pub l2_hit: f64,
    /// Cycles lost to bank conflicts for each useful LDS cycle.
    pub lds_conflicts: f64,
    /// How busy the busiest resource is, which sets the duration. Latency-bound kernels have a low figure.
    pub efficiency: f64,
}

const STREAM: Kernel = Kernel {
    function: "stream_triad",
    parameters: "float4*, float4 const*, float4 const*, float",
    workgroups: 65536.0,
    vgprs: 16.0,
    agprs: 0.0,
    sgprs: 16.0,
    lds_bytes: 0.0,
    fma_f32: 4.0,
    add_f32: 0.0,
    int32: 9.0,
    mfma: 0.0,
    salu: 6.0,
    loads: 2.0,
    stores: 1.0,
    lds_accesses: 0.0,
    lane_bytes: 16.0,
    scattered: false,
    l1_hit: 0.0,
    l2_hit: 0.02,
    lds_conflicts: 0.0,
    efficiency: 0.76,
};

/// Bound by memory bandwidth, matrix cores, LDS bank conflicts, latency, and a grid too small for the GPU.
pub const ARCHETYPES: [Kernel; 5] = [
    STREAM,
    Kernel {
        function: "gemm_f16_mfma",
        parameters: "__half const*, __half const*, __half*, int, int, int",
        workgroups: 1024.0,
        vgprs: 120.0,
        agprs: 128.0,
        sgprs: 48.0,
        lds_bytes: 24576.0,
        fma_f32: 128.0,
        int32: 1100.0,
        mfma: 4096.0,
        salu: 640.0,
        loads: 768.0,
        stores: 16.0,
        lds_accesses: 2048.0,
        l1_hit: 0.25,
        l2_hit: 0.88,
        lds_conflicts: 0.02,
        efficiency: 0.74,
        ..STREAM
    },
    Kernel {
        function: "transpose_tile",
        parameters: "__half*, __half const*, int, int",
        vgprs: 24.0,
        lds_bytes: 4096.0,
        fma_f32: 0.0,
        int32: 30.0,
        salu: 12.0,
        loads: 4.0,
        stores: 4.0,
        lds_accesses: 8.0,
        lane_bytes: 2.0,
        l2_hit: 0.1,
        lds_conflicts: 15.5,
        efficiency: 0.86,
        ..STREAM
    },
    Kernel {
        function: "gather_rows",
        parameters: "float*, float const*, int const*, int",
        workgroups: 2048.0,
        vgprs: 32.0,
        fma_f32: 0.0,
        add_f32: 4.0,
        int32: 26.0,
        loads: 4.0,
        lane_bytes: 4.0,
        scattered: true,
        l1_hit: 0.06,
        l2_hit: 0.35,
        efficiency: 0.2,
        ..STREAM
    },
    Kernel {
        function: "reduce_sum",
        parameters: "float*, float const*, int",
        workgroups: 16.0,
        lds_bytes: 1024.0,
        fma_f32: 0.0,
        add_f32: 264.0,
        int32: 530.0,
        salu: 280.0,
        loads: 256.0,
        lds_accesses: 16.0,
        lane_bytes: 4.0,
        l2_hit: 0.05,
        efficiency: 0.04,
        ..STREAM
    },
];

impl Kernel {
    /// The kernel and its name. After the archetypes come instances of them with other grids.
    pub fn numbered(number: usize, name_length: usize) -> (Self, String) {
        let mut kernel = ARCHETYPES[number % ARCHETYPES.len()];
        let variant = number / ARCHETYPES.len();
        kernel.workgroups += kernel.workgroups / 16.0 * (variant % 16) as f64;
        let instance = if variant == 0 { String::new() } else { format!("<{variant}>") };
        let mut name = format!("{}{instance}({}", kernel.function, kernel.parameters);
        while name.len() + 1 < name_length {
            name += &format!(", tile::Shape<{}, 64>", name.len());
        }
        (kernel, name + ")")
    }

    /// The waves that fit on a CU, as wave slots, registers and LDS each allow.
    pub fn wave_limits(&self) -> [f64; 3] {
        let by_registers = 4.0 * (512.0 / (self.vgprs + self.agprs)).floor();
        let by_lds = WAVES_PER_WORKGROUP * (65536.0 / self.lds_bytes).floor();
        [32.0, by_registers, by_lds]
    }
}
