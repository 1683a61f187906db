//! Processes that are taken for one execution, and what keeps others out of it.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use foldhash::HashSet;
use gfxprof_model::{Span, program_name};

use super::source::{Member, Source};
use super::{age, names};

/// The hosts of one job write their files within this time of each other, unless it ran for longer.
const WRITING_TIME: Duration = Duration::from_secs(3600);
/// Ranks that are known only by their events may seem this far apart, as when one is slow to start.
const STAGGER_NS: u64 = 60_000_000_000;

/// What at most one process of an execution can have.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Unique {
    Rank(u32),
    /// With its host.
    Pid(String, u64),
    /// Files of one name that are not of one recording.
    Stem(PathBuf),
    /// Only people tell the files in a folder apart by words, as in `prefill` and `decode`.
    WordInFolder(PathBuf),
    /// With no times to go by, two processes in one folder that use one GPU are taken to have run in turn.
    UntimedOnGpu(PathBuf, Option<u64>),
}

pub struct Group {
    pub members: Vec<Member>,
    pub span: Option<Span>,
    unique: HashSet<Unique>,
    /// Each host's part of `span`. Only times of one host can be compared.
    hosts: BTreeMap<String, Option<Span>>,
    /// The hosts are stated, and not only taken from the names of folders.
    states_hosts: bool,
    is_ranked: bool,
    /// Two of its members are known to have run at the same time.
    is_concurrent: bool,
    dates: Option<(SystemTime, SystemTime)>,
    job: Option<String>,
    counters: BTreeSet<String>,
    /// The folders on its path that are named as runs are.
    run_folders: Vec<OsString>,
}

impl Group {
    /// With `is_counted`, names such as `0.db` and `1.db` say that the files are of different processes.
    pub fn of(member: Member, is_counted: bool) -> Self {
        let (mut span, mut unique) = (None, HashSet::default());
        let first = member[0].clone();
        member.iter().filter_map(|source| source.span()).for_each(|own| own.widen(&mut span));
        let host = first.host().or(first.host_folder());
        unique.extend(first.ranks().into_iter().map(Unique::Rank));
        if first.rank.is_none() && !is_counted {
            let (folder, name) =
                (names::folder(&first.stem), first.stem.file_name().unwrap_or_default());
            match first.pid() {
                Some(pid) => _ = unique.insert(Unique::Pid(host.unwrap_or_default().into(), pid)),
                None if !name.as_encoded_bytes().iter().any(u8::is_ascii_digit) => {
                    unique.insert(Unique::WordInFolder(folder.into()));
                }
                None => {}
            }
            if span.is_none() && !first.counter_names().is_empty() {
                unique.insert(Unique::UntimedOnGpu(folder.into(), first.preview().gpu));
            }
        }
        if first.unit.is_whole_file() {
            unique.insert(Unique::Stem(first.stem.clone()));
        }
        let folders = first.place.parent().into_iter().flatten();
        Self {
            span,
            unique,
            hosts: host.map(|host| (host.to_owned(), span)).into_iter().collect(),
            states_hosts: first.host().is_some(),
            is_ranked: first.rank.is_some(),
            is_concurrent: false,
            dates: age::date(&first).map(|date| (date, date)),
            job: first.stated(|process| &process.job).map(str::to_owned),
            counters: first.counter_names().clone(),
            run_folders: folders
                .filter(|folder| names::names_a_run(folder))
                .map(Into::into)
                .collect(),
            members: vec![member],
        }
    }

    pub fn first(&self) -> &Arc<Source> {
        &self.members[0][0]
    }

    pub fn is_ranked(&self) -> bool {
        self.is_ranked
    }

    pub fn absorb(&mut self, other: Self) {
        self.is_concurrent |= other.is_concurrent || self.overlaps(&other);
        other.span.into_iter().for_each(|span| span.widen(&mut self.span));
        for (host, span) in other.hosts {
            let known = self.hosts.entry(host).or_default();
            span.into_iter().for_each(|span| span.widen(known));
        }
        self.dates = match (self.dates, other.dates) {
            (Some(own), Some(more)) => Some((own.0.min(more.0), own.1.max(more.1))),
            (own, more) => own.or(more),
        };
        self.unique.extend(other.unique);
        self.members.extend(other.members);
        self.is_ranked |= other.is_ranked;
        self.job = self.job.take().or(other.job);
        if self.counters.is_empty() {
            self.counters = other.counters;
        }
    }

