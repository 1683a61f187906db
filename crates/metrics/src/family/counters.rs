//! How a family's counters are named, and how many of them a pass holds.

use serde::Deserialize;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CounterRules {
    pub blocks: Vec<CounterBlock>,
    /// The architectures on which a pass holds only one `_ACCUM` counter.
    #[serde(default)]
    pub(crate) one_accumulator_a_pass: Vec<String>,
    /// The block whose counters have a value for each L2 channel.
    pub per_channel_block: String,
    #[serde(default)]
    pub(crate) spellings: Vec<Spelling>,
    #[serde(default)]
    pub(crate) vitals: Vec<Vital>,
}

/// A counter by which a recording is checked.
#[derive(Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Vital {
    pub name: String,
    pub role: VitalRole,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum VitalRole {
    /// Counts the shader clock of each die while the kernel runs, so it is never zero either.
    Cycles,
    NeverZero,
    /// Zero only for an empty kernel.
    SeldomZero,
}

/// A hardware block. Its counters' names start with its own.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CounterBlock {
    pub name: String,
    /// How many events it counts at once.
    pub slots: u32,
    /// Other blocks whose events take these slots.
    #[serde(default)]
    shared_with: Vec<String>,
}

/// The start of some counters' names, which the profiler spells otherwise on some architectures.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Spelling {
    pub canonical: String,
    pub other: String,
    pub architectures: Vec<String>,
}

impl CounterBlock {
    fn names(&self) -> impl Iterator<Item = &str> {
        [&self.name].into_iter().chain(&self.shared_with).map(String::as_str)
    }
}

impl CounterRules {
    /// The hardware blocks that `-b` takes.
    pub fn block_names(&self) -> impl Iterator<Item = &str> {
        self.blocks.iter().flat_map(CounterBlock::names)
    }

    /// The index in [`Self::blocks`] of the block whose slots a counter takes.
    pub fn slots_of(&self, counter: &str) -> Option<usize> {
        let (prefix, _) = counter.split_once('_')?;
        self.blocks
            .iter()
            .position(|block| block.names().any(|name| name.eq_ignore_ascii_case(prefix)))
    }
}
