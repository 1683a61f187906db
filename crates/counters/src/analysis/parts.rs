//! Parts of an analysis on their own, for a front end that shows one at a time.

use std::sync::Arc;

use gfxprof_base::Progress;
use gfxprof_metrics::eval::{Compiler, Totals};
use gfxprof_metrics::formula::parse;
use gfxprof_metrics::{Cell, Metric, Normalization, Row};

use super::{MetricValues, rows};
use crate::gpu::GpuKind;
use crate::{Result, Workload};

/// Neighbouring dispatches of a selection, and a metric over them.
#[derive(Clone, Debug)]
pub struct Stretch<'a> {
    /// Indexes for [`Workload::dispatch`].
    pub dispatches: &'a [u32],
    pub values: MetricValues,
}

/// A launch's duration as a metric, which every workload has whatever its catalogue.
pub fn duration_row() -> Row {
    let parsed = |text: &str| parse(text).expect("the formula parses");
    let cells = [("Avg", "AVG($duration)"), ("Min", "MIN($duration)"), ("Max", "MAX($duration)")];
    let metric = Metric {
        id: "duration".into(),
        name: "Launch time".into(),
        unit: gfxprof_metrics::Unit::nanoseconds(),
        about: "The time from a dispatch's start to its end on the GPU.".into(),
        formula: parsed("$duration"),
        cells: cells
            .map(|(column, text)| Cell { column: column.into(), formula: parsed(text) })
            .into(),
        ..Metric::raw_counter("")
    };
    Row { block: 0, table: 1, position: 0, per_channel: false, metric: Arc::new(metric) }
}

impl Workload {
    /// The metrics that [`Self::analyze`] gives, without kernels or diagnosis. `selected` comes from [`Self::select`].
    pub fn metrics(
        &self,
        selected: &[u32],
        rows: &[Row],
        normalization: Normalization,
        spread: bool,
    ) -> Result<Vec<MetricValues>> {
        let gpu = self.main_gpu(selected);
        let GpuKind { machine, catalogue, .. } = &self.gpus[gpu];
        let facts = |name: &str| machine.fact(name);
        let mut compiler =
            Compiler::new(catalogue, &facts, normalization, &self.available).with_spread(spread);
        let rows = rows::compile(&mut compiler, rows, normalization);
        let totals = self
            .evaluate(&compiler.finish(), &self.on_gpu(gpu, selected), &Progress::default())?
            .totals;
        Ok(rows.iter().map(|row| row.values(&totals, selected.len())).collect())
    }

    /// One metric over at most `limit` stretches of the selection.
    pub fn across<'a>(
        &self,
        selected: &'a [u32],
        row: &Row,
        channel: Option<u32>,
        normalization: Normalization,
        limit: usize,
    ) -> Result<Vec<Stretch<'a>>> {
        let gpu = self.main_gpu(selected);
        let GpuKind { machine, catalogue, .. } = &self.gpus[gpu];
        let facts = |name: &str| machine.fact(name);
        let mut compiler = Compiler::new(catalogue, &facts, normalization, &self.available);
        let row = rows::compile_one(&mut compiler, row, channel, normalization);
        let parts: Vec<&[u32]> =
            selected.chunks(selected.len().div_ceil(limit.max(1)).max(1)).collect();
        let measured = Vec::from_iter(parts.iter().map(|part| self.on_gpu(gpu, part)));
        let measured = Vec::from_iter(measured.iter().map(AsRef::as_ref));
        let read = |part: usize, totals: &Totals| Stretch {
            dispatches: parts[part],
            values: row.values(totals, parts[part].len()),
        };
        let mut stretches = Vec::new();
        self.evaluate_groups(
            &compiler.finish(),
            &measured,
            &Progress::default(),
            read,
            |stretch| {
                stretches.push(stretch);
                Ok(())
            },
        )?;
        Ok(stretches)
    }
}
