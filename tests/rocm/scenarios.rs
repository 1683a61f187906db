//! Whole programs against the built-in rule sets and `bubbles`.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::commands::GFXPROF;
use crate::installation::{ROCM_6_4, SDK_VERSION, is_simulated};
use crate::ours::{one_pass, profile, trace};
use crate::programs::{BUBBLES, HABITS, MARKERS, STEPS, TRANSPOSE};
use crate::run::Run;
use crate::workbench::Workbench;

const GFX90A: u32 = 90010;

fn trace_with_samplers(program: &str) -> Run {
    let (bench, mut command) =
        (Workbench::new(), trace("--sys-trace --sample --host --device", &[program]));
    if is_simulated() {
        command.envs(bench.gpu(GFX90A));
    }
    Run::of(&mut command).ended_with(0)
}

#[test]
fn transpose_passes_whole() {
    let run = trace_with_samplers(&TRANSPOSE);
    let mut unmet = run.traced().unmet_rules(&["transpose", "default", "integrity"]);
    // Older SDKs report no allocations, so that one rule must fail.
    if *SDK_VERSION < ROCM_6_4 {
        assert_eq!(unmet.pop().unwrap()["table"], "memory_allocations");
    }
    assert!(unmet.is_empty(), "{unmet:#?}\n{}", run.stderr);
}

#[test]
fn roctx_passes() {
    let run = trace_with_samplers(&MARKERS);
    run.traced().validate(&["roctx", "default", "integrity"]);
    let around_launches = "SELECT marker.name FROM kernels JOIN regions call USING (stack_id) \
                           JOIN regions marker ON marker.stack_id = call.parent_stack_id";
    assert_eq!(run.traced().column(around_launches), ["roctxRangePush_launch"; 2]);
}

#[test]
fn each_kernel_has_the_thread_that_launched_it() {
    let run =
        Run::of(&mut trace("--hip-trace --kernel-trace", &[&HABITS, "threads"])).ended_with(0);
    let query = "SELECT COUNT(*) FROM kernels JOIN regions call USING (stack_id, tid) \
                 WHERE call.name = 'hipLaunchKernel' GROUP BY tid";
    assert_eq!(run.traced().column(query), ["2"; 50]);

    let run = Run::of(&mut profile(&one_pass(), &[&HABITS, "threads"])).ended_with(0);
    assert_eq!(run.counted_launches(), ["100x6"]);
}

#[test]
fn bubbles_finds_every_dispatch_of_a_graph() {
    let run =
        Run::of(&mut trace("--hip-trace --kernel-trace", &[&BUBBLES, "64", "10"])).ended_with(0);
    let query = "SELECT COUNT(*) FROM kernels JOIN regions call USING (stack_id) \
                 WHERE call.name = 'hipGraphLaunch' GROUP BY stack_id";
    assert_eq!(run.traced().column(query), ["64"; 10]);

    let mut bubbles = Command::new(GFXPROF);
    bubbles.args(["bubbles", "-f", "json", "--expected-kernels=64", "--expected-iterations=10"]);
    let gate = Run::of(bubbles.arg("-i").arg(run.traced().database()));
    let report: serde_json::Value = serde_json::from_str(&gate.stdout).expect(&gate.stderr);
    // Whether the gaps are short enough is a matter of time, so only their number is checked.
    assert_eq!(report["gaps"]["count"], 63 * 10, "{report}");
}

/// Root may write to a read-only folder, but nobody may to `/proc`.
#[test]
fn nothing_is_written_to_the_current_folder() {
    let read_only = tempfile::tempdir().unwrap();
    fs::set_permissions(&read_only, Permissions::from_mode(0o555)).unwrap();
    let script = r#"out=$PWD/out; cd "$0" && gfxprof=$1 command=$2 && shift 2 && exec "$gfxprof" "$command" -d "$out" "$@""#;
    for (folder, collector) in [
        ("/proc", "agent"),
        ("/proc", "rocprofv3"),
        (read_only.path().to_str().unwrap(), "rocprofv3"),
    ] {
        let run = |flags: &str| {
            let mut shell = Command::new("sh");
            shell.args(["-c", script, folder, GFXPROF]).args(flags.split(' '));
            Run::of(shell.args(["--collector", collector, "--", &STEPS, "3x1"])).ended_with(0)
        };
        assert_eq!(run("trace --kernel-trace").traced_launches(), ["3x1"]);
        // `fallback` checks that an older rocprofv3 is not asked to count.
        if collector == "agent" || *SDK_VERSION >= ROCM_6_4 {
            assert_eq!(
                run(&format!("profile --no-roof {}", one_pass())).counted_launches(),
                ["3x1"]
            );
        }
    }
    assert_eq!(fs::read_dir(&read_only).unwrap().count(), 0);
}
