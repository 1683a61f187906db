//! One selection of a workload or a job, whose metrics are computed as they are asked for.

use std::slice;
use std::sync::{Arc, Mutex, PoisonError};

use gfxprof_base::{Notice, Progress};
use gfxprof_counters::job::Job;
use gfxprof_counters::{
    Analysis, Error, InputValue, MetricValues, Request, Result, Stretch, Workload, WorkloadInfo,
    duration_row,
};
use gfxprof_metrics::block::TOP_STATS;
use gfxprof_metrics::{Normalization, Row};
use gfxprof_model::{SelectError, Selection};

use super::job;
use crate::Driver;

pub struct Scope {
    pub workload: WorkloadInfo,
    pub selection: Selection,
    /// How many are selected; never none.
    pub dispatches: usize,
    /// How many ranks it sums up, if it is of a job.
    pub ranks: Option<usize>,
    pub notices: Vec<Notice>,
    data: Data,
}

enum Data {
    Dispatches(Arc<Workload>, Vec<u32>),
    Job(Box<JobTotals>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filter {
    Kernel,
    Dispatch,
    Iteration,
    Gpu,
    Rank,
}

/// Why a selection has no scope.
#[derive(Debug)]
pub struct Refusal {
    /// The filter that selects nothing even on its own, if there is one.
    pub filter: Option<Filter>,
    pub error: Error,
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self { filter: None, error }
    }
}

/// Every metric of one selection of a job. Each analysis reads all ranks again, so it is kept.
pub(super) struct JobTotals {
    job: Arc<Job>,
    request: Request,
    /// At most one for each normalization.
    analyses: Mutex<Vec<Arc<Analysis>>>,
}

impl JobTotals {
    pub fn new(job: Arc<Job>, request: Request, known: Option<Arc<Analysis>>) -> Self {
        Self { job, request, analyses: Vec::from_iter(known).into() }
    }

    fn under(&self, normalization: Normalization) -> Result<Arc<Analysis>> {
        let mut analyses = self.analyses.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = analyses.iter().find(|known| known.normalization == normalization) {
            return Ok(known.clone());
        }
        let request = Request { normalization, ..self.request.clone() };
        let analysis = job::analyze(&self.job, &request, &Driver::new(&Progress::default(), None))?;
        let analysis = Arc::new(analysis.expect("without shards, all ranks are read"));
        analyses.push(analysis.clone());
        Ok(analysis)
    }
}

impl Scope {
    pub(super) fn of_workload(
        workload: Arc<Workload>,
        selection: &Selection,
    ) -> Result<Self, Refusal> {
        let selected =
            workload.select(selection).map_err(|error| blame(&workload, selection, error))?;
        Ok(Self {
            workload: workload.info(&selected),
            selection: selection.clone(),
            dispatches: selected.len(),
            ranks: None,
            notices: workload.notices_for(&selected),
            data: Data::Dispatches(workload, selected),
        })
    }

    pub(super) fn of_job(totals: JobTotals) -> Result<Self> {
        let analysis = totals.under(totals.request.normalization)?;
        Ok(Self {
            workload: analysis.workload.clone(),
            selection: analysis.selection.clone(),
            dispatches: analysis.dispatches(),
            ranks: analysis.job.as_ref().map(|job| job.ranks.len()),
            notices: analysis.notices.clone(),
            data: Data::Job(totals.into()),
        })
    }

    /// The workload that it selects from. Several ranks keep only totals.
    pub fn single(&self) -> Option<&Workload> {
        match &self.data {
            Data::Dispatches(workload, _) => Some(workload),
            Data::Job(_) => None,
        }
    }

    /// An analysis with the kernels, their verdicts, and at least the speed-of-light metrics.
    pub fn overview(&self) -> Result<Arc<Analysis>> {
        let workload = match &self.data {
            Data::Job(totals) => return totals.under(totals.request.normalization),
            Data::Dispatches(workload, _) => workload,
        };
        // Verdicts and speed-of-light read nearly the same counters, so one pass gives both.
        let speed_of_light = self.workload.catalogue.family().roles().speed_of_light;
        let mut blocks = self.workload.catalogue.blocks.iter();
        let block = if blocks.any(|block| block.number == speed_of_light) {
            speed_of_light
        } else {
            TOP_STATS
        };
        let (selection, blocks) = (self.selection.clone(), vec![block.to_string()]);
        let request = Request { selection, blocks, ..Request::default() };
        Ok(workload.analyze(&request, &Progress::default())?.into())
    }

    pub fn metrics(
        &self,
        rows: &[Row],
        normalization: Normalization,
        spread: bool,
    ) -> Result<Vec<MetricValues>> {
        match &self.data {
            Data::Dispatches(workload, selected) => {
                workload.metrics(selected, rows, normalization, spread)
            }
            Data::Job(totals) => {
                let all = totals.under(normalization)?;
                Ok(rows.iter().flat_map(|row| values_of(row, &all.metrics)).collect())
            }
        }
    }

    /// One side of a comparison: the launch time if it is of single dispatches, and a block if it has it, with their spread.
    pub fn comparable(
        &self,
        block: &str,
        normalization: Normalization,
    ) -> Result<Vec<MetricValues>> {
        let chosen = self.workload.catalogue.choose(&[block.into()]).map(|chosen| chosen.rows);
        let rows = Vec::from_iter([duration_row()].into_iter().chain(chosen.unwrap_or_default()));
        self.metrics(&rows, normalization, true)
    }

    /// One metric over at most `limit` stretches of neighbouring dispatches. Several ranks have none.
    pub fn across(
        &self,
        row: &Row,
        channel: Option<u32>,
        normalization: Normalization,
        limit: usize,
    ) -> Result<Vec<Stretch<'_>>> {
        match &self.data {
            Data::Dispatches(workload, selected) => {
                workload.across(selected, row, channel, normalization, limit)
            }
            Data::Job(_) => Ok(Vec::new()),
        }
    }

    /// A metric's value and its inputs. Over several ranks it has no inputs, as those take another read of them all.
    pub fn explain(
        &self,
        row: &Row,
        channel: Option<u32>,
        normalization: Normalization,
    ) -> Result<(Vec<MetricValues>, Vec<InputValue>)> {
        let Data::Dispatches(workload, selected) = &self.data else {
            let mut values = self.metrics(slice::from_ref(row), normalization, false)?;
            values.retain(|metric| metric.row.channel == channel);
            return Ok((values, Vec::new()));
        };
        let values = self.across(row, channel, normalization, 1)?.remove(0).values;
        let inputs = workload.inputs(selected, normalization, &values.row)?;
        Ok((vec![values], inputs))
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

fn blame(workload: &Workload, selection: &Selection, together: SelectError) -> Refusal {
    let (all, none) = (selection.clone(), Selection::default);
    let alone = [
        (Filter::Kernel, Selection { kernels: all.kernels, ..none() }),
        (Filter::Dispatch, Selection { dispatches: all.dispatches, ..none() }),
        (Filter::Iteration, Selection { iterations: all.iterations, ..none() }),
        (Filter::Gpu, Selection { gpus: all.gpus, ..none() }),
    ];
    let fault = alone
        .into_iter()
        .find_map(|(filter, alone)| Some((Some(filter), workload.select(&alone).err()?)));
    let (filter, error) = fault.unwrap_or((None, together));
    Refusal { filter, error: error.into() }
}
