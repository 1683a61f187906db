//! Turns analyses into documents, JSON and CSV. It knows nothing of terminals.

mod blocks;
mod channels;
mod columns;
mod comparison;
mod contents;
mod csv;
mod database;
mod differences;
mod dispatches;
mod explain;
mod json;
mod kernels;
mod listing;
mod memory_chart;
mod metric_json;
mod metrics;
pub mod parts;
mod plan;
mod ranks;
mod report;
mod roofline;
mod sections;
mod units;
mod values;

pub use contents::Contents;
pub use database::write_database;
pub use explain::Explanation;

pub use gfxprof_report::TimeUnit;

pub use kernels::kernels_page;
pub use listing::MetricListing;
pub use plan::{PlanReport, SetListing};
pub use ranks::ranks_page;
pub use report::AnalysisReport;
pub use roofline::{RooflineChoice, roofline_json, roofline_svg};
