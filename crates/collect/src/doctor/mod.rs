//! What this machine can collect, what it lacks, and how to get it.

mod devices;
mod finding;
mod report;
mod software;
mod system;

use finding::{Ability, Finding};
use system::System;

/// In the order of the report.
const CHECKS: &[fn(&System) -> Finding] = &[
    software::rocm,
    software::rocprofv3,
    software::hip_runtime,
    software::hiprtc,
    software::tracing,
    devices::driver,
    devices::compute_device,
    devices::render_nodes,
    devices::visible_gpus,
    devices::supported_gpus,
    software::perf_events,
];

pub struct Diagnosis {
    system: System,
    findings: Vec<Finding>,
}

impl Diagnosis {
    pub fn of_this_machine() -> Self {
        let system = System::read();
        Self { findings: CHECKS.iter().map(|check| check(&system)).collect(), system }
    }

    /// The checks that stand in its way.
    fn obstacles(&self, ability: Ability) -> Vec<&'static str> {
        let findings = self.findings.iter().filter(|finding| finding.prevents.contains(&ability));
        findings.map(|finding| finding.check).collect()
    }
}
