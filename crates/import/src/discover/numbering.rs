//! Which rank each source is.

use std::collections::BTreeSet;

use gfxprof_model::{RankNumber, Standing};

use super::names;
use super::source::{Source, look_at_all};

/// A folder with a higher number is named for a date, a job or a pid.
const HIGHEST_RANK_FOLDER: u32 = 1 << 16;

/// Sets the rank that each source's files record, or else that its place names.
pub fn read_stated_ranks(sources: &mut [Source]) {
    look_at_all(&*sources, |source| _ = source.processes());
    let recorded: Vec<_> =
        sources.iter().map(|source| source.recorded_ranks().first().copied()).collect();
    let in_folders = rank_folders(sources);
    let named: Vec<_> = sources
        .iter()
        .zip(in_folders)
        .map(|(source, folder)| names::named_rank(&source.place).or(folder))
        .collect();
    // Processes that each take themselves for rank 0 of their own, as data-parallel servers do, are told apart by name.
    let names_decide = distinct(&recorded).len() == 1 && distinct(&named).len() > 1;
    for ((source, recorded), named) in sources.iter_mut().zip(recorded).zip(named) {
        source.rank = if names_decide { named.or(recorded) } else { recorded.or(named) };
    }
}

fn distinct(ranks: &[Option<u32>]) -> BTreeSet<u32> {
    ranks.iter().flatten().copied().collect()
}

/// Folders such as `0/` and `1/`. Trials are counted from 1 and sizes leave gaps, so there must be a 0, or else they must be
/// the workloads of a job that lost it.
fn rank_folders(sources: &[Source]) -> Vec<Option<u32>> {
    let number = |source: &Source| {
        let folders =
            if source.is_workload { Some(source.place.as_path()) } else { source.place.parent() };
        names::numbered_folder(folders?).filter(|&number| number < HIGHEST_RANK_FOLDER)
    };
    let numbers: Vec<_> = sources.iter().map(number).collect();
    let found = distinct(&numbers);
    let is_dense = found.last().is_some_and(|&highest| highest as usize <= 4 * found.len());
    let are_workloads =
        sources.iter().zip(&numbers).all(|(source, number)| source.is_workload || number.is_none());
    if found.contains(&0) || is_dense && are_workloads {
        numbers
    } else {
        vec![None; sources.len()]
    }
}

/// Numbers the ranks of a run, each of which is given by its first source and by whether evidence joins it to others.
///
/// A rank has the number that is stated, or that the names count, or else the lowest that is free.
pub fn number(ranks: &[(&Source, bool)]) -> Vec<RankNumber> {
    if let [(only, _)] = ranks {
        let standing = if only.rank.is_some() { Standing::Stated } else { Standing::Presumed };
        return vec![RankNumber { rank: only.rank.unwrap_or(0), standing }];
    }
    let stated: Vec<_> = ranks.iter().map(|(source, _)| source.rank).collect();
    let paths: Vec<_> = ranks.iter().map(|(source, _)| source.path.as_path()).collect();
    let counted = if distinct(&stated).is_empty() { names::counted(&paths) } else { None };
    let taken: BTreeSet<u32> = ranks.iter().flat_map(|(source, _)| source.ranks()).collect();
    let mut free = (0..=u32::MAX).filter(|rank| !taken.contains(rank));
    let numbered = |(place, &(source, has_peers)): (usize, &(&Source, bool))| {
        let (rank, standing) = match (source.rank, &counted) {
            (Some(rank), _) => (rank, Standing::Stated),
            (None, Some(counted)) if has_peers => (counted[place], Standing::Stated),
            (None, Some(counted)) => (counted[place], Standing::Apart),
            (None, None) if has_peers => (free.next().unwrap_or(u32::MAX), Standing::Presumed),
            (None, None) => (free.next().unwrap_or(u32::MAX), Standing::Apart),
        };
        RankNumber { rank, standing }
    };
    ranks.iter().enumerate().map(numbered).collect()
}
