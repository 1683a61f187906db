//! Applies the filters, and sums up the kernels that pass them.

use foldhash::HashSet;
use gfxprof_base::{Notice, NoticeCode};
use gfxprof_import::counters::{bad_cells_notice, median};
use gfxprof_model::{Candidate, IdSet, Inventory, SelectError, Selection};

use super::KernelStats;
use crate::{Dispatch, Workload};

impl Workload {
    /// The dispatches that pass every filter, as indexes in launch order. Finding none is an error that says what exists.
    pub fn select(&self, selection: &Selection) -> Result<Vec<u32>, SelectError> {
        let kernels = selection.choose_kernels(&self.kernels)?;
        selection.check_ids(&self.inventory_for(selection))?;
        let selected = self.filter(selection, &kernels);
        if selected.is_empty() {
            return Err(self.why_empty(selection, &kernels));
        }
        Ok(selected)
    }

    /// As [`Self::select`] for one rank of a job, which need not have every id that the job has.
    pub fn select_as_rank(&self, selection: &Selection) -> Result<Vec<u32>, SelectError> {
        Ok(self.filter(selection, &selection.choose_kernels(&self.kernels)?))
    }

    /// `kernels` says which are chosen.
    pub(crate) fn filter(&self, selection: &Selection, kernels: &[bool]) -> Vec<u32> {
        let is_kept = |&index: &u32| {
            let Dispatch { identity, kernel, gpu, iteration, .. } = self.dispatch(index);
            selection.keeps(Candidate {
                kernel_is_chosen: kernels[kernel],
                id: identity.id,
                iteration: iteration.into(),
                gpu,
            })
        };
        (0..self.dispatches.len() as u32).filter(is_kept).collect()
    }

    /// All ids that filters can choose from.
    pub fn inventory(&self) -> Inventory {
        let all = || (0..self.dispatches.len() as u32).map(|index| self.dispatch(index));
        Inventory {
            dispatches: IdSet::from_ids(all().map(|dispatch| dispatch.identity.id)),
            gpus: IdSet::from_ids(HashSet::from_iter(all().map(|dispatch| dispatch.gpu))),
            most_launches: all().map(|dispatch| dispatch.iteration.into()).max().unwrap_or(0),
        }
    }

    /// Empty unless `selection` has ids to check.
    pub(crate) fn inventory_for(&self, selection: &Selection) -> Inventory {
        let Selection { dispatches, iterations, gpus, .. } = selection;
        if [dispatches, iterations, gpus].iter().all(|ids| ids.is_none()) {
            return Inventory::default();
        }
        self.inventory()
    }

    /// Applies the filters one after another, and names the one that leaves nothing.
    fn why_empty(&self, selection: &Selection, kernels: &[bool]) -> SelectError {
        let mut left = Vec::from_iter(
            self.filter(&Selection::default(), kernels)
                .into_iter()
                .map(|index| self.dispatch(index)),
        );
        let numbers: [fn(&Dispatch) -> u64; 3] =
            [|it| it.gpu, |it| it.identity.id, |it| it.iteration.into()];
        let filters = [
            ("GPU", &selection.gpus),
            ("dispatch", &selection.dispatches),
            ("iteration", &selection.iterations),
        ];
        for ((noun, wanted), number) in filters.into_iter().zip(numbers) {
            let Some(wanted) = wanted else { continue };
            let ids = IdSet::from_ids(left.iter().map(number));
            if !left.is_empty() && !left.iter().any(|dispatch| wanted.contains(number(dispatch))) {
                return SelectError::new(format!(
                    "nothing is selected: {noun} {wanted} was asked for, but the other filters leave {noun} {ids}"
                ));
            }
            left.retain(|dispatch| wanted.contains(number(dispatch)));
        }
        SelectError::new("nothing is selected: this rank never ran that kernel")
    }

