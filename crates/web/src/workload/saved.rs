//! What a saved page carries: every tab for the command line's selection, and for some parts of it.

use std::collections::BTreeSet;

use gfxprof_counters::{WorkloadInfo, duration_row};
use gfxprof_model::{IdSet, KernelPattern, Selection};
use serde::Serialize;
use serde_json::json;

use super::about;
use super::overview::LISTED_KERNELS;
use super::pages::{WorkloadPages, parameters};
use super::scope::CachedScope;
use super::start::{Listed, PART_ROWS};
use crate::{Api, ApiError, Parameters, Saved, answer_all, json, request};

const TOP_KERNELS: usize = 10;
/// For each of these, all ranks are read again.
const TOP_KERNELS_OF_A_JOB: usize = 3;
/// The inputs of every metric take about half a megabyte for a selection, and two passes over it for each metric.
const EXPLAINED_SELECTIONS: usize = 3;
const MOST_EXPLAINED_DISPATCHES: usize = 5000;
/// Raw counters can be thousands of rows; more than this stay out.
const MOST_ROWS: usize = 200;

pub(super) fn answers(pages: &WorkloadPages) -> Result<Saved, ApiError> {
    let (mut saved, mut runs) = (Saved::new(), about::runs(pages));
    let answer = |requests| answer_all(requests, |route, query| pages.answer(route, query));
    for (run, (explorer, filters)) in pages.runs.iter().enumerate() {
        let whole = pages.scope(run, filters)?;
        let parts =
            if run == pages.shown() { SavedParts::of(&whole)? } else { SavedParts::default() };
        runs[run]["saved_parts"] = json!(parts);
        let selected = &whole.overview()?.analysis.kernels;
        for (position, part) in parts.filters(filters).iter().enumerate() {
            let scope = pages.scope(run, part)?;
            let has_unlike_gpus = explorer.workload.has_unlike_gpus;
            if position == 0 || part.ranks != filters.ranks || has_unlike_gpus {
                let blocks: Vec<Listed> = blocks(pages, &scope.workload).collect();
                let about = about::naming(
                    &scope.workload,
                    &blocks,
                    selected.iter().map(|kernel| kernel.rank),
                );
                let of = if has_unlike_gpus {
                    part.clone()
                } else {
                    Selection::of_ranks(part.ranks.clone())
                };
                saved.push((request("about", &parameters(run, &of), &[]), json(&about)?));
            }
            let mut requests = requests(pages, run, &scope, position)?;
            if has_unlike_gpus {
                requests.extend(definitions(pages, &scope.workload, &parameters(run, part)));
            }
            let is_job = explorer.ranks().is_some();
            requests.extend(is_job.then(|| request("ranks", &parameters(run, part), &[])));
            saved.extend(answer(requests)?);
        }
        if !explorer.workload.has_unlike_gpus {
            let of = parameters(run, &Selection::default());
            saved.extend(answer(definitions(pages, &explorer.workload, &of))?);
        }
    }
    saved.push(("runs".into(), json(&runs)?));
    Ok(saved)
}

/// The parts of a selection that the page also holds on their own.
#[derive(Default, Serialize)]
struct SavedParts {
    kernels: Vec<usize>,
    /// A job's slowest straggler.
    rank: Option<u32>,
}

impl SavedParts {
    fn of(whole: &CachedScope) -> Result<Self, ApiError> {
        let overview = whole.overview()?;
        let job = overview.analysis.job.as_ref();
        let most = if job.is_some() { TOP_KERNELS_OF_A_JOB } else { TOP_KERNELS };
        let kernels =
            overview.analysis.kernels.iter().take(most).map(|kernel| kernel.rank).collect();
        Ok(Self { kernels, rank: job.and_then(|job| Some(job.stragglers.first()?.rank)) })
    }

