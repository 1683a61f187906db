use std::ops::Range;

use super::habits::split_around_text;
use super::scan::{Stop, flatten, nth_separator, scan};
use super::{Chunk, Fault, Field, Header, Skipped};

/// An open quote makes a scan run on to the end of the chunk. This many times over, the file is no CSV.
const MAX_RESCANS: usize = 64;

/// Walks the records of a chunk. It skips empty rows, rows of totals and repeats of the header.
pub struct Cursor<'a> {
    header: &'a Header,
    bytes: &'a [u8],
    next: usize,
    record: Range<usize>,
    fields: usize,
    cut: bool,
    /// The chunk's offset, if bad rows are to be skipped.
    skips_at: Option<u64>,
    skipped: Skipped,
    rescanned: usize,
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
        Self {
            header,
            bytes,
            next: 0,
            record: 0..0,
            fields: 0,
            cut: false,
            skips_at: None,
            skipped: Skipped::default(),
            rescanned: 0,
            masks,
            starts,
        }
    }

    /// A cursor that passes over rows with the wrong fields, and counts them in [`Self::skipped`].
    pub fn skipping(chunk: Chunk<'a>) -> Self {
        Self { skips_at: Some(chunk.offset), ..Self::new(chunk.header, chunk.bytes) }
    }

    /// Counts the current row as skipped for a fault in its cells. Unless the cursor is [`Self::skipping`], the fault comes back.
    pub fn skip(&mut self, fault: Fault) -> Result<(), Fault> {
        match self.skips_at {
            Some(offset) => self.skipped.add(offset, fault),
            None => Err(fault),
        }
    }

    pub fn skipped(&self) -> Skipped {
        self.skipped.clone()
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
            let is_regular = stop.fields == self.header.names.len() && !stop.open_quote;
            if is_regular && start + stop.length < self.bytes.len() || self.mend(stop)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Looks at a record with the wrong fields, or without a newline. Returns whether it can be used.
    #[cold]
    fn mend(&mut self, stop: Stop) -> Result<bool, Fault> {
        let Header { names, separator, habits, .. } = self.header;
        let (start, columns) = (self.record.start, names.len());
        let newline = memchr::memchr(b'\n', &self.bytes[start..]).map(|length| start + length);
        let is_short = stop.open_quote || stop.fields < columns;
        let is_unended = start + stop.length == self.bytes.len() && !self.bytes.ends_with(b"\n");
        let may_go_on = habits.ends_every_row && !matches!(self.bytes.last(), Some(b'"' | b'\r'));
        let is_cut = is_unended && (is_short || may_go_on);
        if !is_short
            && !is_cut
            && (columns..stop.fields).all(|extra| self.seek_field(extra).is_blank())
        {
            return Ok(true);
        }

        // A stray quote may have swallowed the rows below, so the record is now its first line alone.
        let line = self.bytes[start..newline.unwrap_or(self.bytes.len())].trim_ascii_end();
        let is_mended = (newline.is_some() || !is_cut)
            && habits.free_text.is_some_and(|text| {
                split_around_text(line, *separator, (text, columns), &mut self.masks)
            });
        if is_cut && !is_mended && (newline.is_none() || self.skips_at.is_none()) {
            self.cut = true;
            return Ok(false);
        }
        let fault = self.fault(match stop.open_quote {
            true => "a quote is opened and never closed".to_owned(),
            false => format!("the row has {} fields, but the header has {columns}", stop.fields),
        });
        self.rescanned += stop.length;
        if self.rescanned > MAX_RESCANS * self.bytes.len() {
            return Err(fault);
        }
        self.next = newline.map_or(self.bytes.len(), |newline| newline + 1);
        (self.record, self.fields) = (start..start + line.len(), columns);
        if !is_mended {
            self.skip(fault)?;
        }
        Ok(is_mended)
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
