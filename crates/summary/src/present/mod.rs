//! A summary in each output format. `tables` declares every table, and the other files arrange them.

mod comparison;
mod document;
mod json;
mod options;
mod page;
mod report;
mod stats;
mod tables;
#[cfg(test)]
mod tests;
mod titles;

use std::io::{self, Write};

use gfxprof_report::{Document, Report, write_csv};
use serde::Serialize;

pub use options::{ListedRun, Naming, Options};
pub use report::SummaryReport;
pub use stats::Style;

impl Report for SummaryReport<'_> {
    fn document(&self) -> Document {
        self.to_document()
    }

    fn json(&self) -> impl Serialize {
        self.to_json()
    }

    fn write_csv(&self, out: &mut impl Write) -> io::Result<()> {
        match self.baseline {
            Some(baseline) => write_csv(out, &self.comparison_csv(baseline)),
            None => write_csv(out, &self.one_table()),
        }
    }

    fn title(&self) -> &str {
        &self.title
    }
}
