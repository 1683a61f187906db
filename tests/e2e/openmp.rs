//! OMPT, on LLVM's OpenMP runtime. Target regions are offloaded to the host.

use std::path::Path;
use std::process::Command;

use crate::commands::GFXPROF;
use crate::workbench::{Traced, Workbench};

fn trace(bench: &Workbench, program: &Path, tools: &str) -> Traced {
    let mut gfxprof = Command::new(GFXPROF);
    gfxprof.env("LD_LIBRARY_PATH", "/usr/lib/llvm-19/lib").env("OMP_TOOL_LIBRARIES", tools);
    bench.trace(gfxprof.env("OMP_NUM_THREADS", "2"), "--ompt-trace", program, &[])
}

/// The values of an argument in the regions of one name, each with how often it occurs.
fn values(traced: &Traced, region: &str, argument: &str) -> Vec<String> {
    traced.column(&format!(
        "SELECT value || ' x' || COUNT(*) FROM regions JOIN rocpd_arg USING (event_id) \
         WHERE regions.name = '{region}' AND rocpd_arg.name = '{argument}' GROUP BY value ORDER BY value"
    ))
}

fn parents(traced: &Traced, region: &str) -> Vec<String> {
    traced.column(&format!(
        "SELECT parent.name || ' x' || COUNT(*) FROM regions child JOIN regions parent \
         ON child.parent_stack_id = parent.stack_id WHERE child.name = '{region}' \
         AND child.start >= parent.start AND child.end <= parent.end GROUP BY parent.name"
    ))
}

#[test]
fn the_openmp_target_scenario_passes() {
    let bench = Workbench::new();
    let options = "-fopenmp -fopenmp-targets=x86_64-pc-linux-gnu";
    let traced =
        trace(&bench, &bench.compile("clang++-19", "openmp_target.cpp", "target", options), "");
    assert_eq!(traced.stdout, "5994\n");
    traced.validate(&["openmp-target/ompt", "integrity"]);
    assert_eq!(parents(&traced, "omp_target_submit_emi"), ["omp_target_emi x12"]);
    // Three arrays are allocated and deleted, two are copied in, and one is copied out.
    assert_eq!(
        values(&traced, "omp_target_data_op_emi", "optype"),
        ["1 x36", "2 x24", "3 x12", "4 x36"]
    );
    assert_eq!(
        values(&traced, "omp_target_data_op_emi", "bytes"),
        ["0 x36", "4000 x48", "8000 x24"]
    );
}

#[test]
fn host_constructs_are_paired_and_nested() {
    let bench = Workbench::new();
    let traced = trace(&bench, &bench.compile("clang-19", "openmp_host.c", "host", "-fopenmp"), "");
    assert_eq!(traced.stdout, "82\n");
    assert_eq!(values(&traced, "omp_parallel", "requested_parallelism"), ["3 x1"]);
    assert_eq!(values(&traced, "omp_implicit_task", "actual_parallelism"), ["1 x1", "3 x3"]);
    assert_eq!(values(&traced, "omp_work", "count"), ["77 x3"]);
    assert_eq!(parents(&traced, "omp_work"), ["omp_implicit_task x3"]);
    assert_eq!(parents(&traced, "omp_task_create"), ["omp_masked x5"]);
    assert_eq!(parents(&traced, "omp_task_schedule"), ["omp_sync_region_wait x5"]);
    // The explicit barrier, the taskwait, and the barriers that end the loop and the region.
    assert_eq!(values(&traced, "omp_sync_region", "kind"), ["3 x3", "5 x1", "8 x3", "9 x3"]);
}

#[test]
fn a_runtime_without_the_emi_callbacks_gets_the_older_ones() {
    let bench = Workbench::new();
    let traced =
        trace(&bench, &bench.compile("clang-19", "openmp_5_0.c", "older", "-D_GNU_SOURCE"), "");
    assert_eq!(values(&traced, "omp_target", "device_num"), ["3 x1"]);
    assert_eq!(values(&traced, "omp_target_data_op", "src_device_num"), ["-1 x1"]);
    assert_eq!(values(&traced, "omp_target_data_op", "bytes"), ["4096 x1"]);
    assert_eq!(parents(&traced, "omp_target_submit"), ["omp_target x1"]);
}

#[test]
fn another_tool_keeps_its_place_and_the_user_is_told() {
    let bench = Workbench::new();
    let tool = bench.compile("clang-19", "openmp_tool.c", "libtool.so", "-shared -fPIC");
    bench.compile("clang-19", "openmp_tool.c", "tool.o", "-c");
    for (options, tools, reason) in [
        ("-fopenmp", tool.to_str().unwrap(), "OMP_TOOL_LIBRARIES"),
        ("-fopenmp -ltool", "", "libraries"),
        ("-fopenmp tool.o", "", "own"),
    ] {
        let traced =
            trace(&bench, &bench.compile("clang-19", "openmp_host.c", "host", options), tools);
        assert_eq!(traced.stdout, "the other tool started\n82\n");
        let said = traced.stderr;
        assert!(said.contains("OpenMP is not traced") && said.contains(reason), "{said}");
    }
}

#[test]
fn rocprofiler_s_idle_tool_does_not_stop_the_agent() {
    let bench = Workbench::new();
    bench.compile("clang-19", "openmp_tool.c", "librocprofiler-sdk.so", "-shared -fPIC");
    let program = bench.compile("clang-19", "openmp_host.c", "host", "-fopenmp -lrocprofiler-sdk");
    assert_eq!(values(&trace(&bench, &program, ""), "omp_work", "count"), ["77 x3"]);
}

#[test]
fn a_gcc_program_is_traced_only_on_llvm_s_runtime() {
    let bench = Workbench::new();
    let program = bench.compile("gcc", "openmp_host.c", "host", "-fopenmp");
    let said = bench.trace(&mut Command::new(GFXPROF), "--ompt-trace", &program, &[]).stderr;
    assert!(said.contains("libgomp, which has no OMPT"), "{said}");

    let mut gfxprof = Command::new(GFXPROF);
    gfxprof.env("LD_PRELOAD", "/usr/lib/llvm-19/lib/libomp.so.5");
    let traced = bench.trace(&mut gfxprof, "--ompt-trace", &program, &[]);
    assert_eq!(values(&traced, "omp_work", "count"), ["77 x3"]);
    assert!(!traced.stderr.contains("not traced"), "{}", traced.stderr);
}
