//! Rows that describe a dispatch: kernel traces, wide counter files and the rows of a counter collection.

use gfxprof_base::InputError;
use gfxprof_csv::columns::{self, *};
use gfxprof_csv::{Cursor, Fault, Header};
use gfxprof_model::{AgentId, AgentKind, Counter, CounterId, CounterValue, Dispatch, Kernel, Name};

use super::layout::COUNTER_NAME;
use super::rows::{Event, Owner, Part, RowReader, integer};
use super::set::Set;

pub(super) struct DispatchRows<'a> {
    set: &'a Set<'a>,
    header: &'a Header,
    name: usize,
    id: Option<usize>,
    kind: Option<usize>,
    agent: Option<usize>,
    kernel_id: Option<usize>,
    graph_exec: Option<usize>,
    graph_node: Option<usize>,
    lds: Option<usize>,
    scratch: Option<usize>,
    registers: [Option<usize>; 3],
    grid: Vec<usize>,
    workgroup: Vec<usize>,
    /// The columns of a counter's name and value, where a row holds one counter.
    named_counter: Option<(usize, usize)>,
    counter_columns: Vec<usize>,
    /// The ids of those columns' counters, for each agent seen.
    counter_ids: boxcar::Vec<(AgentId, Vec<CounterId>)>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Template {
    dispatch: Dispatch,
    is_unexpected: bool,
    counter: CounterId,
    /// Indexes `counter_ids`.
    counters: usize,
}

impl<'a> DispatchRows<'a> {
    pub fn new(header: &'a Header, set: &'a Set, with_counters: bool) -> Result<Self, InputError> {
        let details = set.scan.wants.details;
        let axes = |size| if details { columns::axes(header, size) } else { Vec::new() };
        let counter_name = header.column(COUNTER_NAME);
        // rocprofv3's kernel trace has no counters, whatever columns a later version adds.
        let is_wide = counter_name.is_none() && header.column(KIND).is_none();
        Ok(Self {
            set,
            header,
            name: header.require(KERNEL_NAME)?,
            id: header.column(DISPATCH_ID),
            kind: header.column(KIND),
            agent: header.column(GPU_ID),
            kernel_id: header.column(KERNEL_ID),
            graph_exec: header.column(GRAPH_EXEC),
            graph_node: header.column(GRAPH_NODE),
            lds: header.column(LDS),
            scratch: header.column(SCRATCH),
            registers: [VGPRS, ACCUM_VGPRS, SGPRS].map(|column| header.column(column)),
            grid: axes(GRID),
            workgroup: axes(WORKGROUP),
            named_counter: match counter_name {
                Some(name) if with_counters => Some((name, header.require(&["Counter_Value"])?)),
                _ => None,
            },
            counter_columns: if with_counters && is_wide {
                columns::counters(header)
            } else {
                Vec::new()
            },
            counter_ids: boxcar::Vec::new(),
        })
    }

    fn counter(&self, dispatch: &Dispatch, name: &str) -> CounterId {
        let (dictionary, process) = (self.set.scan.dictionary, dispatch.process);
        dictionary.counters.intern(
            (process, dispatch.agent.0.into(), dictionary.name(name)),
            || Counter {
                process,
                agent: Some(dispatch.agent),
                name: name.to_owned(),
                symbol: name.to_owned(),
                ..Counter::default()
            },
        )
    }

    fn counters_of(&self, dispatch: &Dispatch) -> usize {
        let known = self.counter_ids.iter().find(|(_, (agent, _))| *agent == dispatch.agent);
        known.map(|(index, _)| index).unwrap_or_else(|| {
            let id = |&column: &usize| self.counter(dispatch, &self.header.names[column]);
            self.counter_ids.push((dispatch.agent, self.counter_columns.iter().map(id).collect()))
        })
    }
}

fn small(row: &Cursor, column: Option<usize>) -> Result<u32, Fault> {
    Ok(integer(row, column)?.map_or(0, |value| value.try_into().unwrap_or(u32::MAX)))
}

