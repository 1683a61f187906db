//! The processes of a job.

use std::collections::BTreeSet;

use gfxprof_base::{Notice, NoticeCode};
use serde::{Deserialize, Serialize};

use crate::IdSet;

/// A process's number in its run, and how sure it is that the process is a rank at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RankNumber {
    pub rank: u32,
    pub standing: Standing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Standing {
    /// It records its rank, or its path gives it.
    Stated,
    /// It ran together with others. It may be a rank, or a launcher, a shell or a data loader.
    Presumed,
    /// The user listed it with others, and nothing shows that they ran together. Its number only tells it from them.
    Apart,
}

/// Beyond this, gaps in the numbers say more of the names than of the job.
const MOST_RANKS: u32 = 1 << 24;

/// Names the ranks below the highest that are not `present`.
pub fn missing_ranks(present: impl IntoIterator<Item = u32>) -> Option<Notice> {
    let present = BTreeSet::from_iter(present);
    let highest = *present.last().filter(|&&rank| rank < MOST_RANKS)?;
    let absent = (0..highest).filter(|rank| !present.contains(rank));
    let (count, ids) = (absent.clone().count(), IdSet::from_ids(absent.map(u64::from)));
    let subject = if count == 1 { format!("rank {ids} is") } else { format!("ranks {ids} are") };
    (count > 0).then(|| {
        Notice::new(NoticeCode::MissingRank, format!("{subject} missing; the others count"))
    })
}
