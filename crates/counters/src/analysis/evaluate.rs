//! Runs a program over groups of dispatches, on all cores.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use gfxprof_base::{Progress, in_order, threads};
use gfxprof_metrics::eval::{BLOCK_ROWS, Program, Totals};
use indexmap::IndexSet;

use super::gather::{Buffers, Gatherer};
use crate::{Result, Workload};

pub(crate) struct Evaluated {
    /// Of all groups together.
    pub totals: Totals,
    /// The grouped totals of each kernel, by rank.
    pub by_kernel: HashMap<usize, Totals>,
}

/// A part of a group.
struct Task<'a> {
    group: usize,
    dispatches: &'a [u32],
    is_last: bool,
}

impl Workload {
    pub(crate) fn evaluate(
        &self,
        program: &Program,
        dispatches: &[u32],
        progress: &Progress,
    ) -> Result<Evaluated> {
        self.evaluate_groups(program, &[dispatches], progress, |_, _| (), |()| Ok(()))
    }

    /// `read` gets each group's index and totals, on any thread, and `take` its results in order.
    pub(crate) fn evaluate_groups<T: Send>(
        &self,
        program: &Program,
        groups: &[&[u32]],
        progress: &Progress,
        read: impl Fn(usize, &Totals) -> T + Sync,
        mut take: impl FnMut(T) -> Result<()> + Send,
    ) -> Result<Evaluated> {
        let count: usize = groups.iter().map(|group| group.len()).sum();
        progress.begin("Computing metrics", count as u64);
        // The cut depends on the selection alone, so that sums round alike on any number of cores.
        let task_size =
            (count / 64).clamp(4 * BLOCK_ROWS, 32 * BLOCK_ROWS).next_multiple_of(BLOCK_ROWS);
        let mut tasks = groups.iter().enumerate().flat_map(|(group, all)| {
            // A group without dispatches still has a result.
            let none = all.is_empty().then_some(*all);
            all.chunks(task_size).chain(none).zip(1..).map(move |(dispatches, number)| Task {
                group,
                dispatches,
                is_last: number * task_size >= all.len(),
            })
        });
        let finish = |group, totals: &mut Totals| {
            totals.seal();
            read(group, totals)
        };
        let gatherer = Gatherer::new(self, program);
        let mut all =
            Evaluated { totals: program.new_totals(count), by_kernel: HashMap::default() };
        let mut unfinished = None::<Totals>;
        in_order(
            threads(),
            || (program.new_registers(), Buffers::default()),
            |_| Ok(tasks.next()),
            |(registers, buffers), task: Task| -> Result<_> {
                let whole = groups[task.group].len();
                let mut totals = program.new_totals(whole);
                let (mut ranks, mut kernels, mut kernel_of) =
                    (IndexSet::<usize, RandomState>::default(), Vec::new(), Vec::new());
                for block in task.dispatches.chunks(BLOCK_ROWS) {
                    gatherer.fill(block, registers, buffers)?;
                    kernel_of.clear();
                    kernel_of.extend(
                        block.iter().map(|&index| ranks.insert_full(self.dispatch(index).kernel).0),
                    );
                    kernels.resize_with(ranks.len(), || program.new_group_totals());
                    program.run(registers, &mut totals, &kernel_of, &mut kernels);
                }
                progress.advance(task.dispatches.len() as u64);
                let result =
                    (task.dispatches.len() == whole).then(|| finish(task.group, &mut totals));
                Ok((task, totals, result, ranks.into_iter().zip(kernels)))
            },
            |(task, mut totals, result, kernels)| {
                for (rank, totals) in kernels {
                    let entry = all.by_kernel.entry(rank);
                    entry.and_modify(|earlier| earlier.merge(&totals)).or_insert(totals);
                }
                if let Some(mut earlier) = unfinished.take() {
                    earlier.merge(&totals);
                    totals = earlier;
                }
                if !task.is_last {
                    unfinished = Some(totals);
                    return Ok(());
                }
                let result = result.unwrap_or_else(|| finish(task.group, &mut totals));
                all.totals.merge(&totals);
                take(result)
            },
        )?;
        all.totals.seal();
        Ok(all)
    }
}
