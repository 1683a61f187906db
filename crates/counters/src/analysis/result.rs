//! What an analysis finds: the one report that every front end draws.

use std::sync::Arc;

use gfxprof_base::Notice;
use gfxprof_metrics::Normalization;
use gfxprof_model::Selection;
use gfxprof_report::Sample;

use super::values::{KernelStats, MetricValues};
use crate::{Dispatch, WorkloadInfo};

#[derive(Clone, Debug)]
pub struct Analysis {
    pub workload: WorkloadInfo,
    pub selection: Selection,
    pub normalization: Normalization,
    /// The first `Request::listed` dispatches of the selection, rank after rank and in launch order.
    pub listed: Vec<Dispatch>,
    /// The mean time of a selected launch, with `Request::spread`.
    pub launch_time: Option<Sample>,
    /// The kernels in the selection, by rank.
    pub kernels: Vec<KernelStats>,
    /// The requested metrics over the whole selection, in catalogue order.
    pub metrics: Vec<MetricValues>,
    /// The same metrics for the first `Request::per_kernel` entries of `kernels`.
    pub per_kernel: Arc<super::PerKernel>,
    /// Limiters, findings and the roofline.
    pub diagnosis: crate::Diagnosis,
    /// The workload's notices, then the selection's.
    pub notices: Vec<Notice>,
    /// How the ranks compare, for a job.
    pub job: Option<crate::job::JobAnalysis>,
}

impl Analysis {
    /// How many dispatches the selection holds.
    pub fn dispatches(&self) -> usize {
        self.kernels.iter().map(|kernel| kernel.calls).sum()
    }
}
