//! Which dispatches are counted.

use std::str::FromStr;

use gfxprof_model::{KernelName, nearest};
use regex::Regex;
use serde::{Deserialize, Serialize};

/// rocprofv3 holds every number of a range in memory.
const MAX_ITERATIONS: u64 = 10_000_000;

/// Launches of each kernel, counted from 1, with both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Iterations(u64, u64);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Filters {
    /// Parts of names, or regular expressions.
    pub kernels: Vec<String>,
    pub iterations: Vec<Iterations>,
}

impl FromStr for Iterations {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim_matches(['[', ']', ' ']);
        let (first, last) = text.split_once([':', '-']).unwrap_or((text, text));
        match (first.parse(), last.parse()) {
            (Ok(0), Ok(_)) => Err("launches count from 1".into()),
            (Ok(first), Ok(last)) if first <= last && last - first < MAX_ITERATIONS => {
                Ok(Self(first, last))
            }
            (Ok(first), Ok(last)) if first <= last => {
                Err(format!("a range may hold at most {MAX_ITERATIONS} launches"))
            }
            _ => Err("write 3, 3-5 or 3:5".into()),
        }
    }
}

impl std::fmt::Display for Iterations {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.0 == self.1 {
            write!(out, "{}", self.0)
        } else {
            write!(out, "{}-{}", self.0, self.1)
        }
    }
}

/// In the syntax that our regular expressions share with those of C++.
fn literal(text: &str) -> String {
    text.chars()
        .flat_map(|letter| {
            r"\^$.|?*+()[]{}".contains(letter).then_some('\\').into_iter().chain([letter])
        })
        .collect()
}

impl Filters {
    /// Each pattern matches as it is written, so that a pasted `f(int*)` works, and also as an expression if it is one.
    pub(super) fn kernel_regex(&self) -> Option<Regex> {
        if self.kernels.is_empty() {
            return None;
        }
        let readings = self.kernels.iter().flat_map(|pattern| {
            let text = literal(pattern);
            let expression =
                (text != *pattern && Regex::new(pattern).is_ok()).then(|| format!("(?:{pattern})"));
            [text].into_iter().chain(expression)
        });
        Regex::new(&readings.collect::<Vec<_>>().join("|")).ok()
    }

    pub(super) fn bounds(&self) -> Vec<(u64, u64)> {
        self.iterations.iter().map(|range| (range.0, range.1)).collect()
    }

    pub(super) fn ranges(&self) -> Vec<String> {
        self.iterations.iter().map(ToString::to_string).collect()
    }

    /// Its regular expressions and its demangler are not ours, so it is given only plain words. We filter its kernels again.
    pub(super) fn rocprofv3_flags(&self) -> Vec<String> {
        let is_word = |pattern: &String| {
            pattern.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        };
        let mut flags = Vec::new();
        if !self.kernels.is_empty() && self.kernels.iter().all(is_word) {
            flags.extend(["--kernel-include-regex".into(), self.kernels.join("|")]);
        }
        if !self.iterations.is_empty() {
            flags.extend([
                "--kernel-iteration-range".into(),
                format!("[{}]", self.ranges().join(",")),
            ]);
        }
        flags
    }

    /// Why a pass counted nothing, given each kernel that ran and its launches.
    pub(super) fn explain_nothing(&self, launches: &[(String, u64)]) -> String {
        let regex = self.kernel_regex();
        let matching = launches
            .iter()
            .filter(|(name, _)| regex.as_ref().is_none_or(|regex| regex.is_match(name)));
        match matching.map(|(_, count)| *count).max() {
            None if launches.is_empty() => "no kernel was recorded: the program launched none, or its ROCm has no rocprofiler-sdk; `gfxprof doctor -- COMMAND` says which".into(),
            None => format!("no kernel matches `{}`{}", self.kernels.join("` or `"), self.near_names(launches)),
            Some(most) if !self.iterations.is_empty() && self.iterations.iter().all(|range| range.0 > most) => {
                format!("no launch is in --kernel-iteration-range {}: no chosen kernel ran more than {most} times", self.ranges().join(" "))
            }
            Some(_) => "kernels ran, but nothing was counted for them; see the messages above, and `gfxprof doctor`".into(),
        }
    }

    fn near_names(&self, launches: &[(String, u64)]) -> String {
        let names = KernelName::for_all(launches.iter().map(|(name, _)| name.clone()).collect());
        let near: Vec<&str> = nearest(&self.kernels[0], &names)
            .into_iter()
            .map(|index| names[index].short.as_str())
            .collect();
        if near.is_empty() {
            String::new()
        } else {
            format!("; the nearest names are {}", near.join(", "))
        }
    }
}
