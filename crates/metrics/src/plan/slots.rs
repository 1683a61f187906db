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
    /// Each event's blocks, and the slots that it takes of each.
    pub costs: Vec<Vec<(usize, u32)>>,
    /// The slots that a pass has, by block. After the family's blocks come made-up ones that keep events apart.
    pub slots: Vec<u32>,
}

/// One slot counts the level, and the next adds that up every cycle.
const ACCUMULATOR_SLOTS: u32 = 2;

/// The channels and the sum of a counter are one event.
fn event_behind(name: &str) -> &str {
    counter::base(name.trim_end_matches("[*]"))
}

impl Events {
    pub fn of<'a>(rules: &CounterRules, counters: impl IntoIterator<Item = &'a String>) -> Self {
        let mut names: IndexSet<String> =
            counters.into_iter().map(|name| event_behind(name).to_owned()).collect();
        names.sort();
        let cost = |name: &String| {
            // A user's panel may name a counter of no known block. It is charged to the first.
            let block = rules.slots_of(name).unwrap_or(0);
            vec![(block, if name.ends_with("_ACCUM") { ACCUMULATOR_SLOTS } else { 1 })]
        };
        Self {
            costs: names.iter().map(cost).collect(),
            names,
            slots: rules.blocks.iter().map(|block| block.slots).collect(),
        }
    }

    /// Adds what the profiler forbids on an architecture, though the hardware has the slots for it.
    pub fn with_conflicts(mut self, rules: &CounterRules, arch: &str) -> Self {
        let mut accumulators = Vec::new();
        for event in 0..self.names.len() {
            let Some(level) = self.names[event].strip_suffix("_ACCUM") else { continue };
            accumulators.push(event);
            // Asked for a level and its accumulator together, rocprofiler-sdk gives both the sum of the two.
            if let Some(level) = self.names.get_index_of(level) {
                self.keep_apart(&[level, event]);
            }
        }
        if rules.one_accumulator_a_pass.iter().any(|own| own == arch) {
            self.keep_apart(&accumulators);
        }
        self
    }

    /// They share a made-up block of one slot.
    fn keep_apart(&mut self, events: &[usize]) {
        events.iter().for_each(|&event| self.costs[event].push((self.slots.len(), 1)));
        self.slots.push(1);
    }

    pub fn behind<'a>(&self, counters: impl IntoIterator<Item = &'a String>) -> EventSet {
        counters
            .into_iter()
            .filter_map(|name| self.names.get_index_of(event_behind(name)))
            .collect()
    }

    pub fn usage<'a>(&self, events: impl IntoIterator<Item = &'a usize>) -> Usage {
        let mut usage = vec![0; self.slots.len()];
        events
            .into_iter()
            .flat_map(|&event| &self.costs[event])
            .for_each(|&(block, cost)| usage[block] += cost);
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
