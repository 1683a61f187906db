//! One rank, reduced to what merges with other ranks.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::{Arc, Mutex};

use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};
use gfxprof_base::{Notice, Progress};
use gfxprof_metrics::eval::{Distribution, Totals};
use gfxprof_metrics::{Fact, Machine};
use gfxprof_model::{DispatchId, Inventory, KernelName, KernelTotal};
use serde::{Deserialize, Serialize};

use crate::analysis::Plan;
use crate::gpu::GpuKind;
use crate::{Request, Result, Workload};

#[derive(Serialize, Deserialize)]
pub struct Partial {
    /// Equal for ranks whose totals merge: they have the same GPU, and the same counters in the same passes.
    pub(super) kind: u64,
    /// The title of the GPU that the totals are of, and its index among the rank's kinds of GPU.
    pub(super) gpu: (String, usize),
    pub(super) has_unlike_gpus: bool,
    pub(super) host: Option<String>,
    /// As it may be shown, and a hash of all of it.
    pub(super) command: Option<(String, u64)>,
    pub(super) notices: Vec<Notice>,
    pub(super) inventory: Inventory,
    /// By pass.
    pub(super) launches: Vec<usize>,
    pub(super) kernels: Vec<KernelPart>,
    /// Of the selection, unless each kernel has its own.
    pub(super) totals: Option<Totals>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct KernelPart {
    pub name: String,
    /// Of all its launches, selected or not.
    pub all: KernelTotal,
    pub calls: usize,
    pub times: Distribution,
    pub listed: Vec<Listed>,
    pub gauges: Option<Totals>,
    pub totals: Option<Totals>,
}

/// A dispatch for the report's list.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Listed {
    pub index: u32,
    pub identity: DispatchId,
    pub gpu: u64,
    pub iteration: u32,
    pub start: u64,
    /// A float's bits.
    pub duration: u64,
}

/// Measured ceilings differ a little from rank to rank, and must not keep their totals from merging.
pub(super) fn fact_of_any_rank(machine: &Machine, name: &str) -> Option<f64> {
    if Machine::is_ceiling(name) { None } else { machine.fact(name) }
}

/// A plan, and all that it depends on.
struct Compiled {
    plan: Plan,
    facts: BTreeMap<String, Option<u64>>,
    kind: u64,
}

/// Compiles the request once for all ranks that are alike, and reduces each.
pub struct Reducer<'a> {
    request: &'a Request,
    /// If it is known which kernels the request means: their identities.
    wanted: Option<HashSet<String>>,
    plans: Mutex<Plans>,
}

/// By layout, and the counters in the order of their ids.
type Plans = HashMap<(Layout, Vec<String>), Vec<Arc<Compiled>>>;

/// The architecture, the number of blocks, which launch columns there are, and each pass's counters.
type Layout = (String, usize, Vec<bool>, Vec<Vec<u32>>);

impl<'a> Reducer<'a> {
    pub fn new(request: &'a Request, wanted: Option<HashSet<String>>) -> Self {
        Self { request, wanted, plans: Mutex::default() }
    }

    fn compiled(&self, workload: &Workload, gpu: usize) -> Result<Arc<Compiled>> {
        let GpuKind { machine, catalogue, .. } = &workload.gpus[gpu];
        let names = workload.available.names();
        let by_name = |tables: &Vec<Vec<u32>>| {
            let mut ids = tables.concat();
            ids.sort_unstable_by_key(|&id| &names[id as usize]);
            ids.dedup();
            ids
        };
        let columns = (0..workload.shapes[0].columns.len())
            .map(|column| workload.shapes.iter().any(|shape| shape.columns[column].is_some()));
        let layout: Layout = (
            machine.arch().to_owned(),
            catalogue.blocks.len(),
            columns.collect(),
            workload.counter_ids.iter().map(by_name).collect(),
        );
        let fact = |name: &str| fact_of_any_rank(machine, name);
        let mut plans = self.plans.lock().unwrap();
        let known = plans.entry((layout.clone(), names.to_vec())).or_default();
        let fits = |compiled: &&Arc<Compiled>| {
            compiled.facts.iter().all(|(name, value)| fact(name).map(f64::to_bits) == *value)
        };
        if let Some(compiled) = known.iter().find(fits) {
            return Ok(compiled.clone());
        }
        let facts = RefCell::new(BTreeMap::new());
        let plan = workload.plan(gpu, self.request, &|name| {
            facts.borrow_mut().insert(name.to_owned(), fact(name).map(f64::to_bits));
            fact(name)
        })?;
        let (facts, (arch, blocks, columns, passes)) = (facts.into_inner(), layout);
        let named = |ids: &Vec<u32>| Vec::from_iter(ids.iter().map(|&id| &names[id as usize]));
        let passes: Vec<_> = passes.iter().map(named).collect();
        let kind = FixedState::default().hash_one((arch, blocks, columns, passes, &facts));
        known.push(Arc::new(Compiled { plan, facts, kind }));
        Ok(known[known.len() - 1].clone())
    }

