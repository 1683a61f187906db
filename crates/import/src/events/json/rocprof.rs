//! The `results.json` of rocprof v1. Each event's `args` are a row of rocprof's database, so that database is made again.

use std::path::Path;

use foldhash::HashMap;
use gfxprof_base::{InputError, Notice, NoticeCode, Progress, counted};
use memchr::memmem;
use rusqlite::Connection;

use super::parser::{Members, Text};
use super::reader::{Halt, Reader, was_cut};
use crate::Result;

/// How the title of a section ends, and the table whose rows it holds. The GPUs' sections have numbers.
const SECTIONS: [(&str, &str); 4] = [
    ("CPU HIP API", "HIP"),
    ("CPU HSA API", "HSA"),
    ("COPY", "COPY"),
    ("Markers and Ranges", "rocTX"),
];
const FIRST_KEYS: [&str; 3] = ["ph", "ts", "args"];
const TEXT_COLUMNS: [&[u8]; 4] = [b"Name", b"KernelName", b"args", b"Data"];

/// The file leaves out the ids that tie GPU work to its call, and has arrows instead. Those start inside the call and end
/// where the work begins, in whole microseconds.
const LINKS: &str = "
    CREATE INDEX IF NOT EXISTS arrow_by_end ON arrow (stop, section);
    CREATE INDEX IF NOT EXISTS call_by_time ON HIP (pid, tid, __ts);
    UPDATE TABLE_NAME AS work SET `Index` = (
        SELECT `Index` FROM HIP WHERE pid = work.pid AND tid = work.tid
            AND __ts <= (SELECT start FROM arrow WHERE stop = work.__ts AND section = work.__section)
            AND (Name LIKE '%Launch%' OR Name LIKE 'hipMem%')
        ORDER BY __ts DESC LIMIT 1)";

fn without_spaces(bytes: &[u8]) -> Vec<u8> {
    bytes.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect()
}

