use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use gfxprof_base::{InputError, Progress, Stream};

use super::field::unquote;
use super::scan::{flatten, scan};
use super::{Fault, MAX_COLUMNS};

/// How many lines may stand above the header.
const MAX_TITLE_LINES: usize = 100;

/// A file's column names and separator.
#[derive(Clone, Debug)]
pub struct Header {
    pub path: PathBuf,
    pub names: Vec<String>,
    pub separator: u8,
    pub(super) line: Vec<u8>,
    /// Whether the first column holds no text of the user's, so that `Total` in it can only label a spreadsheet's sums.
    starts_with_key: bool,
}

impl Header {
    /// Finds the first line of `bytes` that holds one of the `known` names, and the separator that shows the most.
    /// Returns the header and the position of the line after it.
    pub(super) fn find(
        path: &Path,
        bytes: &[u8],
        known: &[&str],
    ) -> Result<(Self, usize), InputError> {
        let mut next = 0;
        for (number, line) in
            (1..).zip(bytes.split_inclusive(|&byte| byte == b'\n').take(MAX_TITLE_LINES))
        {
            next += line.len();
            let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
            let line = line.strip_suffix(b"\n").unwrap_or(line);
            let line = line.strip_suffix(b"\r").unwrap_or(line);
            let mut best = (0, b',', Vec::new());
            for separator in *b",;\t|" {
                let Some(names) = split(line, separator) else {
                    return Err(InputError::new(path, format!("more than {MAX_COLUMNS} columns"))
                        .at_line(number));
                };
                let hits = known
                    .iter()
                    .filter(|known| names.iter().any(|name| same_name(name, known)))
                    .count();
                if hits > best.0 {
                    best = (hits, separator, names);
                }
            }
            if let (1.., separator, mut names) = best {
                names.truncate(
                    names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1),
                );
                let first = names[0].to_ascii_lowercase();
                let starts_with_key = first.ends_with("id")
                    || ["kind", "domain", "index", "device"].contains(&&*first);
                return Ok((
                    Self {
                        path: path.to_owned(),
                        names,
                        separator,
                        line: line.to_vec(),
                        starts_with_key,
                    },
                    next,
                ));
            }
        }
        let cause = match bytes.trim_ascii() {
            [] => "the file is empty".to_owned(),
            _ => format!(
                "no header line: expected a column such as {}",
                known[..known.len().min(3)].join(" or ")
            ),
        };
        Err(InputError::new(path, cause))
    }

    /// Whether a line is the header again, or a row of totals.
    #[inline]
    pub(super) fn is_decoration(&self, line: &[u8]) -> bool {
        let label = line.strip_prefix(b"\"").unwrap_or(line).first_chunk::<5>();
        self.starts_with_key && label.is_some_and(|label| label.eq_ignore_ascii_case(b"total"))
            || line == self.line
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

fn same_name(left: &str, right: &str) -> bool {
    let fold =
        |byte: u8| if matches!(byte, b' ' | b'-') { b'_' } else { byte.to_ascii_lowercase() };
    left.len() == right.len() && left.bytes().map(fold).eq(right.bytes().map(fold))
}

fn split(line: &[u8], separator: u8) -> Option<Vec<String>> {
    let (mut masks, mut starts) = (Vec::new(), Vec::new());
    let fields =
        Some(scan(line, separator, &mut masks).fields).filter(|&fields| fields <= MAX_COLUMNS)?;
    flatten(&masks, 0, line.len(), fields, &mut starts);
    let name = |ends: &[u32]| {
        unquote(&line[ends[0] as usize..ends[1] as usize - 1]).trim().replace(' ', "_")
    };
    Some(starts[..=fields].windows(2).map(name).collect())
}
