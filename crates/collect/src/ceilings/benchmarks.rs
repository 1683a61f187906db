//! Which kernel measures each ceiling of an architecture, and how much work it does.

use gfxprof_metrics::hardware::{ARCHITECTURES, Architecture};

/// Threads in a workgroup: one wave for each SIMD of a CU.
pub const THREADS: u32 = 256;
/// Few enough that all workgroups are resident at once, whatever registers they need.
pub const GROUPS_PER_CU: u32 = 4;
const WAVE: u32 = 64;
const LOAD_BYTES: u32 = 16;
const LOADS: u32 = 8;
pub const TILE_BYTES: u64 = (THREADS * LOAD_BYTES) as u64;
/// About half of the 256 MiB that the 228 to 304 CUs of a chip share, and several times their L2.
const MALL_BYTES_PER_CU: u64 = 512 << 10;

/// The second keeps the compiler from pairing up independent chains into packed instructions.
pub const COMPILER_FLAGS: [&str; 2] = ["-O3", "-fno-slp-vectorize"];

/// The memory that a kernel reads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Footprint {
    None,
    /// All workgroups read the same bytes.
    Shared(u64),
    /// Each workgroup reads this many bytes of its own.
    PerGroup(u64),
    /// As `PerGroup`, with far more in all than any cache holds.
    BeyondCaches,
}

#[derive(Debug)]
pub struct Benchmark {
    /// The column of `roofline.csv`.
    pub ceiling: &'static str,
    pub source: String,
    /// Bytes or operations of one wave in one round of the kernel's loop.
    pub work_per_wave: u32,
    pub footprint: Footprint,
}

impl Benchmark {
    fn new(ceiling: &'static str, macros: &str, kernel: &str, work_per_wave: u32) -> Self {
        let common = include_str!("kernels/common.hip");
        let source = format!("#define THREADS {THREADS}\n{macros}\n{common}\n{kernel}");
        Self { ceiling, source, work_per_wave, footprint: Footprint::None }
    }

    /// Bytes or operations of one launch.
    pub fn work(&self, groups: u32, rounds: u32) -> f64 {
        f64::from(self.work_per_wave) * f64::from(groups * (THREADS / WAVE)) * f64::from(rounds)
    }
}

fn reads(ceiling: &'static str, footprint: Footprint) -> Benchmark {
    let kernel = match footprint {
        Footprint::None => include_str!("kernels/lds.hip"),
        _ => include_str!("kernels/memory.hip"),
    };
    let macros = format!("#define CHAINS {LOADS}");
    Benchmark { footprint, ..Benchmark::new(ceiling, &macros, kernel, LOADS * LOAD_BYTES * WAVE) }
}

fn arithmetic(
    ceiling: &'static str,
    [operand, sum, step]: [&str; 3],
    (chains, steps): (u32, u32),
    work_per_step: u32,
) -> Benchmark {
    let macros = format!(
        "#define OPERAND {operand}\n#define SUM {sum}\n#define STEP {step}\n\
         #define CHAINS {chains}\n#define STEPS {steps}"
    );
    let kernel = include_str!("kernels/arithmetic.hip");
    Benchmark::new(ceiling, &macros, kernel, chains * steps * work_per_step)
}

/// One step multiplies and adds `elements` numbers in each lane.
fn vector(ceiling: &'static str, kind: &str, step: &str, elements: u32) -> Benchmark {
    arithmetic(ceiling, [kind, kind, step], (8, 16), 2 * elements * WAVE)
}

/// One step multiplies an `m` x `k` matrix by a `k` x `m` matrix and adds the product.
fn matrix(ceiling: &'static str, operand: &str, builtin: &str, modifiers: &str) -> Benchmark {
    let mut numbers = builtin.split(|c: char| !c.is_ascii_digit() && c != 'x');
    let shape = numbers.find(|part| part.contains('x')).expect("the builtin names its shape");
    let shape: Vec<u32> = shape.split('x').flat_map(str::parse).collect();
    let sum = match &builtin[..3] {
        "f64" => "Vec<double, 4>",
        "i32" => "Vec<int, 16>",
        _ => "Vec<float, 16>",
    };
    let step = format!("__builtin_amdgcn_mfma_{builtin}(a, b, x, {modifiers})");
    arithmetic(ceiling, [operand, sum, &step], (2, 16), 2 * shape.iter().product::<u32>())
}

