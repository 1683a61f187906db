//! Ties each kernel and copy to the call that launched it.

use std::io;

use bytemuck::{Pod, Zeroable};
use foldhash::{HashMap, HashSet};
use gfxprof_base::{Sorted, Sorter};
use gfxprof_model::{Dictionary, Name, ProcessId, RegionKind};

use crate::Gpu;
use crate::collect::{Call, NO_QUEUE, SORT_BYTES, Work};

/// Work in the order in which a GPU ran it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct OnGpu {
    pub gpu: u64,
    pub start: u64,
    pub end: u64,
    /// When its call began; 0 if unknown.
    pub launched_at: u64,
    pub process: ProcessId,
    pub name: Name,
    pub queue: u32,
    /// Of its call; [`NO_THREAD`] if unknown.
    pub thread: u32,
}

pub(crate) const NO_THREAD: u32 = u32::MAX;

/// Work in the order in which a thread launched it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct OnThread {
    pub thread: u64,
    pub launched_at: u64,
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
    calls: &Sorted<Call>,
    gpu_of: &[u64],
    gpus: &mut [Gpu],
    for_markers: bool,
    dictionary: &Dictionary,
) -> io::Result<Launches> {
    let (mut on_gpu, mut on_thread, mut latencies) =
        (Sorter::new(SORT_BYTES), Sorter::new(SORT_BYTES / 2), Sorter::new(SORT_BYTES / 2));
    let (mut tied, mut earliest) = (HashSet::default(), HashMap::<_, (u64, i64)>::default());
    let (mut work, mut calls) = (work.read()?, calls.read()?);
    let (mut current, mut call, mut timed) = (None, None::<Call>, false);
    let mut launch_end = None;
    while let Some(item) = work.pop()? {
        let (key, process) = ((item.process, item.correlation), ProcessId(item.process as u32));
        if current.replace(key) != Some(key) {
            (call, timed, launch_end) = (None, false, None::<u64>);
            while let Some(next) = calls.pop_if(|next| (next.process, next.correlation) <= key)? {
                // Where calls are not traced, work carries the correlation of the marker around its launch.
                let fits = next.is(RegionKind::Api) || next.is(RegionKind::Marker);
                if (next.process, next.correlation) == key
                    && item.correlation != 0
                    && fits
                    && call.is_none_or(|call| !call.is(RegionKind::Api))
                {
                    call = Some(next);
                }
            }
            tied.extend(call.map(|_| process));
        }
        let (gpu, api) =
            (gpu_of[usize::from(item.agent)], call.filter(|call| call.is(RegionKind::Api)));
        let losses = &mut gpus[gpu as usize].losses;
        let waited_for = api.filter(|api| api.start <= item.start && item.end <= api.end);
        // The runtime does some copies with kernels of its own.
        if waited_for.is_some_and(|api| {
            item.queue == NO_QUEUE || dictionary.text(api.name).contains("Memcpy")
        }) {
            losses.blocking.add(item.end - item.start);
        } else if item.correlation != 0 && call.is_none_or(|call| call.is(RegionKind::Api)) {
            if let Some(end) = launch_end.filter(|&end| end < item.start) {
                losses.bubbles.add(item.start - end);
            }
            launch_end = launch_end.max(Some(item.end));
        }
        // Only a call's first kernel waits for the launch; a graph's others wait for each other.
        if let Some(api) =
            api.filter(|_| item.queue != NO_QUEUE && !std::mem::replace(&mut timed, true))
        {
            let latency = item.start.wrapping_sub(api.start) as i64;
            latencies.push([gpu as i64, latency])?;
            let (early, smallest) = earliest.entry(process).or_insert((0, latency));
            (*early, *smallest) = (*early + u64::from(latency < 0), latency.min(*smallest));
        }
        if let Some(call) = call.filter(|_| for_markers && item.is_second_half == 0) {
            on_thread.push(OnThread {
                thread: call.thread.0.into(),
                launched_at: call.start,
                duration: item.end - item.start,
            })?;
        }
        on_gpu.push(OnGpu {
            gpu,
            start: item.start,
            end: item.end,
            launched_at: api.map_or(0, |api| api.start),
            process,
            name: item.name,
            queue: item.queue,
            thread: call.map_or(NO_THREAD, |call| call.thread.0),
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
