//! CSV as rocprofv3 writes it: one set of files a process.

mod files;
mod table;

use std::collections::BTreeSet;
use std::io;

use gfxprof_base::{Drafts, NoticeCode};
use gfxprof_import::{Result, Unit};
use gfxprof_model::labels::{Memo, operation};
use gfxprof_model::{
    AgentId, Allocation, Batch, Dispatch, Domain, Kernel, MemoryLevel, Name, QueueId, RegionKind,
    StreamId, ThreadId,
};

use crate::convert::{Job, Writer, kind_label};
use files::{Files, escape};
pub use table::file_names;
use table::{Table, domain_word};

pub struct CsvSets<'a> {
    files: Files<'a>,
    fields: Fields<'a>,
    /// What the trace holds and these files cannot.
    left_out: BTreeSet<&'static str>,
}

/// The fields that ids stand for.
struct Fields<'a> {
    job: Job<'a>,
    names: Memo<String>,
    agents: Memo<String>,
    counters: Memo<String>,
    domains: Memo<Domain>,
}

impl Fields<'_> {
    fn name(&mut self, name: Name) -> &str {
        self.names.get(name, || escape(self.job.dictionary.text(name)))
    }

    fn agent(&mut self, agent: Option<AgentId>) -> &str {
        let Some(agent) = agent else { return "" };
        self.agents
            .get(agent, || self.job.options.agent_index.label(&self.job.dictionary.agents[agent]))
    }

    fn tid(&self, thread: Option<ThreadId>) -> u64 {
        thread.map_or(0, |thread| self.job.dictionary.threads[thread].tid)
    }

    fn queue(&self, queue: Option<QueueId>) -> u64 {
        queue.map_or(0, |queue| self.job.dictionary.queues[queue].number)
    }

    fn stream(&self, stream: Option<StreamId>) -> u64 {
        stream.map_or(0, |stream| self.job.dictionary.streams[stream].number)
    }
}

fn resources(dispatch: &Dispatch, kernel: &Kernel) -> [u32; 5] {
    [dispatch.lds, dispatch.scratch, kernel.vgprs, kernel.accum_vgprs, kernel.sgprs]
}

impl<'a> CsvSets<'a> {
    pub fn new(job: Job<'a>) -> Self {
        let (names, agents, counters, domains) = Default::default();
        let fields = Fields { job, names, agents, counters, domains };
        Self { files: Files::new(job), fields, left_out: BTreeSet::new() }
    }

    fn kernels(&mut self, batch: &Batch, drafts: &mut Drafts) -> io::Result<()> {
        let fields = &mut self.fields;
        for dispatch in &batch.dispatches {
            let kernel = &fields.job.dictionary.kernels[dispatch.kernel];
            let row = self.files.row(dispatch.process, Table::Kernels, drafts)?;
            row.word("KERNEL_DISPATCH")
                .word(fields.agent(Some(dispatch.agent)))
                .numbers([fields.queue(Some(dispatch.queue)), fields.stream(dispatch.stream)])
                .numbers([fields.tid(dispatch.thread), dispatch.id, kernel.number])
                .word(fields.name(kernel.name))
                .number(dispatch.correlation)
                .span(dispatch.span)
                .numbers(resources(dispatch, kernel))
                .numbers(dispatch.workgroup)
                .numbers(dispatch.grid)
                .end();
        }
        Ok(())
    }

    fn counters(&mut self, batch: &Batch, drafts: &mut Drafts) -> io::Result<()> {
        let (dictionary, fields) = (self.fields.job.dictionary, &mut self.fields);
        let volume = |size: [u32; 3]| size.map(u128::from).iter().product::<u128>();
        for value in &batch.counter_values {
            let dispatch = &batch.dispatches[value.dispatch as usize];
            let kernel = &dictionary.kernels[dispatch.kernel];
            let row = self.files.row(dispatch.process, Table::Counters, drafts)?;
            row.numbers([dispatch.correlation, dispatch.id])
                .word(fields.agent(Some(dispatch.agent)))
                .number(fields.queue(Some(dispatch.queue)))
                .numbers([dictionary.processes[dispatch.process].pid, fields.tid(dispatch.thread)])
                .number(volume(dispatch.grid))
                .number(kernel.number)
                .word(fields.name(kernel.name))
                .number(volume(dispatch.workgroup))
                .numbers(resources(dispatch, kernel))
                .word(
                    fields
                        .counters
                        .get(value.counter, || escape(&dictionary.counters[value.counter].name)),
                )
                .float(value.value)
                .span(dispatch.span)
                .end();
        }
        Ok(())
    }

    fn regions(&mut self, batch: &Batch, drafts: &mut Drafts) -> io::Result<()> {
        let (dictionary, fields) = (self.fields.job.dictionary, &mut self.fields);
        // Grouped by file, since only one is open at a time.
        let mut regions = Vec::with_capacity(batch.regions.len());
        for region in &batch.regions {
            let category = region.category;
            let domain = match region.kind {
                RegionKind::Frame => continue,
                RegionKind::Marker => Domain::Marker,
                _ => *fields.domains.get(category, || Domain::of(dictionary.text(category))),
            };
            regions.push((domain, region));
        }
        regions.sort_by_key(|(domain, region)| (region.process, *domain));
        for (domain, region) in regions {
            let row = self.files.row(region.process, Table::Calls(domain), drafts)?;
            let unit = &fields.job.trace.units[dictionary.processes[region.process].unit];
            let own = matches!(unit, Unit::Recording(_))
                .then(|| domain_word(domain, dictionary.text(region.name)));
            row.word(own.flatten().unwrap_or_else(|| fields.name(region.category)))
                .word(fields.name(region.name))
                .numbers([
                    dictionary.processes[region.process].pid,
                    fields.tid(Some(region.thread)),
                ])
                .number(region.correlation)
                .span(region.span)
                .end();
        }
        Ok(())
    }

