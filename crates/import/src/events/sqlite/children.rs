//! Finds the rows that point at given parents, such as the arguments of some calls, in a table with no index.
//!
//! Profilers write such rows roughly in their parents' order, so knowing the least and the greatest parent of each
//! block of rows is enough. If that turns out to read the table many times over, an indexed copy takes its place.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use gfxprof_base::Temporary;
use rusqlite::Connection;

use super::pool::Pool;
use super::select::Column::{self, Int};
use super::select::{Ids, Keys, Reader, ResultSet, Select, Table, present, quoted};
use super::{Fault, file};

const ROWS_PER_BLOCK: i64 = 1024;
const BLOCKS_PER_JOB: usize = 16;
/// Sorting the table costs about as much as reading it this many times.
const MOST_READINGS: usize = 6;

pub struct Children<'a, const N: usize> {
    pool: &'a Pool<'a>,
    table: Table,
    parent: &'static str,
    by_rowid: Select<N>,
    by_parent: Select<N>,
    blocks: Vec<Block>,
    /// Beyond the few that any lookup needs.
    blocks_read: AtomicUsize,
    indexed: Mutex<Option<(Reader, Temporary)>>,
}

struct Block {
    rows: Ids,
    parents: Ids,
}

impl<'a, const N: usize> Children<'a, N> {
    /// The first of `columns` points at the parent. `None` if no row does, or none is wanted.
    pub fn survey(
        pool: &'a Pool<'a>,
        wanted: bool,
        table: &Table,
        columns: [Column; N],
    ) -> Result<Option<Self>, Fault> {
        if !wanted {
            return Ok(None);
        }
        let Int(parent) = columns[0] else { unreachable!("ids are integers") };
        let ranges = pool.with(|reader| table.ranges(reader, ROWS_PER_BLOCK))?;
        let (parents, mut blocks) = (table.select([Int(parent)]), Vec::new());
        let measure = |reader: &Reader, _: &mut (), ranges: &[Ids]| {
            let mut blocks = Vec::new();
            for rows in ranges {
                let cells = parents.range(reader, rows.clone())?;
                let ids = || cells.iter().filter_map(|&[cell]| present(cell));
                if let (Some(least), Some(greatest)) = (ids().min(), ids().max()) {
                    blocks.push(Block { rows: rows.clone(), parents: least..=greatest });
                }
            }
            Ok(blocks)
        };
        pool.run(ranges.chunks(BLOCKS_PER_JOB).collect(), &(), measure, |measured| {
            blocks.extend(measured);
            Ok(())
        })?;
        Ok((!blocks.is_empty()).then(|| Self {
            pool,
            table: table.clone(),
            parent,
            by_rowid: table.select(columns),
            by_parent: table.select_by(parent, columns),
            blocks,
            blocks_read: AtomicUsize::new(0),
            indexed: Mutex::default(),
        }))
    }

    /// The children of `parents`, and perhaps of others, ordered by parent and then as in the table.
    pub fn of(all: &Option<Self>, reader: &Reader, parents: &Keys) -> Result<ResultSet<N>, Fault> {
        all.as_ref().map_or(Ok(ResultSet::default()), |all| all.find(reader, parents))
    }

    fn find(&self, reader: &Reader, parents: &Keys) -> Result<ResultSet<N>, Fault> {
        let blocks: Vec<&Block> =
            self.blocks.iter().filter(|block| parents.any_in(&block.parents)).collect();
        let extra = blocks.len().saturating_sub(2);
        let is_scattered =
            blocks.len() > 64 && parents.are_sparse_in(blocks.iter().map(|block| &block.parents));
        if is_scattered
            || self.blocks_read.fetch_add(extra, Relaxed) > MOST_READINGS * self.blocks.len()
        {
            let mut indexed = self.indexed.lock().unwrap();
            let (reader, _) = match &mut *indexed {
                Some(indexed) => indexed,
                none => none.insert(self.index()?),
            };
            return self.by_parent.among(reader, parents);
        }
        let mut rows =
            self.by_rowid.ranges(reader, blocks.iter().map(|block| block.rows.clone()))?;
        rows.sort();
        Ok(rows)
    }

    fn index(&self) -> Result<(Reader, Temporary), Fault> {
        let (copy, table, parent) = (Temporary::file()?, quoted(&self.table.name), self.parent);
        let writer = Connection::open(&*copy)?;
        writer.execute("ATTACH ? AS source", [&self.pool.uri])?;
        writer.execute_batch(&format!(
            "PRAGMA main.journal_mode = OFF; PRAGMA main.synchronous = OFF;
             CREATE TABLE main.{table} AS SELECT * FROM source.{table} ORDER BY {parent}, rowid;
             CREATE INDEX main.by_parent ON {table} ({parent})"
        ))?;
        Ok((Reader::open(&file::read_only_uri(&copy))?, copy))
    }
}
