//! One file, which hands out chunks.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::header::{AWAITED_WORD, ERROR_WORD, EXIT_WORD, LOST_WORD, PID_WORD};
use crate::mapping::{Mapping, check_file_limit};
use crate::{Awaited, CHUNK_BYTES, EXTENSION, HEADER_BYTES, Header, now};

static ZEROS: [u8; CHUNK_BYTES / 8] = [0; CHUNK_BYTES / 8];

pub struct Log {
    /// Opened anew for each chunk, since programs close descriptors that are not theirs.
    path: PathBuf,
    header: Mapping,
    chunks: AtomicU64,
    writers: AtomicU64,
}

impl Log {
    /// Several logs of one pid are read as one process, in the order of their `start`.
    pub fn create(folder: &Path, header: &Header) -> io::Result<Self> {
        let path = folder.join(format!("{}.{}.{EXTENSION}", header.pid, header.start));
        let mut file =
            File::options().read(true).write(true).create_new(true).mode(0o600).open(&path)?;
        // An empty file tells the reader that this process could not record.
        let written =
            check_file_limit(HEADER_BYTES as u64).and_then(|()| file.write_all(&header.to_bytes()));
        written.inspect_err(|_| _ = file.set_len(0))?;
        Ok(Self {
            header: Mapping::new(&file, 0, HEADER_BYTES)?,
            path,
            chunks: 0.into(),
            writers: 0.into(),
        })
    }

    pub fn pid(&self) -> u64 {
        self.header.words()[PID_WORD].load(Relaxed)
    }

    pub(crate) fn new_writer(&self) -> u64 {
        self.writers.fetch_add(1, Relaxed) + 1
    }

    pub(crate) fn new_chunk(&self) -> io::Result<Mapping> {
        self.append_chunk().inspect_err(|error| {
            let number = error.raw_os_error().unwrap_or(0);
            self.header.words()[ERROR_WORD].store(number as u64, Relaxed);
        })
    }

    fn append_chunk(&self) -> io::Result<Mapping> {
        let file = File::options().read(true).write(true).open(&self.path)?;
        let index = self.chunks.fetch_add(1, Relaxed);
        let offset = HEADER_BYTES as u64 + index * CHUNK_BYTES as u64;
        // Writing reserves the space, so a full disk is an error here and not a SIGBUS later.
        let reserve = |at: usize| file.write_all_at(&ZEROS, offset + at as u64);
        let chunk = check_file_limit(offset + CHUNK_BYTES as u64)
            .and_then(|()| (0..CHUNK_BYTES).step_by(ZEROS.len()).try_for_each(reserve))
            .and_then(|()| Mapping::new(&file, offset, CHUNK_BYTES))
            .inspect(Mapping::populate);
        chunk.inspect_err(|_| _ = self.chunks.compare_exchange(index + 1, index, Relaxed, Relaxed))
    }

    /// Counts work until it is [reported](Self::reported), so that the count is right however the process ends.
    #[inline]
    pub fn submitted(&self, work: Awaited) {
        self.header.words()[AWAITED_WORD].fetch_add(work.to_word(), Relaxed);
    }

    #[inline]
    pub fn reported(&self, work: Awaited) {
        self.header.words()[AWAITED_WORD].fetch_sub(work.to_word(), Release);
    }

    pub fn awaited(&self) -> Awaited {
        Awaited::from_word(self.header.words()[AWAITED_WORD].load(Acquire))
    }

    pub fn note_exit(&self) {
        self.header.words()[EXIT_WORD].store(now(), Relaxed);
    }

    /// Counts records that could not be kept. Whoever reads the file is told.
    pub(crate) fn lose(&self, records: u64) {
        self.header.words()[LOST_WORD].fetch_add(records, Relaxed);
    }
}
