//! From sources to runs: with their ranks numbered, oldest first, and named.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gfxprof_base::{InputError, Notice, NoticeCode, inputs, natural_key};
use gfxprof_model::{RankNumber, Standing};

use super::age::sort_by_age;
use super::kinds::Format;
use super::names;
use super::numbering::{number, read_stated_ranks};
use super::passes::{self, Passes};
use super::repeats::{Origin, Repeat, drop_repeats};
use super::rocprof::drop_printouts;
use super::run::{Rank, Run, concatenated};
use super::source::{Member, Source};
use super::walk::Listing;
use crate::events::{Unit, csv};

/// A notice names this many files, and counts the rest.
const NAMED_FILES: usize = 3;

/// The runs in one folder, or under one prefix. There is at least one.
pub fn of_folder(path: &Path, listing: Listing) -> Result<Vec<Run>, InputError> {
    let (mut found, template) = sort_out(path, listing, Origin::Folder)?;
    if found.len() > 1 {
        found.sort_by_cached_key(|passes| natural_key(&passes[0][0][0].path));
        // A process that recorded nothing cannot date its run.
        sort_by_age(&mut found, |passes| {
            let timed = passes[0].iter().flatten().find(|source| source.span().is_some());
            timed.unwrap_or(&passes[0][0][0])
        });
    }
    let run = |passes| Run { ranks: numbered(ranks_of(passes, true)), ..template.clone() };
    let mut runs: Vec<Run> = found.into_iter().map(run).collect();
    name(&mut runs, path);
    Ok(runs)
}

/// The sources that the user listed, as one run. Evidence still decides which of them are compared as ranks.
pub fn as_one(title: &Path, mut listing: Listing) -> Result<Run, InputError> {
    let order: Vec<PathBuf> = listing.sources.iter().map(|source| source.path.clone()).collect();
    for source in &mut listing.sources {
        source.place = names::last_parts(&source.stem);
    }
    let (found, template) = sort_out(title, listing, Origin::Listed)?;
    let is_alone = found.len() == 1;
    let mut ranks: Vec<_> =
        found.into_iter().flat_map(|passes| ranks_of(passes, is_alone)).collect();
    let places: BTreeMap<&PathBuf, usize> = order.iter().zip(0..).collect();
    ranks.sort_by_key(|(passes, _)| places.get(&passes[0][0].path));
    Ok(Run { ranks: numbered(ranks), ..template })
}

/// Returns the runs, and a run without ranks that has what holds for them all.
fn sort_out(
    path: &Path,
    listing: Listing,
    origin: Origin,
) -> Result<(Vec<Passes>, Run), InputError> {
    let Listing { mut sources, unreadable, mut passed_over, .. } = listing;
    drop_agent_tables(&mut sources)?;
    if sources.is_empty() {
        let nothing = "holds no trace and no counters: no rocpd or .rpd database, no rocprof CSV file, no JSON trace and no Perfetto trace";
        let cause = unreadable.into_iter().chain(passed_over).next();
        return Err(InputError::new(
            path,
            cause.map_or(nothing.into(), |cause| format!("{nothing}. {cause}")),
        ));
    }
    let mut repeats = Vec::new();
    drop_printouts(&mut sources);
    if sources.len() > 1 {
        read_stated_ranks(&mut sources);
        if origin == Origin::Folder {
            passed_over.extend(drop_other_databases(&mut sources));
        }
        repeats = drop_repeats(&mut sources, origin);
    }
    let mut sources: Vec<Source> = sources.into_iter().flat_map(split_passes).collect();
    if let [only] = &mut sources[..] {
        only.rank = only.rank.or(names::named_rank(&names::last_parts(&only.stem)));
    }
    let notices = notices(&unreadable, &passed_over, &repeats);
    let template = Run {
        name: String::new(),
        path: path.into(),
        notices,
        unreadable,
        ranks: Vec::new(),
        keeps_command: false,
    };
    Ok((passes::find(sources.into_iter().map(Arc::new).collect()), template))
}

