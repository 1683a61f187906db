//! The ranks of a job, each of which is read on its own.

use std::path::PathBuf;
use std::sync::Arc;

use gfxprof_base::{Notice, Progress};
use gfxprof_import::{CounterRank, Run};
use gfxprof_model::KernelName;

use crate::gpu::Definitions;
use crate::{OpenOptions, Result, Source, Workload};

pub struct Job {
    pub path: PathBuf,
    /// In order, and at least one.
    pub ranks: Vec<CounterRank>,
    /// What discovery had to say.
    pub notices: Vec<Notice>,
    pub options: OpenOptions,
    definitions: Arc<Definitions>,
}

impl Job {
    pub fn new(run: &Run, options: &OpenOptions) -> Self {
        Self {
            path: run.path.clone(),
            ranks: run.counter_ranks(),
            notices: run.notices.clone(),
            options: OpenOptions { keep_command: run.keeps_command(), ..options.clone() },
            definitions: Arc::default(),
        }
    }

    pub(super) fn input(&self, rank: u32) -> &CounterRank {
        &self.ranks[self.ranks.partition_point(|input| input.rank < rank)]
    }

    /// `rank` must be one of the job's.
    pub fn open(&self, rank: u32) -> Result<Source> {
        let CounterRank { path, files, .. } = self.input(rank);
        let mut source =
            Source::open_with(path, files.clone()?, &self.options, self.definitions.clone())?;
        source.rank = rank;
        if self.ranks.len() == 1 {
            source.notices.clone_from(&self.notices);
        }
        Ok(source)
    }

    pub fn read(&self, rank: u32, blocks: &[String]) -> Result<Workload> {
        self.open(rank)?.read(blocks, &Progress::default())
    }

    /// As [`Self::read`], with the kernels numbered as the job's `kernels` are.
    pub fn read_numbered(
        &self,
        rank: u32,
        blocks: &[String],
        kernels: &[KernelName],
    ) -> Result<Workload> {
        let mut workload = self.read(rank, blocks)?;
        workload.number_kernels_as(kernels);
        Ok(workload)
    }
}
