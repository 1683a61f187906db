use std::io::{BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use gfxprof_base::{Drafts, write_stdout};
use gfxprof_import::Trace;
use gfxprof_model::Domain;
use gfxprof_report::{
    Report, TextStyle, TimeUnit, write_csv, write_html, write_json, write_markdown, write_text,
};
use gfxprof_summary::present::{Naming, Options, Style, SummaryReport};
use gfxprof_summary::{Group, Request, Summary};

use crate::args::{PlaceArgs, ShardArgs, TraceArgs, UsageError};
use crate::console;

const DEFAULT_ROWS: usize = 10;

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
    formats: Vec<Format>,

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

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    #[value(aliases = ["text", "stdout"])]
    Console,
    Json,
    /// As `rocpd summary` writes it
    Csv,
    /// CSV files as `rocprofv3 --stats` writes them
    Stats,
    #[value(alias = "markdown")]
    Md,
    Html,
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
        if !self.baseline.is_empty() && self.formats.contains(&Format::Stats) {
            bail!(UsageError(
                "-f stats has no place for a comparison; leave out --baseline".into()
            ));
        }
        let mut trace = Trace::open(&self.trace.input)?;
        let mut earlier =
            (!self.baseline.is_empty()).then(|| Trace::open(&self.baseline)).transpose()?;
        let summary = self.summarize(&mut trace)?;
        let baseline = earlier.as_mut().map(|it| self.summarize(it)).transpose()?;
        let (Some(summary), None | Some(Some(_))) = (summary, &baseline) else { return Ok(()) };
        let baseline = baseline.flatten();

        let mut drafts = Drafts::default();
        let formats = if self.formats.is_empty() { &[Format::Console][..] } else { &self.formats };
        for &format in formats {
            let report =
                SummaryReport::new(self.title(), &summary, baseline.as_ref(), self.options(format));
            if format == Format::Console
                || formats.len() == 1 && format != Format::Stats && !self.place.is_given()
            {
                write_stdout(|out| self.render(out, format, &report))?;
            } else {
                self.write_files(format, &report, &mut drafts)?;
            }
        }
        drafts.commit()?.iter().for_each(|path| console::say(&format!("wrote {}", path.display())));
        Ok(())
    }

    /// `None` if this process did only its share of the ranks.
    fn summarize(&self, trace: &mut Trace) -> Result<Option<Summary>> {
        let gaps = self.top.filter(|&rows| rows > 0).unwrap_or(DEFAULT_ROWS);
        let (filter, shards) = (self.trace.filter()?, self.shard.shards());
        let request = Request { gaps, by_rank: self.summary_by_rank, shards: shards.as_ref() };
        let (outcome, summary) = console::with_progress(|progress| {
            Summary::of_ranks(trace, &filter, request, progress)
        })?;
        self.shard.report(&outcome);
        let Some(summary) = summary else { return Ok(None) };
        if filter.narrows_dispatches() && summary.group(Group::Kernels).is_empty() {
            bail!("nothing is selected: no finished dispatch passes all of the filters ({filter})");
        }
        console::notices(&summary.notices);
        Ok(Some(summary))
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
                .or((format == Format::Console).then_some(DEFAULT_ROWS))
                .filter(|&rows| rows > 0),
            unit: self.time_unit,
            domains: (!self.region_categories.is_empty())
                .then(|| self.region_categories.iter().filter_map(|category| category.0).collect()),
            domain_summary: self.domain_summary,
            by_rank: self.summary_by_rank,
            naming: match (self.mangled_kernels, self.truncate_kernels) {
                (true, _) => Naming::Mangled,
                (_, true) => Naming::Short,
                _ => Naming::AsRecorded,
            },
        }
    }

    fn render(
        &self,
        out: &mut impl Write,
        format: Format,
        report: &SummaryReport,
    ) -> std::io::Result<()> {
        let style = TextStyle { ascii: self.ascii, ..TextStyle::for_stdout() };
        match format {
            Format::Console => write_text(out, &report.document(), &style),
            Format::Json => write_json(out, &report.json()),
            Format::Csv | Format::Stats => report.write_csv(out),
            Format::Md => write_markdown(out, &report.document(), style.decimals),
            Format::Html => write_html(out, &self.title(), &report.document(), style.decimals),
        }
    }

    fn write_files(
        &self,
        format: Format,
        report: &SummaryReport,
        drafts: &mut Drafts,
    ) -> Result<()> {
        let mut write = |name: String,
                         content: &dyn Fn(
            &mut BufWriter<gfxprof_base::Draft>,
        ) -> std::io::Result<()>| {
            let mut out = BufWriter::new(drafts.create(&self.place.file(&name))?);
            content(&mut out).and_then(|()| out.flush())
        };
        if matches!(format, Format::Csv | Format::Stats) && self.baseline.is_empty() {
            for table in
                report.tables(if format == Format::Csv { Style::Rocpd } else { Style::Rocprofv3 })
            {
                write(format!("{}.csv", table.title), &|out| write_csv(out, &table))?;
            }
        } else {
            let extension = format.to_possible_value().expect("no format is hidden");
            write(format!("summary.{}", extension.get_name()), &|out| {
                self.render(out, format, report)
            })?;
        }
        Ok(())
    }
}