    /// Whether something shows that the two are not of one execution.
    pub fn conflicts(&self, other: &Self) -> bool {
        let are_other_jobs = self.job.is_some() && other.job.is_some() && self.job != other.job;
        let have_counters = !self.counters.is_empty() && !other.counters.is_empty();
        are_other_jobs
            || have_counters && self.counters != other.counters
            || !self.unique.is_disjoint(&other.unique)
            || self.run_folders != other.run_folders
    }

    /// Whether they ran at the same time, by clocks that may be one.
    pub fn overlaps(&self, other: &Self) -> bool {
        let overlap = |own: Option<Span>, more: Option<Span>| {
            own.zip(more).is_some_and(|(own, more)| own.overlaps(more))
        };
        if !(self.states_hosts && other.states_hosts) {
            return overlap(self.span, other.span);
        }
        other
            .hosts
            .iter()
            .any(|(host, span)| self.hosts.get(host).is_some_and(|own| overlap(*own, *span)))
    }

    /// Whether the two are the parts that different hosts had in one job.
    pub fn is_on_other_hosts(&self, other: &Self) -> bool {
        let (own, more) = (self.first(), other.first());
        let (Some(own_host), Some(other_host)) =
            (self.hosts.keys().next(), other.hosts.keys().next())
        else {
            return false;
        };
        if other.hosts.keys().any(|host| self.hosts.contains_key(host))
            || self.was_written_apart_from(other)
        {
            return false;
        }
        let site = |source: &Source, host: &str| {
            let folder = source.place.ancestors().skip(1).find(|folder| folder.ends_with(host));
            folder.and_then(|folder| folder.parent()).map(PathBuf::from)
        };
        let sites = site(own, own_host).zip(site(more, other_host));
        if sites.is_some_and(|(own, more)| own != more) {
            return false;
        }
        if self.states_hosts && other.states_hosts {
            let program =
                |source: &Source| source.stated(|process| &process.command).map(program_name);
            return program(own).zip(program(more)).is_none_or(|(own, more)| own == more);
        }
        // A folder may be named for anything, so it is taken for a host only beside its like, and with the same kernels.
        let is_one_cluster = names::cluster_of(own_host) == names::cluster_of(other_host);
        (is_one_cluster || own.pass_folder().is_some()) && own.preview().resembles(more.preview())
    }

    /// Whether two groups of stated ranks can be of one job. They can, unless one host's clock shows that they ran in turn.
    pub fn may_be_one_job(&self, other: &Self) -> bool {
        let is_ours = self.first().stated(|process| &process.invocation).is_some();
        let is_stated_alike = is_ours && self.job.is_some() && self.job == other.job;
        // Ranks that never ran at the same time say nothing by not having done so here.
        let can_tell =
            self.states_hosts && other.states_hosts && (self.is_concurrent || other.is_concurrent);
        if is_stated_alike || !can_tell {
            return true;
        }
        let have_lifetimes =
            self.first().lifetime().is_some() && other.first().lifetime().is_some();
        let allowed = if have_lifetimes { 0 } else { STAGGER_NS };
        other.hosts.iter().all(|(host, span)| {
            let own = self.hosts.get(host).copied().flatten();
            own.zip(*span).is_none_or(|(own, more)| own.gap_to(more) <= allowed)
        })
    }

    /// The time between the writing of their files.
    pub fn distance(&self, other: &Self) -> Duration {
        let Some((own, more)) = self.dates.zip(other.dates) else { return Duration::ZERO };
        more.0.duration_since(own.1).or(own.0.duration_since(more.1)).unwrap_or_default()
    }

    /// Whether a file without events may have been written while the group ran.
    pub fn was_written_around(&self, blank: &Source) -> bool {
        let length = self.first().span().map_or(0, |span| span.end - span.start);
        let Some((own, other)) = self.first().modified().zip(blank.modified()) else { return true };
        let gap = own.duration_since(other).unwrap_or_else(|earlier| earlier.duration());
        gap <= WRITING_TIME + Duration::from_nanos(length)
    }

    fn was_written_apart_from(&self, other: &Self) -> bool {
        let length = |group: &Self| group.first().span().map_or(0, |span| span.end - span.start);
        self.distance(other) > WRITING_TIME + Duration::from_nanos(length(self).max(length(other)))
    }
}
