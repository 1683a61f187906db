//! Sorting in bounded memory: sorted runs go to a temporary file and are merged on the way out.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io;

use bytemuck::Pod;

use crate::Spill;

/// Shared between the runs while they are merged.
const MERGE_BYTES: usize = 4 << 20;

pub struct Sorter<T> {
    buffer: Vec<T>,
    capacity: usize,
    spill: Spill,
    /// The offset and the number of records of each run.
    runs: Vec<(u64, usize)>,
}

impl<T: Pod + Ord> Sorter<T> {
    /// Records beyond `memory` bytes go to disk. Input that is nearly in order sorts in nearly linear time.
    pub fn new(memory: usize) -> Self {
        Self {
            buffer: Vec::new(),
            capacity: (memory / size_of::<T>()).max(1),
            spill: Spill::new(0),
            runs: Vec::new(),
        }
    }

    #[inline]
    pub fn push(&mut self, record: T) -> io::Result<()> {
        if self.buffer.len() == self.capacity {
            self.write_run()?;
        }
        self.buffer.push(record);
        Ok(())
    }

    #[cold]
    fn write_run(&mut self) -> io::Result<()> {
        self.buffer.sort();
        self.runs.push((self.spill.append(bytemuck::cast_slice(&self.buffer))?, self.buffer.len()));
        self.buffer.clear();
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.buffer.is_empty()
    }

    pub fn finish(mut self) -> Sorted<T> {
        self.buffer.sort();
        Sorted(self)
    }
}

/// Records in order, which can be read any number of times.
pub struct Sorted<T>(Sorter<T>);

impl<T: Pod + Ord> Sorted<T> {
    pub fn read(&self) -> io::Result<Merge<'_, T>> {
        let Sorter { buffer, spill, runs, .. } = &self.0;
        let on_disk =
            runs.iter().map(|&(offset, left)| Run { offset, left, window: Vec::new(), at: 0 });
        let window = (MERGE_BYTES / size_of::<T>() / runs.len().max(1)).clamp(64, 4096);
        let mut merge = Merge {
            spill,
            in_memory: buffer,
            runs: on_disk.collect(),
            window,
            heads: BinaryHeap::new(),
            bytes: Vec::new(),
        };
        for run in 0..=runs.len() {
            let head = merge.pull(run)?;
            merge.heads.extend(head.map(|head| Reverse((head, run))));
        }
        Ok(merge)
    }
}

pub struct Merge<'a, T> {
    spill: &'a Spill,
    /// The run after those on disk.
    in_memory: &'a [T],
    runs: Vec<Run<T>>,
    window: usize,
    heads: BinaryHeap<Reverse<(T, usize)>>,
    bytes: Vec<u8>,
}

struct Run<T> {
    offset: u64,
    left: usize,
    window: Vec<T>,
    at: usize,
}

impl<T: Pod + Ord> Merge<'_, T> {
    #[inline]
    pub fn peek(&self) -> Option<&T> {
        self.heads.peek().map(|Reverse((record, _))| record)
    }

    #[inline]
    pub fn pop(&mut self) -> io::Result<Option<T>> {
        let Some(&Reverse((record, run))) = self.heads.peek() else { return Ok(None) };
        match self.pull(run)? {
            Some(next) => self.heads.peek_mut().expect("it was just there").0.0 = next,
            None => _ = self.heads.pop(),
        }
        Ok(Some(record))
    }

    /// The next record, if `wanted` holds for it.
    #[inline]
    pub fn pop_if(&mut self, wanted: impl FnOnce(&T) -> bool) -> io::Result<Option<T>> {
        if self.peek().is_some_and(wanted) { self.pop() } else { Ok(None) }
    }

    #[inline]
    fn pull(&mut self, run: usize) -> io::Result<Option<T>> {
        let Some(run) = self.runs.get_mut(run) else {
            return Ok(self.in_memory.split_off_first().copied());
        };
        if run.at == run.window.len() && run.left > 0 {
            let count = run.left.min(self.window);
            run.window.resize(count, T::zeroed());
            let window: &mut [u8] = bytemuck::cast_slice_mut(&mut run.window);
            window.copy_from_slice(self.spill.read(run.offset, window.len(), &mut self.bytes)?);
            (run.offset, run.left, run.at) =
                (run.offset + window.len() as u64, run.left - count, 0);
        }
        run.at += 1;
        Ok(run.window.get(run.at - 1).copied())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_amount_of_memory_gives_the_same_order() {
        let mut random = fastrand::Rng::with_seed(1);
        let records: Vec<[u64; 2]> =
            (0..20_000).map(|_| [random.u64(..50), random.u64(..)]).collect();
        let mut expected = records.clone();
        expected.sort();
        for memory in [1000, 100_000, 1 << 20] {
            let mut sorter = Sorter::new(memory);
            records.iter().for_each(|&record| sorter.push(record).unwrap());
            let sorted = sorter.finish();
            for _ in 0..2 {
                let mut merge = sorted.read().unwrap();
                assert_eq!(
                    std::iter::from_fn(|| merge.pop().unwrap()).collect::<Vec<_>>(),
                    expected
                );
            }
        }
    }
}
