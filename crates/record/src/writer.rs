//! Appends records without a lock or, but for each new chunk, a system call.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};

use crate::layout::length_in;
use crate::mapping::Mapping;
use crate::{CHUNK_BYTES, Category, Log, NameSlot, Record, Region, now};

/// A writer remembers this many names, so its memory does not grow with a program's markers.
const NAME_SLOTS: usize = 1024;
const FIXED_SLOTS: usize = 2048;
/// A longer name or list of values is cut.
const LONGEST_TAIL: usize = CHUNK_BYTES / 2;

const CHUNK_WORDS: usize = CHUNK_BYTES / 8;

/// A region that is written but for its end.
#[derive(Clone, Copy, Default)]
pub struct Open {
    pub correlation: u64,
    pub start: u64,
    /// The address of its record; 0 if it has none.
    address: usize,
}

impl Open {
    pub fn unrecorded(correlation: u64) -> Self {
        Self { correlation, ..Self::default() }
    }

    #[inline]
    pub fn is_recorded(&self) -> bool {
        self.address != 0
    }
}

pub struct Writer {
    log: Arc<Log>,
    number: u64,
    chunk: Option<Mapping>,
    /// The address of the chunk's first word. No two words that a process or its ancestors wrote have the same.
    base: usize,
    /// The next free word of the chunk.
    at: usize,
    names: Box<[Option<Vec<u8>>; NAME_SLOTS]>,
    has_fixed_name: [bool; FIXED_SLOTS],
    /// Records are of no use once a name or a thread that they rest on was lost.
    has_failed: bool,
}

impl Writer {
    /// It takes its first chunk with its first record.
    pub fn new(log: Arc<Log>) -> Self {
        let names = Box::new([const { None }; NAME_SLOTS]);
        Self {
            number: log.new_writer(),
            log,
            chunk: None,
            base: 0,
            at: 0,
            names,
            has_fixed_name: [false; _],
            has_failed: false,
        }
    }

    /// The slot holds `text` until the next call, which may reuse it.
    #[inline]
    pub fn name(&mut self, text: &[u8]) -> NameSlot {
        let (text, slot) = (&text[..text.len().min(LONGEST_TAIL)], slot_of(text));
        if self.names[slot].as_deref() != Some(text) {
            text.clone_into(self.names[slot].get_or_insert_default());
            self.write(Record::Name(NameSlot(slot as u16), text));
        }
        NameSlot(slot as u16)
    }

    /// Quicker than [`Self::name`], for a small number that always goes with the same text.
    #[inline]
    pub fn fixed_name(&mut self, number: u16, text: &str) -> NameSlot {
        let Some(is_defined) = self.has_fixed_name.get_mut(usize::from(number)) else {
            return self.name(text.as_bytes());
        };
        let slot = NameSlot(NAME_SLOTS as u16 + number);
        if !std::mem::replace(is_defined, true) {
            self.write(Record::Name(slot, text.as_bytes()));
        }
        slot
    }

    #[inline]
    pub fn log(&self) -> &Log {
        &self.log
    }

    /// Begins a region now. It is in the file from here on, so a thread that never leaves it is seen to be in it.
    #[inline(always)]
    pub fn open(
        &mut self,
        category: Category,
        name: NameSlot,
        [correlation, parent]: [u64; 2],
        values: &[u64],
    ) -> Open {
        // A new chunk takes long, and must not count as the region's time.
        let length = Region::WORDS + values.len();
        self.make_room(length);
        let address = if self.chunk.is_some() { self.base + self.at } else { 0 };
        let region = Region { category, name, start: now(), end: 0, correlation, parent };
        Record::Region(region, &[])
            .encode(|head, fixed, _| self.append(head, fixed, values.iter().copied(), true));
        Open { correlation, start: region.start, address }
    }

    /// The region's record and what follows it, while they are in this writer's chunk.
    #[inline(always)]
    fn words_from(&self, region: Open) -> Option<&[AtomicU64]> {
        let index =
            region.address.checked_sub(self.base).filter(|index| (1..self.at).contains(index))?;
        Some(&self.chunk.as_ref()?.words()[index..])
    }

    /// The region may be another writer's.
    #[inline(always)]
    pub fn close(&mut self, region: Open, time: u64) {
        self.close_with(region, time, None);
    }

    /// As [`Self::close`], and a result takes the place of the region's last value.
    #[inline(always)]
    pub fn close_with(&mut self, region: Open, time: u64, result: Option<u64>) {
        match self.words_from(region) {
            Some(words) => {
                if let Some(result) = result {
                    words[length_in(words[0].load(Relaxed)) - 1].store(result, Relaxed);
                }
                words[Region::END_WORD].store(time, Release);
            }
            None if !region.is_recorded() => {}
            None => self.write(Record::End { correlation: region.correlation, time, result }),
        }
    }

    /// Replaces the region's values with as many others. They stay if the writer has gone on to another chunk.
    pub fn amend(&mut self, region: Open, values: &[u64]) {
        let words = self.words_from(region).into_iter().flatten().skip(Region::WORDS);
        words.zip(values).for_each(|(word, &value)| word.store(value, Relaxed));
    }

    #[inline(always)]
    pub fn write(&mut self, record: Record) {
        let is_event = !matches!(record, Record::Name(..) | Record::Thread { .. });
        record.encode(|head, fixed, tail| {
            let tail = tail[..tail.len().min(LONGEST_TAIL)].chunks(8).map(word_of);
            self.append(head, fixed, tail, is_event);
        });
    }

    #[inline(always)]
    fn append(
        &mut self,
        head: u64,
        fixed: &[u64],
        tail: impl ExactSizeIterator<Item = u64>,
        is_event: bool,
    ) {
        let length = 1 + fixed.len() + tail.len();
        self.make_room(length);
        let Some(chunk) = &self.chunk else { return self.log.lose(is_event.into()) };
        let words = &chunk.words()[self.at..self.at + length];
        words[1..].iter().zip(fixed).for_each(|(word, &value)| word.store(value, Relaxed));
        words[1 + fixed.len()..]
            .iter()
            .zip(tail)
            .for_each(|(word, value)| word.store(value, Relaxed));
        // The head goes last, so a record that a kill interrupts is not there at all.
        words[0].store(head | (length as u64) << 16, Release);
        self.at += length;
    }

    /// Takes a new chunk now if so many words would not fit, so that writing them is quick.
    #[inline(always)]
    pub fn make_room(&mut self, words: usize) {
        if self.chunk.is_none() || self.at + words > CHUNK_WORDS {
            self.next_chunk();
        }
    }

    #[cold]
    fn next_chunk(&mut self) {
        static NEXT_BASE: AtomicUsize = AtomicUsize::new(0);
        self.chunk = (!self.has_failed).then(|| self.log.new_chunk().ok()).flatten();
        (self.at, self.has_failed) = (1, self.chunk.is_none());
        if let Some(chunk) = &self.chunk {
            chunk.words()[0].store(self.number, Relaxed);
            self.base = NEXT_BASE.fetch_add(CHUNK_WORDS, Relaxed);
        }
    }
}

#[inline]
fn word_of(bytes: &[u8]) -> u64 {
    let partial = || bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
    bytes.try_into().map_or_else(|_| partial(), u64::from_le_bytes)
}

#[inline]
fn slot_of(text: &[u8]) -> usize {
    let mix = |hash: u64, bytes| {
        (hash.rotate_left(23) ^ word_of(bytes)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    };
    (text.chunks(8).fold(0, mix) >> (64 - NAME_SLOTS.ilog2())) as usize
}
