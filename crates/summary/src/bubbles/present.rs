//! [`Bubbles`] as a report, of one run or of several.

use std::io::{self, Write};

use gfxprof_base::{Notice, format_number};
use gfxprof_model::KernelName;
use gfxprof_report::{Check, Document, Item, PageTable, Report, Section, Status, Suite};
use serde::{Serialize, Serializer};

use super::tables::{self, GapSide};
use super::{Bubbles, Bucket, Period, Scope};
use crate::words::{count, time};

const SUITE: &str = "gfxprof.bubbles";

pub struct BubbleReport<'a>(pub &'a Bubbles);

/// Each run with its name, oldest first. One run alone is reported as [`BubbleReport`] does.
pub struct BubbleRuns<'a>(pub &'a [(String, Bubbles)]);

impl std::fmt::Display for Period {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let scope = match self.scope {
            Scope::WithinLaunch => "within each launch",
            Scope::AcrossLaunches => "across launches",
        };
        let stall = time(self.stall_ns);
        write!(
            out,
            "a stall of about {stall} every {} dispatches, counted {scope}",
            self.dispatches
        )
    }
}

impl BubbleReport<'_> {
    fn overview(&self) -> Item {
        let Bubbles { dispatches, launches, graph_launches, time_lost, period, .. } = *self.0;
        let mut launches = count(launches);
        let mut sizes = self.0.launch_sizes.range(2..).map(|(size, _)| count(*size));
        if let Some(smallest) = sizes.next() {
            let largest = sizes.next_back().map_or(String::new(), |size| format!(" to {size}"));
            if graph_launches < self.0.launches {
                launches += &format!(", with {} graph launches", count(graph_launches));
            }
            launches += &format!(" of {smallest}{largest} dispatches");
        }
        let mut pairs = vec![("Dispatches", count(dispatches)), ("Launches", launches)];
        if time_lost.launch_ns > 0 {
            let share = |part: u64| {
                let percent = time_lost.percent(part).unwrap_or_default();
                format!("{} ({}%)", time(part), format_number(percent, 1))
            };
            pairs.extend([
                ("Time in graphs", time(time_lost.launch_ns)),
                ("Idle", share(time_lost.idle_ns)),
                ("Above the median gap", share(time_lost.above_typical_ns)),
            ]);
        }
        pairs.extend(period.map(|period| ("Period", period.to_string())));
        Item::Pairs(pairs.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }

    fn gap_sides(&self) -> impl Iterator<Item = GapSide<'_>> + Clone {
        let gaps = self.0.worst_gaps.iter().enumerate();
        gaps.flat_map(|(index, gap)| {
            [true, false].map(|is_before| GapSide { gap, index, is_before })
        })
    }

    fn gap_section(&self) -> Section {
        let Bubbles { gaps, consecutive_gaps, histogram, worst_gaps, .. } = self.0;
        let mut measures = vec![("Idle", gaps)];
        if consecutive_gaps != gaps {
            measures.push(("Consecutive", consecutive_gaps));
        }
        let names = tables::kernel_names(worst_gaps);
        let tables = [
            tables::percentiles().table("", measures),
            tables::histogram(histogram).table("Histogram", histogram),
            tables::worst_gaps(worst_gaps, &names).table("Worst gaps", self.gap_sides()),
        ];
        let tables = tables.into_iter().filter(|table| !table.rows.is_empty());
        Section::new("Gaps inside launches", tables.map(Item::Table).collect())
    }

    /// What the browser's Bubbles tab draws.
    pub fn page(&self) -> impl Serialize {
        BubblePage { bubbles: self.0, names: tables::kernel_names(&self.0.worst_gaps) }
    }
}

struct BubblePage<'a> {
    bubbles: &'a Bubbles,
    names: Vec<KernelName>,
}