fn size(row: &Cursor, columns: &[usize]) -> Result<[u32; 3], Fault> {
    let [total] = *columns else {
        let axis = |axis| small(row, columns.get(axis).copied());
        return Ok([axis(0)?, axis(1)?, axis(2)?]);
    };
    // Only the product was recorded, and it may be too large for one axis.
    Ok(row.field(total).integer()?.map_or([0; 3], |total| {
        let excess = 32u32.saturating_sub(total.leading_zeros()).min(31);
        [(total >> excess) as u32, 1 << excess, 1]
    }))
}

impl RowReader for DispatchRows<'_> {
    type Template = Template;

    fn name_column(&self) -> usize {
        self.name
    }

    fn template_columns(&self) -> Vec<usize> {
        let counter = self.named_counter.map(|(name, _)| name);
        let mut columns = vec![self.kind, self.agent, self.kernel_id, self.graph_exec, counter];
        if self.set.scan.wants.details {
            columns.extend([self.lds, self.scratch].into_iter().chain(self.registers));
        }
        columns
            .into_iter()
            .flatten()
            .chain(self.grid.clone())
            .chain(self.workgroup.clone())
            .collect()
    }

    fn template(&self, row: &Cursor, name: Name, owner: Owner) -> Result<Template, Fault> {
        let (dictionary, process) = (self.set.scan.dictionary, owner.process);
        let (number, lds, scratch) = (
            integer(row, self.kernel_id)?.unwrap_or(0),
            small(row, self.lds)?,
            small(row, self.scratch)?,
        );
        let [vgprs, accum_vgprs, sgprs] = self.registers.map(|column| small(row, column));
        let kernel = Kernel {
            process,
            number,
            name,
            vgprs: vgprs?,
            accum_vgprs: accum_vgprs?,
            sgprs: sgprs?,
            static_lds: lds,
            static_scratch: scratch,
            ..Kernel::default()
        };
        let agent =
            self.set.agent(process, self.agent.map(|column| row.field(column)), AgentKind::Gpu)?;
        let dispatch = Dispatch {
            process,
            kernel: dictionary.kernels.intern((process, number, name), || kernel),
            agent: agent.unwrap_or_else(|| self.set.unnamed_gpu(process)),
            queue: owner.queue.unwrap_or_else(|| dictionary.queue(process, 0)),
            stream: owner.stream,
            thread: owner.thread,
            grid: size(row, &self.grid)?,
            workgroup: size(row, &self.workgroup)?,
            lds,
            scratch,
            graph_exec: small(row, self.graph_exec)?,
            ..Dispatch::default()
        };
        let counter =
            self.named_counter.map(|(name, _)| self.counter(&dispatch, &row.field(name).text()));
        Ok(Template {
            dispatch,
            is_unexpected: self.kind.is_some_and(|kind| {
                !row.field(kind).text().eq_ignore_ascii_case("KERNEL_DISPATCH")
            }),
            counter: counter.unwrap_or_default(),
            counters: self.counters_of(&dispatch),
        })
    }

    #[inline(always)]
    fn push(
        &self,
        row: &Cursor,
        template: &Template,
        event: Event,
        part: &mut Part,
    ) -> Result<(), Fault> {
        let dispatch = part.batch.dispatches.len() as u32;
        part.unexpected_kinds += u64::from(template.is_unexpected);
        let id = match self.id.map(|column| row.field(column)) {
            Some(cell) => cell.integer()?.ok_or_else(|| cell.fault("is empty"))?,
            None => 0,
        };
        part.batch.dispatches.push(Dispatch {
            span: event.span,
            correlation: event.correlation,
            id,
            graph_node: if self.graph_node.is_some() { small(row, self.graph_node)? } else { 0 },
            ..template.dispatch
        });
        let mut push_value = |counter, column| {
            let value = row.field(column).number()?;
            if !value.is_nan() {
                part.batch.counter_values.push(CounterValue { dispatch, counter, value });
            }
            Ok(())
        };
        match self.named_counter {
            Some((_, column)) => push_value(template.counter, column),
            None if self.counter_columns.is_empty() => Ok(()),
            None => (self.counter_ids[template.counters].1.iter().zip(&self.counter_columns))
                .try_for_each(|(&counter, &column)| push_value(counter, column)),
        }
    }
}
