//! A job's processes, their spread, and what sets a straggler apart.

use gfxprof_report::View::{Document, Json, Page};
use gfxprof_report::{Column, Columns, Kind, format_duration};

use crate::present::report::SummaryReport;
use crate::{Excess, Measure, Range, Rank, Straggler};

pub fn processes<'a>() -> Columns<'a, &'a Rank> {
    type Col<'a> = Column<'a, &'a Rank>;
    Columns::new([
        Col::new("rank", "Rank", Kind::Id, |rank| rank.rank),
        Col::new("host", "Host", Kind::Text, |rank| &rank.host),
        Col::new("pid", "Pid", Kind::Id, |rank| (rank.pid != 0).then_some(rank.pid)).except(Page),
        Col::new("source", "Source", Kind::Text, |rank| &rank.source).only(&[Json]),
        Col::new("compute_ns", "Compute", Kind::Duration, |rank| rank.compute_ns).except(Document),
        Col::new("communication_ns", "Communication", Kind::Duration, |rank| rank.communication_ns)
            .except(Document),
        Col::new("busy_ns", "GPU busy", Kind::Duration, |rank| rank.busy_ns),
        Col::new("span_ns", "Span", Kind::Duration, |rank| rank.span_ns).unit_of(&["busy_ns"]),
    ])
}

pub fn spread<'a>() -> Columns<'a, &'a Range> {
    type Col<'a> = Column<'a, &'a Range>;
    Columns::new([
        Col::new("title", "Time of a rank", Kind::Text, |range| range.measure.title()),
        Col::new("measure", "Measure", Kind::Text, |range| serde_json::json!(range.measure))
            .only(&[Json]),
        Col::new("min_ns", "Min", Kind::Duration, |range| range.min_ns).unit_of(&["median_ns"]),
        Col::new("median_ns", "Median", Kind::Duration, |range| range.median_ns),
        Col::new("max_ns", "Max", Kind::Duration, |range| range.max_ns).unit_of(&["median_ns"]),
        Col::new("min_rank", "Lowest", Kind::Id, |range| range.min_rank)
            .headed(Page, "Lowest rank"),
        Col::new("max_rank", "Highest", Kind::Id, |range| range.max_rank)
            .headed(Page, "Highest rank"),
    ])
}

/// Each cause with its straggler's rank.
pub fn cause_rows(stragglers: &[Straggler]) -> impl Iterator<Item = (u32, &Excess)> + Clone {
    stragglers.iter().flat_map(|it| it.causes.iter().map(|cause| (it.rank, cause)))
}

pub fn causes<'a>(report: &'a SummaryReport) -> Columns<'a, (u32, &'a Excess)> {
    type Col<'a> = Column<'a, (u32, &'a Excess)>;
    Columns::new([
        Col::new("rank", "Rank", Kind::Id, |(rank, _)| *rank).except(Json),
        Col::new("name", "Kernel or call", Kind::Kernel, |(_, cause)| report.name(&cause.name))
            .naming_rows(),
        Col::new("short_name", "Short name", Kind::Text, |(_, cause)| report.short(&cause.name))
            .only(&[Json]),
        Col::new("domain", "Kind", Kind::Text, |(_, cause)| cause.group.label()).except(Document),
        Col::new("excess_ns", "Extra", Kind::Duration, |(_, cause)| cause.excess_ns),
        Col::new("total_ns", "Total", Kind::Duration, |(_, cause)| cause.total_ns).except(Document),
        Col::new("peer_total_ns", "Others", Kind::Duration, |(_, cause)| cause.peer_total_ns)
            .unit_of(&["excess_ns"]),
        Col::new("calls", "Calls", Kind::Count, |(_, cause)| cause.calls),
        Col::new("peer_calls", "Others' calls", Kind::Count, |(_, cause)| cause.peer_calls),
    ])
    .in_unit(report.options.unit)
}

impl Measure {
    fn title(self) -> &'static str {
        match self {
            Self::Compute => "Compute kernels",
            Self::Communication => "Communication kernels",
            Self::OutsideCommunication => "Outside communication",
            Self::Busy => "GPU busy",
            Self::Span => "Span",
        }
    }
}

impl Straggler {
    pub(in crate::present) fn message(&self) -> String {
        let host = if self.host.is_empty() { String::new() } else { format!(" on {}", self.host) };
        let [own, median] = [self.time_ns as f64, self.median_ns].map(format_duration);
        let what = match self.measure {
            Measure::Compute => format!("spends {own} in compute kernels"),
            Measure::OutsideCommunication => format!("spends {own} outside communication kernels"),
            _ => format!("runs for {own}"),
        };
        format!("Rank {}{host} {what}; the median rank takes {median}.", self.rank)
    }
}
