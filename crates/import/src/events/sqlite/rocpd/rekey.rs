//! Tables that were joined with plain SQL have no primary keys, and their ids repeat from one guid to the next.

use gfxprof_base::Temporary;
use rusqlite::Connection;

use super::super::Fault;
use super::super::select::{Table, quoted};
use super::Tables;

pub fn is_needed(tables: &Tables) -> bool {
    tables.all().any(|table| table.has("id") && table.key.as_deref() != Some("id"))
}

/// Copies the tables to a temporary file, as a set for each guid, and returns those sets' suffixes.
pub fn split(uri: &str, tables: &Tables) -> Result<(Temporary, Vec<String>), Fault> {
    let copy = Temporary::file()?;
    let writer = Connection::open(&*copy)?;
    writer.execute("ATTACH ? AS source", [uri])?;
    writer.execute_batch("PRAGMA main.journal_mode = OFF; PRAGMA main.synchronous = OFF")?;
    let source = |table: &Table| format!("source.{}", quoted(&table.name));
    let with_guids = tables.all().filter(|table| table.has("guid"));
    let selects = with_guids.map(|table| format!("SELECT guid FROM {}", source(table)));
    let union = selects.chain(["SELECT NULL AS guid".into()]).collect::<Vec<_>>().join(" UNION ");
    let mut guids: Vec<String> = writer
        .prepare(&format!("SELECT CAST(guid AS TEXT) FROM ({union}) WHERE guid NOT NULL"))?
        .query_map([], |row| row.get(0))?
        .collect::<Result<_, _>>()?;
    guids.resize(guids.len().max(1), String::new());

    let mut suffixes = Vec::new();
    for (index, guid) in guids.iter().enumerate() {
        for table in tables.all().filter(|table| table.exists()) {
            let columns: Vec<_> = table.columns.iter().map(|column| quoted(column)).collect();
            let columns = columns.join(", ");
            let keyed = columns.replacen("`id`", "`id` INTEGER PRIMARY KEY", 1);
            let name = quoted(&format!("{}_{index}", table.name));
            let owner = if table.has("guid") { "coalesce(CAST(guid AS TEXT), ?1)" } else { "?1" };
            writer.execute_batch(&format!("CREATE TABLE main.{name} ({keyed})"))?;
            let rows = format!("SELECT {columns} FROM {} WHERE {owner} = ?1", source(table));
            writer.execute(&format!("INSERT INTO main.{name} {rows}"), [guid])?;
        }
        suffixes.push(format!("{}_{index}", tables.label));
    }
    Ok((copy, suffixes))
}
