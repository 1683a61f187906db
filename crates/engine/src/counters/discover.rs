//! Turns a path into ranks.

use std::path::Path;

use gfxprof_counters::Result;
use gfxprof_counters::job::RankInput;
use gfxprof_import::counters::{Files, find_ranks};

/// In order, and at least one. A single workload is a run of one rank.
pub(super) fn ranks_in(path: &Path) -> Result<Vec<RankInput>> {
    let Some(ranks) = find_ranks(path) else {
        return Ok(vec![RankInput {
            rank: 0,
            path: path.to_owned(),
            files: Ok(Files::find(path)?),
        }]);
    };
    let ranks = ranks.into_iter();
    Ok(ranks
        .map(|found| RankInput { rank: found.rank, path: found.path, files: found.files })
        .collect())
}
