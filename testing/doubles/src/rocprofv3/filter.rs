//! Which dispatches keep their counters. The kernel trace lists all of them regardless.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use anyhow::{Context, Result, ensure};
use gfxprof_stub_rocm::rows::Row;
use regex::Regex;

use super::flags::Options;

pub struct Filter {
    include: Option<Regex>,
    iterations: Vec<RangeInclusive<usize>>,
}

/// To C++, `\A` and `\z` are letters, and inline flags and braced escapes are errors.
fn as_in_cpp(pattern: &str) -> Result<Regex> {
    let is_invalid = Regex::new(r"\(\?[^:=!]|\\x\{")?.is_match(pattern);
    ensure!(!is_invalid, "std::regex cannot read {pattern}");
    Ok(Regex::new(&pattern.replace(r"\A", "A").replace(r"\z", "z"))?)
}

impl Filter {
    pub fn of(options: &Options) -> Result<Self> {
        let range = |text: &str| {
            let (first, last) = text.split_once('-').unwrap_or((text, text));
            let ends = first.parse().ok().zip(last.parse().ok());
            ends.map(|(first, last)| first..=last).with_context(|| format!("bad range '{text}'"))
        };
        let lists = options.values("kernel_iteration_range").iter();
        let ranges = lists.flat_map(|list| list.split(['[', ']', ',', ' ']));
        Ok(Self {
            include: options.value("kernel_include_regex").map(as_in_cpp).transpose()?,
            iterations: ranges.filter(|text| !text.is_empty()).map(range).collect::<Result<_>>()?,
        })
    }

    pub fn apply(&self, rows: &mut [Row]) {
        let mut launches = BTreeMap::new();
        for row in rows.iter_mut().filter(|row| row.kind == "KERNEL_DISPATCH") {
            let iteration = launches.entry(row.whole("kernel")).or_insert(0);
            *iteration += 1;
            let is_kept =
                self.include.as_ref().is_none_or(|regex| regex.is_match(row.text("Kernel_Name")))
                    && (self.iterations.is_empty()
                        || self.iterations.iter().any(|range| range.contains(iteration)));
            row.fields.retain(|key, _| is_kept || !key.starts_with("counter "));
        }
    }
}
