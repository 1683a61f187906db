//! One execution of a program, on one rank or many, with whatever was recorded of it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use gfxprof_base::{InputError, Notice};
use gfxprof_model::{RankNumber, Standing};

use super::source::{MachineFiles, Member, Source};
use crate::Trace;
use crate::counters::{CounterFile, Files};
use crate::events::Unit;
use crate::events::sqlite::Database;
use crate::unfiltered::{Unfiltered, UnitRanks};

/// Nothing more of it is read until its timeline is scanned or its counters are asked for.
#[derive(Clone)]
pub struct Run {
    /// Its place in the folder that holds it. `--run` takes this.
    pub name: String,
    /// The path that the user gave, or its own if that holds other runs too.
    pub path: PathBuf,
    /// What discovery has to say of it.
    pub notices: Vec<Notice>,
    /// What may have belonged to it and could not be looked into. A gate must not pass without it.
    pub unreadable: Vec<InputError>,
    /// In the order of their numbers.
    pub(super) ranks: Vec<Rank>,
    pub(super) keeps_command: bool,
}

#[derive(Clone)]
pub(super) struct Rank {
    pub number: RankNumber,
    /// Its processes in each pass. A run without counters has one.
    pub passes: Vec<Member>,
}

/// The counters of one rank.
pub struct CounterRank {
    pub rank: u32,
    /// Its folder, or its file in the first pass.
    pub path: PathBuf,
    pub files: Result<Files, InputError>,
}

impl Rank {
    pub fn first(&self) -> &Source {
        &self.passes[0][0]
    }

    /// Each process of the first pass, with its replays in the others.
    fn units(&self) -> Vec<(Unit, &Source)> {
        let replays = |place: usize| {
            self.passes
                .iter()
                .filter_map(move |pass| pass.get(place))
                .flat_map(|source| source.unit.passes())
        };
        let unit = |place| Unit::of_passes(replays(place).cloned().collect());
        self.passes[0].iter().enumerate().map(|(place, source)| (unit(place), &**source)).collect()
    }

    fn counter_files(&self) -> Result<Files, InputError> {
        let mut counters: Vec<CounterFile> = Vec::new();
        let is_elsewhere = |pass: &Member| pass[0].place.parent() != self.first().place.parent();
        let are_in_folders = self.passes.iter().any(is_elsewhere);
        for pass in &self.passes {
            for source in pass {
                let folder = source.pass_folder().map(|folder| folder.display().to_string());
                let own = source.counters.iter().cloned();
                counters.extend(own.map(|file| match &folder {
                    _ if source.is_workload => file,
                    Some(folder) => CounterFile { pass: folder.clone(), ..file },
                    // The processes of one pass must have one name.
                    None => CounterFile { pass: pass_name(&pass[0], are_in_folders), ..file },
                }));
            }
        }
        let first = self.first();
        match &first.unit {
            Unit::Damaged(error) if counters.is_empty() => Err(error.clone()),
            _ if counters.is_empty() => Err(no_counters(&first.path)),
            _ => {
                let MachineFiles { sysinfo, roofline } = first.machine_files.clone();
                let mut files = Files::new(counters, sysinfo, roofline);
                // rocprof v1's JSON is read as a database.
                files.are_databases |=
                    files.counters.iter().all(|file| Database::new(&file.path).is_printout());
                Ok(files)
            }
        }
    }
}

fn pass_name(source: &Source, with_folder: bool) -> String {
    let name = source.counters.first().map_or("", |file| &file.pass);
    if with_folder { source.place.with_file_name(name).display().to_string() } else { name.into() }
}

pub(super) fn no_counters(path: &Path) -> InputError {
    let cause = "holds no hardware counters (pmc_perf.csv, results_pmc_perf_*.csv, *_counter_collection.csv or *.db). \
                 For a trace's kernels and their times, run `gfxprof summary -i` on it; to collect counters, run `gfxprof profile`";
    InputError::new(path, cause)
}

impl Run {
    pub(super) fn sources(&self) -> impl Iterator<Item = &Arc<Source>> {
        self.ranks.iter().flat_map(|rank| rank.passes.iter().flatten())
    }

    pub fn has_counters(&self) -> bool {
        self.sources().any(|source| source.has_counters())
    }

    /// Whether its times were recorded for their own sake. Counting serializes the kernels and slows the program.
    pub fn has_timeline(&self) -> bool {
        let is_one_database = matches!(&self.ranks[..], [only] if only.passes.len() == 1 && only.first().unit.is_database());
        is_one_database || self.sources().any(|source| !source.has_counters())
    }

    /// Whether it has the times of several passes. Its timeline shows only the first's.
    pub fn may_have_passes(&self) -> bool {
        self.ranks.iter().any(|rank| rank.passes.len() > 1 || rank.first().is_workload)
    }

