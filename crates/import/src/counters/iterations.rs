//! Numbers each kernel's launches in each process.

use foldhash::HashMap;
use gfxprof_model::LaunchOrder;

use super::launch::Launch;
use super::shape::Shape;

#[derive(Default)]
pub(super) struct Iterations {
    /// By dispatch, from 1.
    pub numbers: Vec<u32>,
    /// By process and kernel, an index into `counts`.
    series: HashMap<(u32, u32), usize>,
    counts: Vec<u32>,
}

impl Iterations {
    /// Takes the dispatches that one replay adds. Each replay has its own clock, so they count after all earlier ones.
    pub fn extend(&mut self, dispatches: &[Launch], shapes: &[Shape]) {
        // By shape, its series in the process that launched it last. This spares most launches a lookup.
        let mut by_shape = vec![None; shapes.len()];
        let series_of = |launch: &Launch| match &mut by_shape[launch.shape as usize] {
            Some((process, series)) if *process == launch.process => *series,
            known => {
                let (next, kernel) = (self.series.len(), shapes[launch.shape as usize].kernel);
                let series = *self.series.entry((launch.process, kernel)).or_insert(next) as u32;
                *known = Some((launch.process, series));
                series
            }
        };
        let series: Vec<u32> = dispatches.iter().map(series_of).collect();
        self.counts.resize(self.series.len(), 0);
        let mut orders = vec![LaunchOrder::default(); self.counts.len()];
        for (launch, &own) in dispatches.iter().zip(&series) {
            orders[own as usize].allow_for(launch.start);
        }
        let key =
            |at: usize| orders[series[at] as usize].key(dispatches[at].start, dispatches[at].id);

        let first = self.numbers.len();
        self.numbers.resize(first + dispatches.len(), 0);
        let count = |at: usize| {
            let count = &mut self.counts[series[at] as usize];
            *count += 1;
            self.numbers[first + at] = *count;
        };
        // Launches nearly always come in order, which spares a sort of millions.
        let mut latest = vec![[0; 2]; orders.len()];
        let follows =
            |at: usize| std::mem::replace(&mut latest[series[at] as usize], key(at)) <= key(at);
        if (0..dispatches.len()).all(follows) {
            (0..dispatches.len()).for_each(count);
        } else {
            let mut sorted = Vec::from_iter(0..dispatches.len());
            sorted.sort_by_key(|&at| key(at));
            sorted.into_iter().for_each(count);
        }
    }
}
