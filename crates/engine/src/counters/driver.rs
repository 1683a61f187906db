//! Works through the ranks of a job, on this process's cores or as one task of several.

use std::sync::Mutex;

use gfxprof_base::{Progress, in_order, threads};
use gfxprof_counters::job::{Job, Merged, RankInput, RankStats, Reducer};
use gfxprof_counters::{Analysis, Request, Result, Workload};
use gfxprof_import::counters::Files;
use gfxprof_ranks::{Member, Outcome, Shards};

pub struct Driver<'a> {
    pub(super) progress: &'a Progress,
    pub(super) shards: Option<Shards>,
    outcomes: Mutex<Vec<Outcome>>,
}

impl<'a> Driver<'a> {
    /// With `shards`, each rank's partial result is stored and reused.
    pub fn new(progress: &'a Progress, shards: Option<Shards>) -> Self {
        Self { progress, shards, outcomes: Mutex::default() }
    }

    /// What became of the ranks of each job that was analysed.
    pub fn into_outcomes(self) -> Vec<Outcome> {
        self.outcomes.into_inner().unwrap()
    }

    /// Reduces each rank and merges the results. `None` for a task that only had to do its share.
    ///
    /// `key` says all that a partial result depends on besides its files.
    pub(super) fn reduce(
        &self,
        job: &Job,
        request: &Request,
        reducer: &Reducer,
        key: &str,
    ) -> Result<Option<Merged>> {
        let mut merged = Merged::default();
        let work = |member: &Member| {
            let read = job.read(member.rank, &request.blocks);
            read.and_then(|workload| reducer.reduce(&workload)).map_err(|error| error.to_string())
        };
        let take = |member: &Member, partial| merged.take(member.rank, partial, request);
        let (members, shards) = (members(job), self.shards.as_ref());
        let outcome = gfxprof_ranks::reduce(&members, key, shards, self.progress, work, take)?;
        self.outcomes.lock().unwrap().push(outcome);
        Ok(outcome.is_whole().then_some(merged))
    }

    /// Reads each rank that has a part in `analysis` again, for `blocks`, and gives it to `work` with its selected dispatches.
    /// The results go to `take` in rank order.
    pub(super) fn revisit<T: Send>(
        &self,
        job: &Job,
        analysis: &Analysis,
        blocks: &[String],
        work: impl Fn(&RankStats, &Workload, &[u32]) -> Result<T> + Sync,
        mut take: impl FnMut(T) + Send,
    ) -> Result<()> {
        let ranks = analysis.job.iter().flat_map(|job| &job.ranks);
        let mut ranks = ranks.filter(|rank| rank.dispatches > 0);
        self.progress.begin("Reading ranks again", ranks.clone().count() as u64);
        let visit = |_: &mut (), rank: &RankStats| {
            let workload = job.read_numbered(rank.rank, blocks, &analysis.workload.kernels)?;
            work(rank, &workload, &workload.select_as_rank(&analysis.selection)?)
        };
        let finish = |result| {
            take(result);
            self.progress.advance(1);
            Ok(())
        };
        in_order(threads(), || (), |_| Ok(ranks.next()), visit, finish)
    }
}

pub(super) fn members(job: &Job) -> Vec<Member> {
    let member = |input: &RankInput| Member {
        rank: input.rank,
        path: input.path.clone(),
        files: input.files.as_ref().map(Files::paths).unwrap_or_default(),
    };
    job.ranks.iter().map(member).collect()
}
