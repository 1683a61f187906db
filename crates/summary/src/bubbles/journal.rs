//! The records that came in order, kept in case a later one does not. Most take three words, not ten.

use std::io;

use gfxprof_base::Spill;

use super::walk::Record;

const CHUNK_WORDS: usize = 1 << 18;
/// In place of a step's first word: a whole record follows.
const WHOLE: u32 = u32::MAX;
const RECORD_WORDS: usize = size_of::<Record>() / size_of::<u32>();

pub struct Journal {
    pub last: Record,
    words: Vec<u32>,
    spill: Spill,
    /// Offsets and lengths in bytes.
    chunks: Vec<(u64, usize)>,
}

/// The launch's next dispatch, from the time between the two starts, its duration and its kernel.
#[inline]
fn follow(last: &Record, [delay, duration, kernel]: [u32; 3]) -> Record {
    let start = last.start.wrapping_add(delay.into());
    let (id, end) = (last.id.wrapping_add(1), start.wrapping_add(duration.into()));
    Record { start, id, end, marked_kernel: kernel, ..*last }
}

impl Journal {
    pub fn new() -> Self {
        Self {
            last: Record::default(),
            words: Vec::new(),
            spill: Spill::new(0),
            chunks: Vec::new(),
        }
    }

    #[inline]
    pub fn push(&mut self, record: Record) -> io::Result<()> {
        let delay = record.start.wrapping_sub(self.last.start) as u32;
        let step = [delay, record.end.wrapping_sub(record.start) as u32, record.marked_kernel];
        if delay != WHOLE && follow(&self.last, step) == record {
            self.words.extend(step);
        } else {
            self.words.push(WHOLE);
            self.words.extend(bytemuck::cast::<_, [u32; RECORD_WORDS]>(record));
        }
        self.last = record;
        if self.words.len() >= CHUNK_WORDS {
            let bytes = bytemuck::cast_slice(&self.words);
            self.chunks.push((self.spill.append(bytes)?, bytes.len()));
            self.words.clear();
        }
        Ok(())
    }

    pub fn replay(&self, mut consume: impl FnMut(Record) -> io::Result<()>) -> io::Result<()> {
        let (mut record, mut buffer) = (Record::default(), Vec::new());
        let mut decode = |mut words: &[u32]| {
            while let Some((&step, rest)) = words.split_first_chunk::<3>() {
                (record, words) = if step[0] == WHOLE {
                    let (whole, rest) = words[1..].split_at(RECORD_WORDS);
                    (bytemuck::cast_slice(whole)[0], rest)
                } else {
                    (follow(&record, step), rest)
                };
                consume(record)?;
            }
            Ok(())
        };
        for &(offset, length) in &self.chunks {
            let (words, _) = self.spill.read(offset, length, &mut buffer)?.as_chunks();
            decode(&words.iter().copied().map(u32::from_ne_bytes).collect::<Vec<_>>())?;
        }
        decode(&self.words)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_record_comes_back() {
        let (mut random, mut journal) = (fastrand::Rng::with_seed(1), Journal::new());
        let mut records = Vec::new();
        for _ in 0..100_000 {
            let mut record =
                follow(&journal.last, [random.u32(..), random.u32(..), random.u32(..)]);
            match random.u8(..16) {
                0 => record.correlation += 1,
                1 => record.start += 1 << 32,
                2 => record.start = journal.last.start + u64::from(WHOLE),
                3 => record.end = 0,
                4 => record.id = random.u64(..),
                _ => {}
            }
            journal.push(record).unwrap();
            records.push(record);
        }
        let mut replayed = Vec::new();
        journal
            .replay(|record| {
                replayed.push(record);
                Ok(())
            })
            .unwrap();
        assert!(!journal.chunks.is_empty() && replayed == records);
    }
}
