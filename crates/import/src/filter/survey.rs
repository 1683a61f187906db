//! What a filter needs to know of the whole trace, and what it comes to once that is known.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;
use gfxprof_base::{Progress, Sorter};
use gfxprof_model::{
    Bound, IdSet, KernelName, Name, ProcessId, RegionKind, SelectError, Selection, Span, Wants,
    Window,
};
use serde::{Deserialize, Serialize};

use super::launch;
use crate::{Result, Trace};

const SORT_BYTES: usize = 16 << 20;

/// The surveys of several ranks merge into that of all.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Survey {
    /// Time and calls by kernel.
    totals: BTreeMap<String, (u64, u64)>,
    ids: IdSet,
    gpus: IdSet,
    /// Of one kernel in one process.
    most_launches: u64,
    extent: Option<Span>,
    markers: BTreeMap<String, Span>,
}

/// With `--iteration`, every launch: its kernel, then its [`launch`].
pub(crate) type Launches = Sorter<[u64; 4]>;

/// A filter with its kernels and bounds looked up.
#[derive(Default)]
pub struct Resolved {
    pub(crate) selection: Selection,
    /// All kernels, by their total time.
    pub ranked: Vec<String>,
    pub(crate) chosen: Vec<String>,
    pub(crate) window: Option<(u64, u64)>,
}

impl Resolved {
    /// Whether it leaves out some of the kernels that a GPU ran in the window.
    pub fn thins_kernels(&self) -> bool {
        let selection = &self.selection;
        !selection.kernels.is_empty()
            || selection.dispatches.is_some()
            || selection.iterations.is_some()
    }

    /// Equal for filters that keep the same events of a process.
    pub(crate) fn key(&self) -> String {
        let (selection, window) = (&self.selection, &self.selection.window);
        let kernels = (!selection.kernels.is_empty()).then_some(&self.chosen);
        let ids = (&selection.dispatches, &selection.iterations, &selection.gpus);
        format!("{:?}", (kernels, ids, self.window, window.overlapping))
    }
}

impl Survey {
    /// `hosts` takes in calls, copies and allocations.
    pub fn take(
        trace: &Trace,
        selection: &Selection,
        hosts: bool,
        progress: &Progress,
    ) -> Result<(Self, Launches)> {
        let wants = Wants {
            dispatches: true,
            regions: hosts,
            copies: hosts,
            allocations: hosts,
            ..Wants::default()
        };
        let (mut survey, mut launches) = (Self::default(), Sorter::new(SORT_BYTES));
        let mut totals = HashMap::<(ProcessId, Name), (u64, u64)>::default();
        let (mut agents, mut markers) =
            (foldhash::HashSet::default(), HashMap::<Name, Option<Span>>::default());
        let dictionary = &trace.dictionary;
        trace.scan_unrestricted(wants, progress, |batch| {
            for dispatch in &batch.dispatches {
                let name = dictionary.kernels[dispatch.kernel].name;
                let duration = dispatch.span.duration().unwrap_or(0);
                add(totals.entry((dispatch.process, name)).or_default(), (duration, 1));
                agents.insert(dispatch.agent);
                if selection.iterations.is_some() {
                    let [process, start, id] = launch(dispatch);
                    launches.push([name.0.into(), process, start, id])?;
                }
            }
            if selection.dispatches.is_some() {
                survey.ids.extend(batch.dispatches.iter().map(|dispatch| dispatch.id));
            }
            for marker in batch.regions.iter().filter(|region| region.kind == RegionKind::Marker) {
                marker.span.widen(markers.entry(marker.name).or_default());
            }
            batch.spans().for_each(|span| span.widen(&mut survey.extent));
            Ok(())
        })?;
        for ((_, name), total) in totals {
            survey.most_launches = survey.most_launches.max(total.1);
            add(survey.totals.entry(dictionary.text(name).to_owned()).or_default(), total);
        }
        survey.gpus.extend(agents.into_iter().map(|agent| dictionary.agents[agent].number));
        survey.markers = markers
            .into_iter()
            .filter_map(|(name, span)| Some((dictionary.text(name).to_owned(), span?)))
            .collect();
        Ok((survey, launches))
    }

    pub fn merge(&mut self, other: Self) {
        for (name, total) in other.totals {
            add(self.totals.entry(name).or_default(), total);
        }
        self.ids.unite(&other.ids);
        self.gpus.unite(&other.gpus);
        self.most_launches = self.most_launches.max(other.most_launches);
        other.extent.into_iter().for_each(|extent| extent.widen(&mut self.extent));
        for (name, span) in other.markers {
            let known = self.markers.entry(name).or_insert(span);
            *known = Span { start: known.start.min(span.start), end: known.end.max(span.end) };
        }
    }

    pub fn resolve(self, selection: &Selection) -> Result<Resolved, SelectError> {
        let mut ranked: Vec<String> = self.totals.keys().cloned().collect();
        ranked.sort_by_cached_key(|name| Reverse(self.totals[name]));
        let mut chosen = ranked.clone();
        if !selection.kernels.is_empty() {
            let mut kept =
                selection.choose_kernels(&KernelName::for_all(ranked.clone()))?.into_iter();
            chosen.retain(|_| kept.next() == Some(true));
        }
        check_ids("dispatch", &selection.dispatches, &self.ids)?;
        check_ids("GPU", &selection.gpus, &self.gpus)?;
        let window =
            selection.window.is_set().then(|| self.bounds(&selection.window)).transpose()?;
        check_ids("iteration", &selection.iterations, &IdSet::from_ids(1..=self.most_launches))?;
        Ok(Resolved { selection: selection.clone(), ranked, chosen, window })
    }

    fn bounds(&self, window: &Window) -> Result<(u64, u64), SelectError> {
        let Span { start: first, end: last } = self.extent.unwrap_or_default();
        let resolve = |bound: &Bound, side: fn(&Span) -> u64| match bound {
            Bound::At(time) => Ok(*time),
            Bound::Percent(percent) => {
                Ok(first + ((last - first) as f64 * percent / 100.0).round() as u64)
            }
            Bound::After(offset) => Ok(first.saturating_add(*offset)),
            Bound::Marker(name) => {
                self.markers.get(name).map(side).ok_or_else(|| self.no_such_marker(name))
            }
        };
        let from =
            window.start.as_ref().map_or(Ok(0), |bound| resolve(bound, |span| span.start))?;
        let to =
            window.end.as_ref().map_or(Ok(u64::MAX), |bound| resolve(bound, |span| span.end))?;
        if from > to || from > last || to < first {
            return Err(SelectError::new(format!(
                "the window from {from} to {to} ns is empty; the trace runs from {first} to {last} ns"
            )));
        }
        Ok((from, to))
    }

    fn no_such_marker(&self, name: &str) -> SelectError {
        let mut known: Vec<&str> = self.markers.keys().map(String::as_str).collect();
        known.sort_by_cached_key(|&name| self.markers[name].start);
        known.truncate(10);
        let more = if self.markers.len() > known.len() { " and more" } else { "" };
        let has = match known.is_empty() {
            true => "no markers".to_owned(),
            false => format!("{}{more}", known.join(", ")),
        };
        SelectError::new(format!("there is no marker {name:?}; the trace has {has}"))
    }
}

fn add(sum: &mut (u64, u64), (time, calls): (u64, u64)) {
    *sum = (sum.0.saturating_add(time), sum.1 + calls);
}

fn check_ids(noun: &str, wanted: &Option<IdSet>, existing: &IdSet) -> Result<(), SelectError> {
    wanted.as_ref().map_or(Ok(()), |wanted| wanted.require_some(noun, existing))
}
