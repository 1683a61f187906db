//! `gfxprof convert`.

use anyhow::Result;
use clap::{Args, ValueEnum};
use gfxprof_engine::trace::convert;
use gfxprof_export::{AgentIndex, Format, Options};

use crate::args::{PlaceArgs, TraceArgs, UsageError};
use crate::console;

const EXAMPLES: &str = "\
Examples:
  gfxprof convert -i run.db -f pftrace                 A timeline for ui.perfetto.dev
  gfxprof convert -i run.db -f csv parquet -d tables   Two formats from one reading
  gfxprof convert -i csv-folder -f rocpd -o run        A database for AMD's tools
  gfxprof convert -i run.db -f pftrace --start 40% --end 45%
                                                       Part of a trace too big to view";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct ConvertArgs {
    #[command(flatten)]
    trace: TraceArgs,

    /// The formats to write
    #[arg(
        short = 'f',
        long = "output-format",
        visible_alias = "format",
        value_name = "FORMAT",
        num_args = 1..,
        value_delimiter = ',',
        ignore_case = true,
        required = true,
        help_heading = "Output"
    )]
    formats: Vec<FormatName>,

    #[command(flatten)]
    place: PlaceArgs,

    /// Name each kernel after the innermost marker around its launch
    #[arg(long)]
    kernel_rename: bool,

    /// How agents are numbered
    #[arg(long, value_name = "INDEX", default_value = "relative", ignore_case = true)]
    agent_index_value: AgentIndexName,

    /// Give timelines a track for each hardware queue, not for each HIP stream
    #[arg(long)]
    group_by_queue: bool,

    /// Accepted for rocpd's sake: no tracing session is run, so there is no buffer to tune
    #[arg(
        long = "perfetto-backend",
        aliases = ["perfetto-buffer-fill-policy", "perfetto-buffer-size", "perfetto-shmem-size-hint"],
        hide = true
    )]
    perfetto_settings: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum FormatName {
    /// rocprofv3's files
    Csv,
    /// A Perfetto timeline; also spelled perfetto
    #[value(alias = "perfetto")]
    Pftrace,
    /// Trace-event JSON as the PyTorch profiler writes it; also spelled json
    #[value(alias = "json")]
    Chrome,
    /// One file a table, for DuckDB, Polars or pandas
    Parquet,
    /// A database for AMD's tools; also spelled db
    #[value(alias = "db")]
    Rocpd,
    #[value(hide = true)]
    Otf2,
}

impl FormatName {
    pub fn format(&self) -> Result<Format, UsageError> {
        match self {
            Self::Csv => Ok(Format::Csv),
            Self::Pftrace => Ok(Format::Perfetto),
            Self::Chrome => Ok(Format::Chrome),
            Self::Parquet => Ok(Format::Parquet),
            Self::Rocpd => Ok(Format::Rocpd),
            Self::Otf2 => Err(UsageError(
                "gfxprof does not write OTF2. Use -f pftrace for a timeline, or -f rocpd for a database to give to AMD's `rocpd convert -f otf2`".into(),
            )),
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum AgentIndexName {
    /// The node's id, whatever devices are hidden
    Absolute,
    /// Among the visible CPUs and GPUs
    Relative,
    /// Among agents of one kind: GPU 0, GPU 1
    TypeRelative,
}

impl From<AgentIndexName> for AgentIndex {
    fn from(name: AgentIndexName) -> Self {
        match name {
            AgentIndexName::Absolute => Self::Absolute,
            AgentIndexName::Relative => Self::Relative,
            AgentIndexName::TypeRelative => Self::TypeRelative,
        }
    }
}

impl ConvertArgs {
    pub fn run(&self) -> Result<()> {
        let formats: Vec<_> =
            self.formats.iter().map(FormatName::format).collect::<Result<_, _>>()?;
        let options = Options {
            kernel_rename: self.kernel_rename,
            group_by_queue: self.group_by_queue,
            agent_index: self.agent_index_value.into(),
        };
        let (selection, run, prefix) =
            (self.trace.selection()?, self.trace.open()?, self.place.prefix("out"));
        let (files, notices) = console::with_progress(|progress| {
            convert(&run, &selection, &formats, &prefix, &options, progress)
        })?;
        console::notices(&notices);
        files.iter().for_each(|file| console::say(&format!("Wrote {}", file.display())));
        Ok(())
    }
}
