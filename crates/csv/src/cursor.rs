use std::ops::Range;

use super::scan::{flatten, nth_separator, scan};
use super::{Fault, Field, Header};

/// Walks the records of a chunk. It skips empty rows, rows of totals and repeats of the header.
pub struct Cursor<'a> {
    header: &'a Header,
    bytes: &'a [u8],
    next: usize,
    record: Range<usize>,
    fields: usize,
    cut: bool,
    masks: Vec<u64>,
    starts: Vec<u32>,
}

/// A cursor's memory, worth keeping when each cursor reads only a few records.
#[derive(Default)]
pub struct Scratch(Vec<u64>, Vec<u32>);

impl<'a> Cursor<'a> {
    pub fn new(header: &'a Header, bytes: &'a [u8]) -> Self {
        Self::with_scratch(header, bytes, Scratch::default())
    }

    pub fn with_scratch(
        header: &'a Header,
        bytes: &'a [u8],
        Scratch(masks, starts): Scratch,
    ) -> Self {
        Self { header, bytes, next: 0, record: 0..0, fields: 0, cut: false, masks, starts }
    }

    pub fn into_scratch(self) -> Scratch {
        Scratch(self.masks, self.starts)
    }

    /// Moves to the next record and finds all its fields, for [`Self::field`]. Returns false at the end.
    #[inline]
    pub fn advance(&mut self) -> Result<bool, Fault> {
        let found = self.skim()?;
        if found {
            flatten(&self.masks, self.record.start, self.record.end, self.fields, &mut self.starts);
        }
        Ok(found)
    }

    /// Moves to the next record for [`Self::seek_field`], which is quicker when few of many fields are wanted.
    pub fn skim(&mut self) -> Result<bool, Fault> {
        let separator = self.header.separator;
        while self.next < self.bytes.len() {
            let start = self.next;
            let stop = scan(&self.bytes[start..], separator, &mut self.masks);
            self.next = (start + stop.length + 1).min(self.bytes.len());
            let line = &self.bytes[start..start + stop.length];
            let line = line.strip_suffix(b"\r").unwrap_or(line);
            (self.record, self.fields) = (start..start + line.len(), stop.fields);
            if self.header.decorations.include(line) {
                continue;
            }
            let columns = self.header.names.len();
            let short = stop.open_quote || stop.fields < columns;
            if short && self.next == self.bytes.len() && self.bytes.last() != Some(&b'\n') {
                self.cut = true;
                break;
            }
            if stop.open_quote {
                return Err(self.fault("a quote is opened and never closed"));
            }
            if short || (columns..stop.fields).any(|extra| !self.seek_field(extra).is_blank()) {
                return Err(self.fault(format!(
                    "the row has {} fields, but the header has {columns}",
                    stop.fields
                )));
            }
            return Ok(true);
        }
        Ok(false)
    }

    #[inline(always)]
    pub fn field(&self, column: usize) -> Field<'a> {
        Field::new(
            self.header,
            self.bytes,
            column,
            self.starts[column] as usize..self.starts[column + 1] as usize - 1,
        )
    }

    pub fn seek_field(&self, column: usize) -> Field<'a> {
        let separator = |n| self.record.start + nth_separator(&self.masks, n, self.fields - 1);
        let start = if column == 0 { self.record.start } else { separator(column - 1) + 1 };
        let end = if column + 1 == self.fields { self.record.end } else { separator(column) };
        Field::new(self.header, self.bytes, column, start..end)
    }

    /// The current record's place in the chunk, without its line ending.
    pub fn record(&self) -> Range<usize> {
        self.record.clone()
    }

    /// Where the next record starts.
    pub fn position(&self) -> usize {
        self.next
    }

    /// Goes on from `position`, which must be the start of a record.
    pub fn jump_to(&mut self, position: usize) {
        self.next = position;
    }

    /// Whether the input ended in the middle of a record, which was left out.
    pub fn was_cut(&self) -> bool {
        self.cut
    }

    pub fn fault(&self, cause: impl Into<String>) -> Fault {
        Fault { position: self.record.start, cause: cause.into() }
    }
}
