//! Runs the program once, under the agent or rocprofv3, and gives what was recorded.

use std::cell::{Cell, OnceCell};
use std::env;
use std::fs::File;
use std::io::{Seek, SeekFrom};
use std::os::fd::AsFd;
use std::os::unix::fs::symlink;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use gfxprof_import::recording::Recording;
use gfxprof_import::{Trace, Unit};
use gfxprof_record::counting::{self, Plan, source_of};
use gfxprof_record::sdk::Generation;
use gfxprof_record::{CommandDetail, Domain};

use super::definitions::Definitions;
use super::kernel_names::KernelNames;
use super::request::Profile;
use crate::child;
use crate::probe::{AQLPROFILE, Program, Source, Stack};
use crate::recording::{AgentOptions, Collector, RecordingFolder};
use crate::rocprofv3::Rocprofv3;
use crate::sysfs::entries;

const LIBRARY_PATH: &str = "LD_LIBRARY_PATH";

/// What one run counts.
pub(super) struct Counting<'a> {
    pub arch: &'a str,
    /// Several take turns.
    pub passes: &'a [Vec<String>],
}

pub(super) struct Runner<'a> {
    profile: &'a Profile<'a>,
    pub stack: Stack,
    /// Set once rocprofv3 is to count.
    rocprofv3: OnceCell<Rocprofv3>,
    /// Standard input and where it began, if it is a file that every run can read again.
    input: Option<(File, u64)>,
    has_run: Cell<bool>,
}

/// `None` if the agent is to count.
pub(crate) fn rocprofv3_reason(
    stack: &Stack,
    source: &Source,
    asked: Option<Collector>,
) -> Option<String> {
    let has_rocprofv3 = || matches!(Rocprofv3::locate(stack), Ok(Some(_)));
    match (asked, source) {
        (Some(Collector::Rocprofv3), _) => Some("--collector asks for rocprofv3".into()),
        (Some(Collector::Agent), _) | (None, Source::Sdk(..)) => None,
        (None, Source::UnknownSdk(sdk)) => Some(format!("gfxprof's agent does not know {sdk}")),
        // A script may yet load a ROCm of its own, which only the agent can follow.
        (None, _) => has_rocprofv3().then(|| "gfxprof finds no rocprofiler-sdk".into()),
    }
}

/// The rocprofv3 that can count in the agent's place.
pub(crate) fn counting_rocprofv3(stack: &Stack) -> Result<Rocprofv3> {
    let tool = Rocprofv3::find(stack)?;
    ensure!(
        tool.generation >= Generation::Rocm6_4,
        "cannot use {}: before ROCm 6.4 it keeps only some of a counter's values",
        tool.path.display()
    );
    Ok(tool)
}

impl<'a> Runner<'a> {
    pub fn new(profile: &'a Profile) -> Result<Self> {
        let input = std::io::stdin().as_fd().try_clone_to_owned().ok().map(File::from);
        let input =
            input.and_then(|mut file| file.stream_position().ok().map(|start| (file, start)));
        let stack = Stack::of(Some(&Program::find(profile.command)?));
        let source = stack.source(profile.collector == Some(Collector::Agent));
        let runner =
            Self { profile, stack, rocprofv3: OnceCell::new(), input, has_run: Cell::new(false) };
        if let Some(reason) = rocprofv3_reason(&runner.stack, &source, profile.collector) {
            runner.fall_back(&reason)?;
        }
        Ok(runner)
    }

    /// Has rocprofv3 count from here on.
    pub fn fall_back(&self, reason: &str) -> Result<()> {
        if self.profile.one_run {
            bail!("{reason}, and only the agent can count in --one-run");
        }
        match counting_rocprofv3(&self.stack) {
            Ok(tool) => _ = self.rocprofv3.set(tool),
            Err(error) => bail!("{reason}, and we {error:#}"),
        }
        if self.profile.collector.is_none() && self.profile.rank.is_none_or(|rank| rank.index == 0)
        {
            (self.profile.say)(&format!("notice: rocprofv3 counts this profile, since {reason}."));
        }
        Ok(())
    }

    pub fn uses_rocprofv3(&self) -> bool {
        self.rocprofv3.get().is_some()
    }

