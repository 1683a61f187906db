//! Metrics in the chosen unit of time.

use gfxprof_report::TimeUnit;

use super::values::PERCENT_OF_PEAK;
use crate::MetricRow;

impl MetricRow {
    fn is_time(&self) -> bool {
        self.unit == TimeUnit::default().symbol
    }

    pub(super) fn unit_in(&self, time: TimeUnit) -> &str {
        if self.is_time() { time.symbol } else { &self.unit }
    }

    /// A value of the row, in the unit that [`Self::unit_in`] names.
    pub(super) fn value_in(&self, time: TimeUnit, column: &str, value: f64) -> f64 {
        if self.is_time() && column != PERCENT_OF_PEAK { time.convert(value) } else { value }
    }

    /// Narrow enough for a table: `Instr/wave`.
    pub(super) fn short_unit_in(&self, time: TimeUnit) -> String {
        match self.unit_in(time) {
            "Percent" => "%".into(),
            unit => unit
                .replace(" per ", "/")
                .replace("Instructions", "Instr")
                .replace("Operations", "Ops"),
        }
    }
}
