//! `--collector rocprofv3` gives what the agent gives, or says what it lost.

use crate::installation::{ROCM_6_4, SDK_VERSION, is_simulated};
use crate::ours::{one_pass, profile, trace};
use crate::programs::{EVERYTHING, STEPS};
use crate::rocprofv3::arch;
use crate::run::Run;

const COLLECTORS: [&str; 2] = ["agent", "rocprofv3"];

#[test]
fn both_collectors_trace_the_same() {
    let runs = COLLECTORS.map(|collector| {
        Run::of(&mut trace(&format!("-q --collector {collector}"), &[&EVERYTHING])).ended_with(0)
    });
    for query in [
        "SELECT json_array(name, agent_abs_index, grid_x, grid_y, grid_z, workgroup_x, lds_size, scratch_size) \
         FROM kernels ORDER BY dispatch_id",
        "SELECT replace(name, 'MEMORY_COPY_', '') FROM memory_copies ORDER BY start",
        // Only rocprofv3 takes a started range, which any thread may stop, for a parent.
        "SELECT call.name || ' in ' || marker.name FROM regions call JOIN regions marker \
         ON marker.stack_id = call.parent_stack_id WHERE call.name LIKE 'hip%' AND marker.name != 'whole' ORDER BY call.start",
    ] {
        let [agent, rocprofv3] = runs.each_ref().map(|run| run.traced().column(query));
        assert!(!agent.is_empty(), "{query}");
        assert_eq!(agent, rocprofv3);
    }
    assert_eq!(runs[1].stderr.lines().count(), runs[1].notices().len(), "{}", runs[1].stderr);
    assert!(!runs[1].stderr.contains("Another profiler"), "{}", runs[1].stderr);
}

/// Before ROCm 6.4 rocprofv3 drops values, so gfxprof must refuse to count with it.
fn count_with_rocprofv3(flags: &str, program: &[&str]) -> Option<Run> {
    let run = Run::of(&mut profile(&format!("--collector rocprofv3 {flags}"), program));
    if *SDK_VERSION >= ROCM_6_4 {
        return Some(run.ended_with(0));
    }
    assert!(run.stderr.contains("keeps only some of a counter's values"), "{}", run.stderr);
    assert!(run.ended_with(1).files(".csv.gz").is_empty());
    None
}

/// These metrics read an accumulated level and L2's channels.
#[test]
fn both_collectors_count_the_same() {
    let flags = format!("--arch {} -b lds.latency channel.overall_hit_rate", arch());
    let Some(fallback) = count_with_rocprofv3(&flags, &[&EVERYTHING]) else { return };
    let runs = [Run::of(&mut profile(&flags, &[&EVERYTHING])).ended_with(0), fallback];
    assert_eq!(runs[0].passes(), runs[1].passes());
    for (number, _) in runs[0].passes() {
        let [agent, rocprofv3] = runs.each_ref().map(|run| run.counted(number));
        assert!(!agent.is_empty() && agent.len() == rocprofv3.len());
        for (agent, rocprofv3) in agent.iter().zip(&rocprofv3) {
            for column in [
                "Kernel_Name",
                "GPU_ID",
                "Grid_Size",
                "LDS_Per_Workgroup",
                "Scratch_Per_Workitem",
                "SGPR",
            ] {
                assert_eq!(agent.cells[column], rocprofv3.cells[column], "{column}");
            }
            assert!(agent.values.keys().eq(rocprofv3.values.keys()), "{:?}", rocprofv3.values);
            if is_simulated() {
                assert_eq!(agent.values, rocprofv3.values);
            }
        }
    }
}

#[test]
fn filters_mean_the_same_to_rocprofv3() {
    let flags = format!(r"{} -k \A\x{{6f}}dd --kernel-iteration-range 2-3", one_pass());
    let Some(run) = count_with_rocprofv3(&flags, &[&STEPS, "2x1", "3x2", "2x3"]) else { return };
    assert_eq!(run.counted_launches(), ["1x1 1x3"]);
}

#[test]
fn records_that_rocprofv3_loses_are_reported() {
    let run =
        Run::of(&mut trace("--kernel-trace --collector rocprofv3", &[&STEPS, "3x1", "_exit"]));
    assert!(run.stderr.contains("rocprofv3 left no records"), "{}", run.stderr);
}
