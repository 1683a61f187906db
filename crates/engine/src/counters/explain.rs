//! Where a metric's value comes from.

use gfxprof_counters::job::RankStats;
use gfxprof_counters::present::Explanation;
use gfxprof_counters::{Analysis, InputValue, Request, Result, Workload};
use gfxprof_metrics::{Normalization, Row};
use gfxprof_model::Selection;

use super::input::{Input, Loaded};
use crate::Driver;

/// The metrics of one id, number or name, with their values and inputs in a selection.
pub struct ExplainedMetrics {
    pub analysis: Analysis,
    rows: Vec<Row>,
    /// By row. Of a per-channel metric, the first channel's.
    inputs: Vec<Vec<InputValue>>,
}

impl ExplainedMetrics {
    pub fn report(&self) -> Explanation<'_> {
        let Analysis { workload, metrics, .. } = &self.analysis;
        Explanation::new(&workload.catalogue, &self.rows)
            .with_values(workload, metrics, &self.inputs)
            .of(&self.analysis)
    }
}

/// `None` for a task that only had to do its share of a job.
pub fn explain(
    mut input: Input,
    metric: &str,
    selection: Selection,
    normalization: Normalization,
    driver: &Driver,
) -> Result<Option<ExplainedMetrics>> {
    let ids = |rows: &[Row]| Vec::from_iter(rows.iter().map(|row| row.metric.id.clone()));
    let blocks = ids(&input.look_up(|catalogue| catalogue.find(metric))?);
    let mut request = Request { selection, blocks, normalization, ..Request::default() };
    let loaded = input.load(&request.blocks, |_| (), driver)?;
    let Some(mut analysis) = loaded.analyze(&request, driver)? else { return Ok(None) };
    // The selection may have run on another GPU, where a number stands for another metric.
    let rows = analysis.workload.catalogue.find(metric)?;
    if ids(&rows) != request.blocks {
        request.blocks = ids(&rows);
        let Some(again) = loaded.analyze(&request, driver)? else { return Ok(None) };
        analysis = again;
    }

    let inputs_of = |workload: &Workload, selected: &[u32]| {
        let of_row = |row: &Row| {
            let values =
                analysis.metrics.iter().find(|values| values.row.metric.id == row.metric.id);
            values.map_or(Ok(Vec::new()), |values| {
                workload.inputs(selected, normalization, &values.row)
            })
        };
        rows.iter().map(of_row).collect::<Result<Vec<_>>>()
    };
    let mut inputs = Vec::new();
    match &loaded {
        Loaded::Workload(workload) => {
            inputs = inputs_of(workload, &workload.select(&analysis.selection)?)?
        }
        Loaded::Job(job) => {
            let work = |rank: &RankStats, workload: &Workload, selected: &[u32]| {
                if rank.in_metrics { inputs_of(workload, selected) } else { Ok(Vec::new()) }
            };
            driver.revisit(job, &analysis, &request.blocks, work, |more| add(&mut inputs, more))?;
        }
    }
    Ok(Some(ExplainedMetrics { analysis, rows, inputs }))
}

/// Adds one rank's inputs to those of the ranks before it, which are alike and so have the same ones.
fn add(sums: &mut Vec<Vec<InputValue>>, more: Vec<Vec<InputValue>>) {
    if sums.is_empty() {
        *sums = more;
        return;
    }
    for (sum, more) in sums.iter_mut().flatten().zip(more.into_iter().flatten()) {
        if let (false, Ok(more)) = (sum.is_fact, more.total) {
            sum.total = Ok(sum.total.as_ref().map_or(more, |total| total + more));
        }
    }
}
