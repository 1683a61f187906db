use std::path::Path;

use foldhash::HashMap;
use gfxprof_base::{Notice, NoticeCode, Progress};
use gfxprof_import::{Resolved, Result, Trace, repeated_process};
use gfxprof_model::Wants;
use gfxprof_report::Finding;
use serde::Serialize;

use crate::balance::{Balance, BalanceBuilder};
use crate::part::{Consume, Part};
use crate::stacks::Tree;
use crate::timing_faults::TimingFaults;
use crate::totals::Totals;
use crate::{Entry, Gpu, Group, Rank, Stacks};

/// The ranks of a job tend to have the same notices, so further ones of a kind are only counted.
const NOTICES_OF_A_KIND: usize = 10;

#[derive(Clone, Debug, Default)]
pub struct Summary {
    /// The totals of all processes: by group, then longest first.
    pub entries: Vec<Entry>,
    pub ranks: Vec<Rank>,
    /// With two or more ranks.
    pub balance: Option<Balance>,
    /// The ranks that could not be read, and count for nothing.
    pub damaged: Vec<Damaged>,
    pub gpus: Vec<Gpu>,
    /// Under a filter, the kernels of the whole trace by rank.
    pub ranked_kernels: Option<Vec<String>>,
    pub stacks: Stacks,
    /// Largest saving first.
    pub findings: Vec<Finding>,
    pub notices: Vec<Notice>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Damaged {
    pub rank: u32,
    pub source: String,
    pub error: String,
}

impl Summary {
    /// Keeps the `gaps` largest gaps of each GPU.
    pub fn of(trace: &Trace, gaps: usize, progress: &Progress) -> Result<Self> {
        Ok(Self::of_part(trace, Part::of(trace, gaps, progress)?, false))
    }

    /// The same for the batches that `scan` makes of the trace's.
    pub fn of_scan(
        trace: &Trace,
        gaps: usize,
        scan: impl FnOnce(Wants, Consume) -> Result<()>,
    ) -> Result<Self> {
        Ok(Self::of_part(trace, Part::of_scan(trace, gaps, scan)?, false))
    }

    pub fn of_part(trace: &Trace, part: Part, by_rank: bool) -> Self {
        let mut merger = Merger::new(by_rank);
        if part.processes.len() < 2 {
            merger.balance = None;
        }
        merger.add(part);
        merger.finish(trace.resolved())
    }

    pub fn group(&self, group: Group) -> &[Entry] {
        &self.entries[self.entries.partition_point(|entry| entry.group < group)
            ..self.entries.partition_point(|entry| entry.group <= group)]
    }
}

/// Makes a [`Summary`] from parts that come in order of rank.
#[derive(Default)]
pub(crate) struct Merger {
    pub summary: Summary,
    keeps_entries: bool,
    totals: Totals,
    /// `None` if there is no other rank to compare with.
    balance: Option<BalanceBuilder>,
    stacks: Tree,
    timing_faults: TimingFaults,
    /// How many notices had each code.
    codes: HashMap<NoticeCode, usize>,
}

impl Merger {
    /// Memory follows the number of ranks only with `keeps_entries`.
    pub fn new(keeps_entries: bool) -> Self {
        Self { keeps_entries, balance: Some(BalanceBuilder::default()), ..Self::default() }
    }

    pub fn add(&mut self, part: Part) {
        let first = self.summary.ranks.len();
        // A rank that lost kernels would look quick, and make the others look slow.
        if part.has_lost_kernels {
            self.balance = None;
        }
        self.summary.gpus.extend(part.gpus(|process| first + process));
        for processes in part.processes.chunk_by(|left, right| left.rank == right.rank) {
            if let Some(balance) = &mut self.balance {
                balance.add(processes);
            }
        }
        for mut process in part.processes {
            let kept = if self.keeps_entries { process.entries.clone() } else { Vec::new() };
            self.totals.add(std::mem::replace(&mut process.entries, kept));
            self.summary.ranks.push(process);
        }
        self.stacks.merge(part.stacks);
        self.timing_faults.merge(part.timing_faults);
        part.notices.into_iter().for_each(|notice| self.notice(notice.code, notice.message));
    }

    pub fn notice(&mut self, code: NoticeCode, message: String) {
        let notice = Notice::new(code, message);
        if !self.summary.notices.contains(&notice) {
            let count = self.codes.entry(notice.code).or_default();
            *count += 1;
            if *count <= NOTICES_OF_A_KIND {
                self.summary.notices.push(notice);
            }
        }
    }

    pub fn finish(mut self, filter: Option<&Resolved>) -> Summary {
        let processes = self.summary.ranks.iter();
        let identities = processes.map(|it| (it.guid.as_str(), it.pid, Path::new(&it.source)));
        if let Some(Notice { code, message }) = repeated_process(identities) {
            self.notice(code, message);
        }
        let mut summary = self.summary;
        for (code, count) in self.codes {
            let last = summary.notices.iter_mut().rfind(|notice| notice.code == code);
            if count > NOTICES_OF_A_KIND
                && let Some(last) = last
            {
                last.message += &format!(" ({} more of this kind)", count - NOTICES_OF_A_KIND);
            }
        }
        summary.gpus.iter_mut().for_each(|gpu| gpu.processes.sort_unstable());
        summary.gpus.sort_by_key(|gpu| (gpu.processes[0], gpu.id));
        summary.balance = self.balance.and_then(|balance| balance.finish(&mut self.totals));
        summary.entries = self.totals.finish();
        summary.stacks = self.stacks.finish();
        // The gaps that a kernel filter leaves are not idle time.
        if !filter.is_some_and(Resolved::thins_kernels) {
            summary.findings = summary.find();
        }
        summary.ranked_kernels = filter.map(|filter| filter.ranked.clone());
        let timing_faults = self.timing_faults.notices(summary.group(Group::Kernels));
        summary.notices.extend(timing_faults);
        if summary.entries.is_empty() && summary.stacks.samples == 0 {
            summary.notices.push(Notice::new(
                NoticeCode::NoEvents,
                "the trace holds no kernels, copies or calls",
            ));
        }
        summary
    }
}
