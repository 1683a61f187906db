//! Counter definitions: the installed table, the one in `ROCPROFILER_METRICS_PATH` that replaces
//! it, and those that `--extra-counters` adds. Each release has its own schema.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use gfxprof_metrics::Fact;
use regex::Regex;
use serde_json::Value;

use super::recording::Recording;
use super::slots;
use crate::Release;

/// Where an installation keeps its table.
pub const FOLDER: &str = "share/rocprofiler-sdk";
const XML_FILES: [&str; 2] = ["basic_counters.xml", "derived_counters.xml"];
const YAML_FILE: &str = "counter_defs.yaml";

pub struct Counter {
    /// As asked for.
    pub name: String,
    /// What its definition makes it, by the recording's name: `X`, `X[3]` or `X_ACCUM`.
    pub source: String,
}

fn needs_definition(name: &str) -> bool {
    name.contains('[') || name.contains("_ACCUM")
}

/// The files of a synthetic installed table, which defines the recording's ordinary counters.
pub fn shipped(release: Release, recording: &Recording) -> Vec<(&'static str, String)> {
    let arch = recording.machine.arch();
    let sums = recording.counters().filter(|name| !needs_definition(name));
    let events = recording.counters().map(|name| slots::event(name).trim_end_matches("_ACCUM"));
    let names: BTreeSet<_> = sums.chain(events).collect();
    let entry = |(name, number): (&str, u32)| {
        let block = slots::block(name);
        match release {
            Release::V6_2 => {
                format!("  <metric name=\"{name}\" block={block} event={number}></metric>\n")
            }
            Release::V6_3 | Release::V6_4 => format!(
                "{name}:\n  architectures:\n    {arch}:\n      block: {block}\n      \
                 event: {number}\n  description: Synthetic\n"
            ),
            Release::V7_0 => format!(
                "  - name: {name}\n    description: Synthetic\n    properties: []\n    \
                 definitions:\n    - architectures:\n      - {arch}\n      block: {block}\n      \
                 event: {number}\n"
            ),
        }
    };
    let entries: String = names.into_iter().zip(1..).map(entry).collect();
    match release {
        Release::V6_2 => {
            let section = |entries| format!("<{arch}>\n{entries}</{arch}>\n");
            XML_FILES.into_iter().zip([section(&*entries), section("")]).collect()
        }
        Release::V6_3 | Release::V6_4 => vec![(YAML_FILE, entries)],
        Release::V7_0 => {
            let head = "rocprofiler-sdk:\n  counters-schema-version: 1\n  counters:\n";
            vec![(YAML_FILE, format!("{head}{entries}"))]
        }
    }
}

pub struct Definitions<'a> {
    release: Release,
    recording: &'a Recording,
    /// Expressions for the recording's architecture. A hardware event's is empty.
    expressions: BTreeMap<String, String>,
    /// Otherwise every ordinary counter counts as defined.
    is_replaced: bool,
}

impl<'a> Definitions<'a> {
    pub fn load(release: Release, extra: Option<&str>, recording: &'a Recording) -> Result<Self> {
        let folder = env::var_os("ROCPROFILER_METRICS_PATH").map(PathBuf::from);
        let is_replaced = folder.is_some();
        let mut this = Self { release, recording, expressions: BTreeMap::new(), is_replaced };
        let names = if release == Release::V6_2 { &XML_FILES[..] } else { &[YAML_FILE] };
        let table = folder.iter().flat_map(|folder| names.iter().map(|name| folder.join(name)));
        for file in table.chain(extra.map(PathBuf::from)) {
            this.add(&file).with_context(|| file.display().to_string())?;
        }
        Ok(this)
    }

    fn add(&mut self, file: &Path) -> Result<()> {
        let text = fs::read_to_string(file)?;
        match self.release {
            Release::V6_2 => self.add_xml(&text),
            Release::V6_3 | Release::V6_4 => self.add_map(&serde_saphyr::from_str(&text)?),
            Release::V7_0 => self.add_list(&serde_saphyr::from_str(&text)?),
        }
    }