/// Whether a file is one of these and has events, judging by its first bytes.
pub(crate) fn is_trace(head: &[u8]) -> bool {
    if !head.trim_ascii_start().starts_with(b"{") {
        return false;
    }
    let head = without_spaces(head);
    let has = |text: &str| memmem::find(&head, text.as_bytes()).is_some();
    head.starts_with(br#"{"traceEvents":[{},"#)
        && has(r#""ph":"X""#)
        && ["CPUHIPAPI\"", "CPUHSAAPI\"", "COPY\"", "GPU0\""].into_iter().any(has)
}

/// When its first event began.
pub(crate) fn first_time(head: &[u8]) -> Option<u64> {
    let (head, key) = (without_spaces(head), br#""BeginNs":""#);
    let digits = &head[memmem::find(&head, key)? + key.len()..];
    Text(&digits[..memchr::memchr(b'"', digits)?]).number()
}

struct Rebuilder<'a> {
    connection: &'a Connection,
    sections: HashMap<u64, &'static str>,
    /// Each table's columns, which its first event decides, and the statement that adds a row.
    tables: HashMap<&'static str, (Vec<Vec<u8>>, String)>,
    /// The id and time of the latest arrow's start. Its end follows at once.
    arrow: (Option<u64>, Option<u64>),
    /// Only dispatches and HIP's calls are numbered.
    next_ids: HashMap<&'static str, i64>,
    skipped: usize,
}

/// Writes the database to `target`, and returns what there is to say of the JSON file.
pub(crate) fn rebuild(path: &Path, target: &Path) -> Result<Vec<Notice>> {
    let failure = |error| InputError::new(path, format!("cannot be unpacked: {error}"));
    let connection = Connection::open(target).map_err(failure)?;
    let setup = "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN;
                 CREATE TEMP TABLE arrow (start INT, stop INT, section INT)";
    connection.execute_batch(setup).map_err(failure)?;
    let mut rebuilder = Rebuilder {
        connection: &connection,
        sections: HashMap::default(),
        tables: HashMap::default(),
        arrow: (None, None),
        next_ids: HashMap::from_iter([("KERN", 0), ("HIP", 1)]),
        skipped: 0,
    };
    // What follows the events is the output of `rocminfo`, which rocprof does not always quote rightly.
    let mut reader = Reader::open(path, &Progress::default())?;
    let start = reader
        .parse(|parser| parser.expect(b'{', "an object").and_then(|()| parser.key().map(drop)));
    let is_cut = was_cut(start.and_then(|()| {
        reader.array(|reader| {
            let added =
                reader.record(&FIRST_KEYS, |parser| Ok(rebuilder.add(&parser.members()?)))?;
            added.unwrap_or(Ok(())).map_err(|error| Halt::from(failure(error)))
        })
    }))?;
    rebuilder.link().and_then(|()| connection.execute_batch("COMMIT")).map_err(failure)?;

    let (file, mut notices) = (path.display(), Vec::from_iter(reader.notice()));
    if is_cut {
        let message = format!(
            "{file}: the file is cut short; its whole records were read, and later events are missing"
        );
        notices.push(Notice::new(NoticeCode::FileCut, message));
    }
    if rebuilder.skipped > 0 {
        let records = counted(rebuilder.skipped, "record", "records");
        let message = format!("{file}: left out {records} of no kind that rocprof writes");
        notices.push(Notice::new(NoticeCode::RecordSkipped, message));
    }
    Ok(notices)
}

impl Rebuilder<'_> {
    fn add(&mut self, event: &Members) -> rusqlite::Result<()> {
        let (section, time) = (event.get("pid").number(), event.get("ts").number());
        match event.get("ph").0 {
            b"X" => return self.add_row(&Members::of(event.get("args")), section, time),
            b"M" => {
                let title = Members::of(event.get("args")).text("name");
                let known = SECTIONS.iter().find(|(ending, _)| title.ends_with(ending));
                self.sections.extend(section.zip(known.map(|&(_, table)| table)));
            }
            b"s" => self.arrow = (event.get("id").number(), time),
            b"t" if self.arrow.0 == event.get("id").number() => {
                let cells = [self.arrow.1, time, section].map(|cell| cell.map(|it| it as i64));
                self.connection
                    .prepare_cached("INSERT INTO arrow VALUES (?, ?, ?)")?
                    .execute(cells)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn add_row(
        &mut self,
        row: &Members,
        section: Option<u64>,
        time: Option<u64>,
    ) -> rusqlite::Result<()> {
        let has = |key| !row.get(key).0.is_empty();
        let table = match section.and_then(|section| self.sections.get(&section)) {
            _ if has("KernelName") => "KERN",
            Some(table) if has("BeginNs") => table,
            None if has("BeginNs") && has("dev-id") => "OPS",
            _ => {
                self.skipped += 1;
                return Ok(());
            }
        };
        if !self.tables.contains_key(table) {
            self.create(table, row)?;
        }
        let (columns, insert) = &self.tables[table];
        let id = self.next_ids.get_mut(table).map(|next| std::mem::replace(next, *next + 1));
        let mut insert = self.connection.prepare_cached(insert)?;
        for (place, number) in
            (1..).zip([id, time.map(|it| it as i64), section.map(|it| it as i64)])
        {
            insert.raw_bind_parameter(place, number)?;
        }
        for (place, column) in columns.iter().enumerate() {
            let is_it = |member: &&(&[u8], Text)| member.0 == column;
            let member = row.0.get(place).filter(is_it).or_else(|| row.0.iter().find(is_it));
            insert.raw_bind_parameter(place + 4, member.map(|(_, text)| text.decode()))?;
        }
        insert.raw_execute().map(drop)
    }

    fn create(&mut self, table: &'static str, row: &Members) -> rusqlite::Result<()> {
        let mut columns: Vec<Vec<u8>> = Vec::new();
        let mut declared = String::from("`Index` INTEGER, __ts INTEGER, __section INTEGER");
        for &(key, _) in &row.0 {
            let is_taken = columns.iter().any(|column| column.eq_ignore_ascii_case(key));
            if !is_taken && !key.starts_with(b"__") && !key.eq_ignore_ascii_case(b"Index") {
                let kind = if TEXT_COLUMNS.contains(&key) { "TEXT" } else { "INTEGER" };
                declared +=
                    &format!(", `{}` {kind}", String::from_utf8_lossy(key).replace('`', "``"));
                columns.push(key.to_vec());
            }
        }
        self.connection.execute(&format!("CREATE TABLE {table} ({declared})"), [])?;
        let insert = format!("INSERT INTO {table} VALUES (?, ?, ?{})", ", ?".repeat(columns.len()));
        self.tables.insert(table, (columns, insert));
        Ok(())
    }

    fn link(&self) -> rusqlite::Result<()> {
        let has = |table: &str, wanted: &[&str]| {
            let Some((columns, _)) = self.tables.get(table) else { return false };
            wanted.iter().all(|name| columns.iter().any(|column| column == name.as_bytes()))
        };
        for table in ["OPS", "COPY"] {
            if has("HIP", &["pid", "tid", "Name"]) && has(table, &["pid", "tid", "dev-id"]) {
                self.connection.execute_batch(&LINKS.replace("TABLE_NAME", table))?;
            }
        }
        Ok(())
    }
}