    /// Those of the whole come first.
    fn filters(&self, whole: &Selection) -> Vec<Selection> {
        let only = |id: u64| IdSet::from_ids([id]);
        let kernels = self.kernels.iter().map(|&kernel| {
            let mut part = whole.clone();
            part.kernels = vec![KernelPattern::Ranks(only(kernel as u64))];
            part
        });
        let rank =
            self.rank.map(|rank| Selection { ranks: Some(only(rank.into())), ..whole.clone() });
        let parts = kernels
            .chain(rank)
            .filter(|part| crate::filters::parameters(part) != crate::filters::parameters(whole));
        [whole.clone()].into_iter().chain(parts).collect()
    }
}

/// `position` is 0 for the command line's selection, then counts its parts.
fn requests(
    pages: &WorkloadPages,
    run: usize,
    scope: &CachedScope,
    position: usize,
) -> Result<Vec<String>, ApiError> {
    let filters = parameters(run, &scope.selection);
    let normalized = [filters.clone(), pages.start.unit()].concat();
    let compared = [normalized.clone(), pages.baseline()].concat();
    let plotted = [filters.clone(), pages.start.levels()].concat();
    let mut requests = vec![
        request("selection", &filters, &[]),
        request("overview", &filters, &[]),
        request("roofline", &plotted, &[]),
        request("channels", &normalized, &[]),
    ];
    let overview = scope.overview()?;
    let has_more = overview.analysis.kernels.len() > LISTED_KERNELS;
    requests.extend(has_more.then(|| request("kernels", &filters, &[])));
    let mut types = overview.data_types();
    types.extend(pages.start.roofline.data_type.map(|data_type| data_type.label()));
    requests.extend(types.iter().map(|label| request("roofline", &plotted, &[("type", label)])));

    let is_whole = scope.selection.with_ranks(None) == pages.runs[run].1.with_ranks(None);
    let is_baseline = filters == parameters(0, &pages.runs[0].1);
    let compares_all = is_whole && !is_baseline;
    for (index, block) in blocks(pages, &scope.workload).enumerate() {
        let number = ("block", block.selector.as_str());
        if block.is_in_parts() {
            let part = |part: usize| {
                request("metrics", &normalized, &[number, ("part", &part.to_string())])
            };
            requests.extend((0..block.rows().div_ceil(PART_ROWS)).map(part));
        } else {
            requests.push(request("metrics", &normalized, &[number]));
        }
        if index == 0 || compares_all && block.tables.iter().all(|(_, table)| !table.per_channel) {
            requests.push(request("comparison", &compared, &[number]));
        }
    }
    if scope.single().is_none() {
        return Ok(requests);
    }
    requests.push(request("series", &normalized, &[("metric", &duration_row().metric.id)]));
    if position < EXPLAINED_SELECTIONS && scope.dispatches <= MOST_EXPLAINED_DISPATCHES {
        let explain = |id: &String| request("explain", &normalized, &[("metric", id)]);
        requests.extend(metric_ids(pages, &scope.workload).iter().map(explain));
    }
    Ok(requests)
}

fn blocks(pages: &WorkloadPages, workload: &WorkloadInfo) -> impl Iterator<Item = Listed> {
    let listed = pages.start.listed(&workload.catalogue).into_iter();
    listed.filter(|block| !block.is_in_parts() || block.rows() <= MOST_ROWS)
}

fn metric_ids(pages: &WorkloadPages, workload: &WorkloadInfo) -> BTreeSet<String> {
    let tables = blocks(pages, workload).flat_map(|block| block.tables);
    let metrics = tables.flat_map(|(_, table)| table.metrics).chain([duration_row().metric]);
    metrics.map(|metric| metric.id.clone()).collect()
}

fn definitions(pages: &WorkloadPages, workload: &WorkloadInfo, of: &Parameters) -> Vec<String> {
    let define = |id: &String| request("definition", of, &[("metric", id)]);
    metric_ids(pages, workload).iter().map(define).collect()
}
