//! The ranks of a job, each of which is read on its own.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use gfxprof_base::{InputError, Progress};
use gfxprof_import::counters::Files;
use gfxprof_model::KernelName;

use crate::gpu::Definitions;
use crate::{OpenOptions, Result, Source, Workload};

pub struct RankInput {
    pub rank: u32,
    /// What users know it by.
    pub path: PathBuf,
    pub files: Result<Files, InputError>,
}

pub struct Job {
    pub path: PathBuf,
    /// In order, and at least one.
    pub ranks: Vec<RankInput>,
    pub options: OpenOptions,
    definitions: Arc<Definitions>,
}

impl Job {
    pub fn new(path: &Path, ranks: Vec<RankInput>, options: &OpenOptions) -> Self {
        Self { path: path.to_owned(), ranks, options: options.clone(), definitions: Arc::default() }
    }

    pub(super) fn input(&self, rank: u32) -> &RankInput {
        &self.ranks[self.ranks.partition_point(|input| input.rank < rank)]
    }

    /// `rank` must be one of the job's.
    pub fn open(&self, rank: u32) -> Result<Source> {
        let RankInput { path, files, .. } = self.input(rank);
        let mut source =
            Source::open_with(path, files.clone()?, &self.options, self.definitions.clone())?;
        source.rank = rank;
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
