//! Mergeable totals of every quotient of a program.

use serde::{Deserialize, Serialize};

use super::graph::Extras;
use super::quantiles::Quantiles;
use super::{BLOCK_ROWS, Column};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Totals {
    quotients: Vec<Total>,
    has_durations: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Total {
    /// Dispatches that have both the numerator and the denominator.
    #[serde(with = "super::bits")]
    covered: f64,
    /// Those whose denominator is not zero. Only they count, which keeps the ratio of sums between Min and Max.
    #[serde(with = "super::bits")]
    count: f64,
    #[serde(with = "super::bits")]
    numerator: f64,
    #[serde(with = "super::bits")]
    denominator: f64,
    #[serde(with = "super::bits")]
    min: f64,
    #[serde(with = "super::bits")]
    max: f64,
    moments: Option<Moments>,
    quantiles: Option<Box<Quantiles>>,
}

/// The count, the mean and the sum of squared distances from it.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Moments {
    #[serde(with = "super::bits")]
    count: f64,
    #[serde(with = "super::bits")]
    mean: f64,
    #[serde(with = "super::bits")]
    squares: f64,
}

impl Moments {
    fn of(values: &Column) -> Self {
        let known = || values.iter().filter(|value| !value.is_nan());
        let count = known().count() as f64;
        let mean = known().sum::<f64>() / count;
        Self { count, mean, squares: known().map(|value| (value - mean) * (value - mean)).sum() }
    }