    /// The SDK's dialect, where values need no quotes and a section can name a `base` section.
    fn add_xml(&mut self, text: &str) -> Result<()> {
        let tags = Regex::new(r#"<(\w+)((?:"[^"]*"|[^>"])*)>"#)?;
        let attributes = Regex::new(r#"(\w+)=("[^"]*"|\S+)"#)?;
        let mut sections: BTreeMap<String, Vec<(String, String)>> = BTreeMap::new();
        let mut section = String::new();
        for tag in tags.captures_iter(text) {
            let attribute = |name: &str| {
                let found = attributes.captures_iter(&tag[2]).find(|pair| pair[1] == *name);
                found.map(|pair| pair[2].trim_matches('"').to_owned()).unwrap_or_default()
            };
            let added = if &tag[1] == "metric" {
                vec![(attribute("name"), attribute("expr"))]
            } else {
                section = tag[1].into();
                sections.get(&attribute("base")).cloned().unwrap_or_default()
            };
            sections.entry(section.clone()).or_default().extend(added);
        }
        self.expressions.extend(sections.remove(self.recording.machine.arch()).unwrap_or_default());
        Ok(())
    }

    fn add_map(&mut self, file: &Value) -> Result<()> {
        for (name, counter) in file.as_object().context("not a map of counters")? {
            let definitions = counter["architectures"].as_object().into_iter().flatten();
            for (architectures, definition) in definitions {
                self.define(name, architectures.split('/'), definition);
            }
        }
        Ok(())
    }

    fn add_list(&mut self, file: &Value) -> Result<()> {
        fn items(list: &Value) -> impl Iterator<Item = &Value> {
            list.as_array().into_iter().flatten()
        }
        for counter in items(&file["rocprofiler-sdk"]["counters"]) {
            let name = counter["name"].as_str().context("a counter has no name")?;
            ensure!(counter["description"].is_string(), "{name} has no description");
            for definition in items(&counter["definitions"]) {
                let architectures = items(&definition["architectures"]).filter_map(Value::as_str);
                self.define(name, architectures, definition);
            }
        }
        Ok(())
    }

    fn define<'b>(&mut self, name: &str, mut archs: impl Iterator<Item = &'b str>, entry: &Value) {
        if archs.any(|arch| arch == self.recording.machine.arch()) {
            let expression = entry["expression"].as_str().unwrap_or_default();
            self.expressions.insert(name.into(), expression.replace(' ', ""));
        }
    }

    /// The counters that would be collected, in the order of their names.
    pub fn resolve(&self, names: &[String]) -> Result<Vec<Counter>> {
        let accumulate = Regex::new(r"^(?:reduce\()?accumulate\((\w+), ?HIGH_RES\)(?:,sum\))?$")?;
        let select = Regex::new(
            r"^select\((\w+),\[(?:DIMENSION_XCC=\[(\d+)\],)?DIMENSION_INSTANCE=\[(\d+)\]\]\)$",
        )?;
        let mut counters = Vec::new();
        for name in names.iter().collect::<BTreeSet<_>>() {
            let expression = self.expressions.get(name).map_or("", String::as_str);
            let (base, source) = if let Some(parts) = accumulate.captures(expression) {
                (parts[1].to_owned(), format!("{}_ACCUM", &parts[1]))
            } else if let Some(parts) = select.captures(expression) {
                let xcd = parts.get(2).map(|xcd| xcd.as_str().parse()).transpose()?;
                let channel = self.channel(xcd, parts[3].parse()?).context(name.clone())?;
                (parts[1].to_owned(), format!("{}[{channel}]", &parts[1]))
            } else if needs_definition(name) {
                bail!("no definition file gives {name} a usable expression for this GPU");
            } else {
                (name.clone(), name.clone())
            };
            let is_defined = !self.is_replaced || self.expressions.contains_key(&base);
            if !is_defined || !self.recording.has(&source) {
                eprintln!("Unable to find all counters. Missing: [{name}]");
            }
            if is_defined {
                counters.push(Counter { name: name.clone(), source });
            }
        }
        Ok(counters)
    }

    fn channel(&self, xcd: Option<u32>, instance: u32) -> Result<u32> {
        ensure!(self.release >= Release::V6_4, "select() is not evaluated before ROCm 6.4");
        let fact = |fact| self.recording.machine.number(fact).unwrap_or(1.0) as u32;
        let (banks, xcds) = (fact(Fact::L2ChannelsPerXcd), fact(Fact::Xcds));
        ensure!(xcd.is_some() || xcds == 1, "a channel of this GPU needs DIMENSION_XCC");
        let xcd = xcd.unwrap_or(0);
        ensure!(xcd < xcds && instance < banks, "this GPU has no such channel");
        Ok(xcd * banks + instance)
    }
}
