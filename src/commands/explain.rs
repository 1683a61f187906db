//! `gfxprof explain`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use gfxprof_counters::Request;
use gfxprof_counters::present::Explanation;

use crate::args::{OutputArgs, SelectionArgs, UsageError, WorkloadArgs};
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

    /// A workload, to show the metric's value and the inputs and passes behind it
    #[arg(short, long, value_name = "DIR")]
    path: Option<PathBuf>,

    /// The architecture whose definition to show [default: gfx942]
    #[arg(long, conflicts_with = "path")]
    arch: Option<String>,

    #[command(flatten)]
    selection: SelectionArgs,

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
            let catalogue = self.workload.catalogue(self.arch.as_deref())?;
            return output.write(&Explanation::new(&catalogue, &catalogue.find(&self.metric)?));
        };

        let selection = self.selection.for_input(0, 1)?;
        let source = self.workload.open(path)?;
        let rows = source.catalogue.find(&self.metric)?;
        let request = Request {
            selection,
            blocks: rows.iter().map(|row| row.metric.id.clone()).collect(),
            normalization: self.workload.normalization,
            ..Request::default()
        };
        let workload = console::with_progress(|progress| source.read(&request.blocks, progress))?;
        let analysis = console::with_progress(|progress| workload.analyze(&request, progress))?;
        console::notices(&analysis.notices);
        output.write(
            &Explanation::new(&workload.catalogue, &rows).with_analysis(&analysis, &workload)?,
        )
    }
}