    /// Without `counting`, it only records which kernels ran where.
    pub fn run(&self, counting: Option<&Counting>) -> Result<RecordingFolder> {
        let folder = RecordingFolder::create("gfxprof-profile-")?;
        let cannot_write = || format!("cannot write to {}", folder.path().display());
        let (mut command, domains) = match self.rocprofv3.get() {
            Some(tool) => (
                self.under_rocprofv3(tool, &folder, counting).with_context(cannot_write)?,
                &[Domain::GpuUse][..],
            ),
            None => {
                counting
                    .map(|counting| self.plan(&folder, counting))
                    .transpose()
                    .with_context(cannot_write)?;
                let mut command = Command::new(&self.profile.command[0]);
                command.args(&self.profile.command[1..]);
                (
                    command,
                    &[Domain::Kernel, Domain::Counters][..1 + usize::from(counting.is_some())],
                )
            }
        };
        let (stack, collector) = (&self.stack, self.profile.collector);
        folder.attach(
            &mut command,
            &AgentOptions { domains, stack, collector, command_detail: CommandDetail::Program },
        );
        if let Some(library) = stack.hidden_aqlprofile() {
            symlink(library, folder.path().join(AQLPROFILE)).with_context(cannot_write)?;
            let listed = env::var_os(LIBRARY_PATH).filter(|list| !list.is_empty());
            let listed = listed.iter().flat_map(env::split_paths).chain([folder.path().into()]);
            command.env(LIBRARY_PATH, env::join_paths(listed)?);
        }
        let _names =
            KernelNames::serve(folder.path(), &self.profile.filters).with_context(cannot_write)?;
        if let Some((file, start)) = self.input.as_ref().filter(|_| self.has_run.replace(true)) {
            (&*file).seek(SeekFrom::Start(*start)).context("cannot read standard input again")?;
        }
        let ending = child::run(&mut command)
            .with_context(|| format!("cannot run {}", command.get_program().display()))?;
        ensure!(!ending.was_interrupted, "interrupted");
        let who = if self.uses_rocprofv3() { "the program or rocprofv3" } else { "the program" };
        ensure!(ending.status.success(), "{who} failed ({})", ending.status);
        ensure!(
            !folder.was_emptied(),
            "something emptied {} while the program ran; set TMPDIR to a folder that is left alone",
            folder.path().display()
        );
        Ok(folder)
    }

    /// The agent learns the SDK's version only in the program, so it is left definitions for every one.
    fn plan(&self, folder: &RecordingFolder, &Counting { arch, passes }: &Counting) -> Result<()> {
        let definitions =
            Definitions::new(arch, passes.iter().flatten().map(|name| source_of(name)))?;
        for generation in Generation::ALL {
            definitions.write(&counting::definitions(folder.path(), generation), generation)?;
        }
        Ok(Plan { passes: passes.into(), iterations: self.profile.filters.bounds() }
            .write(folder.path())?)
    }

    fn under_rocprofv3(
        &self,
        tool: &Rocprofv3,
        folder: &RecordingFolder,
        counting: Option<&Counting>,
    ) -> Result<Command> {
        let (mut flags, definitions) = (
            vec!["--kernel-trace".to_owned()],
            counting::definitions(folder.path(), tool.generation),
        );
        if let Some(&Counting { arch, passes }) = counting {
            Definitions::new(arch, passes.iter().flatten().map(String::as_str))?
                .write(&definitions, tool.generation)?;
            flags.extend(self.profile.filters.rocprofv3_flags());
            flags.extend(["--pmc".into()].into_iter().chain(passes.concat()));
        }
        let mut command = tool.command(folder.path(), &flags, self.profile.command, true);
        command.envs(counting.map(|_| ("ROCPROFILER_METRICS_PATH", definitions)));
        Ok(command)
    }
}

/// All processes of a run, in the order of their start.
pub(super) fn trace_of(folder: &RecordingFolder) -> Result<Trace> {
    let files = entries(folder.path()).into_iter().filter(|file| Recording::is_part(file));
    Ok(Trace::of_units(Recording::group(files)?.into_iter().map(Unit::Recording).collect()))
}
