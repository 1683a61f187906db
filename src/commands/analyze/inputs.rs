//! What the `-p` paths name, read once each and analysed under their filters.

use std::path::{Path, PathBuf};
use std::slice;

use anyhow::{Context, Result};
use gfxprof_counters::job::Job;
use gfxprof_counters::{Analysis, Request, Source, Workload};
use gfxprof_metrics::{Catalogue, block};

use super::AnalyzeArgs;
use crate::commands::view::analyze_job;
use crate::console;

/// What one `-p` names, and the `-b` selectors that it is read for.
pub struct Loaded {
    pub input: Input,
    pub blocks: Vec<String>,
}

pub enum Input {
    Workload(Box<Workload>),
    /// Its ranks are read as they are analysed.
    Job(Box<Job>, Catalogue),
}

/// A path whose files have been found.
pub struct Opened {
    pub source: Source,
    job: Option<Job>,
}

impl Opened {
    pub fn has(&self, selector: &String) -> bool {
        self.source.catalogue.choose(slice::from_ref(selector)).is_ok()
    }
}

impl Loaded {
    pub fn catalogue(&self) -> &Catalogue {
        match &self.input {
            Input::Workload(workload) => &workload.catalogue,
            Input::Job(_, catalogue) => catalogue,
        }
    }

    pub fn job(&self) -> Option<&Job> {
        if let Input::Job(job, _) = &self.input { Some(job) } else { None }
    }
}

/// Each folder once, and for each path the index of its folder.
pub fn distinct(paths: &[PathBuf]) -> (Vec<&PathBuf>, Vec<usize>) {
    let mut distinct: Vec<&PathBuf> = Vec::new();
    let real = |path: &PathBuf| path.canonicalize().unwrap_or_else(|_| path.clone());
    let places = paths.iter().map(|path| {
        distinct.iter().position(|known| real(known) == real(path)).unwrap_or_else(|| {
            distinct.push(path);
            distinct.len() - 1
        })
    });
    let places = places.collect();
    (distinct, places)
}

pub fn read(opened: Vec<Opened>, blocks: &[String]) -> Result<Vec<Loaded>> {
    let anywhere =
        Vec::from_iter(blocks.iter().map(|block| opened.iter().any(|one| one.has(block))));
    let read = |opened: Opened| {
        // A metric that only the other architecture has is absent on this side, not an error.
        let own = |(selector, &anywhere): (&String, _)| match anywhere && !opened.has(selector) {
            true => block::TOP_STATS.to_string(),
            false => selector.clone(),
        };
        let blocks: Vec<String> = blocks.iter().zip(&anywhere).map(own).collect();
        let Opened { source, job } = opened;
        source.catalogue.choose(&blocks)?;
        let input = match job {
            Some(job) => Input::Job(job.into(), source.catalogue),
            None => Input::Workload(
                console::with_progress(|progress| source.read(&blocks, progress))?.into(),
            ),
        };
        Ok(Loaded { input, blocks })
    };
    opened.into_iter().map(read).collect()
}

impl AnalyzeArgs {
    pub(super) fn open(&self, path: &Path) -> Result<Opened> {
        let job = self.workload.job(path);
        let source =
            job.as_ref().map_or_else(|| self.workload.open(path), |job| Ok(job.sample()?))?;
        Ok(Opened { source, job })
    }

    pub(super) fn open_all(&self, paths: &[&PathBuf]) -> Result<Vec<Opened>> {
        let opened = paths.iter().map(|path| self.open(path)).collect::<Result<Vec<_>>>()?;
        self.ranks.require_ranks(opened.iter().any(|one| one.job.is_some()))?;
        Ok(opened)
    }

    /// `None` for a task that only had to do its share of a job.
    pub(super) fn analyze(&self, input: &Input, request: Request) -> Result<Option<Analysis>> {
        match input {
            Input::Job(job, _) => analyze_job(job, &request, &self.ranks),
            Input::Workload(workload) => {
                let analysis =
                    console::with_progress(|progress| workload.analyze(&request, progress));
                let analysis = match self.paths.len() {
                    1 => analysis?,
                    _ => analysis.with_context(|| workload.path.display().to_string())?,
                };
                Ok(Some(analysis))
            }
        }
    }
}
