//! From packets to slices and readings.

use std::io::Read;
use std::path::Path;

use flate2::read::ZlibDecoder;
use foldhash::HashMap;
use gfxprof_base::{InputError, NoticeCode, Progress, Stream, counted};
use gfxprof_model::{Dictionary, Name};

use super::open::{OpenSlices, Stack};
use super::packets::{Damage, Packet, Packets, is_trace};
use super::sequence::{Clocks, Sequence, Strings};
use super::slice::{Annotation, Sink, Slice, Value};
use super::tracks::Tracks;
use super::wire::Field::{Bytes, Fixed, Varint};
use super::wire::{Decoded, Malformed, next};
use crate::events::cache::NameCache;
use crate::events::{Unread, head};
use crate::{Error, Result};

const BEGIN: u64 = 1;
const END: u64 = 2;
const INSTANT: u64 = 3;
const COUNTER: u64 = 4;

/// Perfetto deflates about half a megabyte at a time.
const MAX_INFLATED_BYTES: u64 = 256 << 20;

/// Why a packet was not taken.
enum Fault {
    Malformed,
    Sink(Error),
}

impl From<Malformed> for Fault {
    fn from(_: Malformed) -> Self {
        Self::Malformed
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Sink(error)
    }
}

struct Decoder<'a, S> {
    dictionary: &'a Dictionary,
    sink: &'a mut S,
    sequences: HashMap<u64, Sequence>,
    clocks: Clocks,
    tracks: Tracks,
    open: OpenSlices,
    names: NameCache,
    /// The sums so far of the counters that are given as differences.
    sums: HashMap<usize, f64>,
    slices: u64,
    damage: Damage,
    unread: Unread,
    lacks_names: bool,
    has_overflowed: bool,
}

/// Gives `sink` all that a trace holds, and returns what has no place there. Doubts go to `dictionary`.
pub fn read(
    path: &Path,
    dictionary: &Dictionary,
    progress: &Progress,
    sink: &mut impl Sink,
) -> Result<Unread> {
    match &head(path)?[..] {
        [] => return Err(InputError::new(path, "the file is empty").into()),
        head if !is_trace(head) => return Err(InputError::new(path, "not a Perfetto trace").into()),
        _ => {}
    }
    let mut decoder = Decoder {
        dictionary,
        sink,
        sequences: HashMap::default(),
        clocks: Clocks::default(),
        tracks: Tracks::default(),
        open: OpenSlices::default(),
        names: NameCache::default(),
        sums: HashMap::default(),
        slices: 0,
        damage: Damage::default(),
        unread: Unread::new(),
        lacks_names: false,
        has_overflowed: false,
    };
    let damage = Packets::new(Stream::open(path, progress)?)
        .each(|packet, offset| match packet.compressed {
            Some(deflated) => decoder.inflate(deflated, offset),
            None => decoder.take(packet, offset),
        })
        .map_err(|error| InputError::new(path, error))??;
    decoder.open.settle(&decoder.tracks, decoder.sink)?;
    decoder.report(path, &damage);
    Ok(decoder.unread)
}

