//! The table of graph launches, from schema 3.0.2 on.

use gfxprof_base::NoticeCode;
use gfxprof_model::{Batch, Name, Region};

use super::super::Fault;
use super::super::pool::{Pool, span};
use super::super::select::Column::Int;
use super::super::select::{Ids, Keys, Reader, present, quoted, unsigned};
use super::entities::Entities;
use super::set::Set;
use super::tables::Tables;

const CALL: &str = "hipGraphLaunch";

/// A row tells of one call of `hipGraphLaunch`. Where HIP's calls were traced too, it adds no event.
pub fn lack_their_calls(reader: &Reader, tables: &Tables) -> Result<bool, Fault> {
    if !tables.region.exists() || !tables.string.exists() {
        return Ok(true);
    }
    let [regions, strings] = [&tables.region, &tables.string].map(|table| quoted(&table.name));
    let sql = format!(
        "SELECT 1 FROM {regions} WHERE name_id IN (SELECT id FROM {strings} WHERE string LIKE '{CALL}%')"
    );
    Ok(!reader.prepare(&sql)?.exists([])?)
}

pub fn launches(
    set: &Set,
    reader: &Reader,
    known: &mut Entities,
    ids: Ids,
) -> Result<Batch, Fault> {
    const FACTS: [&str; 2] = ["graph_exec_id", "kernel_dispatch_count"];
    let columns = [
        Int("event_id"),
        set.pid,
        Int("tid"),
        Int("start"),
        Int("end"),
        Int(FACTS[0]),
        Int(FACTS[1]),
    ];
    let rows = set.tables.graph_launch.select(columns).range(reader, ids)?;
    let keys = Keys::new(rows.iter().map(|row| row[0]));
    let events = set.tables.event.select([Int("rowid"), Int("stack_id")]).among(reader, &keys)?;
    let (mut events, mut batch) = (events.finder(), Batch::default());
    for &[event, pid, tid, start, end, facts @ ..] in rows.iter() {
        let process = known.process(pid);
        batch.regions.push(Region {
            span: span(start, end),
            correlation: unsigned(set.event(&mut events, event)[1]),
            process,
            thread: known.thread(process, tid),
            category: known.name("HIP_GRAPH"),
            name: known.name(CALL),
            ..Region::default()
        });
        for ((position, name), cell) in (0..).zip(FACTS).zip(facts) {
            if let Some(value) = present(cell) {
                batch.push_argument(
                    position,
                    known.name(name),
                    Name::default(),
                    &value.to_string(),
                );
            }
        }
    }
    Ok(batch)
}

/// Each launch states how many kernels it dispatched, which shows whether their records were lost.
pub fn count_kernels(pool: &Pool, reader: &Reader, tables: &Tables) -> Result<(), Fault> {
    if !tables.graph_launch.has("kernel_dispatch_count")
        || !tables.kernel_dispatch.has("graph_exec_id")
    {
        return Ok(());
    }
    let [launches, kernels] =
        [&tables.graph_launch, &tables.kernel_dispatch].map(|it| quoted(&it.name));
    let sql = format!(
        "SELECT (SELECT CAST(total(kernel_dispatch_count) AS INT) FROM {launches}),
                (SELECT count(*) FROM {kernels} WHERE graph_exec_id > 0)"
    );
    let (stated, held): (i64, i64) = reader.query_row(&sql, [], |row| row.try_into())?;
    // With none at all, kernels were not asked for.
    if 0 < held && held < stated {
        let message = format!(
            "its graph launches dispatched {stated} kernels, and it holds only {held}; time that looks idle may not have been"
        );
        pool.notice(NoticeCode::KernelsLost, &message);
    }
    Ok(())
}
