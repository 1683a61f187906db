//! Dispatches with their counters, copies and allocations.

use gfxprof_model::*;

use super::super::Fault;
use super::super::children::Children;
use super::super::pool::span;
use super::super::select::Column::{Int, Text};
use super::super::select::{
    Finder, Ids, Keys, NULL, Reader, ResultSet, narrow, present, real, unsigned,
};
use super::entities::UNKNOWN_AGENT;
use super::{Entities, Set};
use crate::events::words::copy_ends;

/// The stack ids of the events that the first cells of `rows` name. The `correlation_id` beside them is the user's own.
fn stack_ids<const N: usize>(
    set: &Set,
    reader: &Reader,
    rows: &ResultSet<N>,
) -> Result<(Keys, ResultSet<2>), Fault> {
    let keys = Keys::new(rows.iter().map(|row| row[0]));
    let events = set.tables.event.select([Int("rowid"), Int("stack_id")]).among(reader, &keys)?;
    Ok((keys, events))
}

#[inline]
fn correlation(set: &Set, events: &mut Finder<2>, event: i64) -> u64 {
    unsigned(set.event(events, event)[1])
}

pub fn dispatches(
    set: &Set,
    reader: &Reader,
    known: &mut Entities,
    ids: Ids,
) -> Result<Batch, Fault> {
    let wants = set.pool.scan.wants;
    let detail = |name| Int(name).when(wants.details);
    #[rustfmt::skip]
    let columns = [
        Int("event_id"), set.pid, Int("start"), Int("end"), Int("dispatch_id"), Int("kernel_id"), Int("agent_id"), Int("queue_id"),
        detail("stream_id"), detail("tid"),
        detail("grid_size_x"), detail("grid_size_y"), detail("grid_size_z"),
        detail("workgroup_size_x"), detail("workgroup_size_y"), detail("workgroup_size_z"),
        detail("group_segment_size"), detail("private_segment_size"), detail("graph_exec_id"), detail("graph_node_id"),
    ];
    let rows = set.tables.kernel_dispatch.select(columns).range(reader, ids)?;
    let (keys, events) = stack_ids(set, reader, &rows)?;
    let (mut events, mut batch) = (events.finder(), Batch::default());
    batch.dispatches.reserve(rows.len());
    for &[event, pid, start, end, id, kernel, agent, queue, stream, tid, ref sizes @ ..] in
        rows.iter()
    {
        let process = known.process(pid);
        let [x, y, z, group_x, group_y, group_z, lds, scratch, graph_exec, graph_node] =
            if wants.details { sizes.map(narrow) } else { [0; 10] };
        batch.dispatches.push(Dispatch {
            span: span(start, end),
            id: unsigned(id),
            correlation: correlation(set, &mut events, event),
            process,
            kernel: known.kernel(reader, process, kernel)?,
            agent: known.agent(process, agent),
            queue: known.queue(process, queue),
            stream: present(stream).map(|row| known.stream(process, row)),
            thread: present(tid).map(|row| known.thread(process, row)),
            grid: [x, y, z],
            workgroup: [group_x, group_y, group_z],
            lds,
            scratch,
            graph_exec,
            graph_node,
        });
    }
    if wants.counter_values {
        let values = Children::of(&set.values, reader, &keys)?;
        let mut values = values.finder();
        for (index, row) in rows.iter().enumerate() {
            for &[_, counter, value, sample] in values.all(row[0]) {
                // Rows with a sample id are readings over time instead.
                if let (Some(value), NULL) = (real(value), sample) {
                    let counter = known.counter(batch.dispatches[index].process, counter);
                    batch.add_counter_value(index, counter, value);
                }
            }
        }
    }
    Ok(batch)
}

