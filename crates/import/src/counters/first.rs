//! A look at the start of a counter file.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::path::Path;

use gfxprof_base::Progress;
use gfxprof_csv::columns::{self, DISPATCH_ID, GPU_ID};
use gfxprof_csv::{Chunk, Cursor, Fault};

use super::long::COUNTER_NAME;

pub struct FirstLaunch {
    pub gpu: Option<u64>,
    pub counters: BTreeSet<String>,
}

impl FirstLaunch {
    /// Faults are left for the full read to report. A pipe is not looked at, as it can be read only once.
    pub fn of_csv(path: &Path) -> Option<Self> {
        let csv =
            path.is_file().then(|| super::launch::open(path, &Progress::default()).ok())??;
        let mut first = None;
        csv.read_until(
            |_, chunk| Self::in_chunk(chunk),
            |found| {
                first = found;
                ControlFlow::Break(())
            },
        );
        first
    }

    fn in_chunk(chunk: Chunk) -> Result<Option<Self>, Fault> {
        let header = chunk.header;
        let mut cursor = Cursor::skipping(chunk);
        if !cursor.skim()? {
            return Ok(None);
        }
        let gpu =
            header.column(GPU_ID).map_or(Ok(None), |gpu| cursor.seek_field(gpu).agent_number())?;
        let mut counters = BTreeSet::new();
        if let Some((name, id)) = header.column(COUNTER_NAME).zip(header.column(DISPATCH_ID)) {
            let first = cursor.seek_field(id).raw();
            counters.insert(cursor.seek_field(name).text().into_owned());
            while cursor.skim()? && cursor.seek_field(id).raw() == first {
                counters.insert(cursor.seek_field(name).text().into_owned());
            }
        } else {
            counters
                .extend(columns::counters(header).into_iter().map(|own| header.names[own].clone()));
        }
        Ok(Some(Self { gpu, counters }))
    }
}
