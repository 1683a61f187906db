//! From the user's file to one that SQLite can read without writing anything.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use gfxprof_base::{Notice, Progress, Stream, Temporary};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use super::Fault;
use crate::events::head;
use crate::events::json::rocprof;

const MAX_UNZIPPED_BYTES: u64 = 32 << 30;
const HEADER_BYTES: usize = 100;

/// The files in which SQLite keeps work in progress, and what finding one means.
const JOURNALS: [(&str, &str); 2] = [
    ("-wal", "still open or never closed; the rows in its write-ahead log were read too"),
    ("-journal", "its last transaction never finished, so the rows of that one are missing"),
];

pub struct Readable {
    pub path: PathBuf,
    /// Why it may be incomplete.
    pub remark: Option<&'static str>,
    /// Of the JSON file that it was made from.
    pub notices: Vec<Notice>,
    _folder: Option<Temporary>,
}

impl Readable {
    pub fn prepare(path: &Path) -> Result<Self, Fault> {
        if is_printout(path) {
            let folder = Temporary::folder()?;
            let copy = std::path::absolute(folder.join("trace.db"))?;
            let notices = rocprof::rebuild(path, &copy)?;
            return Ok(Self { path: copy, remark: None, notices, _folder: Some(folder) });
        }
        let mut stream = Stream::open(path, &Progress::default())
            .map_err(|error| Fault::Content(error.cause))?;
        let path = path.canonicalize()?;
        let mut header = Vec::new();
        stream.by_ref().take(HEADER_BYTES as u64).read_to_end(&mut header).map_err(cut_short)?;
        let pending = JOURNALS.into_iter().find(|(ending, _)| is_pending(&beside(&path, ending)));
        let declared = declared_size(&header)?;
        let (path, folder) = if stream.is_verbatim() && pending.is_none() {
            (path, None)
        } else {
            let folder = Temporary::folder()?;
            let copy = std::path::absolute(folder.join("trace.db"))?;
            let limit = if stream.is_verbatim() { u64::MAX - 1 } else { MAX_UNZIPPED_BYTES };
            if declared > limit || save(header.chain(stream).take(limit + 1), &copy)? > limit {
                return Err(Fault::Content(format!(
                    "unzips to more than {} GiB, the limit; unzip it first",
                    limit >> 30
                )));
            }
            if let Some((ending, _)) = pending {
                save(File::open(beside(&path, ending))?, &beside(&copy, ending))?;
                // Opening applies the journal, and leaving WAL mode folds the log into the file.
                Connection::open(&copy)?.execute_batch("PRAGMA journal_mode = DELETE")?;
            }
            (copy, Some(folder))
        };
        let size = path.metadata()?.len();
        if size < declared && pending.is_none() {
            return Err(Fault::Content(format!(
                "the database is truncated: it has {size} of its {declared} bytes"
            )));
        }
        let remark = pending.map(|(_, remark)| remark);
        Ok(Self { path, remark, notices: Vec::new(), _folder: folder })
    }
}

/// Whether it is the JSON that rocprof v1 prints of its database.
pub fn is_printout(path: &Path) -> bool {
    head(path).is_ok_and(|head| rocprof::is_trace(&head))
}

fn save(bytes: impl Read, path: &Path) -> Result<u64, Fault> {
    let mut file = io::BufWriter::with_capacity(1 << 20, File::create(path)?);
    let size = io::copy(&mut { bytes }, &mut file).map_err(cut_short)?;
    file.flush().map_err(cut_short)?;
    Ok(size)
}

fn cut_short(error: io::Error) -> Fault {
    Fault::Content(match error.kind() {
        io::ErrorKind::UnexpectedEof => "the gzip file is truncated".into(),
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded | io::ErrorKind::FileTooLarge => {
            Temporary::failure(error).to_string()
        }
        _ => format!("cannot be unpacked: {error}"),
    })
}

fn beside(path: &Path, ending: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(ending);
    name.into()
}

/// A finished journal is deleted, emptied or zeroed at its start.
fn is_pending(journal: &Path) -> bool {
    let mut first = [0];
    match File::open(journal) {
        Ok(mut file) => file.read_exact(&mut first).is_ok() && first != [0],
        Err(error) => error.kind() == io::ErrorKind::PermissionDenied,
    }
}

/// The size that the header states, or 0. See section 1.3 of <https://sqlite.org/fileformat2.html>.
fn declared_size(header: &[u8]) -> Result<u64, Fault> {
    let refuse = |cause: &str| Err(Fault::Content(cause.into()));
    let number = |at: usize, bytes: usize| {
        header[at..at + bytes].iter().fold(0, |number, &byte| number << 8 | u64::from(byte))
    };
    match header.len() {
        0 => refuse("the file is empty"),
        _ if !header.starts_with(b"SQLite format 3") => refuse("not an SQLite database"),
        1..HEADER_BYTES => refuse("the database is truncated inside its header"),
        _ if number(24, 4) != number(92, 4) => Ok(0),
        _ if number(16, 2) == 1 => Ok(number(28, 4) << 16),
        _ => Ok(number(28, 4) * number(16, 2)),
    }
}

/// `path` is absolute.
pub fn read_only_uri(path: &Path) -> String {
    file_uri(path) + "?mode=ro&immutable=1"
}

/// Names a file to SQLite, whatever bytes are in its path.
pub fn file_uri(path: &Path) -> String {
    let escape = |&byte: &u8| match byte {
        b'/' | b'.' | b'_' | b'-' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    let path: String = path.as_os_str().as_encoded_bytes().iter().map(escape).collect();
    format!("file:{path}")
}

pub fn connect(uri: &str) -> rusqlite::Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
        | OpenFlags::SQLITE_OPEN_URI
        | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(uri, flags)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DDL, true)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, true)?;
    super::mathematics::add_to(&connection)?;
    // Reads the schema, so that damage to it is reported here.
    connection.prepare("SELECT 1 FROM sqlite_master")?;
    Ok(connection)
}
