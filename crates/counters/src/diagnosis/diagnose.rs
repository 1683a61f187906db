//! Applies the limiter, the rules and the roofline to every kernel.

use gfxprof_report::{Finding, rank_findings};

use super::Measures;
use super::limiter::Verdict;
use super::result::Diagnosis;
use super::roofline::Roofline;
use super::rules::{Case, RULES};
use crate::{KernelStats, WorkloadInfo};

/// A finding that could save less of its kernel's time than this is noise.
const LEAST_SHARE: f64 = 0.02;

impl Diagnosis {
    /// `run` is the time of all kernels, selected or not.
    pub(crate) fn of(
        workload: &WorkloadInfo,
        kernels: &[KernelStats],
        measures: &[Measures],
        run: f64,
    ) -> Self {
        let (machine, inputs) = (&workload.machine, workload.catalogue.family().diagnosis());
        let verdicts: Vec<Verdict> =
            measures.iter().map(|measures| Verdict::of(&inputs.limiter, measures)).collect();
        let mut findings = Vec::new();
        for ((kernel, measures), verdict) in kernels.iter().zip(measures).zip(&verdicts) {
            if verdict.is_impossible() {
                continue;
            }
            let name = &workload.kernels[kernel.rank];
            let case = Case { measures, verdict, machine, memory_name: &inputs.memory_name };
            for (rule, test) in RULES {
                let Some(found) = test(&case).filter(|found| found.share >= LEAST_SHARE) else {
                    continue;
                };
                let finding = Finding::new(rule, &name.short, found.evidence, found.advice)
                    .saving(kernel.total_ns.map(|total| total * found.share.min(1.0)), run);
                findings.push(Finding {
                    kernel: Some(name.full.clone()),
                    rank: Some(kernel.rank),
                    metrics: inputs
                        .evidence
                        .get(rule)
                        .into_iter()
                        .flatten()
                        .map(String::as_str)
                        .collect(),
                    ..finding
                });
            }
        }
        rank_findings(&mut findings);
        let numbers = kernels.iter().map(|kernel| kernel.rank);
        let roofline = Roofline::of(&workload.catalogue, machine, numbers, measures);
        Self { verdicts, findings, roofline }
    }
}
