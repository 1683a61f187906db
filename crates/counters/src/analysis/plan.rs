//! A request, compiled for one workload's counters.

use gfxprof_metrics::eval::{Compiler, Program};

use super::Request;
use super::rows::{self, ReportRows};
use crate::diagnosis::Gauges;
use crate::{Result, Workload};

pub(crate) struct Plan {
    pub program: Program,
    pub gauges: Gauges,
    pub rows: ReportRows,
}

impl Workload {
    pub(crate) fn plan(
        &self,
        request: &Request,
        facts: &dyn Fn(&str) -> Option<f64>,
    ) -> Result<Plan> {
        let mut compiler =
            Compiler::new(&self.catalogue, facts, request.normalization, &self.available);
        let gauges = Gauges::compile(&mut compiler, &self.measures);
        let mut compiler = compiler.with_spread(request.spread);
        let rows = self.catalogue.choose(&request.blocks)?.rows;
        let compiled = rows::compile(&mut compiler, &rows, request.normalization);
        let rows = ReportRows { compiled, only_computed: request.only_computed };
        Ok(Plan { program: compiler.finish(), gauges, rows })
    }
}
