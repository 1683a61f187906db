//! The JSON of `analyze`. Long lists are streamed from the analysis, not copied first.

use std::borrow::Cow;

use gfxprof_base::{Notice, map_in_order};
use gfxprof_model::Spread;
use gfxprof_report::{Finding, Record, Records, Rendered, TimeUnit};
use indexmap::IndexMap;
use serde::ser::{Error, SerializeSeq};
use serde::{Serialize, Serializer};

use super::contents::Contents;
use super::metric_json::{MetricsJson, PairingJson, pairing};
use super::{dispatches, kernels, ranks};
use crate::compare::pair_runs;
use crate::job::Straggler;
use crate::{Analysis, PassInfo, Roofline};

#[derive(Serialize)]
struct ReportJson<'a> {
    #[serde(flatten)]
    first: RunJson<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    runs: Option<Vec<RunJson<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    comparison: Option<Vec<PairingJson<'a>>>,
}

#[derive(Serialize)]
struct RunJson<'a> {
    path: Cow<'a, str>,
    arch: &'a str,
    system: IndexMap<String, String>,
    passes: &'a [PassInfo],
    selection: String,
    normalization: String,
    dispatches: usize,
    kernels: KernelsJson<'a>,
    #[serde(flatten)]
    job: Option<JobJson<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    dispatch_list: Option<Records<'a>>,
    metrics: MetricsJson<'a>,
    findings: &'a [Finding],
    roofline: &'a Roofline,
    notices: Vec<Notice>,
}

struct KernelsJson<'a>(&'a Analysis, TimeUnit);

#[derive(Serialize)]
struct KernelJson<'a> {
    #[serde(flatten)]
    kernel: Record<'a, 'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    metrics: Option<MetricsJson<'a>>,
}

#[derive(Serialize)]
struct JobJson<'a> {
    ranks: Records<'a>,
    rank_spread: &'a Option<Spread>,
    stragglers: &'a [Straggler],
    damaged_ranks: &'a [u32],
}

pub(super) fn report<'a>(
    runs: &'a [Analysis],
    contents: &Contents,
    notices: Vec<Notice>,
) -> impl Serialize + use<'a> {
    let compared = runs.len() > 1;
    let pairings =
        || pair_runs(runs).into_iter().map(|each| pairing(&each, contents.time_unit)).collect();
    ReportJson {
        first: RunJson { notices, ..run(&runs[0], contents) },
        runs: compared.then(|| runs.iter().map(|each| run(each, contents)).collect()),
        comparison: compared.then(pairings),
    }
}

fn run<'a>(analysis: &'a Analysis, contents: &Contents) -> RunJson<'a> {
    let workload = &analysis.workload;
    RunJson {
        path: workload.path.to_string_lossy(),
        arch: workload.machine.arch(),
        system: workload.machine.describe().into_iter().collect(),
        passes: &workload.passes,
        selection: analysis.selection.to_string(),
        normalization: analysis.normalization.to_string(),
        dispatches: analysis.dispatches(),
        job: analysis.job.as_ref().map(|job| JobJson {
            ranks: ranks::columns(job).json(&job.ranks),
            rank_spread: &job.rank_spread,
            stragglers: &job.stragglers,
            damaged_ranks: &job.damaged_ranks,
        }),
        kernels: KernelsJson(analysis, contents.time_unit),
        dispatch_list: contents.dispatch_list.then(|| dispatches::json(analysis)),
        metrics: MetricsJson(&analysis.metrics, contents.time_unit),
        findings: &analysis.diagnosis.findings,
        roofline: &analysis.diagnosis.roofline,
        notices: analysis.notices.clone(),
    }
}

impl Serialize for KernelsJson<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Analysis { kernels, per_kernel, .. } = self.0;
        let columns = kernels::columns(self.0);
        let mut list = serializer.serialize_seq(Some(kernels.len()))?;
        // Only a kernel with metrics is worth handing to another thread.
        let render = |index| {
            let metrics = per_kernel.get(index)?;
            Rendered::of(&KernelJson {
                kernel: columns.record(&index),
                metrics: Some(MetricsJson(&metrics, self.1)),
            })
        };
        map_in_order(0..per_kernel.count(), render, |kernel| {
            list.serialize_element(&kernel.map_err(Error::custom)?)
        })?;
        for index in per_kernel.count()..kernels.len() {
            list.serialize_element(&columns.record(&index))?;
        }
        list.end()
    }
}
