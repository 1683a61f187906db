//! The GPU time launched under each marker.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io;

use foldhash::HashMap;
use gfxprof_base::Sorted;
use gfxprof_model::{Dictionary, Name, ProcessId, ThreadId};

use crate::collect::Marker;
use crate::launches::OnThread;

/// A count of kernels and copies, and their time.
type Launched = (u64, u64);

/// By marker name: the work whose call began while the same thread was inside a range of that name.
/// Ranges of one name that nest or overlap count it once.
pub(crate) fn launched_under(
    markers: &Sorted<Marker>,
    work: &Sorted<OnThread>,
    dictionary: &Dictionary,
) -> io::Result<HashMap<(ProcessId, Name), Launched>> {
    let (mut markers, mut work) = (markers.read()?, work.read()?);
    let mut sweep = Sweep {
        dictionary,
        so_far: (0, 0),
        ends: BinaryHeap::new(),
        open: HashMap::default(),
        totals: HashMap::default(),
    };
    while let Some(item) = work.pop()? {
        let now = (item.thread, item.launched_at);
        while let Some(marker) = markers.pop_if(|marker| (marker.thread, marker.start) <= now)? {
            sweep.close_until((marker.thread, marker.start));
            sweep.open.entry((marker.thread, marker.name)).or_insert((0, sweep.so_far)).0 += 1;
            sweep.ends.push(Reverse(((marker.thread, marker.end), marker.name)));
        }
        sweep.close_until(now);
        sweep.so_far = (sweep.so_far.0 + 1, sweep.so_far.1.wrapping_add(item.duration));
    }
    sweep.close_until((u64::MAX, u64::MAX));
    Ok(sweep.totals)
}

/// A range's share is the running total at its end less that at its start, so depth costs nothing.
struct Sweep<'a> {
    dictionary: &'a Dictionary,
    so_far: Launched,
    ends: BinaryHeap<Reverse<((u64, u64), u64)>>,
    /// By thread and name: how many ranges are open, and the running total when the first opened.
    open: HashMap<(u64, u64), (u32, Launched)>,
    totals: HashMap<(ProcessId, Name), Launched>,
}

impl Sweep<'_> {
    fn close_until(&mut self, now: (u64, u64)) {
        while let Some(&Reverse((end @ (thread, _), name))) = self.ends.peek()
            && end <= now
        {
            self.ends.pop();
            let (depth, before) =
                self.open.remove(&(thread, name)).expect("every end has its start");
            if depth > 1 {
                self.open.insert((thread, name), (depth - 1, before));
                continue;
            }
            let total = self
                .totals
                .entry((
                    self.dictionary.threads[ThreadId(thread as u32)].process,
                    Name(name as u32),
                ))
                .or_default();
            *total = (
                total.0 + self.so_far.0 - before.0,
                total.1.saturating_add(self.so_far.1.wrapping_sub(before.1)),
            );
        }
    }
}
