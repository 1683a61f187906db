//! Sets of ids as users type them.

use std::fmt;
use std::str::FromStr;

use crate::SelectError;

/// More ranges than this are abbreviated in print.
const PRINTED_RANGES: usize = 8;

/// A union of ids and ranges: `7`, `3-9`, `3:9`, `> 2`, `>=21`, `<5`, `<=5`.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct IdSet {
    /// Inclusive, sorted, and neither overlapping nor adjacent.
    ranges: Vec<(u64, u64)>,
    /// The ids that were named one by one, and so must exist.
    singles: Vec<u64>,
}

impl IdSet {
    /// The union of several arguments.
    pub fn parse_all(arguments: &[String]) -> Result<Self, SelectError> {
        arguments.join(" ").parse()
    }

    pub fn from_ids(ids: impl IntoIterator<Item = u64>) -> Self {
        let mut set = Self::default();
        set.extend(ids);
        set
    }

    pub fn from_range(ids: std::ops::RangeInclusive<u64>) -> Self {
        let ranges = if ids.is_empty() { Vec::new() } else { vec![ids.into_inner()] };
        Self { ranges, singles: Vec::new() }
    }

    /// Takes little memory and time when the ids come mostly in order.
    pub fn extend(&mut self, ids: impl IntoIterator<Item = u64>) {
        let mut ordered = true;
        for id in ids {
            match self.ranges.last_mut() {
                Some((first, last)) if (*first..=last.saturating_add(1)).contains(&id) => {
                    *last = id.max(*last)
                }
                last => {
                    ordered &= last.is_none_or(|(first, _)| *first < id);
                    self.ranges.push((id, id));
                }
            }
        }
        if !ordered {
            self.ranges = merge(std::mem::take(&mut self.ranges));
        }
    }

    pub fn unite(&mut self, other: &Self) {
        self.ranges = merge([&self.ranges[..], &other.ranges].concat());
        self.singles.extend(&other.singles);
    }

    /// The id, if there is exactly one.
    pub fn only(&self) -> Option<u64> {
        match self.ranges[..] {
            [(first, last)] if first == last => Some(first),
            _ => None,
        }
    }

    pub fn contains(&self, id: u64) -> bool {
        let next = self.ranges.partition_point(|&(_, last)| last < id);
        self.ranges.get(next).is_some_and(|&(first, _)| first <= id)
    }

    /// Refuses an id that was named alone and does not exist, or ranges that hold nothing. A range may reach past what exists.
    pub fn require_some(&self, noun: &str, existing: &IdSet) -> Result<(), SelectError> {
        let unknown =
            Self::from_ids(self.singles.iter().copied().filter(|&id| !existing.contains(id)));
        let overlaps = |&(first, last): &(u64, u64)| {
            existing.ranges.iter().any(|range| range.0 <= last && first <= range.1)
        };
        let missing = match unknown.ranges.is_empty() {
            true if self.ranges.iter().any(overlaps) => return Ok(()),
            true => self,
            false => &unknown,
        };
        let known = if existing.ranges.is_empty() {
            "none".to_owned()
        } else {
            format!("{noun} {existing}")
        };
        Err(SelectError::new(format!("there is no {noun} {missing}; the input has {known}")))
    }
}

fn merge(mut ranges: Vec<(u64, u64)>) -> Vec<(u64, u64)> {
    ranges.sort();
    ranges.dedup_by(|next, kept| {
        let touches = next.0 <= kept.1.saturating_add(1);
        if touches {
            kept.1 = kept.1.max(next.1);
        }
        touches
    });
    ranges
}

/// Splits at commas and spaces, except the spaces around an operator, as in `> 2` or `3 - 9`.
fn terms(text: &str) -> Vec<String> {
    let mut terms: Vec<String> = Vec::new();
    for part in text.split(',') {
        let start = terms.len();
        for word in part.split_whitespace() {
            match terms[start..].last_mut() {
                Some(term)
                    if term.ends_with(['<', '>', '=', '-', ':']) || matches!(word, "-" | ":") =>
                {
                    term.push_str(word);
                }
                _ => terms.push(word.to_owned()),
            }
        }
    }
    terms
}

