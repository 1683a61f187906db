//! The whole analysis of one workload.

use gfxprof_base::Progress;
use gfxprof_metrics::block;
use gfxprof_report::{Sample, rank_findings};

use super::per_kernel::{PerKernel, Readings};
use super::{Analysis, KernelStats, Request};
use crate::{Diagnosis, Result, Workload};

impl Workload {
    pub fn analyze(&self, request: &Request, progress: &Progress) -> Result<Analysis> {
        let selected = self.select(&request.selection)?;
        let (kernels, groups) = self.group_by_kernel(&selected);
        let gpu = self.main_gpu(&selected);
        let apart = request.per_kernel.min(kernels.len());
        // The other kernels go together and in file order, which reads faster.
        let is_other = |&&index: &&u32| {
            kernels.get(apart).is_some_and(|first| self.dispatch(index).kernel >= first.rank)
        };
        let others = Vec::from_iter(selected.iter().filter(is_other).copied());
        let measured = groups[..apart].iter().chain([&others]).map(|group| self.on_gpu(gpu, group));
        let measured = Vec::from_iter(measured);

        let plan = self.plan(gpu, request, &|name| self.gpus[gpu].machine.fact(name))?;
        let mut per_kernel = PerKernel::new(&plan.rows);
        let evaluated = self.evaluate_groups(
            &plan.program,
            &Vec::from_iter(measured.iter().map(AsRef::as_ref)),
            progress,
            |group, totals| {
                (group < apart).then(|| Readings::of(&plan.rows, totals, groups[group].len()))
            },
            |readings| Ok(readings.map_or(Ok(()), |readings| per_kernel.push(readings))?),
        )?;
        let metrics = plan.rows.values(&evaluated.totals, selected.len());

        let workload = self.info_with(gpu);
        let whole_ns = self.dispatches.iter().map(|dispatch| dispatch.duration.max(0.0)).sum();
        let measures = plan.measures(&kernels, &evaluated.by_kernel);
        let mut diagnosis = Diagnosis::of(&workload, &kernels, &measures, whole_ns);
        if self.has_unlike_gpus() {
            self.diagnose_elsewhere(gpu, &kernels, &groups, whole_ns, &mut diagnosis)?;
        }

        let dispatches = selected.iter().map(|&index| self.dispatch(index));
        let mut launch_time = None;
        if request.spread {
            let durations = dispatches.clone().filter_map(|dispatch| dispatch.duration_ns);
            launch_time = Sample::of(&Vec::from_iter(durations));
        }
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
            notices: self.notices_for(&selected),
            job: None,
        })
    }

    /// A kernel that never ran on the `main` kind of GPU gets its verdict and findings from the kind that it ran on most.
    fn diagnose_elsewhere(
        &self,
        main: usize,
        kernels: &[KernelStats],
        groups: &[Vec<u32>],
        whole_ns: f64,
        diagnosis: &mut Diagnosis,
    ) -> Result<()> {
        let mut places_by_gpu = vec![Vec::new(); self.gpus.len()];
        for (place, group) in groups.iter().enumerate() {
            if self.on_gpu(main, group).is_empty() {
                places_by_gpu[self.main_gpu(group)].push(place);
            }
        }
        let only_verdicts =
            Request { blocks: vec![block::TOP_STATS.to_string()], ..Request::default() };
        for (gpu, places) in places_by_gpu.iter().enumerate() {
            if places.is_empty() {
                continue;
            }
            let mut dispatches =
                Vec::from_iter(places.iter().flat_map(|&place| &groups[place]).copied());
            dispatches.sort_unstable();
            let plan = self.plan(gpu, &only_verdicts, &|name| self.gpus[gpu].machine.fact(name))?;
            let evaluated =
                self.evaluate(&plan.program, &self.on_gpu(gpu, &dispatches), &Progress::default())?;
            let kernels = Vec::from_iter(places.iter().map(|&place| kernels[place].clone()));
            let measures = plan.measures(&kernels, &evaluated.by_kernel);
            let own = Diagnosis::of(&self.info_with(gpu), &kernels, &measures, whole_ns);
            for (&place, verdict) in places.iter().zip(own.verdicts) {
                diagnosis.verdicts[place] = verdict;
            }
            diagnosis.findings.extend(own.findings);
        }
        rank_findings(&mut diagnosis.findings);
        Ok(())
    }
}
