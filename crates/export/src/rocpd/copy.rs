//! Copies the tables of a rocpd input whole, whatever their version.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use gfxprof_base::{InputError, NoticeCode};
use gfxprof_import::Result;
use gfxprof_import::sqlite::{Database, file_uri, quoted, split_name};
use gfxprof_model::{Dictionary, Process};
use rusqlite::{Connection, OptionalExtension};
use serde_json::json;

use super::Environment;
use super::file::RocpdFile;
use super::needs::Needs;
use super::schema::Identity;
use super::shape::columns_of;
use super::tables::stated;

const PROCESSES: &str = "rocpd_info_process";

pub(super) fn failure(database: &Database) -> impl Fn(rusqlite::Error) -> InputError {
    |error| InputError::new(database.path(), format!("cannot be copied: {error}"))
}

/// Fills the empty file `path` with the tables of a database that has one process, all but [`PROCESSES`], which must be
/// edited. Returns false if that cannot be done.
///
/// `VACUUM` appends rows, where `INSERT` searches for each one's place and takes twice as long.
pub(super) fn seed(database: &Database, suffix: &str, path: &Path) -> Result<bool> {
    let source = database.connect()?;
    let list = || {
        let mut query = source
            .prepare("SELECT type, name FROM sqlite_master WHERE name NOT GLOB 'sqlite_*'")?;
        query
            .query_map([], |row| row.try_into())?
            .collect::<rusqlite::Result<Vec<(String, String)>>>()
    };
    let (objects, processes) = (list().map_err(failure(database))?, format!("{PROCESSES}{suffix}"));
    if objects
        .iter()
        .any(|(kind, name)| kind == "table" && split_name(name, |end| end == suffix).is_none())
    {
        return Ok(false);
    }
    let fill = || {
        source.execute_batch("PRAGMA synchronous = OFF")?;
        source.execute("VACUUM INTO ?", [file_uri(path)])?;
        let copy = Connection::open(path)?;
        copy.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA foreign_keys = OFF; PRAGMA secure_delete = ON")?;
        let mut unwanted = objects
            .iter()
            .filter(|(kind, name)| kind == "view" || kind == "trigger" || *name == processes);
        unwanted.try_for_each(|(kind, name)| {
            copy.execute_batch(&format!("DROP {kind} IF EXISTS {}", quoted(name)))
        })
    };
    // Until that table is dropped and its pages are zeroed, the file holds the environment and the arguments.
    let permissions = path.metadata()?.permissions();
    if fs::set_permissions(path, Permissions::from_mode(0o600)).is_err() {
        return Ok(false);
    }
    fill().map_err(failure(database))?;
    fs::set_permissions(path, permissions)?;
    Ok(true)
}

/// A row of an input's catalogue.
struct Object {
    kind: String,
    name: String,
    table: String,
    sql: String,
}

pub(super) struct Copier<'a> {
    pub file: &'a mut RocpdFile,
    pub database: &'a Database,
    /// Takes the notices.
    pub dictionary: &'a Dictionary,
    pub environment: Environment,
    pub needs: &'a Needs,
    /// Whether [`seed`] has been at work.
    pub is_seeded: bool,
    /// For processes that record none.
    pub rank: Option<u32>,
    pub versions: &'a mut BTreeSet<String>,
}

fn catalogue(connection: &Connection) -> rusqlite::Result<Vec<Object>> {
    let mut query = connection.prepare(
        "SELECT type, name, tbl_name, sql FROM source.sqlite_master
         WHERE sql IS NOT NULL AND type != 'trigger' AND name NOT GLOB 'sqlite_*'",
    )?;
    let objects = query.query_map([], |row| {
        Ok(Object { kind: row.get(0)?, name: row.get(1)?, table: row.get(2)?, sql: row.get(3)? })
    })?;
    objects.collect()
}

