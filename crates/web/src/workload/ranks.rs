//! A job. Several ranks are analysed together as `analyze` does it, and one alone is held in memory.

use std::sync::Arc;

use gfxprof_base::Progress;
use gfxprof_counters::job::Job;
use gfxprof_counters::{Analysis, MetricValues, Request, Workload, WorkloadInfo};
use gfxprof_metrics::Normalization;
use gfxprof_model::{IdSet, Selection};

use super::overview::Overview;
use super::{Start, WorkloadPages};
use crate::{ApiError, Parameters, Recent};

const ANALYSES_KEPT: usize = 8;
/// A rank and its baseline.
const RANKS_KEPT: usize = 2;

pub struct Ranks {
    job: Job,
    /// The command line's.
    first: Request,
    pub(super) info: WorkloadInfo,
    /// Those that the command line's analysis has read.
    pub(super) readable: IdSet,
    analyses: Recent<(Parameters, Normalization), JobValues>,
    open: Recent<u32, Workload>,
}

/// Everything about one selection, since each analysis reads all ranks again.
pub(super) struct JobValues {
    pub overview: Arc<Overview>,
    pub metrics: Vec<MetricValues>,
}

impl JobValues {
    fn new(analysis: Analysis) -> Self {
        Self { metrics: analysis.metrics.clone(), overview: Overview::new(analysis).into() }
    }
}

impl Ranks {
    /// The analysis that the page opens on.
    pub fn request(filters: &Selection, start: &Start) -> Request {
        Request {
            selection: filters.clone(),
            blocks: [&["all".into()], &start.blocks[..]].concat(),
            normalization: start.normalization,
            spread: true,
            ..Request::default()
        }
    }

    /// Takes what [`Job::analyze`] gave for [`Self::request`].
    pub fn new(job: Job, first: Request, analysis: Analysis) -> Self {
        let ranks = analysis.job.iter().flat_map(|job| &job.ranks);
        let readable = IdSet::from_ids(ranks.map(|rank| rank.rank.into()));
        let filters = first.selection.clone();
        let key = (crate::filters::parameters(&filters), first.normalization);
        let info = analysis.workload.clone();
        let analyses = Recent::new(ANALYSES_KEPT).with(key, JobValues::new(analysis));
        let open = Recent::new(RANKS_KEPT);
        Self { job, first, info, readable, analyses, open }
    }

    pub(super) fn normalization(&self) -> Normalization {
        self.first.normalization
    }

    pub(super) fn analysis(
        &self,
        filters: &Selection,
        normalization: Normalization,
    ) -> Result<Arc<JobValues>, ApiError> {
        self.analyses.get((crate::filters::parameters(&filters), normalization), || {
            let selection = filters.clone();
            let request = Request { selection, normalization, ..self.first.clone() };

            let (_, whole) = self.job.analyze(&request, None, &Progress::default())?;
            Ok(JobValues::new(whole.expect("without shards, all ranks are read")))
        })
    }

    pub(super) fn open(&self, rank: u32) -> Result<Arc<Workload>, ApiError> {
        self.open.get(rank, || {
            if !self.readable.contains(rank.into()) {
                let ranks = Some(IdSet::from_ids([rank.into()]));
                self.analysis(&Selection { ranks, ..Selection::default() }, self.normalization())
                    .map_err(|error| ApiError::refused(Some("rank"), error))?;
            }
            let (kernels, blocks) = (&self.info.kernels, WorkloadPages::blocks());
            Ok(self.job.rank(rank, kernels, &blocks, true, &Progress::default())?)
        })
    }
}
