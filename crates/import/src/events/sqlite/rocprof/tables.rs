//! The tables that rocprof v1's `tblextr.py` writes. Each is there only if its kind of event was asked for.

use rusqlite::Connection;

use super::super::Fault;
use super::super::select::{Table, quoted};

/// The table of dispatches was called `A` until ROCm 4.
const DISPATCH_TABLES: [&str; 2] = ["KERN", "A"];
pub const TABLES: [&str; 7] = ["KERN", "A", "OPS", "COPY", "HIP", "HSA", "rocTX"];

/// The columns of the table of dispatches that are not counters.
const LAUNCH_COLUMNS: &str = "Index KernelName gpu-id queue-id queue-index pid tid grd wgr lds scr vgpr arch_vgpr accum_vgpr \
                              sgpr wave_size fbar sig obj DispatchNs BeginNs EndNs CompleteNs DurationNs";

fn is_counter(column: &str) -> bool {
    !column.starts_with("__")
        && !LAUNCH_COLUMNS.split(' ').any(|known| known.eq_ignore_ascii_case(column))
}

pub struct Tables {
    /// What the profiler's own interception saw, with launch shapes and counters. Its CSV file is a copy of this.
    pub dispatches: Table,
    /// As they are spelled.
    pub counters: Vec<String>,
    /// The kernels and barriers that HIP reported.
    pub operations: Table,
    pub copies: Table,
    pub hip: Table,
    pub hsa: Table,
    pub markers: Table,
}

impl Tables {
    /// `None` if the database is not rocprof's.
    pub fn open(connection: &Connection) -> Result<Option<Self>, Fault> {
        // A table with other columns is someone's own, and reads as absent.
        let open = |name: &str, required: &[&str]| {
            let table = Table::open(connection, name.into())?;
            let is_ours = required.iter().all(|column| table.has(column));
            Ok::<_, Fault>(if is_ours { table } else { Table { columns: Vec::new(), ..table } })
        };
        let events = |name| open(name, &["BeginNs", "EndNs", "Name"]);
        let [newer, older] = DISPATCH_TABLES.map(|name| open(name, &["KernelName"]));
        let (newer, older) = (newer?, older?);
        let dispatches = if newer.exists() { newer } else { older };
        let mut columns = connection.prepare("SELECT name FROM pragma_table_info(?)")?;
        let mut counters: Vec<String> =
            columns.query_map([&dispatches.name], |row| row.get(0))?.collect::<Result<_, _>>()?;
        counters.retain(|column| dispatches.exists() && is_counter(column));
        let tables = Self {
            dispatches,
            counters,
            operations: events("OPS")?,
            copies: events("COPY")?,
            hip: events("HIP")?,
            hsa: events("HSA")?,
            markers: events("rocTX")?,
        };
        let has_any = tables.all().into_iter().any(Table::exists);
        Ok(has_any.then_some(tables))
    }

    pub fn all(&self) -> [&Table; 6] {
        [&self.dispatches, &self.operations, &self.copies, &self.hip, &self.hsa, &self.markers]
    }

    pub fn are_empty(&self, connection: &Connection) -> bool {
        !self.all().into_iter().any(|table| has_rows(connection, table))
    }

    /// Both tables of kernels may be filled, and then they tell of the same ones. That of dispatches says more.
    pub fn prefers_dispatches(&self, connection: &Connection) -> bool {
        let is_fuller = self.dispatches.has("BeginNs") || !self.counters.is_empty();
        has_rows(connection, &self.dispatches)
            && (is_fuller || !has_rows(connection, &self.operations))
    }
}

pub fn has_rows(connection: &Connection, table: &Table) -> bool {
    let sql = format!("SELECT 1 FROM {}", quoted(&table.name));
    table.exists() && connection.prepare(&sql).and_then(|mut rows| rows.exists([])) == Ok(true)
}
