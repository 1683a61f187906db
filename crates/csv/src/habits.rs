//! What a header tells of the profiler that wrote it, and so of the mistakes in its rows.

use super::columns::{CORRELATION_ID, KERNEL_NAME};
use super::dialect::same_name;
use super::scan::scan;

#[derive(Clone, Debug)]
pub(super) struct Habits {
    /// The writer ends every row, so a last row without a newline was cut.
    pub ends_every_row: bool,
    /// The column of the user's own text, in which rocprofv3 does not double quotes.
    pub free_text: Option<usize>,
}

impl Habits {
    pub fn of(header: &[u8], names: &[String]) -> Self {
        let find = |wanted: &&str| names.iter().position(|name| same_name(name, wanted));
        let quotes = memchr::memchr_iter(b'"', header).count();
        Self {
            ends_every_row: quotes == 2 * names.len() && find(&CORRELATION_ID[0]).is_some(),
            free_text: KERNEL_NAME.iter().chain(&["Function", "Name"]).find_map(find),
        }
    }
}

/// Some releases of rocprof v2 name the columns `sig` and `obj`, and never write them. Those end each row with a 0.
pub(super) fn drop_unwritten_columns(names: &mut Vec<String>, rows: &[u8], separator: u8) {
    let Some(first) = names.windows(2).position(|pair| pair == ["sig", "obj"]) else { return };
    let rows = rows.trim_ascii_start();
    let stop = scan(rows, separator, &mut Vec::new());
    let ends_in_zero = rows[..stop.length].trim_ascii_end().ends_with(&[separator, b'0']);
    if stop.fields + 2 == names.len() && ends_in_zero {
        names.drain(first..first + 2);
    }
}

/// Splits a line whose `text` column holds bare quotes, by counting the other columns in from both ends.
/// The masks are as [`scan`] leaves them. Returns false if what lies between is no quoted text.
#[cold]
pub(super) fn split_around_text(
    line: &[u8],
    separator: u8,
    (text, columns): (usize, usize),
    masks: &mut Vec<u64>,
) -> bool {
    let separators = |positions: &mut dyn Iterator<Item = usize>, count: usize| {
        let mut inside = false;
        let is_separator = |&at: &usize| {
            inside ^= line[at] == b'"';
            !inside && line[at] == separator
        };
        Vec::from_iter(positions.filter(is_separator).take(count))
    };
    let before = separators(&mut (0..line.len()), text);
    let after = separators(&mut (0..line.len()).rev(), columns - text - 1);
    let between = before.last().map_or(0, |at| at + 1)..after.last().map_or(line.len(), |&at| at);
    let is_text =
        matches!(line.get(between), Some([b'"', inner @ .., b'"']) if inner.contains(&b'"'));
    if !is_text || before.len() + after.len() + 1 != columns {
        return false;
    }
    masks.clear();
    masks.resize(line.len() / 64 + 1, 0);
    before.into_iter().chain(after).for_each(|at| masks[at / 64] |= 1 << (at % 64));
    true
}
