//! The definitions of counters that each release of rocprofiler-sdk ships.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;

use flate2::read::GzDecoder;
use gfxprof_metrics::ARCHITECTURES;
use regex::Regex;
use serde_json::Value;

use crate::corpus;

#[derive(Debug, PartialEq)]
pub enum Definition {
    Event(String, u32),
    Expression(String),
}

/// By architecture and name.
pub type Definitions = BTreeMap<(String, String), Definition>;

fn read(release: &str, file: &str) -> String {
    let path = corpus().join(format!("sdk-counters/{release}/{file}.gz"));
    io::read_to_string(GzDecoder::new(File::open(path).unwrap())).unwrap()
}

fn from_yaml(release: &str) -> Definitions {
    let file: Value = serde_saphyr::from_str(&read(release, "counter_defs.yaml")).unwrap();
    let mut all = Definitions::new();
    let mut add = |arch: &str, name: &str, fields: &Value| {
        let definition = match fields["expression"].as_str() {
            Some(expression) => Definition::Expression(expression.replace(' ', "")),
            None => Definition::Event(
                fields["block"].as_str().unwrap().into(),
                fields["event"].as_u64().unwrap() as u32,
            ),
        };
        all.insert((arch.into(), name.into()), definition);
    };
    if let Some(counters) = file["rocprofiler-sdk"]["counters"].as_array() {
        for counter in counters {
            for fields in counter["definitions"].as_array().unwrap() {
                for arch in fields["architectures"].as_array().unwrap() {
                    add(arch.as_str().unwrap(), counter["name"].as_str().unwrap(), fields);
                }
            }
        }
    } else {
        for (name, counter) in file.as_object().unwrap() {
            for (group, fields) in counter["architectures"].as_object().into_iter().flatten() {
                group.split('/').for_each(|arch| add(arch, name, fields));
            }
        }
    }
    all
}

/// The files are not well-formed XML. As in the SDK, an architecture's own definition hides its base's.
fn from_xml(release: &str) -> Definitions {
    let [name, event, expression] =
        [r#"\bname="?(\w+)"#, r"\bblock=(\w+)\s+event=(\d+)", r#"\bexpr="?([^\s"]+)"#]
            .map(|pattern| Regex::new(pattern).unwrap());
    let mut all = Definitions::new();
    for text in ["basic_counters.xml", "derived_counters.xml"].map(|file| read(release, file)) {
        let element = |tag: &str| {
            let pattern = format!(r#"(?s)<{tag}(?: base="(\w+)")?>(.*?)</{tag}>"#);
            Regex::new(&pattern).unwrap().captures(&text)
        };
        for &arch in ARCHITECTURES.iter() {
            for own in std::iter::successors(element(arch), |own| element(own.get(1)?.as_str())) {
                for metric in own[2].split("<metric").skip(1) {
                    let definition = match event.captures(metric) {
                        Some(event) => {
                            Definition::Event(event[1].into(), event[2].parse().unwrap())
                        }
                        None => {
                            Definition::Expression(expression.captures(metric).unwrap()[1].into())
                        }
                    };
                    let name = name.captures(metric).unwrap()[1].to_owned();
                    all.entry((arch.into(), name)).or_insert(definition);
                }
            }
        }
    }
    all
}

pub fn of(release: &str) -> Definitions {
    if release == "6.2" { from_xml(release) } else { from_yaml(release) }
}
