//! What a request is about: a workload or a job under some filters.

use std::sync::Arc;

use gfxprof_base::Progress;
use gfxprof_counters::{MetricValues, Request, Workload, WorkloadInfo, duration_row};
use gfxprof_metrics::block::{SPEED_OF_LIGHT, TOP_STATS};
use gfxprof_metrics::{Normalization, Row};
use gfxprof_model::{SelectError, Selection};
use serde_json::{Value, json};

use super::overview::Overview;
use super::{Ranks, Subject};
use crate::{ApiError, Recent};

pub(super) struct Scope {
    pub workload: WorkloadInfo,
    pub filters: Selection,
    data: Data,
    /// A baseline is set against one selection after another.
    compared: Recent<(String, Normalization), Vec<MetricValues>>,
}

enum Data {
    /// Some dispatches of the workload, never none.
    Dispatches(Arc<Workload>, Vec<u32>, Recent<(), Overview>),
    /// Several ranks.
    Job(Arc<Ranks>, Arc<Overview>),
}

impl Scope {
    pub fn new(subject: &Subject, filters: &Selection) -> Result<Self, ApiError> {
        let (workload, data) = match (subject.single(filters)?, subject) {
            (Some(workload), _) => {
                let selected =
                    workload.select(filters).map_err(|error| refusal(&workload, filters, error))?;
                (workload.info(), Data::Dispatches(workload, selected, Recent::new(1)))
            }
            (None, Subject::Job(ranks)) => {
                let overview = ranks.analysis(filters, ranks.normalization())?.overview.clone();
                (overview.analysis.workload.clone(), Data::Job(ranks.clone(), overview))
            }
            (None, Subject::Workload(_)) => unreachable!("a workload is single"),
        };
        Ok(Self { workload, filters: filters.clone(), data, compared: Recent::new(1) })
    }

    /// Several ranks keep only totals.
    pub fn dispatches(&self) -> Option<(&Workload, &[u32])> {
        match &self.data {
            Data::Dispatches(workload, selected, _) => Some((workload, selected)),
            Data::Job(..) => None,
        }
    }

    pub fn describe(&self) -> Value {
        let (dispatches, all, ranks, notices) = match &self.data {
            Data::Dispatches(workload, selected, _) => {
                let notices = workload.notices_for(selected);
                (selected.len(), workload.dispatch_count(), None, notices)
            }
            Data::Job(_, overview) => {
                let job = overview.analysis.job.as_ref().expect("it is the analysis of a job");
                let notices = overview.analysis.notices.clone();
                (
                    overview.kernels.iter().map(|kernel| kernel.calls).sum(),
                    self.workload.dispatches,
                    Some(job.ranks.len()),
                    notices,
                )
            }
        };
        json!({
            "dispatches": dispatches,
            "all_dispatches": all,
            "ranks": ranks,
            "rank": self.filters.only_rank(),
            "words": self.filters.with_ranks(None).to_string(),
            "notices": notices,
        })
    }

    pub fn overview(&self) -> Result<Arc<Overview>, ApiError> {
        match &self.data {
            Data::Job(_, overview) => Ok(overview.clone()),
            Data::Dispatches(workload, _, overview) => overview.get((), || {
                // Verdicts and speed-of-light read nearly the same counters, so one pass gives both.
                let blocks = &self.workload.catalogue.blocks;
                let has_light = blocks.iter().any(|block| block.number == SPEED_OF_LIGHT);
                let blocks = vec![if has_light { SPEED_OF_LIGHT } else { TOP_STATS }.to_string()];
                let selection = self.filters.clone();
                let request = Request { selection, blocks, ..Request::default() };
                Ok(Overview::new(workload.analyze(&request, &Progress::default())?))
            }),
        }
    }

    /// The launch time where it is known, and a block if this side has it, with their spread.
    pub fn compared(
        &self,
        block: &str,
        unit: Normalization,
    ) -> Result<Arc<Vec<MetricValues>>, ApiError> {
        self.compared.get((block.into(), unit), || {
            let chosen = self.workload.catalogue.choose(&[block.into()]).map(|chosen| chosen.rows);
            let rows: Vec<Row> =
                [duration_row()].into_iter().chain(chosen.unwrap_or_default()).collect();
            self.metrics(&rows, unit, true)
        })
    }

    pub fn metrics(
        &self,
        rows: &[Row],
        unit: Normalization,
        spread: bool,
    ) -> Result<Vec<MetricValues>, ApiError> {
        match &self.data {
            Data::Dispatches(workload, selected, _) => {
                Ok(workload.metrics(selected, rows, unit, spread)?)
            }
            Data::Job(ranks, _) => {
                let all = ranks.analysis(&self.filters, unit)?;
                Ok(rows.iter().flat_map(|row| values_of(row, &all.metrics)).collect())
            }
        }
    }
}

/// A per-channel row may ask for only some of its metric's columns.
fn values_of<'a>(row: &'a Row, all: &'a [MetricValues]) -> impl Iterator<Item = MetricValues> + 'a {
    let own = all.iter().filter(|metric| metric.row.metric.id == row.metric.id);
    own.cloned().map(|mut metric| {
        let is_asked = |column: &str| row.metric.cells.iter().any(|cell| &*cell.column == column);
        metric.values.retain(|(column, _)| !row.per_channel || is_asked(column));
        metric
    })
}

/// Blames the first filter that selects nothing even on its own.
fn refusal(workload: &Workload, selection: &Selection, together: SelectError) -> ApiError {
    let (all, none) = (selection.clone(), Selection::default);
    let alone = [
        ("kernel", Selection { kernels: all.kernels, ..none() }),
        ("dispatch", Selection { dispatches: all.dispatches, ..none() }),
        ("iteration", Selection { iterations: all.iterations, ..none() }),
        ("gpu", Selection { gpus: all.gpus, ..none() }),
    ];
    let blame =
        |(field, alone)| Some(ApiError::refused(Some(field), workload.select(&alone).err()?));
    alone.into_iter().find_map(blame).unwrap_or_else(|| ApiError::refused(None, together))
}
