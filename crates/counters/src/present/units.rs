//! Metrics in the chosen unit of time.

use gfxprof_report::TimeUnit;

use super::values::PERCENT_OF_PEAK;
use crate::MetricRow;

impl MetricRow {
    fn is_time(&self) -> bool {
        self.metric.unit.is_duration()
    }

    pub(super) fn unit_in(&self, time: TimeUnit) -> &str {
        if self.is_time() { time.symbol } else { self.unit.as_str() }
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
