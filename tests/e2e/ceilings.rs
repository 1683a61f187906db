//! The roofline benchmark, through the real runtime.

use std::collections::HashMap;
use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;
use std::thread;
use std::time::Duration;

use serde_json::Value;

use crate::commands::{GFXPROF, fail, succeed};
use crate::support::{Runtime, on_real_gpu};

/// As long as the benchmark wants a run to be, so it keeps its first 256 rounds.
const KERNEL_NS: f64 = 20e6;

fn measure(runtime: &Runtime, folder: &Path) -> Command {
    let mut command = runtime.exact_command(GFXPROF);
    command.arg("measure-ceilings").current_dir(folder).env("TMPDIR", folder);
    command.env("STUB_HSA_KERNEL_NS", KERNEL_NS.to_string()).env("STUB_HSA_GAP_NS", "0");
    command
}

fn read_ceilings(folder: &Path) -> HashMap<String, f64> {
    let mut reader = csv::Reader::from_path(folder.join("roofline.csv")).unwrap();
    reader.deserialize().next().unwrap().unwrap()
}

fn assert_made_up_rates(ceilings: &HashMap<String, f64>) {
    // 104 CUs with 16 waves each; then instructions in a round, and the work of each.
    let per_ns = |work: u32| f64::from(work) * 256.0 * 104.0 * 16.0 / KERNEL_NS;
    let work = [
        ("HBMBw L2Bw L1Bw LDSBw", 8 * 1024),
        ("FP16Flops FP32Flops FP64Flops I32Ops I64Ops", 128 * 128),
        ("I8Ops", 128 * 512),
        ("MFMAF16Flops MFMABF16Flops MFMAI8Ops", 32 * 16_384),
        ("MFMAF32Flops", 32 * 4096),
        ("MFMAF64Flops", 32 * 2048),
        ("MALLBw MFMAF4Flops MFMAF6Flops MFMAF6F4Flops MFMAF8Flops", 0),
    ];
    for (names, work) in work {
        for name in names.split(' ') {
            for column in ["", "Low", "High"].map(|end| format!("{name}{end}")) {
                let (found, expected) = (ceilings[&column], per_ns(work));
                assert!((found - expected).abs() <= expected * 1e-6, "{column}: {found}");
            }
        }
    }
    assert_eq!(ceilings.len(), 61);
}

#[test]
fn ceilings_are_work_over_time_and_analyze_reads_them() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/synthetic-mi300x");
    for name in ["sysinfo.csv", "pmc_perf.csv"] {
        fs::copy(example.join(name), folder.join(name)).unwrap();
    }
    succeed(&mut measure(&Runtime::chosen(), folder));
    let ceilings = read_ceilings(folder);
    if on_real_gpu() {
        let levels = ["HBMBw", "L2Bw", "L1Bw", "LDSBw"].map(|level| ceilings[level]);
        assert!(levels[0] > 100.0 && levels.is_sorted(), "{ceilings:?}");
        assert!(ceilings["MFMAF16Flops"] > ceilings["FP32Flops"], "{ceilings:?}");
    } else {
        assert_made_up_rates(&ceilings);
    }

    let analyze = ["analyze", "-p", ".", "-b", "4", "-f", "json"];
    let report = succeed(Command::new(GFXPROF).args(analyze).current_dir(folder));
    let report: Value = serde_json::from_str(&report).unwrap();
    let metrics = report["metrics"].as_array().unwrap();
    let hbm = metrics.iter().find(|metric| metric["name"] == "HBM Bandwidth").unwrap();
    let values = hbm["values"].as_object().unwrap();
    assert!(values.values().any(|value| *value == ceilings["HBMBw"]), "{hbm}");
}

/// The newest runtime, with a hiprtc built from `tests/e2e/programs/faulty_hiprtc.c`.
fn with_faulty_hiprtc(folder: &Path, crash_on: &str, refuse: &str) -> Command {
    let (runtime, lib) = (Runtime::newest_stubbed(), folder.join("lib"));
    fs::create_dir(&lib).unwrap();
    let real = runtime.folder.join("lib/libamdhip64.so");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/programs/faulty_hiprtc.c");
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-fPIC", source, "-Wl,--no-as-needed", "-o"]).arg(lib.join("libhiprtc.so"));
    succeed(cc.arg(real.with_file_name("libhiprtc.so")));
    symlink(&real, lib.join("libamdhip64.so")).unwrap();
    let mut command = measure(&runtime, folder);
    command.env("ROCM_PATH", folder).env("LD_LIBRARY_PATH", real.parent().unwrap());
    command.env("CRASH_ON", crash_on).env("REFUSE", refuse).env("STUB_HSA_KERNEL_NS", "1000");
    command
}

#[test]
fn a_failing_kernel_costs_only_its_own_ceiling() {
    let folder = tempfile::tempdir().unwrap();
    let message = fail(&mut with_faulty_hiprtc(folder.path(), "sdot4", "__shared__"));
    assert!(message.contains("with 0 for LDSBw (hiprtc: refused), I8Ops (HIP"), "{message}");
    let ceilings = read_ceilings(folder.path());
    assert_eq!((ceilings["LDSBw"], ceilings["I8Ops"]), (0.0, 0.0));
    assert_eq!(ceilings.values().filter(|&&rate| rate > 0.0).count(), 13 * 3);
}

#[test]
fn a_compiler_that_always_crashes_is_one_error_and_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let message = fail(&mut with_faulty_hiprtc(folder.path(), "KERNEL", "nothing"));
    assert!(message.contains("SIGSEGV") && message.contains("supports gfx90a"), "{message}");
    assert_eq!(message.lines().count(), 1);
    assert!(!folder.path().join("roofline.csv").exists());
}

#[test]
fn a_device_that_is_not_there_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let message = fail(measure(&Runtime::chosen(), folder.path()).args(["--device", "999"]));
    assert!(message.contains("there is no GPU 999"), "{message}");
}

#[test]
fn a_benchmark_waits_for_the_one_that_has_the_gpu() {
    let folder = tempfile::tempdir().unwrap();
    let lock = File::create(folder.path().join("gfxprof-ceilings-0000:00:00.lock")).unwrap();
    lock.lock().unwrap();
    let mut command = with_faulty_hiprtc(folder.path(), "KERNEL", "nothing");
    let inode = format!(":{} ", std::os::unix::fs::MetadataExt::ino(&lock.metadata().unwrap()));
    let waiting = thread::spawn(move || fail(&mut command));
    let is_blocked = |line: &str| line.contains("->") && line.contains(&inode);
    while !fs::read_to_string("/proc/locks").unwrap().lines().any(is_blocked) {
        assert!(!waiting.is_finished(), "it did not wait");
        thread::sleep(Duration::from_millis(20));
    }
    lock.unlock().unwrap();
    assert!(waiting.join().unwrap().contains("every benchmark failed"));
}
