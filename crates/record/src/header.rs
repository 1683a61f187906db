//! What a file says about its process.

pub const MAGIC: &[u8; 8] = b"GFXREC\x00\x01";
/// A multiple of every page size.
pub const HEADER_BYTES: usize = 64 << 10;

// The words that writers change in place.
pub(crate) const LOST_WORD: usize = 1;
pub(crate) const AWAITED_WORD: usize = 6;
pub(crate) const EXIT_WORD: usize = 7;
pub(crate) const ERROR_WORD: usize = 8;
const FIXED_WORDS: usize = 9;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Header {
    /// Records that could not be written.
    pub lost: u64,
    /// The system's number for why not, or 0.
    pub error: i32,
    /// Kernels that were launched and have not been reported.
    pub awaited: u64,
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
            self.awaited,
            self.exit,
            self.error as u64,
        ];
        let mut bytes = MAGIC.to_vec();
        bytes.extend(numbers.into_iter().flat_map(u64::to_le_bytes));
        bytes.extend([&self.host, "\0", &self.command].concat().bytes());
        bytes.resize(HEADER_BYTES, 0);
        bytes
    }

    /// `None` if the bytes are not a header of this version.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        if !bytes.starts_with(MAGIC) {
            return None;
        }
        let (fixed, text) = bytes.split_at_checked(8 * FIXED_WORDS)?;
        let word = |index: usize| u64::from_le_bytes(fixed.as_chunks().0[index]);
        let mut texts =
            text.split(|&byte| byte == 0).map(|text| String::from_utf8_lossy(text).into_owned());
        Some(Self {
            lost: word(LOST_WORD),
            awaited: word(AWAITED_WORD),
            exit: word(EXIT_WORD),
            error: word(ERROR_WORD) as i32,
            pid: word(2),
            parent_pid: word(3),
            start: word(4),
            rank: word(5).try_into().ok(),
            host: texts.next()?,
            command: texts.next()?,
        })
    }
}
