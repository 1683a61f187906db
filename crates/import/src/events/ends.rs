//! The first and the last bytes of a file.

use std::fs::File;
use std::io::{ErrorKind, Read, Seek, SeekFrom};
use std::path::Path;

use gfxprof_base::{InputError, Progress, Stream};

const HEAD_BYTES: u64 = 16 << 10;
/// A PyTorch trace may end with the settings of every process group.
const TAIL_BYTES: usize = 128 << 10;

pub fn head(path: &Path) -> Result<Vec<u8>, InputError> {
    if !path.is_file() {
        let cause = "is not a regular file; a trace may be read more than once, so save it first";
        return Err(InputError::new(path, cause));
    }
    let mut head = Vec::new();
    match Stream::open(path, &Progress::default())?.take(HEAD_BYTES).read_to_end(&mut head) {
        Err(error) if head.is_empty() || error.kind() != ErrorKind::UnexpectedEof => {
            Err(InputError::new(path, error))
        }
        _ => Ok(head),
    }
}

/// The last `length` bytes of a file that is neither zipped nor in another encoding.
pub fn plain_tail(path: &Path, length: usize) -> Option<Vec<u8>> {
    let (mut file, mut tail) = (File::open(path).ok()?, Vec::new());
    let start = file.metadata().ok()?.len().saturating_sub(length as u64);
    file.seek(SeekFrom::Start(start)).and_then(|_| file.read_to_end(&mut tail)).ok()?;
    Some(tail)
}

/// The last bytes that can be read. A gzipped file is unzipped to its end for them.
pub fn tail(path: &Path) -> Option<Vec<u8>> {
    let mut stream = Stream::open(path, &Progress::default()).ok()?;
    if stream.is_verbatim() {
        return plain_tail(path, TAIL_BYTES);
    }
    let mut tail = Vec::new();
    while let Ok(1..) = stream.by_ref().take(8 * TAIL_BYTES as u64).read_to_end(&mut tail) {
        tail.drain(..tail.len().saturating_sub(TAIL_BYTES));
    }
    Some(tail)
}
