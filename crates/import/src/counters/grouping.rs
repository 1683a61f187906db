//! Recovers passes from rows of (launch, counter, value): launches that have the same set of counters are one pass.

use foldhash::{HashMap, HashSet};
use gfxprof_base::InputError;
use gfxprof_metrics::counter;

use super::recording::{Packed, fingerprint};
use super::{CounterFile, Launch, Reader, Recording, Rows, Table, Vitals};
use crate::Result;

/// Real files have one set a pass.
const MAX_COUNTER_SETS: usize = 10_000;
/// More sets than this, or fewer values to a launch than this, suggest that the rows were sorted.
const USUAL_SETS: usize = 256;
const USUAL_VALUES: usize = 3;
const FLUSH_BYTES: usize = 256 << 10;

pub(super) struct Grouping<'a> {
    reader: &'a Reader<'a>,
    file: &'a CounterFile,
    /// The launch whose rows are still arriving.
    open: Option<Launch>,
    counters: Vec<u32>,
    values: Vec<f64>,
    sets: Vec<Set>,
    by_members: HashMap<Vec<u32>, usize>,
    /// The order of counters in the last launch, its set, and each counter's column there.
    last: Layout,
    row: Vec<f64>,
    /// Rows not yet in the spill: their bytes, and each one's set and index.
    bytes: Vec<u8>,
    unflushed: Vec<(usize, usize)>,
    /// By counter, its index in `VITALS`.
    vital_of: HashMap<u32, Option<usize>>,
    closed_launches: usize,
    closed_values: usize,
    /// The numbers of launches and of sets at which to look for scattered rows again.
    next_look: (usize, usize),
}

#[derive(Default)]
struct Layout {
    counters: Vec<u32>,
    set: usize,
    /// For each kept counter, its position in the launch and its column in the set.
    moves: Vec<(usize, usize)>,
    /// For each vital counter, its position in the launch and its index in `VITALS`.
    vitals: Vec<(usize, usize)>,
}

struct Set {
    /// Sorted.
    members: Vec<u32>,
    columns: HashMap<u32, usize>,
    kept: Vec<String>,
    launches: Vec<Launch>,
    rows: Vec<Packed>,
    vitals: Vec<Vitals>,
}

impl<'a> Grouping<'a> {
    pub fn new(reader: &'a Reader, file: &'a CounterFile) -> Self {
        Self {
            reader,
            file,
            open: None,
            counters: Vec::new(),
            values: Vec::new(),
            sets: Vec::new(),
            by_members: HashMap::default(),
            last: Layout::default(),
            row: Vec::new(),
            bytes: Vec::new(),
            unflushed: Vec::new(),
            vital_of: HashMap::default(),
            closed_launches: 0,
            closed_values: 0,
            next_look: (USUAL_SETS, USUAL_SETS),
        }
    }

    /// Adds values of one launch. Its values may come in several calls in a row.
    pub fn push(&mut self, launch: Launch, counters: &[u32], values: &[f64]) -> Result<()> {
        if self.open.is_some_and(|open| open.identity() != launch.identity()) {
            self.close()?;
        }
        self.open = Some(launch);
        for (&counter, &value) in counters.iter().zip(values) {
            // A name repeats for each hardware instance where the profiler did not add them up.
            if self.counters.last() == Some(&counter)
                && let Some(sum) = self.values.last_mut()
            {
                *sum += value;
            } else {
                self.counters.push(counter);
                self.values.push(value);
            }
        }
        Ok(())
    }

    fn close(&mut self) -> Result<()> {
        let Some(launch) = self.open.take() else { return Ok(()) };
        if self.counters != self.last.counters {
            self.last = self.lay_out(launch)?;
        }
        let set = &mut self.sets[self.last.set];
        self.row.clear();
        self.row.resize(set.kept.len(), f64::NAN);
        // Backwards, so that of a counter given twice the first stays.
        self.last
            .moves
            .iter()
            .rev()
            .for_each(|&(position, column)| self.row[column] = self.values[position]);
        self.unflushed.push((self.last.set, set.rows.len()));
        set.rows.push(Packed::write(&self.row, &mut self.bytes));
        set.launches.push(launch);
        let mut vitals = Vitals::default();
        self.last
            .vitals
            .iter()
            .for_each(|&(position, vital)| vitals.note(vital, self.values[position]));
        set.vitals.push(vitals);
        self.closed_launches += 1;
        self.closed_values += self.values.len();
        self.counters.clear();
        self.values.clear();
        if self.bytes.len() > FLUSH_BYTES { self.flush() } else { Ok(()) }
    }

