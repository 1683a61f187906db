//! Finds the sources whose events another one holds: a run's other formats, its conversions and its merges.
//!
//! No two events start and end in the same nanoseconds by chance, so a process is known by its first events' times.

use std::cmp::Reverse;
use std::ops::ControlFlow;

use foldhash::{HashMap, HashSet};
use gfxprof_model::{Batch, ProcessId, RegionKind, Wants};
use indexmap::IndexMap;

use super::kinds::Format;
use super::names;
use super::source::{Source, look_at_all};
use crate::events::Unit;

const SAMPLED_EVENTS: usize = 512;
/// A source that ends later than another by this share of its length holds more than that one.
const LATER_END: f64 = 0.05;

/// Who put the sources side by side.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Folder,
    /// The user did. Files of one format are then read as asked, even if they are alike.
    Listed,
}

/// A source that was dropped, and the one that is read in its place.
pub struct Repeat {
    pub dropped: std::path::PathBuf,
    pub read: std::path::PathBuf,
}

/// The repeats that are returned are those that users may not expect: the files have different names.
pub fn drop_repeats(sources: &mut Vec<Source>, origin: Origin) -> Vec<Repeat> {
    let mut namesakes = IndexMap::<_, Vec<usize>>::new();
    for (index, source) in sources.iter().enumerate().filter(|(_, source)| !source.is_workload) {
        namesakes.entry(&source.stem).or_default().push(index);
    }
    // Most repeats were written together, and comparing those first spares comparing every pair.
    let mut dropped = Vec::new();
    for group in namesakes.values().filter(|group| group.len() > 1) {
        dropped.extend(Comparison::new(sources, group, origin).repeats());
    }
    let mut is_dropped: HashSet<usize> = dropped.iter().map(|&(index, _)| index).collect();
    let rest: Vec<usize> =
        namesakes.into_values().flatten().filter(|index| !is_dropped.contains(index)).collect();
    if !are_all_distinct(sources, &rest) {
        dropped.extend(Comparison::new(sources, &rest, origin).repeats());
        is_dropped.extend(dropped.iter().map(|&(index, _)| index));
    }

    let mut repeats = Vec::new();
    for (index, holder) in dropped {
        // Counters are read fastest from CSV, and from JSON not at all.
        let (repeat, kept) = (&sources[index], &sources[holder]);
        let is_better =
            kept.counters.is_empty() || repeat.format == Format::Csv && repeat.stem == kept.stem;
        if repeat.stem != kept.stem {
            repeats.push(Repeat { dropped: repeat.pattern(), read: kept.pattern() });
        }
        if is_better && !repeat.is_merged() && repeat.has_counters() {
            let (counters, preview) = (repeat.counters.clone(), repeat.preview().clone());
            sources[holder].take_counters(counters, preview);
        }
    }
    let mut indexes = 0..;
    sources.retain(|_| indexes.next().is_some_and(|index| !is_dropped.contains(&index)));
    repeats
}

/// The usual job needs no look at its events: each source is another rank.
fn are_all_distinct(sources: &[Source], indexes: &[usize]) -> bool {
    let mut ranks = HashSet::default();
    let has_own_rank = |&index: &usize| {
        let source = &sources[index];
        !source.is_merged() && source.rank.is_some_and(|rank| ranks.insert(rank))
    };
    indexes.len() < 2 || indexes.iter().all(has_own_rank)
}

/// An event's start and end.
type Times = (u64, u64);

/// The first events of one process.
struct Sample {
    source: usize,
    events: HashSet<Times>,
    /// Where two kernels overlap, rocprofv3 moves the end of one and the start of the other in its Perfetto traces.
    may_be_moved: bool,
}

struct Comparison<'a> {
    /// Each with its index among all sources, the one that is best to read first.
    sources: Vec<(usize, &'a Source)>,
    origin: Origin,
    /// Whether names such as `0.db` and `1.db` say that the files are of different processes.
    are_counted: bool,
}

