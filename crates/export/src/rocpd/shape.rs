//! The tables that a file really has, and the views that unite each process's into one.

use std::collections::BTreeMap;

use gfxprof_import::sqlite::{quoted, split_name};
use rusqlite::Connection;

/// SQLite takes at most 500 terms in one compound query.
const UNION_TERMS: usize = 250;

#[derive(Clone, PartialEq)]
pub struct Column {
    pub name: String,
    /// The SQL value for the processes whose table lacks it.
    absent: &'static str,
}

/// By name without the suffix, such as `rocpd_region`: each process's table and its columns.
#[derive(Default)]
pub struct TableSets(BTreeMap<String, Vec<(String, Vec<Column>)>>);

pub fn columns_of(connection: &Connection, table: &str) -> rusqlite::Result<Vec<Column>> {
    let mut query = connection
        .prepare_cached("SELECT name, dflt_value IS '0' FROM pragma_table_info(?, 'main')")?;
    let columns = query.query_map([table], |row| {
        Ok(Column { name: row.get(0)?, absent: if row.get(1)? { "0" } else { "NULL" } })
    })?;
    columns.collect()
}

impl TableSets {
    /// Of the main database's tables that end in a suffix.
    pub fn of(connection: &Connection, is_suffix: impl Fn(&str) -> bool) -> rusqlite::Result<Self> {
        let mut shape = Self::default();
        let mut query =
            connection.prepare("SELECT name FROM main.sqlite_master WHERE type = 'table'")?;
        for name in query.query_map([], |row| row.get::<_, String>(0))? {
            let name = name?;
            if let Some((stem, _)) = split_name(&name, &is_suffix) {
                let columns = columns_of(connection, &name)?;
                shape.0.entry(stem.into()).or_default().push((name, columns));
            }
        }
        Ok(shape)
    }

    pub fn has(&self, stem: &str, column: &str) -> bool {
        let mut columns = self.0.get(stem).into_iter().flatten().flat_map(|(_, columns)| columns);
        columns.any(|known| known.name == column)
    }

    /// Whether that many processes all have the same tables and columns.
    pub fn is_uniform(&self, processes: usize) -> bool {
        self.0.values().all(|tables| {
            tables.len() == processes && tables.iter().all(|(_, own)| *own == tables[0].1)
        })
    }

    /// The name and query of a view over each kind of table.
    pub fn unions(&self) -> impl Iterator<Item = (String, String)> {
        self.0.iter().map(|(stem, tables)| (stem.clone(), union_of(tables)))
    }
}

fn union_of(tables: &[(String, Vec<Column>)]) -> String {
    let mut every: Vec<Column> = Vec::new();
    for column in tables.iter().flat_map(|(_, columns)| columns) {
        if !every.iter().any(|known| known.name == column.name) {
            every.push(column.clone());
        }
    }
    let select = |(table, own): &(String, Vec<Column>)| {
        let value = |Column { name, absent }: &Column| {
            let is_own = own.iter().any(|column| column.name == *name);
            if is_own { quoted(name) } else { format!("{absent} AS {}", quoted(name)) }
        };
        let values =
            if *own == every { vec!["*".into()] } else { every.iter().map(value).collect() };
        format!("SELECT {} FROM {}", values.join(", "), quoted(table))
    };
    union_all(tables.iter().map(select).collect())
}

pub(super) fn union_all(mut terms: Vec<String>) -> String {
    while terms.len() > UNION_TERMS {
        let nest = |group: &[String]| format!("SELECT * FROM ({})", group.join(" UNION ALL "));
        terms = terms.chunks(UNION_TERMS).map(nest).collect();
    }
    terms.join(" UNION ALL ")
}
