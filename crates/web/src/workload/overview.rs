//! A selection's kernels, verdicts and findings, cut down to what the pages show.

use gfxprof_counters::present::{kernels_page, parts};
use gfxprof_counters::{Analysis, DataType};

use serde_json::json;

use crate::{Answer, json};

const LISTED_FINDINGS: usize = 100;
/// The kernel table has the others on request.
pub(super) const LISTED_KERNELS: usize = 500;
/// More points than these would hide one another.
const PLOTTED_KERNELS: usize = 200;

pub(super) struct Overview {
    pub analysis: Analysis,
    finding_count: usize,
}

impl Overview {
    pub fn new(mut analysis: Analysis) -> Self {
        let finding_count = analysis.diagnosis.findings.len();
        analysis.diagnosis.findings.truncate(LISTED_FINDINGS);
        analysis.diagnosis.roofline.kernels.truncate(PLOTTED_KERNELS);
        let roles = analysis.workload.catalogue.family().roles();
        analysis.metrics.retain(|metric| metric.row.block == roles.speed_of_light);
        Self { analysis, finding_count }
    }

    pub fn answer(&self) -> Answer {
        json(&json!({
            "kernels": kernels_page(&self.analysis, LISTED_KERNELS),
            "kernel_count": self.analysis.kernels.len(),
            "findings": self.analysis.diagnosis.findings,
            "finding_count": self.finding_count,
            "speed_of_light": parts::metrics_json(&self.analysis.metrics),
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