impl<'a> Comparison<'a> {
    fn new(all: &'a [Source], indexes: &[usize], origin: Origin) -> Self {
        let mut sources: Vec<_> = indexes.iter().map(|&index| (index, &all[index])).collect();
        look_at_all(sources.iter().map(|(_, source)| *source), |source| _ = source.preview());
        sources.sort_by_cached_key(|(_, source)| {
            (source.may_be_merged(), fidelity(source), Reverse(source.unit.bytes()))
        });
        let paths: Vec<_> = sources.iter().map(|(_, source)| source.place.as_path()).collect();
        Self { are_counted: names::counted(&paths).is_some(), sources, origin }
    }

    /// Each source that is not needed, with one that holds its events.
    fn repeats(&self) -> Vec<(usize, usize)> {
        let count = self.sources.len();
        let rivals: Vec<Vec<usize>> = (0..count)
            .map(|own| (0..count).filter(|&other| self.may_hold(other, own)).collect())
            .collect();
        let sampled = (0..count).filter(|&own| !rivals[own].is_empty());
        let samples: Vec<Sample> =
            sampled.flat_map(|own| sample(own, self.sources[own].1)).collect();
        let mut first_events = vec![HashSet::default(); count];
        samples.iter().for_each(|sample| first_events[sample.source].extend(&sample.events));
        // Within one format a copy begins as its original does, unless one of them is a merge or was made by a filter.
        let is_suspect = |holder: usize, sample: &Sample| {
            let (kept, own) = (self.sources[holder].1, self.sources[sample.source].1);
            let is_same_process = own.pid().is_some() && own.pid() == kept.pid();
            rivals[sample.source].binary_search(&holder).is_ok()
                && (kept.format != own.format
                    || kept.may_be_merged()
                    || own.may_be_merged()
                    || is_same_process
                    || kept.span().zip(own.span()).is_some_and(|(kept, own)| kept.end == own.end)
                    || !sample.events.is_disjoint(&first_events[holder]))
        };

        let (mut held, mut dropped) = (HashMap::default(), Vec::<(usize, usize)>::new());
        let mut is_dropped = vec![false; count];
        for own in (0..count).rev() {
            let mut holder_of = |number: usize| {
                rivals[own].iter().copied().find(|&holder| {
                    if is_dropped[holder] || !is_suspect(holder, &samples[number]) {
                        return false;
                    }
                    let look = || {
                        let is_wanted = |sample: &Sample| {
                            !is_dropped[sample.source] && is_suspect(holder, sample)
                        };
                        held_by(&self.sources[holder].1.unit, &samples, is_wanted)
                    };
                    held.entry(holder).or_insert_with(look).contains(&number)
                })
            };
            let numbers = (0..samples.len()).filter(|&number| samples[number].source == own);
            if let Some(&holder) =
                numbers.map(&mut holder_of).collect::<Option<Vec<_>>>().unwrap_or_default().first()
            {
                is_dropped[own] = true;
                dropped
                    .iter_mut()
                    .filter(|(_, earlier)| *earlier == own)
                    .for_each(|(_, earlier)| *earlier = holder);
                dropped.push((own, holder));
            }
        }
        dropped
            .into_iter()
            .map(|(own, holder)| (self.sources[own].0, self.sources[holder].0))
            .collect()
    }

    /// Whether nothing that is quick to know rules out that one source holds some of the other's processes.
    fn may_hold(&self, holder: usize, own: usize) -> bool {
        let (kept, repeat) = (self.sources[holder].1, self.sources[own].1);
        let either_is_merged = kept.may_be_merged() || repeat.may_be_merged();
        let differ = |field: fn(&Source) -> Option<u64>| {
            field(kept).zip(field(repeat)).is_some_and(|(kept, own)| kept != own)
        };
        let is_packaged = kept.package.is_some() && kept.package == repeat.package;
        let is_as_asked = self.origin == Origin::Listed || is_packaged || self.are_counted;
        if holder == own || !either_is_merged && kept.format == repeat.format && is_as_asked {
            return false;
        }
        if either_is_merged {
            let (kept, own) = (kept.ranks(), repeat.ranks());
            return kept.is_empty() || own.is_empty() || kept.iter().any(|rank| own.contains(rank));
        }
        let passes = kept.pass_folder().zip(repeat.pass_folder());
        if differ(|source| source.rank.map(u64::from))
            || passes.is_some_and(|(kept, own)| kept != own)
            || kept.stem != repeat.stem && differ(Source::pid)
        {
            return false;
        }
        let (kept, own) = (kept.preview(), repeat.preview());
        let Some((kept_span, own_span)) = kept.span.zip(own.span).filter(|_| kept.reaches_end)
        else {
            return true;
        };
        let later_by = own_span.end.saturating_sub(kept_span.end) as f64;
        let is_apart = own.reaches_end && !own_span.overlaps(kept_span);
        !is_apart && later_by <= LATER_END * (own_span.end - own_span.start) as f64
    }
}

