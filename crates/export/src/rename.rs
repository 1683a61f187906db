//! Names kernels after the innermost marker around their launch, in bounded memory.

use std::borrow::Cow;
use std::io;

use gfxprof_base::{Merge, NoticeCode, Progress, Sorted, Sorter};
use gfxprof_import::{Result, Trace};
use gfxprof_model::{Batch, Dictionary, Kernel, Name, RegionKind, Wants};

use crate::join::join_calls;

const SORT_BYTES: usize = 16 << 20;
/// In place of a marker's name. It sorts last, so a marker holds a call with the very same span.
const CALL: u64 = u64::MAX;

/// Each renamed dispatch's place in a scan, and its new name.
pub struct Renames(Sorted<[u64; 2]>);

impl Renames {
    pub fn find(trace: &Trace, progress: &Progress) -> Result<Self> {
        let (mut regions, mut dispatches) = (Sorter::new(SORT_BYTES), Sorter::new(SORT_BYTES));
        let mut count = 0;
        let wants = Wants { arguments: false, allocations: false, samples: false, ..Wants::ALL };
        trace.scan(wants, progress, |batch| {
            for region in &batch.regions {
                let name = match region.kind {
                    RegionKind::Marker => region.name.0.into(),
                    RegionKind::Api if region.correlation != 0 => CALL,
                    _ => continue,
                };
                let end = region.span.duration().map_or(u64::MAX, |_| region.span.end);
                let (thread, start) = (region.thread.0.into(), region.span.start);
                regions.push([
                    thread,
                    start,
                    !end,
                    name,
                    region.process.0.into(),
                    region.correlation,
                ])?;
            }
            for dispatch in &batch.dispatches {
                dispatches.push([dispatch.process.0.into(), dispatch.correlation, count])?;
                count += 1;
            }
            Ok(())
        })?;

        let (calls, dispatches) = (marked_calls(regions.finish())?, dispatches.finish());
        let (mut renames, mut kept) = (Sorter::new(SORT_BYTES), 0);
        join_calls(&calls, &dispatches, |&[.., place], call| {
            kept += u64::from(call.is_none());
            call.map_or(Ok(()), |&[.., name]| renames.push([place, name]))
        })?;
        if kept > 0 {
            let message = format!(
                "{kept} of {count} dispatches keep their names: the trace shows no marker around their launch."
            );
            trace.dictionary.notice(NoticeCode::KernelsNotRenamed, message);
        }
        Ok(Self(renames.finish()))
    }

    /// As [`Trace::scan`], with the new names.
    pub fn scan(
        &self,
        trace: &Trace,
        wants: Wants,
        progress: &Progress,
        mut consume: impl FnMut(&Batch) -> Result<()> + Send,
    ) -> Result<()> {
        let mut renamer = Renamer { renames: self.0.read()?, place: 0 };
        trace.scan(wants, progress, |batch| consume(&*renamer.apply(batch, &trace.dictionary)?))
    }
}

/// The process, correlation and innermost marker of each call within one. A marker counts as within itself.
fn marked_calls(regions: Sorted<[u64; 6]>) -> io::Result<Sorted<[u64; 3]>> {
    let (mut regions, mut calls) = (regions.read()?, Sorter::new(SORT_BYTES));
    let mut open: Vec<(u64, u64, u64)> = Vec::new();
    while let Some([thread, start, inverted_end, name, process, correlation]) = regions.pop()? {
        while open.pop_if(|(owner, end, _)| *owner != thread || *end <= start).is_some() {}
        if name != CALL {
            open.push((thread, !inverted_end, name));
        }
        if let Some(&(.., marker)) = open.last().filter(|_| correlation != 0) {
            calls.push([process, correlation, marker])?;
        }
    }
    Ok(calls.finish())
}

struct Renamer<'a> {
    renames: Merge<'a, [u64; 2]>,
    place: u64,
}

impl Renamer<'_> {
    fn apply<'a>(
        &mut self,
        batch: &'a Batch,
        dictionary: &Dictionary,
    ) -> io::Result<Cow<'a, Batch>> {
        let (first, mut batch) = (self.place, Cow::Borrowed(batch));
        self.place += batch.dispatches.len() as u64;
        while let Some([place, name]) = self.renames.pop_if(|rename| rename[0] < self.place)? {
            let dispatch = &mut batch.to_mut().dispatches[(place - first) as usize];
            let name = Name(name as u32);
            // Counting down keeps these keys apart from those of the readers.
            let key = (dispatch.process, u64::MAX - u64::from(dispatch.kernel.0), name);
            let kernel = &dictionary.kernels[dispatch.kernel];
            dispatch.kernel = dictionary.kernels.intern(key, || Kernel { name, ..kernel.clone() });
        }
        Ok(batch)
    }
}
