//! What the packets of one writer have in common: its interned strings, its defaults and its clocks.

use foldhash::HashMap;
use gfxprof_model::{Dictionary, Name};

use super::wire::Field::{Bytes, Varint};
use super::wire::{Decoded, next};

const BOOTTIME: u64 = 6;
/// These clocks mean something only within their sequence.
const OWN_CLOCKS: std::ops::Range<u64> = 64..128;

/// A table of `InternedData`, by its field number.
#[derive(Clone, Copy)]
pub enum Strings {
    Categories = 1,
    EventNames = 2,
    AnnotationNames = 3,
    AnnotationValues = 29,
}

#[derive(Clone, Copy)]
struct Clock {
    /// Added to its nanoseconds, this gives the trace's.
    offset: u64,
    unit_ns: u64,
    /// The latest reading, if times are given as differences.
    latest: Option<u64>,
}

/// The clocks that all sequences share.
#[derive(Default)]
pub struct Clocks {
    /// The one that all times are converted to, if it is not the time since boot.
    primary: Option<u64>,
    known: HashMap<u64, Clock>,
    /// Some time was on a clock that nothing ties to the others.
    pub met_unknown: bool,
}

#[derive(Default)]
pub struct Sequence {
    /// By [`key`].
    names: HashMap<u64, Name>,
    /// These are not put in the dictionary, which is never emptied.
    values: HashMap<u64, Box<[u8]>>,
    clocks: HashMap<u64, Clock>,
    default_clock: Option<u64>,
    pub default_track: u64,
}

/// One number for an id in one of the three tables of names, since it is looked up for every annotation.
#[inline]
fn key(table: u64, id: u64) -> u64 {
    id.rotate_left(2) ^ table
}

impl Sequence {
    pub fn clear(&mut self) {
        *self = Self { clocks: std::mem::take(&mut self.clocks), ..Self::default() };
    }

    #[inline]
    pub fn name(&self, table: Strings, id: u64) -> Option<Name> {
        self.names.get(&key(table as u64, id)).copied()
    }

    pub fn value(&self, id: u64) -> &[u8] {
        self.values.get(&id).map_or(&[], |value| value)
    }

    pub fn intern(&mut self, mut data: &[u8], dictionary: &Dictionary) -> Decoded {
        while let Some(field) = next(&mut data)? {
            let (table @ (1..=3 | 29), Bytes(mut entry)) = field else { continue };
            let (mut id, mut text) = (0, &[][..]);
            while let Some(field) = next(&mut entry)? {
                match field {
                    (1, Varint(number)) => id = number,
                    (2, Bytes(bytes)) => text = bytes,
                    _ => {}
                }
            }
            if table == Strings::AnnotationValues as u64 {
                self.values.insert(id, text.into());
            } else {
                let name = dictionary.name(&String::from_utf8_lossy(text));
                self.names.insert(key(table, id), name);
            }
        }
        Ok(())
    }

    pub fn set_defaults(&mut self, mut defaults: &[u8]) -> Decoded {
        while let Some(field) = next(&mut defaults)? {
            match field {
                (58, Varint(clock)) => self.default_clock = Some(clock),
                (11, Bytes(mut of_events)) => {
                    while let Some(field) = next(&mut of_events)? {
                        if let (11, Varint(track)) = field {
                            self.default_track = track;
                        }
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Takes in a `ClockSnapshot`: the readings of several clocks at one moment.
    pub fn synchronize(&mut self, mut snapshot: &[u8], shared: &mut Clocks) -> Decoded {
        let mut readings = Vec::new();
        while let Some(field) = next(&mut snapshot)? {
            match field {
                (2, Varint(primary)) => _ = shared.primary.get_or_insert(primary),
                (1, Bytes(mut clock)) => {
                    let (mut id, mut reading, mut is_incremental, mut unit_ns) = (0, 0, false, 1);
                    while let Some(field) = next(&mut clock)? {
                        match field {
                            (1, Varint(number)) => id = number,
                            (2, Varint(number)) => reading = number,
                            (3, Varint(flag)) => is_incremental = flag != 0,
                            (4, Varint(number)) => unit_ns = number.max(1),
                            _ => {}
                        }
                    }
                    let latest = is_incremental.then_some(reading);
                    let clock = Clock { offset: 0, unit_ns, latest };
                    readings.push((id, reading.wrapping_mul(unit_ns), clock));
                }
                _ => {}
            }
        }
        let primary = shared.primary.unwrap_or(BOOTTIME);
        let stated = readings.iter().find(|(id, ..)| *id == primary).map(|&(_, time, _)| time);
        let derived = readings
            .iter()
            .find_map(|(id, time, _)| Some(time.wrapping_add(shared.known.get(id)?.offset)));
        let Some(now) = stated.or(derived).or(readings.first().map(|&(_, time, _)| time)) else {
            return Ok(());
        };
        for (id, time, clock) in readings {
            let clocks =
                if OWN_CLOCKS.contains(&id) { &mut self.clocks } else { &mut shared.known };
            clocks.insert(id, Clock { offset: now.wrapping_sub(time), ..clock });
        }
        Ok(())
    }

    /// A packet's time on the trace's clock. Every time must pass through here, since it may be a difference to the last.
    #[inline]
    pub fn time(&mut self, time: u64, clock: Option<u64>, shared: &mut Clocks) -> u64 {
        let primary = shared.primary.unwrap_or(BOOTTIME);
        let id = clock.or(self.default_clock).unwrap_or(primary);
        if id == primary {
            return time;
        }
        let clocks = if OWN_CLOCKS.contains(&id) { &mut self.clocks } else { &mut shared.known };
        let Some(clock) = clocks.get_mut(&id) else {
            shared.met_unknown = true;
            return time;
        };
        clock.latest = clock.latest.map(|latest| latest.wrapping_add(time));
        clock.latest.unwrap_or(time).wrapping_mul(clock.unit_ns).wrapping_add(clock.offset)
    }
}
