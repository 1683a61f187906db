//! The summary of many ranks, made rank by rank.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashMap;
use gfxprof_base::{NoticeCode, Progress};
use gfxprof_import::{Error, Job, Resolved, Result, Trace};
use gfxprof_model::Selection;
use gfxprof_ranks::{Member, Outcome, Shards};

use crate::part::Part;
use crate::summary::Merger;
use crate::{Damaged, Gpu, Rank, Summary};

#[derive(Clone, Copy, Default)]
pub struct Request<'a> {
    /// How many of each GPU's largest gaps to keep.
    pub gaps: usize,
    /// Whether each process keeps its own tables.
    pub by_rank: bool,
    pub shards: Option<&'a Shards>,
}

impl Summary {
    /// Damaged ranks are left out. There is no summary if this process did only its share of the ranks.
    pub fn of_ranks(
        trace: &mut Trace,
        filter: &Selection,
        request: Request,
        progress: &Progress,
    ) -> Result<(Outcome, Option<Self>)> {
        if trace.is_alone() && request.shards.is_none() {
            trace.restrict(filter, progress)?;
            let part = Part::of(trace, request.gaps, progress)?;
            return Ok((Outcome::default(), Some(Self::of_part(trace, part, request.by_rank))));
        }
        Reading::new(trace, filter, request, progress)?.summarize()
    }

    /// Also gives the trace of what was summed up: the chosen ranks that can be read, under the filter.
    pub fn with_trace(
        mut trace: Trace,
        filter: &Selection,
        gaps: usize,
        progress: &Progress,
    ) -> Result<(Self, Trace)> {
        if trace.is_alone() {
            trace.restrict(filter, progress)?;
            return Ok((Self::of(&trace, gaps, progress)?, trace));
        }
        let reading =
            Reading::new(&trace, filter, Request { gaps, ..Request::default() }, progress)?;
        let summary = reading.summarize()?.1.expect("without shards, all ranks are read");
        let damaged: BTreeSet<u32> = summary.damaged.iter().map(|damaged| damaged.rank).collect();
        let whole = reading.job.members.iter().filter(|member| !damaged.contains(&member.rank));
        Ok((summary, reading.job.trace(whole, reading.filter.as_ref(), progress)?))
    }
}

struct Reading<'a> {
    job: Job,
    filter: Option<Arc<Resolved>>,
    request: Request<'a>,
    progress: &'a Progress,
}

/// A GPU's host, its id in the trace and its id in the driver.
type Device = (String, u64, String);

fn device(gpu: &Gpu) -> Option<Device> {
    Some((gpu.host.clone(), gpu.id, gpu.device.clone()?))
}

impl<'a> Reading<'a> {
    fn new(
        trace: &Trace,
        filter: &Selection,
        request: Request<'a>,
        progress: &'a Progress,
    ) -> Result<Self> {
        let job = Job::of(trace, filter.ranks.as_ref())?;
        let filter = job.resolve(filter, request.shards, progress)?;
        Ok(Self { job, filter, request, progress })
    }

    fn summarize(&self) -> Result<(Outcome, Option<Summary>)> {
        let Self { job, filter, request, progress } = self;
        let mut merger = Merger::new(request.by_rank);
        let mut users = BTreeMap::<Device, BTreeSet<u32>>::new();
        let take = |member: &Member, part: Result<Part, String>| match part {
            Ok(part) => {
                let known = merger.summary.gpus.len();
                merger.add(part);
                for device in merger.summary.gpus[known..].iter().filter_map(device) {
                    users.entry(device).or_default().insert(member.rank);
                }
            }
            Err(error) => {
                merger.notice(
                    NoticeCode::DamagedRank,
                    format!("rank {} is left out: {error}", member.rank),
                );
                let source = member.path.display().to_string();
                merger.summary.damaged.push(Damaged { rank: member.rank, source, error });
            }
        };
        let key = format!("summary {}", request.gaps);
        let work = |trace: &Trace, progress: &Progress| Part::of(trace, request.gaps, progress);
        let outcome = job.reduce((&key, request.shards), filter.as_ref(), progress, work, take)?;
        if !outcome.is_whole() {
            return Ok((outcome, None));
        }
        if merger.summary.damaged.len() == job.members.len() {
            return Err(Error::NoRanks(merger.summary.damaged.swap_remove(0).error));
        }
        users.retain(|_, ranks| ranks.len() > 1);
        self.join_shared_gpus(&users, &mut merger.summary)?;
        merger.summary.notices.extend(job.notice.clone());
        Ok((outcome, Some(merger.finish(filter.as_deref()))))
    }

    /// Busy time and gaps do not add up, so the ranks that share a host's GPUs are read again as one.
    fn join_shared_gpus(
        &self,
        users: &BTreeMap<Device, BTreeSet<u32>>,
        summary: &mut Summary,
    ) -> Result<()> {
        let Self { job, filter, request, progress } = self;
        let mut hosts = BTreeMap::<&str, BTreeSet<u32>>::new();
        users.iter().for_each(|((host, ..), ranks)| hosts.entry(host).or_default().extend(ranks));
        let is_shared = |gpu: &Gpu| device(gpu).is_some_and(|device| users.contains_key(&device));
        summary.gpus.retain(|gpu| !is_shared(gpu));
        let identity = |it: &Rank| (it.source.clone(), it.pid, it.guid.clone());
        let places: HashMap<_, usize> = summary.ranks.iter().map(identity).zip(0..).collect();
        for (host, ranks) in hosts {
            let members = job.members.iter().filter(|member| ranks.contains(&member.rank));
            let part =
                Part::of(&job.trace(members, filter.as_ref(), progress)?, request.gaps, progress)?;
            let gpus = part.gpus(|process| places[&identity(&part.processes[process])]);
            summary.gpus.extend(gpus.into_iter().filter(|gpu| gpu.host == host && is_shared(gpu)));
        }
        Ok(())
    }
}
