//! The simulated GPUs, and the files that describe them.

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Gpu {
    Mi200,
    Mi300x,
}

pub struct Chip {
    pub arch: &'static str,
    model: &'static str,
    pub cus: f64,
    pub engines: f64,
    pub dies: f64,
    pub l2_channels: usize,
    pub ghz: f64,
    memory_mhz: f64,
    sqcs: u32,
    l1_kib: u32,
    l2_kib: u32,
    /// Of the vector L1 cache, and of the reads that the L2 sends to memory.
    pub line_bytes: f64,
    /// F16 matrix operations of one CU in a cycle.
    pub mfma_rate: f64,
    /// The prefix of the fabric counters in files.
    pub fabric_prefix: &'static str,
}

impl Gpu {
    pub(super) fn chip(self) -> &'static Chip {
        match self {
            Self::Mi200 => &Chip {
                arch: "gfx90a",
                model: "MI200",
                cus: 104.0,
                engines: 8.0,
                dies: 1.0,
                l2_channels: 32,
                ghz: 1.7,
                memory_mhz: 1600.0,
                sqcs: 56,
                l1_kib: 16,
                l2_kib: 8192,
                line_bytes: 64.0,
                mfma_rate: 1024.0,
                fabric_prefix: "TCC_EA_",
            },
            Self::Mi300x => &Chip {
                arch: "gfx942",
                model: "MI300X_A1",
                cus: 304.0,
                engines: 32.0,
                dies: 8.0,
                l2_channels: 128,
                ghz: 2.1,
                memory_mhz: 1300.0,
                sqcs: 160,
                l1_kib: 32,
                l2_kib: 4096,
                line_bytes: 128.0,
                mfma_rate: 2048.0,
                fabric_prefix: "TCC_EA0_",
            },
        }
    }
}

impl Chip {
    /// In bytes a nanosecond. Both chips have a memory channel for each L2 channel.
    pub fn hbm_bandwidth(&self) -> f64 {
        gfxprof_metrics::hardware::memory_bandwidth(self.memory_mhz, self.l2_channels as f64)
    }

    pub fn sysinfo(&self) -> String {
        let partitioned = |mode: &str| if self.dies > 1.0 { mode } else { "NA" }.to_owned();
        one_row([
            ("workload_name", "synthetic".to_owned()),
            ("command", "gfxprof-synth (synthetic data; no GPU ran this)".to_owned()),
            ("hostname", "synthetic".to_owned()),
            ("compute_partition", partitioned("SPX")),
            ("memory_partition", partitioned("NPS1")),
            ("gpu_model", self.model.to_owned()),
            ("gpu_arch", self.arch.to_owned()),
            ("gpu_l1", self.l1_kib.to_string()),
            ("gpu_l2", self.l2_kib.to_string()),
            ("cu_per_gpu", self.cus.to_string()),
            ("simd_per_cu", 4.to_string()),
            ("se_per_gpu", self.engines.to_string()),
            ("wave_size", 64.to_string()),
            ("workgroup_max_size", 1024.to_string()),
            ("max_waves_per_cu", 32.to_string()),
            ("max_sclk", (self.ghz * 1000.0).round().to_string()),
            ("max_mclk", self.memory_mhz.to_string()),
            ("total_l2_chan", self.l2_channels.to_string()),
            ("lds_banks_per_cu", 32.to_string()),
            ("sqc_per_gpu", self.sqcs.to_string()),
            ("pipes_per_gpu", 4.to_string()),
            ("num_xcd", self.dies.to_string()),
            ("num_hbm_channels", self.l2_channels.to_string()),
        ])
    }

    /// Ceilings somewhat under the peaks, as measured ones are.
    pub fn roofline(&self) -> String {
        let cu_ghz = self.cus * self.ghz;
        let mfma = self.mfma_rate * cu_ghz;
        // CDNA 3 doubles the rates of packed F32 and of I8, and adds F8.
        let cdna3 = self.arch == "gfx942";
        let doubled = if cdna3 { 2.0 } else { 1.0 };
        let peaks = [
            ("HBMBw", self.hbm_bandwidth()),
            ("L2Bw", 128.0 * self.l2_channels as f64 * self.ghz),
            ("L1Bw", self.line_bytes * cu_ghz),
            ("LDSBw", 128.0 * cu_ghz),
            ("FP16Flops", 256.0 * cu_ghz),
            ("FP32Flops", 128.0 * doubled * cu_ghz),
            ("FP64Flops", 128.0 * cu_ghz),
            ("MFMAF16Flops", mfma),
            ("MFMABF16Flops", mfma),
            ("MFMAF32Flops", 256.0 * cu_ghz),
            ("MFMAF64Flops", 256.0 * cu_ghz),
            ("MFMAI8Ops", doubled * mfma),
        ];
        let peaks = peaks.into_iter().chain(cdna3.then_some(("MFMAF8Flops", 2.0 * mfma)));
        let ceilings = peaks.map(|(name, peak)| (name, format!("{:.1}", 0.82 * peak)));
        one_row([("device", 0.to_string())].into_iter().chain(ceilings))
    }
}

fn one_row(fields: impl IntoIterator<Item = (&'static str, String)>) -> String {
    let (names, values): (Vec<_>, Vec<_>) = fields.into_iter().unzip();
    format!("{}\n{}\n", names.join(","), values.join(","))
}
