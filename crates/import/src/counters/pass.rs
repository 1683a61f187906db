//! Passes: recordings of the same counters put together, and tied to the workload's dispatches.

use std::io;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use gfxprof_base::Spill;
use indexmap::{IndexMap, IndexSet};

use super::recording::{Recording, Table};
use super::vitals::Vitals;

/// In a list of launches: there is none.
const NONE: u32 = u32::MAX;
/// A pass's launches beyond this wait on disk.
const WAITING_BYTES: usize = 4 << 20;

/// One run of the program with one set of counters, or with rotating counters the launches that had one set.
#[derive(Debug, Default)]
pub struct Pass {
    pub name: String,
    /// It was joined from all passes, and its durations stand for them all.
    pub merged: bool,
    pub launches: usize,
    /// Each table, and the launch that its first row is.
    pub tables: Vec<(usize, Table)>,
    /// By launch.
    pub durations: Vec<f64>,
    /// By launch, as far as any has them.
    pub vitals: Vec<Vitals>,
    pub own: Places,
    /// With rotating counters: the launch of the same round that had this set.
    pub of_round: Option<Places>,
}

/// For each dispatch, a launch of a pass.
#[derive(Debug, Default)]
pub struct Places {
    /// Up to here, as in most passes throughout, dispatch `n` is launch `n`.
    alike: u32,
    rest: Vec<u32>,
}

impl Places {
    #[inline]
    pub fn get(&self, dispatch: u32) -> Option<usize> {
        let launch = match dispatch.checked_sub(self.alike) {
            None => dispatch,
            Some(later) => *self.rest.get(later as usize)?,
        };
        (launch != NONE).then_some(launch as usize)
    }

    /// Each dispatch is set once at most.
    pub fn set(&mut self, dispatch: u32, launch: u32) {
        if self.rest.is_empty() && [dispatch, launch] == [self.alike; 2] {
            self.alike += 1;
        } else {
            let later = (dispatch - self.alike) as usize;
            self.rest.resize(self.rest.len().max(later + 1), NONE);
            self.rest[later] = launch;
        }
    }
}

impl Pass {
    /// NaN if the dispatch has no launch here, or that has no duration.
    pub fn duration(&self, dispatch: u32) -> f64 {
        self.own.get(dispatch).map_or(f64::NAN, |launch| self.durations[launch])
    }
}

/// A pass before its launches are matched.
pub struct Unmatched {
    pub pass: Pass,
    /// Passes of one run have no launch in common.
    pub run: usize,
    /// They wait here, so that only those of one run at a time take memory.
    pub launches: Spill,
    /// In the order in which they first appear.
    pub processes: IndexSet<u32, RandomState>,
}

/// The passes so far, by name, set of counters, and whether those rotate.
#[derive(Default)]
pub struct Assembly(IndexMap<(String, u64, bool), Unmatched>);

impl Assembly {
    pub fn add(&mut self, recording: Recording) -> io::Result<()> {
        let Recording { pass, merged, rotated, file, fingerprint, launches, vitals, tables } =
            recording;
        let same_run = |(name, _, rotates): &(String, u64, bool)| *rotates && *name == pass;
        let run =
            rotated.then(|| self.0.keys().position(same_run)).flatten().unwrap_or(self.0.len());
        let unmatched =
            self.0.entry((pass, fingerprint, rotated)).or_insert_with_key(|(pass, ..)| {
                let file = file.file_name().unwrap_or_default().to_string_lossy();
                let name = if pass.is_empty() { file.into() } else { pass.clone() };
                Unmatched {
                    pass: Pass { name, merged, ..Pass::default() },
                    run,
                    launches: Spill::new(WAITING_BYTES),
                    processes: IndexSet::default(),
                }
            });
        let pass = &mut unmatched.pass;
        pass.tables.extend(tables.into_iter().map(|table| (pass.launches, table)));
        if !vitals.is_empty() {
            pass.vitals.resize(pass.launches, Vitals::default());
            pass.vitals.extend(vitals);
        }
        pass.launches += launches.len();
        let own = launches.chunk_by(|left, right| left.process == right.process);
        unmatched.processes.extend(own.map(|same| same[0].process));
        unmatched.launches.append(bytemuck::cast_slice(&launches)).map(drop)
    }

    /// Passes of one name are numbered.
    pub fn finish(self) -> Vec<Unmatched> {
        let mut passes = Vec::from_iter(self.0.into_values());
        let mut namesakes = HashMap::<String, Vec<&mut String>>::default();
        for Unmatched { pass, .. } in &mut passes {
            namesakes.entry(pass.name.clone()).or_default().push(&mut pass.name);
        }
        for names in namesakes.into_values().filter(|names| names.len() > 1) {
            (1..).zip(names).for_each(|(number, name)| *name += &format!(" #{number}"));
        }
        passes
    }
}
