//! CSV as rocprofv3 writes it: one set of files a process.

mod files;
mod table;

use std::collections::BTreeSet;
use std::io;

use gfxprof_base::{Drafts, NoticeCode};
use gfxprof_import::{Result, Unit};
use gfxprof_model::labels::{Memo, known, operation};
use gfxprof_model::{
    AgentId, Allocation, Batch, Dispatch, Domain, Kernel, MemoryLevel, Name, ProcessId, QueueId,
    RegionKind, StreamId, ThreadId,
};

use crate::options::kind_label;
use crate::writer::{Context, Writer};
use files::{Files, escape, process_columns};
pub use table::file_names;
use table::{Table, domain_word};

pub struct CsvSets<'a> {
    files: Files<'a>,
    fields: Fields<'a>,
    /// The details of events that these files have no column for.
    left_out: BTreeSet<&'static str>,
}

/// The fields that ids stand for.
struct Fields<'a> {
    context: Context<'a>,
    names: Memo<String>,
    agents: Memo<String>,
    counters: Memo<String>,
    domains: Memo<Domain>,
}

impl Fields<'_> {
    fn name(&mut self, name: Name) -> &str {
        self.names.get(name, || escape(self.context.dictionary.text(name)))
    }

    fn agent(&mut self, agent: Option<AgentId>) -> &str {
        let Some(agent) = agent else { return "" };
        self.agents.get(agent, || {
            self.context.options.agent_index.label(&self.context.dictionary.agents[agent])
        })
    }

    fn pid(&self, process: ProcessId) -> Option<u64> {
        known(self.context.dictionary.processes[process].pid)
    }

    fn tid(&self, thread: Option<ThreadId>) -> Option<u64> {
        known(self.context.dictionary.threads[thread?].tid)
    }

    fn queue(&self, queue: Option<QueueId>) -> Option<u64> {
        Some(self.context.dictionary.queues[queue?].number)
    }

    fn stream(&self, stream: Option<StreamId>) -> Option<u64> {
        Some(self.context.dictionary.streams[stream?].number)
    }

    /// A kernel or correlation id. Where the source promises ids, a 0 was recorded, and it is kept for checks to find.
    #[inline]
    fn id(&self, process: ProcessId, id: u64) -> Option<u64> {
        (id != 0 || self.context.dictionary.processes[process].promises_ids).then_some(id)
    }
}

fn resources(dispatch: &Dispatch, kernel: &Kernel) -> [u32; 5] {
    [dispatch.lds, dispatch.scratch, kernel.vgprs, kernel.accum_vgprs, kernel.sgprs]
}

impl<'a> CsvSets<'a> {
    pub fn new(context: Context<'a>) -> Self {
        let (names, agents, counters, domains) = Default::default();
        let fields = Fields { context, names, agents, counters, domains };
        Self { files: Files::new(context), fields, left_out: BTreeSet::new() }
    }

    fn kernels(&mut self, batch: &Batch, drafts: &mut Drafts) -> io::Result<()> {
        let fields = &mut self.fields;
        for dispatch in &batch.dispatches {
            let kernel = &fields.context.dictionary.kernels[dispatch.kernel];
            let row = self.files.row(dispatch.process, Table::Kernels, drafts)?;
            row.word("KERNEL_DISPATCH")
                .word(fields.agent(Some(dispatch.agent)))
                .optional(fields.queue(Some(dispatch.queue)))
                .optional(fields.stream(dispatch.stream))
                .optional(fields.tid(dispatch.thread))
                .number(dispatch.id)
                .optional(fields.id(dispatch.process, kernel.number))
                .word(fields.name(kernel.name))
                .optional(fields.id(dispatch.process, dispatch.correlation))
                .span(dispatch.span)
                .numbers(resources(dispatch, kernel))
                .size(dispatch.workgroup)
                .size(dispatch.grid)
                .end();
        }
        Ok(())
    }

    fn counters(&mut self, batch: &Batch, drafts: &mut Drafts) -> io::Result<()> {
        let (dictionary, fields) = (self.fields.context.dictionary, &mut self.fields);
        let volume = |size: [u32; 3]| {
            (size != [0; 3]).then(|| size.map(u128::from).iter().product::<u128>())
        };
        for value in &batch.counter_values {
            let dispatch = &batch.dispatches[value.dispatch as usize];
            let kernel = &dictionary.kernels[dispatch.kernel];
            let row = self.files.row(dispatch.process, Table::Counters, drafts)?;
            row.optional(fields.id(dispatch.process, dispatch.correlation))
                .number(dispatch.id)
                .word(fields.agent(Some(dispatch.agent)))
                .optional(fields.queue(Some(dispatch.queue)))
                .optional(fields.pid(dispatch.process))
                .optional(fields.tid(dispatch.thread))
                .optional(volume(dispatch.grid))
                .optional(fields.id(dispatch.process, kernel.number))
                .word(fields.name(kernel.name))
                .optional(volume(dispatch.workgroup))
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
        let (dictionary, fields) = (self.fields.context.dictionary, &mut self.fields);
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
            let unit = &fields.context.trace.units[dictionary.processes[region.process].unit];
            let own = matches!(unit, Unit::Recording(_))
                .then(|| domain_word(domain, dictionary.text(region.name)));
            row.word(own.flatten().unwrap_or_else(|| fields.name(region.category)))
                .word(fields.name(region.name))
                .optional(fields.pid(region.process))
                .optional(fields.tid(Some(region.thread)))
                .optional(fields.id(region.process, region.correlation))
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
                .optional(fields.stream(copy.stream))
                .word(fields.agent(copy.source))
                .word(fields.agent(copy.destination))
                .optional(fields.id(copy.process, copy.correlation))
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
                .optional(fields.id(allocation.process, allocation.correlation))
                .span(allocation.span)
                .end();
        }
        for allocation in scratch {
            let row = self.files.row(allocation.process, Table::Scratch, drafts)?;
            row.word("SCRATCH_MEMORY")
                .word(operation(allocation))
                .word(fields.agent(allocation.agent))
                .optional(fields.queue(allocation.queue))
                .optional(fields.tid(allocation.thread))
                .number(0)
                .span(allocation.span)
                .number(allocation.bytes)
                .end();
        }
        Ok(())
    }

    fn agents(&mut self, drafts: &mut Drafts) -> io::Result<()> {
        let mut agents: Vec<_> =
            self.fields.context.dictionary.agents.iter().map(|(_, agent)| agent).collect();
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
            process_columns(self.fields.context, agent.process)
                .fold(row, |row, (_, cell)| row.word(&cell))
                .end();
        }
        Ok(())
    }

    fn note_left_out(&mut self, batch: &Batch) {
        let context = self.fields.context;
        let may_have_arguments =
            batch.regions.iter().find(|region| region.kind == RegionKind::Api).is_some_and(
                |region| {
                    !matches!(
                        context.trace.units[context.dictionary.processes[region.process].unit],
                        Unit::CsvSet(_)
                    )
                },
            );
        let losses = [
            (may_have_arguments, "any arguments of calls"),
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
            self.fields.context.dictionary.notice(NoticeCode::CsvLeftOut, message);
        }
        Ok(self.files.finish(drafts)?)
    }
}
