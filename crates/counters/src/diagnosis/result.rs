//! What a diagnosis finds.

use gfxprof_report::Finding;

use super::limiter::Verdict;
use super::roofline::Roofline;

#[derive(Clone, Debug, Default)]
pub struct Diagnosis {
    /// One for each of the analysis's kernels.
    pub verdicts: Vec<Verdict>,
    pub findings: Vec<Finding>,
    pub roofline: Roofline,
}