impl<S: Sink> Decoder<'_, S> {
    fn inflate(&mut self, deflated: &[u8], offset: u64) -> Result<()> {
        let packets = Packets::new(ZlibDecoder::new(deflated).take(MAX_INFLATED_BYTES));
        match packets.each(|packet, _| self.take(packet, offset)) {
            Ok(Err(error)) => return Err(error),
            Ok(Ok(Damage { places: 0, is_cut: false, .. })) => {}
            _ => self.damage.add(offset),
        }
        Ok(())
    }

    #[inline]
    fn take(&mut self, packet: &Packet, offset: u64) -> Result<()> {
        match self.packet(packet) {
            Ok(()) => {}
            Err(Fault::Malformed) => self.damage.add(offset),
            Err(Fault::Sink(error)) => return Err(error),
        }
        if self.open.is_full() {
            self.open.settle(&self.tracks, self.sink)?;
        }
        Ok(())
    }

    #[inline]
    fn packet(&mut self, packet: &Packet) -> Result<(), Fault> {
        let id = packet.sequence.unwrap_or(0);
        let sequence = self.sequences.entry(id).or_default();
        if packet.clears_state {
            sequence.clear();
        }
        if let Some(snapshot) = packet.snapshot {
            sequence.synchronize(snapshot, &mut self.clocks)?;
        }
        if let Some(defaults) = packet.defaults {
            sequence.set_defaults(defaults)?;
        }
        if let Some(data) = packet.interned {
            sequence.intern(data, self.dictionary)?;
        }
        let time = packet.time.map(|time| sequence.time(time, packet.clock, &mut self.clocks));
        if let Some(descriptor) = packet.track {
            let track = self.tracks.describe(descriptor)?;
            if self.tracks[track].is_process() {
                self.sink.process(&self.tracks, track);
            }
        }
        if let Some(statistics) = packet.statistics {
            self.has_overflowed |= has_overflowed(statistics)?;
        }
        if let Some(kind) = packet.unread {
            *self.unread.entry(kind.into()).or_default() += 1;
        }
        let Some(bytes) = packet.event else { return Ok(()) };
        let mut reader = EventReader {
            dictionary: self.dictionary,
            sequence,
            names: &mut self.names,
            lacks_names: &mut self.lacks_names,
        };
        let (event, time) = (reader.event(bytes)?, time.ok_or(Malformed)?);
        if event.kind == COUNTER {
            let track = self.tracks.place(event.track);
            return Ok(self.reading(track, time, event.value)?);
        }
        if !matches!(event.kind, BEGIN | END | INSTANT) {
            *self.unread.entry("legacy track events".into()).or_default() += 1;
            return Ok(());
        }

        let (place, track) = self.open.find(id, event.track, &mut self.tracks);
        let stack = self.open.stack(place);
        let lengths = stack.lengths();
        let category = match event.kind {
            END => stack.innermost().map(|slice| slice.category),
            _ => Some(event.category),
        };
        if !event.annotations.is_empty()
            && category.is_some_and(|category| self.sink.wants_annotations(category))
            && reader.annotations(event.annotations, stack).is_err()
        {
            // The slice is kept, or its end would close another.
            stack.truncate(lengths);
        }
        if event.kind == END {
            return Ok(self.open.end((place, track), time, lengths, &self.tracks, self.sink)?);
        }
        self.slices += 1;
        let Event { category, name, flow, .. } = event;
        let slice =
            Slice { track, category, name, start: time, end: None, flow, number: self.slices };
        self.open.begin(place, slice, lengths);
        if event.kind == INSTANT {
            let lengths = self.open.stack(place).lengths();
            self.open.end((place, track), time, lengths, &self.tracks, self.sink)?;
        }
        Ok(())
    }

    fn reading(&mut self, track: usize, time: u64, mut value: f64) -> Result<()> {
        if let Some(counter) = &self.tracks[track].counter {
            value *= counter.multiplier.unwrap_or(1.0);
            if counter.is_incremental {
                value = *self.sums.entry(track).and_modify(|sum| *sum += value).or_insert(value);
            }
        }
        if value.is_finite() { self.sink.reading(&self.tracks, track, time, value) } else { Ok(()) }
    }

    fn report(&self, path: &Path, framing: &Damage) {
        let notice = |code, message: &str| {
            self.dictionary.notice(code, format!("{}: {message}", path.display()))
        };
        let damaged = [framing, &self.damage].into_iter().filter(|damage| damage.places > 0);
        if let Some(first) = damaged.map(|damage| damage.first_offset).min() {
            let places = counted((framing.places + self.damage.places) as usize, "place", "places");
            let message = format!(
                "packets are damaged in {places}, first at byte {first}, and were left out"
            );
            notice(NoticeCode::RecordSkipped, &message);
        }
        if framing.is_cut {
            let message = "the file does not end with a whole packet; the packets before were read, and any later events are missing";
            notice(NoticeCode::FileCut, message);
        }
        if self.has_overflowed {
            let message = "Perfetto's buffer overflowed, so events are missing; record again with a larger one \
                           (--perfetto-buffer-size, or ROCPROFSYS_PERFETTO_BUFFER_SIZE_KB)";
            notice(NoticeCode::KernelsLost, message);
        }
        if self.open.unmatched > 0 {
            let count = self.open.unmatched;
            let message = format!("{count} of its events had no start time and were left out");
            notice(NoticeCode::NoStartTime, &message);
        }
        if self.lacks_names {
            notice(NoticeCode::NameMissing, "it lacks some names, so their numbers are shown");
        }
        if self.clocks.met_unknown {
            let message = "nothing ties the clock of some events to the others', so their times are as recorded";
            notice(NoticeCode::ClockOffset, message);
        }
    }
}

