//! What to analyse.

use gfxprof_metrics::Normalization;
use gfxprof_model::Selection;

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub selection: Selection,
    /// As `-b` takes them; none means all. The workload must have been read for at least these.
    pub blocks: Vec<String>,
    pub normalization: Normalization,
    /// For how many of the selection's top kernels to compute the metrics apart.
    pub per_kernel: usize,
    /// Whether to compute the spread between launches.
    pub spread: bool,
    /// Leaves out the metrics that have no value, and the memory chart.
    pub only_computed: bool,
    /// How many dispatches to list.
    pub listed: usize,
}

impl Request {
    /// Whether a rank must keep each kernel's totals until all ranks are in.
    pub fn keeps_kernels_apart(&self) -> bool {
        self.per_kernel > 0 || !self.selection.kernels.is_empty()
    }
}
