//! The ROCTX ranges that have begun and not yet ended.

use gfxprof_record::{Open, Writer, now};

/// A library, and the id that it gave a range.
pub type RangeId = (usize, u64);

/// The ranges that a thread has pushed.
#[derive(Default)]
pub struct RangeStack {
    pub ranges: Vec<Open>,
    /// How many more there was no room for.
    pub overflow: usize,
}

impl RangeStack {
    /// Ends every range now, and returns how many there were.
    pub fn close_all(&mut self, writer: &mut Writer) -> usize {
        let (Self { ranges, .. }, end) = (std::mem::take(self), now());
        ranges.iter().for_each(|&range| writer.close(range, end));
        ranges.len()
    }
}
