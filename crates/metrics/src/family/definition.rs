//! A family, and which family an architecture belongs to.

use std::sync::{LazyLock, OnceLock};

use foldhash::HashMap;
use serde::Deserialize;

use super::blocks::BlockEntry;
use super::counters::CounterRules;
use super::diagnosis::DiagnosisInputs;
use super::events::{Event, EventTable};
use super::files::{DataFile, FAMILY_FILES, FamilyFiles};
use super::memory_chart::MemoryChart;
use super::sets::{SetDefinition, SetsFile};

/// The architectures that have built-in metrics.
pub static ARCHITECTURES: LazyLock<Vec<&'static str>> =
    LazyLock::new(|| Family::all().iter().flat_map(Family::architectures).collect());

/// `family.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Outline {
    architectures: Vec<String>,
    #[serde(default)]
    same_metrics_as: HashMap<String, String>,
    #[serde(default)]
    is_fallback: bool,
    roles: BlockRoles,
    counters: CounterRules,
}

/// The numbers of the blocks that are more than a table of metrics.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BlockRoles {
    pub speed_of_light: u32,
    pub memory_chart: u32,
    pub roofline: u32,
}

/// Formulas by name, under `all` or under an architecture.
type Terms = HashMap<String, HashMap<String, String>>;

/// Each file is parsed when first asked for, so a command pays only for what it uses.
pub struct Family {
    files: &'static FamilyFiles,
    outline: OnceLock<Outline>,
    blocks: OnceLock<Vec<BlockEntry>>,
    events: OnceLock<EventTable>,
    terms: OnceLock<Terms>,
    sets: OnceLock<SetsFile>,
    diagnosis: OnceLock<DiagnosisInputs>,
    memory_chart: OnceLock<MemoryChart>,
}

impl Family {
    pub fn all() -> &'static [Self] {
        static ALL: LazyLock<Vec<Family>> =
            LazyLock::new(|| FAMILY_FILES.iter().map(Family::new).collect());
        &ALL
    }

    /// The family that has built-in metrics for an architecture.
    pub fn of(arch: &str) -> Option<&'static Self> {
        Self::all().iter().find(|family| family.architectures().any(|own| own == arch))
    }

    /// The same, or for any other GPU the family whose terms and slots users' panels may count on.
    pub fn or_fallback(arch: &str) -> &'static Self {
        let fallback = || Self::all().iter().find(|family| family.outline().is_fallback);
        Self::of(arch).or_else(fallback).expect("one family is the fallback")
    }

    fn new(files: &'static FamilyFiles) -> Self {
        Self {
            files,
            outline: OnceLock::new(),
            blocks: OnceLock::new(),
            events: OnceLock::new(),
            terms: OnceLock::new(),
            sets: OnceLock::new(),
            diagnosis: OnceLock::new(),
            memory_chart: OnceLock::new(),
        }
    }

    fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| self.files.family.parse())
    }

    /// Those that have built-in metrics.
    pub fn architectures(&self) -> impl Iterator<Item = &str> {
        self.outline().architectures.iter().map(String::as_str)
    }

    pub fn roles(&self) -> BlockRoles {
        self.outline().roles
    }

    pub fn counters(&self) -> &CounterRules {
        &self.outline().counters
    }

    pub fn sets(&self) -> &[SetDefinition] {
        &self.sets.get_or_init(|| self.files.sets.parse()).set
    }

    pub fn diagnosis(&self) -> &DiagnosisInputs {
        self.diagnosis.get_or_init(|| {
            let file = &self.files.diagnosis;
            file.parse::<DiagnosisInputs>().resolve().unwrap_or_else(|cause| file.refuse(cause))
        })
    }

    pub fn memory_chart(&self) -> &MemoryChart {
        self.memory_chart.get_or_init(|| self.files.memory_chart.parse())
    }

    pub(crate) fn blocks(&self) -> &[BlockEntry] {
        self.blocks.get_or_init(|| self.files.blocks.iter().map(DataFile::parse).collect())
    }

    pub(crate) fn event(&'static self, arch: &str, canonical_name: &str) -> Option<Event> {
        let events = self.events.get_or_init(|| self.files.events.parse());
        events.get(self.base_of(arch), canonical_name)
    }

    /// The names and formulas of an architecture's terms. A later one replaces an earlier one.
    pub(crate) fn terms(&self, arch: &str) -> impl Iterator<Item = (&String, &String)> {
        let terms = self.terms.get_or_init(|| self.files.terms.parse());
        ["all", self.base_of(arch), arch]
            .map(|layer| terms.get(layer))
            .into_iter()
            .flatten()
            .flatten()
    }

    /// The architecture whose metrics `arch` shares; for most, itself.
    pub(crate) fn base_of<'a>(&'a self, arch: &'a str) -> &'a str {
        self.outline().same_metrics_as.get(arch).map_or(arch, String::as_str)
    }
}
