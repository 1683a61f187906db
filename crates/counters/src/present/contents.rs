//! What a report shows.

use gfxprof_report::TimeUnit;

use super::roofline::RooflineChoice;

/// What to show besides the metrics that the analyses hold.
#[derive(Clone, Debug, Default)]
pub struct Contents {
    pub time_unit: TimeUnit,
    /// How many kernels a document lists; with 0 it has no kernel table.
    pub kernels: usize,
    /// How many dispatches a document lists.
    pub dispatches: usize,
    /// JSON lists every dispatch, and CSV holds that list instead of the metrics.
    pub dispatch_list: bool,
    pub system: bool,
    /// How many findings a document lists.
    pub findings: usize,
    /// Draws the roofline.
    pub roofline: Option<RooflineChoice>,
    /// Repeats the notices in the document, for one that is read away from the terminal.
    pub notices: bool,
    /// Leaves out the rows' numbers, to save width.
    pub brief: bool,
    /// Closing lines, such as how to see more.
    pub hints: Vec<(String, String)>,
}
