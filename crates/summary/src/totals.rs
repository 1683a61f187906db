//! Calls and times by name.

use foldhash::HashMap;
use gfxprof_model::{Domain, symbol_stem};
use gfxprof_report::Sample;
use serde::{Deserialize, Serialize};

/// A table of the summary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Group {
    Kernels,
    Copies,
    Allocations,
    Scratch,
    Regions(Domain),
}

/// Durations in nanoseconds. Sums are exact, so merging in any order gives the same result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stats {
    pub calls: u64,
    pub total: u64,
    pub min: u64,
    pub max: u64,
    squares: u128,
}

impl Stats {
    #[inline]
    pub fn add(&mut self, duration: u64) {
        self.merge(&Self {
            calls: 1,
            total: duration,
            min: duration,
            max: duration,
            squares: u128::from(duration).pow(2),
        });
    }

    #[inline]
    pub fn merge(&mut self, other: &Self) {
        self.min = if self.calls == 0 { other.min } else { self.min.min(other.min) };
        self.max = self.max.max(other.max);
        self.calls += other.calls;
        self.total = self.total.saturating_add(other.total);
        self.squares = self.squares.saturating_add(other.squares);
    }

    pub fn mean(&self) -> f64 {
        self.total as f64 / self.calls as f64
    }

    /// The sample standard deviation, which one call does not have.
    pub fn deviation(&self) -> Option<f64> {
        let (calls, total_squared) = (u128::from(self.calls), u128::from(self.total).pow(2));
        (calls > 1).then(|| {
            let spread = self.squares.saturating_sub(total_squared / calls) as f64
                - (total_squared % calls) as f64 / calls as f64;
            (spread.max(0.0) / (calls - 1) as f64).sqrt()
        })
    }

    pub fn sample(&self) -> Sample {
        Sample { value: self.mean(), spread: self.deviation() }
    }
}

/// All finished events of one name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub group: Group,
    pub name: String,
    /// Of a kernel: its mangled name, if the trace has one.
    pub symbol: String,
    pub stats: Stats,
    /// Of a kernel: the time that it runs past the start of the next kernel on its queue.
    pub overrun_ns: u64,
    /// Of the copies or allocations whose size the trace records.
    pub bytes: Option<u64>,
    /// How many those are, and their time.
    pub sized: (u64, u64),
    /// Of a marker: the kernels and copies launched under it, and their time. `None` if the trace does not tie them to calls.
    pub launched: Option<(u64, u64)>,
}

impl Entry {
    /// Recorders differ in whether a kernel's name ends in `.kd`.
    fn identity(&self) -> &str {
        if self.group == Group::Kernels { symbol_stem(&self.name) } else { &self.name }
    }

    fn merge(&mut self, other: &Self) {
        self.stats.merge(&other.stats);
        self.overrun_ns = self.overrun_ns.saturating_add(other.overrun_ns);
        self.bytes = self.bytes.into_iter().chain(other.bytes).reduce(u64::saturating_add);
        self.sized = (self.sized.0 + other.sized.0, self.sized.1.saturating_add(other.sized.1));
        self.launched = self
            .launched
            .zip(other.launched)
            .map(|(left, right)| (left.0 + right.0, left.1.saturating_add(right.1)));
    }
}

/// Adds up entries of the same group and name.
#[derive(Default)]
pub(crate) struct Totals {
    entries: Vec<Entry>,
    /// Made when it is first needed, since most traces have one process.
    places: HashMap<Group, HashMap<String, usize>>,
}

impl Totals {
    /// `entries` are those of one process, so no two have the same group and name.
    pub fn add(&mut self, entries: Vec<Entry>) {
        if self.entries.is_empty() {
            self.entries = entries;
            return;
        }
        for entry in entries {
            match self.place(&entry) {
                Some(place) => self.entries[place].merge(&entry),
                None => {
                    self.places
                        .entry(entry.group)
                        .or_default()
                        .insert(entry.identity().to_owned(), self.entries.len());
                    self.entries.push(entry);
                }
            }
        }
    }

    fn place(&mut self, entry: &Entry) -> Option<usize> {
        if self.places.is_empty() {
            for (place, known) in self.entries.iter().enumerate() {
                self.places
                    .entry(known.group)
                    .or_default()
                    .insert(known.identity().to_owned(), place);
            }
        }
        self.places.get(&entry.group)?.get(entry.identity()).copied()
    }

    /// The calls and time of the entry's name.
    pub fn of(&mut self, entry: &Entry) -> Stats {
        self.place(entry).map_or_else(Stats::default, |place| self.entries[place].stats)
    }

    /// By group, then longest first.
    pub fn finish(mut self) -> Vec<Entry> {
        sort(&mut self.entries);
        self.entries
    }
}

/// The same order as a kernel's rank.
pub(crate) fn sort(entries: &mut [Entry]) {
    let key =
        |entry: &Entry| (entry.group, std::cmp::Reverse((entry.stats.total, entry.stats.calls)));
    entries.sort_unstable_by(|left, right| {
        key(left).cmp(&key(right)).then_with(|| left.identity().cmp(right.identity()))
    });
}
