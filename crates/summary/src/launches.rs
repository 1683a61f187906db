//! What each kernel and copy owes to the call that launched it: latency, blocking and graph bubbles.

use std::io;

use bytemuck::{Pod, Zeroable};
use foldhash::{HashMap, HashSet};
use gfxprof_attribution::{HostEvent, ThreadTime};
use gfxprof_base::{Sorted, Sorter};
use gfxprof_model::{Dictionary, ProcessId};

use crate::Gpu;
use crate::checks::{Launch, LaunchJoin};
use crate::collect::{NO_QUEUE, NO_THREAD, OnGpu, SORT_BYTES, Work};

/// Work in the order in which a thread launched it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct OnThread {
    pub launched: ThreadTime,
    pub duration: u64,
}

pub(crate) struct Launches {
    pub on_gpu: Sorted<OnGpu>,
    pub on_thread: Sorted<OnThread>,
    /// By GPU: from the start of each call to the start of its first kernel, in nanoseconds.
    pub latencies: Sorted<[i64; 2]>,
    /// The processes in which some work is tied to a call.
    pub tied: HashSet<ProcessId>,
    /// By process: how many kernels start before their call, and the smallest latency of all.
    pub earliest: HashMap<ProcessId, (u64, i64)>,
}

/// `gpu_of` gives each agent's place in `gpus`, whose bubbles and blocking copies are counted on the way.
pub(crate) fn tie(
    work: &Sorted<Work>,
    join: &mut LaunchJoin,
    gpu_of: &[u64],
    gpus: &mut [Gpu],
    for_markers: bool,
    dictionary: &Dictionary,
) -> io::Result<Launches> {
    let (mut on_gpu, mut on_thread, mut latencies) =
        (Sorter::new(SORT_BYTES), Sorter::new(SORT_BYTES / 2), Sorter::new(SORT_BYTES / 2));
    let (mut tied, mut earliest) = (HashSet::default(), HashMap::<_, (u64, i64)>::default());
    let mut work = work.read()?;
    // These describe the current launch, which for a graph has many kernels.
    let (mut current, mut launch, mut has_latency, mut launch_end) =
        (None, Launch::default(), false, None::<u64>);
    while let Some(item) = work.pop()? {
        let process = item.correlation.process();
        let is_kernel = item.queue != NO_QUEUE;
        let mut is_surplus = false;
        if current != Some(item.correlation) {
            (current, has_latency, launch_end) = (Some(item.correlation), false, None);
            launch = join.launch(item.correlation, is_kernel.then_some(item.start))?;
            if launch.launcher.is_some() {
                tied.insert(process);
            }
        } else if launch.is_single && is_kernel && has_latency {
            join.surplus(item.correlation, item.start)?;
            is_surplus = true;
        }
        let launcher = launch.launcher;
        let (gpu, api) = (gpu_of[usize::from(item.agent)], launcher.filter(HostEvent::is_call));
        let losses = &mut gpus[gpu as usize].losses;
        let waited_for = api.filter(|api| api.start <= item.start && item.end <= api.end);
        // The runtime does some copies with kernels of its own.
        if waited_for.is_some_and(|api| {
            item.queue == NO_QUEUE || dictionary.text(api.name).contains("Memcpy")
        }) {
            losses.blocking.add(item.end - item.start);
        } else if launch.is_graph {
            if let Some(end) = launch_end.filter(|&end| end < item.start) {
                losses.bubbles.add(item.start - end);
            }
            launch_end = launch_end.max(Some(item.end));
        }
        // Only a call's first kernel waits for the launch; a graph's others wait for each other.
        if let Some(api) = api
            && item.queue != NO_QUEUE
            && !has_latency
        {
            has_latency = true;
            let latency = item.start.wrapping_sub(api.start) as i64;
            latencies.push([gpu as i64, latency])?;
            let (early, smallest) = earliest.entry(process).or_insert((0, latency));
            (*early, *smallest) = (*early + u64::from(latency < 0), latency.min(*smallest));
        }
        if let Some(launcher) = launcher
            && for_markers
            && item.is_second_half == 0
        {
            on_thread
                .push(OnThread { launched: launcher.began(), duration: item.end - item.start })?;
        }
        on_gpu.push(OnGpu {
            gpu,
            start: item.start,
            end: item.end,
            launched_at: api.filter(|_| !is_surplus).map_or(0, |api| api.start),
            process,
            name: item.name,
            queue: item.queue,
            thread: launcher.filter(|_| !is_surplus).map_or(NO_THREAD, |event| event.thread.0),
        })?;
    }
    Ok(Launches {
        on_gpu: on_gpu.finish(),
        on_thread: on_thread.finish(),
        latencies: latencies.finish(),
        tied,
        earliest,
    })
}
