//! Typed tables, values with reasons, and their renderers.

mod cell;
mod csv;
mod difference;
mod document;
mod finding;
mod format;
mod html;
mod json;
mod junit;
mod markdown;
mod report;
mod text;
mod time;
mod typed;

pub use cell::{Cell, Mark};
pub use csv::{CsvWriter, write_csv};
pub use difference::{Difference, Sample, difference_cells};
pub use document::{Document, Footnote, Item, Section, Table};
pub use finding::{Finding, findings_section, rank_findings};
pub use format::Format;
pub use html::write_html;
pub use json::{JsonNumber, Rendered, write_json};
pub use junit::{Check, Status, Suite, write_junit};
pub use markdown::write_markdown;
pub use report::{Appendix, Report, render, render_document};
pub use text::{TextStyle, write_text};
pub use time::{TimeUnit, format_duration};
pub use typed::{Column, Columns, Field, Kind, PageTable, Record, Records, Value, View};
