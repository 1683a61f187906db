//! How the ranks of a job compare.

use gfxprof_metrics::Unit;
use gfxprof_model::Spread;
use serde::Serialize;

/// What an analysis of a job adds to that of a workload.
#[derive(Clone, Debug)]
pub struct JobAnalysis {
    pub ranks: Vec<RankStats>,
    /// Of `work_ns`.
    pub rank_spread: Option<Spread>,
    /// The slowest first.
    pub stragglers: Vec<Straggler>,
    pub damaged_ranks: Vec<u32>,
}

/// One rank's share of the selection.
#[derive(Clone, Debug)]
pub struct RankStats {
    pub rank: u32,
    pub path: String,
    pub host: Option<String>,
    pub dispatches: usize,
    /// The sum of its kernels' durations.
    pub total_ns: Option<f64>,
    /// The same without collectives, in which the quick ranks wait for the slow.
    pub work_ns: Option<f64>,
    /// False for a rank whose GPU or counters are not those of most ranks.
    pub in_metrics: bool,
    pub straggler: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Straggler {
    pub rank: u32,
    pub path: String,
    pub host: Option<String>,
    /// Beyond the median rank's time.
    pub excess_ns: f64,
    /// The typical ranks that it is set against. Only the slowest few stragglers have them.
    pub peers: Vec<u32>,
    pub kernels: Vec<KernelContrast>,
}

/// Here and below, the peers' figure is their median.
#[derive(Clone, Debug, Serialize)]
pub struct KernelContrast {
    pub name: String,
    pub short_name: String,
    pub calls: usize,
    pub peer_calls: f64,
    pub total_ns: f64,
    pub peer_total_ns: f64,
    /// For one launch, the most different first.
    pub metrics: Vec<MetricContrast>,
}

#[derive(Clone, Debug, Serialize)]
pub struct MetricContrast {
    pub id: String,
    pub name: String,
    pub unit: Unit,
    pub value: f64,
    pub peer_value: f64,
}
