//! Each GPU's busy and idle time, from its work in order of start.

use std::io;

use foldhash::HashMap;
use gfxprof_base::Sorted;
use gfxprof_model::{Agent, AgentKind, Dictionary, Name, ProcessId};
use serde::{Deserialize, Serialize};

use crate::checks::Lost;
use crate::collect::{NO_QUEUE, OnGpu};
use crate::gaps::{Gap, LargestGaps};
use crate::losses::{Loss, Losses};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Gpu {
    /// As `--gpu-id` takes it.
    pub id: u64,
    pub name: String,
    pub host: String,
    /// Indexes `Summary::ranks`: the processes that used it.
    #[serde(skip)]
    pub processes: Vec<usize>,
    /// Its first start and its last end.
    pub start_ns: u64,
    pub end_ns: u64,
    /// The union of kernels and copies.
    pub busy_ns: u64,
    /// `None` if kernels are missing from the recording.
    pub idle_ns: Option<u64>,
    /// The unions of each alone.
    pub kernel_ns: u64,
    pub copy_ns: u64,
    /// Of the idle time, that before the call for the next work had begun. `None` if no work is tied to a call.
    pub idle_before_launch_ns: Option<u64>,
    pub launch_latency: Option<Latency>,
    /// Largest first.
    pub gaps: Vec<Gap>,
    #[serde(skip)]
    pub(crate) losses: Losses,
    /// The driver's id for it, if the trace has that and its host.
    #[serde(skip)]
    pub(crate) device: Option<String>,
}

impl Gpu {
    /// Drops what was found by comparing the host's times with the GPU's.
    pub(crate) fn distrust_calls(&mut self) {
        (self.idle_before_launch_ns, self.launch_latency) = (None, None);
        self.losses = Losses { bubbles: self.losses.bubbles, ..Losses::default() };
        for gap in &mut self.gaps {
            (gap.launched_after_ns, gap.host) = (None, Vec::new());
        }
    }
}

/// From the start of a call to the start of its first kernel. It includes waiting behind earlier work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Latency {
    pub launches: u64,
    pub min_ns: i64,
    pub median_ns: i64,
    pub p99_ns: i64,
    pub max_ns: i64,
}

/// The length of a union of intervals that arrive in order of start.
#[derive(Clone, Copy, Default)]
struct Union {
    length: u64,
    end: u64,
}

impl Union {
    #[inline]
    fn add(&mut self, work: &OnGpu) {
        self.length += work.end.saturating_sub(work.start.max(self.end));
        self.end = self.end.max(work.end);
    }
}

/// Kernels that start before the one ahead of them on their queue has ended.
#[derive(Default)]
pub(crate) struct Overlaps {
    pub count: u64,
    pub longest: u64,
    /// By kernel: the time past the next start, and the most later kernels that one launch outlasted.
    pub overruns: HashMap<(ProcessId, Name), (u64, u64)>,
}

#[derive(Clone, Copy)]
struct QueueState {
    previous: OnGpu,
    /// The kernel that ends last so far, and how many it has outlasted.
    last_to_end: (OnGpu, u64),
}

impl Overlaps {
    #[inline]
    fn add(&mut self, queue: &mut QueueState, kernel: OnGpu) {
        let (previous, (longest, outlasted)) = (queue.previous, queue.last_to_end);
        if kernel.start < longest.end {
            self.count += 1;
            self.longest = self.longest.max(longest.end.min(kernel.end) - kernel.start);
        }
        if kernel.start < previous.end {
            let (past, _) = self.overruns.entry((previous.process, previous.name)).or_default();
            *past = past.saturating_add(previous.end - kernel.start);
        }
        queue.previous = kernel;
        queue.last_to_end =
            if kernel.end < longest.end { (longest, outlasted + 1) } else { (kernel, 0) };
        if kernel.end < longest.end {
            let (_, most) = self.overruns.entry((longest.process, longest.name)).or_default();
            *most = (outlasted + 1).max(*most);
        }
    }
}

pub(crate) struct Timelines {
    /// By the numbers that [`identify`] gave; those without work have no processes.
    pub gpus: Vec<Gpu>,
    pub gaps: Vec<LargestGaps>,
    /// By process: the sum over its GPUs of the union of its own work.
    pub busy: Vec<u64>,
    pub overlaps: Overlaps,
}

