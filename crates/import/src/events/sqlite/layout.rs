//! Which schema a database has.

use rusqlite::Connection;

use super::{Fault, rocpd, rocprof};

/// The analyses of rocprof-compute and of `gfxprof analyze` have this table.
pub const REPORT_TABLE: &str = "compute_workload";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Layout {
    /// One set of tables for each suffix, which starts with its underscore. Plain tables have the empty suffix.
    Rocpd {
        suffixes: Vec<String>,
    },
    Rpd,
    /// The tables of rocprof v1.
    Rocprof,
}

/// A table's name as its stem and the longest of `suffixes` that ends it.
pub fn split_name(name: &str, is_suffix: impl Fn(&str) -> bool) -> Option<(&str, &str)> {
    let starts = name.match_indices('_').map(|(start, _)| start).chain([name.len()]);
    starts
        .map(|start| name.split_at(start))
        .find(|(stem, suffix)| stem.starts_with("rocpd_") && is_suffix(suffix))
}

pub fn table_names(connection: &Connection) -> rusqlite::Result<Vec<String>> {
    let mut statement = connection.prepare("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite_%' ORDER BY rowid")?;
    statement.query_map([], |row| row.get(0))?.collect()
}

/// Version strings do not identify a layout: `.rpd` says 3 as well, and forks have reused numbers.
pub fn layout(connection: &Connection) -> Result<Layout, Fault> {
    let tables = table_names(connection)?;
    let has = |name: &str| tables.iter().any(|table| table == name);
    let suffixes = rocpd::suffixes(connection, &tables)?;
    if !suffixes.is_empty() {
        return Ok(Layout::Rocpd { suffixes });
    }
    if has("rocpd_api") && has("rocpd_op") {
        return Ok(Layout::Rpd);
    }
    let is_rocprof = rocprof::Tables::open(connection)?.map(|tables| !tables.are_empty(connection));
    let cause = match tables.first() {
        _ if is_rocprof == Some(true) => return Ok(Layout::Rocprof),
        _ if is_rocprof == Some(false) => "a database of rocprof v1 that holds no events".into(),
        None => "the database has no tables; the profiler may have stopped before it wrote any".into(),
        Some(_) if has(REPORT_TABLE) => {
            "holds metrics that rocprof-compute analyze worked out, not a trace or counters; give the workload's folder to `gfxprof analyze`".into()
        }
        Some(table) => format!(
            "an SQLite database, but neither rocpd nor .rpd: it has no table of events (its first table is {table})"
        ),
    };
    Err(Fault::Content(cause))
}
