//! Joins counter values to dispatches where a format records the two apart, in any order.

use std::io;

use bytemuck::{Pod, Zeroable};
use foldhash::HashMap;
use gfxprof_base::{Sorter, Spill};
use gfxprof_model::{Batch, CounterId, CounterValue, Dispatch, ProcessId};

const MEMORY_BYTES: usize = 16 << 20;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
struct Reading {
    process: u64,
    key: u64,
    counter: u64,
    value_bits: u64,
}

/// Gathers values under a key that tells a process's dispatches apart.
pub(super) struct Readings(Sorter<Reading>);

impl Readings {
    pub fn new() -> Self {
        Self(Sorter::new(MEMORY_BYTES))
    }

    pub fn push(
        &mut self,
        process: ProcessId,
        key: u64,
        counter: CounterId,
        value: f64,
    ) -> io::Result<()> {
        self.0.push(Reading {
            process: process.0.into(),
            key,
            counter: counter.0.into(),
            value_bits: value.to_bits(),
        })
    }

    /// Sums the instances of each counter.
    pub fn finish(self) -> io::Result<CounterIndex> {
        let sorted = self.0.finish();
        let mut readings = sorted.read()?;
        let mut index = CounterIndex { places: Vec::new(), values: Spill::new(MEMORY_BYTES) };
        let mut sums = Vec::<[f64; 2]>::new();
        while let Some(&Reading { process, key, .. }) = readings.peek() {
            sums.clear();
            while let Some(reading) =
                readings.pop_if(|next| (next.process, next.key) == (process, key))?
            {
                let (counter, value) = (reading.counter as f64, f64::from_bits(reading.value_bits));
                match sums.last_mut() {
                    Some([last, sum]) if *last == counter => *sum += value,
                    _ => sums.push([counter, value]),
                }
            }
            let bytes = bytemuck::cast_slice(&sums);
            let offset = index.values.append(bytes)?;
            index.places.push(Place {
                process: ProcessId(process as u32),
                key,
                offset,
                length: bytes.len() as u32,
            });
        }
        Ok(index)
    }
}

struct Place {
    process: ProcessId,
    key: u64,
    offset: u64,
    length: u32,
}

pub(super) struct CounterIndex {
    places: Vec<Place>,
    /// Pairs of a counter's id and its value.
    values: Spill,
}

impl CounterIndex {
    pub fn attach(&self, batch: &mut Batch, key: impl Fn(&Dispatch) -> u64) -> io::Result<()> {
        let mut buffer = Vec::new();
        for (dispatch, event) in (0..).zip(&batch.dispatches) {
            let found = self.places.binary_search_by_key(&(event.process, key(event)), |place| {
                (place.process, place.key)
            });
            let Ok(place) = found.map(|index| &self.places[index]) else { continue };
            for pair in
                self.values.read(place.offset, place.length as usize, &mut buffer)?.chunks(16)
            {
                let [counter, value]: [f64; 2] = bytemuck::pod_read_unaligned(pair);
                batch.counter_values.push(CounterValue {
                    dispatch,
                    counter: CounterId(counter as u32),
                    value,
                });
            }
        }
        Ok(())
    }
}

/// The dispatches seen so far, at about a bit each.
#[derive(Default)]
pub(super) struct SeenDispatches(HashMap<(ProcessId, u64), u64>);

impl SeenDispatches {
    pub fn is_new(&mut self, dispatch: &Dispatch) -> bool {
        let (word, bit) = (
            self.0.entry((dispatch.process, dispatch.id / 64)).or_default(),
            1 << (dispatch.id % 64),
        );
        std::mem::replace(word, *word | bit) & bit == 0
    }
}
