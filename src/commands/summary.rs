//! `gfxprof summary`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use clap::builder::PossibleValue;
use gfxprof_base::{Drafts, Naming};
use gfxprof_engine::Need;
use gfxprof_engine::trace::{SummaryOptions, list_runs, summarize};
use gfxprof_model::Domain;
use gfxprof_report::{Format, TextStyle, TimeUnit, render, write_csv};
use gfxprof_summary::Summary;
use gfxprof_summary::present::{ListedRun, Naming as KernelNaming, Options, Style, SummaryReport};

use crate::args::{Output, PlaceArgs, ShardArgs, TraceArgs, UsageError, format_names};
use crate::console;

const DEFAULT_ROWS: usize = 10;
const FORMATS: [Format; 5] =
    [Format::Text, Format::Json, Format::Csv, Format::Markdown, Format::Html];
/// CSV in another style.
const STATS: &str = "stats";

#[derive(Args)]
#[command(after_help = "Examples:
  gfxprof summary -i out_results.db
  gfxprof summary -i out/ -k gemm --start 25% --end 75%
  gfxprof summary -i job/ --rank 0-7
  gfxprof summary -i after.db --baseline before.db
  gfxprof summary -i out/ -f csv -d tables --summary-by-rank")]
pub struct SummaryArgs {
    #[command(flatten)]
    trace: TraceArgs,

    /// Compares the input with this earlier run, under the same filters
    #[arg(long, visible_alias = "compare", value_name = "PATH", num_args = 1.., help_heading = "Input")]
    baseline: Vec<PathBuf>,

    #[command(flatten)]
    shard: ShardArgs,

    #[command(flatten)]
    place: PlaceArgs,

    /// One format goes to standard output, unless -o or -d is given; several go to files
    #[arg(short = 'f', long = "output-format", visible_alias = "format", value_name = "FORMAT", num_args = 1.., ignore_case = true)]
    #[arg(value_parser = format_names(&FORMATS, [PossibleValue::new(STATS).help("CSV files as `rocprofv3 --stats` writes them")]))]
    formats: Vec<String>,

    /// Rows in each table; 0 for all [default: 10 on the console, otherwise all]
    #[arg(long, visible_alias = "max-stat-num", value_name = "N")]
    top: Option<usize>,

    /// ns, us, ms or s [default: whichever suits each column]
    #[arg(
        short = 'u',
        long,
        visible_alias = "summary-units",
        short_alias = 't',
        value_name = "UNIT"
    )]
    time_unit: Option<TimeUnit>,

    /// Adds a table with each domain's total
    #[arg(long)]
    domain_summary: bool,

    /// Adds each process's own tables
    #[arg(long)]
    summary_by_rank: bool,

    /// Shows only these kinds of call: HIP, HSA, MARKER, RCCL, OMPT, ROCDECODE, ROCJPEG, HOST, or NONE
    #[arg(long, value_name = "CATEGORY", num_args = 1.., value_parser = category)]
    region_categories: Vec<Category>,

    /// Names kernels by their symbols, where the trace has them
    #[arg(long, conflicts_with = "truncate_kernels")]
    mangled_kernels: bool,

    /// Uses short kernel names in CSV and JSON too
    #[arg(long)]
    truncate_kernels: bool,

    /// Draws text with ASCII characters only
    #[arg(long)]
    ascii: bool,
}

/// `None` stands for no category at all.
#[derive(Clone)]
struct Category(Option<Domain>);

fn category(text: &str) -> Result<Category, String> {
    match Domain::of(text) {
        _ if text.eq_ignore_ascii_case("none") => Ok(Category(None)),
        Domain::Other if !text.eq_ignore_ascii_case("host") => {
            Err("expected HIP, HSA, MARKER, RCCL, OMPT, ROCDECODE, ROCJPEG, HOST or NONE".into())
        }
        domain => Ok(Category(Some(domain))),
    }
}

