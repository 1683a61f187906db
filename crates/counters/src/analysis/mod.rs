//! Computes the metrics of a selection.

mod evaluate;
mod gather;
mod inputs;
mod parts;
mod per_dispatch;
mod per_kernel;
mod plan;
mod result;
mod rows;
mod selection;

use gfxprof_base::Progress;
use gfxprof_metrics::Normalization;
use gfxprof_model::Selection;

pub use parts::{Stretch, duration_row};
pub use per_kernel::PerKernel;
pub(crate) use per_kernel::Readings;
pub(crate) use plan::Plan;
pub use result::{Analysis, InputValue, KernelStats, Mark, MetricRow, MetricValues};

use crate::{Diagnosis, Result, Workload};
use gfxprof_report::Sample;

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub selection: Selection,
    /// As `-b` takes them; none means all. The workload must have been read for at least these.
    pub blocks: Vec<String>,
    pub normalization: Normalization,
    /// For how many of the selection's top kernels to compute the metrics apart.
    pub per_kernel: usize,
    /// Whether to compute the spread between launches.
    pub spread: bool,
    /// Leaves out the metrics that have no value, and the memory chart.
    pub only_computed: bool,
    /// How many dispatches to list.
    pub listed: usize,
}

impl Request {
    /// Whether a rank must keep each kernel's totals until all ranks are in.
    pub(crate) fn keeps_kernels_apart(&self) -> bool {
        self.per_kernel > 0 || !self.selection.kernels.is_empty()
    }
}

impl Workload {
    pub fn analyze(&self, request: &Request, progress: &Progress) -> Result<Analysis> {
        let selected = self.select(&request.selection)?;
        let (kernels, groups) = self.group_by_kernel(&selected);
        let apart = request.per_kernel.min(kernels.len());
        // The other kernels go together and in file order, which reads faster.
        let is_other = |&&index: &&u32| {
            kernels.get(apart).is_some_and(|first| self.dispatch(index).kernel >= first.rank)
        };
        let others = Vec::from_iter(selected.iter().filter(is_other).copied());
        let groups = Vec::from_iter(groups[..apart].iter().chain([&others]).map(Vec::as_slice));

        let plan = self.plan(request, &|name| self.machine.fact(name))?;
        let mut per_kernel = PerKernel::new(&plan.rows);
        let evaluated = self.evaluate_groups(
            &plan.program,
            &groups,
            progress,
            |group, totals| {
                (group < apart).then(|| Readings::of(&plan.rows, totals, groups[group].len()))
            },
            |readings| Ok(readings.map_or(Ok(()), |readings| per_kernel.push(readings))?),
        )?;
        let metrics = plan.rows.values(&evaluated.totals, selected.len());

        let measures: Vec<_> = (kernels.iter())
            .map(|kernel| plan.gauges.read(&evaluated.by_kernel[&kernel.rank]))
            .collect();
        let whole_ns = self.dispatches.iter().map(|dispatch| dispatch.duration.max(0.0)).sum();
        let workload = self.info();
        let diagnosis = Diagnosis::of(&workload, &kernels, &measures, whole_ns);
        let dispatches = selected.iter().map(|&index| self.dispatch(index));
        let mut launch_time = None;
        if request.spread {
            launch_time = Sample::of(&Vec::from_iter(
                dispatches.clone().filter_map(|dispatch| dispatch.duration_ns),
            ));
        }

        let notices = self.notices_for(&selected);
        Ok(Analysis {
            workload,
            selection: request.selection.clone(),
            normalization: request.normalization,
            listed: dispatches.take(request.listed).collect(),
            launch_time,
            kernels,
            metrics,
            per_kernel: per_kernel.into(),
            diagnosis,
            notices,
            job: None,
        })
    }
}
