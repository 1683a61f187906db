//! `gfxprof analyze`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use gfxprof_engine::Driver;
use gfxprof_engine::counters::present::{
    MetricListing, RooflineChoice, TimeUnit, roofline_svg, write_database,
};
use gfxprof_engine::counters::{self, DataType, Level, Medium, ReportOptions};
use gfxprof_report::Format;
use gfxprof_web::Start;

use crate::args::{Output, OutputArgs, RankArgs, RunArgs, SelectionArgs, UsageError, WorkloadArgs};
use crate::pages::{Pages, save};
use crate::{console, serve};

const EXAMPLES: &str = "\
Examples:
  gfxprof analyze -p DIR                       top kernels, their limiters, and findings
  gfxprof analyze -p DIR -b roof               the roofline; -o FILE.svg saves it
  gfxprof analyze -p DIR -k 0 -b memchart l2   two blocks, for the top kernel
  gfxprof analyze -p DIR --iteration \">1\"      skip each kernel's first launch
  gfxprof analyze -p DIR --per-kernel -f json  every metric of every kernel
  gfxprof analyze -p DIR -o report.db          the same as an SQLite database
  gfxprof analyze -p DIR --gui                 in a browser; -o report.html saves the page
  gfxprof analyze -p JOB                       a folder of ranks: their spread and stragglers
  gfxprof analyze -p JOB -f parquet -o OUT     every dispatch with its metrics, by rank
  gfxprof analyze -p BEFORE -p AFTER           compare two runs
  gfxprof analyze -p DIR -k 0 -p DIR -k 1      compare two kernels of one run";

#[derive(Args)]
#[command(after_help = EXAMPLES, mut_arg("format", |format| {
    format.help("These and svg go to standard output unless a file is named; txt, html and db make a new file, and parquet a folder")
}))]
pub struct AnalyzeArgs {
    /// A workload folder, a counter file or a folder of ranks. Repeat it to compare runs with the first; repeated filters pair in order
    #[arg(short, long = "path", value_name = "DIR", num_args = 1.., required_unless_present = "list_metrics")]
    paths: Vec<PathBuf>,

    /// What to show: all, numbers (16, 16.1, 16.1.3), aliases (vl1d), ids (vl1d.coalescing) or hardware blocks (TCP)
    #[arg(short, long = "block", value_name = "BLOCK", num_args = 1.., value_delimiter = ',')]
    blocks: Vec<String>,

    /// Gives the metrics of each kernel as well
    #[arg(long)]
    per_kernel: bool,

    /// Lists every kernel and dispatch, and no metrics
    #[arg(long, conflicts_with_all = ["blocks", "per_kernel"])]
    list_stats: bool,

    /// Lists the metrics of an architecture or a workload; with blocks or ids, describes those
    #[arg(long, value_name = "ARCH|BLOCK", num_args = 0.., conflicts_with_all = ["blocks", "list_stats"])]
    list_metrics: Option<Vec<String>>,

    /// How many kernels and dispatches the tables list [default: 10]
    #[arg(long, value_name = "N")]
    max_stat_num: Option<usize>,

    /// ns, us, ms or s
    #[arg(short, long, value_name = "UNIT", default_value = "ns")]
    time_unit: TimeUnit,

    /// The work the roofline shows: FP, FP64, FP32, FP16, BF16, FP8, FP6, INT, I32 or I8 [default: FP, else INT]
    #[arg(short = 'R', long, value_name = "TYPE")]
    roofline_data_type: Option<DataType>,

    /// The levels the roofline shows: HBM, L2, L1, LDS [default: all]
    #[arg(short = 'm', long = "mem-level", value_name = "LEVEL", num_args = 1.., value_delimiter = ',')]
    levels: Vec<Level>,

    /// Serves the report to a browser, as gfxprof view does [default: port 8050, or a free one]
    #[arg(long, value_name = "PORT", conflicts_with_all = ["format", "file", "name", "list_metrics", "list_stats"])]
    gui: Option<Option<u16>>,

    /// Accepted for rocprof-compute's sake: the same as --gui 0
    #[arg(long, requires = "gui", hide = true)]
    random_port: bool,

    #[command(flatten)]
    runs: RunArgs,
    #[command(flatten)]
    selection: SelectionArgs,

    #[command(flatten)]
    ranks: RankArgs,

    #[command(flatten)]
    workload: WorkloadArgs,

