//! The mergeable statistics of one series of values.

use serde::{Deserialize, Serialize};

use super::graph::Extras;
use super::totals::Statistic;
use super::{BLOCK_ROWS, Totals};

/// Each statistic is `None` while there are no values.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Distribution(Totals);

impl Default for Distribution {
    fn default() -> Self {
        Self::of(&[])
    }
}

impl Distribution {
    /// NaNs are left out.
    pub fn of(values: &[f64]) -> Self {
        let mut totals = Totals::new(&[Extras { deviation: true, quantiles: true }], values.len());
        for block in values.chunks(BLOCK_ROWS) {
            let mut column = [f64::NAN; BLOCK_ROWS];
            column[..block.len()].copy_from_slice(block);
            totals.add(0, &column, None);
        }
        Self(totals)
    }

    pub fn merge(&mut self, other: &Self) {
        self.0.merge(&other.0);
    }

    pub fn sum(&self) -> Option<f64> {
        self.0.statistic(0, Statistic::Sum)
    }

    pub fn mean(&self) -> Option<f64> {
        self.0.statistic(0, Statistic::RatioOfSums)
    }

    pub fn min(&self) -> Option<f64> {
        self.0.statistic(0, Statistic::Min)
    }

    pub fn max(&self) -> Option<f64> {
        self.0.statistic(0, Statistic::Max)
    }

    /// It takes two values.
    pub fn deviation(&self) -> Option<f64> {
        self.0.statistic(0, Statistic::Deviation).filter(|_| self.0.covered(0) > 1)
    }

    pub fn median(&self) -> Option<f64> {
        let mut sorted = self.0.clone();
        sorted.seal();
        sorted.statistic(0, Statistic::Quantile(0.5))
    }
}
