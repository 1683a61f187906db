//! Regions, marks and sampled readings.

use std::borrow::Cow;

use gfxprof_model::{Batch, Name, Region, RegionKind, Sample};
use serde::Deserialize;

use super::super::Fault;
use super::super::children::Children;
use super::super::pool::span;
use super::super::select::Column::{Int, Real, Text};
use super::super::select::{Ids, Keys, NULL, Reader, present, real, unsigned};
use super::{Entities, Set};
use crate::events::sensors::Sensor;

/// rocprofiler-systems hangs a thread's stack samples under a region that lasts the whole run, and is not a frame.
const SAMPLES_HEADING: &str = "samples [rocprof-sys]";

pub fn regions(set: &Set, reader: &Reader, known: &mut Entities, ids: Ids) -> Result<Batch, Fault> {
    let columns = [Int("event_id"), set.pid, Int("tid"), Int("start"), Int("end"), Int("name_id")];
    let rows = set.tables.region.select(columns).range(reader, ids)?;
    let mut regions = Vec::with_capacity(rows.len());
    for &[_, pid, tid, start, end, name] in rows.iter() {
        let process = known.process(pid);
        let (thread, name) = (known.thread(process, tid), known.strings.name(reader, name)?);
        regions.push(Region { span: span(start, end), process, thread, name, ..Region::default() });
    }
    complete(set, reader, known, regions, rows.iter().map(|row| row[0]).collect())
}

/// rocprofv3 stores marks and calls of no length as samples. Those that have values are readings instead.
pub fn marks(set: &Set, reader: &Reader, known: &mut Entities, ids: Ids) -> Result<Batch, Fault> {
    let columns = [Int("event_id"), Int("timestamp"), Int("track_id")];
    let rows = set.tables.sample.select(columns).range(reader, ids)?;
    let keys = Keys::new(rows.iter().map(|row| row[0]));
    let values = Children::of(&set.values, reader, &keys)?;
    let (mut values, mut regions, mut events) = (values.finder(), Vec::new(), Vec::new());
    for &[event, time, track] in rows.iter().filter(|row| values.all(row[0]).is_empty()) {
        let track = known.track(track);
        let (process, name) = (track.process, track.name);
        let thread = track.thread.unwrap_or_else(|| known.thread(process, NULL));
        regions.push(Region { span: span(time, time), process, thread, name, ..Region::default() });
        events.push(event);
    }
    complete(set, reader, known, regions, events)
}

/// Adds what the regions' events hold: category, correlation, a marker's text, and arguments.
fn complete(
    set: &Set,
    reader: &Reader,
    known: &mut Entities,
    mut regions: Vec<Region>,
    mut events: Vec<i64>,
) -> Result<Batch, Fault> {
    let (scan, keys) = (set.pool.scan, Keys::new(events.iter().copied()));
    let parent = Int("parent_stack_id").when(scan.wants.details);
    let select =
        set.tables.event.select([Int("rowid"), Int("category_id"), Int("stack_id"), parent]);
    let rows = select.among(reader, &keys)?;
    let (mut rows, mut markers) = (rows.finder(), Vec::new());
    for (region, &event) in regions.iter_mut().zip(&events) {
        let [_, category, stack, parent] = set.event(&mut rows, event);
        (region.category, region.kind) = known.category(reader, category)?;
        (region.correlation, region.parent) = (unsigned(stack), unsigned(parent));
        if region.kind == RegionKind::Marker {
            markers.push((region, event));
        }
    }

    if !markers.is_empty() {
        let select = set.tables.event.select([Int("rowid"), Text("extdata")]);
        let rows = select.among(reader, &Keys::new(markers.iter().map(|(_, event)| *event)))?;
        let mut finder = rows.finder();
        for (marker, event) in markers {
            let text = finder.first(event).and_then(|[_, extdata]| message(rows.text(extdata)));
            marker.name = text.map_or(marker.name, |text| known.name(&text));
        }
    }

    let is_heading = |region: &Region| {
        region.kind == RegionKind::Frame
            && scan.dictionary.text(region.name).ends_with(SAMPLES_HEADING)
    };
    if regions.iter().any(is_heading) {
        let all = regions.into_iter().zip(events);
        (regions, events) = all.filter(|(region, _)| !is_heading(region)).unzip();
    }

    let rows = Children::of(&set.arguments, reader, &keys)?;
    if rows.is_empty() {
        return Ok(Batch { regions, ..Batch::default() });
    }
    let (mut finder, mut batch) = (rows.finder(), Batch::default());
    batch.regions.reserve(regions.len());
    batch.arguments.reserve(rows.len());
    for (region, event) in regions.into_iter().zip(events) {
        batch.regions.push(region);
        for &[_, position, name, type_name, value] in finder.all(event) {
            let (name, type_name) = (known.name(rows.text(name)), known.name(rows.text(type_name)));
            batch.push_argument(unsigned(position) as u32, name, type_name, rows.text(value));
        }
    }
    Ok(batch)
}

/// The ROCTx text that rocprofv3 records.
fn message(extdata: &str) -> Option<Cow<'_, str>> {
    #[derive(Deserialize)]
    struct Extdata<'a> {
        #[serde(borrow)]
        message: Cow<'a, str>,
    }
    let has_fields = extdata.len() > "{}".len();
    let extdata: Extdata = has_fields.then(|| serde_json::from_str(extdata).ok())??;
    Some(extdata.message).filter(|message| !message.is_empty())
}

/// A value takes its time from the sample that it names, or else from one of the same event.
pub fn readings(
    set: &Set,
    reader: &Reader,
    known: &mut Entities,
    ids: Ids,
) -> Result<Batch, Fault> {
    let columns = [Int("event_id"), Int("sample_id"), Int("pmc_id"), Real("value")];
    let rows = set.tables.pmc_event.select(columns).range(reader, ids)?;
    let keys = Keys::new(rows.iter().map(|row| row[0]));
    let shared = Children::of(&set.samples, reader, &keys)?;
    let named = set.tables.sample.select([Int("rowid"), Int("timestamp"), Int("track_id")]);
    let named = named.among(reader, &Keys::new(rows.iter().map(|row| row[1])))?;
    let sampled = Keys::new(shared.iter().map(|row| row[0]));
    let events =
        set.tables.event.select([Int("rowid"), Int("category_id")]).among(reader, &sampled)?;
    let (mut shared, mut named, mut events) = (shared.finder(), named.finder(), events.finder());
    let (mut batch, mut last) = (Batch::default(), (NULL, None, Name::default()));
    for &[event, sample, counter, value] in rows.iter() {
        if event != last.0 {
            let category = events.first(event).map_or(NULL, |[_, category]| category);
            last = (event, shared.first(event), known.category(reader, category)?.0);
        }
        let sample = present(sample).map_or(last.1, |sample| named.first(sample));
        let (Some([_, time, track]), Some(value)) = (sample, real(value)) else { continue };
        let track = known.track(track);
        let counter = known.counter(track.process, counter);
        let dictionary = set.pool.scan.dictionary;
        if Sensor::may_be_unavailable(value)
            && Sensor::with_unit(&dictionary.counters[counter].unit).is_unavailable(value)
        {
            Sensor::note_unavailable(set.pool.path, counter, dictionary);
            continue;
        }
        batch.samples.push(Sample {
            time: unsigned(time),
            counter,
            thread: track.thread,
            category: last.2,
            value,
        });
    }
    Ok(batch)
}
