//! The benchmark kernels, compiled by the real hiprtc or its clang, do the work that their rates assume.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use gfxprof_collect::ceilings::{COMPILER_FLAGS, Compiler, benchmarks};

use crate::commands::succeed;
use crate::support::{Runtime, installed};

/// The instruction behind a ceiling, and its bytes or operations for one wave, from AMD's CDNA
/// instruction set references.
fn instruction(arch: &str, ceiling: &str) -> (&'static str, u32) {
    match (ceiling, arch) {
        ("HBMBw" | "MALLBw" | "L2Bw" | "L1Bw", _) => ("global_load_dwordx4", 1024),
        ("LDSBw", _) => ("ds_read_b128", 1024),
        ("FP16Flops", _) => ("v_fma_f16", 128),
        ("FP32Flops", _) => ("v_fma_f32", 128),
        ("FP64Flops", _) => ("v_fma_f64", 128),
        ("I8Ops", _) => ("v_dot4c_i32_i8", 512),
        ("I32Ops" | "I64Ops", _) => ("v_mad_u64_u32", 128),
        ("MFMAF4Flops" | "MFMAF6Flops" | "MFMAF6F4Flops" | "MFMAF8Flops", "gfx950") => {
            ("v_mfma_f32_32x32x64_f8f6f4", 131_072)
        }
        ("MFMAF16Flops", "gfx950") => ("v_mfma_f32_32x32x16_f16", 32_768),
        ("MFMABF16Flops", "gfx950") => ("v_mfma_f32_32x32x16_bf16", 32_768),
        ("MFMAI8Ops", "gfx950") => ("v_mfma_i32_32x32x32_i8", 65_536),
        ("MFMAF8Flops", _) => ("v_mfma_f32_32x32x16_fp8_fp8", 32_768),
        ("MFMAF16Flops", "gfx942") => ("v_mfma_f32_32x32x8_f16", 16_384),
        ("MFMAF16Flops", _) => ("v_mfma_f32_32x32x8f16", 16_384),
        ("MFMABF16Flops", "gfx908") => ("v_mfma_f32_32x32x4bf16", 8_192),
        ("MFMABF16Flops", "gfx90a") => ("v_mfma_f32_32x32x8bf16_1k", 16_384),
        ("MFMABF16Flops", _) => ("v_mfma_f32_32x32x8_bf16", 16_384),
        ("MFMAF32Flops", "gfx942" | "gfx950") => ("v_mfma_f32_32x32x2_f32", 4_096),
        ("MFMAF32Flops", _) => ("v_mfma_f32_32x32x2f32", 4_096),
        ("MFMAF64Flops", "gfx942" | "gfx950") => ("v_mfma_f64_16x16x4_f64", 2_048),
        ("MFMAF64Flops", _) => ("v_mfma_f64_16x16x4f64", 2_048),
        ("MFMAI8Ops", "gfx942") => ("v_mfma_i32_32x32x16_i8", 32_768),
        ("MFMAI8Ops", _) => ("v_mfma_i32_32x32x8i8", 16_384),
        _ => panic!("no instruction is listed for {ceiling}"),
    }
}

/// How often each instruction stands in the last loop, leaving out the scalar unit's.
fn loop_instructions(listing: &str) -> BTreeMap<String, u32> {
    let lines: Vec<_> = listing.lines().map(str::trim).collect();
    let is_back_edge = |end: usize| {
        let target = lines[end].strip_prefix("s_cbranch")?.split_whitespace().nth(1)?;
        let start = lines[..end].iter().position(|line| line.ends_with(&format!("<{target}>:")))?;
        Some(&lines[start..end])
    };
    let body = (0..lines.len()).rev().find_map(is_back_edge).expect("the kernel has a loop");
    let mut counts = BTreeMap::new();
    for line in body.iter().filter(|line| !line.ends_with(':') && !line.starts_with("s_")) {
        if let Some(name) = line.split_whitespace().next() {
            // The same operation, in the encoding whose result replaces the addend.
            let name = name.trim_end_matches("_e32").replace("v_fmac_", "v_fma_");
            *counts.entry(name).or_default() += 1;
        }
    }
    counts
}

