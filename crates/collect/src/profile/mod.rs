//! Collects hardware counters into a workload, by running a program once a pass, or once for all passes.

mod command;
mod config;
mod coverage;
mod definitions;
mod filters;
mod folder;
mod kernel_names;
mod manifest;
mod passes;
mod request;
mod results;
mod runs;
mod schedule;

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use gfxprof_base::{Notice, NoticeCode};
use gfxprof_metrics::plan::Counters;
use gfxprof_metrics::{ARCHITECTURES, Catalogue, Fact, Machine, Row};

use crate::profile::folder::SYSINFO;

pub use filters::{Filters, Iterations};
pub use folder::Destination;
pub use request::Profile;
pub(crate) use runs::{counting_rocprofv3, rocprofv3_reason};

use crate::earlier;
use crate::probe::{self, Stack};
use crate::ranks::Rank;
use command::StoredCommand;
use folder::{Folder, ROOFLINE};
use manifest::{Manifest, Subject};
use passes::{Passes, survey};
use runs::Runner;

/// The metrics to collect on some architecture.
pub struct MetricChoice {
    pub catalogue: Catalogue,
    pub rows: Vec<Row>,
    /// As `-b` spells them; empty for all metrics.
    pub selectors: Vec<String>,
    pub with_roofline: bool,
}

/// GPU `device` if it will do, or else the first that will: a workstation's first GPU may only drive its display.
pub fn visible_machine(arch: Option<&str>, device: u32) -> Option<Machine> {
    let gpus = probe::gpus();
    let candidates = || gpus.get(device as usize).into_iter().chain(&gpus);
    let gpu = match arch {
        Some(arch) => candidates().find(|gpu| gpu.arch() == arch),
        None => candidates()
            .find(|gpu| ARCHITECTURES.iter().any(|known| gpu.arch() == *known))
            .or(gpus.first()),
    };
    Some(gpu?.machine())
}

