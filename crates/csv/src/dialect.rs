//! Every guess about how a file was saved: its line endings, title rows, separator, rows of totals and notation of numbers.
//!
//! Profilers write plain CSV, but users' files have often been through a spreadsheet.

use std::borrow::Cow;
use std::path::Path;

use gfxprof_base::InputError;

use super::MAX_COLUMNS;
use super::scan::{flatten, scan, unquote};

/// How many lines may stand above the header.
const MAX_TITLE_LINES: usize = 100;
const SEPARATORS: [u8; 4] = *b",;\t|";

/// Whether the lines in the start of a file end in a carriage return alone.
pub(super) fn has_bare_returns(top: &[u8]) -> bool {
    !top.contains(&b'\n') && top.split_last().is_some_and(|(_, rest)| rest.contains(&b'\r'))
}

pub(super) struct HeaderLine<'a> {
    pub text: &'a [u8],
    pub separator: u8,
    pub names: Vec<String>,
    /// The position of the line after it.
    pub next: usize,
}

/// Finds the first line of `bytes` that holds one of the `known` names, and the separator that shows the most.
pub(super) fn find_header<'a>(
    path: &Path,
    bytes: &'a [u8],
    known: &[&str],
) -> Result<HeaderLine<'a>, InputError> {
    let mut next = 0;
    for (number, line) in
        (1..).zip(bytes.split_inclusive(|&byte| byte == b'\n').take(MAX_TITLE_LINES))
    {
        next += line.len();
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        let text = line.strip_suffix(b"\r").unwrap_or(line);
        let (mut most_hits, mut best) = (0, None);
        for separator in SEPARATORS {
            let Some(names) = split(text, separator) else {
                return Err(InputError::new(path, format!("more than {MAX_COLUMNS} columns"))
                    .at_line(number));
            };
            let hits = known
                .iter()
                .filter(|known| names.iter().any(|name| same_name(name, known)))
                .count();
            if hits > most_hits {
                (most_hits, best) = (hits, Some(HeaderLine { text, separator, names, next }));
            }
        }
        if let Some(mut header) = best {
            while header.names.pop_if(|name| name.is_empty()).is_some() {}
            return Ok(header);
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

/// `None` if it has too many columns.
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

/// Letter case does not matter, and spaces or hyphens may stand for underscores.
pub(super) fn same_name(left: &str, right: &str) -> bool {
    let fold =
        |byte: u8| if matches!(byte, b' ' | b'-') { b'_' } else { byte.to_ascii_lowercase() };
    left.len() == right.len() && left.bytes().map(fold).eq(right.bytes().map(fold))
}

/// Tells the lines that are not data: empty rows, rows of totals and repeats of the header.
#[derive(Clone, Debug)]
pub(super) struct Decorations {
    header: Vec<u8>,
    separator: u8,
    /// Whether the first column holds no text of the user's, so that `Total` in it can only label a spreadsheet's sums.
    starts_with_key: bool,
}

impl Decorations {
    pub fn new(header: &[u8], separator: u8, names: &[String]) -> Self {
        let first = names[0].to_ascii_lowercase();
        let starts_with_key =
            first.ends_with("id") || ["kind", "domain", "index", "device"].contains(&&*first);
        Self { header: header.to_vec(), separator, starts_with_key }
    }

    #[inline]
    pub fn include(&self, line: &[u8]) -> bool {
        let is_blank = |&byte: &u8| {
            byte == self.separator || matches!(byte, b' ' | b'\t' | b'"' | b'`' | 0x1a)
        };
        let label = line.strip_prefix(b"\"").unwrap_or(line).first_chunk::<5>();
        line.iter().all(is_blank)
            || self.starts_with_key
                && label.is_some_and(|label| label.eq_ignore_ascii_case(b"total"))
            || line == self.header
    }
}

pub(super) const AMBIGUOUS: &str = "is ambiguous: the mark may separate thousands or decimals; save numbers without thousands separators";

/// The number with a decimal point and no grouping; `None` if the cell holds nothing.
pub(super) fn plain_notation(
    text: &str,
    separator: u8,
) -> Result<Option<Cow<'_, str>>, &'static str> {
    let text = text.trim();
    if ["", "none", "nan", "n/a", "na", "null", "-"]
        .iter()
        .any(|word| text.eq_ignore_ascii_case(word))
    {
        return Ok(None);
    }
    let groups_of_three = |digits: &str, mark: char| {
        let (head, tail) =
            digits.trim_start_matches(['-', '+']).split_once(mark).unwrap_or_default();
        (1..=3).contains(&head.len())
            && !head.starts_with('0')
            && tail.split(mark).all(|group| group.len() == 3)
    };
    for mark in [',', '.', ' ', '\u{a0}', '\u{202f}', '\''] {
        let decimal = text.rfind(['.', ',']).filter(|&at| !text[at..].starts_with(mark));
        if !groups_of_three(&text[..decimal.unwrap_or(text.len())], mark) {
            continue;
        }
        match (mark, separator) {
            _ if decimal.is_some() || text.matches(mark).count() > 1 => {}
            (',' | '.', b';') | (',', b'\t' | b'|') => return Err(AMBIGUOUS),
            ('.', _) => continue,
            _ => {}
        }
        return Ok(Some(text.replace(mark, "").replace(',', ".").into()));
    }
    Ok(Some(if text.contains(',') { text.replace(',', ".").into() } else { text.into() }))
}
