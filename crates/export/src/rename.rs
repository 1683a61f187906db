//! Names kernels after the innermost marker around their launch, in bounded memory.

use std::borrow::Cow;
use std::io;

use bytemuck::{Pod, Zeroable};
use gfxprof_attribution::{
    Correlation, HostEvent, LauncherKind, Launchers, Range, RangeStack, ThreadTime,
};
use gfxprof_base::{Merge, NoticeCode, Progress, Sorted, Sorter};
use gfxprof_import::{Result, Trace};
use gfxprof_model::{Batch, Dictionary, Domain, Kernel, Name, RegionKind, Wants};

const SORT_BYTES: usize = 12 << 20;

/// A dispatch's place in a scan, under the key by which it is looked up.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
struct ByCorrelation(Correlation, u64);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
struct ByLaunchTime(ThreadTime, u64);

/// Each renamed dispatch's place in a scan, and its new name.
pub struct Renames(Sorted<[u64; 2]>);

impl Renames {
    pub fn find(trace: &Trace, progress: &Progress) -> Result<Self> {
        let (mut launchers, mut markers, mut dispatches) =
            (Sorter::new(SORT_BYTES), Sorter::new(SORT_BYTES), Sorter::new(SORT_BYTES));
        let mut count = 0;
        let wants = Wants { dispatches: true, regions: true, details: true, ..Wants::default() };
        trace.scan(wants, progress, |batch| {
            for region in &batch.regions {
                if region.kind == RegionKind::Marker {
                    markers.push(Range::new(region))?;
                }
                if region.correlation != 0 && LauncherKind::of(region.kind).is_some() {
                    launchers.push(HostEvent::new(region, Domain::Other))?;
                }
            }
            for dispatch in &batch.dispatches {
                dispatches.push(ByCorrelation(
                    Correlation::new(dispatch.process, dispatch.correlation),
                    count,
                ))?;
                count += 1;
            }
            Ok(())
        })?;

        let (renames, renamed) =
            innermost_markers(dispatches.finish(), launchers.finish(), markers.finish())?;
        if renamed < count {
            let message = format!(
                "{} of {count} dispatches keep their names: the trace shows no marker around their launch.",
                count - renamed
            );
            trace.dictionary.notice(NoticeCode::KernelsNotRenamed, message);
        }
        Ok(renames)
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

/// The new names, and how many there are.
fn innermost_markers(
    dispatches: Sorted<ByCorrelation>,
    host_events: Sorted<HostEvent>,
    markers: Sorted<Range>,
) -> io::Result<(Renames, u64)> {
    let (mut renames, mut count) = (Sorter::new(SORT_BYTES), 0);
    let mut rename = |place: u64, name: Name| {
        count += 1;
        renames.push([place, name.0.into()])
    };

    let (mut pending, mut launchers) = (dispatches.read()?, Launchers::new(&host_events)?);
    let mut launches = Sorter::new(SORT_BYTES);
    while let Some(ByCorrelation(correlation, place)) = pending.pop()? {
        match launchers.find(correlation)? {
            Some(call) if call.is_call() => launches.push(ByLaunchTime(call.began(), place))?,
            Some(marker) => rename(place, marker.name)?,
            None => {}
        }
    }
    drop((pending, launchers));
    drop((dispatches, host_events));

    let launches = launches.finish();
    let (mut launches, mut stack) = (launches.read()?, RangeStack::new(&markers)?);
    while let Some(ByLaunchTime(time, place)) = launches.pop()? {
        stack.advance(time, drop)?;
        if let Some(innermost) = stack.ranges().next_back() {
            rename(place, innermost.name)?;
        }
    }
    Ok((Renames(renames.finish()), count))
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