    fn lay_out(&mut self, launch: Launch) -> Result<Layout> {
        let mut members = self.counters.clone();
        members.sort_unstable();
        members.dedup();
        // A later dispatch that lacks some counters, as the last of a cut file does, is still of the same pass.
        let continues = |set: &Set| {
            set.launches.last().is_some_and(|last| last.id < launch.id)
                && members.iter().all(|member| set.members.binary_search(member).is_ok())
        };
        let set = match self.by_members.get(&members) {
            Some(&set) => set,
            None if self.sets.get(self.last.set).is_some_and(continues) => self.last.set,
            None => self.add_set(members)?,
        };
        let columns = &self.sets[set].columns;
        let moves = self
            .counters
            .iter()
            .enumerate()
            .filter_map(|(position, counter)| Some((position, *columns.get(counter)?)))
            .collect();
        let vital = |(position, &id): (usize, &u32)| {
            let look_up = || counter::vital(&self.reader.names.counter_names(&[id])[0]);
            Some((position, (*self.vital_of.entry(id).or_insert_with(look_up))?))
        };
        let vitals = self.counters.iter().enumerate().filter_map(vital).collect();
        Ok(Layout { counters: self.counters.clone(), set, moves, vitals })
    }

    fn add_set(&mut self, members: Vec<u32>) -> Result<usize> {
        if self.sets.len() == MAX_COUNTER_SETS {
            let cause = format!(
                "more than {MAX_COUNTER_SETS} different sets of counters; the rows of each dispatch must stay together"
            );
            return Err(InputError::new(&self.file.path, cause).into());
        }
        let names = self.reader.names.counter_names(&self.counters);
        let kept = self.reader.names.keep(&names, self.file.level);
        self.by_members.insert(members.clone(), self.sets.len());
        self.sets.push(Set {
            members,
            columns: kept
                .iter()
                .enumerate()
                .map(|(column, (position, _))| (self.counters[*position], column))
                .collect(),
            kept: kept.into_iter().map(|(_, name)| name).collect(),
            launches: Vec::new(),
            rows: Vec::new(),
            vitals: Vec::new(),
        });
        Ok(self.sets.len() - 1)
    }

    fn flush(&mut self) -> Result<()> {
        let offset = self.reader.spill.lock().unwrap().append(&self.bytes)?;
        self.bytes.clear();
        for (set, row) in self.unflushed.drain(..) {
            self.sets[set].rows[row] = self.sets[set].rows[row].moved(offset);
        }
        Ok(())
    }

    /// Whether the rows of a launch have been found apart. It looks now and then, and only if the file is unusual.
    pub fn looks_scattered(&mut self) -> bool {
        let (launches, sets) = (self.closed_launches, self.sets.len());
        if launches < self.next_look.0 && sets < self.next_look.1 {
            return false;
        }
        self.next_look = (2 * launches, USUAL_SETS.max(2 * sets));
        (sets >= USUAL_SETS || self.closed_values < USUAL_VALUES * launches)
            && self.same_runs().len() < sets
    }

    pub fn finish(mut self) -> Result<Vec<Recording>> {
        self.close()?;
        self.flush()?;
        Ok(self.recordings(self.same_runs()))
    }

    /// `None` if the rows of a launch were found apart.
    pub fn finish_unless_scattered(mut self) -> Result<Option<Vec<Recording>>> {
        self.close()?;
        self.flush()?;
        let runs = self.same_runs();
        Ok((runs.len() == self.sets.len()).then(|| self.recordings(runs)))
    }

