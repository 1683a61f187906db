//! Which counters a workload holds, in which passes, and which pass a formula should read.

use foldhash::HashMap;

use super::graph::Input;
use crate::counter::{self, LAUNCH_COLUMNS};

/// Numbers counters from 0, in the order they were added.
pub type CounterId = u32;

#[derive(Clone, Debug, Default)]
pub struct Available {
    by_name: HashMap<String, Instances>,
    names: Vec<String>,
    /// By counter, in order.
    passes_of: Vec<Vec<usize>>,
    /// The counters that a pass failed to count for some launches, and whether it failed for all.
    doubted: HashMap<(usize, CounterId), bool>,
    pub(super) launch_columns: [bool; LAUNCH_COLUMNS.len()],
}

/// A counter under one name, whole or by channel.
#[derive(Clone, Debug, Default)]
struct Instances {
    whole: Option<CounterId>,
    channels: Vec<Option<CounterId>>,
}

impl Available {
    /// `launch_columns` says which of [`LAUNCH_COLUMNS`] the files have.
    pub fn new(launch_columns: [bool; LAUNCH_COLUMNS.len()]) -> Self {
        Self { launch_columns, ..Self::default() }
    }

    /// Records that `pass` holds a counter, given by its canonical name.
    pub fn add(&mut self, pass: usize, name: &str) -> CounterId {
        let (base, channel) = counter::split_channel(name);
        let instances = self.by_name.entry(base.to_owned()).or_default();
        let slot = match channel.map(|channel| channel as usize) {
            Some(channel) => {
                instances.channels.resize(instances.channels.len().max(channel + 1), None);
                &mut instances.channels[channel]
            }
            None => &mut instances.whole,
        };
        let id = *slot.get_or_insert_with(|| {
            self.names.push(name.to_owned());
            self.passes_of.push(Vec::new());
            self.names.len() as CounterId - 1
        });
        let passes = &mut self.passes_of[id as usize];
        if let Err(place) = passes.binary_search(&pass) {
            passes.insert(place, pass);
        }
        id
    }

    /// Records that `pass` failed to count a counter for some launches, or `throughout`.
    pub fn doubt(&mut self, pass: usize, counter: CounterId, throughout: bool) {
        self.doubted.insert((pass, counter), throughout);
    }

    pub fn doubts(&self, input: &Input) -> bool {
        matches!(*input, Input::Counter { counter, pass, .. } if self.doubted.contains_key(&(pass, counter)))
    }

    /// By [`CounterId`].
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The most channels that any L2 counter has.
    pub fn l2_channels(&self) -> u32 {
        self.by_name
            .iter()
            .filter(|(name, _)| counter::has_l2_channels(name))
            .map(|(_, instances)| instances.channels.len() as u32)
            .max()
            .unwrap_or(0)
    }

    pub(super) fn has_channels(&self, base: &str) -> bool {
        self.by_name.get(base).is_some_and(|instances| !instances.channels.is_empty())
    }

    pub(super) fn channel(&self, base: &str, channel: u32) -> Option<CounterId> {
        *self.by_name.get(base)?.channels.get(channel as usize)?
    }

    /// The counters that add up to `name`: itself, or another spelling of the same sum.
    pub(super) fn whole(&self, name: &str, l2_channels: u32) -> Option<Vec<CounterId>> {
        let base = counter::base(name);
        self.single(name)
            .or_else(|| self.single(base))
            .or_else(|| self.sum_of_channels(base, l2_channels))
    }

    /// The counters that add up to `base` over all L2 channels. Some of the channels are not enough.
    pub(super) fn sum_of_channels(&self, base: &str, l2_channels: u32) -> Option<Vec<CounterId>> {
        let instances = self.by_name.get(base).filter(|instances| {
            counter::has_l2_channels(base)
                && instances.channels.len() >= l2_channels.max(1) as usize
        });
        instances
            .and_then(|instances| instances.channels.iter().copied().collect())
            .or_else(|| self.single(&format!("{base}_sum")))
    }

    fn single(&self, name: &str) -> Option<Vec<CounterId>> {
        Some(vec![self.by_name.get(name)?.whole?])
    }

    pub(super) fn holds(&self, pass: usize, counter: CounterId) -> bool {
        self.passes_of[counter as usize].binary_search(&pass).is_ok()
    }

    /// The first pass that holds all of `counters`; failing that, few passes that hold them between them.
    /// A pass that holds them all and `preferred` too comes first, and one that failed to count some of them last.
    pub(super) fn passes_for(
        &self,
        counters: &[CounterId],
        preferred: Option<CounterId>,
    ) -> Vec<usize> {
        let complete = |pass: &&usize| counters.iter().all(|&counter| self.holds(**pass, counter));
        if let Some(&pass) =
            preferred.and_then(|counter| self.passes_of[counter as usize].iter().find(complete))
        {
            return vec![pass];
        }
        let (mut chosen, mut left) = (Vec::new(), counters.to_vec());
        while !left.is_empty() {
            let holders = left.iter().flat_map(|&counter| &self.passes_of[counter as usize]);
            let mut holders = Vec::from_iter(holders.copied());
            holders.sort_unstable();
            let counted = |pass| {
                left.iter().all(|&counter| self.doubted.get(&(pass, counter)) != Some(&true))
            };
            let best = (holders.chunk_by(PartialEq::eq).rev())
                .max_by_key(|held| (held.len(), self.doubted.is_empty() || counted(held[0])))
                .expect("every counter is in a pass")[0];
            left.retain(|&counter| !self.holds(best, counter));
            chosen.push(best);
        }
        chosen
    }
}