    fn memory(&mut self, batch: &Batch, drafts: &mut Drafts) -> io::Result<()> {
        let fields = &mut self.fields;
        for copy in &batch.copies {
            let row = self.files.row(copy.process, Table::Copies, drafts)?;
            row.word("MEMORY_COPY")
                .word(fields.name(copy.name))
                .number(fields.stream(copy.stream))
                .word(fields.agent(copy.source))
                .word(fields.agent(copy.destination))
                .number(copy.correlation)
                .span(copy.span)
                .end();
        }
        let (scratch, others): (Vec<&Allocation>, Vec<_>) = batch
            .allocations
            .iter()
            .partition(|allocation| allocation.level == MemoryLevel::Scratch);
        for allocation in others {
            let row = self.files.row(allocation.process, Table::Allocations, drafts)?;
            row.word("MEMORY_ALLOCATION")
                .word(operation(allocation))
                .word(fields.agent(allocation.agent))
                .number(allocation.bytes)
                .word(&format!("{:#018x}", allocation.address))
                .number(allocation.correlation)
                .span(allocation.span)
                .end();
        }
        for allocation in scratch {
            let row = self.files.row(allocation.process, Table::Scratch, drafts)?;
            row.word("SCRATCH_MEMORY")
                .word(operation(allocation))
                .word(fields.agent(allocation.agent))
                .numbers([fields.queue(allocation.queue), fields.tid(allocation.thread), 0])
                .span(allocation.span)
                .number(allocation.bytes)
                .end();
        }
        Ok(())
    }

    fn agents(&mut self, drafts: &mut Drafts) -> io::Result<()> {
        let mut agents: Vec<_> =
            self.fields.job.dictionary.agents.iter().map(|(_, agent)| agent).collect();
        agents.retain(|agent| self.files.sets.contains_key(&agent.process));
        agents.sort_by_key(|agent| (agent.process, agent.absolute_index));
        for agent in agents {
            let row = self.files.row(agent.process, Table::Agents, drafts)?;
            let columns = Table::Agents.header().split(',');
            let row = columns.fold(row, |row, column| {
                let property =
                    agent.properties.iter().find(|(key, _)| key.eq_ignore_ascii_case(column));
                let value = property.map_or("", |(_, value)| value);
                match column {
                    "Node_Id" => row.number(agent.absolute_index),
                    "Logical_Node_Id" => row.number(agent.number),
                    "Agent_Type" => row.word(kind_label(agent.kind)),
                    "Name" => row.word(&escape(&agent.name)),
                    "Product_Name" => row.word(&escape(&agent.product)),
                    _ => match value.parse::<i128>() {
                        Ok(number) if !column.ends_with("_Name") => row.number(number),
                        _ => row.word(&escape(value)),
                    },
                }
            });
            row.end();
        }
        Ok(())
    }

    fn note_left_out(&mut self, batch: &Batch) {
        let job = self.fields.job;
        let may_have_arguments =
            batch.regions.iter().find(|region| region.kind == RegionKind::Api).is_some_and(
                |region| {
                    !matches!(
                        job.trace.units[job.dictionary.processes[region.process].unit],
                        Unit::CsvSet(_)
                    )
                },
            );
        let losses = [
            (may_have_arguments, "any arguments of calls"),
            (!batch.samples.is_empty(), "sampled quantities"),
            (
                batch.regions.iter().any(|region| region.kind == RegionKind::Frame),
                "sampled call stacks",
            ),
            (batch.copies.iter().any(|copy| copy.bytes.is_some()), "the sizes of copies"),
            (batch.dispatches.iter().any(|dispatch| dispatch.graph_exec != 0), "graph ids"),
        ];
        self.left_out.extend(losses.iter().filter(|(lost, _)| *lost).map(|(_, what)| what));
    }
}

impl Writer for CsvSets<'_> {
    fn write(&mut self, batch: &Batch, drafts: &mut Drafts) -> Result<()> {
        self.note_left_out(batch);
        self.kernels(batch, drafts)?;
        self.counters(batch, drafts)?;
        self.regions(batch, drafts)?;
        Ok(self.memory(batch, drafts)?)
    }

    fn finish(mut self: Box<Self>, drafts: &mut Drafts) -> Result<()> {
        self.agents(drafts)?;
        if !self.left_out.is_empty() {
            let list = Vec::from_iter(self.left_out).join(", ");
            let message = format!("rocprofv3's CSV has no place for: {list}. Parquet keeps them.");
            self.fields.job.dictionary.notice(NoticeCode::CsvLeftOut, message);
        }
        Ok(self.files.finish(drafts)?)
    }
}