/// Whether `TraceStats` counts chunks that were overwritten or discarded, or packets that a writer lost.
fn has_overflowed(mut statistics: &[u8]) -> Decoded<bool> {
    while let Some(field) = next(&mut statistics)? {
        let (1, Bytes(mut buffer)) = field else { continue };
        while let Some(field) = next(&mut buffer)? {
            if let (3 | 18 | 19, Varint(1..)) = field {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// The fields of `TrackEvent` that are read.
#[derive(Default)]
struct Event<'a> {
    kind: u64,
    track: u64,
    category: Name,
    name: Name,
    flow: Option<u64>,
    value: f64,
    /// The message from its first annotation on.
    annotations: &'a [u8],
}

struct EventReader<'a> {
    dictionary: &'a Dictionary,
    sequence: &'a Sequence,
    names: &'a mut NameCache,
    lacks_names: &'a mut bool,
}

impl EventReader<'_> {
    #[inline]
    fn interned(&mut self, table: Strings, id: u64) -> Name {
        self.sequence.name(table, id).unwrap_or_else(|| {
            *self.lacks_names = true;
            self.dictionary.name(&format!("(unknown name {id})"))
        })
    }

    #[inline]
    fn spelled(&mut self, bytes: &[u8]) -> Name {
        self.names.get(self.dictionary, bytes, || String::from_utf8_lossy(bytes))
    }

    #[inline]
    fn event<'a>(&mut self, mut bytes: &'a [u8]) -> Decoded<Event<'a>> {
        let mut event = Event { track: self.sequence.default_track, ..Event::default() };
        loop {
            let rest = bytes;
            let Some(field) = next(&mut bytes)? else { return Ok(event) };
            match field {
                (4, Bytes(_)) if event.annotations.is_empty() => event.annotations = rest,
                (9, Varint(kind)) => event.kind = kind,
                (11, Varint(uuid)) => event.track = uuid,
                (3, Varint(id)) => event.category = self.interned(Strings::Categories, id),
                (22, Bytes(text)) => event.category = self.spelled(text),
                (10, Varint(id)) => event.name = self.interned(Strings::EventNames, id),
                (23, Bytes(text)) => event.name = self.spelled(text),
                (30, Varint(value)) => event.value = value as i64 as f64,
                (44, Fixed(bits)) => event.value = f64::from_bits(bits),
                (47 | 48, Fixed(id)) | (36 | 42, Varint(id)) => _ = event.flow.get_or_insert(id),
                _ => {}
            }
        }
    }

    #[inline]
    fn annotations(&mut self, mut event: &[u8], stack: &mut Stack) -> Decoded {
        while let Some(field) = next(&mut event)? {
            let (4, Bytes(mut bytes)) = field else { continue };
            let (mut key, mut value) = (Name::default(), Value::Nested);
            let mut text = |bytes: &[u8]| {
                stack.text.extend_from_slice(bytes);
                Value::Text(stack.text.len() - bytes.len()..stack.text.len())
            };
            while let Some(field) = next(&mut bytes)? {
                match field {
                    (1, Varint(id)) => key = self.interned(Strings::AnnotationNames, id),
                    (10, Bytes(name)) => key = self.spelled(name),
                    (2 | 3, Varint(number)) => value = Value::Unsigned(number),
                    (4, Varint(number)) => value = Value::Signed(number as i64),
                    (5, Fixed(bits)) => value = Value::Real(f64::from_bits(bits)),
                    (6 | 9, Bytes(bytes)) => value = text(bytes),
                    (7, Varint(address)) => value = Value::Pointer(address),
                    (17, Varint(id)) => value = text(self.sequence.value(id)),
                    _ => {}
                }
            }
            stack.annotations.push(Annotation { key, value });
        }
        Ok(())
    }
}
