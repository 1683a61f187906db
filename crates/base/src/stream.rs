//! A file's bytes, unzipped and in UTF-8.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use crate::{InputError, Progress};

/// The limit for files that are read whole, such as machine facts and rules.
pub const MAX_SMALL_FILE_BYTES: u64 = 16 << 20;

/// Profiles unzip to tens of times their size. Only the same bytes over and over come near this.
const MAX_EXPANSION: u64 = 250;
/// So little is harmless, however well it was packed.
const FREE_EXPANSION_BYTES: u64 = 64 << 20;

/// Room to see that a file has ended, or to go on if it has grown.
const SPARE_BYTES: usize = 1024;

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
const UTF16_MARKS: [[u8; 2]; 2] = [[0xff, 0xfe], [0xfe, 0xff]];

pub struct Stream {
    reader: Box<dyn Read + Send>,
    /// The file's length, if the stream is its bytes as they are.
    verbatim_length: Option<u64>,
}

impl Stream {
    /// Reading advances `progress` by the bytes taken from the disk.
    pub fn open(path: &Path, progress: &Progress) -> Result<Self, InputError> {
        Self::try_open(path, progress).map_err(|error| InputError::new(path, error))
    }

    fn try_open(path: &Path, progress: &Progress) -> io::Result<Self> {
        let mut file = File::open(path)?;
        let metadata = file.metadata()?;
        crate::inputs::protect_file(&metadata);
        let regular = metadata.is_file();
        let mut magic = Vec::new();
        file.by_ref().take(2).read_to_end(&mut magic)?;
        let gzipped = magic == GZIP_MAGIC;
        let verbatim = regular && !gzipped && !UTF16_MARKS.iter().any(|mark| magic == mark);
        let disk = Counted {
            inner: io::Cursor::new(magic).chain(file),
            progress: progress.clone(),
            bytes: 0,
        };
        let bytes: Box<dyn Read + Send> = if gzipped {
            Box::new(Unzipped { decoder: MultiGzDecoder::new(disk), bytes: 0 })
        } else {
            Box::new(disk)
        };
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).build(bytes);
        Ok(Self { reader: Box::new(text), verbatim_length: verbatim.then_some(metadata.len()) })
    }

    /// Whether an offset in the stream is that offset in the file, so that parts can be read again.
    pub fn is_verbatim(&self) -> bool {
        self.verbatim_length.is_some()
    }

    /// A buffer's size, made smaller for a small file. A job has thousands of those, and clearing buffers would show.
    pub fn fit(&self, size: usize) -> usize {
        self.verbatim_length.map_or(size, |length| size.min(length as usize + SPARE_BYTES))
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.reader.read(buffer)
    }
}

struct Counted<R> {
    inner: R,
    progress: Progress,
    bytes: u64,
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.bytes += count as u64;
        self.progress.advance(count as u64);
        Ok(count)
    }
}

struct Unzipped<R> {
    decoder: MultiGzDecoder<Counted<R>>,
    bytes: u64,
}

impl<R: Read> Read for Unzipped<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.bytes > FREE_EXPANSION_BYTES.max(MAX_EXPANSION * self.decoder.get_ref().bytes) {
            return Err(io::Error::other(format!(
                "unzips to more than {MAX_EXPANSION} times its size, the limit; if it is a real profile, unzip it first"
            )));
        }
        self.decoder.read(buffer).inspect(|&count| self.bytes += count as u64)
    }
}

/// A small file's text, without a byte order mark.
pub fn read_text(path: &Path) -> Result<String, InputError> {
    let mut bytes = Vec::new();
    let mut stream = Stream::open(path, &Progress::default())?.take(MAX_SMALL_FILE_BYTES + 1);
    stream.read_to_end(&mut bytes).map_err(|error| InputError::new(path, error))?;
    if bytes.len() as u64 > MAX_SMALL_FILE_BYTES {
        return Err(too_large(path));
    }
    Ok(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned())
}

pub fn too_large(path: &Path) -> InputError {
    InputError::new(
        path,
        format!("larger than {} MiB, the limit for this kind of file", MAX_SMALL_FILE_BYTES >> 20),
    )
}