/// Each agent's GPU, and the GPUs. Processes share a GPU only where the trace shows that it is the same device.
pub(crate) fn identify(dictionary: &Dictionary) -> (Vec<u64>, Vec<Gpu>) {
    let (mut known, mut gpus) = (HashMap::default(), Vec::new());
    let gpu_of = |(_, agent): (_, &Agent)| {
        let process = &dictionary.processes[agent.process];
        let device = if !process.host.is_empty() && agent.kind == AgentKind::Gpu {
            agent.properties.iter().find(|(name, id)| name == "gpu_id" && !id.is_empty())
        } else {
            None
        };
        let key = (
            agent.number,
            device
                .map(|(_, device)| (process.host.clone(), device.clone()))
                .ok_or((agent.process, agent.kind as u8)),
        );
        *known.entry(key).or_insert_with(|| {
            let name = if agent.product.is_empty() { &agent.name } else { &agent.product };
            gpus.push(Gpu {
                id: agent.number,
                name: name.clone(),
                host: process.host.clone(),
                device: device.map(|(_, device)| device.clone()),
                ..Gpu::default()
            });
            gpus.len() as u64 - 1
        })
    };
    (dictionary.agents.iter().map(gpu_of).collect(), gpus)
}

pub(crate) fn sweep(
    work: &Sorted<OnGpu>,
    mut gpus: Vec<Gpu>,
    gaps_kept: usize,
    lost: &[Lost],
    dictionary: &Dictionary,
) -> io::Result<Timelines> {
    let mut work = work.read()?;
    let mut gaps: Vec<_> = gpus.iter().map(|_| LargestGaps::new(gaps_kept)).collect();
    let (mut busy, mut overlaps) = (vec![0u64; dictionary.processes.count()], Overlaps::default());
    while let Some(&first) = work.peek() {
        let gpu = &mut gpus[first.gpu as usize];
        let (mut all, mut by_kind, mut last_to_end) =
            (Union::default(), [Union::default(); 2], first);
        let (mut by_process, mut queues) =
            (HashMap::<ProcessId, Union>::default(), HashMap::<u32, QueueState>::default());
        while let Some(item) = work.pop_if(|item| item.gpu == first.gpu)? {
            if item.launched_at != 0 {
                let waiting = item.launched_at.min(item.start).saturating_sub(last_to_end.end);
                gpu.idle_before_launch_ns = Some(gpu.idle_before_launch_ns.unwrap_or(0) + waiting);
            }
            // A lost kernel ran after its call, and before the work that was launched later.
            let may_hide_work = lost[usize::from(item.process)].calls.is_some_and(|calls| {
                calls.start < item.start
                    && last_to_end.launched_at.min(last_to_end.end) <= calls.end
            });
            if may_hide_work {
                gpu.losses.stretches.close();
            } else {
                gpu.losses.stretches.step(&last_to_end, &item);
                if item.start > last_to_end.end {
                    gaps[first.gpu as usize].offer(last_to_end, item);
                }
            }
            if item.end >= last_to_end.end {
                last_to_end = item;
            }
            all.add(&item);
            by_kind[usize::from(item.queue == NO_QUEUE)].add(&item);
            by_process.entry(item.process).or_default().add(&item);
            if item.queue != NO_QUEUE {
                let state = QueueState { previous: item, last_to_end: (item, 0) };
                queues
                    .entry(item.queue)
                    .and_modify(|queue| overlaps.add(queue, item))
                    .or_insert(state);
            }
        }
        gpu.losses.stretches.close();
        (gpu.start_ns, gpu.end_ns, gpu.busy_ns) = (first.start, all.end, all.length);
        (gpu.idle_ns, gpu.kernel_ns, gpu.copy_ns) =
            (Some(all.end - first.start - all.length), by_kind[0].length, by_kind[1].length);
        for (process, union) in by_process {
            busy[usize::from(process)] = busy[usize::from(process)].saturating_add(union.length);
            gpu.processes.push(process.into());
            if lost[usize::from(process)].launches() > 0 {
                (gpu.idle_ns, gpu.idle_before_launch_ns) = (None, None);
                gpu.losses.bubbles = Loss::default();
            }
        }
    }
    Ok(Timelines { gpus, gaps, busy, overlaps })
}

pub(crate) fn add_latencies(latencies: &Sorted<[i64; 2]>, gpus: &mut [Gpu]) -> io::Result<()> {
    let (mut counting, mut reading) = (latencies.read()?, latencies.read()?);
    while let Some(&[gpu, min_ns]) = counting.peek() {
        let mut latency = Latency { min_ns, ..Latency::default() };
        while counting.pop_if(|next| next[0] == gpu)?.is_some() {
            latency.launches += 1;
        }
        for index in 0..latency.launches {
            let [_, value] = reading.pop()?.expect("it was counted");
            latency.median_ns =
                if index <= latency.launches / 2 { value } else { latency.median_ns };
            latency.p99_ns =
                if index <= latency.launches * 99 / 100 { value } else { latency.p99_ns };
            latency.max_ns = value;
        }
        gpus[gpu as usize].launch_latency = Some(latency);
    }
    Ok(())
}
