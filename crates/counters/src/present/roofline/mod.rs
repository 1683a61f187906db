//! The roofline of one data type: as a plot in text or SVG, and as tables.

mod json;
mod svg;
mod text;

use gfxprof_report::{Cell, Item, Section, Table};
pub use json::roofline_json;
pub use svg::roofline_svg;

use super::Contents;
use crate::Analysis;
use crate::{Ceiling, DataType, KernelRoofline, Level, Origin, Point};

/// Each has a sign of its own in the text plot.
const PLOTTED_KERNELS: usize = 10;

/// Which part of the roofline to draw.
#[derive(Clone, Debug, Default)]
pub struct RooflineChoice {
    /// By default all floating-point work, and for a kernel without any its integer work.
    pub data_type: Option<DataType>,
    /// By default all.
    pub levels: Vec<Level>,
}

/// A kernel's points of one data type.
struct Series<'a> {
    kernel: &'a KernelRoofline,
    name: &'a str,
    points: Vec<Point>,
}

impl Series<'_> {
    fn why_left_out(&self) -> String {
        self.kernel
            .left_out
            .clone()
            .unwrap_or_else(|| "it has no work of this type at these levels".into())
    }
}

struct Plot<'a> {
    series: Vec<Series<'a>>,
    bandwidths: Vec<&'a Ceiling>,
    rates: Vec<&'a Ceiling>,
}

impl<'a> Plot<'a> {
    fn new(analysis: &'a Analysis, choice: &RooflineChoice, kernels: usize) -> Self {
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

    fn points(&self) -> impl Iterator<Item = &Point> + Clone {
        self.series.iter().flat_map(|series| &series.points)
    }

    fn top_rate(&self) -> Option<f64> {
        self.rates.iter().map(|ceiling| ceiling.value).reduce(f64::max)
    }

    /// Whole decades of intensity and of rate that hold every point and every ridge; `None` with nothing to draw.
    fn decades(&self) -> Option<[(i32, i32); 2]> {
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
    fn nearest_ceiling(&self, series: &Series) -> Option<(&'a Ceiling, f64)> {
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
    pub(super) fn unit(&self) -> &'static str {
        if self.level.is_some() { "GB/s" } else { "GOP/s" }
    }

    pub(super) fn origin_label(&self) -> &'static str {
        if self.origin == Origin::Measured { "measured" } else { "data sheet" }
    }
}

pub(super) fn section(
    analysis: &Analysis,
    choice: &RooflineChoice,
    contents: &Contents,
) -> Section {
    let plot = Plot::new(analysis, choice, contents.kernels.max(PLOTTED_KERNELS));
    let levels: Vec<Level> = Level::ALL
        .into_iter()
        .filter(|&level| plot.points().any(|point| point.level == level))
        .collect();
    let row = |series: &Series| {
        let mut row = vec![Cell::Id(series.kernel.rank as u64), Cell::text(series.name)];
        let Some(first) = series.points.first() else {
            let reason = series.why_left_out();
            row.extend([Cell::Inapplicable, Cell::Absent(reason)]);
            row.resize(levels.len() + 6, Cell::Inapplicable);
            return row;
        };
        row.extend([Cell::text(first.data_type.label()), Cell::number(first.rate)]);
        let intensity = |level: &Level| {
            series
                .points
                .iter()
                .find(|point| point.level == *level)
                .map_or(Cell::Inapplicable, |point| Cell::number(point.intensity))
        };
        row.extend(levels.iter().map(intensity));
        row.extend(
            plot.nearest_ceiling(series)
                .map_or([Cell::Inapplicable, Cell::Inapplicable], |(ceiling, percent)| {
                    [Cell::text(&ceiling.name), Cell::number(percent)]
                }),
        );
        row
    };
    let columns = ["Rank", "Kernel", "Type", "GOP/s"]
        .into_iter()
        .chain(levels.iter().map(|level| level.label()))
        .chain(["Ceiling", "Pct"]);
    let kernels =
        Table::new("Rate, operations a byte at each level, and the nearest ceiling", columns)
            .keyed_by(1)
            .with_rows(plot.series.iter().map(row));

    let ceiling = |ceiling: &&Ceiling| {
        let marks = ceiling
            .note
            .map(|note| gfxprof_report::Mark { symbol: '!', meaning: note.into() })
            .into_iter()
            .collect();
        let data_sheet = ceiling.data_sheet.map_or(Cell::Inapplicable, Cell::number);
        vec![
            Cell::text(&ceiling.name),
            Cell::text(ceiling.unit()),
            Cell::marked(ceiling.value, marks),
            Cell::text(ceiling.origin_label()),
            data_sheet,
        ]
    };
    let ceilings = Table::new("Ceilings", ["Name", "Unit", "Value", "From", "Data sheet"])
        .with_rows(plot.bandwidths.iter().chain(&plot.rates).map(ceiling));
    let uncounted = &analysis.diagnosis.roofline.uncounted;
    let uncounted = (!uncounted.is_empty() && plot.points().next().is_some()).then(|| {
        Item::Paragraph(format!("Not collected, and so not counted: {}.", uncounted.join(", ")))
    });
    let ceilings = (!ceilings.rows.is_empty()).then_some(Item::Table(ceilings));
    Section::new(
        "Roofline",
        text::draw(&plot)
            .into_iter()
            .chain([Item::Table(kernels)])
            .chain(uncounted)
            .chain(ceilings)
            .collect(),
    )
}
