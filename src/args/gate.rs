//! The output and exit code of commands that run checks.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use gfxprof_report::{Format, Report, Status};

use super::output::{Output, OutputArgs};

pub const CHECK_FAILED: u8 = 65;

#[derive(Args)]
#[command(mut_arg("format", |format| {
    format.help("All, and also junit, go to standard output unless a file is named; txt is text in a new file")
}))]
pub struct GateArgs {
    #[command(flatten)]
    output: OutputArgs,
    /// Also writes the checks to this file, as JUnit XML
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    junit: Option<PathBuf>,
}

pub struct Gate(Vec<Output>);

impl GateArgs {
    pub fn resolve(&self) -> Result<Gate> {
        Ok(Gate::new(self.output.resolve_with(&[Format::Junit])?, self.junit.as_ref()))
    }
}

impl Gate {
    pub fn new(output: Output, junit: Option<&PathBuf>) -> Self {
        let junit = junit.map(|file| Output::new(Format::Junit, Some(file)));
        // The report may go to a pipe that its reader closes, so the file comes first.
        Self(junit.into_iter().chain([output]).collect())
    }

    /// Writes the report, whatever the outcome.
    pub fn conclude(&self, report: &impl Report) -> Result<ExitCode> {
        self.0.iter().try_for_each(|output| output.write(report))?;
        let suites = report.suites();
        let failed = suites
            .iter()
            .flat_map(|suite| &suite.checks)
            .any(|check| check.status == Status::Failed);
        Ok(if failed { ExitCode::from(CHECK_FAILED) } else { ExitCode::SUCCESS })
    }
}
