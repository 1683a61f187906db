//! The summary for the browser, whose tables describe themselves.

use gfxprof_base::Notice;
use gfxprof_report::{Column, Columns, Finding, Kind, PageTable};
use serde::Serialize;

use super::json::StacksJson;
use super::report::{SummaryReport, dispatches, span_ns};
use super::tables::totals::{Category, percent};
use super::tables::{gpus, ranks, totals};
use crate::{Group, Straggler, Summary};

/// The page names this many stragglers and counts the rest.
const NAMED_STRAGGLERS: usize = 10;

#[derive(Serialize)]
struct Page<'a> {
    /// One row.
    figures: PageTable<'a>,
    totals: Vec<Totals<'a>>,
    gpus: PageTable<'a>,
    gaps: PageTable<'a>,
    job: Option<Job<'a>>,
    stacks: StacksJson<'a, PageTable<'a>>,
    findings: &'a [Finding],
    notices: &'a [Notice],
}

#[derive(Serialize)]
struct Totals<'a> {
    key: &'static str,
    title: &'static str,
    table: PageTable<'a>,
}

#[derive(Serialize)]
struct Job<'a> {
    stragglers: Vec<String>,
    more_stragglers: usize,
    causes: PageTable<'a>,
    spread: PageTable<'a>,
    ranks: PageTable<'a>,
}

fn figures(summary: &Summary) -> PageTable<'_> {
    type Col<'a> = Column<'a, &'a Summary>;
    let count = |key, [one, many]: [&str; 2], count: u64| {
        Col::new(key, if count == 1 { one } else { many }, Kind::Count, move |_| count)
    };
    let span = if summary.ranks.len() > 1 { "Longest process" } else { "Duration" };
    Columns::new([
        Col::new("span_ns", span, Kind::Duration, |summary| span_ns(summary)),
        Col::new("busy_percent", "GPU busy", Kind::Percent, |summary| {
            let gpus = || summary.gpus.iter();
            let spans = gpus().map(|gpu| Some(gpu.busy_ns as f64 + gpu.idle_ns? as f64));
            let whole = spans.sum::<Option<f64>>()?;
            percent(gpus().map(|gpu| gpu.busy_ns).fold(0, u64::saturating_add), whole)
        }),
        count("dispatches", ["Dispatch", "Dispatches"], dispatches(summary)),
        count("kernels", ["Kernel", "Kernels"], summary.group(Group::Kernels).len() as u64),
        count("gpus", ["GPU", "GPUs"], summary.gpus.len() as u64),
        count("processes", ["Process", "Processes"], summary.ranks.len() as u64),
    ])
    .page([summary])
}

impl SummaryReport<'_> {
    /// What the browser's Summary and Flame graph tabs draw.
    pub fn page(&self) -> impl Serialize {
        let summary = self.summary;
        let mut tables = Vec::new();
        for (category, key, title) in Category::ALL {
            let rows = totals::entry_rows(self, &summary.entries, category);
            if rows.clone().next().is_some() {
                tables.push(Totals {
                    key,
                    title,
                    table: totals::entries(self, category).page(rows),
                });
            }
        }
        let job = summary.balance.as_ref().map(|balance| {
            let named = &balance.stragglers[..balance.stragglers.len().min(NAMED_STRAGGLERS)];
            Job {
                stragglers: named.iter().map(Straggler::message).collect(),
                more_stragglers: balance.stragglers.len() - named.len(),
                causes: ranks::causes(self).page(ranks::cause_rows(named)),
                spread: ranks::spread().page(&balance.spread),
                ranks: ranks::processes().page(&summary.ranks),
            }
        });
        let functions = totals::functions(&summary.stacks).page(&summary.stacks.functions);
        Page {
            figures: figures(summary),
            totals: tables,
            gpus: gpus::gpus(summary).page(&summary.gpus),
            gaps: gpus::gaps(self, summary).page(gpus::gap_rows(summary)),
            job,
            stacks: StacksJson::new(summary, functions),
            findings: &summary.findings,
            notices: &summary.notices,
        }
    }
}
