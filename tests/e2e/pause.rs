//! What a trace of `programs/pause.hip` holds, whichever way it was recorded.

use crate::workbench::Traced;

pub fn check(traced: &Traced) {
    let kernels = "SELECT name FROM kernels WHERE name NOT LIKE '__amd%' ORDER BY dispatch_id";
    assert_eq!(traced.column(kernels), ["before()", "after()", "after()"]);
    let copies = "SELECT size >> 20 FROM memory_copies ORDER BY start";
    assert_eq!(traced.column(copies), ["24"]);
    let calls =
        "SELECT name FROM regions WHERE name IN ('hipLaunchKernel', 'hipMemcpy') ORDER BY start";
    let launch = "hipLaunchKernel";
    assert_eq!(traced.column(calls), [launch, launch, launch, "hipMemcpy"]);
    let markers = "SELECT name FROM regions WHERE category = 'rocm_marker_api' AND end >= start ORDER BY start";
    let expected = ["around", "roctxProfilerPause", "roctxProfilerResume", "heard"];
    assert_eq!(traced.column(markers), expected);
    assert!(!traced.stderr.contains("notice"), "{}", traced.stderr);
}
