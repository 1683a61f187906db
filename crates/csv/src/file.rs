use std::io::{ErrorKind, Read};
use std::ops::ControlFlow;
use std::path::Path;

use gfxprof_base::{InputError, Progress, Stream, in_order};

use super::dialect::has_bare_returns;
use super::scan::scan;
use super::{Fault, Header, MAX_RECORD_BYTES};

/// Small enough to stay in a core's cache between the read and the parse.
const CHUNK_BYTES: usize = 256 << 10;

/// A CSV file whose header has been read.
pub struct CsvFile {
    header: Header,
    chunker: Chunker,
}

/// Whole records, and where they start in the unzipped file.
#[derive(Clone, Copy)]
pub struct Chunk<'a> {
    pub header: &'a Header,
    pub bytes: &'a [u8],
    pub offset: u64,
}

impl CsvFile {
    /// The header is the first line that holds one of the `known` column names.
    pub fn open(path: &Path, known: &[&str], progress: &Progress) -> Result<Self, InputError> {
        Self::with_chunk_size(path, known, progress, CHUNK_BYTES)
    }

    pub(super) fn with_chunk_size(
        path: &Path,
        known: &[&str],
        progress: &Progress,
        size: usize,
    ) -> Result<Self, InputError> {
        let stream = Stream::open(path, progress)?;
        let (size, mut wanted) = (stream.fit(size), stream.fit(CHUNK_BYTES / 4));
        let mut chunker = Chunker {
            stream,
            size,
            carried: Vec::new(),
            offset: 0,
            ended: false,
            cut: false,
            bare_returns: false,
        };
        let mut top = Vec::new();
        loop {
            let length = top.len();
            top.resize(wanted, 0);
            let length = length
                + chunker.fill(&mut top[length..]).map_err(|error| InputError::new(path, error))?;
            top.truncate(length);
            if has_bare_returns(&top) {
                chunker.bare_returns = true;
                returns_to_newlines(&mut top);
            }
            let whole_lines = if chunker.ended {
                length
            } else {
                memchr::memrchr(b'\n', &top).map_or(0, |last| last + 1)
            };
            match Header::find(path, &top[..whole_lines], known) {
                Ok((header, next)) => {
                    (chunker.carried, chunker.offset) = (top.split_off(next), next as u64);
                    return Ok(Self { header, chunker });
                }
                Err(_) if length - whole_lines >= MAX_RECORD_BYTES => {
                    return Err(InputError::new(path, too_long()));
                }
                Err(error) if chunker.ended || whole_lines > CHUNK_BYTES => return Err(error),
                Err(_) => wanted *= 4,
            }
        }
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    /// What was read together with the header. It may end inside a record.
    pub fn first_bytes(&self) -> &[u8] {
        &self.chunker.carried
    }

    /// Whether the offset of a chunk is its offset on disk, so that records can be read again.
    pub fn is_verbatim(&self) -> bool {
        self.chunker.stream.is_verbatim() && !self.chunker.bare_returns
    }

    /// Parses chunks on up to `threads` threads, each with its own state, and hands the results to `consume` in file order.
    /// Returns whether the file is a gzip stream that was cut short; all before the cut has then been read.
    pub fn read<S, R: Send, E: From<InputError> + Send>(
        self,
        threads: usize,
        new_state: impl Fn() -> S + Sync,
        parse: impl Fn(&mut S, Chunk) -> Result<R, Fault> + Sync,
        consume: impl FnMut(R) -> Result<(), E> + Send,
    ) -> Result<bool, E> {
        let Self { header, mut chunker } = self;
        in_order(
            threads,
            || (Vec::new(), new_state()),
            |(buffer, _)| Ok(chunker.next(&header, buffer)?),
            |(buffer, state), (offset, length)| {
                let chunk = Chunk { header: &header, bytes: &buffer[..length], offset };
                parse(state, chunk).map_err(|fault| header.locate(offset, fault).into())
            },
            consume,
        )?;
        Ok(chunker.cut)
    }

    /// Looks at the start of the file, until `consume` has seen enough. A fault ends the look, and is left for a full read.
    pub fn read_until<R: Send>(
        self,
        parse: impl Fn(&mut (), Chunk) -> Result<R, Fault> + Sync,
        mut consume: impl FnMut(R) -> ControlFlow<()> + Send,
    ) {
        let (Self { header, mut chunker }, mut buffer) = (self, Vec::new());
        while let Ok(Some((offset, length))) = chunker.next(&header, &mut buffer)
            && let Ok(found) =
                parse(&mut (), Chunk { header: &header, bytes: &buffer[..length], offset })
            && consume(found).is_continue()
        {}
    }
}

struct Chunker {
    stream: Stream,
    size: usize,
    /// The start of a record that the last chunk could not hold.
    carried: Vec<u8>,
    offset: u64,
    ended: bool,
    cut: bool,
    bare_returns: bool,
}

impl Chunker {
    /// Fills the start of `buffer` with whole records. Returns their offset and length.
    fn next(
        &mut self,
        header: &Header,
        buffer: &mut Vec<u8>,
    ) -> Result<Option<(u64, usize)>, InputError> {
        let mut filled = self.carried.len();
        let mut wanted = if self.ended { filled } else { filled + self.size };
        buffer.resize(buffer.len().max(wanted), 0);
        buffer[..filled].copy_from_slice(&self.carried);
        let length = loop {
            filled += self
                .fill(&mut buffer[filled..wanted])
                .map_err(|error| InputError::new(&header.path, error))?;
            if self.ended && !self.cut {
                break filled;
            }
            match whole_records(&buffer[..filled], header.separator) {
                0 if filled > MAX_RECORD_BYTES => {
                    return Err(
                        header.locate(self.offset, Fault { position: 0, cause: too_long() })
                    );
                }
                0 if !self.ended => wanted *= 2,
                length => break length,
            }
            buffer.resize(buffer.len().max(wanted), 0);
        };
        self.carried.clear();
        self.carried.extend_from_slice(&buffer[length..filled]);
        self.offset += length as u64;
        Ok((length > 0).then_some((self.offset - length as u64, length)))
    }

    fn fill(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let mut filled = 0;
        while filled < buffer.len() && !self.ended {
            match self.stream.read(&mut buffer[filled..]) {
                Ok(0) => self.ended = true,
                Ok(count) => filled += count,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => {
                    (self.ended, self.cut) = (true, true)
                }
                Err(error) => return Err(error),
            }
        }
        if self.bare_returns {
            returns_to_newlines(&mut buffer[..filled]);
        }
        Ok(filled)
    }
}

fn returns_to_newlines(bytes: &mut [u8]) {
    bytes.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
}

fn too_long() -> String {
    format!(
        "a row is longer than the limit of {} MiB; is a quote left open?",
        MAX_RECORD_BYTES >> 20
    )
}

/// The length of the whole records that `bytes` starts with.
fn whole_records(bytes: &[u8], separator: u8) -> usize {
    let Some(newline) = memchr::memrchr(b'\n', bytes) else { return 0 };
    if memchr::memchr_iter(b'"', &bytes[..newline]).count().is_multiple_of(2) {
        return newline + 1;
    }
    // That newline may be inside quotes: only a scan from the start can tell.
    let (mut length, mut masks) = (0, Vec::new());
    loop {
        match length + scan(&bytes[length..], separator, &mut masks).length {
            end if end < bytes.len() => length = end + 1,
            _ => return length,
        }
    }
}
