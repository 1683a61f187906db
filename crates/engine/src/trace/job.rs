//! The units of a trace as ranks that are read one by one, so that each can fail alone.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use gfxprof_base::{Notice, NoticeCode, Progress, threads};
use gfxprof_import::{Error, Resolved, Result, Run, Survey, Trace};
use gfxprof_model::{IdSet, KernelPattern, Selection, missing_ranks};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Driver;
use crate::shards::Member;

pub(super) struct Job<'a> {
    trace: &'a Trace,
    /// Those that `--rank` chose, in order.
    pub members: Vec<Member>,
    /// Says which ranks are missing.
    pub notice: Option<Notice>,
    all: Vec<Member>,
    /// The trace's units, by rank.
    units: BTreeMap<u32, Vec<usize>>,
    /// The selection, unless the choice of members is all there is to it.
    pub resolved: Option<Arc<Resolved>>,
}

/// A run's timeline. Where it has passes, `-k 0` must mean the kernel that it means to an analysis, which weighs them all.
pub(super) fn timeline(run: &Run, selection: &Selection) -> Trace {
    let mut trace = run.trace();
    if run.may_have_passes()
        && selection.kernels.iter().any(|pattern| matches!(pattern, KernelPattern::Ranks(_)))
    {
        trace.kernel_order = crate::counters::kernel_order(run).unwrap_or_default();
    }
    trace
}

/// The trace under a selection, for a command that reads it as one stream.
pub(super) fn select(
    mut trace: Trace,
    selection: &Selection,
    progress: &Progress,
) -> Result<Trace> {
    if selection.ranks.is_none() || trace.is_alone() {
        trace.restrict(selection, progress)?;
        return Ok(trace);
    }
    let job = Job::new(&trace, selection, &Driver::new(progress, None))?;
    let chosen = job.trace_of(&job.members, progress)?;
    chosen.dictionary.add_notices(trace.dictionary.notices());
    Ok(chosen)
}

impl<'a> Job<'a> {
    pub fn new(trace: &'a Trace, selection: &Selection, driver: &Driver) -> Result<Self> {
        let mut units = BTreeMap::<u32, Vec<usize>>::new();
        for (unit, ranks) in trace.ranks.iter().enumerate() {
            units.entry(ranks.number.rank).or_default().push(unit);
        }
        let member = |(&rank, units): (&u32, &Vec<usize>)| {
            let files: Vec<PathBuf> =
                units.iter().flat_map(|&unit| trace.units[unit].files()).map(Into::into).collect();
            Member { rank, path: files[0].clone(), files }
        };
        let all: Vec<Member> = units.iter().map(member).collect();
        let mut members = all.clone();
        // Which ranks a lone file holds is known only once it is read.
        if let Some(chosen) = &selection.ranks
            && !trace.is_alone()
        {
            let ranks = |member: &Member| {
                let own = units[&member.rank].iter().map(|&unit| &trace.ranks[unit]);
                own.flat_map(|own| own.merged.iter().chain([&own.number.rank]))
                    .map(|&rank| u64::from(rank))
            };
            chosen.require_some("rank", &IdSet::from_ids(all.iter().flat_map(ranks)))?;
            members.retain(|member| ranks(member).any(|rank| chosen.contains(rank)));
        }
        let can_tell_missing = !trace.may_mix_ranks() && selection.ranks.is_none();
        let notice = if can_tell_missing { missing_ranks(units.keys().copied()) } else { None };
        let mut job = Self { trace, members, notice, all, units, resolved: None };
        if selection.narrows_events() {
            job.resolved = Some(job.resolve(selection, driver)?.into());
        } else if selection.ranks.is_some() && trace.may_mix_ranks() {
            job.resolved = Some(Resolved::of_ranks(selection.ranks.clone()).into());
        }
        Ok(job)
    }

    /// Looks the selection's kernels and bounds up in all ranks that can be read, chosen or not.
    pub fn resolve(&self, selection: &Selection, driver: &Driver) -> Result<Resolved> {
        let key = ("survey", selection.window.is_set(), selection.dispatches.is_some());
        let work = |member: &Member| {
            self.read(member, None, |trace, progress| Survey::of(trace, selection, progress))
        };
        // Every task needs the whole survey. It does its own share first, and then whatever the others have not got to.
        if !driver.is_whole() {
            driver.preliminary().reduce(&self.all, &key, work, |_, _| ())?;
        }
        let (mut whole, mut first_error) = (None::<Survey>, None);
        let take = |_: &Member, survey: Result<Survey, String>| match survey {
            Ok(survey) => whole.get_or_insert_default().merge(survey),
            Err(error) => _ = first_error.get_or_insert(error),
        };
        driver.alone().reduce(&self.all, &key, work, take)?;
        let whole = whole.ok_or_else(|| Error::NoRanks(first_error.unwrap_or_default()))?;
        Ok(whole.resolve(selection, &self.trace.kernel_order)?)
    }

    /// Some of the ranks as one trace, under the selection.
    pub fn trace_of<'m>(
        &self,
        members: impl IntoIterator<Item = &'m Member>,
        progress: &Progress,
    ) -> Result<Trace> {
        let mut trace = self
            .trace
            .part(members.into_iter().flat_map(|member| &self.units[&member.rank]).copied());
        if let Some(resolved) = &self.resolved {
            trace.restrict_as(resolved, progress)?;
        }
        Ok(trace)
    }

    /// Does `work` on one rank, with its share of the cores. The error says how it is damaged.
    fn read<P>(
        &self,
        member: &Member,
        resolved: Option<&Arc<Resolved>>,
        work: impl Fn(&Trace, &Progress) -> Result<P>,
    ) -> Result<P, String> {
        let (mut trace, progress) =
            (self.trace.part(self.units[&member.rank].iter().copied()), &Progress::default());
        trace.threads = threads().div_ceil(self.members.len());
        let restricted = resolved.map_or(Ok(()), |resolved| trace.restrict_as(resolved, progress));
        let result =
            restricted.and_then(|()| work(&trace, progress)).map_err(|error| error.to_string())?;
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

    /// Does `work` on each chosen rank, as [`Driver::reduce`] does. `key` says what the work is.
    pub fn reduce<P: Serialize + DeserializeOwned + Send>(
        &self,
        driver: &Driver,
        key: impl Serialize,
        work: impl Fn(&Trace, &Progress) -> Result<P> + Sync,
        take: impl FnMut(&Member, Result<P, String>) + Send,
    ) -> Result<()> {
        let selected =
            self.resolved.as_ref().map(|resolved| resolved.key(self.trace.may_mix_ranks()));
        let key = (key, selected, self.all.len() == 1, self.trace.keeps_command());
        let work = |member: &Member| self.read(member, self.resolved.as_ref(), &work);
        Ok(driver.reduce(&self.members, &key, work, take)?)
    }
}
