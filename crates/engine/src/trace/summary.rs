//! The summary of a run, made rank by rank.

use std::collections::BTreeSet;

use gfxprof_base::Progress;
use gfxprof_import::{Error, Found, Result, Run, Trace};
use gfxprof_model::{SelectError, Selection};
use gfxprof_summary::present::ListedRun;
use gfxprof_summary::{Group, JobMerger, Part, Summary};

use super::job::{Job, timeline};
use crate::Driver;
use crate::shards::Member;

#[derive(Clone, Copy, Default)]
pub struct SummaryOptions {
    /// How many of each GPU's largest gaps to keep.
    pub gaps: usize,
    /// Whether each process keeps its own tables.
    pub by_rank: bool,
}

/// Damaged ranks are left out. There is no summary unless the driver is whole.
pub fn summarize(
    run: &Run,
    selection: &Selection,
    options: SummaryOptions,
    driver: &Driver,
) -> Result<Option<Summary>> {
    let Some((summary, _)) = with_trace(run, selection, options, false, driver)? else {
        return Ok(None);
    };
    if selection.narrows_dispatches() && summary.group(Group::Kernels).is_empty() {
        let message = format!(
            "nothing is selected: no finished dispatch passes all of the filters ({selection})"
        );
        return Err(SelectError::new(message).into());
    }
    Ok(Some(summary))
}

/// The runs that a summary's input holds, if there are several.
pub fn list_runs(found: &Found, chosen: &Run) -> Vec<ListedRun> {
    let listed = |(number, run): (usize, &Run)| ListedRun {
        number,
        name: run.name.clone(),
        chosen: run.name == chosen.name,
    };
    if found.runs.len() > 1 { (1..).zip(&found.runs).map(listed).collect() } else { Vec::new() }
}

/// With `keeps_trace`, also gives the trace of what was summed up: the chosen ranks that can be read, under the selection.
pub(super) fn with_trace(
    run: &Run,
    selection: &Selection,
    options: SummaryOptions,
    keeps_trace: bool,
    driver: &Driver,
) -> Result<Option<(Summary, Option<Trace>)>> {
    let (mut trace, progress) = (timeline(run, selection), driver.progress);
    if trace.is_alone() && driver.shards.is_none() {
        trace.restrict(selection, progress)?;
        let summary =
            Summary::of_part(&trace, Part::of(&trace, options.gaps, progress)?, options.by_rank);
        return Ok(Some((summary, Some(trace))));
    }
    let mut job = Job::new(&trace, selection, driver)?;
    // Kernels keep the numbers that they have in the whole job.
    if selection.ranks.is_some() && !selection.narrows_events() {
        job.resolved = Some(job.resolve(selection, driver)?.into());
    }

    let mut merger = JobMerger::new(options.by_rank);
    merger.notices(&run.notices);
    let take = |member: &Member, part: Result<Part, String>| match part {
        Ok(part) => merger.add(member.rank, part),
        Err(error) => merger.add_damaged(member.rank, &member.path, error),
    };
    let work = |trace: &Trace, progress: &Progress| Part::of(trace, options.gaps, progress);
    job.reduce(driver, ("summary", options.gaps), work, take)?;
    if !driver.is_whole() {
        return Ok(None);
    }
    if merger.damaged().len() == job.members.len() {
        return Err(Error::NoRanks(merger.damaged()[0].error.clone()));
    }
    merger.join_shared_gpus(|ranks| {
        let members = job.members.iter().filter(|member| ranks.contains(&member.rank));
        work(&job.trace_of(members, progress)?, progress)
    })?;
    merger.notices(&job.notice);
    let damaged: BTreeSet<u32> = merger.damaged().iter().map(|damaged| damaged.rank).collect();
    let whole = job.members.iter().filter(|member| !damaged.contains(&member.rank));
    let kept = if keeps_trace { Some(job.trace_of(whole, progress)?) } else { None };
    Ok(Some((merger.finish(job.resolved.as_deref()), kept)))
}
