//! A trace as an SQLite database that SQL cannot change.

use foldhash::{HashMap, HashSet};
use gfxprof_base::{InputError, Progress, Temporary};
use gfxprof_export::Environment;
use gfxprof_export::rocpd::shape::TableSets;
use gfxprof_export::rocpd::views::views;
use gfxprof_export::rocpd::{Needs, write_into};
use gfxprof_import::sqlite::{Database, Layout, quoted};
use gfxprof_import::{Error, Result, Trace, Unit};
use rusqlite::Connection;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};

use crate::{arguments, perfetto};

/// The pragmas whose argument only says what to describe.
const DESCRIBING: [&str; 6] =
    ["table_info", "table_xinfo", "table_list", "index_list", "index_info", "foreign_key_list"];

/// One unfiltered database in place, and any other trace as a temporary rocpd file.
pub struct TraceDatabase {
    source: Source,
    needs: Needs,
    keeps_command: bool,
}

enum Source {
    InPlace(Database),
    Converted {
        rocpd: Database,
        /// The trace's one database, if that has a schema of its own.
        original: Option<Database>,
        _file: Temporary,
    },
}

impl TraceDatabase {
    /// It gives right answers only to the SQL that `needs` was made of.
    pub fn open(trace: &Trace, needs: &Needs, progress: &Progress) -> Result<Self> {
        let whole = match &trace.units[..] {
            [Unit::Database(database)] if !trace.is_restricted() && database.part().is_none() => {
                Some(database)
            }
            _ => None,
        };
        let source = match whole {
            Some(database)
                if !matches!(
                    Layout::of(database, &database.connect()?),
                    Ok(Layout::Rpd | Layout::Rocprof)
                ) =>
            {
                Source::InPlace(database.clone())
            }
            original => {
                let file = convert(trace, needs, progress)?;
                if let [Unit::Perfetto(perfetto)] = &trace.units[..]
                    && !trace.is_restricted()
                    && perfetto::are_needed(needs)
                {
                    perfetto::add_tables(perfetto, &file, needs, progress)?;
                }
                Source::Converted {
                    rocpd: Database::new(&file),
                    original: original.cloned(),
                    _file: file,
                }
            }
        };
        let keeps_command = trace.dictionary.processes.settings.keeps_command;
        Ok(Self { source, needs: needs.clone(), keeps_command })
    }

    fn database(&self) -> &Database {
        match &self.source {
            Source::InPlace(database) => database,
            Source::Converted { rocpd, .. } => rocpd,
        }
    }

    pub fn bytes(&self) -> u64 {
        let metadata = self.database().file().ok().and_then(|file| file.metadata().ok());
        metadata.map_or(0, |metadata| metadata.len())
    }

    /// With just the tables and views that the file has, whether or not it is a trace.
    pub fn connect_as_it_is(&self) -> Result<Connection, InputError> {
        let (database, connection) = (self.database(), self.database().connect()?);
        if let Ok(Layout::Rocpd { suffixes }) = Layout::of(database, &connection)
            && suffixes.len() > 1
        {
            self.add_views(&connection, &suffixes, false)
                .map_err(|error| InputError::new(database.path(), error))?;
        }
        Ok(connection)
    }

    /// With all of rocpd's views, and no way to change or make a file. An `.rpd` file or one of rocprof v1 keeps its own tables
    /// and views, with rocpd's behind them.
    pub fn connect(&self) -> Result<Connection, InputError> {
        let database = match &self.source {
            Source::Converted { original: Some(original), .. } => original,
            _ => self.database(),
        };
        let mut connection = database.connect()?;
        let completed = match Layout::of(database, &connection)? {
            Layout::Rocpd { suffixes } => self.add_views(&connection, &suffixes, true),
            Layout::Rpd | Layout::Rocprof => {
                connection.execute("ATTACH ? AS rocpd", [self.database().uri()?]).map(drop)
            }
        };
        let hides_arguments = matches!(self.source, Source::InPlace(_)) && !self.keeps_command;
        completed
            .and_then(|()| {
                if hides_arguments { arguments::hide(&connection, &self.needs) } else { Ok(()) }
            })
            .and_then(|()| connection.authorizer(Some(authorize)))
            .map_err(|error| InputError::new(database.path(), error))?;
        Ok(connection)
    }

    /// Adds temporary views: quicker twins of those that we wrote, and perhaps those that the file lacks.
    fn add_views(
        &self,
        connection: &Connection,
        suffixes: &[String],
        adds_missing: bool,
    ) -> rusqlite::Result<()> {
        let suffixes = Vec::from_iter(suffixes.iter().map(String::as_str));
        let known = HashSet::from_iter(suffixes.iter().copied());
        let shape = TableSets::of(connection, |suffix| known.contains(suffix))?;
        let mut catalogue = connection
            .prepare("SELECT lower(name), iif(type = 'view', sql, '') FROM sqlite_master")?;
        let present: HashMap<String, String> =
            catalogue.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?;
        let create = |name: &str, query: String| {
            connection.execute(&format!("CREATE TEMP VIEW {} AS {query}", quoted(name)), [])
        };
        let is_missing = |name: &str| adds_missing && !present.contains_key(name);
        for (name, query) in shape.unions().filter(|(name, _)| is_missing(name)) {
            create(&name, query)?;
        }
        let is_plain =
            |suffix: &&str| suffix.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
        let can_split =
            suffixes.len() > 1 && suffixes.iter().all(is_plain) && shape.is_uniform(suffixes.len());
        for view in views(&|table, column| shape.has(table, column)) {
            let is_ours = || present.get(view.name).is_some_and(|sql| sql.ends_with(&view.sql()));
            if can_split && self.needs.names(view.name) && (is_missing(view.name) || is_ours()) {
                create(view.name, view.sql_by_process(&suffixes))?;
            } else if is_missing(view.name) {
                create(view.name, view.sql())?;
            }
        }
        Ok(())
    }
}

fn convert(trace: &Trace, needs: &Needs, progress: &Progress) -> Result<Temporary> {
    let file = Temporary::file()?;
    let other_views = write_into(trace, &file, Environment::Blank, needs, progress).map_err(
        |error| match error {
            Error::Io(error) => Temporary::failure(error).into(),
            other => other,
        },
    )?;
    // Nothing is known of what an input's own view reads.
    if needs.spares_a_table() && other_views.iter().any(|view| needs.names(view)) {
        drop(file);
        return convert(trace, &Needs::every_table(), progress);
    }
    Ok(file)
}

/// `VACUUM INTO` attaches its target, so it is refused too.
fn authorize(context: AuthContext) -> Authorization {
    match context.action {
        AuthAction::Attach { .. } | AuthAction::Unknown { .. } => Authorization::Deny,
        AuthAction::Pragma { pragma_name, pragma_value: Some(_) }
            if !DESCRIBING.iter().any(|known| known.eq_ignore_ascii_case(pragma_name)) =>
        {
            Authorization::Deny
        }
        _ => Authorization::Allow,
    }
}
