use gfxprof_base::Notice;
use gfxprof_model::Domain;
use gfxprof_report::Finding;
use serde::Serialize;

use super::balance::BalanceJson;
use super::comparison::{self, Pair};
use super::{SummaryReport, percent, total};
use crate::{Damaged, Entry, Gpu, Group, Stacks, Stats, Summary};

#[derive(Serialize)]
pub(super) struct ReportJson<'a> {
    #[serde(flatten)]
    run: RunJson<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    baseline: Option<RunJson<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    comparison: Option<Vec<PairJson<'a>>>,
}

#[derive(Serialize)]
struct RunJson<'a> {
    dispatches: u64,
    #[serde(flatten)]
    tables: TablesJson<'a>,
    domains: Vec<EntryJson<'a>>,
    gpus: Vec<GpuJson<'a>>,
    ranks: Vec<RankJson<'a>>,
    #[serde(flatten)]
    balance: BalanceJson<'a>,
    damaged: &'a [Damaged],
    stacks: &'a Stacks,
    findings: &'a [Finding],
    notices: &'a [Notice],
}

#[derive(Default, Serialize)]
struct TablesJson<'a> {
    kernels: Vec<EntryJson<'a>>,
    apis: Vec<EntryJson<'a>>,
    copies: Vec<EntryJson<'a>>,
    allocations: Vec<EntryJson<'a>>,
    markers: Vec<EntryJson<'a>>,
    host_ranges: Vec<EntryJson<'a>>,
}

#[derive(Serialize)]
struct EntryJson<'a> {
    name: &'a str,
    calls: u64,
    total_ns: u64,
    mean_ns: f64,
    min_ns: u64,
    max_ns: u64,
    stddev_ns: Option<f64>,
    percent: Option<f64>,
    #[serde(flatten)]
    more: More<'a>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum More<'a> {
    Kernel { rank: Option<usize>, short_name: &'a str, clipped_total_ns: u64 },
    Memory { domain: &'static str, bytes: Option<u64> },
    Marker { gpu_ns: Option<u64>, gpu_calls: Option<u64> },
    Region { domain: &'static str },
}

#[derive(Serialize)]
struct GpuJson<'a> {
    #[serde(flatten)]
    gpu: &'a Gpu,
    ranks: Vec<u32>,
}

#[derive(Serialize)]
struct RankJson<'a> {
    rank: u32,
    host: &'a str,
    pid: u64,
    source: &'a str,
    span_ns: u64,
    busy_ns: u64,
    compute_ns: u64,
    communication_ns: u64,
    #[serde(flatten)]
    tables: Option<TablesJson<'a>>,
}

#[derive(Serialize)]
struct PairJson<'a> {
    domain: &'static str,
    name: &'a str,
    calls: [Option<u64>; 2],
    total_ns: [Option<u64>; 2],
    mean_ns: [Option<f64>; 2],
    mean_percent: Option<f64>,
    exceeds_spread: Option<bool>,
}

fn entry_json<'a>(name: &'a str, stats: &Stats, whole: f64, more: More<'a>) -> EntryJson<'a> {
    let Stats { calls, total, min, max, .. } = *stats;
    EntryJson {
        name,
        calls,
        total_ns: total,
        mean_ns: stats.mean(),
        min_ns: min,
        max_ns: max,
        stddev_ns: stats.deviation(),
        percent: percent(total, whole),
        more,
    }
}

fn pair_json(pair: Pair) -> PairJson {
    let difference = pair.difference();
    PairJson {
        domain: pair.group.label(),
        name: pair.name,
        calls: pair.sides.map(|side| Some(side?.calls)),
        total_ns: pair.sides.map(|side| Some(side?.total)),
        mean_ns: pair.sides.map(|side| Some(side?.mean())),
        mean_percent: difference.and_then(|difference| difference.percent),
        exceeds_spread: difference.and_then(|difference| difference.exceeds_spread),
    }
}

impl SummaryReport<'_> {
    pub(super) fn to_json(&self) -> ReportJson<'_> {
        let comparison = |baseline| {
            comparison::pair(baseline, self.summary).into_iter().map(pair_json).collect()
        };
        ReportJson {
            run: self.run_json(self.summary),
            baseline: self.baseline.map(|baseline| self.run_json(baseline)),
            comparison: self.baseline.map(comparison),
        }
    }

    fn run_json<'a>(&'a self, summary: &'a Summary) -> RunJson<'a> {
        let domains = self.domains(&summary.entries);
        let whole = domains.iter().map(|(_, stats)| stats.total as f64).sum();
        let rank = |rank: &'a crate::Rank| RankJson {
            rank: rank.rank,
            host: &rank.host,
            pid: rank.pid,
            source: &rank.source,
            span_ns: rank.span_ns,
            busy_ns: rank.busy_ns,
            compute_ns: rank.compute_ns,
            communication_ns: rank.communication_ns,
            tables: self.options.by_rank.then(|| self.tables_json(&rank.entries)),
        };
        RunJson {
            dispatches: summary.group(Group::Kernels).iter().map(|entry| entry.stats.calls).sum(),
            tables: self.tables_json(&summary.entries),
            domains: domains
                .iter()
                .map(|(group, stats)| {
                    entry_json(group.label(), stats, whole, More::Region { domain: group.label() })
                })
                .collect(),
            gpus: summary
                .gpus
                .iter()
                .map(|gpu| GpuJson {
                    gpu,
                    ranks: gpu
                        .processes
                        .iter()
                        .map(|&process| summary.ranks[process].rank)
                        .collect(),
                })
                .collect(),
            ranks: summary.ranks.iter().map(rank).collect(),
            balance: self.balance_json(summary),
            damaged: &summary.damaged,
            stacks: &summary.stacks,
            findings: &summary.findings,
            notices: &summary.notices,
        }
    }

    fn tables_json<'a>(&'a self, entries: &'a [Entry]) -> TablesJson<'a> {
        let mut json = TablesJson::default();
        for (group, entries) in self.groups(entries) {
            let (whole, domain) = (total(entries), group.label());
            for entry in entries {
                let (table, more) = match group {
                    Group::Kernels => {
                        let (rank, short_name) =
                            (self.ranks.get(entry.name.as_str()).copied(), self.short(&entry.name));
                        (
                            &mut json.kernels,
                            More::Kernel {
                                rank,
                                short_name,
                                clipped_total_ns: entry
                                    .stats
                                    .total
                                    .saturating_sub(entry.overrun_ns),
                            },
                        )
                    }
                    Group::Copies => {
                        (&mut json.copies, More::Memory { domain, bytes: entry.bytes })
                    }
                    Group::Allocations | Group::Scratch => {
                        (&mut json.allocations, More::Memory { domain, bytes: entry.bytes })
                    }
                    Group::Regions(Domain::Marker) => {
                        let (gpu_calls, gpu_ns) = entry.launched.unzip();
                        (&mut json.markers, More::Marker { gpu_ns, gpu_calls })
                    }
                    Group::Regions(Domain::Other) => {
                        (&mut json.host_ranges, More::Region { domain })
                    }
                    Group::Regions(_) => (&mut json.apis, More::Region { domain }),
                };
                table.push(entry_json(self.named(entry), &entry.stats, whole, more));
            }
        }
        json
    }
}
