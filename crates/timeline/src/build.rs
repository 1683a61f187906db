//! From batches in any order to a [`Timeline`].

use std::io;

use foldhash::HashMap;
use gfxprof_attribution::LauncherKind;
use gfxprof_base::{Progress, Sorter};
use gfxprof_import::{Result, Trace};
use gfxprof_model::labels::{Memo, copy_gpu, operation, take_owned};
use gfxprof_model::{AgentKind, Batch, Dictionary, KernelName, Name, RegionKind, Span, Wants};

use crate::details::{self, Details, SharedFacts};
use crate::rows::RowLayout;
use crate::tracks::{Key, arrange};
use crate::tree::{CALL_DEPTH, Event, Forest};
use crate::{NameInfo, Row, Timeline, Track, TrackKind};

const SORT_BYTES: usize = 24 << 20;

/// Which events a timeline holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Events {
    All,
    /// Kernels, copies, and calls into runtimes without their arguments.
    Launches,
}

impl Timeline {
    pub fn of(trace: &Trace, events: Events, progress: &Progress) -> Result<Self> {
        let (mut builder, all) = (Builder::new(&trace.dictionary), events == Events::All);
        let wants = Wants { arguments: all, allocations: all, samples: all, ..Wants::ALL };
        trace.scan(wants, progress, |batch| {
            if all {
                return Ok(builder.push(batch)?);
            }
            let calls = batch.regions.iter().filter(|region| region.kind == RegionKind::Api);
            let calls = Batch { regions: calls.copied().collect(), ..Batch::default() };
            builder.push_regions(&calls)?;
            builder.push_dispatches(batch)?;
            Ok(builder.push_memory(batch)?)
        })?;
        Ok(builder.finish()?)
    }
}

pub struct Builder<'a> {
    dictionary: &'a Dictionary,
    events: Sorter<Event>,
    details: Details,
    tracks: Vec<Track>,
    places: HashMap<Key, u32>,
    extent: Option<Span>,
}

impl<'a> Builder<'a> {
    pub fn new(dictionary: &'a Dictionary) -> Self {
        let (details, tracks, places) = Default::default();
        Self { dictionary, events: Sorter::new(SORT_BYTES), details, tracks, places, extent: None }
    }

    #[inline]
    fn add(&mut self, key: Key, span: Span, name: Name, rest: Event) -> io::Result<()> {
        let place = *self.places.entry(key).or_insert_with(|| {
            self.tracks.push(key.describe(self.dictionary));
            self.tracks.len() as u32 - 1
        });
        let span = Span { start: span.start, end: span.end.max(span.start) };
        span.widen(&mut self.extent);
        self.events.push(Event { start: span.start, end: span.end, place, name, ..rest })
    }

    pub fn push(&mut self, batch: &Batch) -> io::Result<()> {
        self.push_regions(batch)?;
        self.push_dispatches(batch)?;
        self.push_memory(batch)?;
        self.push_samples(batch)
    }

    fn push_regions(&mut self, batch: &Batch) -> io::Result<()> {
        let (dictionary, mut arguments) = (self.dictionary, &batch.arguments[..]);
        for (index, region) in batch.regions.iter().enumerate() {
            let own = take_owned(&mut arguments, index, |argument| argument.region)
                .iter()
                .map(|given| (dictionary.text(given.name).into(), batch.value_of(given).into()));
            let shared = SharedFacts::Region(region.category);
            let details =
                self.details.add_shared(shared, region.span, own.collect(), dictionary)?;
            let launcher = LauncherKind::of(region.kind);
            let correlation = if launcher.is_some() { region.correlation } else { 0 };
            let (key, number) = match region.kind {
                RegionKind::Frame => (Key::Stack(region.thread), region.depth.into()),
                RegionKind::Api => (Key::Thread(region.thread), CALL_DEPTH),
                _ => (Key::Thread(region.thread), 0),
            };
            let rest = Event { correlation, number, details, ..Event::default() };
            self.add(key, region.span, region.name, rest)?;
        }
        Ok(())
    }

    fn push_dispatches(&mut self, batch: &Batch) -> io::Result<()> {
        let (dictionary, mut values) = (self.dictionary, &batch.counter_values[..]);
        for (index, dispatch) in batch.dispatches.iter().enumerate() {
            let own = take_owned(&mut values, index, |value| value.dispatch).iter().map(|read| {
                (dictionary.counters[read.counter].name.clone(), read.value.to_string())
            });
            let (span, correlation) = (dispatch.span, dispatch.correlation);
            let details = self.details.add_shared(
                SharedFacts::of(dispatch),
                span,
                own.collect(),
                dictionary,
            )?;
            let rest = Event { correlation, number: dispatch.id, details, ..Event::default() };
            let name = dictionary.kernels[dispatch.kernel].name;
            self.add(Key::Queue(dispatch.agent, dispatch.queue), span, name, rest)?;
        }
        Ok(())
    }

