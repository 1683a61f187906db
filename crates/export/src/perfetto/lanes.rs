//! An end in Perfetto closes whichever slice began last. So slices that do not nest go to further lanes of their track.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use gfxprof_model::labels::Memo;

use super::proto::{Message, event};
use super::tracks::Tracks;

/// The end of a slice that has none.
pub const UNFINISHED: u64 = u64::MAX;
/// Lanes past these are not searched, but taken when empty, so that heavy overlap costs no more than light.
const SEARCHED_LANES: usize = 16;
/// Perfetto drops slices that are nested much deeper.
const MAX_DEPTH: usize = 250;

struct Lane {
    uuid: u32,
    /// The ends of its open slices, outermost first.
    open: Vec<u64>,
}

#[derive(Default)]
struct TrackLanes {
    lanes: Vec<Lane>,
    /// Empty lanes among those not searched.
    spare: Vec<usize>,
}

#[derive(Default)]
pub struct Lanes {
    tracks: Memo<TrackLanes>,
    /// The end, track and lane of each open slice.
    ends: BinaryHeap<Reverse<(u64, u32, usize)>>,
}

impl Lanes {
    /// Writes the ends that come no later than `time`.
    pub fn close_until(&mut self, time: u64, out: &mut Message) {
        while let Some(&Reverse((end, track, index))) =
            self.ends.peek().filter(|end| end.0.0 <= time)
        {
            self.ends.pop();
            let TrackLanes { lanes, spare } = self.tracks.get(track as usize, TrackLanes::default);
            lanes[index].open.pop();
            out.event(end, event::END, lanes[index].uuid, |_| {});
            if index >= SEARCHED_LANES {
                spare.push(index);
            }
        }
    }

    /// The uuid of the lane for a slice. Slices must come by start, and then longest first.
    pub fn open(
        &mut self,
        track: u32,
        start: u64,
        end: u64,
        tracks: &mut Tracks,
        out: &mut Message,
    ) -> u32 {
        self.close_until(start, out);
        if start == end {
            return track;
        }
        let first = || TrackLanes {
            lanes: vec![Lane { uuid: track, open: Vec::new() }],
            spare: Vec::new(),
        };
        let TrackLanes { lanes, spare } = self.tracks.get(track as usize, first);
        if end == UNFINISHED {
            // Alone, so that it adopts nothing that comes after it.
            return tracks.add_lane(track, out);
        }
        let nests = tracks.nests(track);
        let fits = |lane: &Lane| {
            lane.open
                .last()
                .is_none_or(|&outer| nests && end <= outer && lane.open.len() < MAX_DEPTH)
        };
        let index = lanes
            .iter()
            .take(SEARCHED_LANES)
            .position(fits)
            .or_else(|| spare.pop())
            .unwrap_or_else(|| {
                lanes.push(Lane { uuid: tracks.add_lane(track, out), open: Vec::new() });
                lanes.len() - 1
            });
        lanes[index].open.push(end);
        self.ends.push(Reverse((end, track, index)));
        lanes[index].uuid
    }
}
