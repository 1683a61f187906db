//! Finds the ranks of a job: folders that are named for them, or the files that rocprofv3 wrote for each process.

use std::path::{Path, PathBuf};

use gfxprof_base::{InputError, natural_key};
use gfxprof_ranks::{Standing, named_by, number};
use indexmap::IndexMap;

use super::discover::{Folder, MAX_FOLDER_DEPTH};
use super::{CounterFile, Databases, Files, FirstLaunch};

pub struct RankFiles {
    pub rank: u32,
    /// Its folder, or its file in the first pass.
    pub path: PathBuf,
    pub files: Result<Files, InputError>,
}

/// By rank. `None` unless `path` holds one job: several ranks, each once, and no other counters.
pub fn find_ranks(path: &Path) -> Option<Vec<RankFiles>> {
    let in_order = |mut ranks: Vec<RankFiles>| {
        ranks.sort_by_key(|rank| rank.rank);
        ranks.windows(2).all(|pair| pair[0].rank < pair[1].rank).then_some(ranks)
    };
    folders(path).and_then(in_order).or_else(|| processes(path).and_then(in_order))
}

/// Whether `path`, or a folder of a rank in it, was written by `profile` or rocprof-compute.
pub fn is_profile(path: &Path) -> bool {
    let has_sysinfo = |folder: &Path| folder.join("sysinfo.csv").exists();
    has_sysinfo(path) || folders(path).iter().flatten().any(|rank| has_sysinfo(&rank.path))
}

fn folders(path: &Path) -> Option<Vec<RankFiles>> {
    let mut ranks = Vec::new();
    search(&Folder::list(path).ok()?, MAX_FOLDER_DEPTH, &mut ranks)?;
    (ranks.len() > 1 && ranks.iter().any(|rank| rank.files.is_ok())).then_some(ranks)
}

/// `None` on meeting counters that belong to no rank. A database beside the ranks may be a report.
fn search(folder: &Folder, depth: usize, ranks: &mut Vec<RankFiles>) -> Option<()> {
    if folder.has_counter_csv() {
        return None;
    }
    for path in folder.subfolders() {
        match named_by(path) {
            Some(rank) => {
                ranks.push(RankFiles { rank, path: path.clone(), files: Files::find(path) })
            }
            None if depth > 0 => search(&Folder::list(path).unwrap_or_default(), depth - 1, ranks)?,
            None => {}
        }
    }
    Some(())
}

/// `None` unless every pass has as many files, and they are of one run.
fn processes(path: &Path) -> Option<Vec<RankFiles>> {
    let whole = Files::find(path).ok()?;
    let mut passes = IndexMap::<&str, Vec<&CounterFile>>::new();
    whole.counters.iter().for_each(|file| passes.entry(&file.pass).or_default().push(file));
    let count = passes[0].len();
    if count < 2 || passes.values().any(|files| files.len() != count) {
        return None;
    }
    let passes = passes.values().map(|files| lined_up(files, whole.are_databases));
    let passes = passes.collect::<Option<Vec<_>>>()?;
    let rank = |(place, &(rank, first)): (usize, &(u32, &CounterFile))| {
        let own = passes.iter().map(|pass| pass[place].1.clone()).collect();
        RankFiles { rank, path: first.path.clone(), files: Ok(whole.part(own)) }
    };
    Some(passes[0].iter().enumerate().map(rank).collect())
}

/// A pass's files with their ranks, in an order that is the same in every pass, though the pids are not.
fn lined_up<'a>(
    files: &[&'a CounterFile],
    are_databases: bool,
) -> Option<Vec<(u32, &'a CounterFile)>> {
    let first_launch = |file: &&CounterFile| match are_databases {
        true => Databases::open(std::slice::from_ref(file)).first_launch(),
        false => FirstLaunch::of_csv(&file.path),
    };
    let launches = Vec::from_iter(files.iter().map(first_launch));
    let mut counters = launches.iter().flatten().map(|launch| &launch.counters);
    // Files with other counters are passes that were made by hand.
    counters.next().filter(|&first| counters.all(|own| own == first))?;

    let paths = Vec::from_iter(files.iter().map(|file| file.path.clone()));
    let numbers = number(&paths, &vec![None; paths.len()]);
    if numbers.iter().any(|number| number.standing == Standing::Apart) {
        return None;
    }
    let all_known = launches.iter().all(Option::is_some);
    let mut order = Vec::from_iter(0..files.len());
    order.sort_by_cached_key(|&index| {
        let stated = (numbers[index].standing == Standing::Stated).then_some(numbers[index].rank);
        let gpu = launches[index].as_ref().filter(|_| all_known).map(|launch| launch.gpu);
        (stated, paths[index].parent().map(natural_key), gpu)
    });
    Some(order.into_iter().map(|index| (numbers[index].rank, files[index])).collect())
}
