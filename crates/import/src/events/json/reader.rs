//! Walks a JSON file of any size, holding one record of it at a time.

use std::io::{BufRead, BufReader, ErrorKind, Read};
use std::path::Path;

use gfxprof_base::{InputError, Notice, NoticeCode, Progress, Stream, counted};

use super::parser::{Parsed, Parser, Stop};
use crate::Error;

const BUFFER_BYTES: usize = 256 << 10;
const MAX_RECORD_BYTES: usize = 16 << 20;

pub(super) enum Halt {
    /// The file ends in the middle of a value.
    Cut,
    Failed(Error),
}

impl<E: Into<Error>> From<E> for Halt {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

pub(super) type Step<T = ()> = Result<T, Halt>;

/// Whether a walk met the end of the file too soon.
pub(super) fn was_cut(walk: Step) -> crate::Result<bool> {
    match walk {
        Ok(()) => Ok(false),
        Err(Halt::Cut) => Ok(true),
        Err(Halt::Failed(error)) => Err(error),
    }
}

pub(super) struct Reader<'a> {
    path: &'a Path,
    stream: Stream,
    buffer: Vec<u8>,
    /// The part of the buffer that is still to parse.
    start: usize,
    end: usize,
    /// Of the buffer, in the unzipped file.
    offset: u64,
    ended: bool,
    /// The first record that could not be read, and how many there were.
    skipped: Option<(InputError, usize)>,
}

impl<'a> Reader<'a> {
    pub fn open(path: &'a Path, progress: &Progress) -> Result<Self, InputError> {
        let stream = Stream::open(path, progress)?;
        let mut reader = Self {
            path,
            stream,
            buffer: vec![0; BUFFER_BYTES],
            start: 0,
            end: 0,
            offset: 0,
            ended: false,
            skipped: None,
        };
        reader.refill()?;
        reader.start = if reader.buffer.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
        Ok(reader)
    }

    fn refill(&mut self) -> Result<(), InputError> {
        self.buffer.copy_within(self.start..self.end, 0);
        (self.offset, self.end, self.start) =
            (self.offset + self.start as u64, self.end - self.start, 0);
        if self.end >= MAX_RECORD_BYTES {
            return Err(self.fault(
                0,
                format!("a record is longer than the limit of {} MiB", MAX_RECORD_BYTES >> 20),
            ));
        }
        self.buffer.resize(self.buffer.len().max(2 * self.end), 0);
        while self.end < self.buffer.len() && !self.ended {
            match self.stream.read(&mut self.buffer[self.end..]) {
                Ok(count) => (self.end, self.ended) = (self.end + count, count == 0),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => self.ended = true,
                Err(error) => return Err(InputError::new(self.path, error)),
            }
        }
        Ok(())
    }

    /// Lines are counted only now, which keeps reading fast.
    #[cold]
    fn fault(&self, at: usize, cause: impl std::fmt::Display) -> InputError {
        let Ok(stream) = Stream::open(self.path, &Progress::default()) else {
            return InputError::new(self.path, cause);
        };
        let mut before =
            BufReader::new(stream.take(self.offset + (self.start + at) as u64).chain(&b"\n"[..]));
        let lines =
            std::iter::from_fn(|| before.skip_until(b'\n').ok().filter(|&length| length > 0));
        let (line, column) = (1..).zip(lines).last().unwrap_or((1, 1));
        InputError::new(self.path, format!("column {column}: {cause}")).at_line(line)
    }

    /// Parses what comes next, again with more bytes if they run out. So `parse` must act only once it has read everything.
    #[inline]
    pub fn parse<T>(&mut self, mut parse: impl FnMut(&mut Parser) -> Parsed<T>) -> Step<T> {
        loop {
            let mut parser = Parser::new(&self.buffer[self.start..self.end]);
            match parse(&mut parser) {
                Ok(value) => {
                    self.start += parser.at;
                    return Ok(value);
                }
                Err(Stop::End) if self.ended => return Err(Halt::Cut),
                Err(Stop::End) => {
                    // White space must not pile up, however much there is.
                    self.start += self.buffer[self.start..self.end]
                        .iter()
                        .take_while(|byte| **byte <= b' ')
                        .count();
                    self.refill()?
                }
                Err(stop) => return Err(self.fault(parser.at, stop).into()),
            }
        }
    }

    pub fn peek(&mut self) -> Step<u8> {
        self.parse(|parser| parser.peek())
    }

    /// Passes a value of any size.
    pub fn skip(&mut self) -> Step {
        if !matches!(self.peek()?, b'{' | b'[') {
            return self.parse(|parser| parser.skip());
        }
        let mut depth = 0;
        while !self.parse(|parser| match parser.skip_nested::<false>(&mut depth) {
            Err(Stop::End) if parser.at > 0 => Ok(false),
            other => other.map(|()| true),
        })? {}
        Ok(())
    }

    /// Calls `member` with each key; it must pass the value.
    pub fn object(&mut self, mut member: impl FnMut(&mut Self, &str) -> Step) -> Step {
        self.parse(|parser| parser.expect(b'{', "an object"))?;
        let mut is_first = true;
        while self.parse(|parser| parser.more(b'}', is_first))? {
            let key =
                self.parse(|parser| Ok(String::from_utf8_lossy(parser.key()?).into_owned()))?;
            member(self, &key)?;
            is_first = false;
        }
        Ok(())
    }

    pub fn array(&mut self, mut element: impl FnMut(&mut Self) -> Step) -> Step {
        self.parse(|parser| parser.expect(b'[', "an array"))?;
        let mut is_first = true;
        while self.parse(|parser| parser.more(b']', is_first))? {
            element(self)?;
            is_first = false;
        }
        Ok(())
    }

    /// Parses the next element of an array as [`Self::parse`] does. A fault in it costs that record, and gives `None`.
    ///
    /// `first_keys` are those with which the array's records begin, if they differ among themselves.
    #[inline]
    pub fn record<T>(
        &mut self,
        first_keys: &[&str],
        mut parse: impl FnMut(&mut Parser) -> Parsed<T>,
    ) -> Step<Option<T>> {
        let whole = |parser: &mut Parser| match parse(parser) {
            Err(Stop::End) => Err(Stop::End),
            Err(stop) => Ok(Err((std::mem::take(&mut parser.at), stop))),
            Ok(value) => Ok(Ok(value)),
        };
        match self.parse(whole)? {
            Ok(value) => Ok(Some(value)),
            Err((at, stop)) => {
                match &mut self.skipped {
                    Some((_, count)) => *count += 1,
                    None => self.skipped = Some((self.fault(at, stop), 1)),
                }
                self.parse(|parser| parser.skip_bad_record(first_keys)).map(|()| None)
            }
        }
    }

    /// The fault of the first record that was skipped.
    pub fn first_fault(&self) -> Option<&InputError> {
        self.skipped.as_ref().map(|(first, _)| first)
    }

    /// Tells of the records that were skipped.
    pub fn notice(&self) -> Option<Notice> {
        let (first, count) = self.skipped.as_ref()?;
        let records = counted(*count, "bad record", "bad records");
        Some(Notice::new(NoticeCode::RecordSkipped, format!("{first}. Left out: {records}")))
    }

    /// Refuses anything after the document, such as a second one, which would otherwise be lost.
    pub fn finish(&mut self) -> Step {
        match self.peek() {
            Ok(_) => Err(self.fault(0, "more follows the end of the JSON document").into()),
            Err(Halt::Cut) => Ok(()),
            Err(failure) => Err(failure),
        }
    }
}
