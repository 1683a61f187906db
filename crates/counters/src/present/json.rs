//! The JSON of `analyze`. Long lists are streamed from the analysis, not copied first.

use std::borrow::Cow;

use gfxprof_base::{Notice, map_in_order};
use gfxprof_report::{Finding, JsonNumber, Rendered};
use indexmap::IndexMap;
use serde::ser::{Error, SerializeSeq};
use serde::{Serialize, Serializer};

use super::{AnalysisReport, Contents, TimeUnit, comparison, values};
use crate::compare::Pairing;
use crate::job::JobAnalysis;
use crate::{Analysis, Limiter, Mark, MetricValues, PassInfo, Roofline, Utilization};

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
    job: Option<&'a JobAnalysis>,
    #[serde(skip_serializing_if = "Option::is_none")]
    dispatch_list: Option<DispatchesJson<'a>>,
    metrics: MetricsJson<'a>,
    findings: &'a [Finding],
    roofline: &'a Roofline,
    notices: Vec<Notice>,
}

struct KernelsJson<'a>(&'a Analysis, TimeUnit);

#[derive(Serialize)]
struct KernelJson<'a> {
    rank: usize,
    name: &'a str,
    short_name: &'a str,
    recorded_name: &'a str,
    calls: usize,
    total_ns: Option<JsonNumber>,
    mean_ns: Option<JsonNumber>,
    median_ns: Option<JsonNumber>,
    min_ns: Option<JsonNumber>,
    max_ns: Option<JsonNumber>,
    percent: Option<f64>,
    limiter: Limiter,
    limiter_reason: String,
    compute_percent: Option<f64>,
    memory_percent: Option<f64>,
    lds_percent: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    metrics: Option<MetricsJson<'a>>,
}

struct DispatchesJson<'a>(&'a Analysis);

#[derive(Serialize)]
struct DispatchJson {
    #[serde(skip_serializing_if = "Option::is_none")]
    job_rank: Option<u32>,
    id: u64,
    /// The kernel's rank.
    kernel: usize,
    iteration: u32,
    gpu: u64,
    duration_ns: Option<JsonNumber>,
}

pub(super) struct MetricsJson<'a>(pub &'a [MetricValues], pub TimeUnit);

#[derive(Serialize)]
pub(super) struct MetricJson<'a> {
    id: &'a str,
    table: &'a str,
    row: u32,
    name: &'a str,
    unit: &'a str,
    values: ValuesJson<'a>,
    missing: Option<String>,
    marks: Vec<&'static str>,
    raw: Option<JsonNumber>,
    covered: usize,
    passes: &'a [usize],
}

struct ValuesJson<'a>(&'a MetricValues, TimeUnit);

#[derive(Serialize)]
pub(super) struct PairingJson<'a> {
    id: &'a str,
    table: &'a str,
    name: &'a str,
    unit: &'a str,
    column: &'a str,
    runs: Vec<SideJson>,
}

#[derive(Serialize)]
struct SideJson {
    value: Option<JsonNumber>,
    spread: Option<JsonNumber>,
    difference: Option<JsonNumber>,
    percent: Option<f64>,
    exceeds_spread: Option<bool>,
    missing: Option<String>,
}

pub(super) fn report<'a>(report: &'a AnalysisReport) -> impl Serialize + 'a {
    let AnalysisReport { runs, contents } = report;
    let compared = runs.len() > 1;
    let pairings = || {
        comparison::pair_runs(runs)
            .into_iter()
            .map(|each| pairing(&each, contents.time_unit))
            .collect()
    };
    ReportJson {
        first: RunJson { notices: report.notices(), ..run(&runs[0], contents) },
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
        job: analysis.job.as_ref(),
        kernels: KernelsJson(analysis, contents.time_unit),
        dispatch_list: contents.dispatch_list.then_some(DispatchesJson(analysis)),
        metrics: MetricsJson(&analysis.metrics, contents.time_unit),
        findings: &analysis.diagnosis.findings,
        roofline: &analysis.diagnosis.roofline,
        notices: analysis.notices.clone(),
    }
}