fn parse_range(term: &str) -> Result<(u64, u64), SelectError> {
    let id = |digits: &str| {
        digits.parse::<u64>().map_err(|_| {
            SelectError::new(format!(
                "`{term}` is not an id or a range; write 7, 3-9, 3:9, \">=21\" or \"<5\""
            ))
        })
    };
    let (first, last) = if let Some(bound) = term.strip_prefix(">=") {
        (Some(id(bound)?), Some(u64::MAX))
    } else if let Some(bound) = term.strip_prefix('>') {
        (id(bound)?.checked_add(1), Some(u64::MAX))
    } else if let Some(bound) = term.strip_prefix("<=") {
        (Some(0), Some(id(bound)?))
    } else if let Some(bound) = term.strip_prefix('<') {
        (Some(0), id(bound)?.checked_sub(1))
    } else {
        let (first, last) = term.split_once(['-', ':']).unwrap_or((term, term));
        (Some(id(first)?), Some(id(last)?))
    };
    first
        .zip(last)
        .filter(|(first, last)| first <= last)
        .ok_or_else(|| SelectError::new(format!("the range `{term}` is empty")))
}

impl FromStr for IdSet {
    type Err = SelectError;

    fn from_str(text: &str) -> Result<Self, SelectError> {
        let terms = terms(text);
        if terms.is_empty() {
            return Err(SelectError::new("expected an id or a range, such as 7 or 3-9"));
        }
        Ok(Self {
            ranges: merge(terms.iter().map(|term| parse_range(term)).collect::<Result<_, _>>()?),
            singles: terms.iter().filter_map(|term| term.parse().ok()).collect(),
        })
    }
}

/// `{:#}` abbreviates nothing, so that it can be parsed again.
impl fmt::Display for IdSet {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let print = |ranges: &[(u64, u64)]| {
            let words = ranges.iter().map(|&range| match range {
                (first, last) if first == last => first.to_string(),
                (first, u64::MAX) => format!(">={first}"),
                (first, last) => format!("{first}-{last}"),
            });
            words.collect::<Vec<_>>().join(", ")
        };
        match self.ranges.len() {
            0 => out.write_str("none"),
            1..=PRINTED_RANGES => out.write_str(&print(&self.ranges)),
            _ if out.alternate() => out.write_str(&print(&self.ranges)),
            count => {
                let (head, tail) = (&self.ranges[..PRINTED_RANGES - 2], &self.ranges[count - 1..]);
                write!(out, "{}, ..., {}", print(head), print(tail))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set(text: &str) -> IdSet {
        text.parse().unwrap()
    }

    #[test]
    fn every_form_keeps_the_ids_that_it_names() {
        let kept = |text| (0..10).filter(|&id| set(text).contains(id)).collect::<Vec<u64>>();
        assert_eq!(kept("7"), [7]);
        assert_eq!(kept("3-5"), [3, 4, 5]);
        assert_eq!(kept("3:5"), [3, 4, 5]);
        assert_eq!(kept("3 - 5"), [3, 4, 5]);
        assert_eq!(kept("> 7"), [8, 9]);
        assert_eq!(kept(">=8"), [8, 9]);
        assert_eq!(kept("<2"), [0, 1]);
        assert_eq!(kept("<= 1, 4 6-7 > 8"), [0, 1, 4, 6, 7, 9]);
    }

    #[test]
    fn malformed_and_empty_ranges_are_refused() {
        for text in ["", "x", "9-3", "<0", "-1", "3-", "1.5", ">18446744073709551615"] {
            assert!(text.parse::<IdSet>().is_err(), "{text}");
        }
    }

    #[test]
    fn sets_print_compactly() {
        assert_eq!(IdSet::from_ids([7, 2, 1, 2]).to_string(), "1-2, 7");
        assert_eq!(IdSet::from_ids((0..100).step_by(3)).to_string(), "0, 3, 6, 9, 12, 15, ..., 99");
        assert_eq!(set("> 20").to_string(), ">=21");
    }

    #[test]
    fn only_single_ids_must_exist() {
        let existing = IdSet::from_ids([1, 2, 7]);
        assert!(set("7 1-100").require_some("id", &existing).is_ok());
        let error = |text| set(text).require_some("id", &existing).unwrap_err().to_string();
        assert_eq!(error("0 1"), "there is no id 0; the input has id 1-2, 7");
        assert!(error("3-6").starts_with("there is no id 3-6"));
    }
}
