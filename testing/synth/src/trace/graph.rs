//! A serial HIP graph, launched many times.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fastrand::Rng;

use super::FIRST_TIMESTAMP;
use super::files::{Kernel, KernelFile, Origin};

const BETWEEN_LAUNCHES_NS: u64 = 200_000;

/// Kernels follow each other after 1 to 3 us.
#[derive(Clone, Debug, clap::Args)]
#[group(skip)]
pub struct Graph {
    /// In each launch
    #[arg(long, default_value_t = Self::default().kernels)]
    pub kernels: u64,
    #[arg(long, default_value_t = Self::default().iterations)]
    pub iterations: u64,
    /// Plants a stall after every N kernels of a launch
    #[arg(long, value_name = "N")]
    pub stall_every: Option<u64>,
    #[arg(long, default_value_t = Self::default().stall_ns)]
    pub stall_ns: u64,
    #[arg(long, default_value_t = Self::default().seed)]
    pub seed: u64,
}

impl Default for Graph {
    fn default() -> Self {
        Self { kernels: 256, iterations: 20, stall_every: None, stall_ns: 80_000, seed: 1 }
    }
}

impl Graph {
    /// Writes the kernel trace into a new or empty folder, and returns its path.
    pub fn write(&self, folder: &Path) -> Result<PathBuf> {
        self.fill(folder).with_context(|| format!("cannot generate {}", folder.display()))?;
        Ok(folder.join("graph_kernel_trace.csv"))
    }

    fn fill(&self, folder: &Path) -> Result<()> {
        crate::folder::create_empty(folder)?;
        let mut file = KernelFile::create(folder, "graph", 1)?;
        let kernel = Kernel { id: 1, name: "simpleKernel(int*, int)".into(), grid: 256 };
        let (mut random, mut clock) = (Rng::with_seed(self.seed), FIRST_TIMESTAMP);
        for correlation in 1..=self.iterations {
            let origin = Origin { thread: 1000, stream: 1, correlation };
            let start = clock + BETWEEN_LAUNCHES_NS;
            clock = self.launch(&mut file, &kernel, origin, start, &mut random)?;
        }
        Ok(file.finish()?)
    }

    /// Returns when the last kernel ends.
    pub(super) fn launch(
        &self,
        file: &mut KernelFile,
        kernel: &Kernel,
        origin: Origin,
        mut clock: u64,
        random: &mut Rng,
    ) -> io::Result<u64> {
        for node in 0..self.kernels {
            let stalls = node > 0 && self.stall_every.is_some_and(|n| node.is_multiple_of(n));
            let start = clock + random.u64(1_000..=3_000) + if stalls { self.stall_ns } else { 0 };
            clock = start + random.u64(1_500..=2_500);
            file.dispatch(kernel, origin, start..clock)?;
        }
        Ok(clock)
    }
}
