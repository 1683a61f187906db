//! Named selections of metrics, for `--set`.

use indexmap::{IndexMap, IndexSet};

use crate::family::SetDefinition;
use crate::{Catalogue, Family, Row};

/// A set is named before the GPU is known, and each family says which metrics it has.
#[derive(Clone, Copy, Debug)]
pub struct MetricSet {
    pub name: &'static str,
    pub about: &'static str,
}

fn definitions() -> impl Iterator<Item = &'static SetDefinition> {
    Family::all().iter().flat_map(Family::sets)
}

impl MetricSet {
    /// The sets of all families, each name once.
    pub fn all() -> impl Iterator<Item = Self> {
        let mut sets = IndexMap::new();
        for SetDefinition { name, about, .. } in definitions() {
            sets.entry(name).or_insert(Self { name, about });
        }
        sets.into_values()
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|set| set.name.eq_ignore_ascii_case(name))
    }

    /// The ids of its metrics in any family.
    pub fn ids(&self) -> impl Iterator<Item = &'static str> + use<> {
        let own = definitions().filter(|set| set.name == self.name);
        own.flat_map(|set| &set.metrics).map(String::as_str).collect::<IndexSet<_>>().into_iter()
    }

    /// Those of its metrics that the catalogue has.
    pub fn rows(&self, catalogue: &Catalogue) -> Vec<Row> {
        match catalogue.family().sets().iter().find(|set| set.name == self.name) {
            Some(set) => {
                catalogue.rows().filter(|row| set.metrics.contains(&row.metric.id)).collect()
            }
            None => Vec::new(),
        }
    }
}
