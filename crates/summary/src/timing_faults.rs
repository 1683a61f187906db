//! Notices about times that cannot all be right.

use std::collections::BTreeMap;

use foldhash::HashMap;
use gfxprof_base::{Notice, NoticeCode};
use gfxprof_model::{Dictionary, KernelName, Name, ProcessId};
use gfxprof_report::format_duration;
use serde::{Deserialize, Serialize};

use crate::Entry;
use crate::gpus::Overlaps;

/// A kernel that outlasts this many later ones on its own queue has a wrong end time, more likely than not.
const OUTLASTED_KERNELS: u64 = 2;
const NAMED_OVERRUNS: usize = 3;
/// No first launch on an idle GPU waits this long.
const IMPLAUSIBLE_LATENCY_NS: i64 = 60_000_000_000;

fn short(name: &str) -> String {
    KernelName::for_all(vec![name.to_owned()]).remove(0).short
}

/// The evidence for the notices, which adds up over ranks.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct TimingFaults {
    /// How many events never ended, and one of their names.
    unfinished: (u64, String),
    overlaps: u64,
    longest_overlap: u64,
    /// By kernel, the most later kernels that one launch outlasted.
    outlasted: BTreeMap<String, u64>,
    /// For each process, how many kernels start before their call and the smallest latency.
    earliest: Vec<(u64, i64)>,
}

impl TimingFaults {
    pub fn of(
        unfinished: (u64, Name),
        overlaps: &Overlaps,
        earliest: HashMap<ProcessId, (u64, i64)>,
        dictionary: &Dictionary,
    ) -> Self {
        let mut faults = Self {
            unfinished: (unfinished.0, dictionary.text(unfinished.1).to_owned()),
            overlaps: overlaps.count,
            longest_overlap: overlaps.longest,
            outlasted: BTreeMap::new(),
            earliest: earliest.into_values().collect(),
        };
        for (&(_, name), &(_, count)) in &overlaps.overruns {
            if count >= OUTLASTED_KERNELS {
                faults.note_outlasted(dictionary.text(name).to_owned(), count);
            }
        }
        faults
    }

    fn note_outlasted(&mut self, kernel: String, count: u64) {
        let most = self.outlasted.entry(kernel).or_default();
        *most = count.max(*most);
    }

    pub fn merge(&mut self, other: Self) {
        if other.unfinished.0 > 0 {
            self.unfinished = (self.unfinished.0 + other.unfinished.0, other.unfinished.1);
        }
        self.overlaps += other.overlaps;
        self.longest_overlap = self.longest_overlap.max(other.longest_overlap);
        other.outlasted.into_iter().for_each(|(kernel, count)| self.note_outlasted(kernel, count));
        self.earliest.extend(other.earliest);
    }

    /// `kernels` are the totals over all processes.
    pub fn notices(&self, kernels: &[Entry]) -> impl Iterator<Item = Notice> + use<> {
        let unfinished = unfinished(self.unfinished.0, &self.unfinished.1);
        unfinished.into_iter().chain(clocks(&self.earliest)).chain(overlaps(self, kernels))
    }
}

fn unfinished(count: u64, example: &str) -> Option<Notice> {
    let message = || {
        format!(
            "{count} event(s) never end or end before they start, such as {}; they are left out of all figures",
            short(example)
        )
    };
    (count > 0).then(|| Notice::new(NoticeCode::UnfinishedEvents, message()))
}

fn overlaps(faults: &TimingFaults, kernels: &[Entry]) -> Vec<Notice> {
    let overrun = |entry: &Entry| {
        let message = format!(
            "a launch of {} ends after the next {} kernels on its queue, so its end time may be wrong: its total is {} as recorded, \
             and {} if each launch is clipped at the next start",
            short(&entry.name),
            faults.outlasted.get(entry.name.as_str())?,
            format_duration(entry.stats.total as f64),
            format_duration(entry.stats.total.saturating_sub(entry.overrun_ns) as f64),
        );
        Some(Notice::new(NoticeCode::KernelOverrun, message))
    };
    let message = format!(
        "{} kernel(s) overlap an earlier one on the same queue, by up to {}; times are as recorded, and busy time counts an overlap once",
        faults.overlaps,
        format_duration(faults.longest_overlap as f64),
    );
    let overlap =
        (faults.overlaps > 0).then(|| Notice::new(NoticeCode::OverlappingKernels, message));
    overlap.into_iter().chain(kernels.iter().filter_map(overrun).take(NAMED_OVERRUNS)).collect()
}

fn clocks(earliest: &[(u64, i64)]) -> Option<Notice> {
    let early: u64 = earliest.iter().map(|(early, _)| early).sum();
    let smallest = earliest.iter().map(|&(_, smallest)| smallest);
    let (evidence, offset) = match (smallest.clone().min()?, smallest.max()?) {
        (offset, _) if early > 0 => (
            format!("{early} kernel(s) start before the call that launched them, by up to"),
            offset,
        ),
        (_, offset) if offset > IMPLAUSIBLE_LATENCY_NS => {
            ("even the quickest launch starts after its call by".to_owned(), offset)
        }
        _ => return None,
    };
    let offset = format_duration(offset.unsigned_abs() as f64);
    let message = format!(
        "{evidence} {offset}: the host's and the GPU's clocks disagree, so latencies and host activity in gaps are off by as much"
    );
    Some(Notice::new(NoticeCode::ClockOffset, message))
}
