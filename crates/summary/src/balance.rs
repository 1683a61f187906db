//! How the ranks of a job compare.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use gfxprof_model::{Domain, Spread, Standing};
use serde::Serialize;

use crate::totals::Totals;
use crate::{Entry, Group, Rank};

/// By each measure, this many of the slowest ranks keep their tables, so that they can be explained.
const EXPLAINED: usize = 16;
/// Of kernels, and of everything else.
const CAUSES_LISTED: usize = 3;
/// A cause accounts for at least this share of a straggler's lag.
const LEAST_SHARE: f64 = 0.05;

/// A time that each rank has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    Compute,
    Communication,
    /// The span less communication. It is highest on the rank that the others wait for, whatever holds that one up.
    OutsideCommunication,
    Busy,
    Span,
}

/// Those that can make a straggler, the most telling first.
const JUDGED: [Measure; 3] = [Measure::Compute, Measure::OutsideCommunication, Measure::Span];

#[derive(Clone, Debug)]
pub struct Balance {
    /// How many were compared.
    pub ranks: usize,
    /// Those that did no GPU work, if others did. They are compared only by their span.
    pub without_gpu_work: Vec<u32>,
    pub spread: Vec<Range>,
    /// Largest lag first.
    pub stragglers: Vec<Straggler>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Range {
    pub measure: Measure,
    pub min_ns: u64,
    pub median_ns: f64,
    pub max_ns: u64,
    pub min_rank: u32,
    pub max_rank: u32,
}

#[derive(Clone, Debug, Serialize)]
pub struct Straggler {
    pub rank: u32,
    pub host: String,
    pub measure: Measure,
    pub time_ns: u64,
    pub median_ns: f64,
    /// Kernels and then calls, each by its excess.
    #[serde(skip)]
    pub causes: Vec<Excess>,
}

/// A name's time on a straggler, beside its mean over the other ranks.
#[derive(Clone, Debug, Serialize)]
pub struct Excess {
    #[serde(skip)]
    pub group: Group,
    pub name: String,
    pub calls: u64,
    pub total_ns: u64,
    pub peer_calls: f64,
    pub peer_total_ns: f64,
    pub excess_ns: f64,
}

/// Over the processes of one rank.
#[derive(Default)]
struct Times {
    host: String,
    is_stated: bool,
    calls_runtime: bool,
    compute: u64,
    communication: u64,
    busy: u64,
    span: u64,
}

impl Times {
    fn of(&self, measure: Measure) -> u64 {
        match measure {
            Measure::Compute => self.compute,
            Measure::Communication => self.communication,
            Measure::OutsideCommunication => self.span.saturating_sub(self.communication),
            Measure::Busy => self.busy,
            Measure::Span => self.span,
        }
    }

    /// A launcher, a shell or a data loader is nobody's peer.
    fn is_peer(&self, any_uses_gpu: bool) -> bool {
        self.is_stated || if any_uses_gpu { self.busy > 0 } else { self.calls_runtime }
    }
}

/// Takes ranks one by one, and keeps a few numbers of each.
#[derive(Default)]
pub(crate) struct BalanceBuilder {
    times: BTreeMap<u32, Times>,
    /// For each of [`JUDGED`], the highest first.
    slowest: [Vec<(Reverse<u64>, u32)>; 3],
    /// The tables of those, process by process.
    entries: BTreeMap<u32, Vec<Vec<Entry>>>,
}

impl BalanceBuilder {
    /// `processes` are those of one rank.
    pub fn add(&mut self, processes: &[Rank]) {
        let Rank { rank, standing, .. } = processes[0];
        if standing == Standing::Apart {
            return;
        }
        let times = self.times.entry(rank).or_default();
        for process in processes {
            times.host.clone_from(&process.host);
            times.is_stated |= process.standing == Standing::Stated;
            times.calls_runtime |= process.entries.iter().any(|entry| {
                matches!(entry.group, Group::Regions(Domain::Hip | Domain::Hsa | Domain::Rccl))
            });
            times.compute = times.compute.saturating_add(process.compute_ns);
            times.communication = times.communication.saturating_add(process.communication_ns);
            times.busy = times.busy.saturating_add(process.busy_ns);
            times.span = times.span.max(process.span_ns);
        }
        for (slowest, measure) in self.slowest.iter_mut().zip(JUDGED) {
            slowest.retain(|&(_, other)| other != rank);
            slowest.push((Reverse(times.of(measure)), rank));
            slowest.sort_unstable();
            slowest.truncate(EXPLAINED);
        }
        let is_slow = |rank: u32| self.slowest.iter().flatten().any(|&(_, slow)| slow == rank);
        self.entries.retain(|&rank, _| is_slow(rank));
        if is_slow(rank) {
            let tables = processes.iter().map(|process| process.entries.clone());
            self.entries.entry(rank).or_default().extend(tables);
        }
    }