    #[command(flatten)]
    output: OutputArgs,
}

impl AnalyzeArgs {
    pub fn run(&self) -> Result<()> {
        let output = self.output.resolve_with(&[
            Format::Svg,
            Format::Sqlite,
            Format::Html,
            Format::Parquet,
        ])?;
        if output.format() == Format::Parquet {
            ensure!(
                self.paths.len() == 1,
                UsageError("Parquet holds one workload or job; give one -p".into())
            );
        }
        if let Some(words) = &self.list_metrics {
            return self.list_metrics(words, &output);
        }
        if self.gui.is_some() || output.format() == Format::Html {
            return self.page(&output);
        }
        self.report(&output)
    }

    fn report(&self, output: &Output) -> Result<()> {
        let options = ReportOptions {
            medium: match output.format() {
                Format::Sqlite => Medium::Database,
                Format::Svg => Medium::Roofline,
                _ if output.is_screen() => Medium::Screen,
                _ => Medium::File,
            },
            blocks: self.blocks.clone(),
            normalization: self.workload.normalization,
            per_kernel: self.per_kernel,
            list_stats: self.list_stats,
            most_rows: self.max_stat_num,
            time_unit: self.time_unit,
            roofline: self.roofline(),
        };
        let inputs = self.workload.open_all(
            self.runs.counter_runs(&self.paths)?,
            &self.selection,
            &self.ranks,
        )?;
        let Some(made) =
            self.ranks.shard.drive(|driver| counters::report(inputs, &options, driver))?
        else {
            return Ok(());
        };
        let runs = &made.report.runs;
        console::notices(&made.report.notices());
        match output.format() {
            Format::Svg => {
                ensure!(
                    runs.len() == 1,
                    UsageError("an SVG shows one workload; give one -p".into())
                );
                let svg = roofline_svg(&runs[0], &options.roofline).map_err(anyhow::Error::msg)?;
                Ok(output.write_with(|out| out.write_all(svg.as_bytes()))?)
            }
            Format::Sqlite => output.write_by_path(|draft| write_database(draft, runs)),
            Format::Parquet => {
                let folder = output.folder()?;
                let files = console::with_progress(|progress| {
                    made.write_parquet(&folder, &Driver::new(progress, None))
                })?;
                console::say(&format!("wrote {} file(s) in {}", files.len(), folder.display()));
                Ok(())
            }
            _ => output.write(&made.report),
        }
    }

    fn roofline(&self) -> RooflineChoice {
        RooflineChoice { data_type: self.roofline_data_type, levels: self.levels.clone() }
    }

    fn page(&self, output: &Output) -> Result<()> {
        let meaningless = [
            (
                self.time_unit != TimeUnit::default(),
                "--time-unit: it gives each time a fitting unit",
            ),
            (self.max_stat_num.is_some(), "--max-stat-num: it lists every kernel"),
            (self.list_stats, "--list-stats: its Overview lists every kernel"),
        ];
        if let Some((_, why)) = meaningless.into_iter().find(|(is_given, _)| *is_given) {
            return Err(UsageError(format!("a page does not take {why}")).into());
        }
        let start =
            Start { blocks: self.blocks.clone(), roofline: self.roofline(), ..Start::default() };
        let pages = Pages {
            paths: &self.paths,
            runs: &self.runs,
            selection: &self.selection,
            ranks: &self.ranks,
            workload: &self.workload,
            start,
            window: None,
        };
        let site = pages.site()?;
        match self.gui {
            Some(port) => serve::serve(&site, self.random_port.then_some(0).or(port)),
            None => save(&site, output),
        }
    }

    fn list_metrics(&self, words: &[String], output: &Output) -> Result<()> {
        let (archs, blocks): (Vec<String>, Vec<String>) =
            words.iter().cloned().partition(|word| word.starts_with("gfx"));
        let catalogue = match (archs.first(), self.paths.first()) {
            (None, Some(path)) => counters::Input::open(
                &self.runs.counter_runs(std::slice::from_ref(path))?[0],
                &self.workload.options(),
            )?
            .catalogue()
            .clone(),
            (arch, _) => self.workload.catalogue(arch.map(String::as_str))?.into(),
        };
        let rows = catalogue.choose(&blocks)?.rows;
        output.write(&MetricListing { catalogue: &catalogue, rows, described: !blocks.is_empty() })
    }
}
