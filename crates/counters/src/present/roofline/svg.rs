use gfxprof_base::{format_compact, printable};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::plot::{PLOTTED_KERNELS, Plot, RooflineChoice};
use crate::{Analysis, Level};

const SIZE: (u32, u32) = (1200, 640);
const LEGEND_WIDTH: u32 = 400;
const NAME_LENGTH: usize = 52;
/// As a share of the plot's height.
const LABEL_HEIGHT: f64 = 0.035;
const ROOF: RGBColor = RGBColor(90, 98, 110);
#[rustfmt::skip]
const COLOURS: [RGBColor; PLOTTED_KERNELS] = [
    RGBColor(31, 119, 180), RGBColor(255, 127, 14), RGBColor(44, 160, 44), RGBColor(214, 39, 40), RGBColor(148, 103, 189),
    RGBColor(140, 86, 75), RGBColor(227, 119, 194), RGBColor(127, 127, 127), RGBColor(188, 189, 34), RGBColor(23, 190, 207),
];

/// The top kernels at every chosen level. An error says why there is nothing to draw.
pub fn roofline_svg(analysis: &Analysis, choice: &RooflineChoice) -> Result<String, String> {
    let plot = Plot::new(analysis, choice, PLOTTED_KERNELS);
    let Some(decades) = plot.decades() else {
        let reason = plot.series.iter().find_map(|series| series.kernel.left_out.as_deref());
        return Err(format!(
            "no kernel has a place on the roofline: {}",
            reason.unwrap_or("none has work of this type at these levels")
        ));
    };
    let mut svg = String::new();
    draw(&plot, decades, &format!("Roofline: {}", analysis.workload.machine.title()), &mut svg)
        .map_err(|error| error.to_string())?;
    Ok(svg)
}

/// The corners of a level's marker.
fn marker(level: Level) -> Vec<(i32, i32)> {
    match level {
        Level::Hbm => vec![(-6, -2), (-2, -6), (2, -6), (6, -2), (6, 2), (2, 6), (-2, 6), (-6, 2)],
        Level::L2 => vec![(-5, -5), (5, -5), (5, 5), (-5, 5)],
        Level::L1 => vec![(0, -6), (6, 5), (-6, 5)],
        Level::Lds => vec![(0, -7), (6, 0), (0, 7), (-6, 0)],
    }
}

fn draw(
    plot: &Plot,
    decades: [(i32, i32); 2],
    title: &str,
    svg: &mut String,
) -> Result<(), Box<dyn std::error::Error>> {
    let [(left, right), (bottom, top)] =
        decades.map(|(low, high)| (10f64.powi(low), 10f64.powi(high)));
    let page = SVGBackend::with_string(svg, SIZE).into_drawing_area();
    page.fill(&WHITE)?;
    let (area, legend) = page.split_horizontally(SIZE.0 - LEGEND_WIDTH);
    let font = || ("sans-serif", 15).into_font();
    let mut builder = ChartBuilder::on(&area);
    builder
        .caption(printable(title), ("sans-serif", 22))
        .margin(16)
        .x_label_area_size(44)
        .y_label_area_size(64);
    let mut chart =
        builder.build_cartesian_2d((left..right).log_scale(), (bottom..top).log_scale())?;
    let compact = |value: &f64| format_compact(*value);
    let mut mesh = chart.configure_mesh();
    mesh.x_desc("Operations a byte")
        .y_desc("GOP/s")
        .x_label_formatter(&compact)
        .y_label_formatter(&compact);
    mesh.label_style(font())
        .light_line_style(BLACK.mix(0.03))
        .bold_line_style(BLACK.mix(0.12))
        .draw()?;

    let widest = plot.bandwidths.iter().map(|ceiling| ceiling.value).fold(0.0, f64::max);
    for ceiling in &plot.bandwidths {
        let (from, to) = (
            left.max(bottom / ceiling.value),
            right.min(plot.top_rate().unwrap_or(top) / ceiling.value),
        );
        chart.draw_series(LineSeries::new(
            [from, to].map(|intensity| (intensity, intensity * ceiling.value)),
            ROOF.stroke_width(2),
        ))?;
        chart.draw_series([EmptyElement::at((from, from * ceiling.value))
            + Text::new(ceiling.name.clone(), (16, -14), font().color(&ROOF))])?;
    }
    let mut rates = plot.rates.clone();
    rates.sort_by(|left, right| right.value.total_cmp(&left.value));
    // Roofs too close for a label each share the upper one's.
    for close in rates.chunk_by(|upper, lower| {
        (upper.value / lower.value).ln() < LABEL_HEIGHT * (top / bottom).ln()
    }) {
        let names: Vec<&str> = close.iter().map(|ceiling| ceiling.name.as_str()).collect();
        let style = font().color(&ROOF).pos(Pos::new(HPos::Right, VPos::Bottom));
        chart.draw_series([EmptyElement::at((right, close[0].value))
            + Text::new(names.join(", "), (-4, -3), style)])?;
    }
    for ceiling in rates {
        let from = (ceiling.value / widest).clamp(left, right);
        chart.draw_series(LineSeries::new(
            [(from, ceiling.value), (right, ceiling.value)],
            ROOF.stroke_width(2),
        ))?;
    }

    let mut line = 0;
    let mut list = |text: String, shape: Option<(Level, RGBColor)>| {
        line += 1;
        let at = EmptyElement::at((10, 30 + 22 * line));
        let (corners, colour) =
            shape.map_or((Vec::new(), WHITE), |(level, colour)| (marker(level), colour));
        legend.draw(
            &(at + Polygon::new(corners, colour.filled()) + Text::new(text, (14, -6), font())),
        )
    };
    for (series, colour) in
        plot.series.iter().zip(COLOURS).filter(|(series, _)| !series.points.is_empty())
    {
        chart.draw_series(series.points.iter().map(|point| {
            EmptyElement::at((point.intensity, point.rate))
                + Polygon::new(marker(point.level), colour.filled())
        }))?;
        let name: String = printable(series.name).chars().take(NAME_LENGTH).collect();
        list(
            format!("{} {name} ({})", series.kernel.rank, series.points[0].data_type.label()),
            Some((Level::Hbm, colour)),
        )?;
    }
    list(String::new(), None)?;
    for ceiling in plot.bandwidths.iter().chain(&plot.rates) {
        let text = format!(
            "{} {} {} ({})",
            ceiling.name,
            format_compact(ceiling.value),
            ceiling.unit(),
            ceiling.origin_label()
        );
        list(text, ceiling.level.map(|level| (level, ROOF)))?;
    }
    Ok(page.present()?)
}
