//! The ids that a run has, for the check that filters ask for something that exists.

use serde::{Deserialize, Serialize};

use super::ids::IdSet;

/// Those of several ranks merge into that of the job. Only the ids that a selection filters on need to be filled in.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Inventory {
    pub dispatches: IdSet,
    pub gpus: IdSet,
    /// The most launches of one kernel in one process.
    pub most_launches: u64,
}

impl Inventory {
    pub fn iterations(&self) -> IdSet {
        IdSet::from_range(1..=self.most_launches)
    }

    pub fn merge(&mut self, other: &Self) {
        self.dispatches.unite(&other.dispatches);
        self.gpus.unite(&other.gpus);
        self.most_launches = self.most_launches.max(other.most_launches);
    }
}
