//! Streams batches into a set of tables for each process.

use std::collections::BTreeSet;

use foldhash::HashSet;
use gfxprof_import::Trace;
use gfxprof_import::sqlite::quoted;
use gfxprof_model::{Batch, Dictionary, ProcessId};
use rusqlite::Connection;

use super::events::Events;
use super::file::RocpdFile;
use super::needs::Needs;
use super::rows::{insert, push};
use super::schema::{Identity, Version};
use super::shape::columns_of;
use super::tables::Tables;
use super::tables::stated;
use crate::writer::may_omit_kernels;

pub struct Writer<'a> {
    pub file: RocpdFile,
    trace: &'a Trace,
    needs: &'a Needs,
    dictionary: &'a Dictionary,
    version: Version,
    /// The processes of the current unit.
    open: Vec<Tables<'a>>,
    begun: HashSet<ProcessId>,
    identities: Vec<Identity>,
}

impl<'a> Writer<'a> {
    pub fn new(file: RocpdFile, trace: &'a Trace, needs: &'a Needs) -> Self {
        let (open, begun, identities) = Default::default();
        Self {
            file,
            trace,
            needs,
            dictionary: &trace.dictionary,
            version: Version::Original,
            open,
            begun,
            identities,
        }
    }

    /// The schema version of the processes written from batches, if there are any.
    pub fn version(&self) -> Option<&'static str> {
        self.identities.first().map(|_| self.version.tags()[0].1)
    }

    pub fn write(&mut self, batch: &Batch) -> rusqlite::Result<()> {
        let in_graph =
            batch.dispatches.iter().any(|one| one.graph_exec != 0 || one.graph_node != 0);
        if in_graph && self.version == Version::Original {
            self.make_room_for_graphs()?;
        }
        for process in self.processes_in(batch) {
            let index = match self.open.iter().position(|tables| tables.process == process) {
                Some(index) => index,
                None => self.begin(process, batch.spans().next().map(|span| span.start))?,
            };
            let (connection, tables) = (&self.file.connection, &mut self.open[index]);
            Events { connection, tables, batch, rows: Vec::new() }.write(self.version)?;
        }
        Ok(())
    }

    /// In the order of their first events.
    fn processes_in(&self, batch: &Batch) -> Vec<ProcessId> {
        let samples = batch.samples.iter().map(|one| self.dictionary.counters[one.counter].process);
        let every = (batch.regions.iter().map(|one| one.process))
            .chain(batch.dispatches.iter().map(|one| one.process))
            .chain(batch.copies.iter().map(|one| one.process))
            .chain(batch.allocations.iter().map(|one| one.process))
            .chain(samples);
        let mut seen = BTreeSet::new();
        every.filter(|&process| seen.insert(process)).collect()
    }

    /// Creates a process's tables, and gives their place among the open ones.
    fn begin(&mut self, id: ProcessId, first_time: Option<u64>) -> rusqlite::Result<usize> {
        let processes = &self.dictionary.processes;
        let process = &processes[id];
        if self.open.first().is_some_and(|open| processes[open.process].unit != process.unit) {
            self.close()?;
        }
        if self.open.is_empty() {
            self.file.shelve()?;
        }
        let seed = (&process.host, process.pid, process.source.file_name(), first_time);
        let identity = Identity::new(&process.guid)
            .filter(|own| self.file.claim(&own.guid, &own.suffix))
            .unwrap_or_else(|| self.file.fresh_identity(seed));
        self.create_tables(&identity)?;
        self.begun.insert(id);
        self.identities.push(identity.clone());
        self.open.push(Tables::new(self.dictionary, id, identity, self.needs));
        Ok(self.open.len() - 1)
    }

    fn create_tables(&self, identity: &Identity) -> rusqlite::Result<()> {
        for (_, create) in self.version.tables(identity).filter(|(name, _)| self.needs.sees(name)) {
            self.file.connection.execute(&create, [])?;
        }
        write_metadata(&self.file.connection, identity, self.version)
    }

    /// Completes the current unit's processes.
    pub fn close(&mut self) -> rusqlite::Result<()> {
        self.open.drain(..).try_for_each(|tables| {
            let process = &self.dictionary.processes[tables.process];
            let rank = process.rank.or(self.trace.rank_of_unit(process.unit));
            let stated = stated(process, rank, may_omit_kernels(self.trace, tables.process));
            tables.describe(&self.file.connection, &stated)
        })
    }

    /// Rebuilds what is written in the version that has graph ids, since a file should have only one.
    fn make_room_for_graphs(&mut self) -> rusqlite::Result<()> {
        self.version = Version::Graphs;
        self.file.unshelve()?;
        let connection = &self.file.connection;
        for identity in &self.identities {
            let before: Vec<_> = Version::Original.tables(identity).collect();
            for (name, create) in self
                .version
                .tables(identity)
                .filter(|table| self.needs.sees(table.0) && !before.contains(table))
            {
                let table = identity.table(name);
                let columns: Vec<_> = columns_of(connection, &table)?
                    .iter()
                    .map(|column| quoted(&column.name))
                    .collect();
                if columns.is_empty() {
                    connection.execute(&create, [])?;
                    continue;
                }
                connection.execute_batch(&format!(
                    "CREATE TEMP TABLE before AS SELECT * FROM `{table}`; DROP TABLE `{table}`; {create};
                     INSERT INTO `{table}` ({}) SELECT * FROM before; DROP TABLE before",
                    columns.join(", ")
                ))?;
            }
            connection.execute(&format!("DELETE FROM `{}`", identity.table("metadata")), [])?;
            write_metadata(connection, identity, self.version)?;
        }
        Ok(())
    }

    /// Adds the processes that had no events, and the views. Returns what [`RocpdFile::finish`] does.
    pub fn finish(mut self) -> rusqlite::Result<Vec<String>> {
        let is_idle = |id| !self.begun.contains(&id) && self.trace.selects_process(id);
        let mut idle =
            Vec::from_iter(self.dictionary.processes.iter().filter(|&(id, _)| is_idle(id)));
        idle.sort_by_key(|(_, process)| (process.unit, process.pid));
        for (process, _) in idle {
            self.begin(process, None)?;
        }
        self.close()?;
        if self.file.is_empty() {
            // The views need tables, even for a trace of nothing.
            let identity = self.file.fresh_identity(());
            self.create_tables(&identity)?;
        }
        self.file.finish()
    }
}

fn write_metadata(
    connection: &Connection,
    identity: &Identity,
    version: Version,
) -> rusqlite::Result<()> {
    let mut rows = Vec::new();
    version.tags().iter().for_each(|&(tag, value)| push!(rows; tag, value));
    if version == Version::Graphs {
        let now: String = connection.query_row("SELECT CURRENT_TIMESTAMP", [], |row| row.get(0))?;
        push!(rows; "schema_creation_time", now);
    }
    push!(rows; "uuid", &identity.suffix, "guid", &identity.guid);
    insert(connection, &identity.table("metadata"), &[], "tag value", &rows)
}
