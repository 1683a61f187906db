//! What a workload was profiled from and which of its passes are finished, so that a later run can go on.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use gfxprof_base::{Naming, read_text, write_file};
use gfxprof_metrics::plan::Counters;
use gfxprof_metrics::{Fact, Machine};
use serde::{Deserialize, Serialize};

use super::Filters;
use super::command::StoredCommand;
use crate::probe::find_program;

pub(super) const FILE: &str = "passes.json";

/// Passes may share a workload only if all of this is equal.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Subject {
    #[serde(flatten)]
    pub command: StoredCommand,
    /// Of the program's file, which tells a rebuilt program from the one that was profiled.
    pub checksum: Option<u32>,
    pub filters: Filters,
    pub arch: String,
    pub ranks: u32,
    /// The passes took turns in one run, and share a file.
    #[serde(default)]
    pub one_run: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct FinishedPass {
    pub number: u32,
    /// As planned.
    pub counters: Counters,
    pub dispatches: u64,
    /// If not, rocprofv3 counted it, and readers must allow for its mistakes.
    #[serde(default)]
    pub by_agent: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Manifest {
    pub subject: Subject,
    /// Tells the models and partitions of an architecture apart, once it is known.
    pub compute_units: Option<u32>,
    /// Of all runs so far, as `-b` spells them; empty for all metrics.
    pub selectors: Vec<String>,
    pub passes: Vec<FinishedPass>,
}

pub(super) fn results_file(folder: &Path, number: u32) -> PathBuf {
    folder.join(format!("results_pmc_perf_{number}.csv.gz"))
}

pub(super) fn checksum(program: &OsString) -> Option<u32> {
    let mut reader = flate2::CrcReader::new(File::open(find_program(program)?).ok()?);
    io::copy(&mut reader, &mut io::sink()).ok()?;
    Some(reader.crc().sum())
}

impl Subject {
    /// How this stored profile differs from `other`, whose whole command is `command`.
    pub fn difference(&self, other: &Self, command: &[String]) -> Option<String> {
        let differences = [
            (self.filters != other.filters, "with other kernel or iteration filters".into()),
            (self.arch != other.arch, format!("from another GPU, {}", self.arch)),
            (self.ranks != other.ranks, format!("of a job with {} ranks", self.ranks)),
            (
                self.one_run != other.one_run,
                format!("made {} --one-run", if self.one_run { "with" } else { "without" }),
            ),
            (self.checksum != other.checksum, "of another build of the program".into()),
        ];
        let first = differences.into_iter().find_map(|(differs, how)| differs.then_some(how));
        self.command.difference(command).or(first)
    }
}

impl Manifest {
    /// Leaves out the passes whose results are gone.
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        let file = folder.join(FILE);
        if !file.exists() {
            return Ok(None);
        }
        let mut manifest: Self = serde_json::from_str(&read_text(&file)?).with_context(|| {
            format!("{} is damaged; start again with --overwrite", file.display())
        })?;
        manifest.passes.retain(|pass| results_file(folder, pass.number).is_file());
        Ok(Some(manifest))
    }

    pub fn write(&self, folder: &Path) -> io::Result<()> {
        write_file(&folder.join(FILE), Naming::Update, |out| {
            serde_json::to_writer(&mut *out, self)?;
            writeln!(out)
        })
    }

    /// Refuses to go on with another model or partition than that of the finished passes.
    pub fn confirm_gpu(&mut self, machine: &Machine) -> Result<()> {
        let now = machine.number(Fact::ComputeUnits).map(|count| count as u32);
        if let Some((before, now)) = self.compute_units.zip(now) {
            ensure!(
                before == now,
                "the finished passes are from a GPU with {before} compute units, and this one has {now}; choose another folder, or start again with --overwrite"
            );
        }
        self.compute_units = self.compute_units.or(now);
        Ok(())
    }

    pub fn finished(&self) -> BTreeSet<Counters> {
        self.passes.iter().map(|pass| pass.counters.clone()).collect()
    }

    pub fn has_data(&self) -> bool {
        self.passes.iter().any(|pass| pass.dispatches > 0)
    }

    /// That of the pass with these counters, or else the first that is free.
    pub fn number_for(&self, counters: &Counters) -> u32 {
        let same =
            self.passes.iter().find(|pass| pass.counters == *counters).map(|pass| pass.number);
        same.or_else(|| (0..).find(|&number| self.passes.iter().all(|pass| pass.number != number)))
            .expect("some number is free")
    }

    /// The file of this number now holds these passes.
    pub fn add(&mut self, number: u32, passes: &[Counters], dispatches: u64, by_agent: bool) {
        self.passes.retain(|known| known.number != number);
        self.passes.extend(passes.iter().map(|counters| FinishedPass {
            number,
            counters: counters.clone(),
            dispatches,
            by_agent,
        }));
    }

    pub fn select(&mut self, selectors: &[String]) {
        if selectors.is_empty() || self.selectors.is_empty() {
            return self.selectors.clear();
        }
        let new: Vec<_> = selectors
            .iter()
            .filter(|selector| !self.selectors.contains(selector))
            .cloned()
            .collect();
        self.selectors.extend(new);
    }
}
