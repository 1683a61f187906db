//! `gfxprof validate`.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;
use clap::builder::PossibleValuesParser;
use gfxprof_base::{InputError, Naming, printable, write_file, write_stdout};
use gfxprof_collect::sysfs;
use gfxprof_engine::trace::{Validator, starting_rules};
use gfxprof_report::Format;
use gfxprof_validate::{
    GPU_CATEGORIES, GPU_METRICS, Label, RuleFile, Settings, SliceChecks, TableRule,
    ValidationReport, builtin, implies, lint, load,
};

use crate::args::{Gate, Output, RankArgs, RunArgs, UsageError, format_names};
use crate::console;

/// validate-rocpd.py's code for a missing `--database`.
const NO_DATABASE: u8 = 64;
const DEFAULT_RULES: &str = "builtin:default";

#[derive(Args)]
#[command(
    infer_long_args = true,
    after_help = "Examples:
  gfxprof validate -db rocpd.db -r my-rules.json builtin:integrity
  gfxprof validate -db out/*.db -r builtin:transpose/kernels --junit report.xml
  gfxprof validate --init -db known-good.db > my-rules.json
  gfxprof validate --lint rules/*.json

Exit codes: 0 passed, 65 a check failed, 1 a database or rule file could not be read, 64 no database, 2 bad arguments."
)]
pub struct ValidateArgs {
    /// Databases, or any other traces or folders of them; all must pass. Also spelled -db
    #[arg(short = 'i', long, visible_alias = "input", value_name = "PATH", num_args = 1..)]
    database: Vec<PathBuf>,

    #[command(flatten)]
    runs: RunArgs,
    #[command(flatten)]
    ranks: RankArgs,

    /// Rule files, builtin:SET or builtin:SET/PART [default: builtin:default]
    #[arg(short = 'r', long, value_name = "RULES", num_args = 1..)]
    validation_rules: Vec<PathBuf>,

    /// Skips the queries that are tagged with these categories
    #[arg(long, value_name = "CATEGORY", num_args = 0.., ignore_case = true, value_parser = GPU_CATEGORIES)]
    gpu_category_to_skip: Vec<String>,

    /// The metrics that the recording GPU has, `all` or `none`; queries that require another are skipped [default: what this machine's GPU exposes, or all]
    #[arg(long, value_name = "METRIC", num_args = 1.., value_delimiter = ',', hide_possible_values = true,
          value_parser = PossibleValuesParser::new(GPU_METRICS.into_iter().chain(["all", "none"])))]
    gpu_metrics: Vec<String>,

    /// The time that one query may take, such as 90 or 500ms [default: 10 s, plus 30 s for each GB]
    #[arg(long, visible_alias = "time-limit", value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,

    #[arg(
        short = 'f',
        long = "output-format",
        visible_alias = "format",
        value_name = "FORMAT",
        ignore_case = true,
        default_value = "text",
value_parser = format_names(&[Format::Text, Format::Json, Format::Junit, Format::Markdown, Format::Csv, Format::Html], [])
    )]
    format: String,

    /// Writes to this file, and not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Also writes a JUnit report to this file
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,

    /// Leaves out the checks that passed
    #[arg(short, long)]
    quiet: bool,

    /// Writes a starting rule file from a database that is known to be good
    #[arg(long, value_name = "FILE", num_args = 0..=1, group = "mode", help_heading = "Rule files")]
    init: Option<Option<PathBuf>>,

    /// Checks these rule files, and those of -r, without a database
    #[arg(long, value_name = "RULES", num_args = 0.., group = "mode", help_heading = "Rule files")]
    lint: Option<Vec<PathBuf>>,

    /// Prints the rules of -r as one rule file; with no -r, lists the built-in sets
    #[arg(long, visible_alias = "list-rules", group = "mode", help_heading = "Rule files")]
    print_rules: bool,

    #[command(flatten)]
    slices: SliceArgs,
}

/// The flags of validate-perfetto-proto.py.
#[derive(Args)]
#[command(next_help_heading = "Perfetto traces")]
struct SliceArgs {
    /// The names of the slices, in the order in which they first occur; a name comes once for each of its depths
    #[arg(short, long, value_name = "NAME", num_args = 1..)]
    labels: Vec<String>,

    /// As --labels, but each need only be a part of the name
    #[arg(short = 's', long, value_name = "TEXT", num_args = 1.., conflicts_with = "labels")]
    label_substrings: Vec<String>,

    /// How many slices each label stands for
    #[arg(short, long, value_name = "N", num_args = 1..)]
    counts: Vec<u64>,

    /// The depth of each label, from 0
    #[arg(short, long, value_name = "N", num_args = 1..)]
    depths: Vec<u64>,

    /// The categories of the slices that the labels tell of [default: all]
    #[arg(short = 'm', long, value_name = "CATEGORY", num_args = 1..)]
    categories: Vec<String>,

    /// Annotations to count
    #[arg(long, value_name = "KEY", num_args = 1..)]
    key_names: Vec<String>,

    /// How many slices have each of those annotations
    #[arg(long, value_name = "N", num_args = 1..)]
    key_counts: Vec<u64>,

    /// Parts of the names of counter tracks, whose values must add up to more than 0
    #[arg(long, value_name = "TEXT", num_args = 1..)]
    counter_names: Vec<String>,
}

impl SliceArgs {
    fn rules(&self) -> Result<Vec<TableRule>> {
        let is_part = self.labels.is_empty();
        let names = if is_part { &self.label_substrings } else { &self.labels };
        ensure!(
            [self.counts.len(), self.depths.len()] == [names.len(); 2],
            UsageError("give as many --counts and --depths as labels".into())
        );
        ensure!(
            self.key_counts.len() == self.key_names.len(),
            UsageError("give as many --key-counts as --key-names".into())
        );
        let label = |(name, (&count, &depth)): (&String, (&u64, &u64))| Label {
            name: name.clone(),
            is_part,
            depth,
            count,
        };
        let checks = SliceChecks {
            labels: names.iter().zip(self.counts.iter().zip(&self.depths)).map(label).collect(),
            categories: self.categories.clone(),
            keys: self.key_names.iter().cloned().zip(self.key_counts.iter().copied()).collect(),
            counters: self.counter_names.clone(),
        };
        Ok(checks.rules())
    }
}

fn seconds(text: &str) -> Result<Duration> {
    let with_unit = if text.parse::<f64>().is_ok() { format!("{text}s") } else { text.to_owned() };
    Ok(Duration::from_nanos(gfxprof_model::parse_duration(&with_unit)?))
}

/// clap has no long flags with one dash.
pub fn respell(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut arguments: Vec<OsString> = arguments.collect();
    if arguments.get(1).is_some_and(|command| command == "validate") {
        for argument in &mut arguments {
            if let Some(rest) = argument
                .to_str()
                .and_then(|text| text.strip_prefix("-db"))
                .filter(|rest| rest.is_empty() || rest.starts_with('='))
            {
                *argument = format!("--database{rest}").into();
            }
        }
    }
    arguments
}

impl ValidateArgs {
    pub fn run(&self) -> Result<ExitCode> {
        match (&self.lint, &self.init) {
            (Some(files), _) => return self.lint(files),
            _ if self.print_rules => self.show_rules()?,
            // `--init good.db` can only mean the database.
            (_, Some(Some(database))) if self.database.is_empty() => {
                self.init(database, self.output.as_deref())?
            }
            _ if self.database.is_empty() => {
                console::say(
                    "error: no database is given; name one with -db, or see `gfxprof validate --help`",
                );
                return Ok(NO_DATABASE.into());
            }
            (_, Some(file)) => {
                ensure!(self.database.len() == 1, UsageError("--init takes one database".into()));
                self.init(&self.database[0], file.as_deref().or(self.output.as_deref()))?;
            }
            _ => return self.validate(),
        }
        Ok(ExitCode::SUCCESS)
    }

    fn validate(&self) -> Result<ExitCode> {
        let validator = Validator {
            rules: &self.rules()?,
            settings: self.settings(),
            time_limit: self.timeout,
            ranks: self.ranks.filter(),
            notify: &console::notices,
        };
        let paths = self.runs.paths(&self.database);
        let Some(verdicts) = self.ranks.shard.drive(|driver| validator.validate(&paths, driver))?
        else {
            return Ok(ExitCode::SUCCESS);
        };
        let unreadable: Vec<String> =
            verdicts.iter().filter_map(|placed| placed.verdict.checks.clone().err()).collect();
        unreadable.iter().for_each(|cause| console::say(&format!("error: {cause}")));
        let output = Output::new(
            Format::named(&self.format).unwrap_or(Format::Text),
            self.output.as_deref(),
        );
        let code = Gate::new(output, self.junit.as_ref())
            .conclude(&ValidationReport { verdicts, quiet: self.quiet })?;
        Ok(if unreadable.is_empty() { code } else { ExitCode::FAILURE })
    }

    fn rules(&self) -> Result<Vec<TableRule>> {
        let (default, mut rules) = ([PathBuf::from(DEFAULT_RULES)], self.slices.rules()?);
        let sources = if self.validation_rules.is_empty() && rules.is_empty() {
            &default[..]
        } else {
            &self.validation_rules
        };
        for source in sources {
            let loaded = load(source)?;
            loaded.hints.iter().for_each(|hint| console::say(&format!("hint: {hint}")));
            rules.extend(loaded.rules);
        }
        ensure!(!rules.is_empty(), "no validation rules loaded: \"required_tables\" is empty");
        Ok(rules)
    }

    fn settings(&self) -> Settings {
        let is_given = |metric: &&str| {
            self.gpu_metrics.iter().any(|given| given == "all" || implies(given, metric))
        };
        let (lacking, evidence) = if self.gpu_metrics.is_empty() {
            (
                sysfs::lacking_metrics(&sysfs::root()).unwrap_or_default(),
                "this machine's GPU does not expose",
            )
        } else {
            (
                GPU_METRICS.into_iter().filter(|metric| !is_given(metric)).collect(),
                "--gpu-metrics does not list",
            )
        };
        Settings {
            lacking: lacking.into_iter().map(str::to_owned).collect(),
            evidence: evidence.to_owned(),
            categories_to_skip: self.gpu_category_to_skip.clone(),
            time_limit: Duration::ZERO,
            threads: 1,
        }
    }

    fn lint(&self, files: &[PathBuf]) -> Result<ExitCode> {
        let files: Vec<&PathBuf> = files.iter().chain(&self.validation_rules).collect();
        ensure!(!files.is_empty(), UsageError("--lint needs rule files".into()));
        let problems: Vec<InputError> = files.iter().flat_map(|file| lint(file)).collect();
        write_stdout(|out| {
            problems
                .iter()
                .try_for_each(|problem| writeln!(out, "{}", printable(&problem.to_string())))?;
            writeln!(out, "{} rule file(s), {} problem(s)", files.len(), problems.len())
        })?;
        Ok(if problems.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn show_rules(&self) -> Result<()> {
        let text = if self.validation_rules.is_empty() && self.slices.rules()?.is_empty() {
            let line = |(set, parts): &(_, Vec<(&str, _)>)| {
                format!(
                    "{}{set}: {}",
                    builtin::PREFIX,
                    Vec::from_iter(parts.iter().map(|(part, _)| *part)).join(", ")
                )
            };
            Vec::from_iter(builtin::sets().iter().map(line)).join("\n")
        } else {
            serde_json::to_string_pretty(&RuleFile { required_tables: self.rules()? })?
        };
        Ok(Output::new(Format::Text, self.output.as_deref())
            .write_with(|out| writeln!(out, "{text}"))?)
    }

    fn init(&self, database: &Path, file: Option<&Path>) -> Result<()> {
        if let Some(file) = file {
            ensure!(
                !file.exists(),
                "{} exists already; --init does not replace rules",
                file.display()
            );
        }
        let (rules, notices) = starting_rules(&self.runs.paths(&[database.into()]), self.timeout)?;
        console::notices(&notices);
        let text = serde_json::to_string_pretty(&rules)?;
        Ok(match file {
            Some(file) => write_file(file, Naming::New, |out| writeln!(out, "{text}")),
            None => write_stdout(|out| writeln!(out, "{text}")),
        }?)
    }
}
