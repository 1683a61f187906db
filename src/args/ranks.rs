//! The flags of commands that take many ranks.

use std::path::PathBuf;

use clap::Args;
use gfxprof_collect::ranks::Rank;
use gfxprof_engine::{Driver, Outcome, Shards};
use gfxprof_model::IdSet;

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

    /// Gives `work` a driver, shows its progress, and says what was stored and reused.
    pub fn drive<T>(&self, work: impl FnOnce(&Driver) -> T) -> T {
        let (result, outcomes) = console::with_progress(|progress| {
            let driver = Driver::new(progress, self.shards());
            (work(&driver), driver.into_outcomes())
        });
        let Some(Shards { folder, task, tasks }) = self.shards() else { return result };
        let who = if tasks > 1 { format!("task {task} of {tasks}: ") } else { String::new() };
        for Outcome { computed, reused, damaged } in &outcomes {
            console::say(&format!(
                "{who}{computed} rank(s) reduced into {}, {reused} reused, {damaged} damaged",
                folder.display()
            ));
        }
        if task == 0 && tasks > 1 && !outcomes.is_empty() {
            console::say("for the report, run the same command without srun or mpirun");
        }
        result
    }
}

#[derive(Args)]
pub struct RankArgs {
    #[command(flatten)]
    pub ranks: RankFilterArgs,
    #[command(flatten)]
    pub shard: ShardArgs,
}

impl RankArgs {
    pub fn filter(&self) -> Option<IdSet> {
        self.ranks.filter()
    }

    /// Refuses these flags for an input that has no ranks.
    pub fn require_ranks(&self, has_ranks: bool) -> Result<(), UsageError> {
        if !has_ranks && (self.filter().is_some() || self.shard.shards().is_some()) {
            return Err(UsageError("--rank and --shard need a folder of ranks".into()));
        }
        Ok(())
    }
}
