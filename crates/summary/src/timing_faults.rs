//! Notices about times that cannot all be right.

use std::collections::BTreeMap;

use foldhash::HashMap;
use gfxprof_base::{Notice, NoticeCode};
use gfxprof_model::{Dictionary, KernelName, Name, ProcessId};
use gfxprof_report::format_duration;
use serde::{Deserialize, Serialize};

use crate::Entry;
use crate::checks::Clocks;
use crate::gpus::Overlaps;

/// A kernel that outlasts this many later ones on its own queue has a wrong end time, more likely than not.
const OUTLASTED_KERNELS: u64 = 2;
const NAMED_OVERRUNS: usize = 3;
/// No first launch on an idle GPU waits this long.
const IMPLAUSIBLE_LATENCY_NS: i64 = 60_000_000_000;
/// Clocks that are kept in step still differ by some microseconds.
const LONGEST_SKEW_NS: i64 = 1_000_000;

/// Whether a process's smallest latency shows that the host's times cannot be compared with the GPU's.
pub(crate) fn is_far_off(latency: i64) -> bool {
    !(-LONGEST_SKEW_NS..=IMPLAUSIBLE_LATENCY_NS).contains(&latency)
}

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
    /// Of the first process that has events on another clock.
    pub other_clock: Option<String>,
}

impl TimingFaults {
    pub fn of(
        unfinished: (u64, Name),
        overlaps: &Overlaps,
        earliest: HashMap<ProcessId, (u64, i64)>,
        clocks: &[Clocks],
        dictionary: &Dictionary,
    ) -> Self {
        let mut faults = Self {
            unfinished: (unfinished.0, dictionary.text(unfinished.1).to_owned()),
            overlaps: overlaps.count,
            longest_overlap: overlaps.longest,
            outlasted: BTreeMap::new(),
            earliest: earliest.into_values().collect(),
            other_clock: clocks.iter().find_map(Clocks::fault),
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
        self.other_clock = self.other_clock.take().or(other.other_clock);
    }

    pub fn early_kernels(&self) -> Option<String> {
        let early: u64 = self.earliest.iter().map(|(early, _)| early).sum();
        let offset = self.earliest.iter().map(|&(_, smallest)| smallest).min()?;
        (early > 0).then(|| {
            disagreement(
                &format!("{early} kernel(s) start before the call that launched them, by up to"),
                offset,
            )
        })
    }

    pub fn late_kernels(&self) -> Option<String> {
        let offset = self.earliest.iter().map(|&(_, smallest)| smallest).max()?;
        (offset > IMPLAUSIBLE_LATENCY_NS)
            .then(|| disagreement("even the quickest launch starts after its call by", offset))
    }

    /// `kernels` are the totals over all processes.
    pub fn notices(&self, kernels: &[Entry]) -> impl Iterator<Item = Notice> + use<> {
        let unfinished = unfinished(self.unfinished.0, &self.unfinished.1);
        let clocks = self.early_kernels().or_else(|| self.late_kernels()).into_iter();
        let clocks = clocks.chain(self.other_clock.clone());
        let clocks = clocks.map(|message| Notice::new(NoticeCode::ClockOffset, message));
        unfinished.into_iter().chain(clocks).chain(overlaps(self, kernels))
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

fn disagreement(evidence: &str, offset: i64) -> String {
    let outcome = if is_far_off(offset) { "left out" } else { "off by as much" };
    let offset = format_duration(offset.unsigned_abs() as f64);
    format!(
        "{evidence} {offset}: the host's and the GPU's clocks disagree, so latencies and host activity in gaps are {outcome}"
    )
}
