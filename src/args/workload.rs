//! How a counter workload is read.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use gfxprof_engine::counters::{self, Driver, Inputs, OpenOptions, load_panels};
use gfxprof_metrics::{ARCHITECTURES, Catalogue, Normalization};

use super::{RankArgs, SelectionArgs, UsageError};
use crate::console;

const DEFAULT_ARCH: &str = "gfx942";

#[derive(Args)]
#[command(next_help_heading = "Metrics")]
pub struct WorkloadArgs {
    /// What counts are divided by: per_kernel, per_wave, per_cycle or per_second
    #[arg(short = 'n', long = "normal-unit", value_name = "UNIT", default_value_t)]
    pub normalization: Normalization,

    /// Overrides machine facts, as in "num_xcd:8,max_sclk:2100"
    #[arg(long, value_name = "FACTS")]
    specs_correction: Option<String>,

    /// Your own panels, in rocprof-compute's YAML
    #[arg(long, value_name = "DIR")]
    config_dir: Option<PathBuf>,

    /// Shows the recorded program's arguments, which may hold tokens
    #[arg(long)]
    keep_command: bool,
}

impl WorkloadArgs {
    pub fn options(&self) -> OpenOptions {
        OpenOptions {
            config_dir: self.config_dir.clone(),
            specs_correction: self.specs_correction.clone(),
            keep_command: self.keep_command,
        }
    }

    /// Finds what each path holds and pairs it with its filters, so that all are checked before the first is read.
    pub fn open_all(
        &self,
        paths: &[PathBuf],
        selection: &SelectionArgs,
        ranks: &RankArgs,
    ) -> Result<Inputs> {
        let mut runs = Vec::new();
        for (index, path) in paths.iter().enumerate() {
            runs.push((
                path.clone(),
                selection.for_input(index, paths.len())?.with_ranks(ranks.filter()),
            ));
        }
        let inputs = Inputs::open(runs, &self.options())?;
        ranks.require_ranks(inputs.has_job())?;
        Ok(inputs)
    }

    /// Does `work` with a progress bar, and then says what became of each job's shards.
    pub fn drive<T>(
        ranks: &RankArgs,
        work: impl FnOnce(&Driver) -> counters::Result<T>,
    ) -> Result<T> {
        let (result, outcomes) = console::with_progress(|progress| {
            let driver = Driver::new(progress, ranks.shards());
            (work(&driver), driver.into_outcomes())
        });
        outcomes.iter().for_each(|outcome| ranks.report(outcome));
        Ok(result?)
    }

    /// The catalogue to use when there is no workload.
    pub fn catalogue(&self, arch: Option<&str>) -> Result<Catalogue> {
        catalogue_for(arch.unwrap_or(DEFAULT_ARCH), self.config_dir.as_deref())
    }
}

pub(super) fn catalogue_for(arch: &str, config_dir: Option<&Path>) -> Result<Catalogue> {
    if let Some(folder) = config_dir {
        return Ok(load_panels(folder, arch)?);
    }
    let unknown = || {
        UsageError(format!(
            "{arch} has no built-in metrics; these have: {}",
            ARCHITECTURES.join(", ")
        ))
    };
    Ok(Catalogue::builtin(arch).ok_or_else(unknown)?)
}
