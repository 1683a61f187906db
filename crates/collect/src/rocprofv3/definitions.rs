//! Which counters a rocprofv3 knows, and definitions for those that it lacks.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::{fs, io};

use gfxprof_metrics::counter;
use gfxprof_metrics::hardware::Architecture;

use super::Generation;
use super::schema::{Definition, Installed, yaml};

pub(super) const FOLDER_VARIABLE: &str = "ROCPROFILER_METRICS_PATH";

/// An event's name, the start of the names of its architectures, its block and its number.
type Event = (&'static str, &'static str, &'static str, u32);

/// Numbers from rocprof-compute's definitions, for events that the SDK of ROCm 7.0 leaves out.
const NEVER_INSTALLED: [Event; 8] = [
    ("SQC_ICACHE_INFLIGHT_LEVEL", "gfx9", "SQ", 336),
    ("SQC_DCACHE_INFLIGHT_LEVEL", "gfx9", "SQ", 337),
    ("SQ_VMEM_TA_ADDR_FIFO_FULL", "gfx90a", "SQ", 133),
    ("SQ_VMEM_TA_CMD_FIFO_FULL", "gfx90a", "SQ", 134),
    ("SQ_VMEM_WR_TA_DATA_FIFO_FULL", "gfx90a", "SQ", 136),
    ("SQ_VMEM_TA_ADDR_FIFO_FULL", "gfx942", "SQ", 138),
    ("SQ_VMEM_TA_CMD_FIFO_FULL", "gfx942", "SQ", 139),
    ("SQ_VMEM_WR_TA_DATA_FIFO_FULL", "gfx942", "SQ", 141),
];

/// Numbers from later SDKs. Without these, ROCm 6.2 and 6.3 would give an MI300 no memory bandwidth and no roofline.
const INSTALLED_LATER: [Event; 3] = [
    ("TCC_BUBBLE", "gfx94", "TCC", 56),
    ("SQ_INSTS_VALU_MFMA_F8", "gfx94", "SQ", 48),
    ("SQ_INSTS_VALU_MFMA_MOPS_F8", "gfx94", "SQ", 55),
];

pub struct Definitions {
    arch: String,
    generation: Generation,
    /// `None` if its files are not where ROCm puts them, as behind a wrapper script.
    installed: Option<Installed>,
}

impl Definitions {
    /// `folder` is where rocprofv3 reads its own.
    pub(super) fn new(folder: Option<&Path>, generation: Generation, arch: &str) -> Self {
        let installed = folder.and_then(|folder| Installed::read(folder, generation, arch));
        Self { arch: arch.to_owned(), generation, installed }
    }

    /// The name under which a counter can be collected, if it can. Releases differ on `TCC_EA_` and `TCC_EA0_`.
    pub fn spelling(&self, name: &str) -> Option<String> {
        [counter::spelled_for(&self.arch, name), counter::canonical(name).into_owned()]
            .into_iter()
            .find(|name| self.define(name, &mut BTreeMap::new()).is_some())
    }

    fn is_event(&self, (event, architectures, ..): &Event, name: &str) -> bool {
        *event == name && self.arch.starts_with(architectures)
    }

    fn is_installed(&self, name: &str) -> bool {
        match &self.installed {
            Some(installed) => installed.names.contains(name),
            None => {
                !name.ends_with(']')
                    && !name.ends_with("_ACCUM")
                    && !NEVER_INSTALLED.iter().any(|event| self.is_event(event, name))
            }
        }
    }

    /// Adds what `name` needs to `extra`. A name that is defined twice would be counted twice.
    fn define(&self, name: &str, extra: &mut BTreeMap<String, Definition>) -> Option<()> {
        if self.is_installed(name) {
            return Some(());
        }
        if self.installed.is_none() && self.generation < Generation::Rocm6_4 {
            return None;
        }
        let mut derived = |base, expression| {
            self.define(base, extra).map(|()| Definition::Expression(expression))
        };
        let definition = if let (base, Some(channel)) = counter::split_channel(name) {
            if self.generation < Generation::Rocm6_4 {
                return None;
            }
            let banks = Architecture::named(&self.arch)?.l2_banks_per_xcd;
            derived(
                base,
                format!(
                    "select({base},[DIMENSION_XCC=[{}],DIMENSION_INSTANCE=[{}]])",
                    channel / banks,
                    channel % banks
                ),
            )?
        } else if let Some(level) = name.strip_suffix("_ACCUM") {
            derived(level, format!("accumulate({level},HIGH_RES)"))?
        } else if let Some(base) = name.strip_suffix("_sum") {
            derived(base, format!("reduce({base},sum)"))?
        } else {
            let mut events = NEVER_INSTALLED.iter().chain(&INSTALLED_LATER);
            let &(_, _, block, number) = events.find(|event| self.is_event(event, name))?;
            Definition::Event { block, number }
        };
        extra.insert(name.to_owned(), definition);
        Some(())
    }

    /// Hands `command` the definitions that `counters` need.
    pub(super) fn supply(
        &self,
        command: &mut Command,
        counters: &[String],
        scratch: &Path,
    ) -> io::Result<()> {
        let mut extra = BTreeMap::new();
        counters.iter().for_each(|name| _ = self.define(name, &mut extra));
        match &self.installed {
            _ if extra.is_empty() => {}
            // Without --extra-counters, the only way in is a whole copy of the installed files.
            Some(installed) if self.generation < Generation::Rocm6_4 => {
                installed.write_extended(scratch, self.generation, &self.arch, &extra)?;
                command.env(FOLDER_VARIABLE, scratch);
            }
            _ => {
                let file = scratch.join("extra_counters.yaml");
                fs::write(&file, yaml(self.generation, &self.arch, &extra))?;
                command.arg("-E").arg(file);
            }
        }
        Ok(())
    }
}
