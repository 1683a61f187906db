//! Turns the recording of one run into a `results_pmc_perf_N.csv.gz`.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::{Result, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;
use foldhash::{HashMap, HashSet};
use gfxprof_base::{Drafts, Naming, Notice, Progress};
use gfxprof_import::Trace;
use gfxprof_metrics::Machine;
use gfxprof_model::{
    Agent, AgentId, AgentKind, Batch, CounterId, Dictionary, Dispatch, KernelId, ProcessId, Wants,
};
use regex::Regex;

use super::coverage::Coverage;
use super::filters::Filters;

const HEADER: &str = "GPU_ID,GUID,Correlation_Id,Dispatch_ID,Grid_Size,Workgroup_Size,LDS_Per_Workgroup,Scratch_Per_Workitem,\
                      Arch_VGPR,Accum_VGPR,SGPR,Kernel_Name,Start_Timestamp,End_Timestamp,Kernel_ID,Counter_Name,Counter_Value\n";

const WANTS: Wants = Wants {
    regions: false,
    arguments: false,
    copies: false,
    allocations: false,
    samples: false,
    ..Wants::ALL
};

pub(super) struct Converted {
    /// How many have counters.
    pub dispatches: u64,
    pub counters: BTreeSet<String>,
    /// Every kernel that ran, counted or not, and how often.
    pub launches: Vec<(String, u64)>,
    /// One of those that counted.
    pub gpu: Option<Agent>,
    pub notices: Vec<Notice>,
}

pub(super) struct Conversion<'a> {
    pub arch: &'a str,
    pub filters: &'a Filters,
    /// How many took turns in the run.
    pub passes: usize,
}

/// The GPU that ran the first kernel.
pub(super) fn first_gpu(trace: &Trace) -> Result<Option<Agent>> {
    let first = trace.find(WANTS, &Progress::default(), |batch| {
        batch.dispatches.first().map(|dispatch| dispatch.agent)
    })?;
    Ok(first.map(|agent| trace.dictionary.agents[agent].clone()).filter(is_described))
}

fn is_described(agent: &Agent) -> bool {
    agent.kind == AgentKind::Gpu && agent.name.starts_with("gfx")
}

pub(super) fn machine_of(gpu: &Agent) -> Result<Machine> {
    let properties = gpu.properties.iter().map(|(name, value)| (name.as_str(), value.as_str()));
    let named = [("name", gpu.name.as_str()), ("product_name", &gpu.product)];
    Ok(Machine::from_fields(Machine::agent_fields(properties.chain(named)), None)?.0)
}

impl Conversion<'_> {
    /// The file appears when `drafts` is committed.
    pub fn run(&self, trace: &Trace, results: &Path, drafts: &mut Drafts) -> Result<Converted> {
        let mut out = BufWriter::with_capacity(
            1 << 16,
            GzEncoder::new(drafts.create_as(results, Naming::Update)?, Compression::fast()),
        );
        out.write_all(HEADER.as_bytes())?;
        let converted = self.write_rows(trace, &mut out)?;
        out.into_inner().map_err(io::Error::from)?.finish()?.sync_all()?;
        Ok(converted)
    }

    fn write_rows(&self, trace: &Trace, out: &mut (impl Write + Send)) -> Result<Converted> {
        let dictionary = &trace.dictionary;
        let mut rows = Rows::new(self, dictionary);
        let mut written = Ok(());
        trace.scan(WANTS, &Progress::default(), |batch| {
            if written.is_ok() {
                written = rows.write(batch, out);
            }
            Ok(())
        })?;
        written?;

        // The agent counts nothing on other architectures, so they matter only if nothing was counted.
        let agents = if rows.dispatches > 0 { &rows.counting_agents } else { &rows.agents };
        let gpus = || {
            agents
                .iter()
                .map(|&agent| &dictionary.agents[agent])
                .filter(|agent| is_described(agent))
        };
        let is_planned = |gpu: &Agent| gpu.name.split(':').next() == Some(self.arch);
        if let Some(other) = gpus().find(|gpu| !is_planned(gpu)) {
            ensure!(
                rows.dispatches == 0 && gpus().any(is_planned),
                "the program ran on a {}, but the passes were planned for {}; choose with --arch",
                other.name,
                self.arch
            );
        }
        let mut launches = BTreeMap::<String, u64>::new();
        for (&kernel, seen) in &rows.kernels {
            let most = launches.entry(dictionary.kernel_name(kernel).to_owned()).or_default();
            *most = seen.launches.max(*most);
        }
        Ok(Converted {
            dispatches: rows.dispatches,
            counters: rows
                .counters
                .iter()
                .map(|&counter| dictionary.counters[counter].name.clone())
                .collect(),
            launches: launches.into_iter().collect(),
            gpu: gpus().find(|gpu| is_planned(gpu)).cloned(),
            notices: dictionary
                .notices()
                .into_iter()
                .chain(rows.coverage.notice(self.passes, dictionary))
                .collect(),
        })
    }
}

