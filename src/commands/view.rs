//! `gfxprof view`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gfxprof_report::Format;
use gfxprof_web::Start;

use crate::args::{Output, RankArgs, RunArgs, SelectionArgs, WindowArgs, WorkloadArgs};
use crate::pages::{Pages, save};
use crate::serve;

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
    runs: RunArgs,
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
        let Self { paths, runs, selection, ranks, workload, .. } = self;
        let pages = Pages {
            paths,
            runs,
            selection,
            ranks,
            workload,
            start: Start::default(),
            window: Some(self.window.window()),
        };
        let site = pages.site()?;
        match &self.output {
            Some(file) => save(&site, &Output::new(Format::Html, Some(file))),
            None => serve::serve(&site, self.port),
        }
    }
}
