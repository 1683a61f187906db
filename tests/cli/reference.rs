//! Generates the metric reference from the catalogue.

use std::collections::BTreeMap;
use std::{env, fs};

use gfxprof_metrics::{ARCHITECTURES, Catalogue, Metric};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/metrics.md");
const RENEW: &str = "GFXPROF_RENEW=1 cargo test --test cli reference";

const PREFACE: &str = "\
# Metric reference

Every built-in metric, by table. `-b` takes an id, a table's number or a block's alias. `gfxprof explain ID` adds the formula
and the counters. A metric exists on every [supported architecture](machines.md) unless its row names some, and a meaning
that several metrics share is given once.
";

/// A metric, and the architectures that have it.
type Entry<'a> = (&'a Metric, Vec<&'a str>);

fn reference() -> String {
    let catalogues: Vec<_> =
        ARCHITECTURES.iter().map(|arch| Catalogue::builtin(arch).unwrap()).collect();
    let mut blocks = BTreeMap::new();
    for catalogue in catalogues.iter().rev() {
        for block in &catalogue.blocks {
            let (_, tables) = blocks.entry(block.number).or_insert((block, BTreeMap::new()));
            for table in &block.tables {
                let (_, entries): &mut (_, Vec<Entry>) =
                    tables.entry(table.number).or_insert((&table.title, Vec::new()));
                for metric in &table.metrics {
                    match entries.iter_mut().find(|(known, _)| known.id == metric.id) {
                        Some((_, archs)) => archs.insert(0, &catalogue.arch),
                        None => entries.push((metric, vec![&catalogue.arch])),
                    }
                }
            }
        }
    }

    let mut page = format!("{PREFACE}\n<!-- Generated from the catalogue by: {RENEW} -->\n");
    let mut first_with = BTreeMap::new();
    for (number, (block, tables)) in blocks {
        page += &format!("\n## {number} {} (`{}`)\n\n", block.title, block.alias);
        page += "| Id | Name | Unit | Meaning |\n|---|---|---|---|\n";
        for (table, (title, entries)) in tables {
            page += &format!("| **{number}.{table}** | **{title}** | | |\n");
            for (Metric { id, name, unit, about, .. }, archs) in entries {
                let first = *first_with.entry(about).or_insert(id);
                let mut meaning =
                    if first == id { about.clone() } else { format!("See `{first}`.") };
                if archs.len() < ARCHITECTURES.len() {
                    meaning += &format!(" *{}*", archs.join(", "));
                }
                page += &format!("| `{id}` | {name} | {unit} | {meaning} |\n");
            }
        }
    }
    page
}

#[test]
fn the_metric_reference_is_current() {
    let expected = reference();
    if env::var_os("GFXPROF_RENEW").is_some() {
        fs::write(PAGE, &expected).unwrap();
    }
    assert!(fs::read_to_string(PAGE).unwrap() == expected, "{PAGE} is stale; run: {RENEW}");
}
