//! What sets a slow rank apart. The slowest few and a few typical ones are read again, so nothing is kept for every rank.

use gfxprof_base::{Notice, NoticeCode};
use gfxprof_import::counters::median;
use gfxprof_metrics::{Normalization, Quantity, Row};
use gfxprof_model::{KernelName, Selection, Spread, is_communication};

use super::ranks::Job;
use super::result::{JobAnalysis, KernelContrast, MetricContrast, RankStats, Straggler};
use crate::{KernelStats, MetricValues, Result, Workload};

const EXPLAINED_RANKS: usize = 5;
const PEERS: usize = 5;
const KERNELS: usize = 3;
const METRICS: usize = 5;
/// A kernel is named if it makes up this much of the rank's excess.
const LEAST_SHARE: f64 = 0.1;
/// A metric is named if it is this far from the peers' median, as a share of the larger of the two.
const LEAST_CHANGE: f64 = 0.1;
const LEAST_PERCENTAGE_POINTS: f64 = 2.0;

/// A rank's selected kernels, and the dispatches of each.
struct Side {
    workload: Workload,
    kernels: Vec<KernelStats>,
    groups: Vec<Vec<u32>>,
}

impl Side {
    fn place(&self, kernel: usize) -> Option<usize> {
        self.kernels.binary_search_by_key(&kernel, |stats| stats.rank).ok()
    }

    fn metrics(&self, kernel: usize) -> Result<Option<Vec<MetricValues>>> {
        let Some(place) = self.place(kernel) else { return Ok(None) };
        let catalogue = &self.workload.gpus[self.workload.main_gpu(&self.groups[place])].catalogue;
        let roles = catalogue.family().roles();
        // These blocks repeat the others' rows.
        let repeating = [roles.memory_chart, roles.roofline];
        let telling = |row: &Row| !row.per_channel && !repeating.contains(&row.block);
        let rows: Vec<Row> = catalogue.rows().filter(telling).collect();
        self.workload.metrics(&self.groups[place], &rows, Normalization::default(), false).map(Some)
    }
}

impl Job {
    /// Fills in the spread and the stragglers. The notice says why they could not be explained.
    pub(super) fn find_stragglers(
        &self,
        job: &mut JobAnalysis,
        names: &[KernelName],
        selection: &Selection,
    ) -> Option<Notice> {
        let spread =
            Spread::of(job.ranks.iter().filter_map(|rank| Some((rank.rank, rank.work_ns?))))?;
        let typical_ns = spread.median;
        job.ranks
            .iter_mut()
            .for_each(|rank| rank.straggler = spread.stragglers.contains(&rank.rank));
        job.rank_spread = Some(spread);
        let excess = |rank: &RankStats| rank.work_ns.unwrap_or(0.0) - typical_ns;
        let (mut slow, mut typical): (Vec<&RankStats>, Vec<_>) =
            job.ranks.iter().filter(|rank| rank.work_ns.is_some()).partition(|rank| rank.straggler);
        slow.sort_by(|left, right| excess(right).total_cmp(&excess(left)));
        typical.retain(|rank| rank.in_metrics);
        typical.sort_by(|left, right| excess(left).abs().total_cmp(&excess(right).abs()));
        let mut peers: Vec<u32> = typical.iter().take(PEERS).map(|rank| rank.rank).collect();
        peers.sort_unstable();
        job.stragglers = Vec::from_iter(slow.iter().map(|rank| Straggler {
            rank: rank.rank,
            path: rank.path.clone(),
            host: rank.host.clone(),
            excess_ns: excess(rank),
            peers: Vec::new(),
            kernels: Vec::new(),
        }));
        if slow.is_empty() || peers.is_empty() {
            return None;
        }
        let side = |rank: u32| -> Result<Side> {
            let workload = self.read_numbered(rank, &[], names)?;
            let (kernels, groups) = workload.group_by_kernel(&workload.select_as_rank(selection)?);
            Ok(Side { workload, kernels, groups })
        };
        let mut explain = || -> Result<()> {
            let sides = peers.iter().map(|&rank| side(rank)).collect::<Result<Vec<_>>>()?;
            for (straggler, stats) in job.stragglers.iter_mut().zip(&slow).take(EXPLAINED_RANKS) {
                straggler.kernels = contrast(
                    &side(straggler.rank)?,
                    &sides,
                    straggler.excess_ns,
                    stats.in_metrics,
                )?;
                straggler.peers.clone_from(&peers);
            }
            Ok(())
        };
        let error = explain().err()?;
        Some(Notice::new(
            NoticeCode::StragglersUnexplained,
            format!("what sets the slow ranks apart is unknown: {error}"),
        ))
    }
}