pub(super) fn pairing<'a>(pairing: &Pairing<'a>, time: TimeUnit) -> PairingJson<'a> {
    let &Pairing { row, column, .. } = pairing;
    let number = |value| JsonNumber(row.value_in(time, column, value));
    let sides = pairing.sides.iter().enumerate().map(|(run, side)| {
        let (sample, difference) =
            (pairing.sample(run), pairing.difference(run).filter(|_| run > 0));
        SideJson {
            value: sample.map(|sample| number(sample.value)),
            spread: sample.and_then(|sample| sample.spread).map(number),
            difference: difference.map(|difference| number(difference.amount)),
            percent: difference.and_then(|difference| difference.percent),
            exceeds_spread: difference.and_then(|difference| difference.exceeds_spread),
            missing: match side {
                Some(metric) => {
                    metric.main().as_ref().err().map(|reason| values::missing(reason, row))
                }
                None => Some(values::ONE_SIDED.into()),
            },
        }
    });
    PairingJson {
        id: &row.id,
        table: &row.table_number,
        name: &row.name,
        unit: row.unit_in(time),
        column,
        runs: sides.collect(),
    }
}

pub(super) fn metric(metric: &MetricValues, time: TimeUnit) -> MetricJson<'_> {
    let row = &metric.row;
    let reason = metric.values.iter().find_map(|(_, value)| value.as_ref().err());
    let raw = metric
        .marks
        .iter()
        .find_map(|mark| if let Mark::Clamped { raw } = mark { *raw } else { None });
    MetricJson {
        id: &row.id,
        table: &row.table_number,
        row: row.position,
        name: &row.name,
        unit: row.unit_in(time),
        values: ValuesJson(metric, time),
        missing: reason.map(|reason| values::missing(reason, row)),
        marks: metric.marks.iter().map(values::mark_code).collect(),
        raw: raw.map(|raw| JsonNumber(row.value_in(time, &metric.values[0].0, raw))),
        covered: metric.covered,
        passes: &row.passes,
    }
}

impl<'a> KernelsJson<'a> {
    fn kernel(&self, index: usize, metrics: Option<&'a [MetricValues]>) -> KernelJson<'a> {
        let &Self(analysis, time) = self;
        let (kernel, verdict) = (&analysis.kernels[index], &analysis.diagnosis.verdicts[index]);
        let name = &analysis.workload.kernels[kernel.rank];
        let percent =
            |busiest: &Result<Utilization, _>| busiest.as_ref().ok().map(|busiest| busiest.percent);
        KernelJson {
            rank: kernel.rank,
            name: &name.full,
            short_name: &name.short,
            recorded_name: &name.recorded,
            calls: kernel.calls,
            total_ns: kernel.total_ns.map(JsonNumber),
            mean_ns: kernel.mean_ns.map(JsonNumber),
            median_ns: kernel.median_ns.map(JsonNumber),
            min_ns: kernel.min_ns.map(JsonNumber),
            max_ns: kernel.max_ns.map(JsonNumber),
            percent: kernel.percent,
            limiter: verdict.limiter,
            limiter_reason: verdict.reason(),
            compute_percent: percent(&verdict.compute),
            memory_percent: percent(&verdict.memory),
            lds_percent: percent(&verdict.lds),
            metrics: metrics.map(|metrics| MetricsJson(metrics, time)),
        }
    }
}

impl Serialize for KernelsJson<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Analysis { kernels, per_kernel, .. } = self.0;
        let mut list = serializer.serialize_seq(Some(kernels.len()))?;
        // Only a kernel with metrics is worth handing to another thread.
        let render = |index| Rendered::of(&self.kernel(index, Some(&per_kernel.get(index)?)));
        map_in_order(0..per_kernel.count(), render, |kernel| {
            list.serialize_element(&kernel.map_err(Error::custom)?)
        })?;
        for index in per_kernel.count()..kernels.len() {
            list.serialize_element(&self.kernel(index, None))?;
        }
        list.end()
    }
}

impl Serialize for MetricsJson<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(|each| metric(each, self.1)))
    }
}

impl Serialize for ValuesJson<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(metric, time) = self;
        serializer.collect_map(metric.values.iter().map(|(column, value)| {
            (
                column,
                value
                    .as_ref()
                    .ok()
                    .map(|&value| JsonNumber(metric.row.value_in(*time, column, value))),
            )
        }))
    }
}

impl Serialize for DispatchesJson<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.listed.iter().map(|dispatch| DispatchJson {
            job_rank: self.0.job.is_some().then_some(dispatch.identity.rank),
            id: dispatch.identity.id,
            kernel: dispatch.kernel,
            iteration: dispatch.iteration,
            gpu: dispatch.gpu,
            duration_ns: dispatch.duration_ns.map(JsonNumber),
        }))
    }
}
