//! The one driver for ranks: it works through them on this process's cores, or as one task of several.

use std::io;
use std::sync::Mutex;

use gfxprof_base::{Progress, in_order, threads};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::shards::{self, Member, Shards};

pub struct Driver<'a> {
    pub(crate) progress: &'a Progress,
    pub(crate) shards: Option<Shards>,
    outcomes: Mutex<Vec<Outcome>>,
}

/// What became of this process's ranks of one job.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    pub computed: usize,
    pub reused: usize,
    pub damaged: usize,
}

impl<'a> Driver<'a> {
    /// With `shards`, each rank's partial result is stored and reused.
    pub fn new(progress: &'a Progress, shards: Option<Shards>) -> Self {
        Self { progress, shards, outcomes: Mutex::default() }
    }

    /// One for each job that it has worked through.
    pub fn into_outcomes(self) -> Vec<Outcome> {
        self.outcomes.into_inner().unwrap()
    }

    /// False for one task of several, which does its share of the ranks and has no results to report.
    pub fn is_whole(&self) -> bool {
        self.shards.as_ref().is_none_or(|shards| shards.tasks == 1)
    }

    /// A driver for a preliminary look at the ranks, whose outcome is not reported. It shares the work as this one does.
    pub(crate) fn preliminary(&self) -> Self {
        Self::new(self.progress, self.shards.clone())
    }

    /// As [`Self::preliminary`], with no other task to count on. It reuses what they have stored.
    pub(crate) fn alone(&self) -> Self {
        Self::new(
            self.progress,
            self.shards.clone().map(|shards| Shards { task: 0, tasks: 1, ..shards }),
        )
    }

    /// Does `work` on the members in parallel and hands the results to `take` in order, holding a few for each core.
    ///
    /// `key` must say all that `work` depends on besides a member's files. Failures are not stored, so that a rerun tries
    /// again. Unless the driver [is whole](Self::is_whole), `take` is not called.
    pub(crate) fn reduce<P: Serialize + DeserializeOwned + Send>(
        &self,
        members: &[Member],
        key: &impl Serialize,
        work: impl Fn(&Member) -> Result<P, String> + Sync,
        mut take: impl FnMut(&Member, Result<P, String>) + Send,
    ) -> io::Result<()> {
        let (task, tasks) =
            self.shards.as_ref().map_or((0, 1), |shards| (shards.task, shards.tasks));
        let key = if self.shards.is_some() { serde_json::to_string(key)? } else { String::new() };
        let (mut share, mut outcome) =
            (members.iter().skip(task).step_by(tasks), Outcome::default());
        self.progress.begin("Reading ranks", share.len() as u64);
        in_order::<_, _, _, io::Error>(
            threads().min(share.len()).max(1),
            || (),
            |_| Ok(share.next()),
            |_, member| {
                let file = self.shards.as_ref().map(|shards| shards.file(member, &key));
                if let Some(partial) = file.as_deref().and_then(shards::load) {
                    return Ok((member, Ok(partial), true));
                }
                let partial = work(member);
                if let (Some(file), Ok(partial)) = (&file, &partial) {
                    shards::store(file, partial)?;
                }
                Ok((member, partial, false))
            },
            |(member, partial, is_reused)| {
                match partial {
                    Err(_) => outcome.damaged += 1,
                    Ok(_) if is_reused => outcome.reused += 1,
                    Ok(_) => outcome.computed += 1,
                }
                if self.is_whole() {
                    take(member, partial);
                }
                self.progress.advance(1);
                Ok(())
            },
        )?;
        self.outcomes.lock().unwrap().push(outcome);
        Ok(())
    }
}
