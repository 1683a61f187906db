//! Metrics of each dispatch on its own.

use std::io;

use gfxprof_base::{in_order, threads};
use gfxprof_metrics::eval::{BLOCK_ROWS, Compiler};
use gfxprof_metrics::{Metric, Normalization};

use super::MetricRow;
use super::gather::{Buffers, Gatherer};
use crate::gpu::GpuKind;
use crate::{Dispatch, Result, Workload};

impl Workload {
    /// Gives `take` each selected dispatch, with the main value of each of `rows` for that dispatch alone.
    ///
    /// As in an analysis, only the dispatches on the kind of GPU with the most time have values.
    pub fn each_dispatch(
        &self,
        selected: &[u32],
        rows: &[&MetricRow],
        normalization: Normalization,
        mut take: impl FnMut(Dispatch, &[Option<f64>]) -> io::Result<()> + Send,
    ) -> Result<()> {
        let gpu = self.main_gpu(selected);
        let GpuKind { machine, catalogue, .. } = &self.gpus[gpu];
        let facts = |name: &str| machine.fact(name);
        let mut compiler = Compiler::new(catalogue, &facts, normalization, &self.available);
        let main_value = |&MetricRow { ref metric, channel, .. }| {
            let main =
                Metric { cells: metric.cells[..1].to_vec(), peak: None, ..Metric::clone(metric) };
            compiler.add(&main, channel).cells.remove(0)
        };
        let scalars: Vec<_> = rows.iter().copied().map(main_value).collect();
        let program = compiler.finish();
        let (gatherer, mut blocks) = (Gatherer::new(self, &program), selected.chunks(BLOCK_ROWS));
        in_order(
            threads(),
            || (program.new_registers(), Buffers::default(), Vec::new()),
            |_| Ok(blocks.next()),
            |(registers, buffers, each), block: &[u32]| {
                gatherer.fill(block, registers, buffers)?;
                program.run_apart(registers, block.len(), each);
                let mut values = Vec::with_capacity(block.len() * scalars.len());
                for (totals, &index) in each.iter().zip(block) {
                    if self.gpu_of(index) == gpu {
                        values.extend(scalars.iter().map(|scalar| scalar.value(totals).ok()));
                    } else {
                        values.resize(values.len() + scalars.len(), None);
                    }
                }
                Ok((block, values))
            },
            |(block, values)| {
                for (row, &index) in block.iter().enumerate() {
                    take(self.dispatch(index), &values[row * scalars.len()..][..scalars.len()])?;
                }
                Ok(())
            },
        )
    }
}
