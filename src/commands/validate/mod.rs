//! `gfxprof validate`.

mod check;
mod rule_files;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::builder::PossibleValuesParser;
use clap::{Args, ValueEnum};
use gfxprof_base::{Naming, write_file, write_stdout};
use gfxprof_sql::TraceDatabase;
use gfxprof_validate::{GPU_CATEGORIES, GPU_METRICS, TableRule, default_time_limit, load};

use crate::args::{RankArgs, UsageError};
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
        default_value = "text"
    )]
    format: Format,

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
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Junit,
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
            (Some(files), _) => return self.lint_files(files),
            _ if self.print_rules => self.show_rules()?,
            // `--init good.db` can only mean the database.
            (_, Some(Some(database))) if self.database.is_empty() => {
                self.write_starting_rules(database, self.output.as_deref())?
            }
            _ if self.database.is_empty() => {
                console::say(
                    "error: no database is given; name one with -db, or see `gfxprof validate --help`",
                );
                return Ok(NO_DATABASE.into());
            }
            (_, Some(file)) => {
                ensure!(self.database.len() == 1, UsageError("--init takes one database".into()));
                self.write_starting_rules(
                    &self.database[0],
                    file.as_deref().or(self.output.as_deref()),
                )?;
            }
            _ => return self.validate(),
        }
        Ok(ExitCode::SUCCESS)
    }

    fn rules(&self) -> Result<Vec<TableRule>> {
        let (default, mut rules) = ([PathBuf::from(DEFAULT_RULES)], Vec::new());
        for source in
            if self.validation_rules.is_empty() { &default[..] } else { &self.validation_rules }
        {
            let loaded = load(source)?;
            loaded.hints.iter().for_each(|hint| console::say(&format!("hint: {hint}")));
            rules.extend(loaded.rules);
        }
        ensure!(!rules.is_empty(), "no validation rules loaded: \"required_tables\" is empty");
        Ok(rules)
    }

    fn time_limit(&self, database: &TraceDatabase) -> Duration {
        self.timeout.unwrap_or_else(|| default_time_limit(database.bytes()))
    }
}

fn emit(file: Option<&Path>, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let Some(file) = file else {
        return write_stdout(|out| write(out)).context("cannot write the report");
    };
    write_file(file, Naming::Replace, |out| write(out))?;
    Ok(())
}