/// Of one run in several formats, the lowest holds the most.
fn fidelity(source: &Source) -> u8 {
    match &source.unit {
        Unit::Json(file) if file.is_pytorch() => 0,
        Unit::Database(_) if names::extension(&source.path) == "rpd" => 0,
        Unit::Database(_) if source.format == Format::Database => 1,
        Unit::Database(_) => 2,
        Unit::Json(_) if !source.is_conversion => 2,
        Unit::Recording(_) => 3,
        Unit::CsvSet(_) => 4,
        Unit::Perfetto(_) if !source.is_conversion => 5,
        Unit::Perfetto(_) => 7,
        _ => 6,
    }
}

/// Every format has a place for dispatches and for calls. A process goes by its calls only if it has no dispatches.
fn kinds() -> [Wants; 2] {
    [Wants { dispatches: true, ..Wants::default() }, Wants { regions: true, ..Wants::default() }]
}

fn events(batch: &Batch) -> impl Iterator<Item = (ProcessId, Times)> {
    let dispatches = batch.dispatches.iter().map(|event| (event.process, event.span));
    let regions = batch
        .regions
        .iter()
        .filter(|event| matches!(event.kind, RegionKind::Api | RegionKind::Marker));
    dispatches
        .chain(regions.map(|event| (event.process, event.span)))
        .filter(|(_, span)| span.end >= span.start)
        .map(|(process, span)| (process, (span.start, span.end)))
}

fn sample(index: usize, source: &Source) -> Vec<Sample> {
    let may_be_merged = source.may_be_merged();
    let may_be_moved = source.format == Format::Perfetto && !source.is_conversion;
    for wants in kinds() {
        let mut processes = IndexMap::<ProcessId, HashSet<Times>>::new();
        // Damage is left for the scan that reads it in earnest.
        _ = source.unit.clone().look(wants, |batch, _| {
            for (process, span) in events(batch) {
                let events = processes.entry(process).or_default();
                if events.len() < SAMPLED_EVENTS {
                    events.insert(span);
                }
            }
            if may_be_merged || processes.is_empty() {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        });
        if !processes.is_empty() {
            return processes
                .into_values()
                .map(|events| Sample { source: index, events, may_be_moved })
                .collect();
        }
    }
    Vec::new()
}

/// The wanted samples of which a unit holds every event. It is read only until it has shown them all.
fn held_by(unit: &Unit, samples: &[Sample], is_wanted: impl Fn(&Sample) -> bool) -> HashSet<usize> {
    let wanted: Vec<usize> =
        (0..samples.len()).filter(|&number| is_wanted(&samples[number])).collect();
    let mut missing: HashSet<Times> =
        wanted.iter().flat_map(|&number| &samples[number].events).copied().collect();
    for wants in kinds() {
        if missing.is_empty() {
            break;
        }
        _ = unit.clone().look(wants, |batch, _| {
            events(batch).for_each(|(_, span)| _ = missing.remove(&span));
            if missing.is_empty() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
    }
    let is_held = |&number: &usize| {
        let Sample { events, may_be_moved, .. } = &samples[number];
        if *may_be_moved { !events.is_subset(&missing) } else { events.is_disjoint(&missing) }
    };
    wanted.into_iter().filter(is_held).collect()
}
