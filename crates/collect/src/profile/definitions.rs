//! The definitions of the planned counters, in each format that rocprofiler-sdk has read.
//!
//! They take the place of the SDK's own, so no release lacks a counter, and none has thousands of others to parse.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use gfxprof_metrics::counter::{self, Event};
use gfxprof_metrics::hardware::Architecture;
use gfxprof_record::sdk::Generation;

enum Definition {
    Event(Event),
    Expression(String),
}

pub(super) struct Definitions<'a> {
    arch: &'a str,
    by_name: BTreeMap<String, Definition>,
}

impl<'a> Definitions<'a> {
    /// Of these counters, and of those that they are derived from.
    pub fn new(arch: &'a str, names: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        let mut definitions = Self { arch, by_name: BTreeMap::new() };
        for name in names {
            definitions
                .define(name)
                .with_context(|| format!("gfxprof does not know how to count {name} on {arch}"))?;
        }
        Ok(definitions)
    }

    fn define(&mut self, name: &str) -> Option<()> {
        let derived = if let (base, Some(channel)) = counter::split_channel(name) {
            let banks = Architecture::named(self.arch)?.l2_banks_per_xcd;
            let (xcc, instance) = (channel / banks, channel % banks);
            Some((
                base,
                format!("select({base},[DIMENSION_XCC=[{xcc}],DIMENSION_INSTANCE=[{instance}]])"),
            ))
        } else if let Some(level) = name.strip_suffix("_ACCUM") {
            Some((level, self.accumulation(level)))
        } else {
            name.strip_suffix("_sum").map(|base| (base, format!("reduce({base},sum)")))
        };
        let definition = match derived {
            Some((base, expression)) => {
                self.define(base).map(|()| Definition::Expression(expression))?
            }
            None => Definition::Event(counter::event(self.arch, name)?),
        };
        self.by_name.insert(name.into(), definition);
        Some(())
    }

    fn accumulation(&mut self, level: &str) -> String {
        let Some(event) = counter::raw_accumulator(self.arch) else {
            return format!("accumulate({level},HIGH_RES)");
        };
        // The SDK fills the slots in the order of the definitions, and this name sorts right after the level's.
        let accumulator = format!("{level}_ACCUM_PREV");
        let expression = format!("{level}*0+{accumulator}");
        self.by_name.insert(accumulator, Definition::Event(event));
        expression
    }

    /// Makes the folder that `ROCPROFILER_METRICS_PATH` can name.
    pub fn write(&self, folder: &Path, generation: Generation) -> std::io::Result<()> {
        let files = match generation {
            Generation::Rocm6_2 => vec![
                ("basic_counters.xml", self.xml(true)),
                ("derived_counters.xml", self.xml(false)),
            ],
            Generation::Rocm6_3 | Generation::Rocm6_4 => {
                vec![("counter_defs.yaml", self.yaml_by_name())]
            }
            // The file was renamed in the course of ROCm 7.
            Generation::Rocm7 => {
                ["counter_defs.yaml", "config.yaml"].map(|name| (name, self.yaml_list())).into()
            }
        };
        fs::create_dir(folder)?;
        files.into_iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))
    }

    fn xml(&self, is_basic: bool) -> String {
        let metric = |(name, definition): (&String, &Definition)| {
            let fields = match definition {
                Definition::Event(Event { block, number }) if is_basic => {
                    format!("block={block} event={number}")
                }
                Definition::Expression(expression) if !is_basic => format!("expr={expression}"),
                _ => return None,
            };
            Some(format!("  <metric name=\"{name}\" {fields} descr=\"{name}\"></metric>\n"))
        };
        format!(
            "<{0}>\n{1}</{0}>\n",
            self.arch,
            String::from_iter(self.by_name.iter().filter_map(metric))
        )
    }

    fn yaml_by_name(&self) -> String {
        let entry = |(name, definition): (&String, &Definition)| {
            format!(
                "{name}:\n  description: ''\n  architectures:\n    {}:\n{}",
                self.arch,
                definition.yaml()
            )
        };
        self.by_name.iter().map(entry).collect()
    }

    fn yaml_list(&self) -> String {
        let entry = |(name, definition): (&String, &Definition)| {
            format!(
                "  - name: {name}\n    description: ''\n    definitions:\n    - architectures:\n      - {}\n{}",
                self.arch,
                definition.yaml()
            )
        };
        let head = "rocprofiler-sdk:\n  counters-schema-version: 1\n  fw-restriction-schema-version: 1\n  counters:\n";
        head.to_owned() + &String::from_iter(self.by_name.iter().map(entry))
    }
}

impl Definition {
    fn yaml(&self) -> String {
        match self {
            Self::Event(Event { block, number }) => {
                format!("      block: {block}\n      event: {number}\n")
            }
            Self::Expression(expression) => format!("      expression: {expression}\n"),
        }
    }
}