fn matrix_benchmarks(arch: &str) -> Option<Vec<Benchmark>> {
    let plain = |ceiling, operand, builtin| matrix(ceiling, operand, builtin, "0, 0, 0");
    // Formats: 0 is FP8, 2 is FP6 and 4 is FP4. Scales of 0 select the unscaled instruction.
    let narrow = |ceiling, a: u8, b: u8| {
        let modifiers = format!("{a}, {b}, 0, 0, 0, 0");
        matrix(ceiling, "Vec<int, 8>", "scale_f32_32x32x64_f8f6f4", &modifiers)
    };
    let f16 = plain("MFMAF16Flops", "Vec<_Float16, 4>", "f32_32x32x8f16");
    let bf16 = plain("MFMABF16Flops", "Vec<short, 4>", "f32_32x32x8bf16_1k");
    let f32 = plain("MFMAF32Flops", "float", "f32_32x32x2f32");
    let f64 = plain("MFMAF64Flops", "double", "f64_16x16x4f64");
    let i8 = plain("MFMAI8Ops", "int", "i32_32x32x8i8");
    Some(match arch {
        "gfx908" => vec![f16, plain("MFMABF16Flops", "Vec<short, 2>", "f32_32x32x4bf16"), f32, i8],
        "gfx90a" => vec![f16, bf16, f32, f64, i8],
        "gfx940" | "gfx941" | "gfx942" => vec![
            plain("MFMAF8Flops", "long", "f32_32x32x16_fp8_fp8"),
            f16,
            bf16,
            f32,
            f64,
            plain("MFMAI8Ops", "long", "i32_32x32x16_i8"),
        ],
        "gfx950" => vec![
            narrow("MFMAF4Flops", 4, 4),
            narrow("MFMAF6Flops", 2, 2),
            narrow("MFMAF6F4Flops", 2, 4),
            narrow("MFMAF8Flops", 0, 0),
            plain("MFMAF16Flops", "Vec<_Float16, 8>", "f32_32x32x16_f16"),
            plain("MFMABF16Flops", "Vec<__bf16, 8>", "f32_32x32x16_bf16"),
            f32,
            f64,
            plain("MFMAI8Ops", "Vec<int, 4>", "i32_32x32x32_i8"),
        ],
        _ => return None,
    })
}

fn bandwidth_benchmarks(arch: &Architecture) -> Vec<Benchmark> {
    let half_of = |kib: u32| Footprint::Shared(u64::from(kib) * 1024 / 2);
    let mall = Footprint::PerGroup(MALL_BYTES_PER_CU / u64::from(GROUPS_PER_CU));
    let mut all = vec![reads("HBMBw", Footprint::BeyondCaches)];
    all.extend(arch.has_chiplets.then(|| reads("MALLBw", mall)));
    all.extend([
        reads("L2Bw", half_of(arch.l2_kib_per_xcd)),
        reads("L1Bw", half_of(arch.l1_kib)),
        reads("LDSBw", Footprint::None),
    ]);
    all
}

/// The benchmarks of an architecture such as `gfx942`, if it has any.
pub fn benchmarks(arch: &str) -> Option<Vec<Benchmark>> {
    let mut all = bandwidth_benchmarks(ARCHITECTURES.iter().find(|known| known.name == arch)?);
    // The counters see a packed instruction as one operation a lane. No kernel's counted rate could reach a packed ceiling.
    let fma = "__builtin_elementwise_fma(a, b, x)";
    all.extend([
        vector("FP16Flops", "_Float16", fma, 1),
        vector("FP32Flops", "float", fma, 1),
        vector("FP64Flops", "double", fma, 1),
        vector("I8Ops", "int", "__builtin_amdgcn_sdot4(a, b, x, false)", 4),
        vector("I32Ops", "unsigned", "x * a + b", 1),
        vector("I64Ops", "unsigned long", "x * a + b", 1),
    ]);
    all.extend(matrix_benchmarks(arch)?);
    Some(all)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn work(arch: &str, ceiling: &str) -> Option<u32> {
        benchmarks(arch)?.iter().find(|it| it.ceiling == ceiling).map(|it| it.work_per_wave)
    }

    #[test]
    fn gfx950_counts_its_wider_matrix_instructions() {
        assert_eq!(work("gfx950", "MFMAF4Flops"), Some(32 * 131_072));
        assert_eq!(work("gfx950", "MFMABF16Flops"), Some(32 * 32_768));
        assert_eq!(work("gfx950", "MFMAI8Ops"), Some(32 * 65_536));
    }

    #[test]
    fn a_chip_is_asked_only_for_what_it_has() {
        assert_eq!(work("gfx908", "MFMAF64Flops"), None);
        assert_eq!(work("gfx90a", "MALLBw"), None);
        assert_eq!(work("gfx940", "MALLBw"), Some(8192));
        assert!(benchmarks("gfx1100").is_none());
    }
}
