//! Holds launch calls against GPU work: which shared ids are graph launches, and which launches lost their kernels.
//!
//! [`LaunchAudit`] sees each batch of a scan. [`LaunchJoin`] then sees the work in order of correlation.

use std::io;

use gfxprof_attribution::{Correlation, HostEvent, Launchers};
use gfxprof_base::{NoticeCode, Sorted, Sorter};
use gfxprof_model::{
    AgentId, Batch, CallKind, Dictionary, Dispatch, Domain, Name, ProcessId, Region, RegionKind,
};

use super::lost::{Lost, Meaning, Sign, Tally};

const SORT_BYTES: usize = 4 << 20;
/// No format says that a launch failed. One launch in so many, or a single one, is taken to have.
const LAUNCHES_PER_FAILURE: u64 = 1000;
/// They show that the recording ends before the program did.
const CUT_SHORT: [NoticeCode; 3] =
    [NoticeCode::FileCut, NoticeCode::CutOff, NoticeCode::KernelsUnreported];

#[derive(Clone, Copy, Default)]
struct Facts {
    /// The calls that launch a kernel, and a graph.
    launches: [u64; 2],
    /// Each kernel without a correlation may be the one that a launch lacks.
    uncorrelated: u64,
    states_graphs: bool,
    has_unfinished: bool,
    /// The start of the last call that waited for the whole GPU.
    synchronized_at: u64,
    /// The correlations of the first and the last launch with work, and the start of the last.
    whole: Option<(u64, u64, u64)>,
}

/// What a queue ran.
#[derive(Clone, Copy, Default)]
struct Queue {
    process: ProcessId,
    agent: AgentId,
    dispatches: u64,
    lowest_id: u64,
    highest_id: u64,
    highest_correlation: u64,
    end: u64,
}

pub(crate) struct LaunchAudit {
    /// By name.
    kinds: Vec<Option<CallKind>>,
    processes: Vec<Facts>,
    queues: Vec<Queue>,
    signs: Sorter<Sign>,
}

impl Default for LaunchAudit {
    fn default() -> Self {
        let signs = Sorter::new(SORT_BYTES);
        Self { kinds: Vec::new(), processes: Vec::new(), queues: Vec::new(), signs }
    }
}

impl LaunchAudit {
    pub fn push(&mut self, batch: &Batch, dictionary: &Dictionary) -> io::Result<()> {
        self.processes.resize(dictionary.processes.count(), Facts::default());
        self.queues.resize(dictionary.queues.count(), Queue::default());
        batch.dispatches.iter().try_for_each(|dispatch| self.push_dispatch(dispatch))?;
        batch.regions.iter().try_for_each(|region| self.push_region(region, dictionary))
    }

    /// Whether any call launches a kernel or a graph.
    pub fn has_launches(&self) -> bool {
        self.processes.iter().any(|facts| facts.launches != [0; 2])
    }

    #[inline]
    fn push_dispatch(&mut self, dispatch: &Dispatch) -> io::Result<()> {
        let &Dispatch { process, agent, id, correlation, span, .. } = dispatch;
        if let Some(queue) = self.queues.get_mut(usize::from(dispatch.queue)) {
            if queue.dispatches == 0 {
                *queue = Queue { process, agent, lowest_id: id, ..Queue::default() };
            }
            queue.dispatches += 1;
            (queue.lowest_id, queue.highest_id) =
                (queue.lowest_id.min(id), queue.highest_id.max(id));
            queue.highest_correlation = queue.highest_correlation.max(correlation);
            queue.end = queue.end.max(span.end);
        }
        let facts = &mut self.processes[usize::from(process)];
        facts.states_graphs |= dispatch.graph_exec != 0;
        facts.uncorrelated += u64::from(correlation == 0);
        if span.end < span.start {
            facts.has_unfinished = true;
            self.sign(Correlation::new(process, correlation), span.start, Meaning::StrayKernel)?;
        }
        Ok(())
    }

