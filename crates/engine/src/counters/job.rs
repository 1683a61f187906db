//! The analysis of several ranks.

use foldhash::HashSet;
use gfxprof_counters::job::{Job, Reducer};
use gfxprof_counters::{Analysis, Error, Request, Result, Source};
use gfxprof_metrics::{Catalogue, Row, block};
use gfxprof_model::{IdSet, Selection, missing_ranks};
use serde_json::{Value, json};

use crate::Driver;

/// With more, finding out first which kernels a filter means is quicker than keeping the totals of each.
const MANY_KERNELS: usize = 64;

/// The first rank that opens. Its catalogue stands for the job's.
pub(super) fn first_readable(job: &Job) -> Result<Source> {
    let mut opened = job.ranks.iter().map(|input| job.open(input.rank));
    match opened.next().expect("a job has ranks") {
        Err(error) if job.ranks.len() > 1 => opened.find_map(Result::ok).ok_or_else(|| {
            Error::Ranks(format!("{}: no rank can be read: {error}", job.path.display()))
        }),
        first => first,
    }
}

/// `None` for a task that only had to do its share.
pub(super) fn analyze(job: &Job, request: &Request, driver: &Driver) -> Result<Option<Analysis>> {
    let selection = &request.selection;
    if let Some(ranks) = &selection.ranks {
        ranks.require_some(
            "rank",
            &IdSet::from_ids(job.ranks.iter().map(|input| input.rank.into())),
        )?;
    }
    // A task sees only its share of the ranks, and so cannot tell which kernels are meant.
    let mut wanted = None;
    if driver.shards.is_none() && !selection.kernels.is_empty() && needs_survey(job) {
        wanted = Some(survey(job, selection, driver)?);
    }
    let (reducer, key) = (Reducer::new(request, wanted), shard_key(job, request)?);
    let Some(merged) = driver.reduce_counters(job, request, &reducer, &key)? else {
        return Ok(None);
    };
    let mut analysis = job.finish(merged, request)?;
    let missing = missing_ranks(job.ranks.iter().map(|input| input.rank));
    analysis.notices.splice(..0, job.notices.iter().cloned().chain(missing));
    Ok(Some(analysis))
}

pub(super) fn only_kernels() -> Request {
    Request { blocks: vec![block::TOP_STATS.to_string()], ..Request::default() }
}

/// On unlike GPUs, the kernels also decide which GPU a rank's metrics are of.
fn needs_survey(job: &Job) -> bool {
    let first = job.read(job.ranks[0].rank, &only_kernels().blocks);
    first.is_ok_and(|first| first.kernels.len() > MANY_KERNELS || first.has_unlike_gpus())
}

/// The identities of the kernels that `selection` means. It takes a read of every rank.
fn survey(job: &Job, selection: &Selection, driver: &Driver) -> Result<HashSet<String>> {
    let request = only_kernels();
    let reducer = Reducer::new(&request, Some(HashSet::default()));
    let merged =
        Driver::new(driver.progress, None).reduce_counters(job, &request, &reducer, &())?;
    Ok(merged.expect("without shards, all ranks are read").chosen_kernels(selection)?)
}

/// All that a rank's partial result depends on besides its files. Kernels are chosen after the merge, so they are no part of it.
fn shard_key(job: &Job, request: &Request) -> Result<Value> {
    let Selection { dispatches, iterations, gpus, ranks, kernels: _, window: _ } =
        &request.selection;
    // Users' panels may change between two runs, so the formulas themselves are part of the key.
    let mut panels = Vec::new();
    if job.options.config_dir.is_some() {
        panels
            .extend(first_readable(job)?.catalogues().iter().map(|catalogue| formulas(catalogue)));
    }
    let key = json!({
        "work": "analyze",
        "blocks": request.blocks,
        "normalization": request.normalization.to_string(),
        "filters": [dispatches, iterations, gpus, ranks],
        "kernels_apart": request.keeps_kernels_apart(),
        "listed": request.listed,
        "spread": request.spread,
        "corrections": job.options.specs_correction,
        "keep_command": job.options.keep_command,
        "panels": panels,
    });
    Ok(key)
}

fn formulas(catalogue: &Catalogue) -> Value {
    let describe = |Row { block, table, position, per_channel, metric }: Row| {
        let cells = metric.cells.iter().map(|cell| (&*cell.column, cell.formula.to_string()));
        let terms =
            catalogue.terms_of(&metric).into_iter().map(|(name, term)| (name, term.to_string()));
        json!({
            "place": [block, table, position],
            "id": metric.id,
            "unit": metric.unit,
            "per_channel": per_channel,
            "cells": Vec::from_iter(cells),
            "terms": Vec::from_iter(terms),
            "peak": metric.peak.as_ref().map(ToString::to_string),
        })
    };
    catalogue.rows().map(describe).collect()
}
