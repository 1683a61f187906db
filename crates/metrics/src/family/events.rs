//! Which hardware event each raw counter counts.

use foldhash::HashMap;
use serde::Deserialize;

/// What a profiler programs into the GPU to collect a raw counter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Event {
    /// As rocprofiler-sdk spells it, so `SQ` for the `SQC` counters too.
    pub block: &'static str,
    pub number: u32,
}

/// `events.toml`: numbers by block and canonical name.
#[derive(Deserialize)]
pub(super) struct EventTable(HashMap<String, HashMap<String, Numbers>>);

#[derive(Deserialize)]
#[serde(untagged)]
enum Numbers {
    Everywhere(u32),
    ByArchitecture(HashMap<String, u32>),
}

impl EventTable {
    pub fn get(&'static self, arch: &str, name: &str) -> Option<Event> {
        let (block, numbers) =
            self.0.iter().find_map(|(block, events)| Some((block, events.get(name)?)))?;
        let number = match numbers {
            Numbers::Everywhere(number) => *number,
            Numbers::ByArchitecture(numbers) => *numbers.get(arch)?,
        };
        Some(Event { block, number })
    }
}
