//! Rows and cells that could not be read, and that cost only themselves.

use gfxprof_base::{InputError, Notice, NoticeCode, counted};

use super::dialect::AMBIGUOUS;
use super::{Fault, Field, Header};

/// How many faults a file had, and the first of them.
#[derive(Clone, Debug, Default)]
pub struct Skipped {
    count: usize,
    /// Its position is in the file.
    first: Option<Fault>,
}

impl Skipped {
    /// Counts a fault in the chunk at `offset`. One in the notation of the whole file is given back.
    #[cold]
    pub fn add(&mut self, offset: u64, fault: Fault) -> Result<(), Fault> {
        if fault.cause.ends_with(AMBIGUOUS) {
            return Err(fault);
        }
        let first = Some(Fault { position: offset as usize + fault.position, ..fault });
        self.merge(Self { count: 1, first });
        Ok(())
    }

    /// The number in a cell of the chunk at `offset`. One that holds none is counted, and reads as NaN.
    #[inline(always)]
    pub fn number(&mut self, offset: u64, cell: Field) -> Result<f64, Fault> {
        cell.number().or_else(|fault| self.add(offset, fault).map(|()| f64::NAN))
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn merge(&mut self, other: Self) {
        self.count += other.count;
        let both = self.first.take().into_iter().chain(other.first);
        self.first = both.min_by_key(|fault| fault.position);
    }

    /// The first fault, with its file and line.
    pub fn first(&self, header: &Header) -> Option<InputError> {
        Some(header.locate(0, self.first.clone()?))
    }

    /// Tells of skipped rows. If the file had no `good_rows`, its first fault is an error.
    pub fn notice(&self, header: &Header, good_rows: bool) -> Result<Option<Notice>, InputError> {
        let Some(first) = self.first(header) else { return Ok(None) };
        if !good_rows {
            return Err(first);
        }
        let message = format!("{first}. Left out: {}", counted(self.count, "bad row", "bad rows"));
        Ok(Some(Notice::new(NoticeCode::RecordSkipped, message)))
    }
}
