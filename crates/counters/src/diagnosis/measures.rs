//! The few dozen numbers that a diagnosis needs of every kernel. They are summed by kernel in the same read as the report.

use std::sync::Arc;

use gfxprof_metrics::eval::{CompiledMetric, Compiler, Totals};
use gfxprof_metrics::{Metric, Reason};

/// One metric for each measure of the architecture's family; none if it has no built-in metrics.
pub(crate) fn metrics_for(arch: &str, l2_channels: u32) -> Vec<Arc<Metric>> {
    Metric::measures(arch, l2_channels)
}

/// The measures, compiled.
pub(crate) struct Gauges(Vec<CompiledMetric>);

impl Gauges {
    /// Call this before adding anything else to the compiler.
    pub fn compile(compiler: &mut Compiler, metrics: &[Arc<Metric>]) -> Self {
        let gauges = Self(metrics.iter().map(|metric| compiler.add(metric, None)).collect());
        compiler.group_so_far();
        gauges
    }

    pub fn read(&self, totals: &Totals) -> Measures {
        Measures(self.0.iter().map(|gauge| gauge.cells[0].value(totals)).collect())
    }
}

/// One kernel's measures.
pub(crate) struct Measures(Vec<Result<f64, Reason>>);

impl Measures {
    /// Of a measure given twice, the last counts.
    #[cfg(test)]
    pub fn given(count: usize, values: impl Iterator<Item = (usize, f64)>) -> Self {
        let mut all = vec![Err(Reason::NotCollected(Default::default())); count];
        values.for_each(|(measure, value)| all[measure] = Ok(value));
        Self(all)
    }

    /// `measure` is a `Measure`, or a `MeasureRef` of the same family.
    pub fn of(&self, measure: impl Into<usize>) -> Result<f64, Reason> {
        self.0.get(measure.into()).cloned().unwrap_or(Err(Reason::NotMeasurable))
    }

    pub fn get(&self, measure: impl Into<usize>) -> Option<f64> {
        self.0.get(measure.into())?.as_ref().ok().copied()
    }
}
