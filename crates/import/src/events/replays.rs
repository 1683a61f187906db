//! Counter passes as one timeline: the first pass's events, with the counters of every pass on its dispatches.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};
use gfxprof_model::{
    Batch, Counter, CounterId, CounterValue, Dictionary, Dispatch, ProcessId, Wants, symbol_stem,
};

use super::counters::{CounterIndex, Readings};
use super::{Emit, Scan};
use crate::Result;

/// Launches match between passes by kernel, launch shape and occurrence.
#[derive(Default)]
struct Occurrences(HashMap<u64, u64>);

impl Occurrences {
    fn next_key(&mut self, dispatch: &Dispatch, dictionary: &Dictionary) -> u64 {
        let size = |axes: [u32; 3]| axes.into_iter().map(u64::from).fold(1, u64::saturating_mul);
        let kernel = symbol_stem(dictionary.kernel_name(dispatch.kernel));
        let shape =
            FixedState::default().hash_one((kernel, size(dispatch.grid), size(dispatch.workgroup)));
        let count = self.0.entry(shape).or_default();
        *count += 1;
        FixedState::default().hash_one((shape, *count))
    }
}

/// The values of the later passes. They are filed under one process, and their counters index `counters`.
struct Replayed {
    values: CounterIndex,
    counters: Vec<Counter>,
}

/// `scan_pass` scans one of the `passes`, by its number.
pub fn scan(
    passes: usize,
    scan_pass: impl Fn(usize, Scan, &mut Emit) -> Result<()>,
    scan: Scan,
    emit: &mut Emit,
) -> Result<()> {
    if !(scan.wants.dispatches && scan.wants.counter_values) {
        return scan_pass(0, scan, emit);
    }
    let replayed = Replayed::read(passes, &scan_pass, scan)?;
    let (mut occurrences, mut ids) = (Occurrences::default(), HashMap::default());
    let first = Scan { wants: Wants { details: true, ..scan.wants }, ..scan };
    scan_pass(0, first, &mut |mut batch| {
        replayed.attach(&mut batch, &mut occurrences, &mut ids, scan.dictionary)?;
        emit(batch)
    })
}

impl Replayed {
    fn read(
        passes: usize,
        scan_pass: &impl Fn(usize, Scan, &mut Emit) -> Result<()>,
        scan: Scan,
    ) -> Result<Self> {
        let wants =
            Wants { dispatches: true, counter_values: true, details: true, ..Wants::default() };
        let (mut readings, mut counters) = (Readings::new(), Vec::<Counter>::new());
        for pass in 1..passes {
            let (dictionary, mut occurrences) = (&Dictionary::default(), Occurrences::default());
            let (earlier, mut numbers) = (counters.len(), HashMap::<CounterId, usize>::default());
            scan_pass(pass, Scan { unit: 0, dictionary, wants, ..scan }, &mut |batch| {
                let keys: Vec<u64> = batch
                    .dispatches
                    .iter()
                    .map(|dispatch| occurrences.next_key(dispatch, dictionary))
                    .collect();
                for value in &batch.counter_values {
                    let number = *numbers.entry(value.counter).or_insert_with(|| {
                        let counter = &dictionary.counters[value.counter];
                        counters.iter().position(|known| known.name == counter.name).unwrap_or_else(
                            || {
                                counters.push(Counter { agent: None, ..counter.clone() });
                                counters.len() - 1
                            },
                        )
                    });
                    // A counter that several passes hold is taken from the first.
                    if number >= earlier {
                        readings.push(
                            ProcessId::default(),
                            keys[value.dispatch as usize],
                            number.into(),
                            value.value,
                        )?;
                    }
                }
                Ok(())
            })?;
            dictionary
                .notices()
                .into_iter()
                .for_each(|notice| scan.dictionary.notice(notice.code, notice.message));
        }
        Ok(Self { values: readings.finish()?, counters })
    }

    fn attach(
        &self,
        batch: &mut Batch,
        occurrences: &mut Occurrences,
        ids: &mut HashMap<(ProcessId, CounterId), CounterId>,
        dictionary: &Dictionary,
    ) -> Result<()> {
        let keyed = |dispatch: &Dispatch| Dispatch {
            id: occurrences.next_key(dispatch, dictionary),
            ..Dispatch::default()
        };
        let mut found =
            Batch { dispatches: batch.dispatches.iter().map(keyed).collect(), ..Batch::default() };
        self.values.attach(&mut found, |dispatch| dispatch.id)?;
        let own: HashSet<&str> = batch
            .counter_values
            .iter()
            .map(|value| dictionary.counters[value.counter].name.as_str())
            .collect();
        for value in found.counter_values {
            let (counter, process) = (
                &self.counters[usize::from(value.counter)],
                batch.dispatches[value.dispatch as usize].process,
            );
            if !own.contains(counter.name.as_str()) {
                let intern = || {
                    let key = (process, u64::MAX, dictionary.name(&counter.name));
                    dictionary.counters.intern(key, || Counter { process, ..counter.clone() })
                };
                batch.counter_values.push(CounterValue {
                    counter: *ids.entry((process, value.counter)).or_insert_with(intern),
                    ..value
                });
            }
        }
        batch.counter_values.sort_by_key(|value| value.dispatch);
        Ok(())
    }
}
