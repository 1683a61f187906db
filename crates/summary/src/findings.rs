//! What a trace says about lost time: launch-bound stretches, blocking copies and graph bubbles.

use gfxprof_report::{Finding, rank_findings};

use crate::losses::{Loss, Losses};
use crate::words::{count, time};
use crate::{Gpu, Summary};

/// A finding that could save less of the run than this is noise.
const LEAST_SHARE: f64 = 0.01;

struct Rule {
    id: &'static str,
    loss: fn(&Losses) -> Loss,
    evidence: fn(&Losses) -> String,
    advice: &'static str,
}

const RULES: [Rule; 3] = [
    Rule {
        id: "launch-bound",
        loss: |losses| losses.stretches.idle,
        evidence: |Losses { stretches, .. }| {
            format!(
                "The GPU waits for the host before each of {} kernels, in {} unbroken run(s): {} on average, for kernels of {}.",
                count(stretches.kernels),
                count(stretches.idle.count),
                time(stretches.idle.total_ns / stretches.kernels),
                time(stretches.busy_ns / stretches.kernels),
            )
        },
        advice: "Fuse short kernels, launch them as a HIP graph, or remove the synchronisation between them.",
    },
    Rule {
        id: "blocking-copies",
        loss: |losses| losses.blocking,
        evidence: |Losses { blocking, .. }| {
            format!(
                "The host waits inside its call for {} copies, the longest of {}.",
                count(blocking.count),
                time(blocking.longest_ns)
            )
        },
        advice: "Keep data on the GPU, or use hipMemcpyAsync with pinned memory on a stream of its own so that copies overlap kernels.",
    },
    Rule {
        id: "graph-bubbles",
        loss: |losses| losses.bubbles,
        evidence: |Losses { bubbles, .. }| {
            format!(
                "Inside graph launches there are {} gaps between kernels, of {} on average and {} at most.",
                count(bubbles.count),
                time(bubbles.total_ns / bubbles.count),
                time(bubbles.longest_ns),
            )
        },
        advice: "Fuse neighbouring kernels; `gfxprof bubbles` shows where the long gaps are and whether they repeat.",
    },
];

impl Summary {
    /// Each rule once, for the GPU on which it could save most.
    pub(crate) fn find(&self) -> Vec<Finding> {
        let run = |gpu: &Gpu| {
            let spans = gpu.processes.iter().map(|&process| self.ranks[process].span_ns);
            spans.fold(gpu.end_ns - gpu.start_ns, u64::max) as f64
        };
        let finding = |rule: &Rule| {
            let lost = |gpu: &Gpu| (rule.loss)(&gpu.losses).total_ns;
            let affected = self.gpus.iter().filter(|gpu| lost(gpu) as f64 > LEAST_SHARE * run(gpu));
            let (worst, others) =
                (affected.clone().max_by_key(|gpu| lost(gpu))?, affected.count() - 1);
            let mut subject = format!("GPU {}", worst.id);
            if self.ranks.len() > 1 {
                subject += &format!(" of rank {}", self.ranks[worst.processes[0]].rank);
            }
            let mut evidence = (rule.evidence)(&worst.losses);
            if others > 0 {
                evidence += &format!(" {others} other GPU(s) show the same.");
            }
            Some(
                Finding::new(rule.id, subject, evidence, rule.advice)
                    .saving(Some(lost(worst) as f64), run(worst)),
            )
        };
        let mut findings: Vec<Finding> = RULES.iter().filter_map(finding).collect();
        rank_findings(&mut findings);
        findings
    }
}
