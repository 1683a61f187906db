//! Reads the definitions of counters, once, from where and in the format that the release does.
//!
//! It understands only block-style YAML, and XML with one tag on a line.
#![allow(unsafe_code)]

use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};
use std::{env, fs};

use gfxprof_stub_rocm::Release::*;
use gfxprof_stub_rocm::system::{fatal, own_file};

use crate::release::RELEASE;
use crate::status::{ERROR, SUCCESS, Status};

#[derive(Clone, Default)]
pub struct Definition {
    pub name: String,
    pub architectures: Vec<String>,
    pub block: String,
    pub event: String,
    /// Empty for a hardware event.
    pub expression: String,
}

static ALL: OnceLock<Vec<Definition>> = OnceLock::new();
/// A client's text, and whether it adds to the file.
static LOADED: Mutex<Option<(String, bool)>> = Mutex::new(None);

#[cfg_attr(not(any(release = "6.2", release = "6.3")), unsafe(no_mangle))]
#[cfg_attr(any(release = "6.2", release = "6.3"), expect(dead_code))]
unsafe extern "C" fn rocprofiler_load_counter_definition(
    yaml: *const u8,
    size: usize,
    flags: u32,
) -> Status {
    const APPEND: u32 = 2;
    if ALL.get().is_some() {
        return ERROR;
    }
    // SAFETY: the client passes that many bytes.
    let text = String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(yaml, size) });
    *LOADED.lock().unwrap() = Some((text.into(), flags == APPEND));
    SUCCESS
}

/// A counter's id is its place in this list.
pub fn all() -> &'static [Definition] {
    ALL.get_or_init(|| {
        if RELEASE == V6_2 {
            return ["basic_counters.xml", "derived_counters.xml"]
                .iter()
                .flat_map(|name| from_xml(&file(name)))
                .collect();
        }
        // The file must exist even when a client's text takes its place.
        let installed = file("counter_defs.yaml");
        match &*LOADED.lock().unwrap() {
            None => from_yaml(&installed),
            Some((text, false)) => from_yaml(text),
            Some((text, true)) => [from_yaml(&installed), from_yaml(text)].concat(),
        }
    })
}

pub fn of(arch: &str) -> impl Iterator<Item = (u64, &'static Definition)> {
    (0..).zip(all()).filter(move |(_, it)| it.architectures.iter().any(|own| own == arch))
}

fn file(name: &str) -> String {
    let installed = || own_file().parent().unwrap().with_file_name("share/rocprofiler-sdk");
    let path =
        env::var_os("ROCPROFILER_METRICS_PATH").map_or_else(installed, PathBuf::from).join(name);
    fs::read_to_string(&path).unwrap_or_else(|_| fatal(&format!("{} is missing", path.display())))
}

fn from_xml(text: &str) -> Vec<Definition> {
    let (mut all, mut section) = (Vec::new(), "");
    for tag in text.lines().filter_map(|line| line.trim().strip_prefix('<')?.split('>').next()) {
        let attribute = |key: &str| {
            let value = tag.split(' ').find_map(|word| word.strip_prefix(key)?.strip_prefix('='));
            value.unwrap_or_default().trim_matches('"').to_owned()
        };
        if tag.starts_with("metric ") {
            let [name, block, event, expression] =
                ["name", "block", "event", "expr"].map(attribute);
            all.push(Definition {
                name,
                architectures: vec![section.into()],
                block,
                event,
                expression,
            });
        } else {
            section = tag;
        }
    }
    all
}

/// Each scalar and each key, with the keys that lead to it. The start of an item of a list is the key `-`.
fn yaml_paths(text: &str) -> Vec<(Vec<&str>, &str)> {
    let (mut open, mut paths) = (Vec::<(usize, &str)>::new(), Vec::new());
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        let mut rest = line.trim_start();
        let mut enter = |depth: usize, key, value| {
            open.retain(|&(outer, _)| outer < depth);
            open.push((depth, key));
            paths.push((Vec::from_iter(open.iter().map(|&(_, key)| key)), value));
        };
        // A list may be indented no further than its key, so its dashes count as half a step.
        if let Some(item) = rest.strip_prefix("- ") {
            enter(2 * (line.len() - rest.len()) + 1, "-", item);
            rest = item;
        }
        if let Some((key, value)) = rest.split_once(':') {
            enter(2 * (line.len() - rest.len()), key, value.trim());
        }
    }
    paths
}

fn from_yaml(text: &str) -> Vec<Definition> {
    let (mut all, mut name, mut undescribed) = (Vec::<Definition>::new(), "", 0);
    for (path, value) in yaml_paths(text) {
        let field = match (RELEASE, &path[..]) {
            (V7_0, ["rocprofiler-sdk", "counters", "-", rest @ ..]) => {
                match rest {
                    [] => undescribed += 1,
                    ["description"] => undescribed -= 1,
                    ["name"] => name = value,
                    ["definitions", "-"] => {
                        all.push(Definition { name: name.into(), ..Definition::default() })
                    }
                    ["definitions", "-", "architectures", "-"] => {
                        all.last_mut().unwrap().architectures.push(value.into())
                    }
                    _ => {}
                }
                let ["definitions", "-", field] = rest else { continue };
                field
            }
            (V6_3 | V6_4, [name, "architectures", group]) => {
                let architectures = group.split('/').map(String::from).collect();
                all.push(Definition {
                    name: (*name).into(),
                    architectures,
                    ..Definition::default()
                });
                continue;
            }
            (V6_3 | V6_4, [_, "architectures", _, field]) => field,
            _ => continue,
        };
        let definition = all.last_mut().unwrap();
        match *field {
            "block" => definition.block = value.into(),
            "event" => definition.event = value.into(),
            "expression" => definition.expression = value.replace(' ', ""),
            _ => {}
        }
    }
    if undescribed != 0 {
        fatal("a counter has no description");
    }
    all
}
