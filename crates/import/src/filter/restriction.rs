//! A resolved selection in the ids of one trace.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use gfxprof_base::Progress;
use gfxprof_model::{
    AgentKind, Batch, Candidate, Dictionary, Dispatch, IdSet, Name, ProcessId, Span,
};

use super::iterations::{Iterations, Launches};
use super::resolved::Resolved;
use super::survey::{Survey, identity};
use crate::Result;
use crate::unfiltered::Unfiltered;

pub(crate) struct Restriction {
    pub resolved: Arc<Resolved>,
    /// Those of other ranks, where a file holds several.
    pub dropped: HashSet<ProcessId>,
    /// The chosen kernels' names, each with its identity. `None` if no filter asks for a dispatch's kernel.
    kernels: Option<HashMap<Name, Name>>,
    iterations: Iterations,
}

impl Restriction {
    /// `launches` are those of a survey of `trace`, if it has had one.
    pub fn new(
        trace: &Unfiltered,
        resolved: Arc<Resolved>,
        mut launches: Option<Launches>,
        progress: &Progress,
    ) -> Result<Self> {
        let (selection, dictionary) = (&resolved.selection, &trace.dictionary);

        let ranks = if trace.may_mix_ranks() { selection.ranks.as_ref() } else { None };
        if launches.is_none() && (selection.iterations.is_some() || ranks.is_some()) {
            launches = Some(Survey::take(trace, selection, ranks.is_some(), progress)?.1);
        }
        let mut dropped = HashSet::default();
        if let Some(ranks) = ranks {
            let numbers = Vec::from_iter(trace.process_ranks().iter().map(|it| it.rank));
            if trace.is_alone() {
                ranks
                    .require_some("rank", &IdSet::from_ids(numbers.iter().map(|&it| it.into())))?;
            }
            let others = (0..).zip(numbers).filter(|&(_, rank)| !ranks.contains(rank.into()));
            dropped.extend(others.map(|(process, _)| ProcessId(process)));
        }

        let mut kernels = None;
        if !selection.kernels.is_empty() || selection.iterations.is_some() {
            let names = resolved.chosen.iter().map(|name| dictionary.name(name));
            kernels = Some(names.map(|name| (name, identity(dictionary, name))).collect());
        }
        let iterations = match (&selection.iterations, launches) {
            (Some(wanted), Some(launches)) => Iterations::count(launches, wanted)?,
            _ => Iterations::default(),
        };
        Ok(Self { resolved, dropped, kernels, iterations })
    }

    fn passes(&self, process: ProcessId, span: Span) -> bool {
        let end = span.end.max(span.start);
        !self.dropped.contains(&process)
            && self.resolved.window.is_none_or(|(from, to)| {
                if self.resolved.selection.window.overlapping {
                    span.start <= to && end >= from
                } else {
                    span.start >= from && end <= to
                }
            })
    }

    pub fn keeps(&self, dispatch: &Dispatch, dictionary: &Dictionary) -> bool {
        let gpu = dictionary.agents[dispatch.agent].number;
        let mut candidate =
            Candidate { kernel_is_chosen: true, id: dispatch.id, iteration: 0, gpu };
        if let Some(kernels) = &self.kernels {
            match kernels.get(&dictionary.kernels[dispatch.kernel].name) {
                Some(&kernel) => {
                    candidate.iteration = self.iterations.of(kernel, dispatch).unwrap_or(0)
                }
                None => candidate.kernel_is_chosen = false,
            }
        }
        self.passes(dispatch.process, dispatch.span) && self.resolved.selection.keeps(candidate)
    }

    pub fn apply(&self, batch: &mut Batch, dictionary: &Dictionary) {
        let moved =
            retain_indexed(&mut batch.dispatches, |dispatch| self.keeps(dispatch, dictionary));
        batch.counter_values.retain_mut(|value| {
            moved[value.dispatch as usize].inspect(|&index| value.dispatch = index).is_some()
        });
        let moved =
            retain_indexed(&mut batch.regions, |region| self.passes(region.process, region.span));
        batch.arguments.retain_mut(|argument| {
            moved[argument.region as usize].inspect(|&index| argument.region = index).is_some()
        });
        let on_chosen_gpu = |agents: [Option<_>; 2]| {
            let mut gpus = agents
                .into_iter()
                .flatten()
                .map(|agent| &dictionary.agents[agent])
                .filter(|agent| agent.kind == AgentKind::Gpu);
            let chosen = self.resolved.selection.gpus.as_ref();
            chosen.is_none_or(|ids| gpus.any(|gpu| ids.contains(gpu.number)))
        };
        batch.copies.retain(|copy| {
            self.passes(copy.process, copy.span) && on_chosen_gpu([copy.source, copy.destination])
        });
        batch.allocations.retain(|allocation| self.passes(allocation.process, allocation.span));
        batch.samples.retain(|sample| {
            let process = dictionary.counters[sample.counter].process;
            self.passes(process, Span { start: sample.time, end: sample.time })
        });
    }
}

/// Returns each event's new index.
fn retain_indexed<T>(events: &mut Vec<T>, keep: impl Fn(&T) -> bool) -> Vec<Option<u32>> {
    let (mut moved, mut next) = (Vec::with_capacity(events.len()), 0..);
    events.retain(|event| {
        moved.push(keep(event).then(|| next.next()).flatten());
        moved[moved.len() - 1].is_some()
    });
    moved
}
