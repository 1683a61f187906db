//! The output and exit code of commands that run checks.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use gfxprof_report::{Report, Status, Suite};

use super::output::{Format, Output, OutputArgs};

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
        let mut outputs = vec![self.output.resolve_with(&[Format::Junit])?];
        if let Some(file) = &self.junit {
            outputs.push(OutputArgs::to_file(Format::Junit, file).resolve_with(&[Format::Junit])?);
        }
        Ok(Gate(outputs))
    }
}

impl Gate {
    /// Writes the report, whatever the outcome.
    pub fn conclude(&self, report: &impl Report, suites: &[Suite]) -> Result<ExitCode> {
        self.0.iter().try_for_each(|output| output.write_with_checks(report, suites))?;
        let mut checks = suites.iter().flat_map(|suite| &suite.checks);
        let failed = checks.any(|check| check.status == Status::Failed);
        Ok(if failed { ExitCode::from(CHECK_FAILED) } else { ExitCode::SUCCESS })
    }
}
