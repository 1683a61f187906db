//! Tables that are declared once. A [`Column`] says what a value is and how to get it from a row,
//! and [`Columns`] gives the same rows to each format.
//!
//! ```text
//! type Col<'a> = Column<'a, &'a Entry>;
//! let columns = Columns::new([
//!     Col::new("name", "Name", Kind::Text, |entry| &entry.name),
//!     Col::new("total_ns", "Total", Kind::Duration, |entry| entry.total),
//!     Col::new("min_ns", "Min", Kind::Duration, |entry| entry.min).only(&[View::Json]),
//! ]);
//! columns.table("Kernels", entries)   text, Markdown and HTML
//! columns.write_csv(out, entries)
//! columns.json(entries)               [{"name": ..., "total_ns": ..., "min_ns": ...}]
//! columns.page(entries)               for declaredTable in the pages' table.js
//! ```

mod column;
mod columns;
mod page;
mod records;
#[cfg(test)]
mod tests;
mod value;

pub use column::{Column, Kind, View};
pub use columns::Columns;
pub use page::PageTable;
pub use records::{Field, Record, Records};
pub use value::Value;
