//! Typed tables, values with reasons, and their renderers.

mod cell;
mod csv;
mod difference;
mod document;
mod finding;
mod html;
mod json;
mod junit;
mod markdown;
mod text;
mod time;

pub use cell::{Cell, Mark};
pub use csv::{CsvWriter, write_csv};
pub use difference::{Difference, Sample, difference_cells};
pub use document::{Appendix, Document, Footnote, Item, Report, Section, Table};
pub use finding::{Finding, findings_section, rank_findings};
pub use html::write_html;
pub use json::{JsonNumber, Rendered, write_json};
pub use junit::{Check, Status, Suite, write_junit};
pub use markdown::write_markdown;
pub use text::{TextStyle, write_text};
pub use time::{TimeUnit, format_duration};
