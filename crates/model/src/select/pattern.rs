//! What `-k` takes: ranks, names and patterns.

use std::fmt;
use std::str::FromStr;

use regex::Regex;

use super::glob;
use crate::{IdSet, KernelName, SelectError, symbol_stem};

const SUGGESTIONS: usize = 5;

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub enum KernelPattern {
    /// By total time, from 0.
    Ranks(IdSet),
    /// An exact name if there is one, else a part of a name or a glob, else a regular expression.
    Name(String),
}

impl FromStr for KernelPattern {
    type Err = SelectError;

    fn from_str(text: &str) -> Result<Self, SelectError> {
        let numeric =
            text.chars().all(|letter| letter.is_ascii_digit() || "<>=-:, ".contains(letter));
        if numeric { text.parse().map(Self::Ranks) } else { Ok(Self::Name(text.to_owned())) }
    }
}

impl fmt::Display for KernelPattern {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ranks(ranks) => ranks.fmt(out),
            Self::Name(name) => out.write_str(name),
        }
    }
}

impl KernelPattern {
    /// The ranks that match: at least one.
    pub(crate) fn ranks(&self, ranked: &[KernelName]) -> Result<Vec<usize>, SelectError> {
        match self {
            Self::Ranks(ranks) => by_rank(ranks, ranked.len()),
            Self::Name(text) => by_name(text, ranked).ok_or_else(|| no_match(text, ranked)),
        }
    }
}

fn by_rank(wanted: &IdSet, kernels: usize) -> Result<Vec<usize>, SelectError> {
    wanted.require_some("kernel rank", &IdSet::from_ids(0..kernels as u64))?;
    Ok((0..kernels).filter(|&rank| wanted.contains(rank as u64)).collect())
}

/// The indexes of the kernels that `text` names, if there are any.
pub(crate) fn by_name(text: &str, kernels: &[KernelName]) -> Option<Vec<usize>> {
    let matching = |test: &dyn Fn(&str) -> bool| {
        let found =
            Vec::from_iter((0..kernels.len()).filter(|&at| kernels[at].spellings().any(test)));
        (!found.is_empty()).then_some(found)
    };
    let stem = Some(symbol_stem(text)).filter(|stem| !stem.is_empty()).unwrap_or(text);
    let is_glob = glob::is_glob(text);
    // A `*` may be a pointer's or a glob's. Both readings count, so that neither hides the other.
    let is_part = |name: &str| name.contains(stem) || is_glob && glob::matches(stem, name);
    matching(&|name| name == stem).or_else(|| matching(&is_part)).or_else(|| {
        let regex = Regex::new(text).ok()?;
        matching(&|name| regex.is_match(name))
    })
}

/// The indexes of the few names that are most like `text`, best first.
pub fn nearest(text: &str, names: &[KernelName]) -> Vec<usize> {
    let wanted = text.to_lowercase();
    let likeness = |name: &KernelName| strsim::jaro_winkler(&wanted, &name.short.to_lowercase());
    let mut nearest: Vec<(f64, usize)> = names.iter().map(likeness).zip(0..).collect();
    nearest.sort_by(|a, b| b.0.total_cmp(&a.0));
    nearest.into_iter().take(SUGGESTIONS).map(|(_, index)| index).collect()
}

fn no_match(text: &str, ranked: &[KernelName]) -> SelectError {
    let described =
        |rank: usize| format!("{} (rank {rank})", ranked[rank].short.replace('\n', "\\n"));
    let names: Vec<String> = nearest(text, ranked).into_iter().map(described).collect();
    let which = if ranked.len() > SUGGESTIONS { "nearest names" } else { "kernels" };
    SelectError::new(format!("no kernel matches `{text}`; the {which} are {}", names.join(", ")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ranks(pattern: &str) -> Result<Vec<usize>, String> {
        let names = ["void copy(int*) [clone .kd]", "copy_back(int*)", "_Z4gemmPf.kd", "fill$1"];
        let ranked = KernelName::for_all(names.map(String::from).into());
        pattern
            .parse::<KernelPattern>()
            .and_then(|pattern| pattern.ranks(&ranked))
            .map_err(|error| error.to_string())
    }

    #[test]
    fn an_exact_name_wins_over_a_part() {
        assert_eq!(ranks("copy"), Ok(vec![0]));
        assert_eq!(ranks("cop"), Ok(vec![0, 1]));
        assert_eq!(ranks("_Z4gemmPf"), Ok(vec![2]));
        assert_eq!(ranks("fill$"), Ok(vec![3]));
    }

    #[test]
    fn ranks_globs_and_regular_expressions_match() {
        assert_eq!(ranks("1-2"), Ok(vec![1, 2]));
        assert_eq!(ranks("*_back"), Ok(vec![1]));
        assert_eq!(ranks("gemm|fill"), Ok(vec![2, 3]));
    }

    #[test]
    fn a_glob_means_the_same_when_names_hold_its_stars() {
        assert_eq!(ranks("*"), Ok(vec![0, 1, 2, 3]));
        assert_eq!(ranks("*)"), Ok(vec![0, 1, 2]));
        assert_eq!(ranks("copy(int*)"), Ok(vec![0]));
        assert_eq!(ranks("gemm(float*)"), Ok(vec![2]));
        assert_eq!(ranks("int*"), Ok(vec![0, 1]));
    }

    #[test]
    fn errors_name_what_exists() {
        assert_eq!(
            ranks("4").unwrap_err(),
            "there is no kernel rank 4; the input has kernel rank 0-3"
        );
        assert!(ranks("gemn").unwrap_err().contains("are gemm (rank 2), "));
    }
}
