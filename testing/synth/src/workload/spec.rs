//! What to generate.

use super::gpu::Gpu;
use super::kernel;

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Layout {
    /// pmc_perf.csv with a column a counter, and a file for each level counter
    Wide,
    /// pmc_perf.csv with a row a counter, pass after pass
    Long,
    /// A gzipped long file for each pass
    Gzip,
}

/// What to generate. The default is the bundled example.
#[derive(Clone, Debug, clap::Args)]
pub struct Spec {
    #[arg(long, value_enum, default_value_t = Self::default().gpu)]
    pub gpu: Gpu,
    #[arg(long, value_enum, default_value_t = Self::default().layout)]
    pub layout: Layout,
    #[arg(long, default_value_t = Self::default().dispatches)]
    pub dispatches: u64,
    /// Kernels are launched in turn. Those after the fifth are variants of the first five
    #[arg(long, default_value_t = Self::default().kernels)]
    pub kernels: usize,
    /// Lengthen kernel names to at least this many bytes
    #[arg(long, default_value_t = Self::default().name_length)]
    pub name_length: usize,
    #[arg(long, default_value_t = Self::default().seed)]
    pub seed: u64,
    /// Writes a job: this many workloads, in folders named for their ranks
    #[arg(long)]
    pub ranks: Option<u32>,
}

impl Default for Spec {
    fn default() -> Self {
        Self {
            gpu: Gpu::Mi300x,
            layout: Layout::Wide,
            dispatches: 10,
            kernels: kernel::ARCHETYPES.len(),
            name_length: 0,
            seed: 1,
            ranks: None,
        }
    }
}
