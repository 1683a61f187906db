//! How a counter workload is read.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use gfxprof_engine::Run;
use gfxprof_engine::counters::{Inputs, OpenOptions, load_panels};
use gfxprof_metrics::{ARCHITECTURES, Catalogue, Normalization};

use super::{RankArgs, SelectionArgs, UsageError};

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
}

impl WorkloadArgs {
    pub fn options(&self) -> OpenOptions {
        OpenOptions {
            config_dir: self.config_dir.clone(),
            specs_correction: self.specs_correction.clone(),
            ..OpenOptions::default()
        }
    }

    /// Pairs each run with its filters, so that all are checked before the first is read.
    pub fn open_all(
        &self,
        runs: Vec<Run>,
        selection: &SelectionArgs,
        ranks: &RankArgs,
    ) -> Result<Inputs> {
        let (count, mut selected) = (runs.len(), Vec::new());
        for (index, run) in runs.into_iter().enumerate() {
            selected.push((run, selection.for_input(index, count)?.with_ranks(ranks.filter())));
        }
        let inputs = Inputs::open(selected, &self.options())?;
        ranks.require_ranks(inputs.has_job())?;
        Ok(inputs)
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