    /// A rank that the selection leaves out only counts toward the order of the kernels.
    pub fn reduce(&self, workload: &Workload) -> Result<Partial> {
        let selection = &self.request.selection;
        let mut selected = Vec::new();
        if selection.keeps_rank(workload.rank) {
            // Without a survey, which kernels a pattern means is only known once all ranks are in.
            let is_wanted = |name: &KernelName| {
                self.wanted.as_ref().is_none_or(|wanted| wanted.contains(name.identity()))
            };
            selected =
                workload.filter(selection, &Vec::from_iter(workload.kernels.iter().map(is_wanted)));
        }
        let gpu = workload.main_gpu(&selected);
        let (stats, groups) = workload.group_by_kernel(&selected);
        let compiled = self.compiled(workload, gpu)?;
        let (program, progress) = (&compiled.plan.program, Progress::default());
        let mut apart = Vec::new();
        let (totals, mut gauges) = if self.request.keeps_kernels_apart() {
            let measured = Vec::from_iter(groups.iter().map(|group| workload.on_gpu(gpu, group)));
            let measured = Vec::from_iter(measured.iter().map(AsRef::as_ref));
            let copy = |_, totals: &Totals| totals.clone();
            let keep = |totals| {
                apart.push(totals);
                Ok(())
            };
            (None, workload.evaluate_groups(program, &measured, &progress, copy, keep)?.by_kernel)
        } else {
            let evaluated =
                workload.evaluate(program, &workload.on_gpu(gpu, &selected), &progress)?;
            (Some(evaluated.totals), evaluated.by_kernel)
        };

        // Bad values in a file show only once they have been needed.
        let notices = match selection.keeps_rank(workload.rank) {
            true => workload.notices_for(&selected),
            false => Vec::new(),
        };

        let unselected = |(name, all): (&KernelName, KernelTotal)| KernelPart {
            name: name.recorded.clone(),
            all,
            calls: 0,
            times: Distribution::default(),
            listed: Vec::new(),
            gauges: None,
            totals: None,
        };
        let mut kernels: Vec<_> =
            workload.kernels.iter().zip(workload.kernel_totals()).map(unselected).collect();
        let mut apart = apart.into_iter();
        for (stats, group) in stats.iter().zip(&groups) {
            let duration = |&index: &u32| workload.dispatches[index as usize].duration;
            let first = group.iter().take(self.request.listed);
            let part = &mut kernels[stats.rank];
            part.calls = group.len();
            part.times = Distribution::of(&Vec::from_iter(group.iter().map(duration)));
            part.listed = first.map(|&index| listed(workload, index)).collect();
            (part.gauges, part.totals) = (gauges.remove(&stats.rank), apart.next());
        }

        let machine = &workload.gpus[gpu].machine;
        Ok(Partial {
            kind: compiled.kind,
            gpu: (machine.title(), gpu),
            has_unlike_gpus: workload.has_unlike_gpus(),
            host: machine.text(Fact::Hostname).map(str::to_owned),
            command: machine
                .text(Fact::Command)
                .map(|text| (text.to_owned(), workload.command_hash)),
            notices,
            inventory: workload.inventory_for(selection),
            launches: workload.passes.iter().map(|pass| pass.launches).collect(),
            kernels,
            totals,
        })
    }
}

fn listed(workload: &Workload, index: u32) -> Listed {
    let dispatch = workload.dispatch(index);
    Listed {
        index,
        identity: dispatch.identity,
        gpu: dispatch.gpu,
        iteration: dispatch.iteration,
        start: dispatch.start_ns,
        duration: dispatch.duration_ns.unwrap_or(f64::NAN).to_bits(),
    }
}