    #[inline]
    fn push_region(&mut self, region: &Region, dictionary: &Dictionary) -> io::Result<()> {
        if !matches!(region.kind, RegionKind::Api | RegionKind::Marker) {
            return Ok(());
        }
        let name = usize::from(region.name);
        if name >= self.kinds.len() {
            self.kinds.resize(name + 1, None);
        }
        let kind =
            *self.kinds[name].get_or_insert_with(|| CallKind::of(dictionary.text(region.name)));
        let (facts, span) = (&mut self.processes[usize::from(region.process)], region.span);
        facts.has_unfinished |= span.end < span.start;
        let meaning = match kind {
            CallKind::Pause => Meaning::Pause,
            CallKind::Resume => Meaning::Resume,
            _ if region.kind == RegionKind::Marker => return Ok(()),
            CallKind::BeginCapture => Meaning::BeginCapture,
            CallKind::EndCapture => Meaning::EndCapture,
            CallKind::DescribeError => Meaning::Error,
            CallKind::Launch | CallKind::GraphLaunch => {
                facts.launches[usize::from(kind == CallKind::GraphLaunch)] += 1;
                return Ok(());
            }
            CallKind::DeviceSynchronize => {
                facts.synchronized_at = facts.synchronized_at.max(span.start);
                return Ok(());
            }
            CallKind::Copy | CallKind::Other => return Ok(()),
        };
        self.sign(Correlation::new(region.process, region.correlation), span.start, meaning)
    }

    fn sign(&mut self, of: Correlation, time: u64, meaning: Meaning) -> io::Result<()> {
        let process = of.process().0.into();
        self.signs.push(Sign { process, time, correlation: of.id(), meaning: meaning as u64 })
    }

    #[inline]
    fn kind_of(&self, event: &HostEvent) -> CallKind {
        let known = |name: Name| self.kinds.get(usize::from(name)).copied().flatten();
        if event.is_call() { known(event.name).unwrap_or(CallKind::Other) } else { CallKind::Other }
    }

    /// Notes a host event that no work is tied to. Returns whether it is a launch.
    #[inline]
    fn pass(&mut self, event: &HostEvent) -> io::Result<bool> {
        let kind = self.kind_of(event);
        if !kind.is_launch() || !event.correlation.is_known() {
            return Ok(false);
        }
        let meaning =
            if kind == CallKind::Launch { Meaning::EmptyLaunch } else { Meaning::EmptyGraphLaunch };
        self.sign(event.correlation, event.start, meaning).map(|()| true)
    }
}

/// What the work with one correlation was launched by.
#[derive(Clone, Copy, Default)]
pub(crate) struct Launch {
    pub launcher: Option<HostEvent>,
    /// There is evidence that its kernels, if it has several, are those of a graph.
    pub is_graph: bool,
    /// Its call launches one kernel, so any further ones have the id by mistake.
    pub is_single: bool,
}

pub(crate) struct LaunchJoin<'a> {
    audit: LaunchAudit,
    launchers: Launchers<'a, HostEvent>,
    /// A launch without kernels came after the last one with some.
    follows_empty: bool,
}

impl<'a> LaunchJoin<'a> {
    /// `calls` are the finished calls and markers of the audit's scan.
    pub fn new(audit: LaunchAudit, calls: &'a Sorted<HostEvent>) -> io::Result<Self> {
        Ok(Self { audit, launchers: Launchers::new(calls)?, follows_empty: false })
    }

    /// For the first work of each correlation, in ascending order. `start` is that work's, if it is a kernel.
    #[inline]
    pub fn launch(&mut self, correlation: Correlation, start: Option<u64>) -> io::Result<Launch> {
        let Self { audit, launchers, follows_empty } = self;
        let launcher = launchers.find_passing(correlation, |event| {
            audit.pass(event).map(|is_launch| *follows_empty |= is_launch)
        })?;
        let kind = launcher.map_or(CallKind::Other, |event| audit.kind_of(&event));
        // Where HSA is traced too, a kernel may have the id of an HSA call inside its launch.
        let inner_call = launcher.filter(|event| event.domain == Domain::Hsa as u32);
        let facts = &mut audit.processes[usize::from(correlation.process())];
        let is_after_first = facts.whole.is_some();
        let is_graph = match launcher {
            Some(_) if inner_call.is_none() => kind == CallKind::GraphLaunch,
            // Without any launch calls, nothing speaks against the recorder's own grouping.
            _ => facts.states_graphs || facts.launches[1] > 0 || facts.launches[0] == 0,
        };
        if facts.launches != [0; 2] {
            if let Some(call) = launcher.filter(|_| kind.is_launch() || inner_call.is_some()) {
                let first = facts.whole.map_or(correlation.id(), |(first, ..)| first);
                facts.whole = Some((first, correlation.id(), call.start));
                if std::mem::take(follows_empty) {
                    audit.sign(correlation, call.start, Meaning::WholeLaunch)?;
                }
            }
            // Kernels with ids below the first call's were queued before the recording began.
            let is_stray = launcher.is_none() && is_after_first;
            if let Some(start) = start.filter(|_| is_stray || inner_call.is_some()) {
                audit.sign(
                    correlation,
                    inner_call.map_or(start, |call| call.start),
                    Meaning::StrayKernel,
                )?;
            }
        }
        Ok(Launch {
            launcher,
            is_graph: is_graph && correlation.is_known(),
            is_single: kind == CallKind::Launch,
        })
    }

