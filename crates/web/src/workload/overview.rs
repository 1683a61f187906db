//! A selection's kernels, verdicts and findings, cut down to what the pages show.

use std::mem::take;

use gfxprof_counters::present::parts;
use gfxprof_counters::{
    Analysis, DataType, Diagnosis, KernelStats, Limiter, MetricValues, Verdict,
};
use gfxprof_metrics::block::SPEED_OF_LIGHT;
use gfxprof_report::{Finding, JsonNumber};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{Answer, json};

const LISTED_FINDINGS: usize = 100;
/// The kernel table has the others on request.
pub(super) const LISTED_KERNELS: usize = 500;
/// More points than these would hide one another.
const PLOTTED_KERNELS: usize = 200;

pub(super) struct Overview {
    pub kernels: Vec<KernelStats>,
    verdicts: Vec<Verdict>,
    findings: Vec<Finding>,
    finding_count: usize,
    speed_of_light: Vec<MetricValues>,
    /// What is left of it: the roofline of the plotted kernels, the notices, and a job's ranks.
    pub analysis: Analysis,
}

#[derive(Serialize)]
struct KernelJson {
    rank: usize,
    calls: usize,
    total_ns: Option<JsonNumber>,
    mean_ns: Option<JsonNumber>,
    percent: Option<f64>,
    limiter: Limiter,
    limiter_reason: String,
    busiest: Value,
}

fn kernel_json((kernel, verdict): (&KernelStats, &Verdict)) -> KernelJson {
    KernelJson {
        rank: kernel.rank,
        calls: kernel.calls,
        total_ns: kernel.total_ns.map(JsonNumber),
        mean_ns: kernel.mean_ns.map(JsonNumber),
        percent: kernel.percent,
        limiter: verdict.limiter,
        limiter_reason: verdict.reason(),
        busiest: parts::verdict_json(verdict),
    }
}

impl Overview {
    pub fn new(mut analysis: Analysis) -> Self {
        let Analysis { kernels, metrics, diagnosis, .. } = &mut analysis;
        let Diagnosis { verdicts, findings, roofline } = diagnosis;
        roofline.kernels.truncate(PLOTTED_KERNELS);

        let is_speed_of_light = |metric: &MetricValues| metric.row.block == SPEED_OF_LIGHT;
        Self {
            kernels: take(kernels),
            verdicts: take(verdicts),
            finding_count: findings.len(),
            findings: take(findings).drain(..).take(LISTED_FINDINGS).collect(),
            speed_of_light: take(metrics).drain(..).filter(is_speed_of_light).collect(),
            analysis,
        }
    }

    pub fn kernels_json(&self, most: usize) -> Vec<impl Serialize> {
        self.kernels.iter().zip(&self.verdicts).take(most).map(kernel_json).collect()
    }

    pub fn answer(&self) -> Answer {
        json(&json!({
            "kernels": self.kernels_json(LISTED_KERNELS),
            "kernel_count": self.kernels.len(),
            "findings": self.findings,
            "finding_count": self.finding_count,
            "speed_of_light": parts::metrics_json(&self.speed_of_light),
        }))
    }

    /// The data types that some plotted kernel has work of.
    pub fn data_types(&self) -> Vec<&'static str> {
        let kernels = &self.analysis.diagnosis.roofline.kernels;
        let points = || kernels.iter().flat_map(|kernel| &kernel.points);
        let is_used = |&data_type: &DataType| points().any(|point| point.data_type == data_type);
        DataType::ALL.into_iter().filter(is_used).map(DataType::label).collect()
    }
}