/// What follows the operands of gfx950's one instruction for all narrow types. It names those of its two matrices.
fn formats(ceiling: &str) -> Option<&'static str> {
    match ceiling {
        "MFMAF8Flops" => Some(""),
        "MFMAF6Flops" => Some("cbsz:2 blgp:2"),
        "MFMAF6F4Flops" => Some("cbsz:2 blgp:4"),
        "MFMAF4Flops" => Some("cbsz:4 blgp:4"),
        _ => None,
    }
}

fn llvm_tool(name: &str) -> Command {
    Command::new(installed("llvm-20.1.8").join(format!("bin/{name}-20")))
}

fn check_with_hiprtc(arch: &str) {
    let compiler = Compiler::load(&Runtime::newest_stubbed().folder).unwrap();
    check(arch, |source, object| {
        let code = compiler.compile(source, arch);
        fs::write(object, code.unwrap_or_else(|error| panic!("{error}\n{source}"))).unwrap();
    });
}

/// `compile` turns a source into a code object at a path.
fn check(arch: &str, compile: impl Fn(&str, &Path)) {
    let object = tempfile::NamedTempFile::new().unwrap();
    let llvm = |tool, flags: &[&str]| succeed(llvm_tool(tool).args(flags).arg(object.path()));
    for benchmark in benchmarks(arch).unwrap() {
        let name = format!("{arch} {}", benchmark.ceiling);
        compile(&benchmark.source, object.path());

        let listing = llvm("llvm-objdump", &["--disassemble", "--symbolize-operands"]);
        let (counted, work) = instruction(arch, benchmark.ceiling);
        let count = benchmark.work_per_wave / work;
        let mut expected = BTreeMap::from([(counted.to_owned(), count)]);
        let mut found = loop_instructions(&listing);
        if benchmark.ceiling == "I64Ops" {
            // The hardware has no 64-bit multiplier: the two cross products come on top.
            expected.extend([("v_mul_lo_u32".into(), 2 * count), ("v_add3_u32".into(), count)]);
        } else if benchmark.ceiling.ends_with("Bw") {
            let addressing = found.extract_if(.., |name, _| name.starts_with("v_"));
            assert!(addressing.map(|(_, count)| count).sum::<u32>() <= 3 * count, "{name}");
        }
        assert_eq!(found, expected, "{name}");
        assert_eq!(count * work, benchmark.work_per_wave, "{name}");
        for line in listing.lines().filter(|line| line.contains("f8f6f4")) {
            let after_operands = line.split("//").next().unwrap().rsplit(']').next().unwrap();
            assert_eq!(Some(after_operands.trim()), formats(benchmark.ceiling), "{name}: {line}");
        }

        let notes = llvm("llvm-readelf", &["--notes"]);
        let note = |key| -> u32 {
            let value = notes.lines().find_map(|line| line.trim().strip_prefix(key));
            value.unwrap().trim().parse().unwrap()
        };
        assert_eq!(note(".private_segment_fixed_size:"), 0, "{name} uses scratch");
        // Four waves must fit on each SIMD.
        let registers = if arch == "gfx908" { 256 } else { 512 };
        assert!(note(".vgpr_count:") <= registers / 4, "{name}\n{notes}");
    }
}

#[test]
fn gfx908_loops_hold_what_is_counted() {
    check_with_hiprtc("gfx908");
}

#[test]
fn gfx90a_loops_hold_what_is_counted() {
    check_with_hiprtc("gfx90a");
}

#[test]
fn gfx942_loops_hold_what_is_counted() {
    check_with_hiprtc("gfx942");
}

/// The suite's hiprtc does not know gfx950, so a newer clang stands in for it.
#[test]
fn gfx950_loops_hold_what_is_counted() {
    let header = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/programs/hiprtc_builtins.h");
    let folder = tempfile::tempdir().unwrap();
    let [file, assembly] = ["ceiling.hip", "ceiling.s"].map(|name| folder.path().join(name));
    check("gfx950", |source, object| {
        fs::write(&file, source).unwrap();
        let mut clang = llvm_tool("clang");
        clang.args(["--offload-arch=gfx950", "--offload-device-only", "-S"]);
        clang.args(["-nogpuinc", "-nogpulib", "-include", header]);
        succeed(clang.args(COMPILER_FLAGS).arg(&file).arg("-o").arg(&assembly));
        // Assembled apart, as clang would want a linker too.
        let target = ["--triple=amdgcn-amd-amdhsa", "--mcpu=gfx950", "--filetype=obj", "-o"];
        succeed(llvm_tool("llvm-mc").args(target).arg(object).arg(&assembly));
    });
}
