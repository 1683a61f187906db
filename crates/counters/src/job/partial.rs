//! One rank, reduced to what merges with other ranks.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::{Arc, Mutex};

use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};
use gfxprof_base::{Notice, Progress};
use gfxprof_metrics::eval::{Distribution, Totals};
use gfxprof_model::{KernelName, Selection, symbol_stem};
use serde::{Deserialize, Serialize};

use crate::analysis::Plan;
use crate::{Request, Result, Workload};

#[derive(Serialize, Deserialize)]
pub(super) struct Partial {
    /// Equal for ranks whose totals merge: they have the same GPU, and the same counters in the same passes.
    pub kind: u64,
    pub gpu: String,
    pub host: Option<String>,
    pub command: Option<String>,
    pub notices: Vec<Notice>,
    /// By pass.
    pub launches: Vec<usize>,
    /// In order of first launch.
    pub kernels: Vec<KernelPart>,
    /// Of the selection, unless each kernel has its own.
    pub totals: Option<Totals>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct KernelPart {
    pub name: String,
    /// Of all its launches, selected or not. The time is a float's bits.
    pub all_calls: usize,
    pub all_time: u64,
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
    pub id: u64,
    pub gpu: u64,
    pub iteration: u32,
    pub start: u64,
    /// A float's bits.
    pub duration: u64,
}

/// Measured ceilings differ a little from rank to rank, and must not keep their totals from merging.
pub(super) fn fact_of_any_rank(workload: &Workload, name: &str) -> Option<f64> {
    workload.machine.fact(name).filter(|_| !name.ends_with("_empirical_peak"))
}

/// A plan, and all that it depends on.
struct Compiled {
    plan: Plan,
    facts: BTreeMap<String, Option<u64>>,
    kind: u64,
}

/// Compiles the request once for all ranks that are alike, and reduces each.
pub(super) struct Reducer<'a> {
    pub request: &'a Request,
    /// If it is known which kernels the request means: their names without `.kd`.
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

    fn compiled(&self, workload: &Workload) -> Result<Arc<Compiled>> {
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
            workload.machine.arch().to_owned(),
            workload.catalogue.blocks.len(),
            columns.collect(),
            workload.counter_ids.iter().map(by_name).collect(),
        );
        let fact = |name: &str| fact_of_any_rank(workload, name);
        let mut plans = self.plans.lock().unwrap();
        let known = plans.entry((layout.clone(), names.to_vec())).or_default();
        let fits = |compiled: &&Arc<Compiled>| {
            compiled.facts.iter().all(|(name, value)| fact(name).map(f64::to_bits) == *value)
        };
        if let Some(compiled) = known.iter().find(fits) {
            return Ok(compiled.clone());
        }
        let facts = RefCell::new(BTreeMap::new());
        let plan = workload.plan(self.request, &|name| {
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

    /// A rank that is not `chosen` only counts toward the order of the kernels.
    pub fn reduce(&self, workload: &Workload, chosen: bool) -> Result<Partial> {
        // Which kernels a pattern means is only known once all ranks are in.
        let filters = Selection { kernels: Vec::new(), ..self.request.selection.clone() };
        let mut selected =
            if chosen { workload.select(&filters).unwrap_or_default() } else { Vec::new() };
        let notices = if chosen { workload.notices_for(&selected) } else { Vec::new() };
        if let Some(wanted) = &self.wanted {
            let is_wanted = |name: &KernelName| wanted.contains(symbol_stem(&name.recorded));
            let kept = Vec::from_iter(workload.kernels.iter().map(is_wanted));
            selected.retain(|&index| kept[workload.dispatch(index).kernel]);
        }
        let (stats, groups) = workload.group_by_kernel(&selected);
        let compiled = self.compiled(workload)?;
        let (program, progress) = (&compiled.plan.program, Progress::default());
        let mut apart = Vec::new();
        let (totals, mut gauges) = if self.request.keeps_kernels_apart() {
            let groups = Vec::from_iter(groups.iter().map(Vec::as_slice));
            let (copy, keep) = (
                |_, totals: &Totals| totals.clone(),
                |totals| {
                    apart.push(totals);
                    Ok(())
                },
            );
            (None, workload.evaluate_groups(program, &groups, &progress, copy, keep)?.by_kernel)
        } else {
            let evaluated = workload.evaluate(program, &selected, &progress)?;
            (Some(evaluated.totals), evaluated.by_kernel)
        };

        let mut all = vec![(0, 0.0, usize::MAX); workload.kernels.len()];
        for (index, launch) in workload.dispatches.iter().enumerate() {
            let (calls, time, first) =
                &mut all[workload.shapes[launch.shape as usize].kernel as usize];
            (*calls, *time, *first) =
                (*calls + 1, *time + launch.duration.max(0.0), index.min(*first));
        }
        let unselected =
            |(name, &(all_calls, time, first)): (&KernelName, &(usize, f64, usize))| {
                let part = KernelPart {
                    name: name.recorded.clone(),
                    all_calls,
                    all_time: time.to_bits(),
                    calls: 0,
                    times: Distribution::default(),
                    listed: Vec::new(),
                    gauges: None,
                    totals: None,
                };
                (first, part)
            };
        let mut kernels: Vec<_> = workload.kernels.iter().zip(&all).map(unselected).collect();
        let mut apart = apart.into_iter();
        for (stats, group) in stats.iter().zip(&groups) {
            let duration = |&index: &u32| workload.dispatches[index as usize].duration;
            let part = &mut kernels[stats.rank].1;
            part.calls = group.len();
            part.times = Distribution::of(&Vec::from_iter(group.iter().map(duration)));
            part.listed = group
                .iter()
                .take(self.request.listed)
                .map(|&index| listed(workload, index))
                .collect();
            (part.gauges, part.totals) = (gauges.remove(&stats.rank), apart.next());
        }
        kernels.sort_by_key(|(first, _)| *first);

        let text = |field| workload.machine.text(field).map(str::to_owned);
        Ok(Partial {
            kind: compiled.kind,
            gpu: workload.machine.title(),
            host: text("hostname"),
            command: text("command"),
            notices,
            launches: workload.passes.iter().map(|pass| pass.launches).collect(),
            kernels: kernels.into_iter().map(|(_, part)| part).collect(),
            totals,
        })
    }
}

fn listed(workload: &Workload, index: u32) -> Listed {
    let dispatch = workload.dispatch(index);
    Listed {
        index,
        id: dispatch.id,
        gpu: dispatch.gpu,
        iteration: dispatch.iteration,
        start: dispatch.start_ns,
        duration: dispatch.duration_ns.unwrap_or(f64::NAN).to_bits(),
    }
}
