//! The hidden command behind the roofline benchmark of `profile`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gfxprof_collect::ceilings;

use crate::console;

#[derive(Args)]
pub struct CeilingsArgs {
    /// The GPU, as HIP numbers them
    #[arg(long, default_value_t = 0)]
    device: u32,
    /// The file to write
    #[arg(long, default_value = "roofline.csv")]
    output: PathBuf,
    /// The folder of the ROCm to use, if it has hiprtc
    #[arg(long)]
    rocm: Option<PathBuf>,
    /// Be the process that loads HIP, and skip this many benchmarks
    #[arg(long, value_name = "SKIP", conflicts_with = "output")]
    worker: Option<usize>,
}

impl CeilingsArgs {
    pub fn run(&self) -> Result<()> {
        Ok(match self.worker {
            Some(skip) => ceilings::work(self.device, self.rocm.as_deref(), skip),
            None => console::with_progress(|it| {
                ceilings::measure(self.device, self.rocm.as_deref(), &self.output, it)
            }),
        }?)
    }
}
