//! A kind of GPU, with the metrics that it has.

use std::path::Path;
use std::sync::{Arc, Mutex};

use foldhash::{HashMap, HashSet};
use gfxprof_base::{Notice, NoticeCode};
use gfxprof_metrics::{
    ARCHITECTURES, Catalogue, Fact, Machine, Metric, Normalization, Row, counter,
};

use crate::facts::GpuFacts;
use crate::{Result, diagnosis, panels};

/// The GPUs of a workload that have the same facts. Values of unlike GPUs are never added up.
pub(crate) struct GpuKind {
    /// As dispatches number them.
    pub ids: Vec<u64>,
    pub machine: Machine,
    pub catalogue: Arc<Catalogue>,
    /// What verdicts are made from.
    pub measures: Vec<Arc<Metric>>,
    pub notices: Vec<Notice>,
}

/// What is the same for every rank with one kind of GPU, and slow to work out.
#[derive(Default)]
pub(crate) struct Definitions {
    /// By architecture.
    catalogues: Mutex<HashMap<String, Option<Arc<Catalogue>>>>,
    measures: Mutex<HashMap<Chip, Vec<Arc<Metric>>>>,
    events: Mutex<Events>,
}

/// The counters to read, by chip and blocks.
type Events = HashMap<(Chip, Vec<String>), HashSet<String>>;

/// An architecture and its L2 channels.
type Chip = (String, u32);

fn chip(machine: &Machine) -> Chip {
    (machine.arch().to_owned(), machine.number(Fact::L2Channels).unwrap_or(0.0) as u32)
}

impl Definitions {
    /// `panels` is a folder of the user's own.
    pub fn kind(&self, facts: GpuFacts, panels: Option<&Path>) -> Result<GpuKind> {
        let GpuFacts { ids, machine, mut notices } = facts;
        let arch = machine.arch();
        let catalogue = self.catalogue(arch, panels)?.unwrap_or_else(|| {
            let message = format!(
                "no built-in metrics for {}, only for {}: kernels and raw counters are shown, and --config-dir loads your own panels",
                if arch.is_empty() { "an unknown GPU" } else { arch },
                ARCHITECTURES.join(", "),
            );
            notices.push(Notice::new(NoticeCode::NoCatalogue, message));
            Catalogue::with_builtin_terms(arch).into()
        });
        let measures = (self.measures.lock().unwrap().entry(chip(&machine)))
            .or_insert_with_key(|(arch, channels)| diagnosis::metrics_for(arch, *channels))
            .clone();
        Ok(GpuKind { ids, machine, catalogue, measures, notices })
    }

    fn catalogue(&self, arch: &str, panels: Option<&Path>) -> Result<Option<Arc<Catalogue>>> {
        let mut known = self.catalogues.lock().unwrap();
        if !known.contains_key(arch) {
            let own = panels.map(|folder| panels::load_panels(folder, arch)).transpose()?;
            known.insert(arch.to_owned(), own.or_else(|| Catalogue::builtin(arch)).map(Arc::new));
        }
        Ok(known[arch].clone())
    }

    /// The hardware events that the verdicts and `rows` need. `blocks` are the selectors that chose the rows.
    pub fn events(&self, gpu: &GpuKind, blocks: &[String], rows: &[Row]) -> HashSet<String> {
        let metrics = rows.iter().map(|row| &row.metric).chain(&gpu.measures);
        let counters = metrics.flat_map(|metric| {
            [Normalization::PerWave, Normalization::PerCycle]
                .map(|normalization| gpu.catalogue.counters_under(metric, normalization))
        });
        let event = |name: String| {
            counter::base(name.trim_end_matches("[i]").trim_end_matches("[*]")).to_owned()
        };
        let mut known = self.events.lock().unwrap();
        let events = known.entry((chip(&gpu.machine), blocks.to_vec()));
        events.or_insert_with(|| counters.flatten().map(event).collect()).clone()
    }
}
