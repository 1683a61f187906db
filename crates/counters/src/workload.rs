//! A workload that has been read: its kernels, dispatches and passes.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use gfxprof_base::{Notice, NoticeCode, Spill};
use gfxprof_csv::{Header, Skipped};
use gfxprof_import::counters::{Launch, Matched, Pass, Reader, Shape, Unmatched, match_launches};
use gfxprof_metrics::eval::{Available, CounterId};
use gfxprof_metrics::{Block, Metric, Table, block};
use gfxprof_model::{DispatchId, KernelName, KernelTotal, kernel_order};

use crate::checks::{self, Subject};
use crate::gpu::GpuKind;
use crate::{Dispatch, PassInfo, WorkloadInfo};

/// The counters of one rank.
pub struct Workload {
    pub path: PathBuf,
    pub rank: u32,

    /// By total time over the whole workload, longest first.
    pub kernels: Arc<[KernelName]>,
    pub passes: Vec<Pass>,
    pub(crate) notices: Vec<Notice>,
    /// Tells commands apart whose arguments are not kept.
    pub(crate) command_hash: u64,
    /// The first also stands for the GPUs that none of them lists.
    pub(crate) gpus: Vec<GpuKind>,
    pub(crate) dispatches: Vec<Launch>,
    /// By dispatch.
    iterations: Vec<u32>,
    /// Their `kernel` indexes `kernels`.
    pub(crate) shapes: Vec<Shape>,
    pub(crate) available: Available,
    /// By pass, table and column.
    pub(crate) counter_ids: Vec<Vec<Vec<CounterId>>>,
    pub(crate) spill: Spill,
    /// By file, the values that turned out to be no numbers when they were first needed.
    pub(crate) bad_cells: Mutex<BTreeMap<PathBuf, (Header, Skipped)>>,
}

impl Workload {
    /// `sdk_is_dated`: the registers were recorded by the rocprofiler-sdk of the ROCm release that the machine's facts name.
    pub(crate) fn new(
        path: PathBuf,
        gpus: Vec<GpuKind>,
        mut notices: Vec<Notice>,
        reader: Reader,
        passes: Vec<Unmatched>,
        sdk_is_dated: bool,
    ) -> io::Result<Self> {
        let mut shapes = reader.names.shapes();
        let Matched { mut dispatches, iterations, mut passes } =
            match_launches(passes, &shapes, &mut notices)?;
        let names = reader.names.into_kernels();

        let mut available = Available::new(std::array::from_fn(|column| {
            shapes.iter().any(|shape| shape.columns[column].is_some())
        }));
        let counter_ids: Vec<Vec<Vec<CounterId>>> = (passes.iter().enumerate())
            .map(|(index, pass)| {
                pass.tables
                    .iter()
                    .map(|(_, table)| {
                        table.counters.iter().map(|name| available.add(index, name)).collect()
                    })
                    .collect()
            })
            .collect();

        let untimed = (0..).zip(&dispatches).filter(|(index, dispatch)| {
            dispatch.duration.is_nan() && passes.iter().all(|pass| pass.duration(*index).is_nan())
        });
        if let untimed @ 1.. = untimed.count() {
            let message = format!(
                "{untimed} of {} dispatches have no duration: their timestamps are missing, out of order, or rounded as spreadsheets do \
                 (8.1097E+14). Times and rates leave them out; counts do not",
                dispatches.len(),
            );
            notices.push(Notice::new(NoticeCode::UnknownDurations, message));
        }

        let machines = Vec::from_iter(shapes.iter().map(|shape| {
            &gpus.iter().find(|gpu| gpu.ids.contains(&shape.gpu)).unwrap_or(&gpus[0]).machine
        }));
        let subject = Subject {
            dispatches: &mut dispatches,
            passes: &mut passes,
            shapes: &mut shapes,
            machines: &machines,
            kernels: &names,
        };
        notices.extend(subject.check(sdk_is_dated));
        for (number, (pass, ids)) in passes.iter().zip(&counter_ids).enumerate() {
            checks::doubt_counters(&mut available, (number, pass), ids);
        }
        let kernels = order_kernels(names, &mut shapes, &dispatches).into();
        let spill = reader.spill.into_inner().unwrap();
        Ok(Self {
            path,
            rank: 0,
            command_hash: 0,
            kernels,
            passes,
            notices,
            gpus,
            dispatches,
            iterations,
            shapes,
            available,
            counter_ids,
            spill,
            bad_cells: Mutex::default(),
        })
    }

    /// Gives each catalogue a block with a row for each counter.
    pub(crate) fn add_raw_counters(&mut self) {
        for gpu in &mut self.gpus {
            Arc::make_mut(&mut gpu.catalogue).blocks.push(raw_counters(self.available.names()));
        }
    }

