//! From the merged partials to the analysis that a single workload would give.

use gfxprof_metrics::eval::Distribution;
use gfxprof_model::SelectError;
use gfxprof_report::Sample;

use super::merge::{Kernel, Merged, add};
use super::partial::fact_of_any_rank;
use super::ranks::Job;
use super::result::{JobAnalysis, RankStats};
use crate::analysis::{PerKernel, Plan, Readings};
use crate::{
    Analysis, Diagnosis, Dispatch, Error, KernelStats, Request, Result, Workload, WorkloadInfo,
};

impl Job {
    pub fn finish(&self, mut merged: Merged, request: &Request) -> Result<Analysis> {
        if merged.ranks.is_empty() {
            let chosen =
                merged.damaged.iter().find(|(rank, _)| request.selection.keeps_rank(*rank));
            let cause =
                chosen.map(|(rank, cause)| format!("; rank {rank}: {cause}")).unwrap_or_default();
            return Err(Error::Ranks(format!(
                "{}: no rank can be read{cause}",
                self.path.display()
            )));
        }
        let (ranked, names) = merged.ordered_kernels();
        let selection = &request.selection;
        let wanted = selection.choose_kernels(&names)?;
        selection.check_ids(&merged.inventory)?;
        let chosen: Vec<(usize, usize, &Kernel)> = (ranked.iter().enumerate())
            .filter(|(rank, (_, kernel))| wanted[*rank] && kernel.calls > 0)
            .map(|(rank, (place, kernel))| (rank, *place, kernel))
            .collect();
        let mut kept = vec![selection.kernels.is_empty(); ranked.len()];
        chosen.iter().for_each(|&(_, place, _)| kept[place] = true);
        let Some(main) = merged.main_kind(&kept) else {
            return Err(SelectError::new(format!("no rank has a dispatch with {selection}")).into());
        };
        let mut notices = merged.notices(main);
        let mut kind = merged.kinds.swap_remove(&main).expect("it is one of them");
        let (example, gpu) = (self.read(kind.ranks[0], &request.blocks)?, kind.gpu.1);

        let mut times = Distribution::default();
        chosen.iter().for_each(|(_, _, kernel)| times.merge(&kernel.times));
        let kernels: Vec<KernelStats> =
            chosen.iter().map(|&(rank, _, kernel)| stats(rank, kernel, times.sum())).collect();

        let plan = shared_plan(&example, gpu, request)?;
        let (mut measures, mut per_kernel) = (Vec::new(), PerKernel::new(&plan.rows));
        for (position, &(_, place, kernel)) in chosen.iter().enumerate() {
            let [gauges, totals] = kind.kernels.remove(&place).unwrap_or_default();
            measures
                .push(plan.gauges.read(&gauges.unwrap_or_else(|| plan.program.new_group_totals())));
            if position < request.per_kernel {
                let mut totals = totals.clone().unwrap_or_else(|| plan.program.new_totals(0));
                totals.seal();
                per_kernel.push(Readings::of(&plan.rows, &totals, kernel.calls))?;
            }
            add(&mut kind.totals, totals);
        }
        let mut totals = kind.totals.unwrap_or_else(|| plan.program.new_totals(0));
        totals.seal();
        let metrics = plan.rows.values(&totals, kernels.iter().map(|kernel| kernel.calls).sum());

        let rank_stats = |rank: super::merge::Rank| {
            let share = rank.shares[0];
            RankStats {
                rank: rank.rank,
                path: self.input(rank.rank).path.display().to_string(),
                host: rank.host,
                dispatches: share.calls,
                total_ns: share.total_ns,
                work_ns: share.total_ns.map(|total| total - share.communication_ns),
                in_metrics: rank.kind == main,
                straggler: false,
            }
        };
        let mut job = JobAnalysis {
            ranks: merged.ranks.into_iter().map(rank_stats).collect(),
            rank_spread: None,
            stragglers: Vec::new(),
            damaged_ranks: merged.damaged.iter().map(|(rank, _)| *rank).collect(),
        };
        notices.extend(self.find_stragglers(&mut job, &names, selection));

        let mut workload = WorkloadInfo {
            path: self.path.clone(),
            kernels: names.into(),
            dispatches: ranked.iter().map(|(_, kernel)| kernel.all.calls as usize).sum(),
            has_unlike_gpus: merged.has_unlike_gpus,
            ..example.info_with(gpu)
        };
        for (pass, launches) in workload.passes.iter_mut().zip(kind.launches) {
            pass.launches = launches;
        }
        let whole_ns = ranked.iter().map(|(_, kernel)| kernel.all.total_ns()).sum();
        Ok(Analysis {
            selection: selection.clone(),
            normalization: request.normalization,
            listed: first_dispatches(&chosen, request.listed),
            launch_time: times.mean().map(|value| Sample { value, spread: times.deviation() }),
            diagnosis: Diagnosis::of(&workload, &kernels, &measures, whole_ns),
            workload,
            kernels,
            metrics,
            per_kernel: per_kernel.into(),
            notices,
            job: Some(job),
        })
    }
}

/// The plan that the ranks ran, with the workload's measured ceilings unless those would change what is totalled.
fn shared_plan(workload: &Workload, gpu: usize, request: &Request) -> Result<Plan> {
    let machine = &workload.gpus[gpu].machine;
    let plain = workload.plan(gpu, request, &|name| fact_of_any_rank(machine, name))?;
    let measured = workload.plan(gpu, request, &|name| machine.fact(name))?;
    Ok(if measured.program == plain.program { measured } else { plain })
}

fn stats(rank: usize, kernel: &Kernel, whole_ns: Option<f64>) -> KernelStats {
    let times = &kernel.times;
    KernelStats {
        rank,
        calls: kernel.calls,
        total_ns: times.sum(),
        mean_ns: times.mean(),
        median_ns: times.median(),
        min_ns: times.min(),
        max_ns: times.max(),
        percent: times
            .sum()
            .zip(whole_ns.filter(|&whole| whole > 0.0))
            .map(|(own, whole)| 100.0 * own / whole),
    }
}

/// The job's first `most` dispatches, rank after rank.
fn first_dispatches(chosen: &[(usize, usize, &Kernel)], most: usize) -> Vec<Dispatch> {
    let mut listed = Vec::new();
    for &(kernel, _, own) in chosen {
        listed.extend(own.listed.iter().map(|dispatch| (dispatch, kernel)));
    }
    listed.sort_unstable_by_key(|(dispatch, _)| (dispatch.identity.rank, dispatch.index));
    listed.truncate(most);
    Vec::from_iter(listed.into_iter().map(|(dispatch, kernel)| Dispatch {
        identity: dispatch.identity,
        kernel,
        gpu: dispatch.gpu,
        iteration: dispatch.iteration,
        start_ns: dispatch.start,
        duration_ns: Some(f64::from_bits(dispatch.duration)).filter(|duration| !duration.is_nan()),
    }))
}
