//! Works through the counters of a job's ranks.

use gfxprof_base::{in_order, threads};
use gfxprof_counters::job::{Job, Merged, RankStats, Reducer};
use gfxprof_counters::{Analysis, Request, Result, Workload};
use gfxprof_import::counters::Files;

use crate::Driver;
use crate::shards::Member;

impl Driver<'_> {
    /// Reduces each rank and merges the results. `None` for a task that only had to do its share.
    ///
    /// `key` says all that a partial result depends on besides its files.
    pub(super) fn reduce_counters(
        &self,
        job: &Job,
        request: &Request,
        reducer: &Reducer,
        key: &impl serde::Serialize,
    ) -> Result<Option<Merged>> {
        let mut merged = Merged::default();
        let work = |member: &Member| {
            let read = job.read(member.rank, &request.blocks);
            read.and_then(|workload| reducer.reduce(&workload)).map_err(|error| error.to_string())
        };
        let take = |member: &Member, partial| merged.take(member.rank, partial, request);
        self.reduce(&members(job), key, work, take)?;
        Ok(self.is_whole().then_some(merged))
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

fn members(job: &Job) -> Vec<Member> {
    let member = |input: &gfxprof_import::CounterRank| Member {
        rank: input.rank,
        path: input.path.clone(),
        files: input.files.as_ref().map(Files::paths).unwrap_or_default(),
    };
    job.ranks.iter().map(member).collect()
}
