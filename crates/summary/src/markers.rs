//! The GPU time launched under each marker.

use std::collections::hash_map::Entry;
use std::io;

use foldhash::HashMap;
use gfxprof_attribution::{Change, Range, RangeStack, ThreadTime};
use gfxprof_base::Sorted;
use gfxprof_model::{Dictionary, Name, ProcessId, ThreadId};

use crate::launches::OnThread;

/// A count of kernels and copies, and their time.
type Launched = (u64, u64);

/// By marker name: the work whose call began while the same thread was inside a range of that name.
/// Ranges of one name that nest or overlap count it once.
pub(crate) fn launched_under(
    markers: &Sorted<Range>,
    work: &Sorted<OnThread>,
    dictionary: &Dictionary,
) -> io::Result<HashMap<(ProcessId, Name), Launched>> {
    let (mut stack, mut work) = (RangeStack::new(markers)?, work.read()?);
    let mut sums = RunningSums {
        dictionary,
        so_far: (0, 0),
        open: HashMap::default(),
        totals: HashMap::default(),
    };
    while let Some(item) = work.pop()? {
        stack.advance(item.launched, |change| sums.apply(change))?;
        sums.so_far = (sums.so_far.0 + 1, sums.so_far.1.wrapping_add(item.duration));
    }
    stack.advance(ThreadTime::END, |change| sums.apply(change))?;
    Ok(sums.totals)
}

/// A range's share is the running total at its end less that at its start, so depth costs nothing.
struct RunningSums<'a> {
    dictionary: &'a Dictionary,
    so_far: Launched,
    /// How many ranges are open, and the running total when the first opened.
    open: HashMap<(ThreadId, Name), (u32, Launched)>,
    totals: HashMap<(ProcessId, Name), Launched>,
}

impl RunningSums<'_> {
    fn apply(&mut self, change: Change) {
        match change {
            Change::Entered(range) => {
                self.open.entry((range.thread(), range.name)).or_insert((0, self.so_far)).0 += 1;
            }
            Change::Left(range) => self.leave(range.thread(), range.name),
        }
    }

    fn leave(&mut self, thread: ThreadId, name: Name) {
        let Entry::Occupied(mut open) = self.open.entry((thread, name)) else {
            unreachable!("a range is entered before it is left");
        };
        open.get_mut().0 -= 1;
        if open.get().0 == 0 {
            let (_, before) = open.remove();
            let process = self.dictionary.threads[thread].process;
            let (count, time) = self.totals.entry((process, name)).or_default();
            *count += self.so_far.0 - before.0;
            *time = time.saturating_add(self.so_far.1.wrapping_sub(before.1));
        }
    }
}
