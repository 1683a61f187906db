//! The summary for scripts: how its tables nest.

use gfxprof_report::{Record, Records};
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::options::ListedRun;
use super::report::{SummaryReport, dispatches};
use super::tables::totals::Category;
use super::tables::{gpus, ranks, totals};
use crate::stacks::Call;
use crate::{Entry, Group, HostActivity, Straggler, Summary};

#[derive(Serialize)]
pub(super) struct ReportJson<'a> {
    #[serde(flatten)]
    run: RunJson<'a>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    runs: &'a [ListedRun],
    #[serde(skip_serializing_if = "Option::is_none")]
    baseline: Option<RunJson<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    comparison: Option<Records<'a>>,
}

struct RunJson<'a> {
    report: &'a SummaryReport<'a>,
    summary: &'a Summary,
}

/// A table for each [`Category`].
struct TotalsJson<'a> {
    report: &'a SummaryReport<'a>,
    entries: &'a [Entry],
}

#[derive(Serialize)]
struct GpuJson<'k, 'a> {
    #[serde(flatten)]
    gpu: Record<'k, 'a>,
    launch_latency: Option<Record<'k, 'a>>,
    gaps: Vec<GapJson<'k, 'a>>,
    ranks: Vec<u32>,
}

#[derive(Serialize)]
struct GapJson<'k, 'a> {
    #[serde(flatten)]
    gap: Record<'k, 'a>,
    host: &'a [HostActivity],
}

#[derive(Serialize)]
struct RankJson<'k, 'a> {
    #[serde(flatten)]
    rank: Record<'k, 'a>,
    #[serde(flatten)]
    totals: Option<TotalsJson<'a>>,
}

#[derive(Serialize)]
struct StragglerJson<'a> {
    #[serde(flatten)]
    straggler: &'a Straggler,
    message: String,
    causes: Records<'a>,
}

#[derive(Serialize)]
pub(super) struct StacksJson<'a, T> {
    samples: u64,
    total_ns: u64,
    functions: T,
    flame: &'a [Call],
}

impl<'a, T> StacksJson<'a, T> {
    pub(super) fn new(summary: &'a Summary, functions: T) -> Self {
        let stacks = &summary.stacks;
        Self { samples: stacks.samples, total_ns: stacks.total_ns, functions, flame: &stacks.flame }
    }
}

impl SummaryReport<'_> {
    pub(super) fn to_json(&self) -> ReportJson<'_> {
        ReportJson {
            run: RunJson { report: self, summary: self.summary },
            runs: &self.runs,
            baseline: self.baseline.map(|summary| RunJson { report: self, summary }),
            comparison: self.baseline.map(|baseline| self.comparison_json(baseline)),
        }
    }
}

impl TotalsJson<'_> {
    fn add_to<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        for (category, key, _) in Category::ALL {
            let rows = totals::entry_rows(self.report, self.entries, category);
            map.serialize_entry(key, &totals::entries(self.report, category).json(rows))?;
        }
        Ok(())
    }
}

impl Serialize for TotalsJson<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        self.add_to(&mut map)?;
        map.end()
    }
}

impl RunJson<'_> {
    fn add_gpus<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        let Self { report, summary } = *self;
        let (columns, latencies) = (gpus::gpus(summary), gpus::latencies(summary));
        let gaps = gpus::gaps(report, summary);
        let rows = summary.gpus.iter().enumerate().map(|(index, gpu)| GpuJson {
            gpu: columns.record(&gpu),
            launch_latency: gpu.launch_latency.map(|latency| latencies.record(&(gpu, latency))),
            gaps: gpus::gaps_of(index, gpu)
                .map(|row| GapJson { gap: gaps.record(&row), host: &row.gap.host })
                .collect(),
            ranks: gpus::ranks_of(summary, gpu).collect(),
        });
        map.serialize_entry("gpus", &Vec::from_iter(rows))
    }

    fn add_ranks<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        let Self { report, summary } = *self;
        let processes = ranks::processes();
        let rows = summary.ranks.iter().map(|rank| RankJson {
            rank: processes.record(&rank),
            totals: report.options.by_rank.then_some(TotalsJson { report, entries: &rank.entries }),
        });
        map.serialize_entry("ranks", &Vec::from_iter(rows))?;

        let (spread, stragglers, without_gpu_work) = match &summary.balance {
            Some(it) => (&it.spread[..], &it.stragglers[..], &it.without_gpu_work[..]),
            None => Default::default(),
        };
        let causes = ranks::causes(report);
        let stragglers = stragglers.iter().map(|straggler| StragglerJson {
            straggler,
            message: straggler.message(),
            causes: causes.json(ranks::cause_rows(std::slice::from_ref(straggler))),
        });
        map.serialize_entry("spread", &ranks::spread().json(spread))?;
        map.serialize_entry("stragglers", &Vec::from_iter(stragglers))?;
        map.serialize_entry("ranks_without_gpu_work", without_gpu_work)
    }
}

impl Serialize for RunJson<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { report, summary } = *self;
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("dispatches", &dispatches(summary))?;
        TotalsJson { report, entries: &summary.entries }.add_to(&mut map)?;
        let domains = totals::domain_rows(report, &summary.entries);
        map.serialize_entry("domains", &totals::domains(Group::label).json(domains))?;
        self.add_gpus(&mut map)?;
        self.add_ranks(&mut map)?;
        map.serialize_entry("damaged", &summary.damaged)?;
        let functions = totals::functions(&summary.stacks).json(&summary.stacks.functions);
        map.serialize_entry("stacks", &StacksJson::new(summary, functions))?;
        map.serialize_entry("findings", &summary.findings)?;
        map.serialize_entry("notices", &summary.notices)?;
        map.end()
    }
}
