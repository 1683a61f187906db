use gfxprof_base::format_compact;
use gfxprof_report::{Footnote, Item};

use super::plot::{PLOTTED_KERNELS, Plot};

const WIDTH: usize = 60;
const HEIGHT: usize = 18;

/// One level only, since a terminal has no room for more: the outermost that is shown.
pub(super) fn draw(plot: &Plot) -> Option<Item> {
    let [(left, right), (bottom, top)] = plot.decades()?;
    let level = plot.points().map(|point| point.level).min_by_key(|&level| level as usize)?;
    let scale = |value: f64, (low, high): (i32, i32), cells: usize| {
        ((value.log10() - f64::from(low)) / f64::from(high - low) * (cells - 1) as f64).round()
            as isize
    };
    let (column_of, row_of) = (
        |intensity| scale(intensity, (left, right), WIDTH),
        |rate| scale(rate, (bottom, top), HEIGHT),
    );
    let mut grid = vec![vec![' '; WIDTH]; HEIGHT];
    let mut put = |column: isize, row: isize, sign: char| {
        if let Some(cell) =
            grid.get_mut(row as usize).and_then(|cells| cells.get_mut(column as usize))
        {
            *cell = if cell.is_ascii_digit() && sign.is_ascii_digit() { '*' } else { sign };
        }
    };

    let bandwidth = plot.bandwidths.iter().find(|ceiling| ceiling.level == Some(level));
    for column in 0..WIDTH as isize {
        let intensity = 10f64
            .powf(f64::from(left) + f64::from(right - left) * column as f64 / (WIDTH - 1) as f64);
        let slope = bandwidth.map_or(f64::INFINITY, |ceiling| ceiling.value * intensity);
        if slope < plot.top_rate().unwrap_or(f64::INFINITY) {
            put(column, row_of(slope), '/');
        }
        plot.rates
            .iter()
            .filter(|ceiling| ceiling.value <= slope)
            .for_each(|ceiling| put(column, row_of(ceiling.value), '─'));
    }
    for (place, series) in ('0'..='9').zip(&plot.series).take(PLOTTED_KERNELS) {
        series
            .points
            .iter()
            .filter(|point| point.level == level)
            .for_each(|point| put(column_of(point.intensity), row_of(point.rate), place));
    }

    let decade = |power: i32| format_compact(10f64.powi(power));
    let line = |(row, cells): (usize, &Vec<char>)| {
        let tick = (bottom..=top)
            .find(|&power| row_of(10f64.powi(power)) == row as isize)
            .map(decade)
            .unwrap_or_default();
        let ceiling = plot
            .rates
            .iter()
            .filter(|ceiling| row_of(ceiling.value) == row as isize)
            .max_by(|left, right| left.value.total_cmp(&right.value));
        format!(
            "{tick:>7} │{} {}",
            String::from_iter(cells),
            ceiling.map_or("", |ceiling| &ceiling.name)
        )
        .trim_end()
        .to_owned()
    };
    let mut ticks = String::new();
    for power in left..=right {
        let at = 9 + column_of(10f64.powi(power)) as usize;
        if at > ticks.len() {
            ticks = format!("{ticks:at$}{}", decade(power));
        }
    }
    let mut lines = vec!["  GOP/s".to_owned()];
    lines.extend(grid.iter().enumerate().rev().map(line));
    lines.extend([
        format!("{:7} └{}", "", "─".repeat(WIDTH)),
        ticks,
        format!("{:9}operations for each byte of {} traffic", "", level.label()),
    ]);
    let key = Footnote {
        sign: "0-9".into(),
        text: "the rows of the table below, from the top; * is several".into(),
    };
    Some(Item::Diagram(lines, vec![key]))
}
