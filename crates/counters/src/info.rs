//! What a report says about its input.

use std::path::PathBuf;
use std::sync::Arc;

use gfxprof_metrics::{Catalogue, Machine};
use gfxprof_model::KernelName;
use serde::Serialize;

/// Describes a workload or a whole job, without its dispatches and counters.
#[derive(Clone, Debug)]
pub struct WorkloadInfo {
    pub path: PathBuf,
    /// The GPU that the metrics are about.
    pub machine: Machine,
    pub catalogue: Arc<Catalogue>,
    /// Whether another selection could be about another GPU.
    pub has_unlike_gpus: bool,
    /// All kernels, selected or not, by total time.
    pub kernels: Arc<[KernelName]>,
    pub passes: Vec<PassInfo>,
    /// How many dispatches there are, selected or not.
    pub dispatches: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct PassInfo {
    pub name: String,
    pub launches: usize,
}