    /// The selection's kernels by rank, and the dispatches of each.
    pub(crate) fn group_by_kernel(&self, selected: &[u32]) -> (Vec<KernelStats>, Vec<Vec<u32>>) {
        let mut groups = vec![Vec::new(); self.kernels.len()];
        selected.iter().for_each(|&index| groups[self.dispatch(index).kernel].push(index));
        groups.retain(|group| !group.is_empty());
        let whole: f64 =
            selected.iter().filter_map(|&index| self.dispatch(index).duration_ns).sum();
        let stats = |group: &Vec<u32>| {
            let mut durations: Vec<f64> =
                group.iter().filter_map(|&index| self.dispatch(index).duration_ns).collect();
            let fold = |combine: fn(f64, f64) -> f64| durations.iter().copied().reduce(combine);
            let total_ns = fold(|sum, duration| sum + duration);
            KernelStats {
                rank: self.dispatch(group[0]).kernel,
                calls: group.len(),
                total_ns,
                mean_ns: total_ns.map(|total| total / durations.len() as f64),
                min_ns: fold(f64::min),
                max_ns: fold(f64::max),
                percent: if whole > 0.0 {
                    total_ns.map(|total| 100.0 * total / whole)
                } else {
                    None
                },
                median_ns: median(&mut durations),
            }
        };
        (groups.iter().map(stats).collect(), groups)
    }

    /// The notices of the GPU, then the workload's, then the selection's.
    pub fn notices_for(&self, selected: &[u32]) -> Vec<Notice> {
        let gpu = self.main_gpu(selected);
        let known = self.gpus[gpu].notices.iter().chain(&self.notices).cloned();
        let bad_cells = self.bad_cells.lock().unwrap();
        known
            .chain(
                bad_cells
                    .values()
                    .filter_map(|(header, cells)| cells.first(header))
                    .map(bad_cells_notice),
            )
            .chain(self.coverage_notice(selected))
            .chain(self.unlike_gpus_notice(gpu, selected))
            .collect()
    }

    fn unlike_gpus_notice(&self, main: usize, selected: &[u32]) -> Option<Notice> {
        if !self.has_unlike_gpus() {
            return None;
        }
        let describe = |gpu: usize| {
            let ids = HashSet::from_iter(
                self.on_gpu(gpu, selected).iter().map(|&index| self.dispatch(index).gpu),
            );
            let title = self.gpus[gpu].machine.title();
            (!ids.is_empty()).then(|| format!("GPU {}, {title}", IdSet::from_ids(ids)))
        };
        let others =
            Vec::from_iter((0..self.gpus.len()).filter(|&gpu| gpu != main).filter_map(describe));
        if others.is_empty() {
            return None;
        }
        let message = format!(
            "the selection ran on unlike GPUs: metrics and the roofline cover {}, and leave out {}. Calls and times cover all; \
                 --gpu-id gives the others' metrics",
            describe(main)?,
            others.join(" and ")
        );
        Some(Notice::new(NoticeCode::UnlikeGpus, message))
    }

    /// Names the passes that lack some of a narrowed selection.
    fn coverage_notice(&self, selected: &[u32]) -> Option<Notice> {
        let lacking = |pass: &gfxprof_import::counters::Pass| {
            let launches = pass.of_round.as_ref().unwrap_or(&pass.own);
            selected.iter().filter(|&&index| launches.get(index).is_none()).count()
        };
        // Over the whole workload, the notice about unmatched launches says the same.
        let said = selected.len() == self.dispatches.len()
            && self.notices.iter().any(|notice| notice.code == NoticeCode::UnmatchedLaunches);
        if said {
            return None;
        }
        let (rotating, replays): (Vec<_>, Vec<_>) =
            self.passes.iter().partition(|pass| pass.of_round.is_some());
        let counts =
            replays.into_iter().map(|pass| (pass, lacking(pass))).filter(|(_, count)| *count > 0);
        let mut passes =
            Vec::from_iter(counts.map(|(pass, count)| format!("{} lacks {count}", pass.name)));
        // Nearly every kernel's last round is cut short, so the sets are not named one by one.
        let most = rotating.into_iter().map(lacking).max().filter(|&count| count > 0);
        passes.extend(most.map(|count| {
            format!("up to {count} are in a round that lacks one of the rotating sets")
        }));
        let message =
            format!("of the {} selected dispatches, {}", selected.len(), passes.join("; "));
        (!passes.is_empty()).then(|| Notice::new(NoticeCode::PartialCoverage, message))
    }
}
