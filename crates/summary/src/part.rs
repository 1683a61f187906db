//! What one scan says of some processes. Parts are small, can be stored, and merge into a summary.

use std::io;

use gfxprof_base::{Notice, NoticeCode, Progress};
use gfxprof_import::{Resolved, Result, Trace};
use gfxprof_model::{Batch, Dictionary, Domain, RankNumber, Wants, is_communication};
use serde::{Deserialize, Serialize};

use crate::checks::{Clocks, LaunchJoin, Lost, Timeline};
use crate::collect::Collector;
use crate::losses::Losses;
use crate::stacks::Tree;
use crate::timing_faults::{TimingFaults, is_far_off};
use crate::{Entry, Gpu, Group, Rank, gaps, gpus, launches, markers, totals};

const WANTS: Wants =
    Wants { counter_values: false, arguments: false, samples: false, details: false, ..Wants::ALL };

pub type Consume<'a> = &'a mut (dyn FnMut(&Batch) -> Result<()> + Send);

#[derive(Serialize, Deserialize)]
pub struct Part {
    /// In order of rank.
    pub(crate) processes: Vec<Rank>,
    gpus: Vec<StoredGpu>,
    pub(crate) stacks: Tree,
    pub(crate) timing_faults: TimingFaults,
    pub(crate) notices: Vec<Notice>,
    pub(crate) has_lost_kernels: bool,
}

/// A GPU, with the fields that its JSON leaves out.
#[derive(Clone, Serialize, Deserialize)]
struct StoredGpu(Gpu, Vec<usize>, Losses, Option<String>);

impl Part {
    /// Keeps the `gaps` largest gaps of each GPU.
    pub fn of(trace: &Trace, gaps: usize, progress: &Progress) -> Result<Self> {
        Self::of_scan(trace, gaps, |wants, consume| trace.scan(wants, progress, consume))
    }

    /// Reads the sampled quantities too, whose clock is then checked.
    pub(crate) fn with_readings(trace: &Trace, progress: &Progress) -> Result<Self> {
        Self::of_scan(trace, 0, |wants, consume| {
            trace.scan(Wants { samples: true, ..wants }, progress, consume)
        })
    }

    pub(crate) fn of_scan(
        trace: &Trace,
        gaps: usize,
        scan: impl FnOnce(Wants, Consume) -> Result<()>,
    ) -> Result<Self> {
        let mut collector = Collector::default();
        collector.hides_kernels = trace.resolved().is_some_and(Resolved::hides_kernels);
        scan(WANTS, &mut |batch| Ok(collector.push(batch, &trace.dictionary)?))?;
        // The GPU's work may be among what was passed over.
        if collector.work.is_empty() {
            trace.note_unread(&trace.units)?;
        }
        let mut ranks: Vec<_> = trace.process_ranks().into_iter().map(Some).collect();
        for (process, _) in trace.dictionary.processes.iter() {
            if !trace.selects_process(process) {
                ranks[usize::from(process)] = None;
            }
        }
        Ok(Self::new(collector, &trace.dictionary, &ranks, gaps)?)
    }

