//! Runs the program once a pass, and files each pass's results.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{Seek, SeekFrom};
use std::os::fd::AsFd;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use gfxprof_base::{Drafts, Notice, NoticeCode};
use gfxprof_metrics::plan::Pass;
use gfxprof_metrics::{Fact, Machine};

use super::folder::Folder;
use super::manifest::{FinishedPass, Manifest, results_file};
use super::results::{Conversion, Converted, first_gpu, machine_of};
use super::schedule::{abridged, counters_of};
use super::{Filters, Profile, config};
use crate::child;
use crate::rocprofv3::{Definitions, Generation, Rocprofv3};

/// The user's program under rocprofv3.
pub(super) struct Program<'a> {
    pub tool: Rocprofv3,
    profile: &'a Profile<'a>,
    /// Standard input and where it began, if it is a file that every run can read again.
    input: Option<(File, u64)>,
}

impl<'a> Program<'a> {
    pub fn new(profile: &'a Profile) -> Result<Self> {
        let input = std::io::stdin().as_fd().try_clone_to_owned().ok().map(File::from);
        let input =
            input.and_then(|mut file| file.stream_position().ok().map(|start| (file, start)));
        Ok(Self { tool: Rocprofv3::find()?, profile, input })
    }

    fn run(&self, mut rocprofv3: Command) -> Result<()> {
        if let Some((file, start)) = &self.input {
            (&*file).seek(SeekFrom::Start(*start)).context("cannot read standard input again")?;
        }
        let ending = child::run(rocprofv3.arg("--").args(child::with_shell(self.profile.command)));
        let ending = ending.with_context(|| format!("cannot run {}", self.tool.path.display()))?;
        ensure!(!ending.was_interrupted, "interrupted");
        ensure!(ending.status.success(), "the program or rocprofv3 failed ({})", ending.status);
        Ok(())
    }

    /// Learns the GPU from rocprofv3's agent table, at the cost of a run.
    pub fn survey(&self) -> Result<Machine> {
        (self.profile.say)(
            "The driver's topology is not visible, so a first run finds out which GPU the program uses.",
        );
        let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
        self.run(self.tool.tracing_kernels(scratch.path())?)?;
        let gpu = first_gpu(scratch.path())?;
        machine_of(&gpu.context("the program ran no kernel on an AMD GPU; `gfxprof doctor` says what this machine lacks")?)
    }
}

pub(super) struct Passes<'a> {
    pub profile: &'a Profile<'a>,
    pub program: &'a Program<'a>,
    pub definitions: &'a Definitions,
    pub folder: &'a Folder,
    pub machine: Machine,
    pub manifest: Manifest,
}

fn time_left(time: Duration) -> String {
    match time.as_secs() {
        seconds @ ..90 => format!("{} s", seconds.max(1)),
        seconds @ ..5400 => format!("{} min", (seconds + 30) / 60),
        seconds => format!("{:.1} h", seconds as f64 / 3600.0),
    }
}

impl Passes<'_> {
    pub fn run_all(&mut self, pending: &[Pass], finished: usize) -> Result<()> {
        let (start, total) = (Instant::now(), finished + pending.len());
        for (done, pass) in pending.iter().enumerate() {
            let place = format!("pass {} of {total}", finished + done + 1);
            let left = start
                .elapsed()
                .checked_div(done as u32)
                .map(|each| each * (pending.len() - done) as u32);
            let left =
                left.map(|left| format!(", about {} left", time_left(left))).unwrap_or_default();
            self.profile.tell(self.folder, &format!("Running {place}{left}"));
            if let Err(error) = self.run(pass) {
                let kept = match self.manifest.passes.len() {
                    _ if !self.manifest.has_data() => String::new(),
                    count => format!(
                        ". {} keeps its finished passes ({count}); run the same command again to resume",
                        self.folder.path.display()
                    ),
                };
                let message = format!("stopped in {place}: {error:#}{kept}");
                self.folder.log(&message);
                bail!(message);
            }
        }
        Ok(())
    }

    fn run(&mut self, pass: &Pass) -> Result<()> {
        let (tool, scratch) = (&self.program.tool, self.folder.scratch()?);
        let channels = self.machine.number(Fact::L2Channels).unwrap_or_default() as u32;
        let requests: Vec<String> = pass
            .requests(self.machine.arch(), channels)
            .iter()
            .filter_map(|name| self.definitions.spelling(name))
            .collect();
        let raw = scratch.path().join("out");
        let mut command = tool.tracing_kernels(&raw)?;
        tool.count(&mut command, &requests, self.definitions, scratch.path())?;
        if tool.has_filters() {
            self.profile.filters.pass_to(&mut command);
        }
        self.program.run(command)?;

        let (counters, unfiltered) = (counters_of(pass), Filters::default());
        let number = self.manifest.number_for(&counters);
        let conversion = Conversion {
            arch: self.machine.arch(),
            filters: if tool.has_filters() { &unfiltered } else { &self.profile.filters },
            knows_accum_vgprs: tool.generation >= Generation::Rocm7,
        };
        let mut drafts = Drafts::default();
        let converted =
            match conversion.run(&raw, &results_file(&self.folder.path, number), &mut drafts) {
                Ok(converted) => converted,
                Err(error) => {
                    let (before, kept) = (
                        scratch.path().display().to_string(),
                        self.folder.keep(scratch).display().to_string(),
                    );
                    bail!(
                        "{}; rocprofv3's output is kept in {kept}",
                        format!("{error:#}").replace(&before, &kept)
                    );
                }
            };
        self.check(&requests, &converted)?;
        if self.machine.number(Fact::ComputeUnits).is_none()
            && let Some(gpu) = converted.gpu
        {
            self.machine = machine_of(&gpu)?;
            self.manifest.confirm_gpu(&self.machine)?;
            self.profile.write_sysinfo(self.folder, &self.machine, tool)?;
        }
        config::write_perfmon(&self.folder.path, number, &requests)?;
        drafts.commit()?;
        self.manifest.add(FinishedPass { number, counters, dispatches: converted.dispatches });
        Ok(self.manifest.write(&self.folder.path)?)
    }

    fn check(&self, requests: &[String], converted: &Converted) -> Result<()> {
        let notify = |notice: &Notice| self.profile.notify(self.folder, notice);
        converted.notices.iter().for_each(notify);
        if converted.dispatches == 0 {
            let why = self.profile.filters.explain_nothing(&converted.launches);
            // A rank that stopped alone would leave the others waiting for it.
            let others = self.profile.other_ranks(&self.machine)?;
            let is_empty = |manifest: &Option<Manifest>| {
                manifest
                    .as_ref()
                    .is_some_and(|manifest| !manifest.passes.is_empty() && !manifest.has_data())
            };
            ensure!(!others.iter().all(is_empty), why);
            if self.manifest.passes.is_empty() {
                notify(&Notice::new(
                    NoticeCode::RankIdle,
                    format!("This rank goes on only to keep in step with the others: {why}."),
                ));
            }
            return Ok(());
        }
        let missing: BTreeSet<String> =
            requests.iter().filter(|name| !converted.counters.contains(*name)).cloned().collect();
        if !missing.is_empty() {
            notify(&Notice::new(
                NoticeCode::CounterUnavailable,
                format!("rocprofv3 gave no values for {}.", abridged(&missing)),
            ));
        }
        Ok(())
    }
}
