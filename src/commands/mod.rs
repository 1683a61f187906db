//! One module a command.

mod analyze;
mod bubbles;
mod ceilings;
mod completions;
mod convert;
mod doctor;
mod explain;
mod manpages;
mod merge;
mod profile;
mod query;
mod sdk_version;
mod summary;
mod trace;
pub mod validate;
mod view;

use std::process::ExitCode;

use anyhow::Result;
use clap::Subcommand;

#[derive(Subcommand)]
pub enum Command {
    /// Turn recorded hardware counters into metrics, and compare runs
    Analyze(analyze::AnalyzeArgs),
    /// Run a program once a pass, and collect its hardware counters
    Profile(profile::ProfileArgs),
    /// Run a program, and record its calls, kernels, markers, CPU stacks and sensors
    Trace(trace::RecordArgs),
    /// Write a trace as CSV, Perfetto, Chrome JSON, Parquet or rocpd
    Convert(convert::ConvertArgs),
    /// Show a metric's meaning, formula and counters, and the numbers behind its value
    Explain(explain::ExplainArgs),
    /// Find idle gaps inside HIP graph launches, and fail if they are too long
    Bubbles(bubbles::BubblesArgs),
    /// Sum up a trace: kernels, calls, copies, markers, and each GPU's idle time
    Summary(summary::SummaryArgs),
    /// Check that a profile holds what it should, against JSON rules
    Validate(validate::ValidateArgs),
    /// Explore workloads and traces in a browser
    View(view::ViewArgs),
    /// Run SQL on any trace, with rocpd's views
    Query(query::QueryArgs),
    /// Join any number of traces in one rocpd database
    Merge(merge::MergeArgs),
    /// Say what this machine can collect, what it lacks, and how to get it
    Doctor(doctor::DoctorArgs),
    /// Print a script that completes commands and flags in a shell
    Completions(completions::CompletionsArgs),
    /// Write the man pages
    Manpages(manpages::ManpagesArgs),
    #[command(name = gfxprof_collect::ceilings::SUBCOMMAND, hide = true)]
    Ceilings(ceilings::CeilingsArgs),
    #[command(name = gfxprof_collect::probe::SDK_SUBCOMMAND, hide = true)]
    SdkVersion(sdk_version::SdkVersionArgs),
}

impl Command {
    /// `describe` gives the whole command line, for the commands that document it.
    pub fn run(&self, describe: fn() -> clap::Command) -> Result<ExitCode> {
        match self {
            Self::Analyze(args) => args.run()?,
            Self::Bubbles(args) => return args.run(),
            Self::Ceilings(args) => args.run()?,
            Self::SdkVersion(args) => args.run()?,
            Self::Completions(args) => args.run(&describe())?,
            Self::Convert(args) => args.run()?,
            Self::Doctor(args) => args.run()?,
            Self::Explain(args) => args.run()?,
            Self::Profile(args) => args.run()?,
            Self::Query(args) => args.run()?,
            Self::Manpages(args) => args.run(describe())?,
            Self::Merge(args) => args.run()?,
            Self::Summary(args) => args.run()?,
            Self::Trace(args) => return args.run(),
            Self::Validate(args) => return args.run(),
            Self::View(args) => args.run()?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