struct SeenKernel {
    launches: u64,
    is_wanted: bool,
    /// Its registers and name.
    cells: String,
}

struct Rows<'a> {
    dictionary: &'a Dictionary,
    regex: Option<Regex>,
    kernels: HashMap<KernelId, SeenKernel>,
    /// Each process's dispatch ids go on from the last one's.
    offsets: HashMap<ProcessId, u64>,
    highest_id: u64,
    dispatches: u64,
    counters: HashSet<CounterId>,
    agents: BTreeSet<AgentId>,
    counting_agents: BTreeSet<AgentId>,
    coverage: Coverage,
}

impl<'a> Rows<'a> {
    fn new(conversion: &Conversion, dictionary: &'a Dictionary) -> Self {
        Self {
            dictionary,
            regex: conversion.filters.kernel_regex(),
            kernels: HashMap::default(),
            offsets: HashMap::default(),
            highest_id: 0,
            dispatches: 0,
            counters: HashSet::default(),
            agents: BTreeSet::new(),
            counting_agents: BTreeSet::new(),
            coverage: Coverage::default(),
        }
    }

    fn meet(&self, id: KernelId) -> SeenKernel {
        let (kernel, name) = (&self.dictionary.kernels[id], self.dictionary.kernel_name(id));
        SeenKernel {
            launches: 0,
            is_wanted: self.regex.as_ref().is_none_or(|regex| regex.is_match(name)),
            cells: format!(
                "{},{},{},\"{}\"",
                kernel.vgprs,
                kernel.accum_vgprs,
                kernel.sgprs,
                name.replace('"', "\"\"")
            ),
        }
    }

    fn write(&mut self, batch: &Batch, out: &mut impl Write) -> io::Result<()> {
        let mut groups = batch.counter_values.chunk_by(|a, b| a.dispatch == b.dispatch).peekable();
        for (index, dispatch) in (0..).zip(&batch.dispatches) {
            let values = groups.next_if(|values| values[0].dispatch == index);
            let id = dispatch.id + *self.offsets.entry(dispatch.process).or_insert(self.highest_id);
            self.highest_id = self.highest_id.max(id);
            if !self.kernels.contains_key(&dispatch.kernel) {
                self.kernels.insert(dispatch.kernel, self.meet(dispatch.kernel));
            }
            let kernel = self.kernels.get_mut(&dispatch.kernel).expect("it was just met");
            kernel.launches += 1;
            self.agents.insert(dispatch.agent);
            let Some(values) = values.filter(|_| kernel.is_wanted) else { continue };
            let launch = launch_cells(dispatch, id, &kernel.cells, self.dictionary);
            for value in values {
                writeln!(
                    out,
                    "{launch},{},{}",
                    self.dictionary.counters[value.counter].name, value.value
                )?;
                self.counters.insert(value.counter);
            }
            self.dispatches += 1;
            self.counting_agents.insert(dispatch.agent);
            self.coverage.add(self.dictionary.kernels[dispatch.kernel].name, dispatch);
        }
        Ok(())
    }
}

fn launch_cells(
    dispatch: &Dispatch,
    id: u64,
    kernel_cells: &str,
    dictionary: &Dictionary,
) -> String {
    let size = |axes: [u32; 3]| axes.map(u128::from).iter().product::<u128>();
    let Dispatch { correlation, lds, scratch, span, .. } = dispatch;
    format!(
        "{},{},{correlation},{id},{},{},{lds},{scratch},{kernel_cells},{},{},{}",
        dictionary.agents[dispatch.agent].number,
        dictionary.processes[dispatch.process].pid,
        size(dispatch.grid),
        size(dispatch.workgroup),
        span.start,
        span.end,
        dictionary.kernels[dispatch.kernel].number,
    )
}