impl Copier<'_> {
    /// `survey` has the database's processes.
    pub fn copy(
        &mut self,
        uri: &str,
        suffixes: &[String],
        survey: &Dictionary,
    ) -> rusqlite::Result<()> {
        self.file.connection.execute("ATTACH ? AS source", [uri])?;
        let objects = catalogue(&self.file.connection)?;
        let mut sets: BTreeMap<&str, Vec<&Object>> =
            suffixes.iter().map(|suffix| (suffix.as_str(), Vec::new())).collect();
        for object in &objects {
            if object.kind == "view" {
                self.file
                    .other_views
                    .entry(object.name.to_ascii_lowercase())
                    .or_insert_with(|| object.sql.clone());
            } else if let Some((_, suffix)) =
                split_name(&object.table, |end| sets.contains_key(end))
            {
                sets.entry(suffix).or_default().push(object);
            } else if object.kind == "table" {
                let (path, name) = (self.database.path().display(), &object.name);
                self.dictionary.notice(
                    NoticeCode::ForeignTable,
                    format!("{path}: table {name} belongs to no process and is left out"),
                );
            }
        }
        for suffix in suffixes {
            self.file.shelve()?;
            self.copy_process(suffix, &sets[suffix.as_str()], survey)?;
        }
        self.file.connection.execute_batch("COMMIT; DETACH source; BEGIN")
    }

    /// The first value of a query on one of a process's tables, if it has that table.
    fn first(
        &self,
        objects: &[&Object],
        table: &str,
        column: &str,
        condition: &str,
    ) -> rusqlite::Result<Option<String>> {
        if !objects.iter().any(|object| object.name == table) {
            return Ok(None);
        }
        let query = format!(
            "SELECT CAST({column} AS TEXT) FROM source.{} WHERE {condition} LIMIT 1",
            quoted(table)
        );
        self.file.connection.query_row(&query, [], |row| row.get(0)).optional()
    }

    fn copy_process(
        &mut self,
        suffix: &str,
        objects: &[&Object],
        survey: &Dictionary,
    ) -> rusqlite::Result<()> {
        let metadata = format!("rocpd_metadata{suffix}");
        let version = self.first(objects, &metadata, "value", "tag = 'schema_version'")?;
        self.versions.extend(version.map(|version| version.trim_end_matches(".0.0").to_owned()));
        // rocprofiler-systems leaves a placeholder for the guid in its metadata, so the rows are asked.
        let guid =
            self.first(objects, &format!("rocpd_string{suffix}"), "guid", "guid NOT NULL")?;
        let guid = guid.unwrap_or_else(|| suffix.into());
        let fresh = (!self.file.claim(&guid, suffix)).then(|| self.file.fresh_identity(&guid));
        let processes = survey.processes.iter().map(|(_, process)| process);
        let processes: Vec<&Process> = processes.filter(|process| process.guid == guid).collect();
        let tables = || objects.iter().filter(|object| object.kind == "table");
        let stem = |table: &Object| table.name[..table.name.len() - suffix.len()].to_owned();
        let new_name =
            |table: &Object| stem(table) + fresh.as_ref().map_or(suffix, |new| &new.suffix);
        let rename = |sql: &str| {
            let Some(Identity { guid: new, .. }) = &fresh else { return sql.to_owned() };
            let sql = tables()
                .fold(sql.to_owned(), |sql, table| sql.replace(&table.name, &new_name(table)));
            ['"', '\''].iter().fold(sql, |sql, mark| {
                sql.replace(
                    &format!("DEFAULT {mark}{guid}{mark}"),
                    &format!("DEFAULT {mark}{new}{mark}"),
                )
            })
        };
        let connection = &self.file.connection;
        let short = |table: &str| table["rocpd_".len()..table.len() - suffix.len()].to_owned();
        let is_missing = |object: &&&Object| {
            let table = short(&object.table);
            self.needs.sees(&table) && (!self.is_seeded || table == "info_process")
        };
        for table in tables().filter(is_missing) {
            connection.execute(&rename(&table.sql), [])?;
            if !self.needs.reads(&short(&table.name)) {
                continue;
            }
            let values = self.values(&stem(table), &new_name(table), fresh.as_ref(), &processes)?;
            let (target, source) = (quoted(&new_name(table)), quoted(&table.name));
            connection.execute(
                &format!("INSERT INTO main.{target} SELECT {values} FROM source.{source}"),
                [],
            )?;
        }
        // Only an index named after its table is sure to have a name of its own.
        for index in objects
            .iter()
            .filter(|object| object.kind == "index" && object.name.starts_with(&object.table))
            .filter(is_missing)
        {
            connection.execute(&rename(&index.sql), [])?;
        }
        Ok(())
    }

    /// What to select for a table. With `*`, SQLite copies rows without decoding them.
    fn values(
        &self,
        stem: &str,
        table: &str,
        fresh: Option<&Identity>,
        processes: &[&Process],
    ) -> rusqlite::Result<String> {
        let is_process = stem == PROCESSES;
        let blank = is_process && self.environment == Environment::Blank;
        if fresh.is_none() && !is_process {
            return Ok("*".into());
        }
        let value = |name: &str| match (name, fresh) {
            ("environment", _) if blank => "'{}'".into(),
            ("command", _) if is_process && !self.dictionary.processes.settings.keeps_command => {
                let program = |process: &&Process| {
                    format!("WHEN {} THEN {}", process.pid, literal(&process.command))
                };
                format!(
                    "CASE pid WHEN NULL THEN NULL {} END",
                    Vec::from_iter(processes.iter().map(program)).join(" ")
                )
            }
            // These were known only from the environment or the file's name.
            ("extdata", _) if is_process => {
                let stated = processes.first().map_or(json!({}), |process| {
                    stated(process, process.rank.or(self.rank), process.may_omit_kernels)
                });
                format!(
                    "iif(json_valid(extdata), json_patch(extdata, {}), extdata)",
                    literal(&stated.to_string())
                )
            }
            ("guid", Some(new)) => format!("'{}'", new.guid),
            ("value", Some(Identity { guid, suffix })) if stem == "rocpd_metadata" => format!(
                "CASE WHEN tag = 'uuid' THEN '{suffix}' WHEN tag IN ('guid', 'upid') THEN '{guid}' ELSE value END"
            ),
            _ => quoted(name),
        };
        let columns = columns_of(&self.file.connection, table)?;
        Ok(columns.iter().map(|column| value(&column.name)).collect::<Vec<_>>().join(", "))
    }
}

fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\0', "").replace('\'', "''"))
}
