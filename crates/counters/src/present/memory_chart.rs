//! The memory chart in a terminal: requests flow down from the compute units to memory.

use gfxprof_base::format_compact;
use gfxprof_metrics::family::{ChartEntry, ChartPart, MemoryChart};
use gfxprof_metrics::{Family, Normalization};
use gfxprof_report::{Cell, Item, Table, TimeUnit};
use serde::Serialize;

use super::values;
use crate::MetricValues;

/// Four lanes and the gaps between them fit 80 columns.
const LANE: usize = 19;

/// What a page needs to draw a family's chart.
pub fn json(family: &Family) -> impl Serialize {
    #[derive(Serialize)]
    struct Chart<'a> {
        block: String,
        #[serde(flatten)]
        chart: &'a MemoryChart,
    }
    Chart { block: family.roles().memory_chart.to_string(), chart: family.memory_chart() }
}

/// The chart, and the rows that it has no place for. `None` for another block, or when so few rows were chosen that a table reads better.
pub(super) fn draw<'a>(
    family: &Family,
    block: &'a [MetricValues],
    normalization: Normalization,
    time_unit: TimeUnit,
) -> Option<(Vec<Item>, Vec<&'a MetricValues>)> {
    if block.first()?.row.block != family.roles().memory_chart {
        return None;
    }
    let chart = family.memory_chart();
    let (drawn, others): (Vec<_>, Vec<_>) = block
        .iter()
        .partition(|metric| chart.entries().any(|entry| entry.metric == metric.row.name));
    if drawn.len() < chart.entries().count() / 2 {
        return None;
    }
    let cell = |metric| values::main_cell(metric, time_unit);
    let figure = |name: &str| {
        let metric = drawn.iter().find(|metric| metric.row.name == name)?;
        Some(match cell(metric) {
            Cell::Number(value, marks) => {
                let percent = metric.row.metric.unit.is_percent().then_some('%');
                format_compact(value)
                    .chars()
                    .chain(percent)
                    .chain(marks.iter().map(|mark| mark.symbol))
                    .collect()
            }
            absent => absent.display(0),
        })
    };
    let lines = chart.layers().flat_map(|layer| draw_layer(layer, &figure)).collect();
    let figures = drawn.iter().map(|metric| vec![Cell::text(&metric.row.name), cell(metric)]);
    let footnotes = Table::new("", ["Metric", "Value"]).with_rows(figures).footnotes();
    let caption = format!(
        "Instructions and requests are per {}; {} are in cycles.",
        normalization.noun(),
        chart.in_cycles
    );
    Some((vec![Item::Paragraph(caption), Item::Diagram(lines, footnotes)], others))
}

fn draw_layer(layer: &[ChartPart], figure: &impl Fn(&str) -> Option<String>) -> Vec<String> {
    let entry = |ChartEntry { label, metric, .. }: &ChartEntry| {
        let room = (LANE - 5).saturating_sub(label.chars().count());
        Some(format!("{label} {:>room$}", figure(metric)?))
    };
    let lanes_of = |part: &ChartPart| {
        part.entries.iter().map(|lane| lane.iter().filter_map(entry).collect()).collect()
    };
    let parts: Vec<Vec<Vec<String>>> = layer.iter().map(lanes_of).collect();
    let height = parts.iter().flatten().map(Vec::len).max().unwrap_or(0);
    let mut lines = Vec::new();
    for (part, lanes) in layer.iter().zip(&parts) {
        let drawn = draw_part(part.title.as_deref(), lanes, height);
        lines.resize(drawn.len(), String::new());
        for (line, text) in lines.iter_mut().zip(drawn) {
            *line = format!("{line:indent$}{text}", indent = part.lane * (LANE + 1));
        }
    }
    lines.iter().map(|line| line.trim_end().to_owned()).collect()
}

fn draw_part(title: Option<&str>, lanes: &[Vec<String>], height: usize) -> Vec<String> {
    let rows = (0..height).map(|row| {
        let cells = lanes
            .iter()
            .map(|lane| format!("{:1$}", lane.get(row).map_or("", String::as_str), LANE - 4));
        cells.collect::<Vec<_>>().join("     ")
    });
    let Some(title) = title else {
        return rows.map(|row| format!("  │ {row}")).chain(["  ▼".into()]).collect();
    };
    let inside = lanes.len() * (LANE + 1) - 3;
    let top = format!("┌{:─<inside$}┐", format!(" {title} "));
    let bottom = format!("└{}┘", "─".repeat(inside));
    let sides = rows.map(|row| format!("│ {:1$}│", row, inside - 1));
    [top].into_iter().chain(sides).chain([bottom]).collect()
}
