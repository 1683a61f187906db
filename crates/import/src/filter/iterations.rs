//! Which launch of its kernel a dispatch is, for traces that are too large to hold.

use std::io;

use foldhash::HashMap;
use gfxprof_base::Sorter;
use gfxprof_model::{Dispatch, IdSet, LaunchOrder, Name, ProcessId};

const SORT_BYTES: usize = 16 << 20;

/// Every launch as its kernel, process, start and id.
pub(crate) struct Launches(Sorter<[u64; 4]>);

impl Launches {
    pub(super) fn new() -> Self {
        Self(Sorter::new(SORT_BYTES))
    }

    /// `kernel` is the name without the descriptor's suffix.
    pub(super) fn push(&mut self, kernel: Name, dispatch: &Dispatch) -> io::Result<()> {
        self.0.push([kernel.0.into(), dispatch.process.0.into(), dispatch.span.start, dispatch.id])
    }
}

/// By kernel and process.
#[derive(Default)]
pub(super) struct Iterations(HashMap<(Name, ProcessId), Stretches>);

/// A kernel's launches in one process, cut wherever the filter turns from keeping them to dropping them or back.
#[derive(Default)]
struct Stretches {
    order: LaunchOrder,
    launches: u64,
    /// The key and the iteration of each stretch's first launch.
    firsts: Vec<([u64; 2], u64)>,
}

impl Stretches {
    fn push(&mut self, key: [u64; 2], wanted: &IdSet) {
        self.launches += 1;
        let is_kept = wanted.contains(self.launches);
        if self.firsts.last().is_none_or(|&(_, first)| wanted.contains(first) != is_kept) {
            self.firsts.push((key, self.launches));
        }
    }
}

impl Iterations {
    pub fn count(launches: Launches, wanted: &IdSet) -> io::Result<Self> {
        let (sorted, mut all) = (launches.0.finish(), Self::default());
        let mut launches = sorted.read()?;
        while let Some(&[kernel, process, earliest, _]) = launches.peek() {
            let (mut own, mut unsorted) = (Stretches::default(), Vec::new());
            own.order.allow_for(earliest);
            while let Some([.., start, id]) =
                launches.pop_if(|next| next[..2] == [kernel, process])?
            {
                let key = own.order.key(start, id);
                match own.order {
                    LaunchOrder::ByStart => own.push(key, wanted),
                    LaunchOrder::ById => unsorted.push(key),
                }
            }
            unsorted.sort_unstable();
            unsorted.into_iter().for_each(|key| own.push(key, wanted));
            all.0.insert((Name(kernel as u32), ProcessId(process as u32)), own);
        }
        Ok(all)
    }

    /// The first iteration of the dispatch's stretch, which the filter treats as it does the dispatch's own.
    pub fn of(&self, kernel: Name, dispatch: &Dispatch) -> Option<u64> {
        let own = self.0.get(&(kernel, dispatch.process))?;
        let key = own.order.key(dispatch.span.start, dispatch.id);
        let later = own.firsts.partition_point(|(first, _)| *first <= key);
        Some(own.firsts[..later].last()?.1)
    }
}
