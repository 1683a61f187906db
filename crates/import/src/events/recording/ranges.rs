//! Which ROCTX range each of rocprofv3's calls was made in. The agent recorded the ranges, so rocprofv3 cannot say.

use foldhash::HashMap;
use gfxprof_model::{Region, RegionKind, Span, ThreadId};

struct Range {
    span: Span,
    correlation: u64,
    /// The nearest earlier range that ends after this one.
    outer: Option<usize>,
}

/// By thread and start.
#[derive(Default)]
pub(super) struct Ranges(HashMap<ThreadId, Vec<Range>>);

impl Ranges {
    pub fn add(&mut self, regions: &[Region]) {
        for region in regions.iter().filter(|region| region.kind == RegionKind::Marker) {
            // A range that never ended holds all that followed.
            let span = Span {
                end: if region.span.end == 0 { u64::MAX } else { region.span.end },
                ..region.span
            };
            self.0.entry(region.thread).or_default().push(Range {
                span,
                correlation: region.correlation,
                outer: None,
            });
        }
    }

    /// Called once all are added.
    pub fn nest(&mut self) {
        for ranges in self.0.values_mut() {
            ranges.sort_by_key(|range| range.span.start);
            for index in 1..ranges.len() {
                ranges[index].outer = innermost(&ranges[..index], ranges[index].span.end);
            }
        }
    }

    /// The correlation id of the innermost range around a call, or 0.
    pub fn around(&self, call: &Region) -> u64 {
        let Some(ranges) = self.0.get(&call.thread) else { return 0 };
        let earlier =
            &ranges[..ranges.partition_point(|range| range.span.start <= call.span.start)];
        innermost(earlier, call.span.end).map_or(0, |index| ranges[index].correlation)
    }
}

/// The last of them that lasts until `time`.
fn innermost(ranges: &[Range], time: u64) -> Option<usize> {
    let mut outward =
        std::iter::successors(ranges.len().checked_sub(1), |&index| ranges[index].outer);
    outward.find(|&index| ranges[index].span.end >= time)
}