    fn merge(&mut self, other: Self) {
        if other.count > 0.0 {
            let (count, shift) = (self.count + other.count, other.mean - self.mean);
            self.squares += other.squares + shift * shift * self.count * other.count / count;
            self.mean += shift * other.count / count;
            self.count = count;
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Statistic {
    RatioOfSums,
    Sum,
    Min,
    Max,
    Deviation,
    Quantile(f64),
}

const LANES: usize = 4;

const EMPTY: Total = Total {
    covered: 0.0,
    count: 0.0,
    numerator: 0.0,
    denominator: 0.0,
    min: f64::INFINITY,
    max: f64::NEG_INFINITY,
    moments: None,
    quantiles: None,
};

impl Totals {
    pub(super) fn new(extras: &[Extras], dispatches: usize) -> Self {
        let empty = |extras: &Extras| Total {
            moments: extras.deviation.then(Moments::default),
            quantiles: extras.quantiles.then(|| Box::new(Quantiles::for_size(dispatches))),
            ..EMPTY
        };
        Self { quotients: extras.iter().map(empty).collect(), has_durations: false }
    }

    /// For totals without extras.
    pub(super) fn clear(&mut self) {
        self.quotients.fill_with(|| EMPTY);
    }

    #[inline(always)]
    pub(super) fn add(
        &mut self,
        quotient: usize,
        numerator: &Column,
        denominator: Option<&Column>,
    ) {
        let total = &mut self.quotients[quotient];
        let mut values = [0.0; BLOCK_ROWS];
        let values = match denominator {
            Some(denominator) => {
                for row in 0..BLOCK_ROWS {
                    values[row] = if denominator[row] == 0.0 {
                        f64::NAN
                    } else {
                        numerator[row] / denominator[row]
                    };
                }
                total.covered += lane_sum(|row| {
                    if numerator[row].is_nan() | denominator[row].is_nan() { 0.0 } else { 1.0 }
                });
                total.denominator +=
                    lane_sum(|row| if values[row].is_nan() { 0.0 } else { denominator[row] });
                &values
            }
            None => numerator,
        };
        let count = lane_sum(|row| if values[row].is_nan() { 0.0 } else { 1.0 });
        if denominator.is_none() {
            total.covered += count;
            total.denominator += count;
        }
        if count == 0.0 {
            return;
        }
        total.count += count;
        total.numerator += lane_sum(|row| if values[row].is_nan() { 0.0 } else { numerator[row] });
        total.min = lane_fold(
            total.min,
            |row| values[row],
            |min, value| if value < min { value } else { min },
        );
        total.max = lane_fold(
            total.max,
            |row| values[row],
            |max, value| if value > max { value } else { max },
        );
        if let Some(moments) = &mut total.moments {
            moments.merge(Moments::of(values));
        }
        if let Some(quantiles) = &mut total.quantiles {
            quantiles.add(values);
        }
    }

    /// One dispatch, toward the sums only.
    #[inline(always)]
    pub(super) fn add_one(&mut self, quotient: usize, numerator: f64, denominator: f64) {
        let total = &mut self.quotients[quotient];
        if !numerator.is_nan() && !denominator.is_nan() {
            total.covered += 1.0;
            if denominator != 0.0 {
                total.count += 1.0;
                total.numerator += numerator;
                total.denominator += denominator;
                (total.min, total.max) = (f64::NEG_INFINITY, f64::INFINITY);
            }
        }
    }

    /// After a single [`Self::add_one`], the one value is both extremes.
    pub(super) fn settle_single(&mut self) {
        for total in self.quotients.iter_mut().filter(|total| total.count > 0.0) {
            let value = total.numerator / total.denominator;
            if !value.is_nan() {
                (total.min, total.max) = (value, value);
            }
        }
    }

    pub(super) fn saw_durations(&mut self, seen: bool) {
        self.has_durations |= seen;
    }

    /// Adds the totals of other dispatches, made by the same program.
    pub fn merge(&mut self, other: &Self) {
        self.has_durations |= other.has_durations;
        for (own, other) in self.quotients.iter_mut().zip(&other.quotients) {
            own.covered += other.covered;
            own.count += other.count;
            own.numerator += other.numerator;
            own.denominator += other.denominator;
            own.min = own.min.min(other.min);
            own.max = own.max.max(other.max);
            if let (Some(own), Some(other)) = (&mut own.moments, other.moments) {
                own.merge(other);
            }
            if let (Some(own), Some(other)) = (&mut own.quantiles, &other.quantiles) {
                own.merge(other);
            }
        }
    }

    /// Readies the quantiles for reading.
    pub fn seal(&mut self) {
        self.quotients
            .iter_mut()
            .filter_map(|total| total.quantiles.as_mut())
            .for_each(|quantiles| quantiles.sort());
    }

    pub(super) fn has_durations(&self) -> bool {
        self.has_durations
    }

    pub(super) fn covered(&self, quotient: usize) -> usize {
        self.quotients[quotient].covered as usize
    }

    pub(super) fn statistic(&self, quotient: usize, statistic: Statistic) -> Option<f64> {
        let total = Some(&self.quotients[quotient]).filter(|total| total.count > 0.0)?;
        // Rounding, or a sketch's bucket, must not put a value outside the range it came from.
        let within_range = |value: f64| value.clamp(total.min, total.max);
        Some(match statistic {
            Statistic::RatioOfSums => within_range(total.numerator / total.denominator),
            Statistic::Sum => total.numerator,
            Statistic::Min => total.min,
            Statistic::Max => total.max,
            Statistic::Deviation if total.min == total.max => 0.0,
            Statistic::Deviation => (total.moments?.squares / (total.count - 1.0)).sqrt(),
            Statistic::Quantile(at) => {
                within_range(total.quantiles.as_ref()?.quantile(at, total.count as usize))
            }
        })
    }
}

#[inline(always)]
fn lane_sum(value: impl Fn(usize) -> f64) -> f64 {
    lane_fold(0.0, value, |sum, value| sum + value)
}

/// Folds a block in independent lanes, which is what lets the compiler vectorise floats.
#[inline(always)]
fn lane_fold(start: f64, value: impl Fn(usize) -> f64, fold: impl Fn(f64, f64) -> f64) -> f64 {
    let mut lanes = [start; 2 * LANES];
    for first in (0..BLOCK_ROWS).step_by(2 * LANES) {
        for (lane, slot) in lanes.iter_mut().enumerate() {
            *slot = fold(*slot, value(first + lane));
        }
    }
    let half: [f64; LANES] = std::array::from_fn(|lane| fold(lanes[lane], lanes[lane + LANES]));
    fold(fold(half[0], half[2]), fold(half[1], half[3]))
}
