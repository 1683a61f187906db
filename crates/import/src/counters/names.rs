//! Numbers for kernels, launch shapes, processes and counters, shared by all files and threads of a read.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use gfxprof_metrics::counter;
use gfxprof_model::symbol_stem;
use indexmap::IndexMap;

use super::shape::Shape;

/// What an accumulator is called in older files, whichever level it adds up.
pub(super) const UNNAMED_ACCUMULATOR: &str = "SQ_ACCUM_PREV_HIRES";

/// The counters whose values are kept.
pub enum Wanted {
    All,
    /// By [`counter::base`].
    Events(HashSet<String>),
}

pub struct Names {
    wanted: Wanted,
    /// By name without `.kd`, the name as first recorded.
    kernels: Mutex<IndexMap<String, String, RandomState>>,
    shapes: Mutex<IndexMap<Shape, (), RandomState>>,
    counters: Mutex<IndexMap<String, (), RandomState>>,
    processes: Mutex<HashMap<(PathBuf, Vec<u8>), u32>>,
}

impl Names {
    pub fn new(wanted: Wanted) -> Self {
        Self {
            wanted,
            kernels: Mutex::default(),
            shapes: Mutex::default(),
            counters: Mutex::default(),
            processes: Mutex::default(),
        }
    }

    pub fn kernel(&self, name: &str) -> u32 {
        let name = if name.trim().is_empty() { "unnamed kernel" } else { name };
        let mut kernels = self.kernels.lock().unwrap();
        let entry = kernels.entry(symbol_stem(name).to_owned());
        let id = entry.index() as u32;
        entry.or_insert_with(|| name.to_owned());
        id
    }

    pub fn shape(&self, shape: Shape) -> u32 {
        self.shapes.lock().unwrap().insert_full(shape, ()).0 as u32
    }

    /// `name` is whatever tells the processes of one file apart.
    pub fn process(&self, file: &Path, name: &[u8]) -> u32 {
        let mut processes = self.processes.lock().unwrap();
        let next = processes.len() as u32;
        *processes.entry((file.to_owned(), name.to_owned())).or_insert(next)
    }

    pub fn counter(&self, name: &str) -> u32 {
        self.counters
            .lock()
            .unwrap()
            .insert_full(counter::canonical(name.trim()).into_owned(), ())
            .0 as u32
    }

    pub fn shapes(&self) -> Vec<Shape> {
        self.shapes.lock().unwrap().keys().copied().collect()
    }

    /// By kernel, something of its name without `.kd`.
    pub fn map_kernels<T>(&self, of_stem: impl Fn(&String) -> T) -> Vec<T> {
        self.kernels.lock().unwrap().keys().map(of_stem).collect()
    }

    pub fn counter_names(&self, ids: &[u32]) -> Vec<String> {
        let counters = self.counters.lock().unwrap();
        ids.iter()
            .map(|&id| counters.get_index(id as usize).expect("ids come from here").0.clone())
            .collect()
    }

    pub fn into_kernels(self) -> Vec<String> {
        self.kernels.into_inner().unwrap().into_values().collect()
    }

    /// Of a pass's counters, those to keep, each with its position. The unnamed accumulator is named after `level`, or
    /// else after the pass's only level counter.
    pub fn keep(&self, counters: &[String], level: Option<&str>) -> Vec<(usize, String)> {
        let levels: Vec<&str> = counter::LEVELS
            .into_iter()
            .filter(|level| counters.iter().any(|name| name == level))
            .collect();
        let level = level.or(if let [only] = levels[..] { Some(only) } else { None });
        let named =
            counters.iter().enumerate().filter_map(|(position, name)| match name.as_str() {
                UNNAMED_ACCUMULATOR => Some((position, format!("{}_ACCUM", level?))),
                _ => Some((position, name.clone())),
            });
        let is_wanted = |name: &str| match &self.wanted {
            Wanted::All => true,
            Wanted::Events(events) => events.contains(counter::base(name)),
        };
        let mut seen = HashSet::default();
        named.filter(|(_, name)| is_wanted(name) && seen.insert(name.clone())).collect()
    }
}
