use std::borrow::Cow;
use std::ops::Range;

use super::number::{self, Timestamp};
use super::scan::unquote;
use super::{Fault, Header};

/// One cell, still in its chunk.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    header: &'a Header,
    chunk: &'a [u8],
    column: usize,
    start: usize,
    end: usize,
}

impl<'a> Field<'a> {
    #[inline(always)]
    pub fn new(header: &'a Header, chunk: &'a [u8], column: usize, range: Range<usize>) -> Self {
        Self { header, chunk, column, start: range.start, end: range.end }
    }

    #[inline(always)]
    pub fn range(&self) -> Range<usize> {
        self.start..self.end
    }

    /// The bytes as written, quotes included: a quick key for caches.
    #[inline(always)]
    pub fn raw(&self) -> &'a [u8] {
        &self.chunk[self.start..self.end]
    }

    pub fn text(&self) -> Cow<'a, str> {
        unquote(self.raw())
    }

    pub fn is_blank(&self) -> bool {
        self.text().trim().is_empty()
    }

    /// The cell as a number; NaN if it is empty or says `None`, `NaN` or `N/A`.
    #[inline(always)]
    pub fn number(&self) -> Result<f64, Fault> {
        match number::short_whole(self.chunk, self.start, self.end) {
            Some(value) => Ok(value as f64),
            None => self.any_number(),
        }
    }

    #[inline(never)]
    fn any_number(self) -> Result<f64, Fault> {
        number::parse(self.raw(), self.header.separator).map_err(|cause| self.fault(cause))
    }

    /// The cell as a whole number that is not negative; `None` if it is empty.
    #[inline(always)]
    pub fn integer(&self) -> Result<Option<u64>, Fault> {
        match number::whole(self.chunk, self.start, self.end) {
            Some(value) => Ok(Some(value)),
            None => self.any_integer(),
        }
    }

    #[inline(never)]
    fn any_integer(self) -> Result<Option<u64>, Fault> {
        match self.any_timestamp()? {
            Timestamp::Exact { whole, fraction: 0.0 } => Ok(Some(whole)),
            Timestamp::Exact { .. } => Err(self.fault("is not a whole number")),
            Timestamp::Rounded => Ok(Some(self.any_number()? as u64)),
            Timestamp::Missing => Ok(None),
        }
    }

    #[inline(always)]
    pub fn timestamp(&self) -> Result<Timestamp, Fault> {
        match number::whole(self.chunk, self.start, self.end) {
            Some(whole) => Ok(Timestamp::Exact { whole, fraction: 0.0 }),
            None => self.any_timestamp(),
        }
    }

    #[inline(never)]
    fn any_timestamp(self) -> Result<Timestamp, Fault> {
        number::parse_timestamp(self.raw(), self.header.separator)
            .map_err(|cause| self.fault(cause))
    }

    /// The number in `2`, `Agent 2` or `GPU 2`; `None` if the cell is empty.
    pub fn agent_number(&self) -> Result<Option<u64>, Fault> {
        let is_padding = |byte: &u8| matches!(byte, b' ' | b'"');
        let mut words = self.raw().split(is_padding).filter(|word| !word.is_empty());
        let number = match (words.next(), words.next_back()) {
            (Some([first, ..]), Some(last)) if first.is_ascii_alphabetic() => {
                str::from_utf8(last).ok().and_then(|digits| digits.parse().ok()).map(Some)
            }
            _ => self.integer().ok(),
        };
        number.ok_or_else(|| {
            self.fault(
                "is not an agent: expected a number that is not negative, as in 2 or Agent 2",
            )
        })
    }

    /// A fault that names the column and the value, then says `cause`.
    #[cold]
    pub fn fault(&self, cause: &str) -> Fault {
        let shown: String = self.text().chars().take(60).collect();
        Fault {
            position: self.start,
            cause: format!("{} {shown:?} {cause}", self.header.names[self.column]),
        }
    }
}
