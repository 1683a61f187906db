//! `gfxprof view`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use gfxprof_engine::counters::Explorer;
use gfxprof_model::Selection;
use gfxprof_web::{Input, Site, Start, TracePages, WorkloadPages};

use crate::args::{
    Format, Output, OutputArgs, RankArgs, SelectionArgs, UsageError, WindowArgs, WorkloadArgs,
};
use crate::contents::Contents;
use crate::{console, serve};

#[derive(Args)]
#[command(after_help = "Examples:
  gfxprof view workloads/app/MI300X      verdicts, roofline and every metric
  gfxprof view BEFORE AFTER              compare two workloads
  gfxprof view out_results.db -k gemm    a trace, with a filter already set
  gfxprof view DIR -o report.html        one file to send to a colleague")]
pub struct ViewArgs {
    /// Workloads and traces, told apart by what they hold
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// The port on 127.0.0.1; 0 for any [default: 8050, or a free one]
    #[arg(long, value_name = "PORT")]
    port: Option<u16>,

    /// Writes or replaces one self-contained HTML file, and starts no server
    #[arg(short, long, value_name = "FILE", conflicts_with = "port")]
    output: Option<PathBuf>,

    #[command(flatten)]
    selection: SelectionArgs,

    #[command(flatten)]
    ranks: RankArgs,

    #[command(flatten)]
    workload: WorkloadArgs,

    #[command(flatten)]
    window: WindowArgs,
}

impl ViewArgs {
    pub fn run(&self) -> Result<()> {
        let file = self.output.as_ref().map(|file| OutputArgs::to_file(Format::Html, file));
        let file = file.map(|file| file.resolve_with(&[Format::Html])).transpose()?;
        let (mut workloads, mut traces) = (Vec::new(), Vec::new());
        for path in &self.paths {
            let contents = Contents::of(path);
            workloads.extend(contents.workload.then(|| path.clone()));
            traces.extend(contents.trace.then(|| path.clone()));
        }
        let refusal =
            "--shard cannot serve a timeline, which needs every event; use it with summary";
        ensure!(!workloads.is_empty() || self.ranks.shards().is_none(), UsageError(refusal.into()));
        let mut inputs = Vec::new();
        if !workloads.is_empty() {
            let (selection, ranks) = (&self.selection, &self.ranks);
            inputs.push(workload_input(
                &workloads,
                selection,
                ranks,
                &self.workload,
                Start::default(),
            )?);
        }
        if !traces.is_empty() {
            inputs.push(self.trace_input(&traces)?);
        }
        let site = Site { inputs };
        match file {
            Some(file) => save(&site, &file),
            None => serve::serve(&site, self.port),
        }
    }

    fn trace_input(&self, paths: &[PathBuf]) -> Result<Input> {
        let filter = Selection {
            window: self.window.window(),
            ranks: self.ranks.filter(),
            ..self.selection.for_input(0, 1)?
        };
        let pages =
            console::with_progress(|progress| TracePages::open(paths.into(), filter, progress))?;
        Ok(pages.into_input(title(paths)))
    }
}

pub fn save(site: &Site, output: &Output) -> Result<()> {
    let page = site.save()?;
    output.write_with(|out| page.write(out))
}

/// All workloads and jobs are one input, so that they can be compared.
pub fn workload_input(
    paths: &[PathBuf],
    selection: &SelectionArgs,
    ranks: &RankArgs,
    workload: &WorkloadArgs,
    start: Start,
) -> Result<Input> {
    let start = Start { normalization: workload.normalization, ..start };
    let inputs = workload.open_all(paths, selection, ranks)?;
    let runs = WorkloadArgs::drive(ranks, |driver| {
        Explorer::open_all(inputs, &start.blocks, start.normalization, driver)
    })?;
    let alone = "a page is made by one process; run this without srun or mpirun";
    let runs = runs.ok_or(UsageError(alone.into()))?;
    Ok(WorkloadPages::new(runs, start).into_input(title(paths))?)
}

fn title(paths: &[PathBuf]) -> String {
    match paths {
        [first, _, _, _, ..] => format!("{} and {} more", first.display(), paths.len() - 1),
        few => few.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(", "),
    }
}
