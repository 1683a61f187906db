//! Joins each launch with its times and its counters, which other threads wrote.

use std::collections::hash_map::Entry;

use foldhash::HashMap;
use gfxprof_model::{Dispatch, Name, Span};

/// What is known so far of one dispatch.
#[derive(Default)]
pub(super) struct Parts {
    /// It has all but its times. The flag says whether counters are due.
    pub launch: Option<(Dispatch, bool)>,
    pub span: Option<Span>,
    /// The names of the counters, and the bytes of their values.
    pub counts: Option<(Name, Vec<u8>)>,
}

impl Parts {
    fn is_whole(&self) -> bool {
        self.span.is_some()
            && self.launch.is_some_and(|(_, is_counted)| !is_counted || self.counts.is_some())
    }
}

/// By id. The parts of a dispatch are written within moments, so at most a chunk of each writer's waits here.
#[derive(Default)]
pub(super) struct Launches(HashMap<u64, Parts>);

impl Launches {
    /// Gives the parts once they are all there.
    #[inline]
    pub fn add(&mut self, id: u64, fill: impl FnOnce(&mut Parts)) -> Option<Parts> {
        match self.0.entry(id) {
            Entry::Vacant(new) => fill(new.insert(Parts::default())),
            Entry::Occupied(mut known) => {
                fill(known.get_mut());
                return known.get().is_whole().then(|| known.remove());
            }
        }
        None
    }

    /// Those that never became whole, in the order of their launch.
    pub fn take_rest(&mut self) -> Vec<Parts> {
        let mut rest = Vec::from_iter(self.0.drain());
        rest.sort_unstable_by_key(|(id, _)| *id);
        rest.into_iter().map(|(_, parts)| parts).collect()
    }
}
