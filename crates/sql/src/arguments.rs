//! Keeps a program's arguments out of the results of SQL on a database that is read in place.

use gfxprof_export::rocpd::Needs;
use gfxprof_import::sqlite::quoted;
use gfxprof_model::program_name;
use rusqlite::functions::FunctionFlags;
use rusqlite::{Connection, OptionalExtension};

/// Puts a temporary view in front of each table or view of processes that the SQL names.
pub fn hide(connection: &Connection, needs: &Needs) -> rusqlite::Result<()> {
    let flags = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC;
    connection.create_scalar_function("program_name", 1, flags, |call| {
        let command = call.get_raw(0).as_bytes().ok();
        Ok(command.map(|command| program_name(&String::from_utf8_lossy(command))))
    })?;
    let mut catalogue = connection.prepare(
        "SELECT name FROM (SELECT name, type FROM sqlite_master UNION SELECT name, type FROM sqlite_temp_master) \
         WHERE type IN ('table', 'view') AND (name LIKE 'processes' OR name LIKE 'rocpd_info_process%') GROUP BY name",
    )?;
    let names: Vec<String> =
        catalogue.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
    names.iter().filter(|name| needs.names(name)).try_for_each(|name| cover(connection, name))
}

fn cover(connection: &Connection, name: &str) -> rusqlite::Result<()> {
    let view = quoted(name);
    let column = |column: &str| match column {
        "command" => "program_name(command) AS command".to_owned(),
        _ => quoted(column),
    };
    let all = connection.prepare(&format!("SELECT * FROM {view}"))?;
    let columns = Vec::from_iter(all.column_names().map(column)).join(", ");
    let temporary: Option<String> = connection
        .query_row("SELECT sql FROM sqlite_temp_master WHERE name = ?", [name], |row| row.get(0))
        .optional()?;
    let source = match temporary.as_deref().and_then(|sql| sql.split_once(" AS ")) {
        Some((_, query)) => format!("({query})"),
        None => format!("main.{view}"),
    };
    connection.execute_batch(&format!(
        "DROP VIEW IF EXISTS temp.{view}; CREATE TEMP VIEW {view} AS SELECT {columns} FROM {source}"
    ))
}
