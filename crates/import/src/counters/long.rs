//! Files with a row for each counter of each dispatch.
//!
//! Nearly all of such a file repeats: a row differs from the one above only in the counter's name and value, and the
//! names come in the same order for every dispatch. So most rows are checked by comparing bytes, and never split.

use foldhash::HashMap;
use gfxprof_base::Progress;
use gfxprof_csv::{Chunk, CsvFile, Cursor, Fault, Field, Header};

use super::damage::Damage;
use super::grouping::Grouping;
use super::launch::{self, Launch, LaunchColumns, Seen};
use super::scattered::Scattered;
use super::{CounterFile, Names, Reader, Recording};
use crate::{Error, Result};

pub(super) const COUNTER_NAME: &[&str] = &["Counter_Name"];
const COUNTER_VALUE: &[&str] = &["Counter_Value"];

pub(super) fn is_long(header: &Header) -> bool {
    header.column(COUNTER_NAME).is_some() || header.column(COUNTER_VALUE).is_some()
}

pub(super) fn read(
    reader: &Reader,
    file: &CounterFile,
    csv: CsvFile,
    threads: usize,
) -> Result<(Vec<Recording>, Damage)> {
    // A pipe cannot be read again, so the pieces of its launches are joined as well as they can be.
    let can_reread = file.path.is_file();
    let mut grouping = Grouping::new(reader, file);
    let read = each_launch(reader, csv, threads, |launch, counters, values| {
        grouping.push(launch, counters, values)?;
        if can_reread && grouping.looks_scattered() { Err(Error::Stopped) } else { Ok(()) }
    });
    match read {
        Ok(damage) if !can_reread => return Ok((grouping.finish()?, damage)),
        Ok(damage) => {
            if let Some(recordings) = grouping.finish_unless_scattered()? {
                return Ok((recordings, damage));
            }
        }
        Err(Error::Stopped) => drop(grouping),
        Err(error) => return Err(error),
    }
    let (csv, mut rows) = (launch::open(&file.path, &Progress::default())?, Scattered::new());
    let damage = each_launch(reader, csv, threads, |launch, counters, values| {
        rows.push(launch, counters, values)
    })?;
    let mut grouping = Grouping::new(reader, file);
    rows.feed(&mut grouping)?;
    Ok((grouping.finish()?, damage))
}

/// Gives `take` each stretch of rows that are of one launch, with their counters and values.
fn each_launch(
    reader: &Reader,
    csv: CsvFile,
    threads: usize,
    mut take: impl FnMut(Launch, &[u32], &[f64]) -> Result<()> + Send,
) -> Result<Damage> {
    let header = csv.header();
    let columns = Columns {
        launch: LaunchColumns::find(header)?,
        name: header.require(COUNTER_NAME)?,
        value: header.require(COUNTER_VALUE)?,
    };
    let mut damage = Damage::default();
    let parse = |parser: &mut Parser, chunk: Chunk| parser.parse(&columns, &reader.names, chunk);
    let cut_gzip = csv.read(threads, Parser::default, parse, |part: Part| {
        let ends = part.launches.iter().skip(1).map(|(_, first)| *first).chain([part.values.len()]);
        for (&(launch, first), end) in part.launches.iter().zip(ends) {
            take(launch, &part.counters[first..end], &part.values[first..end])?;
        }
        damage.merge(part.damage);
        Ok::<_, Error>(())
    })?;
    damage.cut |= cut_gzip;
    Ok(damage)
}

struct Columns {
    launch: LaunchColumns,
    name: usize,
    value: usize,
}

#[derive(Default)]
struct Part {
    /// Each launch, and the index of its first value.
    launches: Vec<(Launch, usize)>,
    counters: Vec<u32>,
    values: Vec<f64>,
    damage: Damage,
}

/// A counter's name as some row wrote it.
struct Spelling {
    /// With the separator that follows.
    bytes: Box<[u8]>,
    counter: u32,
    /// The spelling that came after it last time.
    successor: usize,
}

#[derive(Default)]
struct Parser {
    seen: Seen,
    spellings: Vec<Spelling>,
    by_bytes: HashMap<Box<[u8]>, usize>,
    previous: usize,
}

impl Parser {
    fn parse(&mut self, columns: &Columns, names: &Names, chunk: Chunk) -> Result<Part, Fault> {
        let (mut cursor, mut part) = (Cursor::skipping(chunk), Part::default());
        part.counters.reserve(chunk.bytes.len() / 64);
        part.values.reserve(chunk.bytes.len() / 64);
        while cursor.advance()? {
            let launch =
                match columns.launch.parse(|column| cursor.field(column), names, &mut self.seen) {
                    Ok(launch) => launch,
                    Err(fault) => {
                        cursor.skip(fault)?;
                        continue;
                    }
                };
            if part.launches.last().is_none_or(|(last, _)| last.identity() != launch.identity()) {
                part.launches.push((launch, part.values.len()));
            }
            let (name, value) = (cursor.field(columns.name), cursor.field(columns.value));
            let spelling = self.learn(name, names, chunk.header.separator);
            part.counters.push(self.follow(spelling));
            part.values.push(part.damage.cells.number(chunk.offset, value)?);
            if columns.value == columns.name + 1 {
                let before = &chunk.bytes[cursor.record().start..name.range().start];
                let after = &chunk.bytes[value.range().end..cursor.position()];
                let mut position = cursor.position();
                while let Some(next) =
                    self.repeat(chunk, columns.value, position, (before, after), &mut part)
                {
                    position = next;
                }
                cursor.jump_to(position);
            }
        }
        part.damage.note(&cursor);
        Ok(part)
    }

    /// Takes the row at `position` if it is `before`, a known name, a number and `after`. Returns where the next starts.
    #[inline(always)]
    fn repeat(
        &mut self,
        chunk: Chunk,
        column: usize,
        position: usize,
        (before, after): (&[u8], &[u8]),
        part: &mut Part,
    ) -> Option<usize> {
        let rest = chunk.bytes[position..].strip_prefix(before)?;
        let expected = self.spellings[self.previous].successor;
        let spelling = match rest.starts_with(&self.spellings[expected].bytes) {
            true => expected,
            false => *self.by_bytes.get(&rest[..memchr::memchr(chunk.header.separator, rest)?])?,
        };
        let start = position + before.len() + self.spellings[spelling].bytes.len();
        let end = start
            + memchr::memchr3(
                *after.first()?,
                chunk.header.separator,
                b'\n',
                &chunk.bytes[start..],
            )?;
        chunk.bytes[end..].starts_with(after).then_some(())?;
        part.values.push(Field::new(chunk.header, chunk.bytes, column, start..end).number().ok()?);
        part.counters.push(self.follow(spelling));
        Some(end + after.len())
    }

    fn learn(&mut self, name: Field, names: &Names, separator: u8) -> usize {
        if let Some(&spelling) = self.by_bytes.get(name.raw()) {
            return spelling;
        }
        self.by_bytes.insert(name.raw().into(), self.spellings.len());
        self.spellings.push(Spelling {
            bytes: [name.raw(), &[separator]].concat().into(),
            counter: names.counter(&name.text()),
            successor: 0,
        });
        self.spellings.len() - 1
    }

    #[inline(always)]
    fn follow(&mut self, spelling: usize) -> u32 {
        self.spellings[self.previous].successor = spelling;
        self.previous = spelling;
        self.spellings[spelling].counter
    }
}
