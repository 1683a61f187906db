//! Every planned counter means to us what it means to each release of rocprofiler-sdk that defines it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io;

use flate2::read::GzDecoder;
use gfxprof_metrics::plan::Plan;
use gfxprof_metrics::{ARCHITECTURES, Catalogue, counter};
use regex::Regex;
use serde_json::Value;

use crate::corpus;

#[derive(Debug, PartialEq)]
enum Definition {
    Event(String, u32),
    Expression(String),
}

/// By architecture and name.
type Definitions = BTreeMap<(String, String), Definition>;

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

/// What a full profile asks for and the raw counters behind that, without channels and in both spellings.
fn planned(arch: &str) -> BTreeSet<String> {
    let catalogue = Catalogue::builtin(arch).unwrap();
    let plan = Plan::new(&catalogue, &Vec::from_iter(catalogue.rows()), &[]);
    let mut names = BTreeSet::new();
    for request in plan.passes.iter().flat_map(|pass| pass.requests(arch, 1)) {
        let raw = counter::base(&request).trim_end_matches("_ACCUM");
        for name in [counter::split_channel(&request).0, raw] {
            names.extend([counter::canonical(name).into_owned(), name.to_owned()]);
        }
    }
    names
}

fn ours(arch: &str, name: &str) -> Definition {
    if let Some(raw) = name.strip_suffix("_sum") {
        Definition::Expression(format!("reduce({raw},sum)"))
    } else if let Some(level) = name.strip_suffix("_ACCUM") {
        Definition::Expression(format!("accumulate({level},HIGH_RES)"))
    } else {
        let event = counter::event(arch, name);
        let event = event.unwrap_or_else(|| panic!("{name} has no event on {arch}"));
        Definition::Event(event.block.into(), event.number)
    }
}

#[test]
fn planned_counters_have_the_events_and_sums_of_every_release() {
    let releases = [
        ("6.2", from_xml("6.2")),
        ("6.3", from_yaml("6.3")),
        ("6.4", from_yaml("6.4")),
        ("7.0", from_yaml("7.0")),
    ];
    let mut compared = BTreeMap::new();
    for &arch in ARCHITECTURES.iter() {
        for name in planned(arch) {
            let (ours, key) = (ours(arch, &name), (arch.to_owned(), name));
            for (release, definitions) in &releases {
                if let Some(theirs) = definitions.get(&key) {
                    assert_eq!(*theirs, ours, "{key:?} in ROCm {release}");
                    *compared.entry((*release, arch)).or_insert(0) += 1;
                }
            }
        }
    }
    // A reader that lost most definitions would find no difference either.
    for (release, _) in releases {
        for &arch in ARCHITECTURES.iter() {
            let least = match (arch, release) {
                ("gfx950", "6.2" | "6.3" | "6.4") => 0,
                ("gfx908", _) => 20,
                _ => 250,
            };
            let count = compared.get(&(release, arch)).copied().unwrap_or(0);
            assert!(count >= least, "only {count} counters of {arch} in ROCm {release}");
        }
    }
}

#[test]
fn no_two_planned_counters_are_one_event() {
    for &arch in ARCHITECTURES.iter() {
        let mut names = BTreeMap::new();
        for name in planned(arch).iter().map(|name| counter::canonical(name).into_owned()) {
            if let Definition::Event(block, number) = ours(arch, &name) {
                assert_eq!(*names.entry((block, number)).or_insert(name.clone()), name, "{arch}");
            }
        }
    }
}
