//! Every counter that the catalogue reads, dealt into passes that the hardware could collect.

use std::collections::BTreeSet;

use gfxprof_metrics::family::CounterRules;
use gfxprof_metrics::{Catalogue, counter};

use super::gpu::Chip;

#[derive(Default)]
pub struct Pass {
    /// The level counter that this pass accumulates.
    pub level: Option<&'static str>,
    /// `TCC_HIT[i]` stands for all its channels.
    pub counters: BTreeSet<String>,
}

pub fn event_of(name: &str) -> &str {
    counter::base(name.trim_end_matches("[i]"))
}

impl Pass {
    fn has_room_for(&self, rules: &CounterRules, name: &str) -> bool {
        // Level files stay narrow, as recorded ones are.
        if self.level.is_some() && name.ends_with("[i]") {
            return false;
        }
        let block = rules.slots_of(name).expect("the catalogue's counters have slots");
        let names = self.counters.iter().map(String::as_str).chain([name]);
        let events = names.map(event_of).filter(|event| rules.slots_of(event) == Some(block));
        events.collect::<BTreeSet<_>>().len() <= rules.blocks[block].slots as usize
    }
}

pub fn plan(chip: &Chip) -> Vec<Pass> {
    let catalogue = Catalogue::builtin(chip.arch).expect("simulated GPUs have a catalogue");
    let rules = catalogue.family().counters();
    let by_metric: Vec<_> =
        catalogue.rows().map(|row| catalogue.counters_of(&row.metric)).collect();

    // An accumulator shares its pass with what it is divided by.
    let mut passes = Vec::from(counter::LEVELS.map(|level| {
        let accumulator = format!("{level}_ACCUM");
        let readers = by_metric.iter().filter(|counters| counters.contains(&accumulator));
        Pass { level: Some(level), counters: readers.flatten().cloned().collect() }
    }));
    passes.retain(|pass| !pass.counters.is_empty());

    for name in by_metric.iter().flatten().map(|name| name.replace("[*]", "[i]")) {
        if passes.iter().any(|pass| pass.counters.contains(&name)) {
            continue;
        }
        let index =
            passes.iter().position(|pass| pass.has_room_for(rules, &name)).unwrap_or_else(|| {
                passes.push(Pass::default());
                passes.len() - 1
            });
        passes[index].counters.insert(name);
    }
    passes
}