    /// Takes the kernels of the job that this is a rank of, so that a kernel has one number everywhere.
    pub fn number_kernels_as(&mut self, job: &[KernelName]) {
        let mut kernels = job.to_vec();
        let places: HashMap<&str, u32> = job.iter().map(KernelName::identity).zip(0..).collect();
        let place = |name: &KernelName| {
            places.get(name.identity()).copied().unwrap_or_else(|| {
                kernels.push(name.clone());
                kernels.len() as u32 - 1
            })
        };
        let numbers: Vec<u32> = self.kernels.iter().map(place).collect();
        self.shapes.iter_mut().for_each(|shape| shape.kernel = numbers[shape.kernel as usize]);
        self.kernels = kernels.into();
    }

    /// Describes it with the GPU that the metrics of `selected` are about.
    pub fn info(&self, selected: &[u32]) -> WorkloadInfo {
        self.info_with(self.main_gpu(selected))
    }

    pub(crate) fn info_with(&self, gpu: usize) -> WorkloadInfo {
        let pass = |pass: &Pass| PassInfo { name: pass.name.clone(), launches: pass.launches };
        WorkloadInfo {
            path: self.path.clone(),
            machine: self.gpus[gpu].machine.clone(),
            catalogue: self.gpus[gpu].catalogue.clone(),
            has_unlike_gpus: self.has_unlike_gpus(),
            kernels: self.kernels.clone(),
            passes: self.passes.iter().map(pass).collect(),
            dispatches: self.dispatches.len(),
        }
    }

    pub fn dispatch_count(&self) -> usize {
        self.dispatches.len()
    }

    #[inline]
    pub fn dispatch(&self, index: u32) -> Dispatch {
        let launch = &self.dispatches[index as usize];
        let shape = &self.shapes[launch.shape as usize];
        Dispatch {
            identity: DispatchId { rank: self.rank, process: launch.process, id: launch.id },
            kernel: shape.kernel as usize,
            gpu: shape.gpu,
            iteration: self.iterations[index as usize],
            start_ns: launch.start,
            duration_ns: Some(launch.duration).filter(|duration| !duration.is_nan()),
        }
    }

    /// By kernel.
    pub(crate) fn kernel_totals(&self) -> Vec<KernelTotal> {
        kernel_totals(self.kernels.len(), &self.shapes, &self.dispatches)
    }

    pub fn has_unlike_gpus(&self) -> bool {
        self.gpus.len() > 1
    }

    /// The kind of GPU that a dispatch ran on, as an index into `gpus`.
    pub(crate) fn gpu_of(&self, index: u32) -> usize {
        let id = self.dispatch(index).gpu;
        self.gpus.iter().position(|gpu| gpu.ids.contains(&id)).unwrap_or(0)
    }

    /// The kind of GPU on which `selected` took the most time, or else has the most dispatches.
    pub(crate) fn main_gpu(&self, selected: &[u32]) -> usize {
        if !self.has_unlike_gpus() {
            return 0;
        }
        let mut totals = vec![KernelTotal::default(); self.gpus.len()];
        for &index in selected {
            totals[self.gpu_of(index)]
                .add(KernelTotal::of_launch(self.dispatches[index as usize].duration));
        }
        (0..totals.len()).rev().max_by_key(|&gpu| totals[gpu]).unwrap_or(0)
    }

    /// Those of `selected` that ran on one kind of GPU.
    pub(crate) fn on_gpu<'a>(&self, gpu: usize, selected: &'a [u32]) -> Cow<'a, [u32]> {
        if !self.has_unlike_gpus() {
            return selected.into();
        }
        selected.iter().copied().filter(|&index| self.gpu_of(index) == gpu).collect()
    }
}

fn kernel_totals(kernels: usize, shapes: &[Shape], dispatches: &[Launch]) -> Vec<KernelTotal> {
    let mut totals = vec![KernelTotal::default(); kernels];
    for dispatch in dispatches {
        totals[shapes[dispatch.shape as usize].kernel as usize]
            .add(KernelTotal::of_launch(dispatch.duration));
    }
    totals
}

/// Puts the kernels that have dispatches in order, and renumbers the shapes' kernels to match.
fn order_kernels(
    mut names: Vec<String>,
    shapes: &mut [Shape],
    dispatches: &[Launch],
) -> Vec<KernelName> {
    let totals = kernel_totals(names.len(), shapes, dispatches);
    let mut order = Vec::from_iter((0..names.len()).filter(|&kernel| totals[kernel].calls > 0));
    order.sort_by(|&left, &right| {
        kernel_order((&names[left], totals[left]), (&names[right], totals[right]))
    });
    let mut numbers = vec![0; names.len()];
    (0..).zip(&order).for_each(|(number, &kernel)| numbers[kernel] = number);
    shapes.iter_mut().for_each(|shape| shape.kernel = numbers[shape.kernel as usize]);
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
