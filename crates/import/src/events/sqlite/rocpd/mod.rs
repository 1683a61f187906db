//! The rocpd schema of rocprofv3 and rocprofiler-systems, read from its base tables: the views drop rows.

mod entities;
mod gpu;
mod graphs;
mod host;
mod rekey;
mod set;
mod sources;
mod tables;

use std::sync::atomic::AtomicBool;

use foldhash::HashMap;

use self::entities::Entities;
use self::set::Set;
use self::sources::CopySources;
use self::tables::Tables;
pub use self::tables::{TABLES, suffixes};
use super::Fault;
use super::children::Children;
use super::file::read_only_uri;
use super::pool::Pool;
use super::select::Column::{Int, Real, Text};
use super::select::{Ids, Reader, Table};
use crate::events::Emit;
use gfxprof_model::{Batch, Name, Region, RegionKind, Span, ThreadId};

pub fn scan(pool: &Pool, suffixes: &[String], emit: &mut Emit) -> Result<(), Fault> {
    for suffix in suffixes {
        let tables = pool.with(|reader| Tables::open(reader, suffix))?;
        if !rekey::is_needed(&tables) {
            scan_tables(pool, &tables, suffixes.len(), emit)?;
            continue;
        }
        let (copy, parts) = rekey::split(&pool.uri, &tables)?;
        let pool = Pool::new(pool.path, read_only_uri(&copy), pool.scan);
        for part in &parts {
            let tables = pool.with(|reader| Tables::open(reader, part))?;
            scan_tables(&pool, &tables, suffixes.len() * parts.len(), emit)?;
        }
    }
    Ok(())
}

/// Reads one set of tables, of the file's `sets`.
fn scan_tables(pool: &Pool, tables: &Tables, sets: usize, emit: &mut Emit) -> Result<(), Fault> {
    let wants = pool.scan.wants;
    let entities = pool.with(|reader| Entities::load(pool, reader, tables))?;
    let is_filled =
        |table: &Table| pool.with(|reader| Ok(table.seek(reader, i64::MIN, 0)?.is_some()));
    let has_values = is_filled(&tables.pmc_event)?;
    let has_samples = is_filled(&tables.sample)?;
    let marks = wants.regions && has_samples && (!has_values || entities.has_call_tracks());
    let readings = wants.samples && has_values && has_samples;
    let has_graphs = tables.graph_launch.has("start") && is_filled(&tables.graph_launch)?;
    let graphs = has_graphs
        && wants.regions
        && pool.with(|reader| graphs::lack_their_calls(reader, tables))?;
    if has_graphs && wants.dispatches {
        pool.with(|reader| graphs::count_kernels(pool, reader, tables))?;
    }
    let counters = wants.dispatches && wants.counter_values;

    let argument = [Int("event_id"), Int("position"), Text("name"), Text("type"), Text("value")];
    let value = [Int("event_id"), Int("pmc_id"), Real("value"), Int("sample_id")];
    let sample = [Int("event_id"), Int("timestamp"), Int("track_id")];
    let set = Set {
        pool,
        tables,
        pid: Int("pid").when(!entities.has_one_process()),
        arguments: Children::survey(pool, wants.regions && wants.arguments, &tables.arg, argument)?,
        values: Children::survey(pool, counters || marks, &tables.pmc_event, value)?,
        samples: Children::survey(pool, readings, &tables.sample, sample)?,
        copy_sources: CopySources::default(),
        lacks_events: AtomicBool::new(false),
    };

    let jobs = pool.jobs::<Read>(&[
        (wants.regions, &tables.region, host::regions),
        (marks, &tables.sample, host::marks),
        (graphs, &tables.graph_launch, graphs::launches),
        (wants.dispatches, &tables.kernel_dispatch, gpu::dispatches),
        (wants.copies, &tables.memory_copy, gpu::copies),
        (wants.allocations, &tables.memory_allocate, gpu::allocations),
        (readings, &tables.pmc_event, host::readings),
    ])?;
    let (advance, mut stacks) = (pool.progress(jobs.len() * sets), HashMap::default());
    pool.run(
        jobs,
        &entities,
        |reader, entities, (read, ids)| read(&set, reader, entities, ids),
        move |mut batch| {
            advance();
            number_frames(&mut batch.regions, &mut stacks);
            if batch.is_empty() { Ok(()) } else { Ok(emit(batch)?) }
        },
    )
}

type Read = fn(&Set, &Reader, &mut Entities, Ids) -> Result<Batch, Fault>;

/// A sample's frames follow one another from the outermost, with one span. `stacks` has each thread's last frame.
fn number_frames(regions: &mut [Region], stacks: &mut HashMap<(ThreadId, Name), (Span, u16)>) {
    for frame in regions.iter_mut().filter(|region| region.kind == RegionKind::Frame) {
        let stack = (frame.thread, frame.category);
        let outer = stacks.get(&stack).filter(|(span, _)| *span == frame.span);
        frame.depth = outer.map_or(0, |(_, depth)| depth.saturating_add(1));
        stacks.insert(stack, (frame.span, frame.depth));
    }
}
