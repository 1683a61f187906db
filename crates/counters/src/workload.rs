//! A workload that has been read: its kernels, dispatches and passes.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashMap;
use gfxprof_base::{Notice, NoticeCode, Spill};
use gfxprof_import::counters::{Launch, Pass, Reader, Shape, Unmatched, match_launches};
use gfxprof_metrics::eval::{Available, CounterId};
use gfxprof_metrics::{Block, Catalogue, Machine, Metric, Table, block};
use gfxprof_model::{KernelName, symbol_stem};

use crate::{PassInfo, Source, WorkloadInfo};

pub struct Workload {
    pub path: PathBuf,
    pub machine: Machine,
    pub catalogue: Arc<Catalogue>,
    /// By rank: total time over the whole workload, longest first.
    pub kernels: Arc<[KernelName]>,
    pub passes: Vec<Pass>,
    pub notices: Vec<Notice>,
    pub(crate) dispatches: Vec<Launch>,
    /// Their `kernel` is its rank.
    pub(crate) shapes: Vec<Shape>,
    pub(crate) available: Available,
    /// By pass, table and column.
    pub(crate) counter_ids: Vec<Vec<Vec<CounterId>>>,
    pub(crate) spill: Spill,
    pub(crate) measures: Vec<Arc<Metric>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dispatch {
    /// The rank of the job that launched it.
    pub job_rank: Option<u32>,
    /// As in the file.
    pub id: u64,
    /// Its kernel's rank.
    pub kernel: usize,
    pub gpu: u64,
    /// Counts its kernel's launches from 1.
    pub iteration: u32,
    /// In the first pass that has it; 0 if unknown.
    pub start_ns: u64,
    pub duration_ns: Option<f64>,
}

impl Workload {
    pub(crate) fn new(
        source: Source,
        reader: Reader,
        passes: Vec<Unmatched>,
        show_raw_counters: bool,
    ) -> io::Result<Self> {
        let Source { path, machine, mut catalogue, mut notices, measures, .. } = source;
        let mut shapes = reader.names.shapes();
        let (mut dispatches, passes) = match_launches(passes, &shapes, &mut notices)?;
        let kernels = rank_kernels(reader.names.into_kernels(), &mut shapes, &dispatches);
        let mut launches = vec![0; kernels.len()];
        for dispatch in &mut dispatches {
            let launches = &mut launches[shapes[dispatch.shape as usize].kernel as usize];
            *launches += 1;
            dispatch.iteration = *launches;
        }

        let untimed = dispatches.iter().filter(|dispatch| dispatch.duration.is_nan()).count();
        if untimed > 0 {
            let message = format!(
                "{untimed} of {} dispatches have no duration: their timestamps are missing, out of order, or rounded as spreadsheets do \
                 (8.1097E+14). Times and rates leave them out; counts do not",
                dispatches.len(),
            );
            notices.push(Notice::new(NoticeCode::UnknownDurations, message));
        }

        let mut available = Available::new(std::array::from_fn(|column| {
            shapes.iter().any(|shape| shape.columns[column].is_some())
        }));
        let counter_ids = (passes.iter().enumerate())
            .map(|(index, pass)| {
                pass.tables
                    .iter()
                    .map(|(_, table)| {
                        table.counters.iter().map(|name| available.add(index, name)).collect()
                    })
                    .collect()
            })
            .collect();
        if show_raw_counters {
            catalogue.blocks.push(raw_counters(available.names()));
        }
        let spill = reader.spill.into_inner().unwrap();
        Ok(Self {
            path,
            machine,
            catalogue: catalogue.into(),
            kernels: kernels.into(),
            passes,
            notices,
            dispatches,

            shapes,
            available,
            counter_ids,
            spill,
            measures,
        })
    }

    /// Takes the kernels of the job that this is a rank of, so that a kernel has one number everywhere.
    pub(crate) fn number_kernels_as(&mut self, job: &[KernelName]) {
        let mut kernels = job.to_vec();
        let places: HashMap<&str, u32> =
            job.iter().map(|name| symbol_stem(&name.recorded)).zip(0..).collect();
        let place = |name: &KernelName| {
            places.get(symbol_stem(&name.recorded)).copied().unwrap_or_else(|| {
                kernels.push(name.clone());
                kernels.len() as u32 - 1
            })
        };
        let numbers: Vec<u32> = self.kernels.iter().map(place).collect();
        self.shapes.iter_mut().for_each(|shape| shape.kernel = numbers[shape.kernel as usize]);
        self.kernels = kernels.into();
    }

    pub fn info(&self) -> WorkloadInfo {
        let pass = |pass: &Pass| PassInfo { name: pass.name.clone(), launches: pass.launches };
        WorkloadInfo {
            path: self.path.clone(),
            machine: self.machine.clone(),
            catalogue: self.catalogue.clone(),
            kernels: self.kernels.clone(),
            passes: self.passes.iter().map(pass).collect(),
            dispatches: self.dispatches.len(),
        }
    }

    pub fn dispatch_count(&self) -> usize {
        self.dispatches.len()
    }

    pub fn dispatch(&self, index: u32) -> Dispatch {
        let launch = &self.dispatches[index as usize];
        let shape = &self.shapes[launch.shape as usize];
        Dispatch {
            job_rank: None,
            id: launch.id,
            kernel: shape.kernel as usize,
            gpu: shape.gpu,
            iteration: launch.iteration,
            start_ns: launch.start,
            duration_ns: Some(launch.duration).filter(|duration| !duration.is_nan()),
        }
    }
}

/// Orders the kernels that have dispatches by time, then calls, then first launch, and renumbers the shapes' kernels to match.
fn rank_kernels(
    mut names: Vec<String>,
    shapes: &mut [Shape],
    dispatches: &[Launch],
) -> Vec<KernelName> {
    let (mut totals, mut order) = (vec![(0.0, 0usize); names.len()], Vec::new());
    for dispatch in dispatches {
        let kernel = shapes[dispatch.shape as usize].kernel as usize;
        order.extend((totals[kernel].1 == 0).then_some(kernel));
        totals[kernel] = (totals[kernel].0 + dispatch.duration.max(0.0), totals[kernel].1 + 1);
    }
    order.sort_by(|&left, &right| {
        f64::total_cmp(&totals[right].0, &totals[left].0).then(totals[right].1.cmp(&totals[left].1))
    });
    let mut rank_of = vec![0; names.len()];
    (0..).zip(&order).for_each(|(rank, &kernel)| rank_of[kernel] = rank);
    shapes.iter_mut().for_each(|shape| shape.kernel = rank_of[shape.kernel as usize]);
    KernelName::for_all(order.iter().map(|&kernel| std::mem::take(&mut names[kernel])).collect())
}

fn raw_counters(names: &[String]) -> Block {
    let mut names = names.to_vec();
    names.sort_by_cached_key(|name| gfxprof_base::natural_key(name.as_ref()));
    let table = Table {
        number: 1,
        title: "Counters as recorded".to_owned(),
        columns: ["Avg", "Min", "Max"].map(str::to_owned).to_vec(),
        per_channel: false,
        metrics: names.iter().map(|name| Arc::new(Metric::raw_counter(name))).collect(),
    };
    Block {
        number: block::RAW_COUNTERS,
        alias: "counters".to_owned(),
        title: "Raw Counters".to_owned(),
        tables: vec![table],
    }
}
