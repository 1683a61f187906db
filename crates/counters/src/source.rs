//! A workload that has been found but not yet read.

use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::slice;
use std::sync::Arc;

use foldhash::quality::FixedState;
use gfxprof_base::{InputError, Notice, Progress, read_text};
use gfxprof_import::counters::{Access, Assembly, Databases, Files, FirstLaunch, Reader, Wanted};
use gfxprof_metrics::{Catalogue, Fact, block};
use gfxprof_model::program_name;

use crate::facts::{self, AgentFacts, GpuFacts};
use crate::gpu::{Definitions, GpuKind};
use crate::{Result, Workload};

#[derive(Clone, Debug, Default)]
pub struct OpenOptions {
    /// Users' own panels, in place of the built-in catalogue.
    pub config_dir: Option<PathBuf>,
    /// `name:value,name:value`: machine facts that have the last word.
    pub specs_correction: Option<String>,
    /// Shows the recorded program's arguments, which often hold tokens.
    pub keep_command: bool,
}

pub struct Source {
    path: PathBuf,
    pub(crate) rank: u32,
    pub(crate) notices: Vec<Notice>,
    /// Tells commands apart without keeping their arguments.
    command_hash: u64,
    /// That of the first dispatch.
    gpu: GpuKind,
    /// The machine's other kinds of GPU. Only a read tells whether they ran anything.
    other_gpus: Vec<GpuFacts>,
    panels: Option<PathBuf>,
    definitions: Arc<Definitions>,
    access: Access,
    files: Files,
    databases: Option<Databases>,
}

impl Source {
    /// Finds the files, reads the machine's facts and loads the catalogue, all of which is quick.
    pub fn open(path: &Path, options: &OpenOptions) -> Result<Self> {
        Self::open_with(path, gfxprof_import::counter_files(path)?, options, Arc::default())
    }

    pub(crate) fn open_with(
        path: &Path,
        files: Files,
        options: &OpenOptions,
        definitions: Arc<Definitions>,
    ) -> Result<Self> {
        let databases = files.are_databases.then(|| Databases::open(&files.counters));
        let agents = match (&databases, &files.agent_info) {
            (Some(databases), _) => {
                databases.gpus()?.map(|(first, all)| AgentFacts::Known(first, all))
            }
            (None, Some(path)) => {
                let first = FirstLaunch::of_csv(&files.counters[0].path);
                Some(AgentFacts::Listed(path, first.and_then(|first| first.gpu)))
            }
            (None, None) => None,
        };
        let mut other_gpus = facts::read_machines(
            files.sysinfo.as_deref(),
            agents,
            files.roofline.as_deref(),
            options.specs_correction.as_deref(),
        )?;
        let command = other_gpus.iter().find_map(|gpu| gpu.machine.text(Fact::Command));
        let command_hash = FixedState::default().hash_one(command);
        if !options.keep_command {
            other_gpus.iter_mut().for_each(|gpu| gpu.machine.replace_command(program_name));
        }
        Ok(Self {
            path: path.to_owned(),
            rank: 0,
            notices: Vec::new(),
            command_hash,
            gpu: definitions.kind(other_gpus.remove(0), options.config_dir.as_deref())?,
            other_gpus,
            panels: options.config_dir.clone(),
            definitions,
            access: Access::InOrder,
            files,
            databases,
        })
    }

    /// One for each kind of GPU in the machine. The first is that of the first dispatch.
    pub fn catalogues(&self) -> Vec<Arc<Catalogue>> {
        // Panels that are missing for a GPU are an error only once it is known to have run something.
        let load =
            |facts: &GpuFacts| self.definitions.kind(facts.clone(), self.panels.as_deref()).ok();
        let others = self.other_gpus.iter().filter_map(load).map(|gpu| gpu.catalogue);
        [self.gpu.catalogue.clone()].into_iter().chain(others).collect()
    }

    /// Makes an analysis with `Request::per_kernel` quicker, for some memory.
    pub fn expect_per_kernel(&mut self) {
        self.access = Access::ByKernel;
    }

    /// Parses all wanted values at once and keeps them, for a workload that will be analysed many times.
    pub fn expect_many_analyses(&mut self) {
        self.access = Access::Often;
    }

    /// Reads the launches, and the counters that the metrics of `blocks` need.
    pub fn read(mut self, blocks: &[String], progress: &Progress) -> Result<Workload> {
        let (wanted, shows_raw_counters) = self.wanted(blocks)?;
        let reader = Reader::new(wanted, self.access, progress);
        let (mut passes, mut notices) = (Assembly::default(), std::mem::take(&mut self.notices));
        match self.databases.take() {
            Some(databases) => {
                let recordings = databases.read(&reader, &self.path, &mut notices)?;
                recordings.into_iter().try_for_each(|recording| passes.add(recording))?;
            }
            None => reader.read_all(&self.files.counters, &mut passes, &mut notices)?,
        }
        let passes = passes.finish();
        if passes.is_empty() {
            let cause = "the counter files hold no dispatches: no kernel ran, or the profile's filter matched none";
            return Err(InputError::new(&self.path, cause).into());
        }
        let (mut gpus, shapes) = (vec![self.gpu], reader.names.shapes());
        for facts in self.other_gpus {
            if shapes.iter().any(|shape| facts.ids.contains(&shape.gpu)) {
                gpus.push(self.definitions.kind(facts, self.panels.as_deref())?);
            }
        }
        let sdk_is_dated = !self.files.are_databases && !was_counted_by_agent(&self.files);
        let mut workload = Workload::new(self.path, gpus, notices, reader, passes, sdk_is_dated)?;
        (workload.rank, workload.command_hash) = (self.rank, self.command_hash);
        if shows_raw_counters {
            workload.add_raw_counters();
        }
        Ok(workload)
    }

    /// The counters to read, and whether to show them as they are.
    fn wanted(&self, blocks: &[String]) -> Result<(Wanted, bool)> {
        // Without sysinfo.csv the counters were picked by hand, so they are of interest as they are.
        let mut raw = self.files.sysinfo.is_none() || self.gpu.catalogue.blocks.is_empty();
        if self.other_gpus.is_empty() {
            let chosen = self.gpu.catalogue.choose(blocks)?;
            if raw || chosen.names_block(block::RAW_COUNTERS) {
                return Ok((Wanted::All, true));
            }
            return Ok((
                Wanted::Events(self.definitions.events(&self.gpu, blocks, &chosen.rows)),
                false,
            ));
        }
        let catalogues = self.catalogues();
        for selector in blocks.iter().map(slice::from_ref) {
            let chosen = catalogues.iter().find_map(|catalogue| catalogue.choose(selector).ok());
            let chosen = chosen.map_or_else(|| self.gpu.catalogue.choose(selector), Ok)?;
            raw |= chosen.names_block(block::RAW_COUNTERS);
        }
        Ok((Wanted::All, raw))
    }
}

/// Whether `gfxprof profile` counted a pass itself, and so took the registers from the kernels' descriptors.
fn was_counted_by_agent(files: &Files) -> bool {
    let manifest = files.counters[0].path.with_file_name("passes.json");
    let text = manifest.is_file().then(|| read_text(&manifest).ok()).flatten();
    let manifest: serde_json::Value =
        text.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
    manifest["passes"].as_array().into_iter().flatten().any(|pass| pass["by_agent"] == true)
}
