//! Joins the processes of one execution of a program.
//!
//! That needs evidence: ranks that files or folders state, times that overlap, or different hosts. Being in one folder is none.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashSet;
use gfxprof_base::natural_key;
use indexmap::IndexMap;

use super::age::sort_by_age;
use super::group::Group;
use super::names;
use super::source::{Member, Source, look_at_all};

/// A profiler that is started again and again in one process writes its files within this time of each other.
const CYCLE_GAP_NS: u64 = 1800 * 1_000_000_000;
/// Dates that differ by less than this do not tell which job is nearer.
const DATE_STEP_SECONDS: u64 = 60;

/// The ranks of one execution.
pub type Execution = Vec<Member>;

/// `sources` are all in one pass folder, or in none.
pub fn find(sources: Vec<Arc<Source>>) -> Vec<Execution> {
    let (workloads, traces): (Vec<_>, Vec<_>) =
        sources.into_iter().partition(|source| source.is_workload);
    let (ranked, apart): (Vec<_>, Vec<_>) =
        workloads.into_iter().partition(|source| source.rank.is_some());
    let mut executions: Vec<Execution> =
        apart.into_iter().map(|source| vec![vec![source]]).collect();
    executions.extend(jobs(ranked.into_iter().map(|source| vec![source]).collect()));

    let mut found = of_traces(&traces);
    if found.len() > 1 && traces.iter().any(|source| !source.is_measured()) {
        // What was seen of their starts did not join them, but their ends may.
        look_at_all(&traces, Source::measure);
        found = of_traces(&traces);
    }
    executions.extend(found);
    for execution in &mut executions {
        execution.sort_by_cached_key(|member| natural_key(&member[0].path));
    }
    executions
}

fn of_traces(sources: &[Arc<Source>]) -> Vec<Execution> {
    if let [only] = sources {
        return vec![vec![vec![only.clone()]]];
    }
    let (ranked, unranked): (Vec<_>, Vec<_>) =
        sources.iter().cloned().partition(|source| source.rank.is_some());
    let jobs = jobs(ranks_with_their_parts(ranked));
    if unranked.is_empty() {
        return jobs;
    }
    look_at_all(sources, |source| _ = source.preview());
    let places: Vec<_> = unranked.iter().map(|source| source.place.as_path()).collect();
    let is_counted = names::counted(&places).is_some();
    let alone = unranked.iter().map(|source| Group::of(vec![source.clone()], is_counted));
    let groups = join_invocations(jobs.into_iter().map(joined).chain(alone).collect());
    let (timed, untimed): (Vec<_>, Vec<_>) =
        groups.into_iter().partition(|group| group.span.is_some() || group.is_ranked());
    // Which stated ranks belong together has been settled already.
    let groups = join_concurrent(timed, |own, other| !(own.is_ranked() && other.is_ranked()));
    let mut groups = join_across(groups, |own, other| {
        !(own.is_ranked() && other.is_ranked()) && own.is_on_other_hosts(other)
    });
    untimed.into_iter().for_each(|group| place_untimed(group, &mut groups));
    groups.into_iter().map(|group| group.members).collect()
}

fn joined(members: Vec<Member>) -> Group {
    let groups = members.into_iter().map(|member| Group::of(member, false));
    let whole = groups.reduce(|mut whole, group| {
        whole.absorb(group);
        whole
    });
    whole.expect("a job has ranks")
}

/// Files that state the same rank of the same job are parts of one rank.
fn ranks_with_their_parts(sources: Vec<Arc<Source>>) -> Vec<Member> {
    let mut by_rank = BTreeMap::<_, Vec<Member>>::new();
    for source in sources {
        let members = by_rank.entry(source.rank).or_default();
        match members.iter_mut().find(|member| member.iter().any(|part| are_parts(part, &source))) {
            Some(member) => member.push(source),
            None => members.push(vec![source]),
        }
    }
    by_rank.into_values().flatten().collect()
}

fn are_parts(own: &Source, other: &Source) -> bool {
    if let Some((own, other)) = invocation(own).zip(invocation(other)) {
        return own == other;
    }
    let are_neighbours = own.stem.parent() == other.stem.parent() && own.stem != other.stem;
    let job = |source| Source::stated(source, |process| &process.job);
    if !are_neighbours
        || own.host() != other.host()
        || job(own) != job(other)
        || own.is_merged()
        || other.is_merged()
    {
        return false;
    }
    if own.has_counters() && other.has_counters() && own.counter_names() != other.counter_names() {
        return false;
    }
    let (Some(spans), Some(pids)) = (own.span().zip(other.span()), own.pid().zip(other.pid()))
    else {
        return false;
    };
    match pids.0 == pids.1 {
        // Containers give every run the same pids, but no process lives twice.
        true => {
            own.lifetime().is_none()
                && !spans.0.overlaps(spans.1)
                && spans.0.gap_to(spans.1) <= CYCLE_GAP_NS
                && own.format == super::kinds::Format::Json
        }
        false => spans.0.overlaps(spans.1),
    }
}

fn invocation(source: &Source) -> Option<&str> {
    source.package.as_deref().or(source.stated(|process| &process.invocation))
}

