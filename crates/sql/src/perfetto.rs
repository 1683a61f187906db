//! A Perfetto trace's slices and counters as they are, in tables with the names and columns of Perfetto's trace processor.

use std::io;
use std::path::Path;

use foldhash::HashSet;
use gfxprof_base::{Progress, Temporary};
use gfxprof_export::rocpd::Needs;
use gfxprof_import::Result;
use gfxprof_import::perfetto::{Annotations, PerfettoFile, Sink, Slice, Tracks, Value};
use gfxprof_model::{Dictionary, Name};
use rusqlite::{Connection, params};

const TABLES: [&str; 5] = ["slice", "args", "track", "counter", "counter_track"];

const SCHEMA: &str = "
    PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN;
    CREATE TABLE track (id INTEGER PRIMARY KEY, name TEXT);
    CREATE TABLE counter_track (id INTEGER PRIMARY KEY, name TEXT, unit TEXT);
    CREATE TABLE counter (id INTEGER PRIMARY KEY, ts INT, track_id INT, value REAL);
    CREATE TABLE slice (id INTEGER PRIMARY KEY, ts INT, dur INT, track_id INT, category TEXT, name TEXT, depth INT,
                        parent_id INT, arg_set_id INT);
    CREATE TABLE args (arg_set_id INT, key TEXT, int_value INT, string_value TEXT, real_value REAL, display_value TEXT);
    CREATE TEMP TABLE unsorted (number INT, ts INT, dur INT, track_id INT, category INT, name INT);";

pub fn are_needed(needs: &Needs) -> bool {
    TABLES.iter().any(|table| needs.names(table))
}

fn failure(error: rusqlite::Error) -> gfxprof_import::Error {
    Temporary::failure(io::Error::other(error)).into()
}

/// Adds the tables to the database at `path`.
pub fn add_tables(
    file: &PerfettoFile,
    path: &Path,
    needs: &Needs,
    progress: &Progress,
) -> Result<()> {
    let (connection, dictionary) =
        (&Connection::open(path).map_err(failure)?, &Dictionary::default());
    connection.execute_batch(SCHEMA).map_err(failure)?;
    progress.begin("Reading the slices", file.path().metadata().map_or(0, |file| file.len()));
    let with_annotations = needs.names("args");
    let mut rows = Rows { connection, dictionary, with_annotations, tracks: HashSet::default() };
    file.read(dictionary, progress, &mut rows)?;
    nest(connection, dictionary).and_then(|()| connection.execute_batch("COMMIT")).map_err(failure)
}

struct Rows<'a> {
    connection: &'a Connection,
    dictionary: &'a Dictionary,
    with_annotations: bool,
    /// Those that have their row.
    tracks: HashSet<usize>,
}

impl Rows<'_> {
    fn insert(&self, sql: &str, cells: impl rusqlite::Params) -> Result<()> {
        let inserted = self.connection.prepare_cached(sql).and_then(|mut it| it.execute(cells));
        inserted.map(drop).map_err(failure)
    }

    fn track(&mut self, tracks: &Tracks, place: usize) -> Result<i64> {
        let (track, id) = (&tracks[place], place as i64);
        if self.tracks.insert(place) {
            self.insert("INSERT INTO track VALUES (?, ?)", params![id, track.name])?;
            if let Some(counter) = &track.counter {
                let sql = "INSERT INTO counter_track VALUES (?, ?, ?)";
                self.insert(sql, params![id, track.name, counter.unit])?;
            }
        }
        Ok(id)
    }
}

impl Sink for Rows<'_> {
    fn wants_annotations(&mut self, _: Name) -> bool {
        self.with_annotations
    }

    fn slice(&mut self, tracks: &Tracks, slice: &Slice, annotations: Annotations) -> Result<()> {
        let (track, number) = (self.track(tracks, slice.track)?, slice.number as i64);
        let duration =
            slice.end.and_then(|end| end.checked_sub(slice.start)).map_or(-1, |it| it as i64);
        let cells =
            params![number, slice.start as i64, duration, track, slice.category.0, slice.name.0];
        self.insert("INSERT INTO unsorted VALUES (?, ?, ?, ?, ?, ?)", cells)?;
        for (place, annotation) in annotations.list.iter().enumerate() {
            // A slice has a key once, even if its begin and its end both give it.
            let later = annotations.list[place + 1..].iter().take(64);
            if later.map(|later| later.key).any(|key| key == annotation.key) {
                continue;
            }
            let shown = annotations.display(&annotation.value);
            let (whole, text, real) = match annotation.value {
                Value::Unsigned(number) | Value::Pointer(number) => {
                    (Some(number as i64), None, None)
                }
                Value::Signed(number) => (Some(number), None, None),
                Value::Real(number) => (None, None, Some(number)),
                Value::Text(_) => (None, Some(&*shown), None),
                Value::Nested => (None, None, None),
            };
            let key = format!("debug.{}", self.dictionary.text(annotation.key));
            let cells = params![number, key, whole, text, real, &*shown];
            self.insert("INSERT INTO args VALUES (?, ?, ?, ?, ?, ?)", cells)?;
        }
        Ok(())
    }

    fn reading(&mut self, tracks: &Tracks, track: usize, time: u64, value: f64) -> Result<()> {
        let track = self.track(tracks, track)?;
        self.insert(
            "INSERT INTO counter VALUES (NULL, ?, ?, ?)",
            params![time as i64, track, value],
        )
    }
}

/// Numbers the slices in the order of time. One that begins while another of its track lasts is that one's child.
fn nest(connection: &Connection, dictionary: &Dictionary) -> rusqlite::Result<()> {
    let mut unsorted =
        connection.prepare("SELECT * FROM unsorted ORDER BY ts, dur >= 0, dur DESC, number")?;
    let mut insert = connection.prepare("INSERT INTO slice VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)")?;
    // By track: the id and the end of each slice that lasts, outermost first.
    let mut open = foldhash::HashMap::<i64, Vec<(i64, i64)>>::default();
    let slices = unsorted.query_map([], |row| <(i64, i64, i64, i64, u32, u32)>::try_from(row))?;
    for (id, slice) in (0_i64..).zip(slices) {
        let (number, start, duration, track, category, name) = slice?;
        let stack = open.entry(track).or_default();
        while stack.pop_if(|&mut (_, end)| end <= start).is_some() {}
        let (depth, parent) = (stack.len() as i64, stack.last().map(|&(id, _)| id));
        let [category, name] = [category, name].map(|name| dictionary.text(Name(name)));
        insert
            .execute(params![id, start, duration, track, category, name, depth, parent, number])?;
        stack.push((id, if duration < 0 { i64::MAX } else { start.saturating_add(duration) }));
    }
    Ok(())
}
