//! Which dispatches get counters. The kernel trace lists all of them regardless.

use std::ops::RangeInclusive;

use anyhow::{Context, Result};
use regex::Regex;

use super::jobs::Job;
use super::recording::Dispatch;

pub struct Filter<'a> {
    names: &'a [String],
    include: Option<Regex>,
    exclude: Option<Regex>,
    iterations: Vec<RangeInclusive<usize>>,
}

impl<'a> Filter<'a> {
    pub fn of(job: &'a Job) -> Result<Self> {
        let regex = |name| job.value(name).filter(|text| !text.is_empty()).map(Regex::new);
        let range = |text: &str| {
            let (first, last) = text.split_once('-').unwrap_or((text, text));
            let ends = first.parse().ok().zip(last.parse().ok());
            ends.map(|(first, last)| first..=last).with_context(|| format!("bad range '{text}'"))
        };
        let lists = job.values("kernel_iteration_range").iter();
        let ranges = lists.flat_map(|list| list.split(['[', ']', ',', ' ']));
        Ok(Self {
            names: job.values("kernel_names"),
            include: regex("kernel_include_regex").transpose()?,
            exclude: regex("kernel_exclude_regex").transpose()?,
            iterations: ranges.filter(|text| !text.is_empty()).map(range).collect::<Result<_>>()?,
        })
    }

    pub fn keeps(&self, dispatch: &Dispatch, shown_name: &str) -> bool {
        let is_in_range = |range: &RangeInclusive<_>| range.contains(&dispatch.iteration);
        (self.names.is_empty() || self.names.iter().any(|name| name == dispatch.short_name()))
            && self.include.as_ref().is_none_or(|regex| regex.is_match(shown_name))
            && !self.exclude.as_ref().is_some_and(|regex| regex.is_match(shown_name))
            && (self.iterations.is_empty() || self.iterations.iter().any(is_in_range))
    }
}
