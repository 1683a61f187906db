//! The pass planner: which counters to collect in which run of the program.
//!
//! The counters come from the same formulas that are evaluated later, so a plan cannot leave a chosen metric empty.

mod packing;
mod sets;
mod slots;

use std::collections::{BTreeMap, BTreeSet};

pub use sets::MetricSet;
pub use slots::slot_usage;

use crate::{Catalogue, Normalization, Row, counter};
use slots::Events;

/// Counters by their canonical names, where `TCC_HIT[*]` is every channel.
pub type Counters = BTreeSet<String>;

/// Stands in for a metric's id among the reasons for a counter.
pub const FOR_NORMALIZATION: &str = "normalization";
pub const FOR_DISPATCHES: &str = "listing dispatches";

#[derive(Clone, Debug)]
pub struct Plan {
    pub arch: String,
    /// Those already recorded, then those to run.
    pub passes: Vec<Pass>,
    /// How many passes were already recorded.
    pub recorded: usize,
    pub metrics: Vec<PlannedMetric>,
}

#[derive(Clone, Debug, Default)]
pub struct Pass {
    /// Each counter, and the ids of the metrics that it is here for.
    pub counters: BTreeMap<String, Vec<String>>,
}

#[derive(Clone, Debug)]
pub struct PlannedMetric {
    pub row: Row,
    /// Several only if it needs more counters of some block than a pass can hold. None if the architecture cannot measure it.
    pub passes: Vec<usize>,
}

impl Pass {
    fn holds(&self, name: &str) -> bool {
        let by_channel = || {
            name.strip_suffix("_sum")
                .is_some_and(|base| self.counters.contains_key(&format!("{base}[*]")))
        };
        // Version 0.1.0 recorded levels beside their accumulators, where they read the sum of both.
        let is_mixed = self.counters.contains_key(&format!("{name}_ACCUM"));
        self.counters.contains_key(name) && !is_mixed || by_channel()
    }

    fn add(&mut self, name: &str, reason: &str) {
        let reasons = self.counters.entry(name.to_owned()).or_default();
        if !reasons.iter().any(|known| known == reason) {
            reasons.push(reason.to_owned());
        }
    }

    /// The names to ask the profiler for: in the architecture's spelling, with one for each of `channels` L2 channels.
    pub fn requests(&self, arch: &str, channels: u32) -> Vec<String> {
        let expand = |name: &String| match name.strip_suffix("[*]") {
            Some(base) => (0..channels).map(|channel| format!("{base}[{channel}]")).collect(),
            None => vec![name.clone()],
        };
        self.counters
            .keys()
            .flat_map(expand)
            .map(|name| counter::spelled_for(arch, &name))
            .collect()
    }
}

/// The [`Counters`] of a pass that recorded these names.
pub fn recorded_counters<'a>(names: impl IntoIterator<Item = &'a str>) -> Counters {
    let whole = |name: &str| match counter::split_channel(&counter::canonical(name)) {
        (base, Some(_)) => format!("{base}[*]"),
        (name, None) => name.to_owned(),
    };
    names.into_iter().map(whole).collect()
}

impl Plan {
    /// The fewest passes, beyond those `recorded`, in which every metric that fits a pass is whole in one. It is the same every time.
    pub fn new(catalogue: &Catalogue, rows: &[Row], recorded: &[Counters]) -> Self {
        let needs = |row: &Row, normalization| -> Counters {
            let names = catalogue
                .counters_under(&row.metric, normalization)
                .into_iter()
                .map(|name| name.replace("[i]", "[0]").replace("[*]", "[0]"));
            recorded_counters(names.collect::<Vec<_>>().iter().map(String::as_str))
        };
        let own: Vec<Counters> =
            rows.iter().map(|row| needs(row, Normalization::PerKernel)).collect();
        let beyond_own = |(row, own): (&Row, &Counters)| {
            Normalization::ALL
                .iter()
                .flat_map(|&each| needs(row, each))
                .filter(|name| !own.contains(name))
                .collect()
        };
        let denominators: Vec<Counters> = rows.iter().zip(&own).map(beyond_own).collect();

        let mut passes: Vec<Pass> = recorded
            .iter()
            .map(|names| Pass {
                counters: names.iter().map(|name| (name.clone(), Vec::new())).collect(),
            })
            .collect();
        let rules = catalogue.family().counters();
        let events = Events::of(rules, own.iter().chain(&denominators).flatten())
            .with_conflicts(rules, &catalogue.arch);
        // A group is counters that go in one pass: a whole metric, or one counter of a metric that fits no pass.
        let alone = |names: &Counters| {
            names.iter().map(|name| Counters::from([name.clone()])).collect::<Vec<_>>()
        };
        let groups: Vec<Vec<Counters>> =
            own.iter()
                .map(|names| {
                    if events.fit(&events.behind(names)) {
                        vec![names.clone()]
                    } else {
                        alone(names)
                    }
                })
                .collect();
        let shared: Vec<Counters> = alone(&denominators.iter().flatten().cloned().collect());
        let home = |passes: &[Pass], group: &Counters| {
            passes.iter().position(|pass| group.iter().all(|name| pass.holds(name)))
        };
        let unrecorded = groups
            .iter()
            .flatten()
            .chain(&shared)
            .filter(|group| !group.is_empty() && home(&passes, group).is_none());
        let mut packed =
            packing::pack(unrecorded.map(|group| events.behind(group)).collect(), &events);
        passes.resize(recorded.len() + packed.len(), Pass::default());

        let place = |passes: &mut [Pass], group: &Counters, reason: &str| {
            let behind = events.behind(group);
            let planned = || {
                recorded.len()
                    + packed
                        .iter()
                        .position(|pass| pass.is_superset(&behind))
                        .expect("every group was packed")
            };
            let pass = home(&passes[..recorded.len()], group).unwrap_or_else(planned);
            if pass >= recorded.len() {
                group.iter().for_each(|name| passes[pass].add(name, reason));
            }
            pass
        };
        let mut metrics = Vec::new();
        for (row, groups) in rows.iter().zip(&groups) {
            let used: BTreeSet<usize> = groups
                .iter()
                .filter(|group| !group.is_empty())
                .map(|group| place(&mut passes, group, &row.metric.id))
                .collect();
            let needs_any_pass = used.is_empty() && catalogue.is_measurable(&row.metric.formula);
            metrics.push(PlannedMetric {
                row: row.clone(),
                passes: if needs_any_pass { vec![0] } else { used.into_iter().collect() },
            });
        }
        shared.iter().for_each(|group| _ = place(&mut passes, group, FOR_NORMALIZATION));

        // A spare slot repeats a denominator, so that normalized metrics also come from one run.
        for (metric, names) in metrics.iter().zip(&denominators) {
            let [pass] = metric.passes[..] else { continue };
            if pass < recorded.len() {
                continue;
            }
            for name in names {
                let widened = &packed[pass - recorded.len()] | &events.behind([name]);
                if events.fit(&widened) {
                    packed[pass - recorded.len()] = widened;
                    passes[pass].add(name, FOR_NORMALIZATION);
                }
            }
        }
        if passes.is_empty() {
            passes.push(Pass::default());
            passes[0].add("SQ_WAVES", FOR_DISPATCHES);
        }
        Self { arch: catalogue.arch.clone(), passes, recorded: recorded.len(), metrics }
    }

    /// The passes still to run.
    pub fn pending(&self) -> &[Pass] {
        &self.passes[self.recorded..]
    }
}
