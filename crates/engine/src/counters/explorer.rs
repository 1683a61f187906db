//! Inputs that are kept at hand, for a front end that asks about one selection after another.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use gfxprof_base::Progress;
use gfxprof_counters::job::Job;
use gfxprof_counters::{Analysis, Request, Result, Source, Workload, WorkloadInfo};
use gfxprof_metrics::Normalization;
use gfxprof_model::{IdSet, Inventory, Selection};

use super::input::{Inputs, Loaded};
use super::scope::{Filter, JobTotals, Refusal, Scope};
use crate::Driver;

/// A workload with its counters in memory, or a job. Several ranks are analysed together, and one alone is read into memory.
pub struct Explorer {
    /// Of a workload, all of it. Of a job, its first selection.
    pub workload: WorkloadInfo,
    data: Data,
}

/// An input with the filters that it was opened with.
pub type ExploredRun = (Arc<Explorer>, Selection);

enum Data {
    Workload(Arc<Workload>),
    Job(Box<Ranks>),
}

struct Ranks {
    job: Arc<Job>,
    /// What `first` was made for. Other selections ask for the same.
    request: Request,
    first: Arc<Analysis>,
    /// Those that a scope still holds.
    in_memory: Mutex<Vec<Weak<Workload>>>,
}

/// Every metric, and the raw counters.
fn everything() -> [String; 2] {
    ["all", "counters"].map(String::from)
}

impl Explorer {
    /// One for each run, with that run's filters. A job is analysed for those, and for `blocks` besides all metrics.
    ///
    /// `None` for a task that only had to do its share of a job.
    pub fn open_all(
        mut inputs: Inputs,
        blocks: &[String],
        normalization: Normalization,
        driver: &Driver,
    ) -> Result<Option<Vec<ExploredRun>>> {
        let (mut explorers, mut runs) = (Vec::<Arc<Self>>::new(), Vec::new());
        for (place, selection) in inputs.runs {
            let input = &mut inputs.distinct[place];
            let selection = if input.is_job() { selection } else { selection.with_ranks(None) };
            if place == explorers.len() {
                let explorer =
                    match input.load(&everything(), Source::expect_many_analyses, driver)? {
                        Loaded::Workload(workload) => Self::of_workload(workload),
                        Loaded::Job(job) => {
                            let blocks = [&["all".into()], blocks].concat();
                            let request = Request {
                                selection: selection.clone(),
                                blocks,
                                normalization,
                                spread: true,
                                ..Request::default()
                            };
                            let Some(first) = super::job::analyze(&job, &request, driver)? else {
                                return Ok(None);
                            };
                            let workload = first.workload.clone();
                            let ranks = Ranks {
                                job,
                                request,
                                first: first.into(),
                                in_memory: Mutex::default(),
                            };
                            Self { workload, data: Data::Job(ranks.into()) }
                        }
                    };
                explorers.push(explorer.into());
            }
            runs.push((explorers[place].clone(), selection));
        }
        Ok(Some(runs))
    }

    fn of_workload(workload: Arc<Workload>) -> Self {
        let all = Vec::from_iter(0..workload.dispatch_count() as u32);
        Self { workload: workload.info(&all), data: Data::Workload(workload) }
    }

    /// Of a job: the ranks that its first selection has read.
    pub fn ranks(&self) -> Option<IdSet> {
        match &self.data {
            Data::Workload(_) => None,
            Data::Job(ranks) => Some(ranks.readable()),
        }
    }

    /// A job keeps no ids of single dispatches.
    pub fn inventory(&self) -> Option<Inventory> {
        match &self.data {
            Data::Workload(workload) => Some(workload.inventory()),
            Data::Job(_) => None,
        }
    }

    pub fn scope(&self, selection: &Selection) -> Result<Scope, Refusal> {
        match (&self.data, selection.only_rank()) {
            (Data::Workload(workload), _) => Scope::of_workload(workload.clone(), selection),
            (Data::Job(ranks), Some(rank)) => Scope::of_workload(ranks.read(rank)?, selection),
            (Data::Job(ranks), None) => Ok(ranks.together(selection)?),
        }
    }

    /// As [`Self::scope`], but as a job even if only one rank is selected. `None` unless it is a job.
    pub fn job_scope(&self, selection: &Selection) -> Option<Result<Scope>> {
        match &self.data {
            Data::Workload(_) => None,
            Data::Job(ranks) => Some(ranks.together(selection)),
        }
    }
}

impl Ranks {
    fn readable(&self) -> IdSet {
        let ranks = self.first.job.iter().flat_map(|job| &job.ranks);
        IdSet::from_ids(ranks.map(|rank| rank.rank.into()))
    }

    fn together(&self, selection: &Selection) -> Result<Scope> {
        let request = Request { selection: selection.clone(), ..self.request.clone() };
        let known = (*selection == self.first.selection).then(|| self.first.clone());
        Scope::of_job(JobTotals::new(self.job.clone(), request, known))
    }

    fn read(&self, rank: u32) -> Result<Arc<Workload>, Refusal> {
        if !self.readable().contains(rank.into()) {
            // The job's analysis says best why a rank cannot be had.
            let alone = Selection::of_ranks(Some(IdSet::from_ids([rank.into()])));
            self.together(&alone).map_err(|error| Refusal { filter: Some(Filter::Rank), error })?;
        }
        let mut in_memory = self.in_memory.lock().unwrap_or_else(PoisonError::into_inner);
        in_memory.retain(|workload| workload.strong_count() > 0);
        if let Some(known) =
            in_memory.iter().filter_map(Weak::upgrade).find(|known| known.rank == rank)
        {
            return Ok(known);
        }
        let mut source = self.job.open(rank)?;
        source.expect_many_analyses();
        let mut workload = source.read(&everything(), &Progress::default())?;
        workload.number_kernels_as(&self.first.workload.kernels);
        let workload = Arc::new(workload);
        in_memory.push(Arc::downgrade(&workload));
        Ok(workload)
    }
}
