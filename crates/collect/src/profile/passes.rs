//! Runs the program for each pass, or once for them all, and files the results.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use gfxprof_base::{Drafts, Notice, NoticeCode};
use gfxprof_metrics::plan::{Counters, recorded_counters};
use gfxprof_metrics::{Fact, Machine};
use gfxprof_record::counting::BY_CHANNEL;

use super::config;
use super::folder::Folder;
use super::manifest::{Manifest, results_file};
use super::request::Profile;
use super::results::{Conversion, Converted, first_gpu, machine_of};
use super::runs::{Counting, Runner, trace_of};
use super::schedule::{abridged, requests};

/// Learns the GPU from a recording, at the cost of a run.
pub(super) fn survey(profile: &Profile, runner: &Runner) -> Result<Machine> {
    (profile.say)(
        "The driver's topology is not visible, so a first run finds out which GPU the program uses.",
    );
    let folder = runner.run(None)?;
    let trace = trace_of(&folder)?;
    let gpu = first_gpu(&trace)?;
    let notices = trace.dictionary.notices();
    if gpu.is_none() && fall_back(runner, &notices)? {
        return survey(profile, runner);
    }
    notices.iter().for_each(|notice| (profile.say)(&format!("notice: {}", notice.message)));
    machine_of(&gpu.context(
        "the program ran no kernel on an AMD GPU; `gfxprof doctor` says what this machine lacks",
    )?)
}

/// Whether the agent met an SDK that it does not know, so that rocprofv3 must repeat the run.
fn fall_back(runner: &Runner, notices: &[Notice]) -> Result<bool> {
    let unknown = notices.iter().find(|notice| notice.code == NoticeCode::UnknownSdk);
    let reason = unknown
        .filter(|_| !runner.uses_rocprofv3())
        .map(|notice| notice.message.rsplit(": ").next().unwrap_or_default());
    Ok(reason.map(|reason| runner.fall_back(reason.trim_end_matches('.'))).transpose()?.is_some())
}

pub(super) struct Passes<'a> {
    pub profile: &'a Profile<'a>,
    pub runner: &'a Runner<'a>,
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
    /// The passes take turns, in one file. So those that it holds already are counted again.
    pub fn run_together(&mut self, pending: &[Counters]) -> Result<()> {
        if pending.is_empty() {
            return Ok(());
        }
        let mut all = self.manifest.finished();
        all.extend(pending.iter().cloned());
        self.profile.tell(
            self.folder,
            &format!(
                "Running once, with {} passes taking turns on each kernel's launches",
                all.len()
            ),
        );
        self.run(&Vec::from_iter(all), 0)
            .inspect_err(|error| self.folder.log(&format!("stopped: {error:#}")))
    }

    pub fn run_in_turn(&mut self, pending: &[Counters], finished: usize) -> Result<()> {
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
            if let Err(error) = self.run(std::slice::from_ref(pass), self.manifest.number_for(pass))
            {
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

    /// How many L2 channels rocprofv3 must be asked for; `None` for the agent.
    fn channels(&mut self, passes: &[Counters]) -> Result<Option<u32>> {
        let is_needed = self.runner.uses_rocprofv3()
            && passes.iter().flatten().any(|name| name.ends_with(BY_CHANNEL));
        if is_needed && self.machine.number(Fact::L2Channels).is_none() {
            let surveyed = survey(self.profile, self.runner)?;
            let (ran_on, planned) = (surveyed.arch(), self.machine.arch());
            ensure!(
                ran_on == planned,
                "the program ran on a {ran_on}, not on the {planned} of --arch"
            );
            self.describe_gpu(surveyed)?;
        }
        Ok(is_needed.then(|| self.machine.number(Fact::L2Channels).unwrap_or_default() as u32))
    }

    fn describe_gpu(&mut self, machine: Machine) -> Result<()> {
        self.machine = machine;
        self.manifest.confirm_gpu(&self.machine)?;
        self.profile.write_sysinfo(self.folder, &self.machine, &self.runner.stack)
    }

    /// Runs the program once, and files the results under this number.
    fn run(&mut self, passes: &[Counters], number: u32) -> Result<()> {
        let (channels, arch) = (self.channels(passes)?, self.machine.arch());
        let names = Vec::from_iter(passes.iter().map(|pass| requests(pass, arch, channels)));
        let mut recording = self.runner.run(Some(&Counting { arch, passes: &names }))?;
        let (conversion, mut drafts) = (
            Conversion { arch, filters: &self.profile.filters, passes: passes.len() },
            Drafts::default(),
        );
        let results = results_file(&self.folder.path, number);
        let converted =
            trace_of(&recording).and_then(|trace| conversion.run(&trace, &results, &mut drafts));
        let converted = match converted {
            Ok(converted) => converted,
            Err(error) => {
                recording.remove_arguments()?;
                recording.keep(true);
                bail!("{error:#}; the recording is kept in {}", recording.path().display());
            }
        };
        if fall_back(self.runner, &converted.notices)? {
            drop(drafts);
            return self.run(passes, number);
        }
        self.check(passes, &converted)?;
        if self.machine.number(Fact::ComputeUnits).is_none()
            && let Some(gpu) = &converted.gpu
        {
            self.describe_gpu(machine_of(gpu)?)?;
        }
        let channels = self.machine.number(Fact::L2Channels).map(|count| count as u32);
        let names =
            Vec::from_iter(passes.iter().map(|pass| requests(pass, self.machine.arch(), channels)));
        config::write_perfmon(&self.folder.path, number, &names)?;
        drafts.commit()?;
        self.manifest.add(number, passes, converted.dispatches, !self.runner.uses_rocprofv3());
        Ok(self.manifest.write(&self.folder.path)?)
    }

    fn check(&self, passes: &[Counters], converted: &Converted) -> Result<()> {
        let notify = |notice: &Notice| self.profile.notify(self.folder, notice);
        // A pass with a gap would be matched with the wrong launches of the others.
        let is_loss = |notice: &&Notice| {
            [NoticeCode::RecordsLost, NoticeCode::Rocprofv3Unread].contains(&notice.code)
        };
        let is_refusal =
            |notice: &&Notice| notice.code == NoticeCode::NotCounted && converted.dispatches == 0;
        if let Some(notice) =
            converted.notices.iter().find(|notice| is_loss(notice) || is_refusal(notice))
        {
            bail!("{}", notice.message.trim_end_matches('.'));
        }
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
        // Where passes take turns, the notice of too few launches explains what is missing.
        if let [pass] = passes {
            let recorded = recorded_counters(converted.counters.iter().map(String::as_str));
            let missing = Vec::from_iter(pass.difference(&recorded));
            if !missing.is_empty() {
                let message = format!("No values came for {}.", abridged(missing.iter()));
                notify(&Notice::new(NoticeCode::CounterUnavailable, message));
            }
        }
        Ok(())
    }
}
