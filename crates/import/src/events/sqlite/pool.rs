//! What the threads of one scan share: its connections, its file's strings and its progress.

use std::path::Path;
use std::sync::Mutex;

use foldhash::HashMap;
use gfxprof_base::{NoticeCode, in_order};
use gfxprof_model::{Dictionary, Name, Span};

use super::Fault;
use super::select::Column::Text;
use super::select::{Ids, NULL, Reader, Select, Table, unsigned};
use crate::events::Scan;

const ROWS_PER_BATCH: i64 = 8192;

pub struct Pool<'a> {
    /// As the user gave it.
    pub path: &'a Path,
    pub uri: String,
    pub scan: Scan<'a>,
    /// Kept for reuse, since each connection parses the whole schema, which is long in a merged file.
    idle: Mutex<Vec<Reader>>,
}

impl<'a> Pool<'a> {
    pub fn new(path: &'a Path, uri: String, scan: Scan<'a>) -> Self {
        Self { path, uri, scan, idle: Mutex::default() }
    }

    pub fn with<T>(&self, work: impl FnOnce(&Reader) -> Result<T, Fault>) -> Result<T, Fault> {
        let idle = self.idle.lock().unwrap().pop();
        let reader = idle.map_or_else(|| Reader::open(&self.uri), Ok)?;
        let result = work(&reader);
        self.idle.lock().unwrap().push(reader);
        result
    }

    /// Cuts the wanted tables into batches of rows, each with the way to read it.
    pub fn jobs<Read: Copy>(
        &self,
        parts: &[(bool, &Table, Read)],
    ) -> Result<Vec<(Read, Ids)>, Fault> {
        let mut jobs = Vec::new();
        for &(_, table, read) in parts.iter().filter(|(wanted, ..)| *wanted) {
            let ranges = self.with(|reader| table.ranges(reader, ROWS_PER_BATCH))?;
            jobs.extend(ranges.into_iter().map(|ids| (read, ids)));
        }
        Ok(jobs)
    }

    /// Does `jobs` in parallel, each thread with its own copy of `state`, and takes the results in order.
    pub fn run<State: Clone + Sync, Job: Send, Done: Send>(
        &self,
        jobs: Vec<Job>,
        state: &State,
        work: impl Fn(&Reader, &mut State, Job) -> Result<Done, Fault> + Sync,
        consume: impl FnMut(Done) -> Result<(), Fault> + Send,
    ) -> Result<(), Fault> {
        let threads = self.scan.threads.min(jobs.len());
        let mut jobs = jobs.into_iter();
        let work = |state: &mut State, job| self.with(|reader| work(reader, state, job));
        in_order(threads, || state.clone(), |_| Ok(jobs.next()), work, consume)
    }

    /// Counts one of `parts` equal parts of the file as read.
    pub fn progress(&self, parts: usize) -> impl Fn() + Sync {
        let step = self.path.metadata().map_or(0, |file| file.len()) / parts.max(1) as u64;
        let progress = self.scan.progress;
        move || progress.advance(step)
    }

    pub fn notice(&self, code: NoticeCode, message: &str) {
        self.scan.dictionary.notice(code, format!("{}: {message}", self.path.display()));
    }

    #[cold]
    pub fn dangling(&self, what: &str) {
        let message =
            format!("events refer to {what} that it does not hold; they are kept all the same");
        self.notice(NoticeCode::DanglingReference, &message);
    }
}

/// An event with no start has no duration either.
#[inline]
pub fn span(start: i64, end: i64) -> Span {
    match start {
        NULL => Span { start: unsigned(end), end: 0 },
        _ => Span { start: start as u64, end: unsigned(end) },
    }
}

/// A table of strings, which are interned as events refer to them.
#[derive(Clone)]
pub struct Strings<'a> {
    pool: &'a Pool<'a>,
    select: std::sync::Arc<Select<1>>,
    names: HashMap<i64, Name>,
}

impl<'a> Strings<'a> {
    pub fn new(pool: &'a Pool<'a>, table: &Table) -> Self {
        Self { pool, select: table.select([Text("string")]).into(), names: HashMap::default() }
    }

    #[inline]
    pub fn name(&mut self, reader: &Reader, id: i64) -> Result<Name, Fault> {
        match self.names.get(&id) {
            Some(&name) => Ok(name),
            None => self.load(reader, id),
        }
    }

    pub fn text(&mut self, reader: &Reader, id: i64) -> Result<&'a str, Fault> {
        Ok(self.pool.scan.dictionary.text(self.name(reader, id)?))
    }

    fn load(&mut self, reader: &Reader, id: i64) -> Result<Name, Fault> {
        let (rows, dictionary) = (self.select.range(reader, id..=id)?, self.pool.scan.dictionary);
        let name = match rows.first() {
            Some(&[text]) => dictionary.name(rows.text(text)),
            None if id == NULL => Name::default(),
            None => {
                self.pool.dangling("names");
                dictionary.name(&format!("(unknown name {id})"))
            }
        };
        self.names.insert(id, name);
        Ok(name)
    }
}

/// Interns texts that repeat, without taking the dictionary's lock each time.
#[derive(Clone, Default)]
pub struct Names<'a>(HashMap<&'a str, Name>);

impl<'a> Names<'a> {
    #[inline]
    pub fn of(&mut self, dictionary: &'a Dictionary, text: &str) -> Name {
        self.0.get(text).copied().unwrap_or_else(|| {
            let name = dictionary.name(text);
            self.0.insert(dictionary.text(name), name);
            name
        })
    }
}