    /// `totals` are those of all ranks.
    pub fn finish(mut self, totals: &mut Totals) -> Option<Balance> {
        let any_uses_gpu = self.times.values().any(|times| times.busy > 0);
        let left_out = self.times.extract_if(.., |_, times| !times.is_peer(any_uses_gpu));
        let mut left_out: BTreeSet<u32> = left_out.map(|(rank, _)| rank).collect();
        if self.times.len() < 2 {
            return None;
        }
        let communicates = self.times.values().any(|times| times.communication > 0);
        let (mut spread, mut stragglers) = (Vec::new(), BTreeMap::new());
        use Measure::*;
        for measure in [Compute, Communication, OutsideCommunication, Busy, Span] {
            let compared = self.times.iter().filter(|(_, times)| measure == Span || times.busy > 0);
            let values = || compared.clone().map(|(&rank, times)| (times.of(measure), rank));
            let Some(((min_ns, min_rank), (max_ns, max_rank))) = values().min().zip(values().max())
            else {
                continue;
            };
            if max_ns == 0 || measure == OutsideCommunication && !communicates {
                continue;
            }
            let found = Spread::of(values().map(|(time, rank)| (rank, time as f64)))?;
            let median_ns = found.median;
            spread.push(Range { measure, min_ns, median_ns, max_ns, min_rank, max_rank });
            if !JUDGED.contains(&measure) {
                continue;
            }
            for &rank in &found.stragglers {
                let times = &self.times[&rank];
                let (host, time_ns) = (times.host.clone(), times.of(measure));
                let causes = Vec::new();
                let straggler = Straggler { rank, host, measure, time_ns, median_ns, causes };
                stragglers.entry(rank).or_insert(straggler);
            }
        }

        let idle = self.times.iter().filter(|(_, times)| any_uses_gpu && times.busy == 0);
        let without_gpu_work: Vec<u32> = idle.map(|(&rank, _)| rank).collect();
        // The peers are the ranks whose tables are not taken out of the totals here.
        left_out.extend(&without_gpu_work);
        self.entries.retain(|rank, _| stragglers.contains_key(rank) || left_out.contains(rank));
        let mut apart = Totals::default();
        self.entries.values().flatten().for_each(|table| apart.add(table.clone()));
        let is_peer = |rank: &&u32| !self.entries.contains_key(rank) && !left_out.contains(rank);
        let mut peers =
            Peers { all: totals, apart, count: self.times.keys().filter(is_peer).count() as f64 };
        let mut stragglers: Vec<Straggler> = stragglers.into_values().collect();
        for straggler in &mut stragglers {
            let tables = self.entries.remove(&straggler.rank).unwrap_or_default();
            straggler.causes = peers.causes(tables, LEAST_SHARE * straggler.lag());
        }
        stragglers.sort_by(|left, right| right.lag().total_cmp(&left.lag()));

        Some(Balance { ranks: self.times.len(), without_gpu_work, spread, stragglers })
    }
}

impl Straggler {
    fn lag(&self) -> f64 {
        self.time_ns as f64 - self.median_ns
    }
}

struct Peers<'a> {
    all: &'a mut Totals,
    apart: Totals,
    count: f64,
}

impl Peers<'_> {
    fn causes(&mut self, tables: Vec<Vec<Entry>>, least_ns: f64) -> Vec<Excess> {
        let mut own = Totals::default();
        tables.into_iter().for_each(|table| own.add(table));
        let excess = |entry: Entry| {
            let (all, apart) = (self.all.of(&entry), self.apart.of(&entry));
            let peer_total_ns = (all.total - apart.total) as f64 / self.count;
            Excess {
                group: entry.group,
                name: entry.name,
                calls: entry.stats.calls,
                total_ns: entry.stats.total,
                peer_calls: (all.calls - apart.calls) as f64 / self.count,
                peer_total_ns,
                excess_ns: entry.stats.total as f64 - peer_total_ns,
            }
        };
        let mut found: Vec<Excess> = own.finish().into_iter().map(excess).collect();
        found.retain(|cause| self.count > 0.0 && cause.excess_ns >= least_ns);
        found.sort_by(|left, right| right.excess_ns.total_cmp(&left.excess_ns));
        let (kernels, calls): (Vec<_>, Vec<_>) =
            found.into_iter().partition(|cause| cause.group == Group::Kernels);
        [kernels, calls].into_iter().flat_map(|list| list.into_iter().take(CAUSES_LISTED)).collect()
    }
}
