//! The counters of a run: one workload, or one for each rank of a job.

use std::slice;
use std::sync::Arc;

use gfxprof_base::Progress;
use gfxprof_counters::job::Job;
use gfxprof_counters::{Analysis, OpenOptions, Request, Result, Source, Workload};
use gfxprof_import::Run;
use gfxprof_metrics::{Catalogue, ChoiceError, block};
use gfxprof_model::Selection;

use super::job;
use crate::Driver;

/// A run whose files have been found, but not read.
pub struct Input {
    job: Arc<Job>,
    /// One for each kind of GPU that the first readable rank knows of.
    pub(super) catalogues: Vec<Arc<Catalogue>>,
    /// That rank, until it is read.
    first: Option<Source>,
}

/// An input that is ready to be analysed.
#[derive(Clone)]
pub(super) enum Loaded {
    Workload(Arc<Workload>),
    /// Its ranks are read as they are analysed, since they may not fit in memory together.
    Job(Arc<Job>),
}

impl Input {
    pub fn open(run: &Run, options: &OpenOptions) -> Result<Self> {
        let job = Job::new(run, options);
        let first = job::first_readable(&job)?;
        Ok(Self { job: job.into(), catalogues: first.catalogues(), first: Some(first) })
    }

    pub fn is_job(&self) -> bool {
        self.job.ranks.len() > 1
    }

    /// That of the GPU of the first dispatch.
    pub fn catalogue(&self) -> &Arc<Catalogue> {
        &self.catalogues[0]
    }

    /// The first answer that the catalogue of any of its GPUs gives.
    pub(super) fn look_up<T>(
        &self,
        ask: impl Fn(&Catalogue) -> Result<T, ChoiceError>,
    ) -> Result<T, ChoiceError> {
        let found = self.catalogues.iter().find_map(|catalogue| ask(catalogue).ok());
        found.map_or_else(|| ask(self.catalogue()), Ok)
    }

    /// Whether `-b` can take `selector`.
    pub(super) fn has(&self, selector: &String) -> bool {
        self.look_up(|catalogue| catalogue.choose(slice::from_ref(selector))).is_ok()
    }

    /// `prepare` may say how a single workload will be used.
    pub(super) fn load(
        &mut self,
        blocks: &[String],
        prepare: impl FnOnce(&mut Source),
        driver: &Driver,
    ) -> Result<Loaded> {
        if self.is_job() {
            for selector in blocks {
                self.look_up(|catalogue| catalogue.choose(slice::from_ref(selector)))?;
            }
            return Ok(Loaded::Job(self.job.clone()));
        }
        let mut source = self.first.take().map_or_else(|| job::first_readable(&self.job), Ok)?;
        prepare(&mut source);
        Ok(Loaded::Workload(source.read(blocks, driver.progress)?.into()))
    }
}

impl Loaded {
    /// A rank filter is meant for the jobs among the inputs.
    pub fn own_selection(&self, selection: &Selection) -> Selection {
        match self {
            Self::Workload(_) => selection.with_ranks(None),
            Self::Job(_) => selection.clone(),
        }
    }

    /// `None` for a task that only had to do its share of a job.
    pub fn analyze(&self, request: &Request, driver: &Driver) -> Result<Option<Analysis>> {
        let request =
            Request { selection: self.own_selection(&request.selection), ..request.clone() };
        match self {
            Self::Workload(workload) => workload.analyze(&request, driver.progress).map(Some),
            Self::Job(job) => job::analyze(job, &request, driver),
        }
    }
}

/// The runs that are to be compared, each with its filters. A run that is named twice is read once.
pub struct Inputs {
    pub(super) distinct: Vec<Input>,
    /// For each run, its index in `distinct` and its filters.
    pub(super) runs: Vec<(usize, Selection)>,
}

impl Inputs {
    /// `runs` is not empty, and its first is the baseline.
    pub fn open(runs: Vec<(Run, Selection)>, options: &OpenOptions) -> Result<Self> {
        let (mut inputs, mut known) = (Self { distinct: Vec::new(), runs: Vec::new() }, Vec::new());
        for (run, selection) in runs {
            let real =
                (run.path.canonicalize().unwrap_or_else(|_| run.path.clone()), run.name.clone());
            let place = known.iter().position(|other| *other == real).unwrap_or(known.len());
            if place == known.len() {
                inputs.distinct.push(Input::open(&run, options)?);
                known.push(real);
            }
            inputs.runs.push((place, selection));
        }
        Ok(inputs)
    }

    pub fn has_job(&self) -> bool {
        self.distinct.iter().any(Input::is_job)
    }

    /// The selectors for one input. A metric that only another's architecture has is absent on this side, not an error.
    pub(super) fn own_blocks(&self, place: usize, blocks: &[String]) -> Vec<String> {
        let own = |selector: &String| {
            let is_known = self.distinct.iter().any(|input| input.has(selector));
            if is_known && !self.distinct[place].has(selector) {
                block::TOP_STATS.to_string()
            } else {
                selector.clone()
            }
        };
        blocks.iter().map(own).collect()
    }
}

/// The names of a run's kernels as recorded, by their total time over its passes.
pub(crate) fn kernel_order(run: &Run) -> Result<Vec<String>> {
    let (request, progress) = (job::only_kernels(), &Progress::default());
    let driver = &Driver::new(progress, None);
    let loaded =
        Input::open(run, &OpenOptions::default())?.load(&request.blocks, |_| (), driver)?;
    let analysis = loaded.analyze(&request, driver)?.expect("without shards, all ranks are read");
    Ok(analysis.workload.kernels.iter().map(|name| name.recorded.clone()).collect())
}