/// Metrics are only compared between ranks that are `alike`.
fn contrast(
    slow: &Side,
    peers: &[Side],
    excess_ns: f64,
    alike: bool,
) -> Result<Vec<KernelContrast>> {
    let against_peers = |stats: &KernelStats| {
        let typical = |figure: fn(&KernelStats) -> f64| {
            let of = |peer: &Side| {
                peer.place(stats.rank).map_or(0.0, |place| figure(&peer.kernels[place]))
            };
            median(&mut Vec::from_iter(peers.iter().map(of))).unwrap_or(0.0)
        };
        let name = &slow.workload.kernels[stats.rank];
        let kernel = KernelContrast {
            name: name.full.clone(),
            short_name: name.short.clone(),
            calls: stats.calls,
            peer_calls: typical(|stats| stats.calls as f64),
            total_ns: stats.total_ns.unwrap_or(0.0),
            peer_total_ns: typical(|stats| stats.total_ns.unwrap_or(0.0)),
            metrics: Vec::new(),
        };
        (kernel.total_ns - kernel.peer_total_ns, stats.rank, kernel)
    };
    let works =
        |stats: &&KernelStats| !is_communication(&slow.workload.kernels[stats.rank].recorded);
    let mut kernels: Vec<_> = slow.kernels.iter().filter(works).map(against_peers).collect();
    kernels.sort_by(|left, right| right.0.total_cmp(&left.0));
    let mut named = Vec::new();
    for (excess, rank, mut kernel) in kernels.into_iter().take(KERNELS) {
        if !named.is_empty() && excess < LEAST_SHARE * excess_ns {
            break;
        }
        if alike {
            let others = peers.iter().filter_map(|peer| peer.metrics(rank).transpose());
            let slowdown = (kernel.total_ns / kernel.calls as f64)
                / (kernel.peer_total_ns / kernel.peer_calls);
            let own = slow.metrics(rank)?.unwrap_or_default();
            kernel.metrics = differing(&own, &others.collect::<Result<Vec<_>>>()?, slowdown);
        }
        named.push(kernel);
    }
    Ok(named)
}

/// The metrics that lie outside the peers' range, but for those that only restate the launch's time.
fn differing(
    own: &[MetricValues],
    peers: &[Vec<MetricValues>],
    slowdown: f64,
) -> Vec<MetricContrast> {
    let differs = |(index, metric): (usize, &MetricValues)| {
        let (row, value) = (&metric.row, *metric.main().as_ref().ok()?);
        let of_peer = |peer: &Vec<MetricValues>| {
            peer.get(index).filter(|other| other.row.id == row.id)?.main().clone().ok()
        };
        let mut others: Vec<f64> = peers.iter().filter_map(of_peer).collect();
        let peer_value = median(&mut others)?;
        let scatter = others.iter().map(|other| (other - peer_value).abs()).fold(0.0, f64::max);
        let gap = (value - peer_value).abs();
        let change = gap / value.abs().max(peer_value.abs());
        let follows = |ratio: f64| (value / peer_value / ratio - 1.0).abs() < LEAST_CHANGE / 2.0;
        let is_time =
            matches!(row.metric.unit.quantity(), Quantity::Nanoseconds | Quantity::Cycles);
        let restates = follows(1.0 / slowdown) || is_time && follows(slowdown);
        let slight = row.metric.unit.is_percent() && gap < LEAST_PERCENTAGE_POINTS;
        (change >= LEAST_CHANGE && gap > 2.0 * scatter && !restates && !slight).then(|| {
            let (id, name, unit) = (row.id.clone(), row.name.clone(), row.unit.clone());
            (change, MetricContrast { id, name, unit, value, peer_value })
        })
    };
    let mut found: Vec<_> = own.iter().enumerate().filter_map(differs).collect();
    found.sort_by(|left, right| right.0.total_cmp(&left.0));
    // One quantity may be in several tables, or in several units.
    found.dedup_by(|later, earlier| later.1.value == earlier.1.value && later.0 == earlier.0);
    found.into_iter().take(METRICS).map(|(_, metric)| metric).collect()
}
