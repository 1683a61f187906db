//! The facts that describe a machine: the fields of `sysinfo.csv`, under every name that they have had.

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Text,
    Number,
    /// A number of things for which tables have a row each.
    Count,
}

/// More channels or dies than this would only be a slip.
const LARGEST_COUNT: f64 = 4096.0;

struct Definition {
    kind: Kind,
    name: &'static str,
    label: &'static str,
    older_names: &'static [&'static str],
}

macro_rules! facts {
    ($($fact:ident: $kind:ident, $name:literal, $label:literal, $older_names:expr;)*) => {
        /// Something known about a machine. Files, formulas and `--specs-correction` use its [`Fact::name`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Fact {
            $(#[doc = $label] $fact,)*
        }

        impl Fact {
            /// In the order of the system information table.
            pub const ALL: &[Self] = &[$(Self::$fact),*];
        }

        const DEFINITIONS: &[Definition] = &[$(
            Definition { kind: Kind::$kind, name: $name, label: $label, older_names: &$older_names },
        )*];
    };
}

facts! {
    Workload: Text, "workload_path", "Workload", ["workload_name"];
    Command: Text, "command", "Command", [];
    HardwareBlocks: Text, "ip_blocks", "Hardware blocks", [];
    Timestamp: Text, "timestamp", "Recorded", ["date"];
    FileVersion: Text, "version", "File version", [];
    Hostname: Text, "hostname", "Host", ["host_name"];
    CpuModel: Text, "cpu_model", "CPU", ["host_cpu"];
    CpuMemory: Number, "cpu_memory", "CPU memory (KiB)", [];
    SystemBios: Text, "sbios", "System BIOS", [];
    Distribution: Text, "linux_distro", "Distribution", ["host_distro"];
    LinuxKernel: Text, "linux_kernel_version", "Linux kernel", ["host_kernel"];
    GpuDriver: Text, "amd_gpu_kernel_version", "GPU driver", [];
    RocmVersion: Text, "rocm_version", "ROCm", ["host_rocmver"];
    VideoBios: Text, "vbios", "Video BIOS", [];
    GpuSeries: Text, "gpu_series", "GPU series", [];
    GpuModel: Text, "gpu_model", "GPU model", ["name"];
    Architecture: Text, "gpu_arch", "Architecture", ["gpu_soc"];
    ChipId: Text, "gpu_chip_id", "Chip id", ["chip_id"];
    ComputePartition: Text, "compute_partition", "Compute partition", [];
    MemoryPartition: Text, "memory_partition", "Memory partition", [];
    Xcds: Count, "num_xcd", "XCDs", [];
    ShaderEngines: Number, "se_per_gpu", "Shader engines", ["numSE"];
    ArraysPerEngine: Number, "sa_per_se", "Shader arrays per engine", [];
    ComputeUnits: Number, "cu_per_gpu", "Compute units", ["numCU"];
    SimdsPerCu: Number, "simd_per_cu", "SIMDs per CU", ["numSIMD"];
    WaveSize: Number, "wave_size", "Wave size", ["waveSize"];
    WavesPerCu: Number, "max_waves_per_cu", "Waves per CU", ["maxWavesPerCU", "numWavesPerCU"];
    LargestWorkgroup: Number, "workgroup_max_size", "Largest workgroup", ["maxWorkgroupSize"];
    Pipes: Number, "pipes_per_gpu", "Scheduler pipes", ["numPipes"];
    PeakShaderClock: Number, "max_sclk", "Peak shader clock (MHz)", ["sclk"];
    PeakMemoryClock: Number, "max_mclk", "Peak memory clock (MHz)", ["mclk"];
    ShaderClock: Number, "cur_sclk", "Current shader clock (MHz)", ["freq"];
    MemoryClock: Number, "cur_mclk", "Current memory clock (MHz)", [];
    LdsPerCu: Number, "lds_per_cu", "LDS per CU (KiB)", [];
    LdsBanks: Number, "lds_banks_per_cu", "LDS banks per CU", ["LDSBanks"];
    ScalarCaches: Number, "sqc_per_gpu", "Scalar caches", ["numSQC"];
    L1Size: Number, "gpu_l1", "Vector L1 (KiB)", ["L1"];
    Gl1Caches: Number, "num_gl1c", "GL1 caches", [];
    L2Size: Number, "gpu_l2", "L2 (KiB)", ["L2"];
    L2ChannelsPerXcd: Count, "l2_banks", "L2 channels per XCD", ["L2Banks"];
    L2Channels: Count, "total_l2_chan", "L2 channels", ["totalL2Banks"];
    GpuMemory: Number, "gpu_memory", "GPU memory (KiB)", [];
    MemoryChannels: Count, "num_memory_channels", "Memory channels", ["num_hbm_channels"];
    MemoryBandwidth: Number, "hbmBandwidth", "Peak memory bandwidth (GB/s)", ["hbm_bw", "hbmBW"];
}

impl Fact {
    /// The fact that has or once had this name, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|fact| {
            let mut names = fact.definition().older_names.iter().copied().chain([fact.name()]);
            names.any(|known| known.eq_ignore_ascii_case(name))
        })
    }

    /// The column's name in the newest `sysinfo.csv`.
    pub fn name(self) -> &'static str {
        self.definition().name
    }

    pub fn label(self) -> &'static str {
        self.definition().label
    }

    pub fn is_number(self) -> bool {
        self.definition().kind != Kind::Text
    }

    /// Whether `value` can be what this fact counts or measures.
    pub(super) fn allows(self, value: f64) -> bool {
        self.definition().kind != Kind::Count || (value.fract() == 0.0 && value <= LARGEST_COUNT)
    }

    fn definition(self) -> &'static Definition {
        &DEFINITIONS[self as usize]
    }
}

/// No machine has none of anything, so 0 is one more way to write "unknown".
pub(super) fn positive(text: &str) -> Option<f64> {
    text.parse().ok().filter(|value: &f64| value.is_finite() && *value > 0.0)
}
