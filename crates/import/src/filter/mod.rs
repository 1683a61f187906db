//! Rank filters, kernel filters and time windows.

mod survey;

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use gfxprof_base::Progress;
use gfxprof_model::{IdSet, Selection};

pub use survey::Resolved;
pub(crate) use survey::{Launches, Survey};

use crate::{Result, Trace};
use gfxprof_model::{Batch, Dictionary, Dispatch, Name, ProcessId, Span};

/// A resolved filter in the ids of one trace.
pub(crate) struct Restriction {
    pub resolved: Arc<Resolved>,
    /// Those of other ranks, where a file holds several.
    pub dropped: HashSet<ProcessId>,
    /// The chosen kernels. With `--iteration`, each one's chosen stretches of launches.
    kernels: Option<HashMap<Name, Vec<(Launch, Launch)>>>,
}

/// Orders one kernel's launches: process, start, dispatch id.
type Launch = [u64; 3];

fn launch(dispatch: &Dispatch) -> Launch {
    [dispatch.process.0.into(), dispatch.span.start, dispatch.id]
}

impl Restriction {
    /// `launches` are those of a survey of `trace`, if it has had one.
    pub fn new(
        trace: &Trace,
        resolved: Arc<Resolved>,
        mut launches: Option<Launches>,
        progress: &Progress,
    ) -> Result<Self> {
        let (selection, dictionary) = (&resolved.selection, &trace.dictionary);

        let ranks = selection.ranks.as_ref().filter(|_| trace.may_mix_ranks());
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
        let mut kernels =
            (!selection.kernels.is_empty() || selection.iterations.is_some()).then(|| {
                let chosen = resolved.chosen.iter();
                chosen.map(|name| (dictionary.name(name), Vec::new())).collect::<HashMap<_, _>>()
            });

        if let (Some(iterations), Some(launches), Some(kernels)) =
            (&selection.iterations, launches, &mut kernels)
        {
            let launches = launches.finish();
            let (mut launches, mut previous, mut iteration) = (launches.read()?, None, 0);
            while let Some([name, process, start, id]) = launches.pop()? {
                iteration = if previous.replace((name, process)) == Some((name, process)) {
                    iteration + 1
                } else {
                    1
                };
                if let Some(stretches) =
                    kernels.get_mut(&Name(name as u32)).filter(|_| iterations.contains(iteration))
                {
                    match stretches
                        .last_mut()
                        .filter(|_| iteration > 1 && iterations.contains(iteration - 1))
                    {
                        Some((_, last)) => *last = [process, start, id],
                        None => stretches.push(([process, start, id], [process, start, id])),
                    }
                }
            }
        }
        Ok(Self { resolved, dropped, kernels })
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
        let Selection { dispatches, gpus, iterations, .. } = &self.resolved.selection;
        let in_iteration = |stretches: &Vec<(Launch, Launch)>| {
            let next =
                stretches.get(stretches.partition_point(|(_, last)| *last < launch(dispatch)));
            iterations.is_none() || next.is_some_and(|(first, _)| *first <= launch(dispatch))
        };
        self.passes(dispatch.process, dispatch.span)
            && dispatches.as_ref().is_none_or(|ids| ids.contains(dispatch.id))
            && gpus
                .as_ref()
                .is_none_or(|ids| ids.contains(dictionary.agents[dispatch.agent].number))
            && self.kernels.as_ref().is_none_or(|kernels| {
                kernels.get(&dictionary.kernels[dispatch.kernel].name).is_some_and(in_iteration)
            })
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
                .filter(|agent| agent.kind == gfxprof_model::AgentKind::Gpu);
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