/// A table of agents alone is what a process leaves that ran nothing.
fn drop_agent_tables(sources: &mut Vec<Source>) -> Result<(), InputError> {
    let is_table = |source: &Source| source.unit.files().into_iter().all(csv::is_agent_table);
    if let Some(first) = sources.first()
        && sources.iter().all(is_table)
    {
        return Err(InputError::new(
            &first.path,
            "lists agents but no events, and no trace file was given with it",
        ));
    }
    sources.retain(|source| !is_table(source));
    Ok(())
}

/// Drops the sound databases that hold something else than a trace, and returns those that users may have meant to be read.
fn drop_other_databases(sources: &mut Vec<Source>) -> Vec<InputError> {
    let other_content = |source: &Source| match &source.unit {
        Unit::Database(database)
            if source.format == Format::Database
                && source.processes().is_empty()
                && source.rank.is_none() =>
        {
            database.other_content()
        }
        _ => None,
    };
    let contents: Vec<_> = sources.iter().map(other_content).collect();
    if contents.iter().all(Option::is_some) {
        return Vec::new();
    }
    let mut verdicts = contents.iter();
    sources.retain(|_| verdicts.next().is_some_and(Option::is_none));
    let (reports, others): (Vec<_>, Vec<_>) =
        contents.into_iter().flatten().partition(|content| content.is_report);
    reports.iter().for_each(|report| inputs::forget(&report.error.path));
    others.into_iter().map(|content| content.error).collect()
}

/// A merge of counter passes holds each as a process. They are taken apart again, so that they are not taken for ranks.
fn split_passes(source: Source) -> Vec<Source> {
    if source.holds_passes() { source.parts() } else { vec![source] }
}

/// Each rank's processes in each pass, and whether evidence joins it to other ranks.
fn ranks_of(passes: Passes, is_alone: bool) -> Vec<(Vec<Member>, bool)> {
    let has_peers = is_alone || passes[0].len() > 1;
    let are_stated = passes.iter().flatten().all(|member| member[0].rank.is_some());
    let ranks: Vec<Vec<Member>> = if passes.len() == 1 {
        passes.into_iter().flatten().map(|member| vec![member]).collect()
    } else if are_stated {
        let mut ranks = BTreeMap::<_, Vec<Member>>::new();
        passes
            .into_iter()
            .flatten()
            .for_each(|member| ranks.entry(member[0].rank).or_default().push(member));
        ranks.into_values().collect()
    } else if passes.iter().all(|pass| pass.len() == passes[0].len()) {
        lined_up(passes)
    } else {
        // Nothing says which process of one pass is which of the next.
        vec![passes.into_iter().map(|pass| pass.concat()).collect()]
    };
    ranks.into_iter().map(|rank| (rank, has_peers)).collect()
}

/// Pids differ from pass to pass, so a process is known by its folder and its GPU.
fn lined_up(passes: Passes) -> Vec<Vec<Member>> {
    let mut ranks = vec![Vec::new(); passes[0].len()];
    let first_names: Vec<PathBuf> = passes[0].iter().map(|member| member[0].path.clone()).collect();
    for mut pass in passes {
        let paths: Vec<_> = pass.iter().map(|member| member[0].path.as_path()).collect();
        let are_counted = names::counted(&paths).is_some();
        if !are_counted && pass.len() > 1 {
            pass.sort_by_cached_key(|member| {
                let first = &member[0];
                (
                    first.host().map(str::to_owned),
                    first.stem.parent().map(natural_key),
                    first.preview().gpu,
                )
            });
        }
        ranks.iter_mut().zip(pass).for_each(|(rank, member)| rank.push(member));
    }
    ranks.sort_by_key(|rank: &Vec<Member>| {
        first_names.iter().position(|path| *path == rank[0][0].path)
    });
    ranks
}

