//! Every planned counter means to us what it means to each release of rocprofiler-sdk that defines it.

use std::collections::{BTreeMap, BTreeSet};

use gfxprof_metrics::plan::Plan;
use gfxprof_metrics::{ARCHITECTURES, Catalogue, counter};

use crate::sdk_counters::{self, Definition};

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
    let releases = ["6.2", "6.3", "6.4", "7.0"].map(|release| (release, sdk_counters::of(release)));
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
