//! The flags of commands that take many ranks.

use std::path::PathBuf;

use clap::Args;
use gfxprof_collect::ranks::Rank;
use gfxprof_model::IdSet;
use gfxprof_ranks::{Outcome, Shards};

use super::UsageError;
use crate::console;

#[derive(Args)]
pub struct RankFilterArgs {
    /// Ranks of a job: 7, 0-3, ">=8"
    #[arg(long, value_name = "IDS", num_args = 1.., help_heading = "Filters (they intersect)")]
    rank: Vec<IdSet>,
}

impl RankFilterArgs {
    pub fn filter(&self) -> Option<IdSet> {
        self.rank.iter().cloned().reduce(|mut all, more| {
            all.unite(&more);
            all
        })
    }
}

#[derive(Args)]
pub struct ShardArgs {
    /// Keeps each rank's partial result in DIR and reuses it. Under srun or mpirun, each task does its share; run it again alone for the report
    #[arg(long, value_name = "DIR", num_args = 0..=1, default_missing_value = "gfxprof-shards", help_heading = "Clusters")]
    shard: Option<PathBuf>,
}

impl ShardArgs {
    pub fn shards(&self) -> Option<Shards> {
        let Rank { index, size } = Rank::of_this_process().unwrap_or(Rank { index: 0, size: 1 });
        Some(Shards { folder: self.shard.clone()?, task: index as usize, tasks: size as usize })
    }

    /// Says what was stored and reused.
    pub fn report(&self, outcome: &Outcome) {
        let Some(Shards { folder, task, tasks }) = self.shards() else { return };
        let Outcome { computed, reused, damaged, .. } = outcome;
        let who =
            if outcome.is_whole() { String::new() } else { format!("task {task} of {tasks}: ") };
        let folder = folder.display();
        console::say(&format!(
            "{who}{computed} rank(s) reduced into {folder}, {reused} reused, {damaged} damaged"
        ));
        if task == 0 && !outcome.is_whole() {
            console::say("for the report, run the same command without srun or mpirun");
        }
    }
}

#[derive(Args)]
pub struct RankArgs {
    #[command(flatten)]
    ranks: RankFilterArgs,

    #[command(flatten)]
    shard: ShardArgs,
}

impl RankArgs {
    pub fn filter(&self) -> Option<IdSet> {
        self.ranks.filter()
    }

    pub fn shards(&self) -> Option<Shards> {
        self.shard.shards()
    }

    pub fn report(&self, outcome: &Outcome) {
        self.shard.report(outcome)
    }

    /// Refuses these flags for an input that has no ranks.
    pub fn require_ranks(&self, has_ranks: bool) -> Result<(), UsageError> {
        match has_ranks || self.filter().is_none() && self.shards().is_none() {
            true => Ok(()),
            false => Err(UsageError("--rank and --shard need a folder of ranks".into())),
        }
    }
}
