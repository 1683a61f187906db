//! The runs that the pages show, and their latest selections.

use std::sync::Arc;

use gfxprof_engine::counters::ExploredRun;
use gfxprof_model::Selection;

use super::scope::CachedScope;
use super::start::Start;
use crate::{ApiError, Parameters, Query, Recent};

/// Starts the names of the baseline's parameters.
pub(super) const BASELINE: &str = "base.";
const SCOPES_KEPT: usize = 8;

pub struct WorkloadPages {
    /// Each with the command line's filters. The first is the baseline.
    pub(super) runs: Vec<ExploredRun>,
    pub(super) start: Start,
    /// A tab asks several things about one selection.
    scopes: Recent<Parameters, CachedScope>,
}

impl WorkloadPages {
    /// `runs` is not empty.
    pub fn new(runs: Vec<ExploredRun>, start: Start) -> Self {
        Self { runs, start, scopes: Recent::new(SCOPES_KEPT) }
    }

    /// The run that the page opens on: as in `analyze`, the second is set against the first.
    pub(super) fn shown(&self) -> usize {
        usize::from(self.runs.len() > 1)
    }

    pub(super) fn baseline(&self) -> Parameters {
        let own = parameters(0, &self.runs[0].1).into_iter();
        own.map(|(name, value)| (format!("{BASELINE}{name}"), value)).collect()
    }

    /// The run and the filters that the parameters under `prefix` name.
    pub(super) fn asked(
        &self,
        query: &Query,
        prefix: &str,
    ) -> Result<(usize, Selection), ApiError> {
        let run = query.parse(&format!("{prefix}workload"))?.unwrap_or(0);
        if run >= self.runs.len() {
            return Err(ApiError::refused(None, format!("there is no workload {run}")));
        }
        Ok((run, crate::filters::parse(query, prefix)?))
    }

    pub(super) fn scope(
        &self,
        run: usize,
        filters: &Selection,
    ) -> Result<Arc<CachedScope>, ApiError> {
        self.scopes.get(parameters(run, filters), || {
            Ok(CachedScope::new(self.runs[run].0.scope(filters)?))
        })
    }

    /// The scope of `filters`, if it may be about another machine than the run as a whole is.
    pub(super) fn own_machine(
        &self,
        run: usize,
        filters: &Selection,
    ) -> Result<Option<Arc<CachedScope>>, ApiError> {
        if filters.only_rank().is_none() && !self.runs[run].0.workload.has_unlike_gpus {
            return Ok(None);
        }
        self.scope(run, filters).map(Some)
    }
}

pub(super) fn parameters(run: usize, filters: &Selection) -> Parameters {
    let workload = (run > 0).then(|| ("workload".into(), run.to_string()));
    workload.into_iter().chain(crate::filters::parameters(filters)).collect()
}
