//! What every format's writer is given, and what it must do.

use std::path::{Path, PathBuf};

use gfxprof_base::{Drafts, NoticeCode, Progress};
use gfxprof_import::{Result, Trace};
use gfxprof_model::{AgentId, Batch, Dictionary, ProcessId, Wants};

use crate::options::Options;
use crate::rename::Renames;

/// One conversion.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub trace: &'a Trace,
    pub dictionary: &'a Dictionary,
    pub options: &'a Options,
    pub prefix: &'a Path,
    pub renames: Option<&'a Renames>,
    pub progress: &'a Progress,
}

impl Context<'_> {
    /// The prefix, an underscore and `ending`.
    pub fn path(&self, ending: &str) -> PathBuf {
        let mut path = self.prefix.as_os_str().to_owned();
        path.push(format!("_{ending}"));
        path.into()
    }

    /// An empty table gets no file, so an older file of its name would pass for part of this trace.
    pub fn note_leftovers(&self, endings: impl IntoIterator<Item = String>, written: &[PathBuf]) {
        for path in endings.into_iter().map(|ending| self.path(&ending)) {
            if path.exists() && !written.contains(&path) {
                let message =
                    format!("{} was already there and is no part of this output.", path.display());
                self.dictionary.notice(NoticeCode::LeftoverFile, message);
            }
        }
    }

    /// The rank to state for a process, if it has one.
    pub fn rank(&self, process: ProcessId) -> Option<u32> {
        let process = &self.dictionary.processes[process];
        process.rank.or(self.trace.rank_of_unit(process.unit))
    }

    pub fn is_filtered(&self, process: ProcessId) -> bool {
        may_omit_kernels(self.trace, process)
    }

    pub fn agent_number(&self, agent: Option<AgentId>) -> Option<u64> {
        agent.map(|agent| self.options.agent_index.number(&self.dictionary.agents[agent]))
    }

    pub fn scan(
        &self,
        wants: Wants,
        consume: impl FnMut(&Batch) -> Result<()> + Send,
    ) -> Result<()> {
        match self.renames {
            Some(renames) => renames.scan(self.trace, wants, self.progress, consume),
            None => self.trace.scan(wants, self.progress, consume),
        }
    }
}

/// Whether an output may have calls without their kernels. It says so, or those would be taken for lost.
pub(crate) fn may_omit_kernels(trace: &Trace, process: ProcessId) -> bool {
    trace.dictionary.processes[process].may_omit_kernels
        || trace.resolved().is_some_and(|resolved| resolved.hides_kernels())
}

pub(crate) trait Writer: Send {
    fn write(&mut self, batch: &Batch, drafts: &mut Drafts) -> Result<()>;
    fn finish(self: Box<Self>, drafts: &mut Drafts) -> Result<()>;
}
