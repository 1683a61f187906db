//! What this machine can collect, what it lacks, and how to get it.

mod devices;
mod finding;
mod report;
mod routes;
mod software;
mod system;

use std::ffi::OsString;

use anyhow::Result;

use crate::probe::Program;
use finding::{Ability, Finding};
use system::System;

/// In the order of the report.
const CHECKS: &[fn(&System) -> Finding] = &[
    software::rocm,
    software::sdk,
    software::rocprofv3,
    software::hip_runtime,
    software::hiprtc,
    software::tracing,
    software::counters,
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
    /// Of this machine, with the ROCm that `command` would use. It may be empty, and is not run.
    pub fn of(command: &[OsString]) -> Result<Self> {
        let program = (!command.is_empty()).then(|| Program::find(command)).transpose()?;
        let system = System::read(program.as_ref());
        Ok(Self { findings: CHECKS.iter().map(|check| check(&system)).collect(), system })
    }

    /// The checks that stand in its way.
    fn obstacles(&self, ability: Ability) -> Vec<&'static str> {
        let findings = self.findings.iter().filter(|finding| finding.prevents.contains(&ability));
        findings.map(|finding| finding.check).collect()
    }
}
