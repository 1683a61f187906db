//! From compiled metrics and totals to the rows of the report.

use std::sync::{Arc, LazyLock};

use gfxprof_metrics::eval::{CompiledMetric, Compiler, Scalar, Totals};
use gfxprof_metrics::family::BlockRoles;
use gfxprof_metrics::{Normalization, Reason, Row};

use super::{Mark, MetricRow, MetricValues};

static PEAK_COLUMNS: LazyLock<[Arc<str>; 2]> =
    LazyLock::new(|| ["Peak".into(), "Pct of Peak".into()]);

/// Rounding alone must not make a value impossible.
const ROUNDING: f64 = 1e-9;

#[derive(Clone, Debug)]
pub(crate) struct CompiledRow {
    pub row: Arc<MetricRow>,
    pub compiled: CompiledMetric,
}

/// The rows that a request asks for.
#[derive(Clone, Debug)]
pub(crate) struct ReportRows {
    pub compiled: Vec<CompiledRow>,
    pub only_computed: bool,
    pub roles: BlockRoles,
}

impl ReportRows {
    pub fn values(&self, totals: &Totals, dispatches: usize) -> Vec<MetricValues> {
        self.build(|row| row.values(totals, dispatches))
    }

    pub fn build(&self, values: impl FnMut(&CompiledRow) -> MetricValues) -> Vec<MetricValues> {
        // The memory chart only repeats other blocks' rows.
        let is_news =
            |row: &MetricValues| row.main().is_ok() && row.row.block != self.roles.memory_chart;
        self.compiled.iter().map(values).filter(|row| !self.only_computed || is_news(row)).collect()
    }
}

pub(super) fn compile(
    compiler: &mut Compiler,
    rows: &[Row],
    normalization: Normalization,
) -> Vec<CompiledRow> {
    let mut compiled_rows = Vec::new();
    for row in rows {
        let channels: Vec<Option<u32>> = if row.per_channel {
            (0..compiler.l2_channels()).map(Some).collect()
        } else {
            vec![None]
        };
        compiled_rows.extend(
            channels.into_iter().map(|channel| compile_one(compiler, row, channel, normalization)),
        );
    }
    compiled_rows
}

pub(super) fn compile_one(
    compiler: &mut Compiler,
    row: &Row,
    channel: Option<u32>,
    normalization: Normalization,
) -> CompiledRow {
    let Row { block, table, position, metric, .. } = row;
    let compiled = compiler.add(metric, channel);
    let row = MetricRow {
        metric: metric.clone(),
        id: channel.map_or_else(|| metric.id.clone(), |channel| format!("{}.{channel}", metric.id)),
        name: channel.map_or_else(|| metric.name.clone(), |channel| channel.to_string()),
        unit: metric.unit.under(normalization),
        block: *block,
        table: *table,
        table_number: format!("{block}.{table}"),
        position: *position,
        channel,
        passes: compiled.passes.clone(),
    };
    CompiledRow { row: Arc::new(row), compiled }
}

impl CompiledRow {
    /// All that the row takes from totals: its cells, its peak, its raw value and its spread.
    pub fn scalars(&self) -> impl Iterator<Item = &Scalar> {
        let CompiledMetric { cells, peak, unclamped, spread, .. } = &self.compiled;
        cells.iter().chain(peak).chain(unclamped).chain(spread)
    }

    pub fn covered(&self, totals: &Totals, dispatches: usize) -> usize {
        let main = &self.compiled.cells[0];
        main.covered(totals).unwrap_or_else(|| main.value(totals).map_or(0, |_| dispatches))
    }

    pub fn values(&self, totals: &Totals, dispatches: usize) -> MetricValues {
        let numbers = self.scalars().map(|scalar| scalar.value(totals));
        self.assemble(numbers, self.covered(totals, dispatches), dispatches)
    }

    /// `numbers` are the values of [`Self::scalars`].
    pub fn assemble(
        &self,
        mut numbers: impl Iterator<Item = Result<f64, Reason>>,
        covered: usize,
        dispatches: usize,
    ) -> MetricValues {
        let (metric, compiled) = (&self.row.metric, &self.compiled);
        let mut values =
            Vec::with_capacity(metric.cells.len() + 2 * usize::from(compiled.peak.is_some()));
        values.extend(metric.cells.iter().map(|cell| cell.column.clone()).zip(&mut numbers));
        let main = values[0].1.clone();
        let [peak, raw, spread] = [&compiled.peak, &compiled.unclamped, &compiled.spread]
            .map(|scalar| scalar.as_ref().and_then(|_| numbers.next()));

        let known = || values.iter().filter_map(|(_, value)| value.as_ref().ok().copied());
        let bound = peak
            .clone()
            .and_then(Result::ok)
            .filter(|&peak| peak > 0.0)
            .or(metric.unit.is_percent().then_some(100.0));
        let is_above = |value: &f64| bound.is_some_and(|bound| *value > bound * (1.0 + ROUNDING));
        let differs = |raw: &Option<f64>| match (raw, &main) {
            (Some(raw), Ok(main)) => (raw - main).abs() > ROUNDING * main.abs(),
            (raw, _) => raw.is_some(),
        };
        let marks = [
            (compiled.cross_pass && main.is_ok()).then_some(Mark::CrossPass),
            raw.map(Result::ok).filter(differs).map(|raw| Mark::Clamped { raw }),
            match known().filter(is_above).reduce(f64::max) {
                Some(_) if main.as_ref().is_ok_and(is_above) => Some(Mark::AbovePeak),
                most => most.map(|most| Mark::DispatchAbovePeak { most }),
            },
            known().any(|value| value < 0.0).then_some(Mark::Negative),
            (main.is_ok() && covered < dispatches).then_some(Mark::Partial),
        ];

        if let Some(peak) = peak {
            let percent = main.and_then(|main| {
                peak.clone().and_then(|peak| {
                    if peak == 0.0 { Err(Reason::ZeroDenominator) } else { Ok(100.0 * main / peak) }
                })
            });
            values.extend(PEAK_COLUMNS.iter().cloned().zip([peak, percent]));
        }
        MetricValues {
            row: self.row.clone(),
            values,
            marks: marks.into_iter().flatten().collect(),
            covered,
            spread: if covered > 1 { spread.and_then(Result::ok) } else { None },
        }
    }
}
