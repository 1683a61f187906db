//! Applies the filters, and sums up the kernels that pass them.

use gfxprof_base::{Notice, NoticeCode};
use gfxprof_import::counters::median;
use gfxprof_model::{IdSet, SelectError, Selection};

use super::KernelStats;
use crate::{Dispatch, Workload};

/// A filter on a number: its name, what it asks for, and the number.
type Filter<'a> = (&'static str, &'a IdSet, fn(&Dispatch) -> u64);

impl Workload {
    /// The dispatches that pass every filter, as indexes in launch order. Finding none is an error that says what exists.
    pub fn select(&self, selection: &Selection) -> Result<Vec<u32>, SelectError> {
        let kernels = selection.choose_kernels(&self.kernels)?;
        let filters: [Option<Filter>; 3] = [
            selection
                .gpus
                .as_ref()
                .map(|ids| ("GPU", ids, (|dispatch: &Dispatch| dispatch.gpu) as _)),
            selection
                .dispatches
                .as_ref()
                .map(|ids| ("dispatch", ids, (|dispatch: &Dispatch| dispatch.id) as _)),
            selection.iterations.as_ref().map(|ids| {
                ("iteration", ids, (|dispatch: &Dispatch| dispatch.iteration.into()) as _)
            }),
        ];
        let all = 0..self.dispatches.len() as u32;
        let mut selected: Vec<u32> =
            all.clone().filter(|&index| kernels[self.dispatch(index).kernel]).collect();
        if selected.is_empty() {
            return Err(SelectError::new("nothing is selected: this rank never ran that kernel"));
        }
        for (noun, wanted, number) in filters.into_iter().flatten() {
            let number = |index: u32| number(&self.dispatch(index));
            wanted.require_some(noun, &IdSet::from_ids(all.clone().map(number)))?;
            let passing: Vec<u32> =
                selected.iter().copied().filter(|&index| wanted.contains(number(index))).collect();
            if passing.is_empty() {
                let left = IdSet::from_ids(selected.into_iter().map(number));
                return Err(SelectError::new(format!(
                    "nothing is selected: {noun} {wanted} was asked for, but the other filters leave {noun} {left}"
                )));
            }
            selected = passing;
        }
        Ok(selected)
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
                percent: total_ns.filter(|_| whole > 0.0).map(|total| 100.0 * total / whole),
                median_ns: median(&mut durations),
            }
        };
        (groups.iter().map(stats).collect(), groups)
    }

    /// The workload's notices, then the selection's.
    pub fn notices_for(&self, selected: &[u32]) -> Vec<Notice> {
        self.notices.iter().cloned().chain(self.coverage_notice(selected)).collect()
    }

    /// Names the passes that lack some of a narrowed selection.
    fn coverage_notice(&self, selected: &[u32]) -> Option<Notice> {
        let lacking = |pass: &gfxprof_import::counters::Pass| {
            let launches = pass.of_round.as_ref().unwrap_or(&pass.own);
            let count = selected.iter().filter(|&&index| launches.get(index).is_none()).count();
            (count > 0).then(|| format!("{} lacks {count}", pass.name))
        };
        // Over the whole workload, the notice about unmatched launches says the same.
        let said = selected.len() == self.dispatches.len()
            && self.notices.iter().any(|notice| notice.code == NoticeCode::UnmatchedLaunches);
        let passes: Vec<String> =
            self.passes.iter().filter(|_| !said).filter_map(lacking).collect();
        let message =
            format!("of the {} selected dispatches, {}", selected.len(), passes.join("; "));
        (!passes.is_empty()).then(|| Notice::new(NoticeCode::PartialCoverage, message))
    }
}
