//! Fits a table to a width. Words wrap, numbers never do, and a table still too wide is split.

use unicode_width::UnicodeWidthStr;

use super::style::{DIM, TextStyle};
use super::words::wrap;
use crate::Table;

pub(super) const GAP: usize = 2;
/// Text wraps to half its width, within these limits, before a table is split.
const NARROWEST_TEXT: usize = 14;
const ROOMY_TEXT: usize = 28;

struct Column {
    header: String,
    /// Numbers are padded on the right so that marks do not shift their digits.
    cells: Vec<String>,
    is_text: bool,
    marks: usize,
    widest_cell: usize,
    narrowest: usize,
}

impl Column {
    fn new(table: &Table, index: usize, style: &TextStyle) -> Self {
        let header = style.clean(&table.columns[index]);
        let marks = table.rows.iter().map(|row| row[index].marks().len()).max().unwrap_or(0);
        let cells = table.rows.iter().map(|row| &row[index]);
        let cells: Vec<String> = cells
            .map(|cell| {
                format!("{}{:marks$}", style.clean(&cell.display(style.decimals)), cell.symbols())
            })
            .collect();
        let is_text = table.is_text(index);
        let widest_cell = cells.iter().map(|cell| cell.width()).max().unwrap_or(0);
        let widest_word =
            header.split(' ').map(str::width).max().unwrap_or(0).min(NARROWEST_TEXT) + marks;
        let roomy = ROOMY_TEXT.min(style.width / 2).max(NARROWEST_TEXT);
        let wrapped = widest_cell.min(widest_cell.div_ceil(2).clamp(NARROWEST_TEXT, roomy));
        let narrowest = if is_text { wrapped } else { widest_cell }.max(widest_word);
        Self { header, cells, is_text, marks, widest_cell, narrowest }
    }

    fn align(&self, lines: Vec<String>, width: usize) -> (Vec<String>, usize) {
        if self.is_text {
            (lines, width)
        } else {
            (lines.iter().map(|line| format!("{line:>width$}")).collect(), width)
        }
    }
}

fn span(widths: impl Iterator<Item = usize>) -> usize {
    widths.map(|width| width + GAP).sum::<usize>().saturating_sub(GAP)
}

pub(super) fn lines(table: &Table, style: &TextStyle) -> Vec<String> {
    let columns: Vec<Column> =
        (0..table.columns.len()).map(|index| Column::new(table, index, style)).collect();
    let (keys, values) = columns.split_at(columns.len().min(table.key + 1));
    let narrowest = |column: &Column| column.narrowest;
    if span(columns.iter().map(narrowest)) <= style.width {
        return draw(&columns.iter().collect::<Vec<_>>(), style);
    }
    // A table that is split anyway may as well give its text more room.
    let roomy = |column: &Column| column.widest_cell.min(style.width / 3).max(column.narrowest);
    let mut lines = Vec::new();
    let mut band: Vec<&Column> = keys.iter().collect();
    for column in values {
        if band.len() > keys.len()
            && span(band.iter().copied().chain([column]).map(roomy)) > style.width
        {
            lines.extend(draw(&band, style));
            lines.push(String::new());
            band.truncate(keys.len());
        }
        band.push(column);
    }
    lines.extend(draw(&band, style));
    lines
}

/// Wraps headers first, then takes from the widest text.
fn fit(band: &[&Column], room: usize) -> Vec<usize> {
    let natural = |column: &&Column| column.widest_cell.max(column.header.width() + column.marks);
    let mut widths: Vec<usize> =
        band.iter().map(|column| natural(column).min(room).max(column.narrowest)).collect();
    for _ in room..span(widths.iter().copied()) {
        let loose = (0..band.len()).filter(|&index| widths[index] > band[index].narrowest);
        let Some(index) =
            loose.max_by_key(|&index| (widths[index] > band[index].widest_cell, widths[index]))
        else {
            break;
        };
        widths[index] -= 1;
    }
    widths
}

fn draw(band: &[&Column], style: &TextStyle) -> Vec<String> {
    let widths = fit(band, style.width);
    let sized = || band.iter().zip(widths.iter().copied());
    let headers = sized().map(|(column, width)| {
        let lines = wrap(&column.header, width - column.marks);
        column
            .align(lines.into_iter().map(|line| line + &" ".repeat(column.marks)).collect(), width)
    });
    let mut lines = side_by_side(&headers.collect::<Vec<_>>());
    lines.push(style.paint(DIM, &style.clean(&"─".repeat(span(widths.iter().copied())))));
    for row in 0..band.first().map_or(0, |column| column.cells.len()) {
        let cells =
            sized().map(|(column, width)| column.align(wrap(&column.cells[row], width), width));
        lines.extend(side_by_side(&cells.collect::<Vec<_>>()));
    }
    lines
}

/// Sets blocks of lines next to each other, each padded to its width.
pub(super) fn side_by_side(blocks: &[(Vec<String>, usize)]) -> Vec<String> {
    let height = blocks.iter().map(|(lines, _)| lines.len()).max().unwrap_or(0);
    let line = |index: usize| {
        let mut line = String::new();
        for (lines, width) in blocks {
            let part = lines.get(index).map_or("", String::as_str);
            line.push_str(part);
            line.extend(std::iter::repeat_n(' ', (width + GAP).saturating_sub(part.width())));
        }
        line.truncate(line.trim_end().len());
        line
    };
    (0..height).map(line).collect()
}
