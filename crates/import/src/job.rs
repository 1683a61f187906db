//! The units of a trace as ranks that are read one by one, so that each can fail alone.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use gfxprof_base::{Notice, NoticeCode, Progress, threads};
use gfxprof_model::{IdSet, Selection};
use gfxprof_ranks::{Member, Outcome, Shards};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::filter::Survey;
use crate::{Error, Resolved, Result, Trace};

pub struct Job {
    /// Those that `--rank` chose, in order.
    pub members: Vec<Member>,
    /// Says which ranks are missing.
    pub notice: Option<Notice>,
    all: Vec<Member>,
    /// The whole job, with nothing read.
    trace: Trace,
    /// Its units, by rank.
    units: BTreeMap<u32, Vec<usize>>,
    is_merged: bool,
}

impl Job {
    pub fn of(trace: &Trace, chosen: Option<&IdSet>) -> Result<Self> {
        let mut units = BTreeMap::<u32, Vec<_>>::new();
        for (unit, ranks) in trace.ranks.iter().enumerate() {
            units.entry(ranks.number.rank).or_default().push(unit);
        }
        let member = |(&rank, units): (&u32, &Vec<usize>)| {
            let files: Vec<PathBuf> =
                units.iter().flat_map(|&unit| trace.units[unit].files()).map(Into::into).collect();
            Member { rank, path: files[0].clone(), files }
        };
        let all: Vec<Member> = units.iter().map(member).collect();
        let (is_merged, mut members) = (trace.may_mix_ranks(), all.clone());
        // Which ranks a lone file holds is known only once it is read.
        if let Some(chosen) = chosen.filter(|_| !trace.is_alone()) {
            let ranks = |member: &Member| {
                let own = units[&member.rank].iter().map(|&unit| &trace.ranks[unit]);
                own.flat_map(|own| own.merged.iter().chain([&own.number.rank]))
                    .map(|&rank| u64::from(rank))
            };
            chosen.require_some("rank", &IdSet::from_ids(all.iter().flat_map(ranks)))?;
            members.retain(|member| ranks(member).any(|rank| chosen.contains(rank)));
        }
        let notice = gfxprof_ranks::missing(&all).filter(|_| !is_merged && chosen.is_none());
        Ok(Self { members, notice, all, trace: trace.part(0..trace.units.len()), units, is_merged })
    }

    /// Looks the filter's kernels and bounds up in all ranks that can be read, chosen or not.
    pub fn resolve(
        &self,
        filter: &Selection,
        shards: Option<&Shards>,
        progress: &Progress,
    ) -> Result<Option<Arc<Resolved>>> {
        if filter.is_empty() {
            return Ok(None);
        }
        let hosts = filter.window.is_set();
        let key = format!("survey {hosts} {}", filter.dispatches.is_some());
        let work = |member: &Member| {
            self.read(&[member], None, |trace, progress| {
                Ok(Survey::take(trace, filter, hosts, progress)?.0)
            })
        };
        // Every task needs the whole survey. It does its own share first, and then whatever the others have not got to.
        if shards.is_some() {
            gfxprof_ranks::reduce(&self.all, &key, shards, progress, work, |_, _| ())?;
        }
        let (mut whole, mut first_error) = (None::<Survey>, None);
        let take = |_: &Member, survey: Result<Survey, String>| match survey {
            Ok(survey) => whole.get_or_insert_default().merge(survey),
            Err(error) => _ = first_error.get_or_insert(error),
        };
        let alone = shards.map(Shards::alone);
        gfxprof_ranks::reduce(&self.all, &key, alone.as_ref(), progress, work, take)?;
        let whole = whole.ok_or_else(|| Error::NoRanks(first_error.unwrap_or_default()))?;
        Ok(Some(Arc::new(whole.resolve(filter)?)))
    }

    /// The filter that takes `ranks` out of files that may hold others too, if there are such files.
    pub fn narrow_merged(&self, ranks: Option<IdSet>) -> Option<Arc<Resolved>> {
        let selection = Selection::of_ranks(Some(ranks?));
        self.is_merged.then(|| Arc::new(Resolved { selection, ..Resolved::default() }))
    }

    /// Some of the ranks as one trace.
    pub fn trace<'a>(
        &self,
        members: impl IntoIterator<Item = &'a Member>,
        filter: Option<&Arc<Resolved>>,
        progress: &Progress,
    ) -> Result<Trace> {
        let units = members.into_iter().flat_map(|member| &self.units[&member.rank]);
        let mut trace = self.trace.part(units.copied());
        filter.map_or(Ok(()), |filter| trace.restrict_as(filter, progress))?;
        Ok(trace)
    }

    /// Does `work` on some ranks, with their share of the cores. The error says how they are damaged.
    fn read<P>(
        &self,
        members: &[&Member],
        filter: Option<&Arc<Resolved>>,
        work: impl Fn(&Trace, &Progress) -> Result<P>,
    ) -> Result<P, String> {
        let progress = &Progress::default();
        let read = self.trace(members.iter().copied(), filter, progress).and_then(|mut trace| {
            trace.threads = threads().div_ceil(self.members.len());
            Ok((work(&trace, progress)?, trace))
        });
        let (result, trace) = read.map_err(|error| error.to_string())?;
        // Beside whole ranks, part of one would pass for a fast one.
        match trace
            .dictionary
            .notices()
            .into_iter()
            .find(|notice| notice.code == NoticeCode::FileCut)
        {
            Some(cut) if self.all.len() > 1 => Err(cut.message),
            _ => Ok(result),
        }
    }

    /// Does `work` on each chosen rank in parallel, and hands the results to `take` in order. `key` says what the work is.
    pub fn reduce<P: Serialize + DeserializeOwned + Send>(
        &self,
        (key, shards): (&str, Option<&Shards>),
        filter: Option<&Arc<Resolved>>,
        progress: &Progress,
        work: impl Fn(&Trace, &Progress) -> Result<P> + Sync,
        take: impl FnMut(&Member, Result<P, String>) + Send,
    ) -> Result<Outcome> {
        let work = |member: &Member| self.read(&[member], filter, &work);
        let key = self.key(key, filter);
        Ok(gfxprof_ranks::reduce(&self.members, &key, shards, progress, work, take)?)
    }

    /// Tells the partial results of some work under a filter from all others.
    fn key(&self, work: &str, filter: Option<&Arc<Resolved>>) -> String {
        let ranks = filter.and_then(|it| it.selection.ranks.as_ref()).filter(|_| self.is_merged);
        let events = filter.filter(|it| it.selection.narrows_events()).map(|it| it.key());
        format!("{work} {events:?} {ranks:?} {}", self.all.len() == 1)
    }
}