pub fn copies(set: &Set, reader: &Reader, known: &mut Entities, ids: Ids) -> Result<Batch, Fault> {
    #[rustfmt::skip]
    let columns = [
        Int("event_id"), set.pid, Int("tid"), Int("start"), Int("end"), Int("name_id"), Int("size"), Int("queue_id"), Int("stream_id"), Text("extdata"),
        Int("src_agent_id"), Int("src_address"), Int("dst_agent_id"), Int("dst_address"),
    ];
    let rows = set.tables.memory_copy.select(columns).range(reader, ids)?;
    let (_, events) = stack_ids(set, reader, &rows)?;
    let (mut events, mut batch) = (events.finder(), Batch::default());
    for &[event, pid, tid, start, end, name, size, queue, stream, more, ends @ ..] in rows.iter() {
        let (process, [mut source, source_address, destination, destination_address]) =
            (known.process(pid), ends);
        let name = known.strings.name(reader, name)?;
        if source == destination && present(source).is_some_and(|row| row != UNKNOWN_AGENT) {
            let Set { pool, tables, copy_sources, .. } = set;
            let agent = &pool.scan.dictionary.agents[known.agent(process, source)];
            match (copy_ends(pool.scan.dictionary.text(name)), agent.kind) {
                ([AgentKind::Gpu, AgentKind::Cpu], AgentKind::Cpu) => {
                    source =
                        copy_sources.gpu(pool, reader, tables, present(pid), stream).unwrap_or(NULL)
                }
                ([AgentKind::Cpu, AgentKind::Gpu], AgentKind::Gpu) => source = NULL,
                _ => {}
            }
        }
        batch.copies.push(MemoryCopy {
            span: span(start, end),
            correlation: correlation(set, &mut events, event),
            process,
            thread: present(tid).map(|row| known.thread(process, row)),
            name,
            source: present(source)
                .filter(|&row| row != UNKNOWN_AGENT)
                .map(|row| known.agent(process, row)),
            destination: present(destination)
                .filter(|&row| row != UNKNOWN_AGENT)
                .map(|row| known.agent(process, row)),
            source_address: unsigned(source_address),
            destination_address: unsigned(destination_address),
            bytes: present(size)
                .filter(|_| !rows.text(more).contains("size_unknown"))
                .map(unsigned),
            queue: present(queue).map(|row| known.queue(process, row)),
            stream: present(stream).map(|row| known.stream(process, row)),
        });
    }
    Ok(batch)
}

pub fn allocations(
    set: &Set,
    reader: &Reader,
    known: &mut Entities,
    ids: Ids,
) -> Result<Batch, Fault> {
    #[rustfmt::skip]
    let columns = [
        Int("event_id"), set.pid, Int("tid"), Int("start"), Int("end"), Text("type"), Text("level"),
        Int("agent_id"), Int("address"), Int("size"), Int("queue_id"), Int("stream_id"),
    ];
    let rows = set.tables.memory_allocate.select(columns).range(reader, ids)?;
    let (_, events) = stack_ids(set, reader, &rows)?;
    let (mut events, mut batch) = (events.finder(), Batch::default());
    for &[event, pid, tid, start, end, kind, level, agent, address, size, queue, stream] in
        rows.iter()
    {
        let process = known.process(pid);
        batch.allocations.push(Allocation {
            span: span(start, end),
            correlation: correlation(set, &mut events, event),
            process,
            thread: present(tid).map(|row| known.thread(process, row)),
            kind: match rows.text(kind) {
                "FREE" => AllocationKind::Free,
                "REALLOC" => AllocationKind::Reallocate,
                "RECLAIM" => AllocationKind::Reclaim,
                _ => AllocationKind::Allocate,
            },
            level: match rows.text(level) {
                "VIRTUAL" => MemoryLevel::Virtual,
                "SCRATCH" => MemoryLevel::Scratch,
                _ => MemoryLevel::Real,
            },
            agent: present(agent)
                .filter(|&row| row != UNKNOWN_AGENT)
                .map(|row| known.agent(process, row)),
            address: unsigned(address),
            bytes: unsigned(size),
            queue: present(queue).map(|row| known.queue(process, row)),
            stream: present(stream).map(|row| known.stream(process, row)),
        });
    }
    Ok(batch)
}
