//! Counter workloads: kernel descriptions go through a physical model into the files of a profile.

mod files;
mod gpu;
mod kernel;
mod model;
mod passes;
mod run;
mod spec;
#[cfg(test)]
mod tests;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
pub use gpu::Gpu;
pub use spec::{Layout, Spec};

impl Spec {
    /// Writes the workload into a new or empty folder.
    pub fn write(&self, folder: &Path) -> Result<()> {
        self.fill(folder).with_context(|| format!("cannot generate {}", folder.display()))
    }

    fn fill(&self, folder: &Path) -> Result<()> {
        ensure!(self.kernels > 0, "a workload needs at least one kernel");
        crate::folder::create_empty(folder)?;
        if let Some(ranks) = self.ranks {
            return (0..ranks).try_for_each(|rank| {
                let own = Self { seed: self.seed + u64::from(rank), ranks: None, ..self.clone() };
                own.fill(&folder.join(rank.to_string()))
            });
        }
        let chip = self.gpu.chip();
        fs::write(folder.join("sysinfo.csv"), chip.sysinfo())?;
        fs::write(folder.join("roofline.csv"), chip.roofline())?;
        files::write(&run::Run::new(self), &passes::plan(chip), self.layout, folder)
    }
}