fn numbered(ranks: Vec<(Vec<Member>, bool)>) -> Vec<Rank> {
    let firsts: Vec<_> =
        ranks.iter().map(|(passes, has_peers)| (&*passes[0][0], *has_peers)).collect();
    let mut by_number = BTreeMap::<u32, (Standing, Vec<Vec<Member>>)>::new();
    for (RankNumber { rank, standing }, (passes, _)) in number(&firsts).into_iter().zip(ranks) {
        by_number.entry(rank).or_insert((standing, Vec::new())).1.push(passes);
    }
    let rank = |(rank, (standing, parts)): (u32, (Standing, Vec<Vec<Member>>))| Rank {
        number: RankNumber { rank, standing },
        passes: concatenated(parts.iter().map(Vec::as_slice)),
    };
    by_number.into_iter().map(rank).collect()
}

/// A run goes by its folder if it has one to itself, and otherwise by the start of its files' names.
fn name(runs: &mut [Run], root: &Path) {
    let is_alone = runs.len() == 1;
    let places = |run: &Run| Vec::from_iter(run.sources().map(|source| source.place.clone()));
    let folders: Vec<PathBuf> = runs.iter().map(common_folder).collect();
    let firsts: Vec<PathBuf> = runs.iter().map(|run| run.ranks[0].first().place.clone()).collect();
    for (index, run) in runs.iter_mut().enumerate() {
        let is_shared = |place: &Path, by: &[PathBuf]| {
            (0..by.len()).any(|other| other != index && by[other].starts_with(place))
        };
        let first = run.ranks[0].first();
        let name = if !is_shared(&folders[index], &firsts) {
            folders[index].clone()
        } else if run.ranks.len() == 1
            && matches!(run.ranks[0].passes.len(), 2 | 3)
            && first.pass_folder().is_none()
        {
            let stems = places(run).into_iter().map(|place| place.display().to_string());
            Vec::from_iter(stems).join("+").into()
        } else if is_shared(&first.place, &firsts) && !first.is_workload {
            first.place.with_file_name(first.pattern().file_name().unwrap_or_default())
        } else {
            first.place.clone()
        };
        let name = if name.as_os_str().is_empty() { ".".into() } else { name };
        if !is_alone || first.is_workload {
            run.path = if run.ranks.len() == 1 && first.is_workload {
                first.path.clone()
            } else if is_alone {
                root.into()
            } else {
                root.join(&name)
            };
        }
        run.name = name.display().to_string();
    }
}

fn common_folder(run: &Run) -> PathBuf {
    let folder = |source: &Arc<Source>| match source.is_workload {
        true => source.place.clone(),
        false => source.place.parent().map(Path::to_owned).unwrap_or_default(),
    };
    let common = |left: PathBuf, right: PathBuf| {
        left.iter()
            .zip(&right)
            .take_while(|(left, right)| left == right)
            .map(|(part, _)| part)
            .collect()
    };
    run.sources().map(folder).reduce(common).unwrap_or_default()
}

fn notices(
    unreadable: &[InputError],
    passed_over: &[InputError],
    repeats: &[Repeat],
) -> Vec<Notice> {
    let unreadable = unreadable
        .iter()
        .map(|error| format!("cannot be read, and whatever it holds is left out: {error}"));
    let passed_over = passed_over.iter().map(|error| format!("not read: {error}"));
    let repeats = repeats.iter().map(|Repeat { dropped, read }| {
        format!("{} repeats events of {}, which is read instead", dropped.display(), read.display())
    });
    let mut notices = Vec::new();
    for (code, mut messages) in [
        (NoticeCode::UnreadableInput, Vec::from_iter(unreadable)),
        (NoticeCode::PassedOver, Vec::from_iter(passed_over)),
        (NoticeCode::RepeatedProcess, Vec::from_iter(repeats)),
    ] {
        let more = messages.len().saturating_sub(NAMED_FILES);
        messages.truncate(NAMED_FILES);
        if more > 0 {
            messages[NAMED_FILES - 1] += &format!(" ({more} more of this kind)");
        }
        notices.extend(messages.into_iter().map(|message| Notice::new(code, message)));
    }
    notices
}
