//! The stand-in `rocprofv3`: runs the program, then writes a recorded workload's values as CSV, or a synthetic trace as
//! JSON, as the real tool would.
//!
//! It is stricter than the real tool in one way. That one only warns of an accumulator or channel
//! counter that it has no definition of; this one fails, so that a test cannot miss it.

pub(crate) mod agents;
pub(crate) mod definitions;
mod filter;
mod flags;
mod jobs;
pub(crate) mod log;
mod output;
pub(crate) mod recording;
mod scenario;
mod slots;
#[cfg(test)]
mod tests;
mod timeline;

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::process::{self, Command, ExitStatus};
use std::{env, path::Path};

use anyhow::{Context, Result, ensure};

use crate::{Release, variable};
use definitions::Definitions;
use filter::Filter;
use jobs::Job;
use recording::Recording;

pub fn main() -> ! {
    process::exit(run().unwrap_or_else(|error| {
        eprintln!("Fatal error: {error:#}");
        1
    }))
}

fn run() -> Result<i32> {
    let name = env::var(variable::RELEASE).unwrap_or(Release::V7_0.name().into());
    let release = Release::ALL.into_iter().find(|release| release.name() == name);
    let release = release.with_context(|| format!("the stand-in knows no ROCm {name}"))?;

    let mut words = env::args_os();
    let own: Vec<_> = words.by_ref().take_while(|word| word != "--").collect();
    let command: Vec<_> = words.collect();
    let options = flags::parse(release, own);
    if options.contains_key("version") {
        println!("{:>20}: 1.0.0\n{:>20}: {name}.0", "version", "rocm_version");
        return Ok(0);
    }
    ensure!(!command.is_empty(), "No application provided");
    log::enter()?;

    let workload = env::var_os(variable::WORKLOAD);
    let recording = workload.map(|folder| Recording::read(Path::new(&folder))).transpose()?;
    let recording = recording.unwrap_or_default();
    let jobs = jobs::of(release, options)?;
    let mut code = 0;
    for job in &jobs {
        let status = run_job(release, job, &command, &recording)?;
        // The real tool becomes the program, unless it has to stay for further passes.
        let stays = jobs.len() > 1 || (release == Release::V6_2 && !job.values("pmc").is_empty());
        ensure!(status.success() || !stays, "the application ended with {status}");
        code = status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1);
    }
    Ok(code)
}

fn run_job(
    release: Release,
    job: &Job,
    command: &[OsString],
    recording: &Recording,
) -> Result<ExitStatus> {
    let formats = job.values("output_format");
    let asks_for = |name| formats.iter().any(|format| format.eq_ignore_ascii_case(name));
    let is_csv = asks_for("csv") || formats.is_empty() && release < Release::V7_0;
    ensure!(
        is_csv || asks_for("json"),
        "the stand-in writes only CSV and JSON, and this run would not"
    );
    let definitions = Definitions::load(release, job.value("extra_counters"), recording)?;
    let counters = definitions.resolve(job.values("pmc"))?;
    slots::check(counters.iter().map(|counter| counter.source.as_str()))?;
    let filter = Filter::of(job)?;

    let start = gfxprof_record::now();
    let child = Command::new(&command[0]).args(&command[1..]).spawn();
    let mut child = child.with_context(|| format!("cannot run {:?}", command[0]))?;
    let status = child.wait()?;
    // Results are written as the program exits, so a killed one leaves none.
    if status.code().is_some() {
        let run = output::Run { release, job, recording, pid: child.id() };
        if is_csv {
            run.write(&counters, &filter)?;
        }
        if asks_for("json") {
            run.write_json(start..gfxprof_record::now())?;
        }
    }
    Ok(status)
}
