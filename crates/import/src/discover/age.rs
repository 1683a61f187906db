//! Puts recordings in the order in which they were made.
//!
//! A trace's clock starts again when its machine does, and a file's date changes when it is copied. So files that were
//! written far apart go by their dates, and files that were written or copied together go by their clocks.

use std::time::{Duration, SystemTime};

use super::source::Source;

/// Copying a folder of large files takes a while.
const COPIED_TOGETHER: Duration = Duration::from_secs(600);
/// Different tools may read different clocks, so between formats the dates decide wherever they can.
const WRITTEN_TOGETHER: Duration = Duration::from_secs(1);
/// In 2001. Time since boot never comes near it, so a later timestamp is a date.
const EARLIEST_DATE_NS: u64 = 1_000_000_000_000_000_000;

/// When a source was recorded, or else written.
pub fn date(source: &Source) -> Option<SystemTime> {
    match source.span() {
        Some(span) if span.start >= EARLIEST_DATE_NS => {
            Some(SystemTime::UNIX_EPOCH + Duration::from_nanos(span.start))
        }
        _ => source.modified(),
    }
}

/// Oldest first. `representative` gives the source that dates an item.
pub fn sort_by_age<T>(items: &mut [T], representative: impl Fn(&T) -> &Source) {
    let format = |item: &T| (representative(item).format, representative(item).is_workload);
    let is_one_format = items.iter().all(|item| format(item) == format(&items[0]));
    let is_one_layout = items
        .iter()
        .all(|item| representative(item).stem != representative(item).path.join("pmc_perf"));
    let tolerance = if is_one_format && is_one_layout { COPIED_TOGETHER } else { WRITTEN_TOGETHER };
    items.sort_by_cached_key(|item| date(representative(item)));
    let is_close = |earlier: &T, later: &T| match date(representative(earlier))
        .zip(date(representative(later)))
    {
        Some((earlier, later)) => later.duration_since(earlier).unwrap_or_default() <= tolerance,
        None => false,
    };
    for together in items.chunk_by_mut(is_close) {
        together.sort_by_key(|item| representative(item).span().map(|span| span.start));
    }
}
