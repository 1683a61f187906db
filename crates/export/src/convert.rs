//! One scan of a trace feeds every format.

use std::path::{Path, PathBuf};

use gfxprof_base::{Drafts, NoticeCode, Progress};
use gfxprof_import::{Result, Trace};
use gfxprof_model::{Agent, AgentId, AgentKind, Batch, Dictionary, Wants};

use crate::rename::Renames;
use crate::{Environment, chrome, csv, parquet, perfetto, write_rocpd};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Format {
    Csv,
    Perfetto,
    Chrome,
    Parquet,
    Rocpd,
}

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

/// What every writer is given.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub trace: &'a Trace,
    pub dictionary: &'a Dictionary,
    pub options: &'a Options,
    prefix: &'a Path,
    renames: Option<&'a Renames>,
    pub progress: &'a Progress,
}

impl Job<'_> {
    /// The prefix, an underscore and `ending`.
    pub fn path(&self, ending: &str) -> PathBuf {
        let mut path = self.prefix.as_os_str().to_owned();
        path.push(format!("_{ending}"));
        path.into()
    }

    /// An empty table gets no file, so an older file of its name would pass for part of this trace.
    fn note_leftovers(&self, endings: impl IntoIterator<Item = String>, written: &[PathBuf]) {
        for path in endings.into_iter().map(|ending| self.path(&ending)) {
            if path.exists() && !written.contains(&path) {
                let message =
                    format!("{} was already there and is no part of this output.", path.display());
                self.dictionary.notice(NoticeCode::LeftoverFile, message);
            }
        }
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

pub(crate) trait Writer: Send {
    fn write(&mut self, batch: &Batch, drafts: &mut Drafts) -> Result<()>;
    fn finish(self: Box<Self>, drafts: &mut Drafts) -> Result<()>;
}

/// Writes `trace` in each format, to files whose names start with `prefix`, and returns their paths.
///
/// Either all files appear or none does. What a format cannot hold is named in the trace's notices.
pub fn convert(
    trace: &Trace,
    formats: &[Format],
    prefix: &Path,
    options: &Options,
    progress: &Progress,
) -> Result<Vec<PathBuf>> {
    let mut formats = formats.to_vec();
    formats.sort();
    formats.dedup();
    let renames = options.kernel_rename.then(|| Renames::find(trace, progress)).transpose()?;
    let dictionary = &trace.dictionary;
    let job = Job { trace, dictionary, options, prefix, renames: renames.as_ref(), progress };
    let mut drafts = Drafts::default();

    let mut writers: Vec<Box<dyn Writer + '_>> = Vec::new();
    for format in &formats {
        match format {
            Format::Csv => writers.push(Box::new(csv::CsvSets::new(job))),
            Format::Perfetto => writers.push(Box::new(perfetto::Perfetto::new(job, &mut drafts)?)),
            Format::Chrome => writers.push(Box::new(chrome::Chrome::new(job, &mut drafts)?)),
            Format::Parquet => writers.push(Box::new(parquet::Tables::new(job))),
            Format::Rocpd => write_database(job, &mut drafts)?,
        }
    }
    if !writers.is_empty() {
        let arguments = formats.iter().any(|format| !matches!(format, Format::Csv | Format::Rocpd));
        let mut events = 0;
        job.scan(Wants { arguments, ..Wants::ALL }, |batch| {
            events += batch.len();
            writers.iter_mut().try_for_each(|writer| writer.write(batch, &mut drafts))
        })?;
        trace.note_unread(&trace.units)?;
        if events == 0 {
            let subject = if trace.is_restricted() { "The selection" } else { "The trace" };
            dictionary.notice(NoticeCode::NoEvents, format!("{subject} holds no events."));
        }
    }
    writers.into_iter().try_for_each(|writer| writer.finish(&mut drafts))?;
    let files = drafts.commit()?;
    if formats.contains(&Format::Csv) {
        job.note_leftovers(csv::file_names(), &files);
    }
    if formats.contains(&Format::Parquet) {
        parquet::remove_stale_partitions(job, &files)?;
        job.note_leftovers(parquet::TABLES.map(parquet::file_name), &files);
    }
    Ok(files)
}

/// What can follow the prefix and its underscore in the name of a file that [`convert`] writes.
pub fn file_endings() -> impl Iterator<Item = String> {
    let whole = ["db", "pftrace", "json"].map(|extension| format!("results.{extension}"));
    whole.into_iter().chain(csv::file_names()).chain(parquet::TABLES.map(parquet::file_name))
}

fn write_database(job: Job, drafts: &mut Drafts) -> Result<()> {
    if job.options.kernel_rename {
        job.dictionary.notice(
            NoticeCode::RocpdNotRenamed,
            "The rocpd database keeps the kernels' own names.",
        );
    }
    write_rocpd(job.trace, &job.path("results.db"), Environment::Blank, drafts, job.progress)
}
