//! What a pass can hold. Every counter of the catalogue is one hardware event, its sum over instances, or an accumulator.

use std::collections::BTreeSet;

use indexmap::IndexSet;

use crate::counter;
use crate::family::{CounterBlock, CounterRules};

/// Slots taken, by block.
pub(super) type Usage = Vec<u32>;

/// Indexes into [`Events`].
pub(super) type EventSet = BTreeSet<usize>;

pub(super) struct Events {
    names: IndexSet<String>,
    /// Each event's block and the slots that it takes.
    pub costs: Vec<(usize, u32)>,
    /// The slots that a pass has, by block.
    pub slots: Vec<u32>,
}

/// The channels and the sum of a counter are one event. An accumulator brings its level with it.
fn events_behind(name: &str) -> impl Iterator<Item = &str> {
    let base = counter::base(name.trim_end_matches("[*]"));
    [base].into_iter().chain(base.strip_suffix("_ACCUM"))
}

impl Events {
    pub fn of<'a>(rules: &CounterRules, counters: impl IntoIterator<Item = &'a String>) -> Self {
        let mut names: IndexSet<String> =
            counters.into_iter().flat_map(|name| events_behind(name)).map(str::to_owned).collect();
        names.sort();
        let cost = |name: &String| {
            // A user's panel may name a counter of no known block. It is charged to the first.
            (rules.slots_of(name).unwrap_or(0), if name.ends_with("_ACCUM") { 2 } else { 1 })
        };
        Self {
            costs: names.iter().map(cost).collect(),
            names,
            slots: rules.blocks.iter().map(|block| block.slots).collect(),
        }
    }

    pub fn behind<'a>(&self, counters: impl IntoIterator<Item = &'a String>) -> EventSet {
        counters
            .into_iter()
            .flat_map(|name| events_behind(name))
            .filter_map(|event| self.names.get_index_of(event))
            .collect()
    }

    pub fn usage<'a>(&self, events: impl IntoIterator<Item = &'a usize>) -> Usage {
        let mut usage = vec![0; self.slots.len()];
        events
            .into_iter()
            .map(|&event| self.costs[event])
            .for_each(|(block, cost)| usage[block] += cost);
        usage
    }

    pub fn fit(&self, events: &EventSet) -> bool {
        self.usage(events).iter().zip(&self.slots).all(|(used, slots)| used <= slots)
    }
}

/// Each of a family's blocks, and the slots that these counters take of it together.
pub fn slot_usage<'a, 'r>(
    rules: &'r CounterRules,
    counters: impl IntoIterator<Item = &'a String>,
) -> Vec<(&'r CounterBlock, u32)> {
    let events = Events::of(rules, counters);
    rules.blocks.iter().zip(events.usage(&(0..events.costs.len()).collect::<EventSet>())).collect()
}
