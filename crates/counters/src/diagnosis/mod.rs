//! From a kernel's metrics to an answer: its limiter, findings, and its place on the roofline.

mod limiter;
mod measures;
mod occupancy;
mod roofline;
mod rules;
#[cfg(test)]
mod tests;

use gfxprof_report::{Finding, rank_findings};

pub use limiter::{Limiter, Utilization, Verdict};
pub(crate) use measures::{Gauges, Measures, metrics_for};
pub use roofline::{Ceiling, DataType, KernelRoofline, Level, Origin, Point, Roofline};

use crate::{KernelStats, WorkloadInfo};

/// A finding that could save less of its kernel's time than this is noise.
const LEAST_SHARE: f64 = 0.02;

#[derive(Clone, Debug, Default)]
pub struct Diagnosis {
    /// One for each of the analysis's kernels.
    pub verdicts: Vec<Verdict>,
    pub findings: Vec<Finding>,
    pub roofline: Roofline,
}

impl Diagnosis {
    /// `run` is the time of all kernels, selected or not.
    pub(crate) fn of(
        workload: &WorkloadInfo,
        kernels: &[KernelStats],
        measures: &[Measures],
        run: f64,
    ) -> Diagnosis {
        let verdicts: Vec<Verdict> = measures.iter().map(Verdict::of).collect();
        let mut findings = Vec::new();
        for ((kernel, measures), verdict) in kernels.iter().zip(measures).zip(&verdicts) {
            let name = &workload.kernels[kernel.rank];
            let case = rules::Case { measures, verdict, machine: &workload.machine };
            for (rule, found) in rules::RULES.iter().filter_map(|(rule, test)| {
                Some((rule, test(&case).filter(|found| found.share >= LEAST_SHARE)?))
            }) {
                let finding = Finding::new(rule, &name.short, found.evidence, found.advice)
                    .saving(kernel.total_ns.map(|total| total * found.share.min(1.0)), run);
                findings.push(Finding {
                    kernel: Some(name.full.clone()),
                    rank: Some(kernel.rank),
                    metrics: found.metrics.to_vec(),
                    ..finding
                });
            }
        }
        rank_findings(&mut findings);
        Diagnosis { verdicts, findings, roofline: Roofline::of(workload, kernels, measures) }
    }
}
