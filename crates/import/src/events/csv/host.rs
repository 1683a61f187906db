//! Rows of API calls, markers, copies and allocations.

use gfxprof_base::InputError;
use gfxprof_csv::columns::*;
use gfxprof_csv::{Cursor, Fault, Field, Header};
use gfxprof_model::{
    AgentKind, Allocation, AllocationKind, Domain, MemoryCopy, MemoryLevel, Name, Region,
};

use super::layout::{DIRECTION, FUNCTION, OPERATION};
use super::rows::{Event, Owner, Part, RowReader, integer};
use super::set::Set;
use crate::events::words::{allocation_of, copy_ends};

pub(super) struct RegionRows<'a> {
    set: &'a Set<'a>,
    function: usize,
    domain: usize,
}

impl<'a> RegionRows<'a> {
    pub fn new(header: &Header, set: &'a Set) -> Result<Self, InputError> {
        Ok(Self { set, function: header.require(FUNCTION)?, domain: header.require(&["Domain"])? })
    }
}

impl RowReader for RegionRows<'_> {
    type Template = Region;

    fn name_column(&self) -> usize {
        self.function
    }

    fn template_columns(&self) -> Vec<usize> {
        vec![self.domain]
    }

    fn template(&self, row: &Cursor, name: Name, owner: Owner) -> Result<Region, Fault> {
        let (dictionary, category) = (self.set.scan.dictionary, row.field(self.domain).text());
        Ok(Region {
            process: owner.process,
            thread: owner.thread.unwrap_or_else(|| dictionary.thread(owner.process, 0)),
            kind: Domain::of(&category).region_kind(),
            category: dictionary.name(&category),
            name,
            ..Region::default()
        })
    }

    fn push(
        &self,
        _: &Cursor,
        template: &Region,
        event: Event,
        part: &mut Part,
    ) -> Result<(), Fault> {
        part.batch.regions.push(Region {
            span: event.span,
            correlation: event.correlation,
            ..*template
        });
        Ok(())
    }
}

pub(super) struct CopyRows<'a> {
    set: &'a Set<'a>,
    direction: usize,
    agents: [Option<usize>; 2],
    bytes: Option<usize>,
}

impl<'a> CopyRows<'a> {
    pub fn new(header: &Header, set: &'a Set) -> Result<Self, InputError> {
        let agents = ["Source_Agent_Id", "Destination_Agent_Id"].map(|name| header.column(&[name]));
        Ok(Self {
            set,
            direction: header.require(DIRECTION)?,
            agents,
            bytes: header.column(&["Bytes", "Size"]),
        })
    }
}

impl RowReader for CopyRows<'_> {
    type Template = MemoryCopy;

    fn name_column(&self) -> usize {
        self.direction
    }

    fn template_columns(&self) -> Vec<usize> {
        self.agents.into_iter().flatten().collect()
    }

    fn template(&self, row: &Cursor, name: Name, owner: Owner) -> Result<MemoryCopy, Fault> {
        let Owner { process, thread, queue, stream } = owner;
        let kinds = copy_ends(self.set.scan.dictionary.text(name));
        let agent = |end: usize| {
            self.set.agent(process, self.agents[end].map(|column| row.field(column)), kinds[end])
        };
        let (source, destination) = (agent(0)?, agent(1)?);
        Ok(MemoryCopy {
            process,
            thread,
            queue,
            stream,
            name,
            source,
            destination,
            ..MemoryCopy::default()
        })
    }

    fn push(
        &self,
        row: &Cursor,
        template: &MemoryCopy,
        event: Event,
        part: &mut Part,
    ) -> Result<(), Fault> {
        let (Event { span, correlation }, bytes) = (event, integer(row, self.bytes)?);
        part.batch.copies.push(MemoryCopy { span, correlation, bytes, ..*template });
        Ok(())
    }
}

pub(super) struct AllocationRows<'a> {
    set: &'a Set<'a>,
    operation: usize,
    agent: usize,
    bytes: Option<usize>,
    address: Option<usize>,
}

impl<'a> AllocationRows<'a> {
    pub fn new(header: &Header, set: &'a Set) -> Result<Self, InputError> {
        Ok(Self {
            set,
            operation: header.require(OPERATION)?,
            agent: header.require(GPU_ID)?,
            bytes: header.column(&["Allocation_Size"]),
            address: header.column(&["Address"]),
        })
    }
}

fn address(cell: Field) -> Result<u64, Fault> {
    match cell.text().strip_prefix("0x") {
        Some(digits) => {
            u64::from_str_radix(digits, 16).map_err(|_| cell.fault("is not an address"))
        }
        None => Ok(cell.integer()?.unwrap_or(0)),
    }
}

impl RowReader for AllocationRows<'_> {
    type Template = Allocation;

    fn name_column(&self) -> usize {
        self.operation
    }

    fn template_columns(&self) -> Vec<usize> {
        vec![self.agent]
    }

    fn template(&self, row: &Cursor, name: Name, owner: Owner) -> Result<Allocation, Fault> {
        let Owner { process, thread, queue, stream } = owner;
        let (kind, level) = allocation_of(self.set.scan.dictionary.text(name));
        // The agent of a free is not tracked; before ROCm 7 its cell holds a stand-in.
        let cell = row.field(self.agent);
        let is_stand_in = kind == AllocationKind::Free
            && level != MemoryLevel::Scratch
            && matches!(&*cell.text(), "0" | "-1");
        let agent = self.set.agent(process, (!is_stand_in).then_some(cell), AgentKind::Gpu)?;
        Ok(Allocation {
            process,
            thread,
            queue,
            stream,
            kind,
            level,
            agent,
            ..Allocation::default()
        })
    }

    fn push(
        &self,
        row: &Cursor,
        template: &Allocation,
        event: Event,
        part: &mut Part,
    ) -> Result<(), Fault> {
        part.batch.allocations.push(Allocation {
            span: event.span,
            correlation: event.correlation,
            bytes: integer(row, self.bytes)?.unwrap_or(0),
            address: self.address.map_or(Ok(0), |column| address(row.field(column)))?,
            ..*template
        });
        Ok(())
    }
}
