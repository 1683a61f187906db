//! Files with a row for each counter of each dispatch.
//!
//! Nearly all of such a file repeats: a row differs from the one above only in the counter's name and value, and the
//! names come in the same order for every dispatch. So most rows are checked by comparing bytes, and never split.

use foldhash::HashMap;
use gfxprof_csv::{Chunk, CsvFile, Cursor, Fault, Field, Header};

use super::grouping::Grouping;
use super::launch::{Launch, LaunchColumns, Seen};
use super::{CounterFile, Names, Reader, Recording};
use crate::{Error, Result};

pub(super) const COUNTER_NAME: &[&str] = &["Counter_Name"];
const COUNTER_VALUE: &[&str] = &["Counter_Value"];

pub(super) fn is_long(header: &Header) -> bool {
    header.column(COUNTER_NAME).is_some() || header.column(COUNTER_VALUE).is_some()
}

/// Returns the recordings, and whether the file was cut short.
pub(super) fn read(
    reader: &Reader,
    file: &CounterFile,
    csv: CsvFile,
    threads: usize,
) -> Result<(Vec<Recording>, bool)> {
    let header = csv.header();
    let columns = Columns {
        launch: LaunchColumns::find(header)?,
        name: header.require(COUNTER_NAME)?,
        value: header.require(COUNTER_VALUE)?,
    };
    let (mut grouping, mut cut) = (Grouping::new(reader, file), false);
    let parse = |parser: &mut Parser, chunk: Chunk| parser.parse(&columns, &reader.names, chunk);
    cut |= csv.read(threads, Parser::default, parse, |part: Part| {
        let ends = part.launches.iter().skip(1).map(|(_, first)| *first).chain([part.values.len()]);
        for (&(launch, first), end) in part.launches.iter().zip(ends) {
            grouping.push(launch, &part.counters[first..end], &part.values[first..end])?;
        }
        cut |= part.cut;
        Ok::<_, Error>(())
    })?;
    Ok((grouping.finish()?, cut))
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
    cut: bool,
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
        let (mut cursor, mut part) = (Cursor::new(chunk.header, chunk.bytes), Part::default());
        part.counters.reserve(chunk.bytes.len() / 64);
        part.values.reserve(chunk.bytes.len() / 64);
        while cursor.advance()? {
            let launch =
                columns.launch.parse(|column| cursor.field(column), names, &mut self.seen)?;
            if part.launches.last().is_none_or(|(last, _)| last.identity() != launch.identity()) {
                part.launches.push((launch, part.values.len()));
            }
            let (name, value) = (cursor.field(columns.name), cursor.field(columns.value));
            let spelling = self.learn(name, names, chunk.header.separator);
            part.counters.push(self.follow(spelling));
            part.values.push(value.number()?);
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
        Ok(Part { cut: cursor.was_cut(), ..part })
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
