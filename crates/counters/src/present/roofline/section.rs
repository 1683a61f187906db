//! The roofline's section of a document: a plot in text, and tables.

use gfxprof_report::{Cell, Item, Section, Table};

use super::plot::{PLOTTED_KERNELS, Plot, RooflineChoice, Series};
use super::text;
use crate::present::Contents;
use crate::{Analysis, Ceiling, Level};

pub(crate) fn section(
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
            .iter()
            .map(|note| gfxprof_report::Mark { symbol: '!', meaning: note.clone() })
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