impl Serialize for BubblePage<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Page<'a> {
            /// One row.
            figures: PageTable<'a>,
            worst_gaps: PageTable<'a>,
            histogram: &'a [Bucket],
            period: Option<Period>,
            checks: &'a [Check],
            notices: &'a [Notice],
        }
        let (bubbles, report) = (self.bubbles, BubbleReport(self.bubbles));
        let gaps = report.gap_sides().filter(|side| side.is_before);
        let page = Page {
            figures: tables::figures(false).page([("", bubbles)]),
            worst_gaps: tables::worst_gaps(&bubbles.worst_gaps, &self.names).page(gaps),
            histogram: &bubbles.histogram,
            period: bubbles.period,
            checks: &bubbles.checks,
            notices: &bubbles.notices,
        };
        page.serialize(serializer)
    }
}

fn outcome(bubbles: &Bubbles) -> &'static str {
    tables::outcome(if bubbles.passed { Status::Passed } else { Status::Failed })
}

impl Report for BubbleReport<'_> {
    fn document(&self) -> Document {
        let mut sections = vec![Section::new("Graph launches", vec![self.overview()])];
        if self.0.gaps.count > 0 {
            sections.push(self.gap_section());
        }
        let checks = Item::Table(tables::checks().table("", &self.0.checks));
        sections.push(Section::new(format!("Checks: {}", outcome(self.0)), vec![checks]));
        Document { sections }
    }

    fn json(&self) -> impl Serialize {
        self.0
    }

    /// One row, so that runs can be appended to a history.
    fn write_csv(&self, out: &mut impl Write) -> io::Result<()> {
        tables::figures(false).write_csv(out, [("", self.0)])
    }

    fn suites(&self) -> Vec<Suite> {
        vec![Suite { name: SUITE.into(), checks: self.0.checks.clone() }]
    }
}

#[derive(Serialize)]
struct RunsJson<'a> {
    /// The first run that failed, so that a script that knows of one run sees the failure.
    #[serde(flatten)]
    decisive: Option<&'a Bubbles>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    runs: Vec<RunJson<'a>>,
}

#[derive(Serialize)]
struct RunJson<'a> {
    name: &'a str,
    #[serde(flatten)]
    bubbles: &'a Bubbles,
}

impl BubbleRuns<'_> {
    fn runs(&self) -> impl Iterator<Item = tables::Run<'_>> {
        self.0.iter().map(|(name, bubbles)| (name.as_str(), bubbles))
    }
}

impl Report for BubbleRuns<'_> {
    fn document(&self) -> Document {
        if let [(_, only)] = self.0 {
            return BubbleReport(only).document();
        }
        let mut sections = Vec::new();
        for (name, bubbles) in self.runs() {
            for section in BubbleReport(bubbles).document().sections {
                sections
                    .push(Section { title: format!("Run {name}: {}", section.title), ..section });
            }
        }
        let outcomes = self.runs().map(|(name, bubbles)| (name.into(), outcome(bubbles).into()));
        sections.push(Section::new("Runs", vec![Item::Pairs(outcomes.collect())]));
        Document { sections }
    }

    fn json(&self) -> impl Serialize {
        let failed = self.0.iter().find(|(_, bubbles)| !bubbles.passed);
        let mut runs = Vec::new();
        if self.0.len() > 1 {
            runs.extend(self.runs().map(|(name, bubbles)| RunJson { name, bubbles }));
        }
        RunsJson { decisive: failed.or(self.0.last()).map(|(_, bubbles)| bubbles), runs }
    }

    fn write_csv(&self, out: &mut impl Write) -> io::Result<()> {
        tables::figures(self.0.len() > 1).write_csv(out, self.runs())
    }

    fn suites(&self) -> Vec<Suite> {
        if let [(_, only)] = self.0 {
            return BubbleReport(only).suites();
        }
        let suite = |(name, bubbles): tables::Run| Suite {
            name: format!("{SUITE} (run {name})"),
            checks: bubbles.checks.clone(),
        };
        self.runs().map(suite).collect()
    }
}
