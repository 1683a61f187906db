//! A job: a folder with a workload for each rank. Each rank is reduced on its own, and the partials merge.

mod contrast;
mod finish;
mod merge;
mod partial;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use gfxprof_base::{InputError, Notice, Progress};
use gfxprof_metrics::block;
use gfxprof_model::{IdSet, KernelName, Spread, symbol_stem};
use gfxprof_ranks::{Member, Outcome, Shards};
use serde::Serialize;

pub use contrast::{KernelContrast, MetricContrast, Straggler};

use crate::source::Definitions;
use crate::{Analysis, Error, OpenOptions, Request, Result, Source, Workload};
use gfxprof_import::counters::{Files, find_ranks};
use merge::Merged;
use partial::Reducer;

/// With more, finding out first which kernels a filter means is quicker than keeping the totals of each.
const MANY_KERNELS: usize = 64;

pub struct Job {
    pub path: PathBuf,
    /// By rank.
    members: Vec<Member>,
    /// For each member.
    files: Vec<Result<Files, InputError>>,
    options: OpenOptions,
    definitions: Arc<Definitions>,
}

/// What an analysis of a job adds to that of a workload.
#[derive(Clone, Debug, Serialize)]
pub struct JobAnalysis {
    pub ranks: Vec<RankStats>,
    /// Of `work_ns`.
    pub rank_spread: Option<Spread>,
    /// The slowest first.
    pub stragglers: Vec<Straggler>,
    pub damaged_ranks: Vec<u32>,
}

/// One rank's share of the selection.
#[derive(Clone, Debug, Serialize)]
pub struct RankStats {
    pub rank: u32,
    pub path: String,
    pub host: Option<String>,
    pub dispatches: usize,
    /// The sum of its kernels' durations.
    pub total_ns: Option<f64>,
    /// The same without collectives, in which the quick ranks wait for the slow.
    pub work_ns: Option<f64>,
    /// False for a rank whose GPU or counters are not those of most ranks.
    pub in_metrics: bool,
    pub straggler: bool,
}

impl Job {
    /// `None` if `path` is not a folder of ranks.
    pub fn find(path: &Path, options: &OpenOptions) -> Option<Self> {
        let ranks = find_ranks(path)?.into_iter().map(|found| {
            let paths = found.files.as_ref().map(Files::paths).unwrap_or_default();
            (Member { rank: found.rank, path: found.path, files: paths }, found.files)
        });
        let (members, files) = ranks.unzip();
        Some(Self {
            path: path.to_owned(),
            members,
            files,
            options: options.clone(),
            definitions: Arc::default(),
        })
    }

    fn place(&self, rank: u32) -> usize {
        self.members.partition_point(|member| member.rank < rank)
    }

    fn missing(&self) -> Option<Notice> {
        gfxprof_ranks::missing(&self.members)
    }

    fn open(&self, rank: u32, resident: bool) -> Result<Source> {
        let place = self.place(rank);
        let (path, files) = (&self.members[place].path, self.files[place].clone()?);
        let options = OpenOptions { resident, ..self.options.clone() };
        Source::open_with(path, files, &options, self.definitions.clone())
    }

    /// The first rank that opens. Its catalogue stands for the job's.
    pub fn sample(&self) -> Result<Source> {
        let mut opened = self.members.iter().map(|member| self.open(member.rank, false));
        opened.next().expect("a job has ranks").or_else(|error| {
            let refuse =
                || Error::Ranks(format!("{}: no rank can be read: {error}", self.path.display()));
            opened.find_map(Result::ok).ok_or_else(refuse)
        })
    }

    fn read_rank(&self, rank: u32, blocks: &[String]) -> Result<Workload> {
        self.open(rank, false)?.read(blocks, &Progress::default())
    }

    /// One rank of a [`JobAnalysis`], with its kernels numbered as the job's `kernels` are.
    pub fn rank(
        &self,
        rank: u32,
        kernels: &[KernelName],
        blocks: &[String],
        resident: bool,
        progress: &Progress,
    ) -> Result<Workload> {
        let mut workload = self.open(rank, resident)?.read(blocks, progress)?;
        workload.number_kernels_as(kernels);
        Ok(workload)
    }

    /// A task that only did its share of `shards` gets no analysis.
    pub fn analyze(
        &self,
        request: &Request,
        shards: Option<&Shards>,
        progress: &Progress,
    ) -> Result<(Outcome, Option<Analysis>)> {
        if let Some(ranks) = &request.selection.ranks {
            ranks.require_some(
                "rank",
                &IdSet::from_ids(self.members.iter().map(|member| member.rank.into())),
            )?;
        }
        let Request { selection, blocks, normalization, spread, .. } = request;
        let filters =
            (&selection.dispatches, &selection.iterations, &selection.gpus, &selection.ranks);
        let shape = (request.keeps_kernels_apart(), request.listed, spread);
        // Users' panels may change between two runs, so the formulas themselves are part of the key.
        let panels = self.options.config_dir.as_ref().map(|_| self.sample()).transpose()?;
        let panels = panels.map(|source| source.catalogue.blocks);
        let corrections = &self.options.specs_correction;
        let key =
            format!("analyze {:?}", (blocks, normalization, filters, shape, corrections, panels));

        // A task sees only its share of the ranks, and so cannot tell which kernels are meant.
        let surveys = shards.is_none() && !selection.kernels.is_empty() && self.has_many_kernels();
        let wanted = surveys.then(|| self.survey(request, progress)).transpose()?;
        let (outcome, merged) =
            self.reduce(&Reducer::new(request, wanted), &key, shards, progress)?;
        let whole = outcome.is_whole().then(|| self.finish(merged, request)).transpose()?;
        Ok((outcome, whole))
    }

    fn reduce(
        &self,
        reducer: &Reducer,
        key: &str,
        shards: Option<&Shards>,
        progress: &Progress,
    ) -> Result<(Outcome, Merged)> {
        let (request, mut merged) = (reducer.request, Merged::default());
        let work = |member: &Member| {
            let read = self.read_rank(member.rank, &request.blocks);
            let reduced = read.and_then(|workload| {
                reducer.reduce(&workload, request.selection.keeps_rank(member.rank))
            });
            reduced.map_err(|error| error.to_string())
        };
        let take = |member: &Member, partial| merged.take(member.rank, partial, request);
        let outcome = gfxprof_ranks::reduce(&self.members, key, shards, progress, work, take)?;
        Ok((outcome, merged))
    }

    fn has_many_kernels(&self) -> bool {
        let first = self.read_rank(self.members[0].rank, &[block::TOP_STATS.to_string()]);
        first.is_ok_and(|first| first.kernels.len() > MANY_KERNELS)
    }

    /// The names, without `.kd`, of the kernels that the request means. It takes a read of every rank.
    fn survey(&self, request: &Request, progress: &Progress) -> Result<HashSet<String>> {
        let only_counting =
            Request { blocks: vec![block::TOP_STATS.to_string()], ..Request::default() };

        let reducer = Reducer::new(&only_counting, Some(HashSet::default()));
        let (_, names) = self.reduce(&reducer, "", None, progress)?.1.ranked_kernels();
        let wanted = request.selection.choose_kernels(&names)?;
        let names = names.iter().zip(wanted).filter(|(_, wanted)| *wanted);
        Ok(names.map(|(name, _)| symbol_stem(&name.recorded).to_owned()).collect())
    }
}
