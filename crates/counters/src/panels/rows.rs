//! The rows of a panel's table, with `placeholder_range` worked out.

use super::file::{Source, Texts};

const RANGE_KEY: &str = "placeholder_range";
const CHANNEL_COUNTS: [&str; 3] = ["$total_l2_chan", "$totalL2Banks", "$L2Banks"];
const LONGEST_RANGE: usize = 1024;

pub(super) struct Row {
    pub name: String,
    pub line: u64,
    pub cells: Texts,
}

pub(super) struct Rows {
    pub rows: Vec<Row>,
    /// The rows stand for one row an L2 channel.
    pub per_channel: bool,
}

pub(super) fn of(source: &Source, title: &str) -> Result<Rows, String> {
    let entries = source.metric.iter().flatten();
    let written = entries.filter(|(name, _)| *name != RANGE_KEY).map(|(name, cells)| Row {
        name: name.clone(),
        line: cells.defined.line(),
        cells: cells.value.clone(),
    });
    let Some(range) = source.metric.as_ref().and_then(|metrics| metrics.get(RANGE_KEY)) else {
        return Ok(Rows { rows: written.collect(), per_channel: false });
    };
    let (1, Some((placeholder, Some(end)))) = (range.value.len(), range.value.first()) else {
        return Err(format!(
            "{RANGE_KEY} needs one placeholder and its count, as in `::_1: $total_l2_chan`"
        ));
    };
    let fill = |row: &Row, name: String, index: &str| {
        let cells = row.cells.iter().map(|(key, text)| {
            (key.clone(), text.as_ref().map(|text| text.replace(placeholder, index)))
        });
        Row { name, line: row.line, cells: cells.collect() }
    };
    let written: Vec<_> = written.collect();

    if CHANNEL_COUNTS.contains(&end.trim()) {
        let name = |row: &Row| {
            if written.len() == 1 {
                title.to_owned()
            } else {
                row.name.replace(placeholder, "").trim().to_owned()
            }
        };
        return Ok(Rows {
            rows: written.iter().map(|row| fill(row, name(row), "i")).collect(),
            per_channel: true,
        });
    }
    let count = end
        .trim()
        .parse()
        .ok()
        .filter(|count: &usize| count.saturating_mul(written.len().max(1)) <= LONGEST_RANGE);
    let count = count.ok_or(format!("{RANGE_KEY} takes $total_l2_chan or a number that gives up to {LONGEST_RANGE} rows, not {end:?}"))?;
    let indices = (0..count).map(|index| index.to_string());
    let rows = indices.flat_map(|index| {
        written.iter().map(move |row| fill(row, row.name.replace(placeholder, &index), &index))
    });
    Ok(Rows { rows: rows.collect(), per_channel: false })
}
