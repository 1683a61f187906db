//! Each kernel's own metrics. They are kept as bare numbers, on disk if they are many, and made into rows a kernel at a time.

use std::io;

use gfxprof_base::Spill;
use gfxprof_metrics::Reason;
use gfxprof_metrics::eval::{Scalar, Totals};

use super::MetricValues;
use super::rows::ReportRows;

const MEMORY_BYTES: usize = 32 << 20;

#[derive(Debug)]
pub struct PerKernel {
    rows: ReportRows,
    numbers: Spill,
    kernels: Vec<Entry>,
}

#[derive(Debug)]
struct Entry {
    offset: u64,
    length: usize,
    reasons: Vec<Reason>,
    dispatches: usize,
}

/// What some rows take from one kernel's totals. Values that are the same for every kernel are left out.
pub(crate) struct Readings {
    /// Floats. An absent value is a NaN whose payload indexes `reasons`.
    bytes: Vec<u8>,
    reasons: Vec<Reason>,
    dispatches: usize,
}

const NAN_BITS: u64 = 0x7ff8 << 48;

impl Readings {
    pub fn of(rows: &ReportRows, totals: &Totals, dispatches: usize) -> Self {
        let mut readings = Self { bytes: Vec::new(), reasons: Vec::new(), dispatches };
        for row in &rows.compiled {
            readings.push(Ok(row.covered(totals, dispatches) as f64));
            let varying = row.scalars().filter(|scalar| scalar.known().is_none());
            varying.for_each(|scalar| readings.push(scalar.value(totals)));
        }
        readings
    }

    fn push(&mut self, value: Result<f64, Reason>) {
        let bits = value.map(f64::to_bits).unwrap_or_else(|reason| {
            let index = self.reasons.iter().position(|known| *known == reason);
            NAN_BITS
                | index.unwrap_or_else(|| {
                    self.reasons.push(reason);
                    self.reasons.len() - 1
                }) as u64
        });
        self.bytes.extend(bits.to_le_bytes());
    }
}

impl PerKernel {
    pub(crate) fn new(rows: &ReportRows) -> Self {
        Self { rows: rows.clone(), numbers: Spill::new(MEMORY_BYTES), kernels: Vec::new() }
    }

    pub(crate) fn push(&mut self, readings: Readings) -> io::Result<()> {
        let Readings { bytes, reasons, dispatches } = readings;
        let offset = self.numbers.append(&bytes)?;
        self.kernels.push(Entry { offset, length: bytes.len(), reasons, dispatches });
        Ok(())
    }

    /// How many kernels have metrics. They are the first of `Analysis::kernels`.
    pub fn count(&self) -> usize {
        self.kernels.len()
    }

    /// The rows of `Analysis::kernels[index]`; none if it is past [`Self::count`].
    pub fn get(&self, index: usize) -> io::Result<Vec<MetricValues>> {
        let Some(entry) = self.kernels.get(index) else { return Ok(Vec::new()) };
        let mut buffer = Vec::new();
        let bytes = self.numbers.read(entry.offset, entry.length, &mut buffer)?;
        let mut numbers = bytes.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes));
        let mut next = || match numbers.next().expect("the same rows wrote them") {
            absent if absent.is_nan() => {
                Err(entry.reasons[(absent.to_bits() & !NAN_BITS) as usize].clone())
            }
            value => Ok(value),
        };
        Ok(self.rows.build(|row| {
            let covered = next().unwrap_or_default() as usize;
            let value = |scalar: &Scalar| scalar.known().cloned().unwrap_or_else(&mut next);
            row.assemble(row.scalars().map(value), covered, entry.dispatches)
        }))
    }
}
