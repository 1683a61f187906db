//! Collects hardware counters into a workload, by running a program once a pass under rocprofv3.

mod config;
mod filters;
mod folder;
mod passes;
mod record;
mod results;
mod schedule;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use gfxprof_base::{Naming, Notice, NoticeCode, write_file};
use gfxprof_metrics::plan::{Counters, Pass};
use gfxprof_metrics::{ARCHITECTURES, Catalogue, Machine, Row};

pub use filters::{Filters, Iterations};
pub use folder::Destination;

use crate::probe::{self, Rocm};
use crate::ranks::Rank;
use crate::rocprofv3::{Definitions, Rocprofv3};
use folder::{Folder, ROOFLINE, SYSINFO};
use passes::{Passes, Program};
use record::{Record, Subject};

/// The metrics to collect on some architecture.
pub struct Choice {
    pub catalogue: Catalogue,
    pub rows: Vec<Row>,
    /// As `-b` spells them; empty for all metrics.
    pub selectors: Vec<String>,
    pub with_roofline: bool,
}

pub struct Profile<'a> {
    pub destination: Destination,
    pub command: &'a [OsString],
    pub filters: Filters,
    pub arch: Option<&'a str>,
    pub device: u32,
    pub overwrite: bool,
    pub rank: Option<Rank>,
    /// Takes progress and notices.
    pub say: &'a dyn Fn(&str),
    /// Measures the device's ceilings into a file.
    pub measure: &'a dyn Fn(&std::path::Path) -> Result<()>,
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
    pub fn collect(&self, choose: impl Fn(&str) -> Result<Choice>) -> Result<PathBuf> {
        let program = Program::new(self)?;
        let mut machine = match (visible_machine(self.arch, self.device), self.arch) {
            (Some(machine), _) => machine,
            (None, Some(arch)) => {
                Machine::from_fields([("gpu_arch".to_owned(), arch.to_owned())], None)?.0
            }
            (None, None) => program.survey()?,
        };
        let Choice { catalogue, mut rows, selectors, with_roofline } = choose(machine.arch())?;
        let definitions = Definitions::new(&program.tool, machine.arch());
        let left_out = schedule::keep_collectable(&mut rows, &catalogue, &definitions);
        if let Some(notice) = left_out.as_ref().filter(|_| rows.is_empty()) {
            bail!("there is nothing to collect. {}", notice.message);
        }

        let folder = Folder::claim(self.destination.path(&machine, self.rank, self.command)?)?;
        let mut record = self.begin(&folder, &machine, &selectors, &program.tool)?;
        left_out.iter().for_each(|notice| self.notify(&folder, notice));
        let finished = self.finished_by_every_rank(&record, &machine)?;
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
        let by_channel = |pass: &Pass| pass.counters.keys().any(|name| name.ends_with("[*]"));
        if pending.iter().any(by_channel) && machine.fact("total_l2_chan").is_none() {
            let surveyed = program.survey()?;
            ensure!(
                surveyed.arch() == machine.arch(),
                "the program ran on a {}, not on the {} of --arch",
                surveyed.arch(),
                machine.arch()
            );
            machine = surveyed;
            record.confirm_gpu(&machine)?;
            self.write_sysinfo(&folder, &machine, &program.tool)?;
        }
        Passes {
            profile: self,
            program: &program,
            definitions: &definitions,
            folder: &folder,
            machine,
            record,
        }
        .run_all(&pending, finished.len())?;

        if with_roofline && !folder.path.join(ROOFLINE).exists() {
            self.tell(&folder, "Measuring the roofline's ceilings");
            if let Err(error) = (self.measure)(&folder.path.join(ROOFLINE)) {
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
        (self.measure)(&file)?;
        Ok(file)
    }

    /// The record to go on from, in a folder that is ready for passes.
    fn begin(
        &self,
        folder: &Folder,
        machine: &Machine,
        selectors: &[String],
        tool: &Rocprofv3,
    ) -> Result<Record> {
        let subject = Subject {
            command: self.command.iter().map(|word| word.to_string_lossy().into_owned()).collect(),
            checksum: self.command.first().and_then(record::checksum),
            filters: self.filters.clone(),
            arch: machine.arch().to_owned(),
            ranks: self.rank.map_or(1, |rank| rank.size),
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
        let mut record = match Record::read(&folder.path)? {
            Some(mut record) if record.subject == subject && !record.passes.is_empty() => {
                record.select(selectors);
                record
            }
            earlier => {
                match earlier {
                    Some(record) if record.has_data() => {
                        bail!(refuse(&record.subject.difference(&subject).unwrap_or_default()))
                    }
                    // An idle rank's passes have a header and nothing else.
                    Some(record) => record.passes.iter().try_for_each(|pass| {
                        std::fs::remove_file(record::results_file(&folder.path, pass.number))
                    })?,
                    None => {
                        ensure!(!folder.holds_counters()?, refuse("that gfxprof did not collect"))
                    }
                }
                self.write_sysinfo(folder, machine, tool)?;
                Record {
                    subject,
                    compute_units: None,
                    selectors: selectors.to_vec(),
                    passes: Vec::new(),
                }
            }
        };
        record.confirm_gpu(machine)?;
        record.write(&folder.path)?;
        config::write_profiling_config(&folder.path, &record, self.name())?;
        Ok(record)
    }

    /// The ranks of a job must run it equally often, so a pass that any of them lacks is run by all.
    fn finished_by_every_rank(
        &self,
        own: &Record,
        machine: &Machine,
    ) -> Result<BTreeSet<Counters>> {
        let mut finished = own.finished();
        if !finished.is_empty() {
            for other in self.other_ranks(machine)? {
                let theirs = other.map(|record| record.finished()).unwrap_or_default();
                finished.retain(|pass| theirs.contains(pass));
            }
        }
        Ok(finished)
    }

    /// `None` for a rank whose folder has no record, or cannot be seen from here.
    fn other_ranks(&self, machine: &Machine) -> Result<Vec<Option<Record>>> {
        let others = self.rank.into_iter().flat_map(|own| {
            (0..own.size)
                .filter(move |&index| index != own.index)
                .map(move |index| Rank { index, ..own })
        });
        others
            .map(|rank| {
                Ok(Record::read(&self.destination.path(machine, Some(rank), self.command)?)
                    .ok()
                    .flatten())
            })
            .collect()
    }

    fn name(&self) -> Option<&str> {
        match &self.destination {
            Destination::Named(name) => Some(name),
            Destination::Template(_) => None,
        }
    }

    fn write_sysinfo(&self, folder: &Folder, machine: &Machine, tool: &Rocprofv3) -> Result<()> {
        let version = Rocm::around(&tool.path).and_then(|rocm| rocm.version);
        let workload = folder.path.to_string_lossy();
        Ok(write_file(&folder.path.join(SYSINFO), Naming::Update, |out| {
            probe::write_sysinfo(out, machine, &workload, self.command, version)
        })?)
    }

    /// Every rank logs its progress, and the first shows it.
    fn tell(&self, folder: &Folder, line: &str) {
        folder.log(line);
        if self.rank.is_none_or(|rank| rank.index == 0) {
            (self.say)(line);
        }
    }

    fn notify(&self, folder: &Folder, notice: &Notice) {
        let rank = self.rank.map(|rank| format!("rank {}: ", rank.index)).unwrap_or_default();
        let line = format!("notice: {rank}{}", notice.message);
        folder.log(&line);
        (self.say)(&line);
    }
}