    /// For each further kernel of a [single](Launch::is_single) launch.
    pub fn surplus(&mut self, correlation: Correlation, start: u64) -> io::Result<()> {
        self.audit.sign(correlation, start, Meaning::StrayKernel)
    }

    /// By process.
    pub fn finish(self, dictionary: &Dictionary) -> io::Result<Vec<Lost>> {
        let Self { mut audit, mut launchers, .. } = self;
        launchers.find_passing(Correlation::LAST, |event| audit.pass(event).map(drop))?;
        let is_cut = dictionary.notices().iter().any(|notice| CUT_SHORT.contains(&notice.code));
        audit.queues.retain(|queue| queue.dispatches > 0);
        audit.queues.sort_by_key(|queue| queue.process);
        let mut losses = vec![Lost::default(); dictionary.processes.count()];
        let signs = audit.signs.finish();
        let mut signs = signs.read()?;
        for queues in audit.queues.chunk_by(|left, right| left.process == right.process) {
            let process = queues[0].process;
            let facts = &audit.processes[usize::from(process)];
            // With no launch tied to its kernels, the ids say nothing.
            let Some(window) = Window::of(facts, queues, is_cut) else { continue };
            if dictionary.processes[process].may_omit_kernels {
                continue;
            }
            let (mut tally, own) = (Tally::default(), u64::from(process.0));
            while let Some(sign) = signs.pop_if(|sign| sign.process <= own)? {
                let meaning = Meaning::ALL[sign.meaning as usize];
                let is_launch = matches!(meaning, Meaning::EmptyLaunch | Meaning::EmptyGraphLaunch);
                if sign.process == own && (!is_launch || window.holds(&sign)) {
                    tally.step(meaning, sign.time);
                }
            }
            let lost = Lost { among: facts.launches, ..tally.finish(facts.uncorrelated) };
            let failures = (facts.launches[0] / LAUNCHES_PER_FAILURE).max(1);
            if lost.graphs > 0 || lost.kernels > failures || lost.kernels > 0 && skips_ids(queues) {
                losses[usize::from(process)] = lost;
            }
        }
        Ok(losses)
    }
}

/// A launch that fails takes no dispatch id, so a hole in them shows a loss.
fn skips_ids(queues: &[Queue]) -> bool {
    let lowest = queues.iter().map(|queue| queue.lowest_id).min().unwrap_or(0);
    let highest = queues.iter().map(|queue| queue.highest_id).max().unwrap_or(0);
    highest - lowest >= queues.iter().map(|queue| queue.dispatches).sum()
}

/// The launches whose kernels ran while the recorder was on.
struct Window {
    correlations: std::ops::RangeInclusive<u64>,
    /// Kernels launched before this time are known to have ended in the recording.
    waited_until: u64,
}

impl Window {
    fn of(facts: &Facts, queues: &[Queue], is_cut: bool) -> Option<Self> {
        let (first, last, last_call) = facts.whole?;
        // A queue that was still busy at the last launch may have had more kernels waiting.
        let busy =
            queues.iter().filter(|queue| queue.end >= last_call && queue.highest_correlation != 0);
        let last = busy.map(|queue| queue.highest_correlation).fold(last, u64::min);
        let has_one_gpu = queues.iter().all(|queue| queue.agent == queues[0].agent);
        let is_whole = has_one_gpu && !is_cut && !facts.has_unfinished;
        Some(Self {
            correlations: first..=last,
            waited_until: if is_whole { facts.synchronized_at } else { 0 },
        })
    }

    fn holds(&self, launch: &Sign) -> bool {
        self.correlations.contains(&launch.correlation)
            || launch.correlation > *self.correlations.start() && launch.time < self.waited_until
    }
}
