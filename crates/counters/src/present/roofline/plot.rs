//! The points and ceilings that a choice leaves, whatever draws them.

use crate::{Analysis, Ceiling, DataType, KernelRoofline, Level, Origin, Point};

/// Each has a sign of its own in the text plot.
pub(super) const PLOTTED_KERNELS: usize = 10;

/// Which part of the roofline to draw.
#[derive(Clone, Debug, Default)]
pub struct RooflineChoice {
    /// By default all floating-point work, and for a kernel without any its integer work.
    pub data_type: Option<DataType>,
    /// By default all.
    pub levels: Vec<Level>,
}

/// A kernel's points of one data type.
pub(super) struct Series<'a> {
    pub kernel: &'a KernelRoofline,
    pub name: &'a str,
    pub points: Vec<Point>,
}

impl Series<'_> {
    pub fn why_left_out(&self) -> String {
        self.kernel
            .left_out
            .clone()
            .unwrap_or_else(|| "it has no work of this type at these levels".into())
    }
}

pub(super) struct Plot<'a> {
    pub series: Vec<Series<'a>>,
    pub bandwidths: Vec<&'a Ceiling>,
    pub rates: Vec<&'a Ceiling>,
}

impl<'a> Plot<'a> {
    pub fn new(analysis: &'a Analysis, choice: &RooflineChoice, kernels: usize) -> Self {
        let roofline = &analysis.diagnosis.roofline;
        let shows = |level: Level| choice.levels.is_empty() || choice.levels.contains(&level);
        let series = |kernel: &'a KernelRoofline| {
            let data_type = choice.data_type.or(kernel.points.first().map(|point| point.data_type));
            let points = kernel
                .points
                .iter()
                .filter(|point| Some(point.data_type) == data_type && shows(point.level));
            Series {
                kernel,
                name: &analysis.workload.kernels[kernel.rank].short,
                points: points.copied().collect(),
            }
        };
        let series: Vec<Series> = roofline.kernels.iter().take(kernels).map(series).collect();
        let is_used = |ceiling: &&Ceiling| match (choice.data_type, ceiling.data_type) {
            (_, None) => false,
            (Some(chosen), Some(own)) => chosen.includes(own),
            (None, _) => series
                .iter()
                .any(|series| series.kernel.main_ceiling.as_ref() == Some(&ceiling.name)),
        };
        let rates = roofline.ceilings.iter().filter(is_used).collect();
        Self {
            bandwidths: roofline
                .ceilings
                .iter()
                .filter(|ceiling| ceiling.level.is_some_and(shows))
                .collect(),
            rates,
            series,
        }
    }

    pub fn points(&self) -> impl Iterator<Item = &Point> + Clone {
        self.series.iter().flat_map(|series| &series.points)
    }

    pub fn top_rate(&self) -> Option<f64> {
        self.rates.iter().map(|ceiling| ceiling.value).reduce(f64::max)
    }

    /// Whole decades of intensity and of rate that hold every point and every ridge; `None` with nothing to draw.
    pub fn decades(&self) -> Option<[(i32, i32); 2]> {
        self.points().next()?;
        let ridges = self
            .rates
            .iter()
            .flat_map(|rate| self.bandwidths.iter().map(|bandwidth| rate.value / bandwidth.value));
        let range = |values: Vec<f64>| {
            let logs = values.iter().map(|value| value.log10());
            let (low, high) =
                (logs.clone().fold(f64::MAX, f64::min), logs.fold(f64::MIN, f64::max));
            ((low - 0.1).floor() as i32, (high + 0.1).ceil() as i32)
        };
        let intensities = self.points().map(|point| point.intensity).chain(ridges).collect();
        Some([
            range(intensities),
            range(
                self.points()
                    .map(|point| point.rate)
                    .chain(self.rates.iter().map(|ceiling| ceiling.value))
                    .collect(),
            ),
        ])
    }

    /// The least of the ceilings above a kernel's points, and the kernel's percent of it.
    pub fn nearest_ceiling(&self, series: &Series) -> Option<(&'a Ceiling, f64)> {
        let rate = series.points.first()?.rate;
        let by_level = series.points.iter().filter_map(|point| {
            let bandwidth =
                self.bandwidths.iter().find(|ceiling| ceiling.level == Some(point.level))?;
            Some((*bandwidth, bandwidth.value * point.intensity))
        });
        let own = self
            .rates
            .iter()
            .find(|ceiling| series.kernel.main_ceiling.as_ref() == Some(&ceiling.name));
        let by_rate = own
            .or(self.rates.iter().max_by(|left, right| left.value.total_cmp(&right.value)))
            .map(|ceiling| (*ceiling, ceiling.value));
        by_level
            .chain(by_rate)
            .min_by(|left, right| left.1.total_cmp(&right.1))
            .map(|(ceiling, attainable)| (ceiling, 100.0 * rate / attainable))
    }
}

impl Ceiling {
    pub(crate) fn unit(&self) -> &'static str {
        if self.level.is_some() { "GB/s" } else { "GOP/s" }
    }

    pub(crate) fn origin_label(&self) -> &'static str {
        if self.origin == Origin::Measured { "measured" } else { "data sheet" }
    }
}
