//! `gfxprof profile`

use std::ffi::OsString;
use std::io::Write;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use gfxprof_base::write_stdout;
use gfxprof_collect::profile::{
    Destination, Filters, Iterations, MetricChoice, Profile, visible_machine,
};
use gfxprof_collect::ranks::{Rank, launcher};
use gfxprof_collect::{CommandDetail, ceilings};
use gfxprof_counters::present::PlanReport;
use gfxprof_metrics::Fact;
use gfxprof_metrics::hardware::Architecture;
use gfxprof_metrics::plan::{MetricSet, Plan};

use crate::args::{CollectorName, MetricArgs, OutputArgs, UsageError};
use crate::console;

const EXAMPLES: &str = "\
Examples:
  gfxprof profile -n first --set triage -- ./app       Three passes, into workloads/first
  gfxprof profile -n first -b vl1d -- ./app            Adds the passes that this block lacks
  gfxprof profile -d work -k gemm -- ./app             Every metric, for matching kernels
  gfxprof profile -n job --one-run -- ./app            One run, for a program that repeats itself
  gfxprof profile --dry-run --arch gfx942 -b TCP       Shows the passes, without a GPU
  mpirun -n 4 gfxprof profile -n solver -- ./app       A folder for each rank";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct ProfileArgs {
    /// Writes to workloads/NAME/<GPU model>, or to workloads/NAME/<rank> under mpirun and srun
    #[arg(short = 'n', long = "name", value_name = "NAME", value_parser = parse_name)]
    workload: Option<String>,

    /// Writes here instead; expands %hostname%, %gpumodel%, %rank% and %env{VAR}%
    #[arg(short = 'd', long, value_name = "DIR")]
    output_directory: Option<String>,

    /// Empties an existing workload first, instead of adding the passes that it lacks
    #[arg(long)]
    overwrite: bool,

    /// Stores the program's arguments too, which may hold tokens
    #[arg(long)]
    keep_command: bool,

    /// Counts only kernels whose names hold this text or match this regular expression
    #[arg(short, long = "kernel", value_name = "PATTERN", num_args = 1..)]
    kernels: Vec<String>,

    /// Counts only these launches of each kernel, from 1: 3, 3-5 or 3:5
    #[arg(long, value_name = "RANGE", num_args = 1.., value_delimiter = ',')]
    kernel_iteration_range: Vec<Iterations>,

    /// Runs the program once, and gives each launch of a kernel the next pass
    #[arg(long)]
    one_run: bool,

    /// Who counts [default: the agent, where it knows the program's rocprofiler-sdk]
    #[arg(long, value_name = "WHO", ignore_case = true)]
    collector: Option<CollectorName>,

    /// Does not measure the roofline's ceilings
    #[arg(long, conflicts_with = "roof_only")]
    no_roof: bool,

    /// Measures the ceilings and nothing else
    #[arg(long, conflicts_with_all = ["no_roof", "metrics", "dry_run"])]
    bench_only: bool,

    /// The GPU whose ceilings are measured
    #[arg(long, value_name = "N", default_value_t = 0)]
    device: u32,

    /// Prints the passes, and why each counter is there, without running anything
    #[arg(long)]
    dry_run: bool,

    /// The architecture to plan for, such as gfx942; by default that of this machine's GPU
    #[arg(long, value_parser = |text: &str| Ok::<_, String>(text.to_ascii_lowercase()))]
    arch: Option<String>,

    /// The program and its arguments
    #[arg(last = true)]
    command: Vec<OsString>,

    #[command(flatten)]
    metrics: MetricArgs,

    #[command(flatten)]
    output: OutputArgs,
}

fn parse_name(name: &str) -> Result<String, &'static str> {
    let is_path = name.contains('/') || ["", ".", ".."].contains(&name);
    if is_path {
        Err("a name is one folder's name; give a path with -d")
    } else {
        Ok(name.to_owned())
    }
}

impl ProfileArgs {
    pub fn run(&self) -> Result<()> {
        if self.metrics.list_sets {
            return Ok(write_stdout(|out| {
                MetricSet::all().try_for_each(|set| writeln!(out, "{:<24}{}", set.name, set.about))
            })?);
        }
        if self.dry_run {
            return self.print_plan();
        }
        let destination = self
            .output_directory
            .clone()
            .map(Destination::Template)
            .or(self.workload.clone().map(Destination::Named));
        let profile = Profile {
            destination: destination.ok_or(UsageError(
                "name the workload with -n NAME, or its folder with -d DIR".into(),
            ))?,
            command: &self.command,
            command_detail: CommandDetail::new(self.keep_command),
            filters: Filters {
                kernels: self.kernels.clone(),
                iterations: self.kernel_iteration_range.clone(),
            },
            one_run: self.one_run,
            collector: self.collector.map(Into::into),
            arch: self.arch.as_deref(),
            device: self.device,
            overwrite: self.overwrite,
            rank: Rank::of_this_process(),
            say: &console::say,
            measure: &|file, rocm| {
                Ok(console::with_progress(|progress| {
                    ceilings::measure(self.device, rocm, file, progress)
                })?)
            },
        };
        if self.bench_only {
            console::say(&format!("wrote {}", profile.benchmark()?.display()));
            return Ok(());
        }
        self.check_command()?;
        let folder = profile.collect(|arch| self.choose(arch))?;
        console::say(&format!("wrote {0}; next: gfxprof analyze -p {0}", folder.display()));
        Ok(())
    }

    fn check_command(&self) -> Result<()> {
        let usage = "name the program after `--`, as in: gfxprof profile -n NAME -- ./app";
        ensure!(!self.command.is_empty(), UsageError(usage.into()));
        if let Some(launcher) = launcher(&self.command[0]) {
            bail!(UsageError(format!(
                "{launcher} must start gfxprof, so that each rank is profiled: {launcher} ... gfxprof profile -n NAME -- ./app"
            )));
        }
        Ok(())
    }

    fn choose(&self, arch: &str) -> Result<MetricChoice> {
        let (catalogue, rows) = self.metrics.choose(arch)?;
        let with_roofline = !self.no_roof && self.metrics.wants_roofline(&catalogue, &rows);
        let selectors = self.metrics.selectors(&catalogue);
        Ok(MetricChoice { catalogue, rows, selectors, with_roofline })
    }

    fn print_plan(&self) -> Result<()> {
        let machine = visible_machine(self.arch.as_deref(), self.device);
        let arch = self.arch.as_deref().or(machine.as_ref().map(|machine| machine.arch()));
        let arch = arch.context(UsageError(
            "there is no AMD GPU here to plan for; name one with --arch, such as gfx942".into(),
        ))?;
        let (catalogue, rows) = self.metrics.choose(arch)?;
        let of_largest_chip = || {
            let arch = Architecture::named(arch)?;
            Some(arch.l2_banks_per_xcd * arch.models().map(|model| model.xcds).max().unwrap_or(1))
        };
        let channels = machine
            .as_ref()
            .and_then(|machine| Some(machine.number(Fact::L2Channels)? as u32))
            .or_else(of_largest_chip);
        self.output
            .resolve()?
            .write(&PlanReport(&Plan::new(&catalogue, &rows, &[]), channels.unwrap_or(1)))
    }
}
