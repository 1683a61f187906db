//! Which run of a folder is meant, and what is kept of its command line.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gfxprof_engine::{Need, Paths, Run};

use crate::console;

#[derive(Args)]
#[command(next_help_heading = "Input")]
pub struct RunArgs {
    /// One of the runs in a folder, by number or name. To compare, give it once for each input, the baseline first [default: the newest; a gate checks all]
    #[arg(long = "run", value_name = "RUN")]
    runs: Vec<String>,
    /// Keeps the program's arguments, which may hold secrets, and not only its name
    #[arg(long)]
    keep_command: bool,
}

impl RunArgs {
    pub fn paths(&self, paths: &[PathBuf]) -> Paths {
        self.paths_of_input(paths, 0, 1)
    }

    /// The run with counters that each path gives.
    pub fn counter_runs(&self, paths: &[PathBuf]) -> Result<Vec<Run>> {
        let open = |(index, path)| {
            open_run(
                &self.paths_of_input(std::slice::from_ref(path), index, paths.len()),
                Need::Counters,
            )
        };
        paths.iter().enumerate().map(open).collect()
    }

    /// Repeated flags pair with the inputs in order. A single one is for each input that holds several runs.
    pub fn paths_of_input(&self, paths: &[PathBuf], input: usize, inputs: usize) -> Paths {
        let is_paired = self.runs.len() == inputs;
        let run = if is_paired { self.runs.get(input) } else { self.runs.last() };
        Paths {
            paths: paths.to_vec(),
            run: run.cloned(),
            is_one_of_several: !is_paired && inputs > 1,
            keep_command: self.keep_command,
        }
    }
}

/// Says at once which run was chosen and what was left out, since that may explain an error that follows.
pub fn open_run(paths: &Paths, need: Need) -> Result<Run> {
    let run = paths.open(need)?;
    console::notices(&run.notices);
    Ok(run)
}
