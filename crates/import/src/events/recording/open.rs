//! Regions that were written before they ended.

use std::collections::BTreeMap;

use gfxprof_base::{Notice, NoticeCode};
use gfxprof_model::{Dictionary, Region, RegionKind};

/// A notice shows this many threads, and this many of the innermost regions of each.
const SHOWN: usize = 3;

#[derive(Clone, Copy)]
pub(super) struct End {
    pub time: u64,
    pub result: Option<u64>,
}

/// Pairs regions with their ends, whichever comes first. Both go by correlation id.
pub(super) struct OpenRegions<T> {
    begun: BTreeMap<u64, T>,
    ends: BTreeMap<u64, End>,
}

impl<T> Default for OpenRegions<T> {
    fn default() -> Self {
        Self { begun: BTreeMap::new(), ends: BTreeMap::new() }
    }
}

impl<T> OpenRegions<T> {
    /// The region's end, if that has come. If not, the region is kept.
    pub fn begin(&mut self, correlation: u64, region: impl FnOnce() -> T) -> Option<End> {
        let end = self.ends.remove(&correlation);
        self.begun.extend(end.is_none().then(|| (correlation, region())));
        end
    }

    /// The region, if that has come. If not, the end is kept.
    pub fn end(&mut self, correlation: u64, end: End) -> Option<T> {
        let region = self.begun.remove(&correlation);
        self.ends.extend(region.is_none().then_some((correlation, end)));
        region
    }

    pub fn into_unended(self) -> impl Iterator<Item = T> {
        self.begun.into_values()
    }
}

/// What to say of the regions that a program left open.
pub(super) fn notices(
    pid: u64,
    regions: &[Region],
    dictionary: &Dictionary,
) -> impl Iterator<Item = Notice> {
    let name = |region: &Region| format!("\"{:.80}\"", dictionary.text(region.name));
    let (mut unfinished, mut ended): (Vec<&Region>, Vec<_>) =
        regions.iter().partition(|region| region.span.end == 0);

    // Runtimes have threads that wait for work until the end, which is no news.
    ended.retain(|region| region.kind == RegionKind::Marker);
    let left_open = ended.first().map(|first| {
        let message = format!(
            "ROCTX ranges left open end with the process: {}, such as {}.",
            ended.len(),
            name(first)
        );
        Notice::new(NoticeCode::Markers, message)
    });

    unfinished.sort_by_key(|region| (dictionary.threads[region.thread].tid, region.span.start));
    let threads = unfinished.chunk_by(|left, right| left.thread == right.thread);
    let places = threads.take(SHOWN).map(|open| {
        let names: Vec<_> =
            open[open.len().saturating_sub(SHOWN)..].iter().map(|region| name(region)).collect();
        format!("thread {} was in {}", dictionary.threads[open[0].thread].tid, names.join(" > "))
    });
    let cut_off = (!unfinished.is_empty()).then(|| {
        let (count, places) = (unfinished.len(), Vec::from_iter(places).join("; "));
        let message =
            format!("Process {pid} left {count} range(s) or call(s) unfinished: {places}.");
        Notice::new(NoticeCode::CutOff, message)
    });
    left_open.into_iter().chain(cut_off)
}
