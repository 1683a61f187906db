//! A request, compiled for one workload's counters.

use foldhash::HashMap;
use gfxprof_metrics::eval::{Compiler, Program, Totals};

use super::rows::{self, ReportRows};
use super::{KernelStats, Request};
use crate::diagnosis::{Gauges, Measures};
use crate::gpu::GpuKind;
use crate::{Result, Workload};

pub(crate) struct Plan {
    pub program: Program,
    pub gauges: Gauges,
    pub rows: ReportRows,
}

impl Plan {
    /// What each kernel's verdict is made from. `by_kernel` lacks those that ran on other GPUs.
    pub fn measures(
        &self,
        kernels: &[KernelStats],
        by_kernel: &HashMap<usize, Totals>,
    ) -> Vec<Measures> {
        let none = self.program.new_group_totals();
        let read =
            |kernel: &KernelStats| self.gauges.read(by_kernel.get(&kernel.rank).unwrap_or(&none));
        kernels.iter().map(read).collect()
    }
}

impl Workload {
    /// `gpu` indexes `Workload::gpus`.
    pub(crate) fn plan(
        &self,
        gpu: usize,
        request: &Request,
        facts: &dyn Fn(&str) -> Option<f64>,
    ) -> Result<Plan> {
        let GpuKind { catalogue, measures, .. } = &self.gpus[gpu];
        let mut compiler = Compiler::new(catalogue, facts, request.normalization, &self.available);
        let gauges = Gauges::compile(&mut compiler, measures);
        let mut compiler = compiler.with_spread(request.spread);
        let mut blocks = request.blocks.clone();
        if self.has_unlike_gpus() {
            // A metric that only another of the GPUs has is absent on this one, as in a comparison.
            let lacks =
                |selector: &&mut String| catalogue.choose(std::slice::from_ref(selector)).is_err();
            blocks
                .iter_mut()
                .filter(lacks)
                .for_each(|selector| *selector = gfxprof_metrics::block::TOP_STATS.to_string());
        }
        let rows = catalogue.choose(&blocks)?.rows;
        let compiled = rows::compile(&mut compiler, &rows, request.normalization);
        let rows = ReportRows {
            compiled,
            only_computed: request.only_computed,
            roles: catalogue.family().roles(),
        };
        Ok(Plan { program: compiler.finish(), gauges, rows })
    }
}
