//! A GPU's largest idle gaps, and what the host did during them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::io;

use foldhash::HashMap;
use gfxprof_attribution::HostEvent;
use gfxprof_base::Sorted;
use gfxprof_model::{Dictionary, Domain, Name, RegionKind};
use serde::{Deserialize, Serialize};

use crate::collect::{NO_THREAD, OnGpu};

/// Of each kind.
const ACTIVITIES_KEPT: usize = 3;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Gap {
    pub start_ns: u64,
    pub duration_ns: u64,
    /// The kernels or copies on either side.
    pub before: String,
    pub after: String,
    /// When the call for the work after it began, from the gap's start. Negative means that it was already queued.
    pub launched_after_ns: Option<i64>,
    /// What overlaps the gap on the thread that launched that work, or else in its process. Most time first.
    pub host: Vec<HostActivity>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HostActivity {
    /// `api`, `marker` or `host`.
    pub kind: String,
    pub name: String,
    pub overlap_ns: u64,
}

pub(crate) struct LargestGaps {
    limit: usize,
    /// The smallest, and of equal ones the latest, is on top.
    kept: BinaryHeap<(Reverse<u64>, OnGpu, OnGpu)>,
}

impl LargestGaps {
    pub fn new(limit: usize) -> Self {
        Self { limit, kept: BinaryHeap::new() }
    }

    #[inline]
    pub fn offer(&mut self, before: OnGpu, after: OnGpu) {
        let gap = (Reverse(after.start - before.end), before, after);
        if self.kept.len() < self.limit {
            self.kept.push(gap);
        } else if let Some(mut smallest) =
            self.kept.peek_mut().filter(|smallest| gap.0 < smallest.0)
        {
            *smallest = gap;
        }
    }
}

/// By kind, domain and name: the time in the gap, and the length of the shortest such call.
type Overlaps = HashMap<(u32, u32, Name), (u64, u64)>;

pub(crate) fn describe(
    largest: Vec<LargestGaps>,
    calls: &Sorted<HostEvent>,
    dictionary: &Dictionary,
) -> io::Result<Vec<Vec<Gap>>> {
    let with_overlaps = |(_, before, after)| (before, after, Overlaps::default());
    let mut gaps: Vec<Vec<_>> = largest
        .into_iter()
        .map(|gaps| gaps.kept.into_sorted_vec().into_iter().map(with_overlaps).collect())
        .collect();
    // By process and GPU. One GPU's gaps do not overlap, so those that a call meets are neighbours.
    let mut by_process =
        Vec::from_iter(dictionary.processes.iter().map(|_| BTreeMap::<u64, Vec<_>>::new()));
    for (before, after, overlaps) in gaps.iter_mut().flatten() {
        let own = by_process[usize::from(after.process)].entry(after.gpu).or_default();
        own.push((before.end, after.start, after.thread, overlaps));
    }
    by_process
        .iter_mut()
        .flat_map(BTreeMap::values_mut)
        .for_each(|own| own.sort_by_key(|gap| gap.0));
    let mut calls = calls.read()?;
    while let Some(call) = calls.pop()? {
        for own in by_process[usize::from(call.correlation.process())].values_mut() {
            let first = own.partition_point(|&(_, end, ..)| end <= call.start);
            let overlapped = own[first..].iter_mut().take_while(|(start, ..)| *start < call.end);
            for (start, end, _, overlaps) in
                overlapped.filter(|gap| [call.thread.0, NO_THREAD].contains(&gap.2))
            {
                let (time, shortest) =
                    overlaps.entry((call.kind, call.domain, call.name)).or_insert((0, u64::MAX));
                // Nested ranges of one name, or several threads, must not add up to more than the gap.
                *time = time
                    .saturating_add(call.end.min(*end) - call.start.max(*start))
                    .min(*end - *start);
                *shortest = (call.end - call.start).min(*shortest);
            }
        }
    }
    let gap = |(before, after, overlaps): (OnGpu, OnGpu, Overlaps)| Gap {
        start_ns: before.end,
        duration_ns: after.start - before.end,
        before: dictionary.text(before.name).to_owned(),
        after: dictionary.text(after.name).to_owned(),
        launched_after_ns: (after.launched_at != 0)
            .then_some(after.launched_at.wrapping_sub(before.end) as i64),
        host: activities(overlaps, dictionary),
    };
    Ok(gaps.into_iter().map(|gaps| gaps.into_iter().map(gap).collect()).collect())
}

fn activities(overlaps: Overlaps, dictionary: &Dictionary) -> Vec<HostActivity> {
    let mut found: Vec<_> = overlaps.into_iter().filter(|(_, (time, _))| *time > 0).collect();
    // HSA calls are the insides of HIP calls.
    if found.iter().any(|((_, domain, _), _)| *domain == Domain::Hip as u32) {
        found.retain(|((_, domain, _), _)| *domain != Domain::Hsa as u32);
    }
    // Of ranges that cover the gap alike, the innermost says most.
    found.sort_by_key(|&((_, _, name), (time, shortest))| {
        (Reverse(time), shortest, dictionary.text(name))
    });
    let kinds =
        [(RegionKind::Api, "api"), (RegionKind::Marker, "marker"), (RegionKind::Host, "host")];
    let mut kept = [0; 3];
    let activity = |((kind, _, name), (overlap_ns, _)): ((u32, u32, Name), (u64, u64))| {
        let index = kinds.iter().position(|(known, _)| *known as u32 == kind)?;
        kept[index] += 1;
        (kept[index] <= ACTIVITIES_KEPT).then(|| HostActivity {
            kind: kinds[index].1.into(),
            name: dictionary.text(name).to_owned(),
            overlap_ns,
        })
    };
    found.into_iter().filter_map(activity).collect()
}
