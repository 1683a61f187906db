//! What a selection needs to know of the whole trace.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use gfxprof_base::Progress;
use gfxprof_model::{
    Bound, Dictionary, Inventory, KernelName, KernelTotal, Name, ProcessId, RegionKind,
    SelectError, Selection, Span, Wants, Window, kernel_order, symbol_stem,
};
use serde::{Deserialize, Serialize};

use super::iterations::Launches;
use super::resolved::Resolved;
use crate::Result;
use crate::unfiltered::Unfiltered;

/// The surveys of several ranks merge into that of all.
#[derive(Default, Serialize, Deserialize)]
pub struct Survey {
    /// By the kernel's identity.
    kernels: BTreeMap<String, KernelTotal>,
    /// What recorded names have after their identity, such as `.kd`.
    suffixes: BTreeSet<String>,
    inventory: Inventory,
    extent: Option<Span>,
    markers: BTreeMap<String, Span>,
}

impl Survey {
    /// Of one rank of a job, for a selection that is to be resolved on all of them.
    pub fn of(trace: &Unfiltered, selection: &Selection, progress: &Progress) -> Result<Self> {
        Ok(Self::take(trace, selection, selection.window.is_set(), progress)?.0)
    }

    /// `hosts` takes in calls, copies and allocations.
    pub(crate) fn take(
        trace: &Unfiltered,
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
        let (mut survey, mut launches) = (Self::default(), Launches::new());
        let mut totals = HashMap::<(ProcessId, Name), (Name, KernelTotal)>::default();
        let (mut agents, mut markers) =
            (foldhash::HashSet::default(), HashMap::<Name, Option<Span>>::default());
        let dictionary = &trace.dictionary;
        trace.scan_unrestricted(wants, progress, |batch| {
            for dispatch in &batch.dispatches {
                let name = dictionary.kernels[dispatch.kernel].name;
                let duration = dispatch.span.duration().unwrap_or(0);
                let new = || (identity(dictionary, name), KernelTotal::default());
                let (kernel, total) = totals.entry((dispatch.process, name)).or_insert_with(new);
                total.add(KernelTotal::new(duration, 1));
                agents.insert(dispatch.agent);
                if selection.iterations.is_some() {
                    launches.push(*kernel, dispatch)?;
                }
            }
            if selection.dispatches.is_some() {
                survey
                    .inventory
                    .dispatches
                    .extend(batch.dispatches.iter().map(|dispatch| dispatch.id));
            }
            for marker in batch.regions.iter().filter(|region| region.kind == RegionKind::Marker) {
                marker.span.widen(markers.entry(marker.name).or_default());
            }
            batch.spans().for_each(|span| span.widen(&mut survey.extent));
            Ok(())
        })?;
        let mut calls = HashMap::<(ProcessId, Name), u64>::default();
        for ((process, name), (kernel, total)) in totals {
            *calls.entry((process, kernel)).or_default() += total.calls;
            let (recorded, identity) = (dictionary.text(name), dictionary.text(kernel));
            survey.kernels.entry(identity.to_owned()).or_default().add(total);
            survey.suffixes.insert(recorded[identity.len()..].to_owned());
        }
        survey.inventory.most_launches = calls.into_values().max().unwrap_or(0);
        survey
            .inventory
            .gpus
            .extend(agents.into_iter().map(|agent| dictionary.agents[agent].number));
        survey.markers = markers
            .into_iter()
            .filter_map(|(name, span)| Some((dictionary.text(name).to_owned(), span?)))
            .collect();
        Ok((survey, launches))
    }

    pub fn merge(&mut self, other: Self) {
        for (kernel, total) in other.kernels {
            self.kernels.entry(kernel).or_default().add(total);
        }
        self.suffixes.extend(other.suffixes);
        self.inventory.merge(&other.inventory);
        other.extent.into_iter().for_each(|extent| extent.widen(&mut self.extent));
        for (name, span) in other.markers {
            let known = self.markers.entry(name).or_insert(span);
            *known = Span { start: known.start.min(span.start), end: known.end.max(span.end) };
        }
    }

    /// The kernels that `order` names come first, in that order. The others go by their time here.
    pub fn resolve(self, selection: &Selection, order: &[String]) -> Result<Resolved, SelectError> {
        let mut kernels = Vec::from_iter(&self.kernels);
        kernels.sort_by(|left, right| kernel_order((left.0, *left.1), (right.0, *right.1)));
        let places: HashMap<&str, usize> =
            order.iter().map(|name| symbol_stem(name)).zip(0..).collect();
        kernels
            .sort_by_key(|(kernel, _)| places.get(kernel.as_str()).copied().unwrap_or(usize::MAX));
        let ranked = Vec::from_iter(kernels.into_iter().map(|(kernel, _)| kernel.clone()));
        let kept = if selection.kernels.is_empty() {
            vec![true; ranked.len()]
        } else {
            selection.choose_kernels(&KernelName::for_all(ranked.clone()))?
        };
        let mut chosen = Vec::new();
        for (kernel, _) in ranked.iter().zip(kept).filter(|(_, kept)| *kept) {
            chosen.extend(self.suffixes.iter().map(|suffix| format!("{kernel}{suffix}")));
        }

        selection.check_ids(&self.inventory)?;
        let window =
            selection.window.is_set().then(|| self.bounds(&selection.window)).transpose()?;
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

/// A kernel's name without the descriptor's suffix.
pub(super) fn identity(dictionary: &Dictionary, name: Name) -> Name {
    dictionary.name(symbol_stem(dictionary.text(name)))
}
