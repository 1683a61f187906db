//! Brings the rows of each launch together again, in a long file that was sorted by another column.

use bytemuck::{Pod, Zeroable};
use foldhash::fast::RandomState;
use gfxprof_base::Sorter;
use indexmap::IndexMap;

use super::grouping::Grouping;
use super::launch::Launch;
use crate::Result;

const SORT_BYTES: usize = 32 << 20;

/// In the order in which a profiler writes them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
struct Row {
    start: u64,
    id: u64,
    launch: u32,
    counter: u32,
    value_bits: u64,
}

pub(super) struct Scattered {
    launches: IndexMap<(u64, u32, u64, u32), Launch, RandomState>,
    rows: Sorter<Row>,
}

impl Scattered {
    pub fn new() -> Self {
        Self { launches: IndexMap::default(), rows: Sorter::new(SORT_BYTES) }
    }

    pub fn push(&mut self, launch: Launch, counters: &[u32], values: &[f64]) -> Result<()> {
        let Launch { start, id, .. } = launch;
        let launch = self.launches.insert_full(launch.identity(), launch).0 as u32;
        for (&counter, value) in counters.iter().zip(values) {
            self.rows.push(Row { start, id, launch, counter, value_bits: value.to_bits() })?;
        }
        Ok(())
    }

    pub fn feed(self, grouping: &mut Grouping) -> Result<()> {
        let sorted = self.rows.finish();
        let mut rows = sorted.read()?;
        while let Some(Row { launch, counter, value_bits, .. }) = rows.pop()? {
            let launch = self.launches[launch as usize];
            grouping.push(launch, &[counter], &[f64::from_bits(value_bits)])?;
        }
        Ok(())
    }
}
