//! `gfxprof doctor`

use std::ffi::OsString;

use anyhow::Result;
use clap::Args;
use gfxprof_collect::doctor::Diagnosis;

use crate::args::OutputArgs;

const EXAMPLES: &str = "\
Examples:
  gfxprof doctor
  gfxprof doctor -- python train.py       The ROCm and the route that this command would use
  srun --gpus=1 gfxprof doctor -f json    What a job sees";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct DoctorArgs {
    /// A program whose own ROCm is to be checked; it is not run
    #[arg(last = true)]
    command: Vec<OsString>,

    #[command(flatten)]
    output: OutputArgs,
}

impl DoctorArgs {
    pub fn run(&self) -> Result<()> {
        self.output.resolve()?.write(&Diagnosis::of(&self.command)?)
    }
}
