//! The report on one run, or the comparison of several.

use std::path::{Path, PathBuf};

use gfxprof_counters::present::AnalysisReport;
use gfxprof_counters::{Analysis, Error, Request, Result, Source};
use gfxprof_metrics::Reason;

use super::input::{Inputs, Loaded};
use super::options::{Coverage, ReportOptions};
use super::parquet;
use crate::Driver;

pub struct CounterReport {
    pub report: AnalysisReport,
    /// What the first run was made from, and the selectors that it was read for.
    first: (Loaded, Vec<String>),
}

impl CounterReport {
    /// Writes every selected dispatch of the first run with its metrics, in a folder for each rank. Returns the files.
    pub fn write_parquet(&self, folder: &Path, driver: &Driver) -> Result<Vec<PathBuf>> {
        parquet::write(folder, &self.report.runs[0], &self.first.0, &self.first.1, driver)
    }
}

/// `None` for a task that only had to do its share of a job.
pub fn report(
    mut inputs: Inputs,
    options: &ReportOptions,
    driver: &Driver,
) -> Result<Option<CounterReport>> {
    let coverage = options.coverage(inputs.distinct[0].catalogue());
    if coverage != Coverage::Overview {
        return report_on(&mut inputs, &coverage, options, driver);
    }
    if inputs.distinct.iter().any(|input| input.has(&coverage.blocks(input.catalogue())[0])) {
        let overview = report_on(&mut inputs, &coverage, options, driver)?;
        if overview.as_ref().is_none_or(|made| !made.report.runs.iter().all(is_mostly_uncollected))
        {
            return Ok(overview);
        }
    }
    report_on(&mut inputs, &Coverage::Computable, options, driver)
}

fn report_on(
    inputs: &mut Inputs,
    coverage: &Coverage,
    options: &ReportOptions,
    driver: &Driver,
) -> Result<Option<CounterReport>> {
    let per_kernel = options.kernels_apart();
    let prepare = |source: &mut Source| {
        if per_kernel > 0 {
            source.expect_per_kernel();
        }
    };
    let mut loaded = Vec::new();
    for place in 0..inputs.distinct.len() {
        let blocks = inputs.own_blocks(place, &coverage.blocks(inputs.distinct[place].catalogue()));
        loaded.push((inputs.distinct[place].load(&blocks, prepare, driver)?, blocks));
    }
    let (mut runs, is_comparison) = (Vec::new(), inputs.runs.len() > 1);
    for (place, selection) in &inputs.runs {
        let (input, blocks) = &loaded[*place];
        let request = Request {
            selection: selection.clone(),
            blocks: blocks.clone(),
            normalization: options.normalization,
            per_kernel,
            spread: is_comparison,
            only_computed: *coverage == Coverage::Computable,
            listed: options.listed_dispatches(),
        };
        runs.extend(input.analyze(&request, driver).map_err(|cause| match input {
            Loaded::Workload(workload) if is_comparison => {
                Error::OfInput { path: workload.path.clone(), cause: cause.into() }
            }
            _ => cause,
        })?);
    }
    // A task does its share of every job before it stops.
    if runs.len() < inputs.runs.len() {
        return Ok(None);
    }
    let mut contents = options.contents(coverage, &runs[0].workload.catalogue);
    if options.per_kernel && runs.iter().any(|run| run.kernels.len() > per_kernel) {
        let effect = format!("the metrics of more than {per_kernel} kernels");
        contents.hints.push(("--max-stat-num N".into(), effect));
    }
    Ok(Some(CounterReport {
        report: AnalysisReport { runs, contents },
        first: loaded.swap_remove(0),
    }))
}

fn is_mostly_uncollected(analysis: &Analysis) -> bool {
    let uncollected = analysis
        .metrics
        .iter()
        .filter(|metric| matches!(metric.main(), Err(Reason::NotCollected(_))));
    3 * uncollected.count() >= 2 * analysis.metrics.len()
}
