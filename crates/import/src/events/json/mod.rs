//! JSON traces: rocprofv3's and the PyTorch profiler's. rocprof v1's is read as the database that it was printed from.

mod chrome;
mod output;
mod parser;
mod preview;
mod reader;
pub(crate) mod rocprof;
mod rocprofv3;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use gfxprof_base::{NoticeCode, Progress};
use gfxprof_model::{Batch, Process};
use memchr::memmem;

use super::{Emit, Preview, Scan, Unread};
use crate::Result;
pub(super) use output::FIRST_PROCESS;
use output::{Output, not_a_trace};
use reader::{Reader, was_cut};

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
pub(crate) fn is_trace(head: &[u8]) -> bool {
    let has = |key: &str| memmem::find(head, format!("\"{key}\"").as_bytes()).is_some();
    [rocprofv3::KEY, "deviceProperties", "baseTimeNanoseconds"].into_iter().any(has)
        || has("schemaVersion") && has(chrome::KEY)
        || has("ph") && chrome::CATEGORIES.iter().any(|(name, _)| has(name))
}

impl Clone for JsonFile {
    fn clone(&self) -> Self {
        Self::new(self.path.clone())
    }
}

impl JsonFile {
    pub fn new(path: PathBuf) -> Self {
        Self { path, dialect: OnceLock::new(), unread: Mutex::default() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn is_pytorch(&self) -> bool {
        preview::Writer::of(&self.path) == Some(preview::Writer::PyTorch)
    }

    /// Whether `gfxprof convert` wrote it.
    pub(crate) fn is_conversion(&self) -> bool {
        preview::Writer::of(&self.path) == Some(preview::Writer::Gfxprof)
    }

    pub(super) fn process(&self) -> Option<Process> {
        preview::process(&self.path)
    }

    pub(super) fn preview(&self) -> Preview {
        preview::preview(&self.path)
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
