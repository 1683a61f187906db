//! A job: a workload for each rank. A [`Reducer`] makes a [`Partial`] of each, those are [`Merged`], and [`Job::finish`] gives the analysis.

mod contrast;
mod finish;
mod merge;
mod partial;
mod ranks;
mod result;

pub use merge::Merged;
pub use partial::{Partial, Reducer};
pub use ranks::Job;
pub use result::{JobAnalysis, KernelContrast, MetricContrast, RankStats, Straggler};