/// Sorts stated ranks into jobs.
fn jobs(members: Vec<Member>) -> Vec<Execution> {
    let stated: HashSet<_> =
        members.iter().filter_map(|member| member[0].stated(|process| &process.job)).collect();
    let is_one_job = stated.len() < 2;
    let by_path = if is_one_job { split_by_path(members, 0) } else { vec![members] };
    let mut jobs = Vec::new();
    for members in by_path.into_iter().filter(|members| !members.is_empty()) {
        let has_repeats = most_repeats(&members) > 1;
        // Only a host's clock can show that ranks of different numbers are of different jobs.
        let has_clocks = members
            .iter()
            .any(|member| member[0].host().is_some() && member[0].unit.is_quick_to_time());
        if is_one_job && !has_repeats && !has_clocks {
            jobs.push(members);
            continue;
        }
        look_at_all(members.iter().flatten(), |source| _ = source.preview());
        let groups = members.into_iter().map(|member| Group::of(member, false)).collect();
        let groups = join_across(join_concurrent(groups, |_, _| true), Group::may_be_one_job);
        jobs.extend(groups.into_iter().map(|group| group.members));
    }
    jobs
}

/// How many times the commonest rank occurs. There are at least that many jobs.
fn most_repeats(members: &[Member]) -> usize {
    let mut counts = BTreeMap::<u32, usize>::new();
    members
        .iter()
        .flat_map(|member| member[0].ranks())
        .for_each(|rank| *counts.entry(rank).or_default() += 1);
    counts.into_values().max().unwrap_or(0)
}

/// Where ranks repeat, splits them at the first part of their paths that tells the repeats apart, as `before/` and `after/` do.
fn split_by_path(members: Vec<Member>, depth: usize) -> Vec<Vec<Member>> {
    let repeats = most_repeats(&members);
    if repeats < 2 || members.iter().all(|member| member[0].place.iter().count() <= depth) {
        return vec![members];
    }
    let part = |member: &Member| {
        let name = member[0].place.iter().nth(depth).unwrap_or_default();
        names::without_rank(name, member[0].rank.unwrap_or(0))
    };
    // With more names than jobs, the part names something else, such as hosts or pids.
    if members.iter().map(part).collect::<HashSet<_>>().len() > repeats {
        return split_by_path(members, depth + 1);
    }
    let mut parts = IndexMap::<String, Vec<Member>>::new();
    members.into_iter().for_each(|member| parts.entry(part(&member)).or_default().push(member));
    parts.into_values().flat_map(|members| split_by_path(members, depth + 1)).collect()
}

/// The processes that one `gfxprof trace` recorded, or that one package lists, are of one execution, even if they ran in turn.
fn join_invocations(groups: Vec<Group>) -> Vec<Group> {
    let (mut joined, mut places) = (Vec::<Group>::new(), BTreeMap::<String, usize>::new());
    for group in groups {
        let own: Vec<String> = group
            .members
            .iter()
            .filter_map(|member| invocation(&member[0]))
            .map(Into::into)
            .collect();
        let known = own.iter().find_map(|invocation| places.get(invocation).copied());
        places
            .extend(own.into_iter().map(|invocation| (invocation, known.unwrap_or(joined.len()))));
        match known {
            Some(place) => joined[place].absorb(group),
            None => joined.push(group),
        }
    }
    joined
}

fn join_concurrent(
    mut groups: Vec<Group>,
    may_join: impl Fn(&Group, &Group) -> bool,
) -> Vec<Group> {
    groups.sort_by_key(|group| group.span.map(|span| span.start));
    let mut joined = Vec::<Group>::new();
    for group in groups {
        let fits = |known: &&mut Group| {
            known.overlaps(&group) && may_join(known, &group) && !known.conflicts(&group)
        };
        match joined.iter_mut().find(fits) {
            Some(known) => known.absorb(group),
            None => joined.push(group),
        }
    }
    joined
}

/// Joins groups whose times say nothing of each other. The newest go first, so that each host's latest run finds the others'.
fn join_across(
    mut groups: Vec<Group>,
    belong_together: impl Fn(&Group, &Group) -> bool,
) -> Vec<Group> {
    sort_by_age(&mut groups, |group| group.first());
    let mut joined = Vec::<Group>::new();
    for group in groups.into_iter().rev() {
        let fitting = joined
            .iter_mut()
            .filter(|known| !known.conflicts(&group) && belong_together(known, &group));
        match fitting.min_by_key(|known| known.distance(&group).as_secs() / DATE_STEP_SECONDS) {
            Some(known) => known.absorb(group),
            None => joined.push(group),
        }
    }
    joined.reverse();
    joined
}

/// A damaged or empty file goes with the run whose path is most like its own, so that the run's report names it.
/// One that was written long before or after every run is what another run left.
fn place_untimed(group: Group, groups: &mut Vec<Group>) {
    let own = group.first().clone();
    let has_events = !own.preview().kernels.is_empty();
    let fits = |known: &&mut Group| {
        let is_neighbour =
            known.first().stem.parent() == own.stem.parent() || known.is_on_other_hosts(&group);
        if has_events {
            known.span.is_none() && is_neighbour && !known.conflicts(&group)
        } else {
            known.was_written_around(&own)
        }
    };
    let likeness = |known: &&mut Group| {
        let paths =
            [&own.stem, &known.first().stem].map(|path| path.as_os_str().as_encoded_bytes());
        let common_folders = own
            .stem
            .iter()
            .zip(&known.first().stem)
            .take_while(|(own, other)| own == other)
            .count();
        (
            common_folders,
            names::pattern(own.stem.as_os_str()) == names::pattern(known.first().stem.as_os_str()),
            paths[0] == paths[1],
        )
    };
    match groups.iter_mut().filter(fits).max_by_key(likeness) {
        Some(known) => known.absorb(group),
        None => groups.push(group),
    }
}