    /// `ranks` has each process's rank, unless it is left out.
    pub(crate) fn new(
        collector: Collector,
        dictionary: &Dictionary,
        ranks: &[Option<RankNumber>],
        gaps_kept: usize,
    ) -> io::Result<Self> {
        let Collector {
            tallies,
            work,
            calls,
            markers,
            frames,
            mut clocks,
            audit,
            hides_kernels,
            unfinished,
            ..
        } = collector;
        let (gpu_of, mut gpus) = gpus::identify(dictionary);
        let calls = calls.finish();
        clocks.resize(dictionary.processes.count(), Clocks::default());
        let mut join = LaunchJoin::new(audit, &calls)?;
        let launches = launches::tie(
            &work.finish(),
            &mut join,
            &gpu_of,
            &mut gpus,
            !markers.is_empty(),
            dictionary,
        )?;
        let mut lost = join.finish(dictionary)?;
        if hides_kernels {
            lost.fill(Lost::default());
        }
        let launched = markers::launched_under(&markers.finish(), &launches.on_thread, dictionary)?;
        let gpus::Timelines { mut gpus, gaps, busy, overlaps } =
            gpus::sweep(&launches.on_gpu, gpus, gaps_kept, &lost, dictionary)?;
        gpus::add_latencies(&launches.latencies, &mut gpus)?;
        gpus.iter_mut()
            .zip(gaps::describe(gaps, &calls, dictionary)?)
            .for_each(|(gpu, gaps)| gpu.gaps = gaps);
        // The tables below need the room if markers have millions of names.
        let launches::Launches { mut tied, earliest, .. } = { launches };
        tied.retain(|&id| clocks[usize::from(id)].agree(Timeline::Markers, Timeline::Calls));
        drop(calls);
        for (&process, &(_, latency)) in &earliest {
            if is_far_off(latency) {
                let own = gpus.iter_mut().filter(|gpu| gpu.processes.contains(&process.into()));
                own.for_each(Gpu::distrust_calls);
            }
        }
        let mut notices = dictionary.notices();
        for (id, process) in dictionary.processes.iter() {
            let lost = lost[usize::from(id)];
            if lost.launches() > 0 {
                let message = format!(
                    "{}: {}. Their records were lost or left out, so totals are too low, idle time is unknown, and ranks are not compared",
                    process.source.display(),
                    lost.describe()
                );
                notices.push(Notice::new(NoticeCode::KernelsLost, message));
            }
        }

        let mut counts = vec![0; dictionary.processes.count()];
        tallies.keys().for_each(|&(process, ..)| counts[usize::from(process)] += 1);
        let mut entries = Vec::from_iter(counts.into_iter().map(Vec::with_capacity));
        for ((process, group, name), tally) in tallies {
            let is_tied = group == Group::Regions(Domain::Marker) && tied.contains(&process);
            entries[usize::from(process)].push(Entry {
                group,
                name: dictionary.text(name).to_owned(),
                symbol: dictionary.text(tally.symbol).to_owned(),
                stats: tally.stats,
                overrun_ns: match overlaps.overruns.get(&(process, name)) {
                    Some(&(past, _)) if group == Group::Kernels => past,
                    _ => 0,
                },
                bytes: (tally.sized > 0).then_some(tally.bytes),
                sized: (tally.sized, tally.sized_ns),
                launched: is_tied
                    .then(|| launched.get(&(process, name)).copied().unwrap_or_default()),
            });
        }

        let mut order: Vec<_> = dictionary
            .processes
            .iter()
            .filter_map(|(id, process)| Some((usize::from(id), ranks[usize::from(id)]?, process)))
            .collect();
        order.sort_by_key(|&(_, RankNumber { rank, .. }, process)| {
            (rank, process.unit, process.pid, &process.guid)
        });
        let (mut place_of, mut processes) = (vec![0; ranks.len()], Vec::new());
        for (id, RankNumber { rank, standing }, process) in order {
            place_of[id] = processes.len();
            totals::sort(&mut entries[id]);
            let extent = clocks[id].span();
            let kernel_time = |wanted: bool| {
                let kernels = entries[id].iter().filter(|entry| entry.group == Group::Kernels);
                let chosen = kernels.filter(|entry| is_communication(&entry.name) == wanted);
                chosen.map(|entry| entry.stats.total).fold(0, u64::saturating_add)
            };
            processes.push(Rank {
                rank,
                standing,
                host: process.host.clone(),
                pid: process.pid,
                guid: process.guid.clone(),
                source: process.source.display().to_string(),
                span_ns: extent.end - extent.start,
                busy_ns: busy[id],
                compute_ns: kernel_time(false),
                communication_ns: kernel_time(true),
                entries: std::mem::take(&mut entries[id]),
            });
        }
        let stored = |gpu: Gpu| {
            let places = gpu.processes.iter().map(|&process| place_of[process]).collect();
            let (losses, device) = (gpu.losses, gpu.device.clone());
            StoredGpu(gpu, places, losses, device)
        };

        Ok(Self {
            processes,
            gpus: gpus.into_iter().filter(|gpu| !gpu.processes.is_empty()).map(stored).collect(),
            stacks: Tree::of(&frames.finish(), dictionary)?,
            timing_faults: TimingFaults::of(unfinished, &overlaps, earliest, &clocks, dictionary),
            notices,
            has_lost_kernels: lost.iter().any(|lost| lost.launches() > 0),
        })
    }

    /// `place` turns an index of [`Self::processes`] into one of the summary's.
    pub(crate) fn gpus(&self, place: impl Fn(usize) -> usize) -> Vec<Gpu> {
        let restore = |StoredGpu(gpu, processes, losses, device)| {
            let processes = processes.into_iter().map(&place).collect();
            Gpu { processes, losses, device, ..gpu }
        };
        self.gpus.iter().cloned().map(restore).collect()
    }
}
