//! What `profile --dry-run` shows.

use std::io::{self, Write};

use gfxprof_metrics::plan::{MetricSet, Pass, Plan, slot_usage};
use gfxprof_metrics::{Family, counter};
use gfxprof_report::{Cell, Document, Item, Report, Section, Table, write_csv};
use indexmap::IndexMap;
use serde::Serialize;

/// How many of a counter's metrics a table names.
const NAMED_METRICS: usize = 3;

/// A plan, and the number of L2 channels that its per-channel counters stand for.
pub struct PlanReport<'a>(pub &'a Plan, pub u32);

#[derive(Serialize)]
struct PlanJson<'a> {
    arch: &'a str,
    passes: Vec<PassJson<'a>>,
    metrics: Vec<MetricJson<'a>>,
}

#[derive(Serialize)]
struct PassJson<'a> {
    counters: Vec<String>,
    recorded: bool,
    slots: IndexMap<&'static str, u32>,
    reasons: IndexMap<String, &'a [String]>,
}

#[derive(Serialize)]
struct MetricJson<'a> {
    id: &'a str,
    table: String,
    name: &'a str,
    passes: &'a [usize],
}

/// The blocks in use, with the slots taken and the slots there are.
fn slots(arch: &str, pass: &Pass) -> impl Iterator<Item = (&'static str, u32, u32)> + use<> {
    slot_usage(Family::or_fallback(arch).counters(), pass.counters.keys())
        .into_iter()
        .filter(|(_, used)| *used > 0)
        .map(|(block, used)| (block.name.as_str(), used, block.slots))
}

impl PlanReport<'_> {
    fn reasons<'p>(&self, pass: &'p Pass) -> impl Iterator<Item = (String, &'p [String])> {
        pass.counters
            .iter()
            .map(|(name, reasons)| (counter::spelled_for(&self.0.arch, name), &reasons[..]))
    }

    fn opening(&self) -> String {
        let Plan { arch, metrics, recorded, .. } = self.0;
        let measured = metrics.iter().filter(|metric| !metric.passes.is_empty()).count();
        let earlier = if *recorded > 0 {
            format!(", beyond the {recorded} already recorded")
        } else {
            String::new()
        };
        format!(
            "{measured} metric(s) on {arch} take {} pass(es){earlier}. Each pass runs the program once.",
            self.0.pending().len()
        )
    }

    fn exceptions(&self) -> Vec<Item> {
        let listed = |heading: &str, keep: fn(usize) -> bool| {
            let ids: Vec<&str> = self
                .0
                .metrics
                .iter()
                .filter(|metric| keep(metric.passes.len()))
                .map(|metric| metric.row.metric.id.as_str())
                .collect();
            (!ids.is_empty()).then(|| Item::Paragraph(format!("{heading}: {}.", ids.join(", "))))
        };
        let split = listed(
            "These need more counters than one pass holds, and will be marked as cross-pass",
            |passes| passes > 1,
        );
        split
            .into_iter()
            .chain(listed("This architecture cannot measure", |passes| passes == 0))
            .collect()
    }
}

impl Report for PlanReport<'_> {
    fn document(&self) -> Document {
        let mut sections = vec![Section::new(
            "",
            [vec![Item::Paragraph(self.opening())], self.exceptions()].concat(),
        )];
        for (number, pass) in (self.0.recorded + 1..).zip(self.0.pending()) {
            let used: Vec<String> = slots(&self.0.arch, pass)
                .map(|(block, used, slots)| format!("{block} {used}/{slots}"))
                .collect();
            let why = |(counter, reasons): (String, &[String])| {
                let (named, others) = reasons.split_at(reasons.len().min(NAMED_METRICS));
                (
                    counter,
                    named.join(", ")
                        + &if others.is_empty() {
                            String::new()
                        } else {
                            format!(" and {} more", others.len())
                        },
                )
            };
            sections.push(Section::new(
                format!("Pass {number}: {}", used.join(", ")),
                vec![Item::Pairs(self.reasons(pass).map(why).collect())],
            ));
        }
        Document { sections }
    }

    fn json(&self) -> impl Serialize {
        let Plan { arch, passes, metrics, recorded } = self.0;
        let passes = passes.iter().enumerate().map(|(index, pass)| PassJson {
            counters: pass.requests(arch, self.1),
            recorded: index < *recorded,
            slots: slots(arch, pass).map(|(block, used, _)| (block, used)).collect(),
            reasons: self.reasons(pass).collect(),
        });
        let metrics =
            metrics.iter().filter(|metric| !metric.passes.is_empty()).map(|planned| MetricJson {
                id: &planned.row.metric.id,
                table: format!("{}.{}", planned.row.block, planned.row.table),
                name: &planned.row.metric.name,
                passes: &planned.passes,
            });
        PlanJson { arch, passes: passes.collect(), metrics: metrics.collect() }
    }

    fn write_csv(&self, out: &mut impl Write) -> io::Result<()> {
        let row = |index: usize, (counter, reasons): (String, &[String])| {
            vec![Cell::Id(index as u64), Cell::Text(counter), Cell::Text(reasons.join(" "))]
        };
        let rows = self
            .0
            .passes
            .iter()
            .enumerate()
            .flat_map(|(index, pass)| self.reasons(pass).map(move |reason| row(index, reason)));
        write_csv(out, &Table::new("", ["pass", "counter", "for"]).with_rows(rows))
    }
}

/// What `--list-sets` shows.
pub struct SetListing;

impl Report for SetListing {
    fn document(&self) -> Document {
        Document {
            sections: vec![Section::new(
                "",
                vec![Item::Pairs(
                    MetricSet::all()
                        .map(|set| (set.name.to_owned(), set.about.to_owned()))
                        .collect(),
                )],
            )],
        }
    }

    fn json(&self) -> impl Serialize {
        MetricSet::all()
            .map(|set| (set.name, set.ids().collect::<Vec<_>>()))
            .collect::<IndexMap<_, _>>()
    }

    fn write_csv(&self, out: &mut impl Write) -> io::Result<()> {
        let rows = MetricSet::all()
            .flat_map(|set| set.ids().map(move |id| vec![Cell::text(set.name), Cell::text(id)]));
        write_csv(out, &Table::new("", ["set", "metric"]).with_rows(rows))
    }
}
