//! One process's run with one set of counters.

use std::fs::File;

use gfxprof_csv::Header;

use super::launch::Launch;
use super::vitals::Vitals;

pub struct Recording {
    /// See `CounterFile::pass`.
    pub pass: String,
    /// It was joined from all passes, and its durations stand for them all.
    pub merged: bool,
    /// The file's other recordings are of the same run: the counters rotated across its launches.
    pub rotated: bool,
    /// Tells the recordings of one file from those of another.
    pub file: std::path::PathBuf,
    /// Stands for the set of all its counters, wanted or not.
    pub fingerprint: u64,
    pub launches: Vec<Launch>,
    /// By launch; empty if it has none of those counters.
    pub vitals: Vec<Vitals>,
    pub tables: Vec<Table>,
}

/// Counter values by launch.
#[derive(Debug)]
pub struct Table {
    pub counters: Vec<String>,
    pub rows: Rows,
}

#[derive(Debug)]
pub enum Rows {
    /// Still in the file: launch `n` is the record from `offsets[n]` to `offsets[n + 1]`.
    Text { file: File, header: Header, columns: Vec<usize>, offsets: Vec<u64> },
    /// In the workload's spill.
    Packed(Vec<Option<Packed>>),
}

/// Where one launch's values are in the spill, and whether each takes four bytes or eight.
#[derive(Clone, Copy, Debug)]
pub struct Packed(std::num::NonZeroU64);

/// Stands for NaN among four-byte values.
const NARROW_NAN: u32 = u32::MAX;
/// Added to a small whole number, it leaves that number in the low bits of the sum.
const WHOLE_IN_LOW_BITS: f64 = (1u64 << 52) as f64;

impl Packed {
    /// Appends `values` to `bytes`. Most counts fit in four bytes.
    #[inline(always)]
    pub fn write(values: &[f64], bytes: &mut Vec<u8>) -> Self {
        let start = bytes.len();
        bytes.resize(start + 4 * values.len(), 0);
        let mut fits = true;
        for (slot, &value) in bytes[start..].as_chunks_mut().0.iter_mut().zip(values) {
            // Unlike a cast, this vectorises.
            let whole = (value + WHOLE_IN_LOW_BITS).to_bits() as u32;
            fits &= value.is_nan() | ((f64::from(whole) == value) & (whole != NARROW_NAN));
            *slot = if value.is_nan() { NARROW_NAN } else { whole }.to_le_bytes();
        }
        if !fits {
            bytes.truncate(start);
            bytes.extend(values.iter().flat_map(|value| value.to_le_bytes()));
        }
        let code = (start as u64) << 2 | if fits { 1 } else { 2 };
        Self(code.try_into().expect("the width is not zero"))
    }

    /// The same values once `bytes` is at `offset` in the spill.
    pub fn moved(self, offset: u64) -> Self {
        Self(self.0.saturating_add(offset << 2))
    }

    pub fn offset(self) -> u64 {
        self.0.get() >> 2
    }

    pub fn width(self) -> usize {
        4 * (self.0.get() & 3) as usize
    }
}

/// Value number `index` of packed `bytes`.
#[inline(always)]
pub fn unpack(bytes: &[u8], width: usize, index: usize) -> f64 {
    if width == 8 {
        return f64::from_le_bytes(bytes.as_chunks().0[index]);
    }
    match u32::from_le_bytes(bytes.as_chunks().0[index]) {
        NARROW_NAN => f64::NAN,
        value => value.into(),
    }
}

pub(super) fn fingerprint(counters: &[String]) -> u64 {
    use std::hash::BuildHasher;
    counters.iter().fold(0, |sum, name| {
        sum.wrapping_add(foldhash::quality::FixedState::default().hash_one(name))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_value_comes_back_and_counts_take_four_bytes() {
        let most = f64::from(u32::MAX);
        let narrow = [0.0, 7.0, most - 1.0, f64::NAN].map(|value| (value, 4));
        let wide = [most, most + 1.0, 0.5, -1.0, 1e300, f64::INFINITY].map(|value| (value, 8));
        for (value, width) in narrow.into_iter().chain(wide) {
            let mut bytes = vec![9];
            let packed = Packed::write(&[3.0, value], &mut bytes);
            assert_eq!((packed.offset(), packed.width()), (1, width), "{value}");
            assert_eq!(unpack(&bytes[1..], width, 1).to_bits(), value.to_bits());
        }
    }
}
