//! Whole programs, traced by the agent and the samplers, against the built-in rule sets.

use std::process::Command;

use crate::commands::GFXPROF;
use crate::pause;
use crate::support::{Runtime, on_real_gpu};
use crate::workbench::Workbench;

const EVERYTHING: &str =
    "--hip-trace --kernel-trace --memory-copy-trace --marker-trace --sample --host --device";
const GFX90A: u32 = 90010;

fn gfxprof(runtime: &Runtime, bench: &Workbench) -> Command {
    let mut gfxprof = runtime.command(GFXPROF);
    if !on_real_gpu() {
        gfxprof.envs(bench.gpu(GFX90A));
    }
    gfxprof
}

#[test]
fn transpose_passes_all_but_hsa() {
    let (runtime, bench) = (Runtime::chosen(), Workbench::new());
    let program = runtime.build("transpose", bench.path());
    let traced = bench.trace(&mut gfxprof(&runtime, &bench), EVERYTHING, &program, &[]);
    let parts = ["kernels", "threads", "hip", "copies", "sampling", "cpu-metrics", "gpu-metrics"];
    let parts = parts.map(|part| format!("transpose/{part}"));
    traced.validate(&parts.each_ref().map(String::as_str));
    traced.validate(&["default", "integrity"]);
}

#[test]
fn roctx_passes() {
    let (runtime, bench) = (Runtime::chosen(), Workbench::new());
    let program = runtime.build_with("roctx", bench.path(), &[bench.roctx_library()]);
    let traced = bench.trace(&mut gfxprof(&runtime, &bench), EVERYTHING, &program, &[]);
    traced.validate(&["roctx", "default", "integrity"]);
    let around_launches = "SELECT marker.name FROM kernels JOIN regions call USING (stack_id) \
                           JOIN regions marker ON marker.stack_id = call.parent_stack_id";
    assert_eq!(traced.column(around_launches), ["roctxRangePush_launch"; 2]);
}

#[test]
fn what_begins_during_a_pause_is_left_out() {
    for runtime in Runtime::all_chosen() {
        let bench = Workbench::new();
        let program = runtime.build_with("pause", bench.path(), &[bench.roctx_library()]);
        let flags = "--hip-trace --kernel-trace --memory-copy-trace --marker-trace";
        pause::check(&bench.trace(&mut runtime.command(GFXPROF), flags, &program, &[]));
    }
}

#[test]
fn totals_go_by_the_names_that_kernels_are_given() {
    let (runtime, bench) = (Runtime::chosen(), Workbench::new());
    let program = runtime.build_with("roctx", bench.path(), &[bench.roctx_library()]);
    let flags = "--kernel-trace --device --stats --kernel-rename";
    let traced = bench.trace(&mut gfxprof(&runtime, &bench), flags, &program, &[]);
    let file =
        traced.files.iter().find(|file| file.to_string_lossy().ends_with("_kernel_stats.csv"));
    let rows = csv::Reader::from_path(file.unwrap()).unwrap().into_records().map(Result::unwrap);
    assert_eq!(
        Vec::from_iter(rows.map(|row| format!("{} x{}", &row[0], &row[1]))),
        ["roctxRangePush_launch x2"]
    );
}
