//! `--lint`, `--print-rules` and `--init`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, anyhow, bail, ensure};
use gfxprof_base::{InputError, Progress, printable};
use gfxprof_import::Trace;
use gfxprof_sql::{Needs, TraceDatabase};
use gfxprof_validate::{RuleFile, builtin, lint, starting_rules};

use super::{ValidateArgs, emit};
use crate::args::UsageError;
use crate::console;

impl ValidateArgs {
    pub(super) fn lint_files(&self, files: &[PathBuf]) -> Result<ExitCode> {
        let files: Vec<&PathBuf> = files.iter().chain(&self.validation_rules).collect();
        if files.is_empty() {
            bail!(UsageError("--lint needs rule files".into()));
        }
        let problems: Vec<InputError> = files.iter().flat_map(|file| lint(file)).collect();
        emit(None, |out| {
            problems
                .iter()
                .try_for_each(|problem| writeln!(out, "{}", printable(&problem.to_string())))?;
            writeln!(out, "{} rule file(s), {} problem(s)", files.len(), problems.len())
        })?;
        Ok(if problems.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    pub(super) fn show_rules(&self) -> Result<()> {
        if !self.validation_rules.is_empty() {
            return write_rules(
                &RuleFile { required_tables: self.rules()? },
                self.output.as_deref(),
            );
        }
        emit(self.output.as_deref(), |out| {
            builtin::sets().iter().try_for_each(|(set, parts)| {
                let parts: Vec<&str> = parts.iter().map(|(part, _)| *part).collect();
                writeln!(out, "{}{set}: {}", builtin::PREFIX, parts.join(", "))
            })
        })
    }

    pub(super) fn write_starting_rules(&self, database: &Path, file: Option<&Path>) -> Result<()> {
        ensure!(
            file.is_none_or(|file| !file.exists()),
            "{} exists already; --init does not replace rules",
            file.unwrap_or(database).display()
        );
        let trace =
            Trace::of_units(vec![Trace::open(&[database.to_owned()])?.units.swap_remove(0)]);
        let good = TraceDatabase::open(&trace, &Needs::every_table(), &Progress::default())?;
        console::notices(&trace.dictionary.notices());
        let rules = starting_rules(good.connect_as_it_is()?, self.time_limit(&good));
        write_rules(&rules.map_err(|cause| anyhow!("{}: {cause}", database.display()))?, file)
    }
}

fn write_rules(rules: &RuleFile, file: Option<&Path>) -> Result<()> {
    emit(file, |out| writeln!(out, "{}", serde_json::to_string_pretty(rules)?))
}