    /// Sets that saw the very same launches, at the same times, are one pass whose rows were reordered.
    fn same_runs(&self) -> Vec<Vec<&Set>> {
        if let [only] = &self.sets[..] {
            return vec![vec![only]];
        }
        // Without times, only a file of one pass can tell a launch from its replay.
        let is_one_pass = self.file.is_named_for_counters();
        let mut first_seen_in = HashMap::default();
        let mut runs: Vec<Vec<&Set>> = Vec::new();
        for set in &self.sets {
            let identities = || {
                let known = set.launches.iter().filter(|launch| is_one_pass || launch.start != 0);
                known.map(Launch::identity)
            };
            let run = identities()
                .find_map(|identity| first_seen_in.get(&identity).copied())
                .unwrap_or(runs.len());
            runs.resize(runs.len().max(run + 1), Vec::new());
            runs[run].push(set);
            first_seen_in.extend(identities().map(|identity| (identity, run)));
        }
        runs
    }

    fn recordings(&self, mut runs: Vec<Vec<&Set>>) -> Vec<Recording> {
        runs.dedup_by(|later, earlier| {
            let belongs =
                matches!((&earlier[..], &later[..]), ([first], [rest]) if first.begins(rest));
            if belongs {
                earlier.append(later);
            }
            belongs
        });
        let mut recordings: Vec<Recording> = runs.iter().map(|sets| self.recording(sets)).collect();
        let rotated = are_rotated(&recordings);
        recordings.iter_mut().for_each(|recording| recording.rotated = rotated);
        recordings
    }

    fn recording(&self, sets: &[&Set]) -> Recording {
        let (mut launches, mut index_of) = (Vec::new(), HashMap::default());
        let mut vitals = Vec::<Vitals>::new();
        let mut table = |set: &&Set| {
            let mut rows = Vec::new();
            for ((launch, &packed), &own) in set.launches.iter().zip(&set.rows).zip(&set.vitals) {
                let known = index_of
                    .get(&launch.identity())
                    .copied()
                    .filter(|&index: &usize| rows.get(index).is_none_or(Option::is_none));
                let index = known.unwrap_or(launches.len());
                if known.is_none() {
                    launches.push(*launch);
                    vitals.push(Vitals::default());
                    index_of.extend((sets.len() > 1).then_some((launch.identity(), index)));
                }
                rows.resize(rows.len().max(index + 1), None);
                rows[index] = Some(packed);
                vitals[index].merge(own);
            }
            Table { counters: set.kept.clone(), rows: Rows::Packed(rows) }
        };
        let tables = sets.iter().map(&mut table).collect();
        if vitals.iter().all(|own| own.zero | own.positive == 0) {
            vitals = Vec::new();
        }
        let members = HashSet::from_iter(sets.iter().flat_map(|set| &set.members).copied());
        Recording {
            tables,
            pass: self.file.pass.clone(),
            merged: false,
            rotated: false,
            file: self.file.path.clone(),
            fingerprint: fingerprint(&self.reader.names.counter_names(&Vec::from_iter(members))),
            launches,
            vitals,
        }
    }
}

impl Set {
    /// Whether this is only the first launch of the pass `rest`, less a bad row.
    fn begins(&self, rest: &Self) -> bool {
        matches!(self.launches[..], [only] if only.id < rest.launches[0].id)
            && self.members.iter().all(|member| rest.members.binary_search(member).is_ok())
    }
}

/// Whether the recordings share out the launches of one run, rather than each replaying them all.
fn are_rotated(recordings: &[Recording]) -> bool {
    if recordings.len() < 2 {
        return false;
    }
    let launches = || recordings.iter().flat_map(|recording| &recording.launches);
    // Ids start again in each process, but so they do in each replay, which is another process too.
    let first = HashSet::from_iter(recordings[0].launches.iter().map(|launch| launch.process));
    let shares_processes =
        recordings[1].launches.iter().any(|launch| first.contains(&launch.process));
    let mut seen = HashSet::default();
    launches()
        .all(|launch| seen.insert((launch.id, if shares_processes { launch.process } else { 0 })))
}