impl SummaryArgs {
    pub fn run(&self) -> Result<()> {
        let is_stats = |name: &str| name.eq_ignore_ascii_case(STATS);
        if !self.baseline.is_empty() && self.formats.iter().any(|name| is_stats(name)) {
            bail!(UsageError(
                "-f stats has no place for a comparison; leave out --baseline".into()
            ));
        }
        let Some((summaries, runs)) = self.summarize()? else { return Ok(()) };
        let (default, mut drafts) = (["text".to_owned()], Drafts::default());
        let names = if self.formats.is_empty() { &default[..] } else { &self.formats };
        for name in names {
            let format = Format::named(name).unwrap_or(Format::Csv);
            let report = SummaryReport::new(
                self.title(),
                &summaries[0],
                summaries.get(1),
                self.options(format),
            )
            .with_runs(runs.clone());
            if format == Format::Text
                || names.len() == 1 && !is_stats(name) && !self.place.is_given()
            {
                Output::new(format, None).styled(2, self.ascii).write(&report)?;
            } else if format == Format::Csv && self.baseline.is_empty() {
                for table in
                    report.tables(if is_stats(name) { Style::Rocprofv3 } else { Style::Rocpd })
                {
                    let file = self.place.file(&format!("{}.csv", table.title));
                    drafts.write(&file, Naming::Replace, |out| write_csv(out, &table))?;
                }
            } else {
                let file = self.place.file(&format!("summary.{}", format.extension()));
                drafts.write(&file, Naming::Replace, |out| {
                    render(out, &report, format, &TextStyle::default())
                })?;
            }
        }
        console::wrote(&drafts.commit()?);
        Ok(())
    }

    /// The input's summary and then the baseline's, with the input's runs. `None` if this process did only its share of the ranks.
    fn summarize(&self) -> Result<Option<(Vec<Summary>, Vec<ListedRun>)>> {
        let inputs: Vec<&Vec<PathBuf>> = [&self.trace.input, &self.baseline]
            .into_iter()
            .filter(|paths| !paths.is_empty())
            .collect();
        let (mut runs, mut listed) = (Vec::new(), Vec::new());
        for (place, paths) in inputs.iter().enumerate() {
            // The baseline's `--run` comes first, as it does for `analyze`.
            let paths =
                self.trace.runs.paths_of_input(paths, inputs.len() - 1 - place, inputs.len());
            let found = paths.find(Need::Timeline)?;
            let run = paths.choose(&found, Need::Timeline)?;
            console::notices(&run.notices);
            if place == 0 {
                listed = list_runs(&found, &run);
            }
            runs.push(run);
        }
        let gaps = self.top.filter(|&rows| rows > 0).unwrap_or(DEFAULT_ROWS);
        let (selection, options) =
            (self.trace.selection()?, SummaryOptions { gaps, by_rank: self.summary_by_rank });
        let mut summaries = Vec::new();
        for run in &runs {
            summaries
                .extend(self.shard.drive(|driver| summarize(run, &selection, options, driver))?);
        }
        summaries.iter().for_each(|summary| console::notices(&summary.notices));
        Ok((!summaries.is_empty()).then_some((summaries, listed)))
    }

    fn title(&self) -> String {
        match &self.trace.input[..] {
            [only] => only.display().to_string(),
            several => format!("{} inputs", several.len()),
        }
    }

    fn options(&self, format: Format) -> Options {
        Options {
            rows: self
                .top
                .or((format == Format::Text).then_some(DEFAULT_ROWS))
                .filter(|&rows| rows > 0),
            unit: self.time_unit,
            domains: (!self.region_categories.is_empty())
                .then(|| self.region_categories.iter().filter_map(|category| category.0).collect()),
            domain_summary: self.domain_summary,
            by_rank: self.summary_by_rank,
            naming: match (self.mangled_kernels, self.truncate_kernels) {
                (true, _) => KernelNaming::Mangled,
                (_, true) => KernelNaming::Short,
                _ => KernelNaming::AsRecorded,
            },
        }
    }
}
