//! `gfxprof explain`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use gfxprof_engine::counters::present::Explanation;
use gfxprof_engine::counters::{Input, explain};

use crate::args::{OutputArgs, RankArgs, RunArgs, SelectionArgs, UsageError, WorkloadArgs};
use crate::console;

const EXAMPLES: &str = "\
Examples:
  gfxprof explain vl1d.coalescing
  gfxprof explain 2.1.0 --arch gfx90a
  gfxprof explain \"MFMA Utilization\" -p DIR -k gemm";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct ExplainArgs {
    /// An id, a number such as 16.1.3, or a name; `gfxprof analyze --list-metrics` lists them
    metric: String,

    /// A workload or a folder of ranks, to show the metric's value and the inputs and passes behind it
    #[arg(short, long, value_name = "DIR")]
    path: Option<PathBuf>,

    /// The architecture whose definition to show [default: gfx942]
    #[arg(long, conflicts_with = "path")]
    arch: Option<String>,

    #[command(flatten)]
    runs: RunArgs,
    #[command(flatten)]
    selection: SelectionArgs,

    #[command(flatten)]
    ranks: RankArgs,

    #[command(flatten)]
    workload: WorkloadArgs,

    #[command(flatten)]
    output: OutputArgs,
}

impl ExplainArgs {
    pub fn run(&self) -> Result<()> {
        let output = self.output.resolve()?;
        let Some(path) = &self.path else {
            ensure!(
                self.selection.is_empty(),
                UsageError("filters need a workload: add -p DIR".into())
            );
            self.ranks.require_ranks(false)?;
            let catalogue = self.workload.catalogue(self.arch.as_deref())?;
            return output.write(&Explanation::new(&catalogue, &catalogue.find(&self.metric)?));
        };

        let selection = self.selection.for_input(0, 1)?.with_ranks(self.ranks.filter());
        let input = Input::open(
            &self.runs.counter_runs(std::slice::from_ref(path))?[0],
            &self.workload.options(),
        )?;
        self.ranks.require_ranks(input.is_job())?;
        let explained = self.ranks.shard.drive(|driver| {
            explain(input, &self.metric, selection, self.workload.normalization, driver)
        })?;
        let Some(explained) = explained else { return Ok(()) };
        console::notices(&explained.analysis.notices);
        output.write(&explained.report())
    }
}
