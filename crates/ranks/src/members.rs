//! Which ranks a job has.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use gfxprof_base::{Notice, NoticeCode};
use gfxprof_model::{IdSet, RankNumber as Numbered, Standing};

/// Only this many of a path's last parts can name its rank.
const NAMING_PARTS: usize = 3;
/// Beyond this, gaps in the numbers say more of the names than of the job.
const MOST_RANKS: u32 = 1 << 24;

/// One rank's input.
#[derive(Clone, Debug)]
pub struct Member {
    pub rank: u32,
    /// What users know it by.
    pub path: PathBuf,
    /// A change to any of these outdates its partial results.
    pub files: Vec<PathBuf>,
}

/// Each path's rank: as recorded, as named (`rank12`), as counted from 0 in the names, or else the lowest that is free.
///
/// Several paths can be of one rank, though not all of them.
pub fn number(paths: &[PathBuf], recorded: &[Option<u32>]) -> Vec<Numbered> {
    let numbers: Vec<_> = paths.iter().map(|path| numbers_in(path)).collect();
    let named = |numbers: &Vec<(bool, u32)>| numbers.iter().find(|it| it.0).map(|it| it.1);
    let named: Vec<_> = numbers.iter().map(named).collect();
    let stated: Vec<_> = recorded.iter().zip(&named).map(|(&own, &named)| own.or(named)).collect();
    let distinct = |ranks: &[Option<u32>]| BTreeSet::from_iter(ranks.iter().flatten().copied());
    let tells_apart =
        |ranks: &Vec<Option<u32>>| distinct(ranks).len() > 1 || ranks.iter().flatten().count() == 1;
    // Unlike pids and dates, ranks start at 0 and leave few numbers out.
    let counts = |ranks: &Vec<Option<u32>>| {
        let ranks = distinct(ranks);
        let highest = ranks.last().map_or(0, |&rank| rank as usize);
        ranks.len() == paths.len() && ranks.contains(&0) && highest < 2 * paths.len()
    };
    let nth = |place| numbers.iter().map(|all| all.get(place).map(|it: &(_, _)| it.1)).collect();
    let counted = || (0..numbers.first().map_or(0, Vec::len)).map(nth).find(counts);
    let ranks = [stated, named].into_iter().find(tells_apart).or_else(counted);
    let ranks = ranks.unwrap_or_else(|| vec![None; paths.len()]);
    let taken = distinct(&ranks);
    let mut free = (0..).filter(|rank| !taken.contains(rank));
    let unstated = paths.iter().zip(&ranks).filter(|(_, rank)| rank.is_none());
    let otherwise =
        if are_runs(unstated.map(|(path, _)| path)) { Standing::Apart } else { Standing::Presumed };
    let numbered = |rank: Option<u32>| match rank {
        Some(rank) => Some(Numbered { rank, standing: Standing::Stated }),
        None => Some(Numbered { rank: free.next()?, standing: otherwise }),
    };
    ranks.into_iter().filter_map(numbered).collect()
}

/// The processes of a job are told apart by numbers or by folders. Only people tell files apart by words.
fn are_runs<'a>(paths: impl Iterator<Item = &'a PathBuf>) -> bool {
    let mut folders = BTreeSet::new();
    let has_number = |path: &Path| {
        path.file_stem().unwrap_or_default().as_encoded_bytes().iter().any(u8::is_ascii_digit)
    };
    paths.filter(|path| !has_number(path)).any(|path| !folders.insert(path.parent()))
}

/// The rank that a folder is named for, as `3`, `rank_3` and `job.rank=3` are.
pub fn named_by(folder: &Path) -> Option<u32> {
    let name = folder.file_name()?.to_str()?;
    let &(is_named, number) = numbers_in(Path::new(name)).first()?;
    let before = name.trim_end_matches(|it: char| it.is_ascii_digit());
    (before.is_empty() || is_named && before != name).then_some(number)
}

/// The numbers in a path from its end, and whether each follows the word `rank`.
fn numbers_in(path: &Path) -> Vec<(bool, u32)> {
    let mut numbers = Vec::new();
    for part in path.iter().rev().take(NAMING_PARTS) {
        let part = part.to_string_lossy().to_ascii_lowercase();
        let mut rest = part.as_str();
        while let Some(last) = rest.rfind(|it: char| it.is_ascii_digit()) {
            let before = rest[..=last].trim_end_matches(|it: char| it.is_ascii_digit());
            let is_named = before.trim_end_matches(['_', '-', '=', '.']).ends_with("rank");
            numbers.extend(rest[before.len()..=last].parse().ok().map(|number| (is_named, number)));
            rest = before;
        }
    }
    numbers
}

/// Names the ranks below the highest that have no input.
pub fn missing(members: &[Member]) -> Option<Notice> {
    let present = BTreeSet::from_iter(members.iter().map(|member| member.rank));
    let highest = *present.last().filter(|&&rank| rank < MOST_RANKS)?;
    let absent = (0..highest).filter(|rank| !present.contains(rank));
    let (count, ids) = (absent.clone().count(), IdSet::from_ids(absent.map(u64::from)));
    let subject = if count == 1 { format!("rank {ids} is") } else { format!("ranks {ids} are") };
    (count > 0).then(|| {
        Notice::new(NoticeCode::MissingRank, format!("{subject} missing; the others count"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_is_named_for_a_rank_by_the_number_that_ends_it() {
        let named = |name: &str| named_by(&Path::new("rank9").join(name));
        assert_eq!(["3", "Rank_3", "rank=3", "job2.rank03"].map(named), [Some(3); 4]);
        assert_eq!(["node3", "rank3.old", "rank3_run2", "rank"].map(named), [None; 4]);
    }

    fn numbered(paths: &str, recorded: &[Option<u32>]) -> impl Iterator<Item = Numbered> + use<> {
        let paths = Vec::from_iter(paths.split(' ').map(PathBuf::from));
        let recorded = recorded.iter().copied().chain(std::iter::repeat(None));
        number(&paths, &Vec::from_iter(recorded.take(paths.len()))).into_iter()
    }

    #[test]
    fn words_in_one_folder_name_runs_unless_they_record_ranks() {
        use Standing::*;
        let standings =
            |paths, recorded| Vec::from_iter(numbered(paths, recorded).map(|it| it.standing));
        assert_eq!(standings("prefill.db decode.db", &[]), [Apart; 2]);
        assert_eq!(
            standings("head.db worker.db launcher.db", &[Some(0), Some(1)]),
            [Stated, Stated, Presumed]
        );
        assert_eq!(standings("east/out.db west/out.db", &[]), [Presumed; 2]);
        assert_eq!(standings("811.db 812.db", &[]), [Presumed; 2]);
    }

    #[test]
    fn ranks_come_from_records_then_names_then_order() {
        let ranks = |paths, recorded| Vec::from_iter(numbered(paths, recorded).map(|it| it.rank));
        assert_eq!(ranks("811.db 812.db 813.db", &[Some(2), None, Some(0)]), [2, 1, 0]);
        assert_eq!(ranks("n1/Rank_7/81.db n1/Rank_7/82.db n2/rank3.db", &[]), [7, 7, 3]);
        assert_eq!(ranks("rank4.db rank5.db", &[Some(0), Some(0)]), [4, 5]);
        assert_eq!(ranks("0/mi300/a.db 1/mi300/a.db 3/mi300/a.db", &[]), [0, 1, 3]);
        assert_eq!(ranks("rank9/811.db rank9/812.db", &[]), [0, 1]);
        assert_eq!(ranks("rank9.db", &[]), [9]);
    }
}
