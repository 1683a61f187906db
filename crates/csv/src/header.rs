use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use gfxprof_base::{InputError, Progress, Stream};

use super::Fault;
use super::dialect::{Decorations, HeaderLine, find_header, same_name};
use super::habits::{Habits, drop_unwritten_columns};

/// A file's column names and separator.
#[derive(Clone, Debug)]
pub struct Header {
    pub path: PathBuf,
    pub names: Vec<String>,
    pub separator: u8,
    pub(super) decorations: Decorations,
    pub(super) habits: Habits,
}

impl Header {
    /// The header among the first lines of a file, and the position of the line after it.
    pub(super) fn find(
        path: &Path,
        bytes: &[u8],
        known: &[&str],
    ) -> Result<(Self, usize), InputError> {
        let HeaderLine { text, separator, mut names, next } = find_header(path, bytes, known)?;
        drop_unwritten_columns(&mut names, &bytes[next..], separator);
        let habits = Habits::of(text, &names);
        let decorations = Decorations::new(text, separator, &names);
        Ok((Self { path: path.to_owned(), names, separator, decorations, habits }, next))
    }

    /// The first of `spellings` that is a column, whatever its letter case, and with spaces or hyphens for underscores.
    pub fn column(&self, spellings: &[&str]) -> Option<usize> {
        spellings
            .iter()
            .find_map(|wanted| self.names.iter().position(|name| same_name(name, wanted)))
    }

    pub fn require(&self, spellings: &[&str]) -> Result<usize, InputError> {
        self.column(spellings).ok_or_else(|| {
            InputError::new(&self.path, format!("the header has no column {}", spellings[0]))
        })
    }

    /// Adds the file and line to a fault in the chunk at `offset`. Lines are counted only now, which keeps reading fast.
    pub fn locate(&self, offset: u64, fault: Fault) -> InputError {
        let line = self
            .path
            .is_file()
            .then(|| Stream::open(&self.path, &Progress::default()).ok())
            .flatten()
            .map(|stream| {
                let mut before =
                    BufReader::new(stream.take(offset + fault.position as u64).chain(&b"\n"[..]));
                std::iter::from_fn(|| before.skip_until(b'\n').ok().filter(|&length| length > 0))
                    .count() as u64
            });
        InputError { path: self.path.clone(), line, cause: fault.cause }
    }
}
