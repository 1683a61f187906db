//! Joins the executions that replay one program, each with other counters. Such passes are one run, and never ranks.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use gfxprof_base::natural_key;
use indexmap::IndexMap;

use super::age::sort_by_age;
use super::executions::{self, Execution};
use super::names;
use super::source::{Source, look_at_all};

/// The executions of one run, in the order of their passes. A run without counters has one.
pub type Passes = Vec<Execution>;

pub fn find(sources: Vec<Arc<Source>>) -> Vec<Passes> {
    let (mut outside, mut roots) =
        (Vec::new(), IndexMap::<PathBuf, IndexMap<Vec<u8>, Vec<_>>>::new());
    for source in sources {
        match source.pass_folder() {
            Some(folder) => {
                let passes = roots.entry(root(folder, source.rank)).or_default();
                let name = natural_key(folder.file_name().unwrap_or_default().as_ref());
                passes.entry(name).or_default().push(source.clone());
            }
            None => outside.push(source),
        }
    }
    let mut runs = made_by_hand(executions::find(outside));
    for mut passes in roots.into_values() {
        passes.sort_keys();
        runs.extend(in_folders(passes.into_values().map(executions::find).collect()));
    }
    runs
}

/// The folder that holds a pass folder. Each rank may have its own.
fn root(pass_folder: &Path, rank: Option<u32>) -> PathBuf {
    let parts = pass_folder.parent().into_iter().flatten();
    parts
        .map(|part| {
            rank.map_or_else(
                || part.to_string_lossy().into(),
                |rank| names::without_rank(part, rank),
            )
        })
        .collect()
}

fn first(execution: &Execution) -> &Source {
    &execution[0][0]
}

/// `folders` has the executions in each `pmc_N` folder. There are several if the profiler was run again, or if the program
/// starts one process after another. The order in which they ran tells which: the passes then go 1, 2, 1, 2 or 1, 1, 2, 2.
fn in_folders(folders: Vec<Vec<Execution>>) -> Vec<Passes> {
    if folders.iter().all(|executions| executions.len() == 1) {
        return vec![folders.into_iter().flatten().collect()];
    }
    if folders.len() == 1 {
        return made_by_hand(folders.into_iter().flatten().collect());
    }
    let numbered = |(pass, executions): (usize, Vec<Execution>)| {
        executions.into_iter().map(move |execution| (pass, execution))
    };
    let mut all: Vec<(usize, Execution)> =
        folders.into_iter().enumerate().flat_map(numbered).collect();
    sort_by_age(&mut all, |(_, execution)| first(execution));
    let mut runs = Vec::<IndexMap<usize, Execution>>::new();
    for (pass, execution) in all {
        match runs.last_mut() {
            Some(run) if !run.contains_key(&pass) => _ = run.insert(pass, execution),
            Some(run) if run.last().is_some_and(|(latest, _)| *latest == pass) => {
                run[&pass][0].extend(execution.into_iter().flatten());
            }
            _ => runs.push(IndexMap::from([(pass, execution)])),
        }
    }
    let in_order = |mut run: IndexMap<usize, Execution>| {
        run.sort_keys();
        run.into_values().collect()
    };
    runs.into_iter().map(in_order).collect()
}

/// Without folders to say so, executions are passes if they ran the same kernels and counted different things.
fn made_by_hand(executions: Vec<Execution>) -> Vec<Passes> {
    if executions.len() < 2 {
        return executions.into_iter().map(|execution| vec![execution]).collect();
    }
    let is_candidate = |source: &Source| !source.is_workload && source.has_counters();
    look_at_all(executions.iter().map(|execution| &execution[0][0]), |source| {
        _ = is_candidate(source)
    });
    let (mut counted, others): (Vec<_>, Vec<_>) =
        executions.into_iter().partition(|execution| is_candidate(first(execution)));
    sort_by_age(&mut counted, first);
    let mut runs = Vec::<Passes>::new();
    for execution in counted {
        let own = first(&execution);
        let lacks_it = |run: &&mut Passes| run.iter().all(|pass| is_other_pass(first(pass), own));
        match runs
            .iter_mut()
            .filter(lacks_it)
            .max_by_key(|run| likeness(&first(&run[0]).stem, &own.stem))
        {
            Some(run) => run.push(execution),
            None => runs.push(vec![execution]),
        }
    }
    for run in &mut runs {
        run.sort_by_cached_key(|pass| natural_key(&first(pass).path));
    }
    runs.extend(others.into_iter().map(|execution| vec![execution]));
    runs
}

fn is_other_pass(known: &Source, own: &Source) -> bool {
    let run_folders = |source: &Source| {
        let folders = source.place.parent().into_iter().flatten();
        Vec::from_iter(folders.filter(|folder| names::names_a_run(folder)).map(ToOwned::to_owned))
    };
    // A pass that is damaged or empty shows neither counters nor kernels.
    let is_blank = |source: &Source| source.counter_names().is_empty();
    let is_replay =
        known.counter_names() != own.counter_names() && known.preview().resembles(own.preview());
    run_folders(known) == run_folders(own) && (is_replay || is_blank(known) || is_blank(own))
}

/// How much two paths have in common at their start and their end, as `decode_fetch` has with `decode_stall`.
fn likeness(left: &Path, right: &Path) -> usize {
    let [left, right] = [left, right].map(|path| path.as_os_str().as_encoded_bytes());
    let is_same = |(left, right): &(&u8, &u8)| left == right;
    let start = left.iter().zip(right).take_while(is_same).count();
    start + left.iter().rev().zip(right.iter().rev()).take_while(is_same).count()
}
