//! A process's CPUs and GPUs, from the facts in its files.

use foldhash::HashMap;
use gfxprof_model::{Agent, AgentId, AgentKind, Dictionary, ProcessId};

use super::survey::Described;

/// The key of a CPU that nobody described. The others count down from it, clear of rocprofv3's handles.
pub(super) const HOST: u64 = u64::MAX;

pub(super) struct Agents<'a> {
    dictionary: &'a Dictionary,
    process: ProcessId,
    /// By the numbers that the current file gives them.
    by_device: HashMap<u32, AgentId>,
    host: Option<AgentId>,
}

impl<'a> Agents<'a> {
    /// Only the first description of a device counts. The samplers and the agent may each have one, so the fuller goes first.
    pub fn new(dictionary: &'a Dictionary, process: ProcessId, files: &[Described]) -> Self {
        let agents = Self { dictionary, process, by_device: HashMap::default(), host: None };
        let mut all = Vec::from_iter(files.iter().flat_map(|file| &file.devices));
        all.sort_by_key(|(_, facts)| std::cmp::Reverse(facts.lines().count()));
        all.into_iter().for_each(|(&device, facts)| _ = agents.describe(device, facts));
        agents
    }

    pub fn start_file(&mut self, file: &Described) {
        self.by_device = file
            .devices
            .iter()
            .map(|(&device, facts)| (device, self.describe(device, facts)))
            .collect();
    }

    fn describe(&self, device: u32, facts: &str) -> AgentId {
        let facts = || facts.lines().filter_map(|line| line.split_once('='));
        let fact = |key| facts().find(|(name, _)| *name == key).map_or("", |(_, value)| value);
        let kind = if fact("kind") == "cpu" { AgentKind::Cpu } else { AgentKind::Gpu };
        // Without the driver's number, the GPUs follow one CPU.
        let node = fact("node").parse().unwrap_or(u64::from(device) + 1);
        let properties = facts()
            .filter(|(name, _)| !["kind", "name", "product", "node", "index"].contains(name));
        let type_index = fact("index").parse().unwrap_or(device.into());
        let is_it = |known: &Agent| {
            if fact("node").is_empty() {
                known.type_index == type_index
            } else {
                known.absolute_index == node
            }
        };
        let describe = || Agent {
            process: self.process,
            kind,
            number: fact("logical_node_id").parse().unwrap_or(node),
            absolute_index: node,
            type_index,
            name: fact("name").into(),
            product: fact("product").into(),
            properties: properties.map(|(name, value)| (name.into(), value.into())).collect(),
        };
        let key = (self.process, (HOST - 1).wrapping_sub(node));
        self.known(kind, is_it).unwrap_or_else(|| self.dictionary.agents.intern(key, describe))
    }

    /// One that rocprofv3 or another file has described already.
    fn known(&self, kind: AgentKind, is_it: impl Fn(&Agent) -> bool) -> Option<AgentId> {
        let own = self
            .dictionary
            .agents
            .iter()
            .filter(|(_, agent)| agent.process == self.process && agent.kind == kind);
        own.filter(|(_, agent)| is_it(agent))
            .min_by_key(|(_, agent)| agent.absolute_index)
            .map(|(id, _)| id)
    }

    /// A device that the file does not describe is a GPU.
    #[inline]
    pub fn device(&mut self, device: u32) -> AgentId {
        self.by_device.get(&device).copied().unwrap_or_else(|| {
            let agent = self.describe(device, "");
            *self.by_device.entry(device).or_insert(agent)
        })
    }

    pub fn host(&mut self) -> AgentId {
        let cpu = || Agent { process: self.process, kind: AgentKind::Cpu, ..Agent::default() };
        let known = self.host.or_else(|| self.known(AgentKind::Cpu, |_| true));
        *self.host.insert(
            known.unwrap_or_else(|| self.dictionary.agents.intern((self.process, HOST), cpu)),
        )
    }
}