    /// Whether its reports may show the program's arguments.
    pub fn keeps_command(&self) -> bool {
        self.keeps_command
    }

    /// Its timeline. Each dispatch occurs once, with the times of the first pass and the counters of all.
    pub fn trace(&self) -> Trace {
        self.trace_of(Rank::units)
    }

    /// Every pass as the process that it was, for a format that is to keep them apart.
    pub fn trace_of_all_passes(&self) -> Trace {
        self.trace_of(|rank| {
            let sources = rank.passes.iter().flatten();
            sources
                .flat_map(|source| {
                    source.unit.passes().iter().map(|unit| (unit.clone(), &**source))
                })
                .collect()
        })
    }

    fn trace_of(&self, units_of: fn(&Rank) -> Vec<(Unit, &Source)>) -> Trace {
        let all: Vec<_> = self
            .ranks
            .iter()
            .flat_map(|rank| units_of(rank).into_iter().map(|own| (rank.number, own)))
            .collect();
        let is_alone = all.len() == 1;
        let numbered = |(number, (unit, source)): (RankNumber, (Unit, &Source))| {
            let merged =
                if is_alone || !source.is_merged() { Vec::new() } else { source.recorded_ranks() };
            (unit, UnitRanks { number, merged })
        };
        let mut trace = Unfiltered::of_ranks(all.into_iter().map(numbered).collect(), is_alone);
        self.notices
            .iter()
            .for_each(|notice| trace.dictionary.notice(notice.code, &notice.message));
        if self.keeps_command {
            trace.keep_command();
        }
        trace.into()
    }

    /// Its counters, by rank. Processes that nothing shows to be ranks are read as one.
    pub fn counter_ranks(&self) -> Vec<CounterRank> {
        let mut ranks: Vec<Rank> = self.ranks.iter().flat_map(split_merged).collect();
        // A launcher or a data loader counts nothing, and is no rank here.
        let counts = |rank: &Rank| {
            rank.number.standing == Standing::Stated
                || rank.passes.iter().flatten().any(|source| source.has_counters())
        };
        if ranks.len() > 1 && ranks.iter().any(counts) {
            ranks.retain(counts);
        }
        if ranks.len() > 1 && ranks.iter().all(|rank| rank.number.standing == Standing::Apart) {
            ranks = vec![Rank {
                number: ranks[0].number,
                passes: concatenated(ranks.iter().map(|rank| &rank.passes[..])),
            }];
        }
        ranks.sort_by_key(|rank| rank.number.rank);
        let is_alone = ranks.len() == 1;
        let counters = |rank: &Rank| {
            let first = rank.first();
            let own = first
                .counters
                .first()
                .filter(|_| !first.is_workload)
                .map_or(&first.path, |file| &file.path);
            let path = if is_alone { self.path.clone() } else { own.clone() };
            CounterRank { rank: rank.number.rank, path, files: rank.counter_files() }
        };
        ranks.iter().map(counters).collect()
    }
}

/// The processes of several ranks, pass by pass.
pub(super) fn concatenated<'a>(ranks: impl Iterator<Item = &'a [Member]>) -> Vec<Member> {
    let mut passes = Vec::<Member>::new();
    for own in ranks {
        passes.resize(passes.len().max(own.len()), Vec::new());
        passes.iter_mut().zip(own).for_each(|(all, more)| all.extend_from_slice(more));
    }
    passes
}

/// Each rank of a merged database on its own, numbered as its timeline numbers them.
fn split_merged(rank: &Rank) -> Vec<Rank> {
    let mut parts = match &rank.passes[..] {
        [pass] if pass.len() == 1 => pass[0].parts(),
        _ => Vec::new(),
    };
    if parts.is_empty() {
        return vec![rank.clone()];
    }
    let identity =
        |part: &Source| part.processes().first().map(|process| (process.pid, process.guid.clone()));
    parts.sort_by_cached_key(identity);
    let are_stated = rank.first().recorded_ranks().len() > 1;
    let mut ranks = Vec::<Rank>::new();
    for (place, part) in (0..).zip(parts) {
        let number = match part.recorded_ranks().first() {
            Some(&rank) if are_stated => RankNumber { rank, standing: Standing::Stated },
            _ if !rank.first().recorded_ranks().is_empty() => {
                RankNumber { standing: Standing::Presumed, ..rank.number }
            }
            _ => RankNumber { rank: place, standing: Standing::Presumed },
        };
        match ranks.iter_mut().find(|known| known.number.rank == number.rank) {
            Some(known) => known.passes[0].push(part.into()),
            None => ranks.push(Rank { number, passes: vec![vec![part.into()]] }),
        }
    }
    ranks
}
