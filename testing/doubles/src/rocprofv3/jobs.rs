//! Input files: each entry is one run of the program.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::flags::Options;
use crate::Release;

pub struct Job {
    options: Options,
    /// Under the output directory, such as `pmc_1`.
    pub folder: String,
}

impl Job {
    pub fn values(&self, name: &str) -> &[String] {
        self.options.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn value(&self, name: &str) -> Option<&str> {
        self.values(name).first().map(String::as_str)
    }

    pub fn is_on(&self, name: &str) -> bool {
        let truths = ["y", "yes", "t", "true", "on", "1"];
        self.value(name).is_some_and(|value| truths.contains(&&*value.to_lowercase()))
    }
}

pub fn of(release: Release, flags: Options) -> Result<Vec<Job>> {
    let Some(input) = flags.get("input").map(|values| Path::new(&values[0])) else {
        return Ok(vec![Job { options: flags, folder: String::new() }]);
    };
    let text = fs::read_to_string(input).with_context(|| input.display().to_string())?;
    let (entries, prefix) = match input.extension().and_then(|extension| extension.to_str()) {
        Some("txt") => (text.lines().filter_map(pmc_line).collect(), "pmc"),
        Some("yaml" | "yml") => structured(release, &serde_saphyr::from_str(&text)?)?,
        Some("json") => structured(release, &serde_json::from_str(&text)?)?,
        _ => bail!("{} is not a .txt, .json, .yaml or .yml file", input.display()),
    };
    let is_alone = entries.len() == 1;
    let job = |(mut options, number): (Options, u32)| {
        for (name, values) in &flags {
            let other = options.insert(name.clone(), values.clone());
            ensure!(other.is_none_or(|other| other == *values), "conflicting value for {name}");
        }
        ensure!(!options.contains_key("pmc_groups"), "the stand-in cannot multiplex counters");
        let has_folder = !is_alone || options.get("pmc").is_some_and(|pmc| !pmc.is_empty());
        let folder = if has_folder { format!("{prefix}_{number}") } else { String::new() };
        Ok(Job { options, folder })
    };
    entries.into_iter().zip(1..).map(job).collect()
}

fn pmc_line(line: &str) -> Option<Options> {
    let (_, counters) = line.split('#').next()?.split_once("pmc:")?;
    Some([("pmc".into(), counters.split_whitespace().map(str::to_owned).collect())].into())
}

/// 6.2 lists `metrics` and reads only their counters. Later releases list `jobs`, with any option.
fn structured(release: Release, file: &Value) -> Result<(Vec<Options>, &'static str)> {
    let is_old = release == Release::V6_2;
    let (key, prefix) = if is_old { ("metrics", "pmc") } else { ("jobs", "pass") };
    let entries = file[key].as_array().with_context(|| format!("the input lists no '{key}'"))?;
    let options = |entry: &Value| {
        let fields = entry.as_object().into_iter().flatten();
        let fields = fields.filter(|(name, value)| !value.is_null() && (!is_old || *name == "pmc"));
        fields.map(|(name, value)| (name.clone(), words(value))).collect()
    };
    Ok((entries.iter().map(options).collect(), prefix))
}

fn words(value: &Value) -> Vec<String> {
    match value {
        Value::Array(items) => items.iter().flat_map(words).collect(),
        Value::String(text) => vec![text.clone()],
        other => vec![other.to_string()],
    }
}
