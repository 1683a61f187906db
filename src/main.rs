//! The command line: arguments, one module a command, and exit codes.

mod args;
mod commands;
mod console;
#[cfg(test)]
mod examples;
mod pages;
mod serve;
mod signals;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

/// Clap exits with the same code.
const BAD_ARGUMENTS: u8 = 2;

const EXAMPLES: &str = "\
Examples:
  gfxprof doctor                                   What this machine can record
  gfxprof trace -d run -- ./app                    A timeline of calls, kernels and copies
  gfxprof summary -i run                           Where the time went
  gfxprof profile -d work --set triage -- ./app    Hardware counters, in three passes
  gfxprof analyze -p work                          Each kernel's limiter, and what to try
  gfxprof view run work                            Both in a browser

Exit codes: 0 done, 1 could not do it, 2 bad arguments, 65 a check failed,
126 the program cannot be executed, 127 there is no such program.";

#[derive(Parser)]
#[command(version, about, after_help = EXAMPLES, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    // Without it a command still does its work, and only an interrupt is untidy.
    _ = signals::watch();
    let cli = Cli::parse_from(commands::validate::respell(std::env::args_os()));
    let code = cli.command.run(Cli::command).unwrap_or_else(|error| {
        console::error(&error);
        let bad_correction =
            matches!(error.downcast_ref(), Some(gfxprof_counters::Error::Machine(_)));
        if error.is::<args::UsageError>() || bad_correction {
            ExitCode::from(BAD_ARGUMENTS)
        } else {
            gfxprof_collect::child::exit_code_for(&error).map_or(ExitCode::FAILURE, ExitCode::from)
        }
    });
    // Threads that are still at work, such as one that indexes a timeline, never drop theirs.
    gfxprof_base::Temporary::remove_all();
    code
}
