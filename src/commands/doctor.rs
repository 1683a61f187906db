//! `gfxprof doctor`

use anyhow::Result;
use clap::Args;
use gfxprof_collect::doctor::Diagnosis;

use crate::args::OutputArgs;

const EXAMPLES: &str = "\
Examples:
  gfxprof doctor
  srun --gpus=1 gfxprof doctor -f json    What a job sees";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct DoctorArgs {
    #[command(flatten)]
    output: OutputArgs,
}

impl DoctorArgs {
    pub fn run(&self) -> Result<()> {
        self.output.resolve()?.write(&Diagnosis::of_this_machine())
    }
}