    fn push_memory(&mut self, batch: &Batch) -> io::Result<()> {
        let dictionary = self.dictionary;
        for copy in &batch.copies {
            let details = self.details.add(copy.span, details::of_copy(copy, dictionary))?;
            let rest = Event { correlation: copy.correlation, details, ..Event::default() };
            self.add(
                Key::Copies(copy.process, copy_gpu(copy, dictionary)),
                copy.span,
                copy.name,
                rest,
            )?;
        }
        for allocation in &batch.allocations {
            let (span, name) = (allocation.span, dictionary.name(operation(allocation)));
            let details = self.details.add(span, details::of_allocation(allocation, dictionary))?;
            let rest = Event { details, ..Event::default() };
            self.add(Key::Allocations(allocation.process), span, name, rest)?;
        }
        Ok(())
    }

    fn push_samples(&mut self, batch: &Batch) -> io::Result<()> {
        let dictionary = self.dictionary;
        for sample in batch.samples.iter().filter(|sample| sample.value.is_finite()) {
            // A GPU's readings do not belong to the thread that took them.
            let agent = dictionary.counters[sample.counter].agent;
            let is_gpu = agent.is_some_and(|agent| dictionary.agents[agent].kind == AgentKind::Gpu);
            let key = Key::Counter(sample.counter, if is_gpu { None } else { sample.thread });
            let (span, shared) = (
                Span { start: sample.time, end: sample.time },
                SharedFacts::Region(sample.category),
            );
            let details = self.details.add_shared(shared, span, Vec::new(), dictionary)?;
            let rest = Event { number: sample.value.to_bits(), details, ..Event::default() };
            self.add(key, span, Name::default(), rest)?;
        }
        Ok(())
    }

    pub fn finish(self) -> io::Result<Timeline> {
        let Self { dictionary, events, mut details, mut tracks, extent, .. } = self;
        details.flush()?;
        let Span { start: origin, end } = extent.unwrap_or_default();
        let (events, mut forest, mut trees) = (events.finish(), Forest::default(), Vec::new());
        let (mut events, mut seen) = (events.read()?, Memo::default());
        let mut counts: Vec<(Name, u64)> = Vec::new();
        for (place, track) in (0..).zip(&mut tracks) {
            track.first_row = trees.len();
            let mut rows = RowLayout::new(track.kind, track.first_row);
            while let Some(event) = events.pop_if(|event| event.place == place)? {
                let event = Event { start: event.start - origin, end: event.end - origin, ..event };
                if rows.push(event, &mut forest)? {
                    track.events += 1;
                    let index = *seen.get(event.name, || {
                        counts.push((event.name, 0));
                        counts.len() - 1
                    });
                    counts[index].1 += 1;
                }
            }
            let own = rows.finish(&mut forest)?;
            track.rows = own.len();
            track.values = if track.kind == TrackKind::Counter {
                own[0].map(|tree| tree.root.values)
            } else {
                None
            };
            trees.extend(own);
        }

        arrange(&mut tracks);
        let mut rows: Vec<_> = trees.into_iter().map(|tree| Row { track: 0, tree }).collect();
        for (index, track) in tracks.iter().enumerate() {
            rows[track.first_row..][..track.rows].iter_mut().for_each(|row| row.track = index);
        }
        let names = name_all(counts, dictionary);
        Ok(Timeline { origin, duration: end - origin, tracks, rows, forest, details, names })
    }
}

fn name_all(counts: Vec<(Name, u64)>, dictionary: &Dictionary) -> HashMap<Name, NameInfo> {
    let mut kernels: Vec<Name> = dictionary.kernels.iter().map(|(_, kernel)| kernel.name).collect();
    kernels.sort_unstable();
    kernels.dedup();
    let spelled =
        KernelName::for_all(kernels.iter().map(|&name| dictionary.text(name).into()).collect());
    let named = |(name, events): (Name, u64)| {
        let recorded = dictionary.text(name);
        let (label, full) = match kernels.binary_search(&name) {
            Ok(index) => (spelled[index].short.clone(), spelled[index].full.clone()),
            Err(_) => (recorded.into(), recorded.into()),
        };
        let mut spellings = vec![recorded, &full, &label];
        spellings.dedup();
        let searched = spellings.join("\n").to_lowercase();
        (name, NameInfo { label, full, searched, events })
    };
    counts.into_iter().map(named).collect()
}
