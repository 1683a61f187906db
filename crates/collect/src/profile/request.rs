//! What `profile` was asked to do, and what every step of it needs.

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use gfxprof_base::{Naming, Notice, write_file};
use gfxprof_metrics::Machine;
use gfxprof_record::CommandDetail;

use super::filters::Filters;
use super::folder::{Destination, Folder, SYSINFO};
use super::manifest::Manifest;
use crate::probe::{self, Stack};
use crate::ranks::Rank;
use crate::recording::Collector;

pub struct Profile<'a> {
    pub destination: Destination,
    pub command: &'a [OsString],
    pub command_detail: CommandDetail,
    pub filters: Filters,
    /// The passes take turns on each kernel's launches.
    pub one_run: bool,
    /// `None` leaves the choice to the program's ROCm.
    pub collector: Option<Collector>,
    pub arch: Option<&'a str>,
    pub device: u32,
    pub overwrite: bool,
    pub rank: Option<Rank>,
    /// Takes progress and notices.
    pub say: &'a dyn Fn(&str),
    /// Measures the device's ceilings into a file, with the ROCm in a folder if one is given.
    pub measure: &'a dyn Fn(&Path, Option<&Path>) -> Result<()>,
}

impl Profile<'_> {
    /// The whole command, which is stored only as far as `command_detail` allows.
    pub(super) fn command_words(&self) -> Vec<String> {
        self.command.iter().map(|word| word.to_string_lossy().into_owned()).collect()
    }

    /// `None` for a rank whose folder has no manifest, or cannot be seen from here.
    pub(super) fn other_ranks(&self, machine: &Machine) -> Result<Vec<Option<Manifest>>> {
        let others = self.rank.into_iter().flat_map(|own| {
            (0..own.size)
                .filter(move |&index| index != own.index)
                .map(move |index| Rank { index, ..own })
        });
        others
            .map(|rank| {
                Ok(Manifest::read(&self.destination.path(machine, Some(rank), self.command)?)
                    .ok()
                    .flatten())
            })
            .collect()
    }

    pub(super) fn name(&self) -> Option<&str> {
        match &self.destination {
            Destination::Named(name) => Some(name),
            Destination::Template(_) => None,
        }
    }

    pub(super) fn write_sysinfo(
        &self,
        folder: &Folder,
        machine: &Machine,
        stack: &Stack,
    ) -> Result<()> {
        let version = stack.rocm.as_ref().and_then(|rocm| rocm.version);
        let workload = folder.path.to_string_lossy();
        Ok(write_file(&folder.path.join(SYSINFO), Naming::Update, |out| {
            probe::write_sysinfo(
                out,
                machine,
                &workload,
                &self.command_detail.words(self.command_words()),
                version,
            )
        })?)
    }

    /// Every rank logs its progress, and the first shows it.
    pub(super) fn tell(&self, folder: &Folder, line: &str) {
        folder.log(line);
        if self.rank.is_none_or(|rank| rank.index == 0) {
            (self.say)(line);
        }
    }

    pub(super) fn notify(&self, folder: &Folder, notice: &Notice) {
        let rank = self.rank.map(|rank| format!("rank {}: ", rank.index)).unwrap_or_default();
        let line = format!("notice: {rank}{}", notice.message);
        folder.log(&line);
        (self.say)(&line);
    }
}
