//! CSV traces: rocprofv3's sets, and the results of rocprof v1 and v2.

mod activity;
mod dispatches;
mod host;
mod layout;
mod marker_calls;
mod preview;
mod rows;
mod set;
#[cfg(test)]
mod tests;

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use gfxprof_base::{Progress, Stream};
use gfxprof_csv::Header;
use gfxprof_csv::columns::DISPATCH_ID;

use dispatches::DispatchRows;
use host::{AllocationRows, CopyRows, RegionRows};
use layout::Content;
pub(crate) use layout::{is_agent_table, is_trace, is_unread, set_prefix, set_suffix};
pub use preview::STATED_COLUMNS;
pub(super) use preview::{preview, stated_process};
use set::Set;

use super::counters::{CounterIndex, Readings, SeenDispatches};
use super::{Emit, Scan, Unread};
use crate::Result;
use gfxprof_model::{Batch, Dispatch};

pub(super) fn scan(paths: &[PathBuf], scan: Scan, emit: &mut Emit) -> Result<()> {
    let (mut files, mut has_ids) = (Vec::new(), false);
    for path in paths {
        let file = layout::open(path, &Progress::default())?;
        has_ids |= layout::has_ids(&file);
        files.push((file.header().clone(), Content::of(file.header())?));
    }
    let (set, wants) = (&Set::new(&files, has_ids, scan)?, scan.wants);
    if wants.dispatches {
        read_dispatches(&files, set, emit)?;
    }
    let holds = |wanted| files.iter().any(|(_, content)| *content == wanted);
    for (header, content) in &files {
        let emit = &mut *emit;
        match content {
            Content::Regions if wants.regions => {
                rows::read(header, &RegionRows::new(header, set)?, true, set, emit)?
            }
            Content::Copies if wants.copies => {
                rows::read(header, &CopyRows::new(header, set)?, true, set, emit)?
            }
            Content::Allocations if wants.allocations => {
                rows::read(header, &AllocationRows::new(header, set)?, true, set, emit)?
            }
            Content::HipActivity if wants.dispatches || wants.copies => {
                activity::read(header, set, holds(Content::Dispatches), emit)?
            }
            // HIP reports the same copies, with their directions.
            Content::HsaActivity if wants.copies && !holds(Content::HipActivity) => {
                activity::read(header, set, holds(Content::Dispatches), emit)?
            }
            Content::MarkerCalls if wants.regions => marker_calls::read(header, set, emit)?,
            Content::Dispatches if wants.dispatches => {}
            _ => scan.progress.advance(header.path.metadata().map_or(0, |metadata| metadata.len())),
        }
    }
    Ok(())
}

/// The rows of the files of a run that a scan passes over. `member` is one of those that it reads.
pub(super) fn unread(member: &Path) -> Unread {
    let rows = |(kind, file): (&str, PathBuf)| {
        let lines = BufReader::new(Stream::open(&file, &Progress::default()).ok()?).split(b'\n');
        let rows = lines.map_while(Result::ok).filter(|line| !line.trim_ascii().is_empty()).skip(1);
        Some((kind.into(), rows.count() as u64))
    };
    layout::unread_beside(member).into_iter().filter_map(rows).collect()
}

/// From the kernel trace, or failing that from the counter collection, which repeats a dispatch for each counter.
fn read_dispatches(files: &[(Header, Content)], set: &Set, emit: &mut Emit) -> Result<()> {
    let holding = |wanted| {
        files.iter().filter(move |(_, content)| *content == wanted).map(|(header, _)| header)
    };
    let (traces, collections): (Vec<_>, Vec<_>) =
        (holding(Content::Dispatches).collect(), holding(Content::CounterRows).collect());
    // ROCm 6.2's kernel trace has no dispatch ids.
    let has_ids = traces.iter().all(|header| header.column(DISPATCH_ID).is_some());
    let key = |dispatch: &Dispatch| if has_ids { dispatch.id } else { dispatch.correlation };
    let with_counters = set.scan.wants.counter_values;
    let counters = (with_counters && !collections.is_empty())
        .then(|| index_counters(&collections, set, key))
        .transpose()?;

    let (mut seen, mut counts) = (SeenDispatches::default(), HashMap::<_, u64>::default());
    for header in if traces.is_empty() { &collections } else { &traces } {
        if traces.is_empty() {
            header.require(DISPATCH_ID)?;
        }
        let rows = DispatchRows::new(header, set, with_counters && collections.is_empty())?;
        rows::read(header, &rows, true, set, |mut batch| {
            if traces.is_empty() {
                batch.dispatches.retain(|dispatch| seen.is_new(dispatch));
            }
            for dispatch in batch.dispatches.iter_mut().take_while(|_| !has_ids) {
                dispatch.id =
                    *counts.entry(dispatch.process).and_modify(|count| *count += 1).or_insert(1);
            }
            if let Some(counters) = &counters {
                counters.attach(&mut batch, key)?;
            }
            emit(batch)
        })?;
    }
    Ok(())
}

fn index_counters(
    collections: &[&Header],
    set: &Set,
    key: impl Fn(&Dispatch) -> u64 + Sync,
) -> Result<CounterIndex> {
    let mut readings = Readings::new();
    for header in collections {
        rows::read(header, &DispatchRows::new(header, set, true)?, false, set, |batch: Batch| {
            for value in &batch.counter_values {
                let dispatch = &batch.dispatches[value.dispatch as usize];
                readings.push(dispatch.process, key(dispatch), value.counter, value.value)?;
            }
            Ok(())
        })?;
    }
    Ok(readings.finish()?)
}
