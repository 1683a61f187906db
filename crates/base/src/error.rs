use std::fmt;
use std::path::{Path, PathBuf};

/// A fault in a user's file: which file, where, and why.
#[derive(Clone, Debug, thiserror::Error)]
pub struct InputError {
    pub path: PathBuf,
    pub line: Option<u64>,
    pub cause: String,
}

impl InputError {
    pub fn new(path: impl AsRef<Path>, cause: impl ToString) -> Self {
        Self { path: path.as_ref().to_owned(), line: None, cause: cause.to_string() }
    }

    pub fn at_line(self, line: u64) -> Self {
        Self { line: Some(line), ..self }
    }
}

impl fmt::Display for InputError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}, line {line}: {}", self.path.display(), self.cause),
            None => write!(f, "{}: {}", self.path.display(), self.cause),
        }
    }
}
