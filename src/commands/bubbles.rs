//! `gfxprof bubbles`

use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use gfxprof_engine::Need;
use gfxprof_engine::trace::check_bubbles;
use gfxprof_model::parse_duration;
use gfxprof_summary::bubbles::{BubbleRuns, Expectations, Shape};

use crate::args::{GateArgs, TraceArgs};
use crate::console;

const EXAMPLES: &str = "\
Examples:
  gfxprof bubbles -i out_results.db    Exits with 65 if the p99.9 gap is over 50 us
  gfxprof bubbles -i out/ --max-gap 20us --junit bubbles.xml
  gfxprof bubbles -i out/ --expected-kernels 256 --expected-iterations 20";

#[derive(Args)]
#[command(after_help = EXAMPLES, mut_arg("input", |input| input.visible_alias("kernel-input")))]
pub struct BubblesArgs {
    #[command(flatten)]
    trace: TraceArgs,

    #[command(flatten)]
    expected: ExpectedArgs,

    #[command(flatten)]
    gate: GateArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Checks (a failure exits with 65)")]
struct ExpectedArgs {
    /// The most that the 99.9th percentile of gaps may be
    #[arg(long, value_name = "TIME", default_value = "50us", value_parser = parse_duration)]
    max_gap: u64,

    /// Kernel dispatches in all
    #[arg(long, value_name = "N")]
    expected_dispatch_count: Option<u64>,

    /// Kernels in each launch; with --expected-iterations, only their product must hold
    #[arg(long, value_name = "N")]
    expected_kernels: Option<u64>,

    /// Launches of the graph
    #[arg(long, value_name = "N")]
    expected_iterations: Option<u64>,

    /// Every dispatch's grid, in work-items
    #[arg(long, value_name = "X[,Y,Z]")]
    expected_grid: Option<Shape>,

    /// Every dispatch's workgroup size
    #[arg(long, value_name = "X[,Y,Z]")]
    expected_workgroup: Option<Shape>,
}

impl BubblesArgs {
    pub fn run(&self) -> Result<ExitCode> {
        let expected = Expectations {
            max_gap_ns: self.expected.max_gap,
            dispatches: self.expected.expected_dispatch_count,
            kernels: self.expected.expected_kernels,
            iterations: self.expected.expected_iterations,
            grid: self.expected.expected_grid,
            workgroup: self.expected.expected_workgroup,
        };
        let (selection, gate) = (self.trace.selection()?, self.gate.resolve()?);
        let mut checked = Vec::new();
        for run in self.trace.paths().open_all(Some(Need::Timeline))? {
            let bubbles = console::with_progress(|progress| {
                check_bubbles(&run, &selection, expected.clone(), progress)
            })?;
            console::notices(&bubbles.notices);
            checked.push((run.name, bubbles));
        }
        gate.conclude(&BubbleRuns(&checked))
    }
}
