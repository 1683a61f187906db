//! `gfxprof merge`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gfxprof_engine::Need;
use gfxprof_engine::trace::merge;
use gfxprof_export::Environment;

use crate::args::{PlaceArgs, RunArgs, open_run};
use crate::console;

const EXAMPLES: &str = "\
Examples:
  gfxprof merge -i ranks/                     Writes rocpd-output-data/merged.db
  gfxprof merge -i a.db b.db -o both -d .     Writes both.db";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct MergeArgs {
    /// Any number of databases, .rpdb packages, folders or other traces; gzipped or not
    #[arg(short, long, value_name = "PATH", num_args = 1.., required = true)]
    input: Vec<PathBuf>,

    /// Keeps the environment variables that the profiler recorded, which may hold secrets
    #[arg(long)]
    keep_environment: bool,

    #[command(flatten)]
    runs: RunArgs,
    #[command(flatten)]
    place: PlaceArgs,
}

impl MergeArgs {
    pub fn run(&self) -> Result<()> {
        let run = open_run(&self.runs.paths(&self.input), Need::Timeline)?;
        let mut path = self.place.prefix("merged");
        if path.extension().is_none_or(|extension| extension != "db") {
            path.add_extension("db");
        }
        let environment =
            if self.keep_environment { Environment::Keep } else { Environment::Blank };
        console::notices(&console::with_progress(|progress| {
            merge(&run, &path, environment, progress)
        })?);
        console::wrote(&[path]);
        Ok(())
    }
}
