//! Which answer each request gets.

use gfxprof_engine::counters::present::{Explanation, kernels_page, ranks_page};
use gfxprof_metrics::ChoiceError;
use gfxprof_model::Selection;
use gfxprof_report::Report;

use super::pages::{BASELINE, WorkloadPages, parameters};
use super::{about, answers, saved};
use crate::{Answer, Api, ApiError, Input, Query, Saved, json};

impl WorkloadPages {
    pub fn into_input(self, title: String) -> Result<Input, ChoiceError> {
        let (explorer, filters) = &self.runs[self.shown()];
        let start = self.start.parameters(&explorer.workload.catalogue)?;
        let preset = [parameters(self.shown(), filters), self.baseline(), start].concat();
        Ok(Input::new("workload", title, preset, self))
    }

    fn ranks(&self, run: usize, mut filters: Selection) -> Answer {
        let (explorer, first) = &self.runs[run];
        // The one rank that the other tabs show is seen among the others.
        if filters.only_rank().is_some() {
            filters.ranks.clone_from(&first.ranks);
        }
        if explorer.ranks().is_some() && filters.only_rank().is_none() {
            return json(
                &self.scope(run, &filters)?.overview()?.analysis.job.as_ref().map(ranks_page),
            );
        }
        json(
            &explorer
                .job_scope(&filters)
                .ok_or(ApiError::NotFound)??
                .overview()?
                .job
                .as_ref()
                .map(ranks_page),
        )
    }
}

impl Api for WorkloadPages {
    fn answer(&self, route: &str, query: &Query) -> Answer {
        let (run, filters) = self.asked(query, "")?;
        let scope = || self.scope(run, &filters);
        match route {
            "runs" => json(&about::runs(self)),
            "about" => {
                let (explorer, scope) = (&self.runs[run].0, self.own_machine(run, &filters)?);
                let (workload, ids) = match &scope {
                    Some(scope) => {
                        (&scope.workload, scope.single().map(|workload| workload.inventory()))
                    }
                    None => (&explorer.workload, explorer.inventory()),
                };
                json(&about::everything(workload, ids, &self.start))
            }
            "definition" => {
                let scope = self.own_machine(run, &filters)?;
                let workload =
                    scope.as_ref().map_or(&self.runs[run].0.workload, |scope| &scope.workload);
                let (row, _) = answers::metric_row(workload, query)?;
                json(&Explanation::new(&workload.catalogue, &[row]).json())
            }
            "ranks" => self.ranks(run, filters),
            "selection" => json(&scope()?.describe()),
            "overview" => scope()?.overview()?.answer(),
            "kernels" => json(&kernels_page(&scope()?.overview()?.analysis, usize::MAX)),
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
