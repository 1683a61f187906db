//! A workload that has been found but not yet read.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use foldhash::{HashMap, HashSet};
use gfxprof_base::{InputError, Notice, NoticeCode, Progress};
use gfxprof_import::counters::{Access, Assembly, Databases, Files, FirstLaunch, Reader, Wanted};
use gfxprof_metrics::{ARCHITECTURES, Catalogue, Machine, Metric, Normalization, block, counter};

use crate::facts::AgentFacts;
use crate::{Result, Workload, diagnosis, facts, panels};

#[derive(Clone, Debug, Default)]
pub struct OpenOptions {
    /// Users' own panels, in place of the built-in catalogue.
    pub config_dir: Option<PathBuf>,
    /// `name:value,name:value`: machine facts that have the last word.
    pub specs_correction: Option<String>,
    /// Parses all wanted values at once and keeps them, for a workload that will be analysed many times.
    pub resident: bool,
}

/// What is the same for every rank with one kind of GPU, and slow to work out.
#[derive(Default)]
pub(crate) struct Definitions {
    /// By architecture.
    catalogues: Mutex<HashMap<String, Option<Catalogue>>>,
    measures: Mutex<HashMap<Chip, Vec<Arc<Metric>>>>,
    events: Mutex<Events>,
}

/// The counters to read, by chip and blocks.
type Events = HashMap<(Chip, Vec<String>), HashSet<String>>;

/// An architecture and its L2 channels.
type Chip = (String, u32);

fn chip(machine: &Machine) -> Chip {
    (machine.arch().to_owned(), machine.fact("total_l2_chan").unwrap_or(0.0) as u32)
}

impl Definitions {
    fn catalogue(&self, arch: &str, panels: Option<&Path>) -> Result<Option<Catalogue>> {
        let mut known = self.catalogues.lock().unwrap();
        if !known.contains_key(arch) {
            let own = panels.map(|folder| panels::load_panels(folder, arch)).transpose()?;
            known.insert(arch.to_owned(), own.or_else(|| Catalogue::builtin(arch)));
        }
        Ok(known[arch].clone())
    }
}

pub struct Source {
    pub path: PathBuf,
    pub machine: Machine,
    pub catalogue: Catalogue,
    pub(crate) notices: Vec<Notice>,
    pub(crate) measures: Vec<Arc<Metric>>,
    definitions: Arc<Definitions>,
    access: Access,
    files: Files,
    databases: Option<Databases>,
}

impl Source {
    /// Finds the files, reads the machine's facts and loads the catalogue, all of which is quick.
    pub fn open(path: &Path, options: &OpenOptions) -> Result<Self> {
        Self::open_with(path, Files::find(path)?, options, Arc::default())
    }

    pub(crate) fn open_with(
        path: &Path,
        files: Files,
        options: &OpenOptions,
        definitions: Arc<Definitions>,
    ) -> Result<Self> {
        let databases = files.are_databases.then(|| Databases::open(&files.counters));
        let agent = match (&databases, &files.agent_info) {
            (Some(databases), _) => databases.first_gpu()?.map(AgentFacts::Known),
            (None, Some(path)) => {
                let first = FirstLaunch::of_csv(&files.counters[0].path);
                Some(AgentFacts::Listed(path, first.and_then(|first| first.gpu)))
            }
            (None, None) => None,
        };
        let (machine, mut notices) = facts::read_machine(
            files.sysinfo.as_deref(),
            agent,
            files.roofline.as_deref(),
            options.specs_correction.as_deref(),
        )?;
        let arch = machine.arch();
        let catalogue = definitions.catalogue(arch, options.config_dir.as_deref())?.unwrap_or_else(|| {
                let message = format!(
                    "no built-in metrics for {}, only for {}: kernels and raw counters are shown, and --config-dir loads your own panels",
                    if arch.is_empty() { "an unknown GPU" } else { arch },
                    ARCHITECTURES.join(", "),
                );
                notices.push(Notice::new(NoticeCode::NoCatalogue, message));
                Catalogue::with_builtin_terms(arch)
        });
        let measures = (definitions.measures.lock().unwrap().entry(chip(&machine)))
            .or_insert_with_key(|(arch, channels)| diagnosis::metrics_for(arch, *channels))
            .clone();
        Ok(Self {
            path: path.to_owned(),
            machine,
            catalogue,
            notices,
            measures,
            definitions,
            access: if options.resident { Access::Often } else { Access::InOrder },
            files,
            databases,
        })
    }

    /// Makes an analysis with `Request::per_kernel` quicker, for some memory.
    pub fn expect_per_kernel(&mut self) {
        self.access = Access::ByKernel;
    }

    /// Reads the launches, and the counters that the metrics of `blocks` need.
    pub fn read(mut self, blocks: &[String], progress: &Progress) -> Result<Workload> {
        let chosen = self.catalogue.choose(blocks)?;
        // Without sysinfo.csv the counters were picked by hand, so they are of interest as they are.
        let by_hand = self.files.sysinfo.is_none() || self.catalogue.blocks.is_empty();
        let raw = chosen.names_block(block::RAW_COUNTERS) || by_hand;
        let metrics = chosen.rows.iter().map(|row| &row.metric).chain(&self.measures);
        let normalized = [Normalization::PerWave, Normalization::PerCycle];
        let counters = metrics
            .flat_map(|metric| {
                normalized.map(|normalization| self.catalogue.counters_under(metric, normalization))
            })
            .flatten();
        let event = |name: String| {
            counter::base(name.trim_end_matches("[i]").trim_end_matches("[*]")).to_owned()
        };
        let wanted = if raw {
            Wanted::All
        } else {
            let mut known = self.definitions.events.lock().unwrap();
            let events = known.entry((chip(&self.machine), blocks.to_vec()));
            Wanted::Events(events.or_insert_with(|| counters.map(event).collect()).clone())
        };
        let reader = Reader::new(wanted, self.access, progress);
        let mut passes = Assembly::default();
        match self.databases.take() {
            Some(databases) => {
                let recordings = databases.read(&reader, &self.path, &mut self.notices)?;
                recordings.into_iter().try_for_each(|recording| passes.add(recording))?;
            }
            None => reader.read_all(&self.files.counters, &mut passes, &mut self.notices)?,
        }
        let passes = passes.finish();
        if passes.is_empty() {
            let cause = "the counter files hold no dispatches: no kernel ran, or the profile's filter matched none";
            return Err(InputError::new(&self.path, cause).into());
        }
        Ok(Workload::new(self, reader, passes, raw)?)
    }
}
