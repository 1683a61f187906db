//! What a file says about its process.

/// The format's version follows, in one byte.
pub const MAGIC: &[u8; 7] = b"GFXREC\x00";
/// Version 2 adds the records of rocprofiler-sdk to version 1, and changes nothing.
const VERSION: u8 = 2;
/// A multiple of every page size.
pub const HEADER_BYTES: usize = 64 << 10;

// The words that writers use in place.
pub(crate) const LOST_WORD: usize = 1;
pub(crate) const PID_WORD: usize = 2;
pub(crate) const AWAITED_WORD: usize = 6;
pub(crate) const EXIT_WORD: usize = 7;
pub(crate) const ERROR_WORD: usize = 8;
const FIXED_WORDS: usize = 9;

/// Work that was submitted to a GPU and has not been reported. A [`Launch`](crate::Launch) speaks for itself, and is not counted.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Awaited {
    pub kernels: u32,
    pub copies: u32,
}

impl Awaited {
    pub const KERNEL: Self = Self { kernels: 1, copies: 0 };
    pub const COPY: Self = Self { kernels: 0, copies: 1 };

    #[inline]
    pub(crate) fn to_word(self) -> u64 {
        u64::from(self.kernels) | u64::from(self.copies) << 32
    }

    pub(crate) fn from_word(word: u64) -> Self {
        Self { kernels: word as u32, copies: (word >> 32) as u32 }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Header {
    /// Records that could not be written.
    pub lost: u64,
    /// The system's number for why not, or 0.
    pub error: i32,
    pub awaited: Awaited,
    pub pid: u64,
    pub parent_pid: u64,
    pub start: u64,
    /// When the program called `exit`; 0 if it ended in another way, or still runs.
    pub exit: u64,
    pub rank: Option<u32>,
    pub host: String,
    /// The program, and its arguments if they were asked for. It is cut to what fits.
    pub command: String,
}

impl Header {
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let numbers = [
            self.lost,
            self.pid,
            self.parent_pid,
            self.start,
            self.rank.map_or(u64::MAX, u64::from),
            self.awaited.to_word(),
            self.exit,
            self.error as u64,
        ];
        let mut bytes = [&MAGIC[..], &[VERSION]].concat();
        bytes.extend(numbers.into_iter().flat_map(u64::to_le_bytes));
        bytes.extend([&self.host, "\0", &self.command].concat().bytes());
        bytes.resize(HEADER_BYTES, 0);
        bytes
    }

    /// `None` if the bytes are not a header, or that of a later version.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        if !(1..=VERSION).contains(bytes.strip_prefix(MAGIC)?.first()?) {
            return None;
        }
        let (fixed, text) = bytes.split_at_checked(8 * FIXED_WORDS)?;
        let word = |index: usize| u64::from_le_bytes(fixed.as_chunks().0[index]);
        let mut texts =
            text.split(|&byte| byte == 0).map(|text| String::from_utf8_lossy(text).into_owned());
        Some(Self {
            lost: word(LOST_WORD),
            awaited: Awaited::from_word(word(AWAITED_WORD)),
            exit: word(EXIT_WORD),
            error: word(ERROR_WORD) as i32,
            pid: word(PID_WORD),
            parent_pid: word(3),
            start: word(4),
            rank: word(5).try_into().ok(),
            host: texts.next()?,
            command: texts.next()?,
        })
    }
}
