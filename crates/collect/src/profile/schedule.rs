//! Which passes are left to run, and the names that their counters are asked for by.

use std::collections::BTreeSet;

use gfxprof_metrics::plan::{Counters, Pass, Plan};
use gfxprof_metrics::{Catalogue, Row, counter};
use gfxprof_record::counting::BY_CHANNEL;

const NAMES_SHOWN: usize = 6;

fn counters_of(pass: &Pass) -> Counters {
    pass.counters.keys().cloned().collect()
}

pub(super) fn abridged(names: impl ExactSizeIterator<Item = impl AsRef<str>>) -> String {
    let more = names.len().saturating_sub(NAMES_SHOWN);
    let shown = Vec::from_iter(names.take(NAMES_SHOWN).map(|name| name.as_ref().to_owned()));
    shown.join(", ") + &if more > 0 { format!(" and {more} more") } else { String::new() }
}

/// The agent finds out how many L2 channels there are. rocprofv3 must be given each one's name.
pub(super) fn requests(counters: &Counters, arch: &str, channels: Option<u32>) -> Vec<String> {
    let expand = |name: String| match name.strip_suffix(BY_CHANNEL).zip(channels) {
        Some((base, channels)) => {
            (0..channels).map(|channel| format!("{base}[{channel}]")).collect()
        }
        None => vec![name],
    };
    counters.iter().map(|name| counter::spelled_for(arch, name)).flat_map(expand).collect()
}

/// What is left of the whole plan or, if that is more, a plan around the finished passes.
pub(super) fn pending(
    catalogue: &Catalogue,
    rows: &[Row],
    finished: &BTreeSet<Counters>,
) -> Vec<Counters> {
    let mut rest = Vec::from_iter(Plan::new(catalogue, rows, &[]).passes.iter().map(counters_of));
    if finished.is_empty() {
        return rest;
    }
    rest.retain(|pass| !finished.contains(pass));
    let around = Plan::new(catalogue, rows, &Vec::from_iter(finished.iter().cloned()));
    if around.pending().len() < rest.len() {
        around.pending().iter().map(counters_of).collect()
    } else {
        rest
    }
}
