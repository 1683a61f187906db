//! Block 3 as a diagram: requests flow down from the compute units to memory.

use gfxprof_base::format_compact;
use gfxprof_metrics::Normalization;
use gfxprof_metrics::block::MEMORY_CHART;
use gfxprof_report::{Cell, Item, Table};

use super::{Contents, metrics, values};
use crate::MetricValues;

/// Four lanes and the gaps between them fit 80 columns.
const LANE: usize = 19;

/// A label in the diagram, and the name of the row that it shows.
type Entry = (&'static str, &'static str);

/// A box, or the arrow between two. It starts in `lane` and takes one lane for each list of entries.
#[derive(serde::Serialize)]
pub(super) struct Part {
    title: Option<&'static str>,
    lane: usize,
    entries: &'static [&'static [Entry]],
}

const fn unit(title: &'static str, lane: usize, entries: &'static [&'static [Entry]]) -> Part {
    Part { title: Some(title), lane, entries }
}

const fn arrow(lane: usize, entries: &'static [&'static [Entry]]) -> Part {
    Part { title: None, lane, entries }
}

#[rustfmt::skip]
pub(super) const LAYERS: &[&[Part]] = &[
    &[unit("Compute units", 0, &[
        &[("CUs", "Num CUs"), ("Active CUs", "Active CUs"), ("Waves/CU", "Wavefront Occupancy"), ("Wave life", "Wave Life"),
          ("Waves", "Wavefronts")],
        &[("Groups", "Workgroups"), ("VGPRs", "VGPR"), ("SGPRs", "SGPR"), ("LDS size", "LDS Allocation"),
          ("Scratch", "Scratch Allocation")],
        &[("VALU", "VALU"), ("MFMA", "MFMA"), ("SALU", "SALU"), ("Branch", "BR")],
        &[("VMEM", "VMEM"), ("SMEM", "SMEM"), ("LDS", "LDS"), ("GWS", "GWS")],
    ])],
    &[
        arrow(0, &[&[("Requests", "LDS Req")]]),
        arrow(1, &[&[("Read", "VL1 Rd"), ("Write", "VL1 Wr"), ("Atomic", "VL1 Atomic")]]),
        arrow(2, &[&[("Read", "sL1D Rd")]]),
        arrow(3, &[&[("Fetch", "IL1 Fetch")]]),
    ],
    &[
        unit("LDS", 0, &[&[("Busy", "LDS Util"), ("Latency", "LDS Latency")]]),
        unit("Vector L1", 1, &[&[("Hit", "VL1 Hit"), ("Latency", "VL1 Lat"), ("Coalesce", "VL1 Coalesce"), ("Stall", "VL1 Stall")]]),
        unit("Scalar L1", 2, &[&[("Hit", "sL1D Hit"), ("Latency", "sL1D Lat")]]),
        unit("Instruction L1", 3, &[&[("Hit", "IL1 Hit"), ("Latency", "IL1 Lat")]]),
    ],
    &[
        arrow(1, &[&[("Read", "VL1_L2 Rd"), ("Write", "VL1_L2 Wr"), ("Atomic", "VL1_L2 Atomic")]]),
        arrow(2, &[&[("Read", "sL1D_L2 Rd"), ("Write", "sL1D_L2 Wr"), ("Atomic", "sL1D_L2 Atomic")]]),
        arrow(3, &[&[("Fetch", "IL1_L2 Rd")]]),
    ],
    &[unit("L2", 1, &[
        &[("Read", "L2 Rd"), ("Write", "L2 Wr"), ("Atomic", "L2 Atomic")],
        &[("Hit", "L2 Hit")],
        &[("Read lat", "L2 Rd Lat"), ("Write lat", "L2 Wr Lat")],
    ])],
    &[arrow(2, &[&[("Read", "Fabric_L2 Rd"), ("Write", "Fabric_L2 Wr"), ("Atomic", "Fabric_L2 Atomic")]])],
    &[unit("Fabric", 1, &[
        &[("Read lat", "Fabric Rd Lat")], &[("Write lat", "Fabric Wr Lat")], &[("Atom lat", "Fabric Atomic Lat")],
    ])],
    &[arrow(2, &[&[("Read", "HBM Rd"), ("Write", "HBM Wr")]])],
    &[unit("HBM", 1, &[&[], &[], &[]])],
];

/// `None` for another block, or when so few rows were chosen that a table reads better.
pub(super) fn items(
    block: &[MetricValues],
    normalization: Normalization,
    contents: &Contents,
) -> Option<Vec<Item>> {
    let entries =
        LAYERS.iter().copied().flatten().flat_map(|part| part.entries.iter().copied().flatten());
    let names: Vec<&str> = entries.map(|entry| entry.1).collect();
    let (drawn, others): (Vec<_>, Vec<_>) = block
        .iter()
        .partition(|metric| metric.row.block == MEMORY_CHART && names.contains(&&*metric.row.name));
    if drawn.len() < names.len() / 2 {
        return None;
    }
    let cell = |metric| values::main_cell(metric, contents.time_unit);
    let figure = |name: &str| {
        let metric = drawn.iter().find(|metric| metric.row.name == name)?;
        Some(match cell(metric) {
            Cell::Number(value, marks) => {
                let percent = (metric.row.unit == "Percent").then_some('%');
                format_compact(value)
                    .chars()
                    .chain(percent)
                    .chain(marks.iter().map(|mark| mark.symbol))
                    .collect()
            }
            absent => absent.display(0),
        })
    };
    let lines = LAYERS.iter().flat_map(|layer| draw_layer(layer, &figure)).collect();
    let figures = drawn.iter().map(|metric| vec![Cell::text(&metric.row.name), cell(metric)]);
    let footnotes = Table::new("", ["Metric", "Value"]).with_rows(figures).footnotes();
    let per = normalization.to_string().replace('_', " ");
    let mut items = vec![
        Item::Paragraph(format!(
            "Instructions and requests are {per}; latencies and wave life are in cycles."
        )),
        Item::Diagram(lines, footnotes),
    ];
    if !others.is_empty() {
        items.push(Item::Table(metrics::table(String::new(), &[], &others, contents)));
    }
    Some(items)
}

fn draw_layer(layer: &[Part], figure: &impl Fn(&str) -> Option<String>) -> Vec<String> {
    let entry = |(label, name): &Entry| {
        let room = LANE - 5 - label.len();
        Some(format!("{label} {:>room$}", figure(name)?))
    };
    let lanes_of = |part: &Part| {
        part.entries.iter().map(|lane| lane.iter().filter_map(entry).collect()).collect()
    };
    let parts: Vec<Vec<Vec<String>>> = layer.iter().map(lanes_of).collect();
    let height = parts.iter().flatten().map(Vec::len).max().unwrap_or(0);
    let mut lines = Vec::new();
    for (part, lanes) in layer.iter().zip(&parts) {
        let drawn = draw_part(part.title, lanes, height);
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
