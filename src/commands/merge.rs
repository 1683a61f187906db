//! `gfxprof merge`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gfxprof_base::Drafts;
use gfxprof_export::{Environment, write_rocpd};
use gfxprof_import::Trace;

use crate::args::PlaceArgs;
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
    place: PlaceArgs,
}

impl MergeArgs {
    pub fn run(&self) -> Result<()> {
        let trace = Trace::open(&self.input)?;
        let mut path = self.place.prefix("merged");
        if path.extension().is_none_or(|extension| extension != "db") {
            path.add_extension("db");
        }
        let environment =
            if self.keep_environment { Environment::Keep } else { Environment::Blank };
        let mut drafts = Drafts::default();
        console::with_progress(|progress| {
            write_rocpd(&trace, &path, environment, &mut drafts, progress)
        })?;
        drafts.commit()?;
        console::notices(&trace.dictionary.notices());
        console::say(&format!("wrote {}", path.display()));
        Ok(())
    }
}
