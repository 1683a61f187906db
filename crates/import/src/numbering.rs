//! Which rank a unit or a process is.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::path::{Path, PathBuf};

use gfxprof_base::{in_order, threads};
use gfxprof_model::ProcessId;
use gfxprof_ranks::{Numbered, Standing};

use crate::Trace;
use crate::events::Unit;

/// The ranks that a unit holds.
#[derive(Clone)]
pub(crate) struct Held {
    pub rank: u32,
    standing: Standing,
    /// All of them, if it is a merged file. Otherwise empty.
    pub merged: Vec<u32>,
}

/// What a unit goes by.
pub(crate) fn path_of(unit: &Unit) -> PathBuf {
    unit.files().first().copied().unwrap_or(Path::new("")).to_owned()
}

fn number(units: &[Unit]) -> Vec<Held> {
    let (mut pending, mut recorded) = (units.iter(), Vec::new());
    let Ok(()) = in_order::<_, _, _, Infallible>(
        threads(),
        || (),
        |_| Ok(pending.next()),
        // Reopened, so that an unzipped copy does not outlive the look.
        |_, unit| Ok(unit.reopen().recorded_ranks()),
        |ranks| {
            recorded.push(ranks);
            Ok(())
        },
    );
    let paths: Vec<PathBuf> = units.iter().map(path_of).collect();
    let lowest: Vec<Option<u32>> = recorded.iter().map(|ranks| ranks.first().copied()).collect();
    let held = |(Numbered { rank, standing }, ranks): (_, Vec<u32>)| Held {
        rank,
        standing,
        merged: if ranks.len() > 1 { ranks } else { Vec::new() },
    };
    gfxprof_ranks::number(&paths, &lowest).into_iter().zip(recorded).map(held).collect()
}

impl Trace {
    /// Whether it is one unit, and no part of a larger job.
    pub fn is_alone(&self) -> bool {
        self.units.len() == 1 && self.held.get().is_none_or(Vec::is_empty)
    }

    pub(crate) fn held(&self) -> &[Held] {
        self.held
            .get_or_init(|| if self.units.len() == 1 { Vec::new() } else { number(&self.units) })
    }

    pub(crate) fn may_mix_ranks(&self) -> bool {
        self.is_alone() || self.held().iter().any(|held| !held.merged.is_empty())
    }

    /// Whether it is of a job, going by its files and the ranks that they record.
    pub fn has_several_ranks(&self) -> bool {
        !self.is_alone() || self.units[0].recorded_ranks().len() > 1
    }

    /// For a trace that [has several ranks](Self::has_several_ranks). It holds during a scan too.
    pub fn rank_of(&self, process: ProcessId) -> Numbered {
        let process = &self.dictionary.processes[process];
        match (self.held().get(process.unit), process.rank) {
            (Some(held), own) if held.merged.is_empty() || own.is_none() => {
                Numbered { rank: held.rank, standing: held.standing }
            }
            (_, Some(rank)) => Numbered { rank, standing: Standing::Stated },
            _ => Numbered { rank: 0, standing: Standing::Presumed },
        }
    }

    /// `None` if the unit is all of the input, or holds several ranks.
    pub fn rank_of_unit(&self, unit: usize) -> Option<u32> {
        self.held().get(unit).filter(|held| held.merged.is_empty()).map(|held| held.rank)
    }

    /// After a scan, the rank of each process.
    pub fn process_ranks(&self) -> Vec<Numbered> {
        let processes = || self.dictionary.processes.iter();
        let recorded: BTreeSet<u32> = processes().filter_map(|(_, it)| it.rank).collect();
        match self.dictionary.processes.count() {
            _ if !self.is_alone() || recorded.len() > 1 => {
                processes().map(|(id, _)| self.rank_of(id)).collect()
            }
            1 => gfxprof_ranks::number(&[path_of(&self.units[0])], &[recorded.first().copied()]),
            _ => self.places(),
        }
    }

    /// Numbers the processes of one file in the order of their pids.
    fn places(&self) -> Vec<Numbered> {
        let mut order: Vec<_> = self.dictionary.processes.iter().collect();
        order.sort_by_key(|(_, process)| (process.pid, &process.guid));
        let mut places = vec![Numbered { rank: 0, standing: Standing::Presumed }; order.len()];
        (0..).zip(order).for_each(|(place, (id, _))| places[usize::from(id)].rank = place);
        places
    }
}