impl Profile<'_> {
    /// Runs the passes that the workload lacks, and returns its folder.
    pub fn collect(&self, choose: impl Fn(&str) -> Result<MetricChoice>) -> Result<PathBuf> {
        let runner = Runner::new(self)?;
        let machine = match (visible_machine(self.arch, self.device), self.arch) {
            (Some(machine), _) => machine,
            (None, Some(arch)) => {
                Machine::from_fields(
                    [(Fact::Architecture.name().to_owned(), arch.to_owned())],
                    None,
                )?
                .0
            }
            (None, None) => survey(self, &runner)?,
        };
        let MetricChoice { catalogue, rows, selectors, with_roofline } = choose(machine.arch())?;

        let folder = Folder::claim(self.destination.path(&machine, self.rank, self.command)?)?;
        let manifest = self.begin(&folder, &machine, &selectors, &runner.stack)?;
        self.set_aside_higher_ranks(&folder, &machine)?;
        let finished = self.finished_by_every_rank(&manifest, &machine)?;
        let pending = schedule::pending(&catalogue, &rows, &finished);
        if !finished.is_empty() {
            self.tell(
                &folder,
                &format!(
                    "{} has {} of the passes already; {} to run.",
                    folder.path.display(),
                    finished.len(),
                    pending.len()
                ),
            );
        }
        let mut passes =
            Passes { profile: self, runner: &runner, folder: &folder, machine, manifest };
        if self.one_run {
            passes.run_together(&pending)
        } else {
            passes.run_in_turn(&pending, finished.len())
        }?;

        if with_roofline && !folder.path.join(ROOFLINE).exists() {
            self.tell(&folder, "Measuring the roofline's ceilings");
            let rocm =
                runner.stack.rocm.as_ref().filter(|_| runner.stack.is_own).map(|rocm| &*rocm.path);
            if let Err(error) = (self.measure)(&folder.path.join(ROOFLINE), rocm) {
                let message = format!(
                    "The counters are saved, but measuring the roofline's ceilings failed: {error:#}. To try again, use --bench-only --overwrite."
                );
                self.notify(&folder, &Notice::new(NoticeCode::CeilingsMissing, message));
            }
        }
        Ok(folder.path)
    }

    /// Measures the ceilings alone, into a new folder or a workload, and returns the file.
    pub fn benchmark(&self) -> Result<PathBuf> {
        let machine = visible_machine(self.arch, self.device);
        let names_the_folder = matches!(&self.destination, Destination::Template(template) if !template.contains("gpumodel"));
        let machine = machine.or(names_the_folder.then(Machine::default)).context(
            "there is no AMD GPU to measure; `gfxprof doctor` says what this machine lacks",
        )?;
        let folder = Folder::claim(self.destination.path(&machine, self.rank, self.command)?)?;
        let file = folder.path.join(ROOFLINE);
        ensure!(
            self.overwrite || !file.exists(),
            "{} exists already; --overwrite replaces that file alone",
            file.display()
        );
        (self.measure)(&file, None)?;
        Ok(file)
    }

    /// The manifest to go on from, in a folder that is ready for passes.
    fn begin(
        &self,
        folder: &Folder,
        machine: &Machine,
        selectors: &[String],
        stack: &Stack,
    ) -> Result<Manifest> {
        let command = self.command_words();
        let subject = Subject {
            command: StoredCommand::new(&command, self.command_detail),
            checksum: self.command.first().and_then(manifest::checksum),
            filters: self.filters.clone(),
            arch: machine.arch().to_owned(),
            ranks: self.rank.map_or(1, |rank| rank.size),
            one_run: self.one_run,
        };
        if self.overwrite {
            folder.empty()?;
        }
        let refuse = |how: &str| {
            format!(
                "{} holds a profile {how}; choose another folder, or replace it with --overwrite",
                folder.path.display()
            )
        };
        let earlier = Manifest::read(&folder.path)?;
        let difference = earlier.as_ref().and_then(|it| it.subject.difference(&subject, &command));
        let mut manifest = match earlier {
            Some(mut manifest) if difference.is_none() && !manifest.passes.is_empty() => {
                // Arguments that an earlier run stored go, unless this run asks for them too.
                if manifest.subject.command.words != subject.command.words {
                    probe::replace_sysinfo_command(
                        &folder.path.join(SYSINFO),
                        &subject.command.words,
                    )?;
                }
                manifest.subject = subject;
                manifest.select(selectors);
                manifest
            }
            earlier => {
                match earlier {
                    Some(manifest) if manifest.has_data() => {
                        bail!(refuse(&difference.unwrap_or_default()))
                    }
                    // An idle rank's passes have a header and nothing else.
                    Some(manifest) => manifest.passes.iter().try_for_each(|pass| {
                        let file = manifest::results_file(&folder.path, pass.number);
                        if file.exists() { std::fs::remove_file(file) } else { Ok(()) }
                    })?,
                    None => {
                        ensure!(!folder.holds_counters()?, refuse("that gfxprof did not collect"))
                    }
                }
                self.write_sysinfo(folder, machine, stack)?;
                Manifest {
                    subject,
                    compute_units: None,
                    selectors: selectors.to_vec(),
                    passes: Vec::new(),
                }
            }
        };
        manifest.confirm_gpu(machine)?;
        manifest.write(&folder.path)?;
        config::write_profiling_config(&folder.path, &manifest, self.name())?;
        Ok(manifest)
    }

    /// Moves away the folders of ranks that only an earlier, larger job had. Only the first rank does, so ranks never race.
    fn set_aside_higher_ranks(&self, own: &Folder, machine: &Machine) -> Result<()> {
        let Some(rank @ Rank { index: 0, size }) = self.rank else { return Ok(()) };
        let pattern = self.destination.pattern(machine, rank, self.command)?;
        let mut moved = Vec::new();
        for index in earlier::existing_ranks(&pattern).split_off(&size) {
            let path = PathBuf::from(pattern.replace(earlier::ANY_RANK, &index.to_string()));
            let manifest = Manifest::read(&path).ok().flatten();
            if manifest.is_some_and(|manifest| manifest.subject.ranks > index) {
                // The lock refuses a folder that the other job is still writing to.
                let folder = Folder::claim(path)?;
                moved.push(earlier::set_aside(
                    earlier::folder_of(&folder.path),
                    std::slice::from_ref(&folder.path),
                )?);
            }
        }
        if let Some(first) = moved.first() {
            let message = format!(
                "An earlier job had {} more rank(s). Their folders were moved aside, the first to {}; delete them when you like.",
                moved.len(),
                first.display()
            );
            self.notify(own, &Notice::new(NoticeCode::EarlierResult, message));
        }
        Ok(())
    }

    /// The ranks of a job must run it equally often, so a pass that any of them lacks is run by all.
    fn finished_by_every_rank(
        &self,
        own: &Manifest,
        machine: &Machine,
    ) -> Result<BTreeSet<Counters>> {
        let mut finished = own.finished();
        if !finished.is_empty() {
            for other in self.other_ranks(machine)? {
                let theirs = other.map(|manifest| manifest.finished()).unwrap_or_default();
                finished.retain(|pass| theirs.contains(pass));
            }
        }
        Ok(finished)
    }
}
