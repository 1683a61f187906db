//! JSON traces: rocprofv3's and the PyTorch profiler's.

mod chrome;
mod parser;
mod reader;
mod rocprofv3;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use gfxprof_base::{InputError, NoticeCode, Progress};
use gfxprof_model::Batch;
use memchr::memmem;

use super::{Emit, Scan, Unread};
use crate::Result;
use reader::{Reader, Step, was_cut};

/// The key under which the first process of a rocprofv3 file is interned.
pub(super) const FIRST_PROCESS: &str = "1";
const BATCH_EVENTS: usize = 4096;

pub struct JsonFile {
    path: PathBuf,
    dialect: OnceLock<Dialect>,
    /// By the latest scan.
    unread: Mutex<Unread>,
}

enum Dialect {
    Rocprofv3,
    Chrome(chrome::Survey),
}

/// Whether a JSON file that was found in a folder is a trace, judging by its first bytes.
pub(super) fn is_trace(head: &[u8]) -> bool {
    let has = |key: &str| memmem::find(head, format!("\"{key}\"").as_bytes()).is_some();
    [rocprofv3::KEY, "deviceProperties", "baseTimeNanoseconds"].into_iter().any(has)
        || has("schemaVersion") && has(chrome::KEY)
        || has("ph") && chrome::CATEGORIES.iter().any(|(name, _)| has(name))
}

/// The rank that the PyTorch profiler states among a file's first bytes.
pub(super) fn rank(head: &[u8]) -> Option<u32> {
    let after = |text: &'_ [u8], key: &str| Some(memmem::find(text, key.as_bytes())? + key.len());
    let info = &head[after(head, "\"distributedInfo\"")?..];
    let value = info[after(info, "\"rank\"")?..].trim_ascii_start().strip_prefix(b":")?;
    serde_json::Deserializer::from_slice(value).into_iter().next()?.ok()
}

impl JsonFile {
    pub fn new(path: PathBuf) -> Self {
        Self { path, dialect: OnceLock::new(), unread: Mutex::default() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn unread(&self) -> Unread {
        self.unread.lock().unwrap().clone()
    }

    pub(super) fn scan(&self, scan: Scan, emit: &mut Emit) -> Result<()> {
        let dialect = match self.dialect.get() {
            Some(dialect) => dialect,
            None => self.recognise().map(|dialect| self.dialect.get_or_init(|| dialect))?,
        };
        let mut output = Output { batch: Batch::default(), unread: Unread::new(), emit };
        let cut = match dialect {
            Dialect::Rocprofv3 => rocprofv3::read(&self.path, scan, &mut output)?,
            Dialect::Chrome(survey) => chrome::read(&self.path, survey, scan, &mut output)?,
        };
        if cut {
            let file = self.path.display();
            let message = format!(
                "{file}: the file is cut short; its whole records were read, and later events are missing"
            );
            scan.dictionary.notice(NoticeCode::FileCut, message);
        }
        *self.unread.lock().unwrap() = std::mem::take(&mut output.unread);
        output.flush()
    }

    fn recognise(&self) -> Result<Dialect> {
        let mut reader = Reader::open(&self.path, &Progress::default())?;
        let mut is_rocprofv3 = false;
        let look = reader.parse(|parser| {
            Ok(parser.take(b'{')?
                && parser.peek()? == b'"'
                && parser.key()? == rocprofv3::KEY.as_bytes())
        });
        was_cut(look.map(|found| is_rocprofv3 = found))?;
        if is_rocprofv3 {
            return Ok(Dialect::Rocprofv3);
        }
        Ok(Dialect::Chrome(chrome::Survey::of(&self.path)?))
    }
}

fn not_a_trace(path: &Path, cut: bool) -> InputError {
    InputError::new(
        path,
        match cut {
            true => "the JSON is cut short before any event",
            false => {
                "this JSON is not a trace: it has neither the key rocprofiler-sdk-tool nor traceEvents"
            }
        },
    )
}

struct Output<'a, 'e> {
    batch: Batch,
    unread: Unread,
    emit: &'a mut Emit<'e>,
}

impl Output<'_, '_> {
    fn flush(&mut self) -> Result<()> {
        if self.batch.is_empty() { Ok(()) } else { (self.emit)(std::mem::take(&mut self.batch)) }
    }

    fn pass_over(&mut self, kind: &str) {
        match self.unread.get_mut(kind) {
            Some(count) => *count += 1,
            None => _ = self.unread.insert(kind.into(), 1),
        }
    }

    fn is_full(&self) -> bool {
        self.batch.len() >= BATCH_EVENTS || self.batch.text.len() >= 1 << 20
    }

    fn flush_if_full(&mut self) -> Step {
        if self.is_full() { Ok(self.flush()?) } else { Ok(()) }
    }
}
