//! What one scan says of some processes. Parts are small, can be stored, and merge into a summary.

use std::io;

use gfxprof_base::{Notice, Progress};
use gfxprof_import::{Result, Trace};
use gfxprof_model::{Batch, Dictionary, Domain, RankNumber, Wants, is_communication};
use serde::{Deserialize, Serialize};

use crate::collect::Collector;
use crate::losses::Losses;
use crate::stacks::Tree;
use crate::timing_faults::TimingFaults;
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
}

/// A GPU, with the fields that its JSON leaves out.
#[derive(Clone, Serialize, Deserialize)]
struct StoredGpu(Gpu, Vec<usize>, Losses, Option<String>);

impl Part {
    /// Keeps the `gaps` largest gaps of each GPU.
    pub fn of(trace: &Trace, gaps: usize, progress: &Progress) -> Result<Self> {
        Self::of_scan(trace, gaps, |wants, consume| trace.scan(wants, progress, consume))
    }

    pub(crate) fn of_scan(
        trace: &Trace,
        gaps: usize,
        scan: impl FnOnce(Wants, Consume) -> Result<()>,
    ) -> Result<Self> {
        let mut collector = Collector::default();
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
        let Collector { tallies, work, calls, markers, frames, extents, unfinished, .. } =
            collector;
        let (gpu_of, mut gpus) = gpus::identify(dictionary);
        let calls = calls.finish();
        let launches = launches::tie(
            &work.finish(),
            &calls,
            &gpu_of,
            &mut gpus,
            !markers.is_empty(),
            dictionary,
        )?;
        let launched = markers::launched_under(&markers.finish(), &launches.on_thread, dictionary)?;
        let gpus::Timelines { mut gpus, gaps, busy, overlaps } =
            gpus::sweep(&launches.on_gpu, gpus, gaps_kept, dictionary)?;
        gpus::add_latencies(&launches.latencies, &mut gpus)?;
        gpus.iter_mut()
            .zip(gaps::describe(gaps, &calls, dictionary)?)
            .for_each(|(gpu, gaps)| gpu.gaps = gaps);
        // The tables below need the room if markers have millions of names.
        let launches::Launches { tied, earliest, .. } = { launches };
        drop(calls);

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
                bytes: (tally.sized == tally.stats.calls).then_some(tally.bytes),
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
            let extent = extents.get(id).copied().flatten().unwrap_or_default();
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
            timing_faults: TimingFaults::of(unfinished, &overlaps, earliest, dictionary),
            notices: dictionary.notices(),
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
