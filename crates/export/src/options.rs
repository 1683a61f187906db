//! What users can choose about a conversion.

use gfxprof_model::{Agent, AgentKind};

/// Which of its numbers an agent goes by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AgentIndex {
    Absolute,
    #[default]
    Relative,
    TypeRelative,
}

impl AgentIndex {
    pub(crate) fn number(self, agent: &Agent) -> u64 {
        match self {
            Self::Absolute => agent.absolute_index,
            Self::Relative => agent.number,
            Self::TypeRelative => agent.type_index,
        }
    }

    /// As rocprofv3 spells it: `Agent 4` or `GPU 0`.
    pub(crate) fn label(self, agent: &Agent) -> String {
        let kind = if self == Self::TypeRelative { kind_label(agent.kind) } else { "Agent" };
        format!("{kind} {}", self.number(agent))
    }
}

pub(crate) fn kind_label(kind: AgentKind) -> &'static str {
    match kind {
        AgentKind::Gpu => "GPU",
        AgentKind::Cpu => "CPU",
        AgentKind::Other => "UNK",
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Names each kernel after the innermost marker around its launch.
    pub kernel_rename: bool,
    pub agent_index: AgentIndex,
    /// Timelines get a track for each hardware queue, even where streams are known.
    pub group_by_queue: bool,
}
