//! A rocpd file being written: its processes' identities, their tables, and at last the views.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::Path;

use foldhash::HashSet;
use gfxprof_import::sqlite::quoted;
use rusqlite::Connection;

use super::schema::Identity;
use super::shape::TableSets;
use super::views::views;

/// A draft is thrown away if anything fails, so it needs no journal.
const SETUP: &str = "
    PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA foreign_keys = OFF;
    CREATE TEMP TABLE shelved_schema (type, name, tbl_name, rootpage, sql);
    CREATE TEMP TABLE shelved_sequence (name, seq);";

const SHELVE: &str = "
    PRAGMA writable_schema = ON;
    INSERT INTO shelved_schema SELECT * FROM main.sqlite_master WHERE name != 'sqlite_sequence';
    DELETE FROM main.sqlite_master WHERE name != 'sqlite_sequence';
    INSERT INTO shelved_sequence SELECT * FROM main.sqlite_sequence;
    DELETE FROM main.sqlite_sequence;
    PRAGMA writable_schema = RESET;";

const UNSHELVE: &str = "
    PRAGMA writable_schema = ON;
    INSERT INTO main.sqlite_master SELECT * FROM shelved_schema;
    DELETE FROM shelved_schema;
    INSERT INTO main.sqlite_sequence SELECT * FROM shelved_sequence;
    DELETE FROM shelved_sequence;
    PRAGMA writable_schema = RESET;";

/// Large pages are quicker to fill, but every table takes at least one.
const MOST_UNITS_FOR_LARGE_PAGES: usize = 16;

pub struct RocpdFile {
    pub connection: Connection,
    /// In lower case, as SQLite compares names.
    suffixes: HashSet<String>,
    guids: HashSet<String>,
    /// The statements that create the inputs' views, for those that are not standard here.
    pub other_views: BTreeMap<String, String>,
}

pub fn write_error(error: rusqlite::Error) -> gfxprof_import::Error {
    io::Error::other(error).into()
}

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl RocpdFile {
    /// `path` names a file that is empty or has no views, and will hold about `units` processes.
    pub fn create(path: &Path, units: usize) -> rusqlite::Result<Self> {
        let connection = Connection::open(path)?;
        if units <= MOST_UNITS_FOR_LARGE_PAGES {
            connection.pragma_update(None, "page_size", 16384)?;
        }
        connection.execute_batch(SETUP)?;
        // Dropping it leaves the sequence table, which shelving expects.
        connection.execute_batch(
            "CREATE TABLE first (id INTEGER PRIMARY KEY AUTOINCREMENT); DROP TABLE first; BEGIN",
        )?;
        connection.set_prepared_statement_cache_capacity(64);
        Ok(Self {
            connection,
            suffixes: HashSet::default(),
            guids: HashSet::default(),
            other_views: BTreeMap::new(),
        })
    }

    pub fn is_empty(&self) -> bool {
        self.guids.is_empty()
    }

    /// Reserves both, unless another process has either.
    pub fn claim(&mut self, guid: &str, suffix: &str) -> bool {
        !self.guids.contains(guid)
            && self.suffixes.insert(suffix.to_ascii_lowercase())
            && self.guids.insert(guid.into())
    }

    /// An unused identity, the same on every run.
    pub fn fresh_identity(&mut self, seed: impl Hash) -> Identity {
        let mut state = hash((seed, self.guids.len()));
        loop {
            state = hash(state);
            let digits = format!("{state:016x}{:016x}", hash(!state));
            let guid = [0..8, 8..12, 12..16, 16..20, 20..32].map(|part| &digits[part]).join("-");
            let identity = Identity::new(&guid).expect("hexadecimal digits are plain");
            if self.claim(&identity.guid, &identity.suffix) {
                return identity;
            }
        }
    }

    /// Hides the tables made so far until [`Self::unshelve`].
    ///
    /// SQLite reads its whole catalogue for each table that it creates, so a thousand processes would take minutes.
    pub fn shelve(&self) -> rusqlite::Result<()> {
        self.connection.execute_batch(SHELVE)
    }

    pub fn unshelve(&self) -> rusqlite::Result<()> {
        self.connection.execute_batch(UNSHELVE)
    }

    /// Returns the names of the views that only the inputs define.
    pub fn finish(mut self) -> rusqlite::Result<Vec<String>> {
        self.unshelve()?;
        let shape = TableSets::of(&self.connection, |suffix| {
            self.suffixes.contains(&suffix.to_ascii_lowercase())
        })?;
        let standard = views(&|table, column| shape.has(table, column));
        for (name, query) in
            shape.unions().chain(standard.iter().map(|view| (view.name.into(), view.sql())))
        {
            self.other_views.remove(&name);
            self.connection.execute(&format!("CREATE VIEW {} AS {query}", quoted(&name)), [])?;
        }
        for statement in self.other_views.values() {
            self.connection.execute(statement, [])?;
        }
        self.connection.execute_batch("COMMIT")?;
        self.connection.close().map_err(|(_, error)| error)?;
        Ok(self.other_views.into_keys().collect())
    }
}
