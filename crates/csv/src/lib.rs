//! CSV at the speed of the page cache: a header found by its column names, then chunks of whole records.
//!
//! Quoting is lenient, because rocprofv3 does not escape quotes: a quoted field ends at a quote that is followed by the
//! separator or the end of the line. A row that this splits wrongly is split again from both ends.

pub mod columns;
mod cursor;
mod dialect;
mod field;
mod file;
mod habits;
mod header;
mod number;
mod scan;
mod skipped;
mod small;
#[cfg(test)]
mod tests;

pub use cursor::{Cursor, Scratch};
pub use field::Field;
pub use file::{Chunk, CsvFile};
pub use header::Header;
pub use number::Timestamp;
pub use skipped::Skipped;
pub use small::{SmallRow, SmallTable};

pub const MAX_RECORD_BYTES: usize = 16 << 20;
pub const MAX_COLUMNS: usize = 100_000;

/// A fault at a position in a chunk. [`Header::locate`] adds the file and line.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    pub position: usize,
    pub cause: String,
}
