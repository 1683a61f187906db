//! The answers behind the pages of counter workloads and jobs.

mod about;
mod answers;
mod overview;
mod ranks;
mod saved;
mod scope;
mod start;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use gfxprof_counters::present::Explanation;
use gfxprof_counters::{Workload, WorkloadInfo};
use gfxprof_metrics::ChoiceError;
use gfxprof_model::Selection;
use gfxprof_report::Report;

use crate::{Answer, Api, ApiError, Input, Parameters, Query, Recent, Saved, json};
pub use ranks::Ranks;
use scope::Scope;
pub use start::Start;

/// Starts the names of the baseline's parameters.
const BASELINE: &str = "base.";
const SCOPES_KEPT: usize = 8;

#[derive(Clone)]
pub enum Subject {
    /// Read for [`WorkloadPages::blocks`], with its counters in memory.
    Workload(Arc<Workload>),
    Job(Arc<Ranks>),
}

impl Subject {
    fn info(&self) -> WorkloadInfo {
        match self {
            Self::Workload(workload) => workload.info(),
            Self::Job(ranks) => ranks.info.clone(),
        }
    }

    /// The workload whose dispatches `filters` choose from, unless they are those of several ranks.
    fn single(&self, filters: &Selection) -> Result<Option<Arc<Workload>>, ApiError> {
        match self {
            Self::Workload(workload) => Ok(Some(workload.clone())),
            Self::Job(ranks) => filters.only_rank().map(|rank| ranks.open(rank)).transpose(),
        }
    }
}

pub struct WorkloadPages {
    /// Each with the command line's filters. The first is the baseline.
    runs: Vec<(Subject, Selection)>,
    start: Start,
    /// A tab asks several things about one selection.
    scopes: Recent<Parameters, Scope>,
}

impl WorkloadPages {
    /// What to read of a workload for its pages.
    pub fn blocks() -> [String; 2] {
        ["all", "counters"].map(String::from)
    }

    /// `runs` is not empty.
    pub fn new(runs: Vec<(Subject, Selection)>, start: Start) -> Self {
        Self { runs, start, scopes: Recent::new(SCOPES_KEPT) }
    }

    pub fn into_input(self, title: String) -> Result<Input, ChoiceError> {
        let (subject, filters) = &self.runs[self.shown()];
        let start = self.start.parameters(&subject.info().catalogue)?;
        let preset = [parameters(self.shown(), filters), self.baseline(), start].concat();
        Ok(Input { kind: "workload", title, preset, api: Box::new(self) })
    }

    /// The run that the page opens on: as in `analyze`, the second is set against the first.
    fn shown(&self) -> usize {
        usize::from(self.runs.len() > 1)
    }

    fn baseline(&self) -> Parameters {
        let own = parameters(0, &self.runs[0].1).into_iter();
        own.map(|(name, value)| (format!("{BASELINE}{name}"), value)).collect()
    }

    /// The run and the filters that the parameters under `prefix` name.
    fn asked(&self, query: &Query, prefix: &str) -> Result<(usize, Selection), ApiError> {
        let run = query.parse(&format!("{prefix}workload"))?.unwrap_or(0);
        if run >= self.runs.len() {
            return Err(ApiError::refused(None, format!("there is no workload {run}")));
        }
        Ok((run, crate::filters::parse(query, prefix)?))
    }

    fn scope(&self, run: usize, filters: &Selection) -> Result<Arc<Scope>, ApiError> {
        self.scopes.get(parameters(run, filters), || Scope::new(&self.runs[run].0, filters))
    }

    fn info(&self, run: usize, filters: &Selection) -> Result<WorkloadInfo, ApiError> {
        let subject = &self.runs[run].0;
        Ok(subject.single(filters)?.map_or_else(|| subject.info(), |workload| workload.info()))
    }
}

impl Api for WorkloadPages {
    fn answer(&self, route: &str, query: &Query) -> Answer {
        let (run, mut filters) = self.asked(query, "")?;
        let scope = || self.scope(run, &filters);
        match route {
            "runs" => json(&about::runs(self)),
            "about" => {
                let single = self.runs[run].0.single(&filters)?;
                json(&about::everything(&self.info(run, &filters)?, single.as_deref(), &self.start))
            }
            "definition" => {
                let workload = self.info(run, &filters)?;
                let (row, _) = answers::metric_row(&workload, query)?;
                json(&Explanation::new(&workload.catalogue, &[row]).json())
            }
            "ranks" => {
                // The one rank that the other tabs show is seen among the others.
                if filters.only_rank().is_some() {
                    filters.ranks.clone_from(&self.runs[run].1.ranks);
                }
                let Subject::Job(ranks) = &self.runs[run].0 else { return Err(ApiError::NotFound) };
                json(&ranks.analysis(&filters, self.start.normalization)?.overview.analysis.job)
            }
            "selection" => json(&scope()?.describe()),
            "overview" => scope()?.overview()?.answer(),
            "kernels" => json(&scope()?.overview()?.kernels_json(usize::MAX)),
            "roofline" => answers::roofline(&*scope()?, query),
            "metrics" => answers::metrics(&*scope()?, query),
            "channels" => answers::channels(&*scope()?, query),
            "series" => answers::series(&*scope()?, query),
            "explain" => answers::explain(&*scope()?, query),
            "comparison" => {
                let (base_run, base_filters) = self.asked(query, BASELINE)?;
                answers::comparison([&*self.scope(base_run, &base_filters)?, &*scope()?], query)
            }
            _ => Err(ApiError::NotFound),
        }
    }

    fn saved(&self) -> Result<Saved, ApiError> {
        saved::answers(self)
    }
}

fn parameters(run: usize, filters: &Selection) -> Parameters {
    let workload = (run > 0).then(|| ("workload".into(), run.to_string()));
    workload.into_iter().chain(crate::filters::parameters(&filters)).collect()
}
