//! Times from a file of their own: rocprofv3's kernel trace, or a workload's `timestamps.csv`.
//!
//! rocprof-compute pastes the latter's times into its other files by position. Where those hold other rows, as after a
//! filter or a join, a kernel gets the times of another.

use std::collections::VecDeque;
use std::hash::BuildHasher;
use std::path::Path;

use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};
use gfxprof_base::Progress;

use super::files::CounterFile;
use super::launch::{self, Launch};
use super::names::{Names, Wanted};
use super::reader::{Access, Reader};
use super::wide;
use crate::Result;

/// A hash of the kernel's name, the grid and the workgroup.
type Key = (u64, Option<u64>, Option<u64>);

pub(super) struct Timing {
    launches: Vec<Launch>,
    /// By shape.
    keys: Vec<Key>,
}

fn keys(names: &Names) -> Vec<Key> {
    // Other threads add shapes meanwhile, and a shape's kernel is known before the shape is.
    let shapes = names.shapes();
    let kernels = names.map_kernels(|stem| FixedState::default().hash_one(stem));
    let keys = shapes.iter().map(|shape| shape.matching_key());
    keys.map(|(kernel, grid, workgroup)| (kernels[kernel as usize], grid, workgroup)).collect()
}

impl Timing {
    /// It has names of its own, since its other kernels are no part of the workload.
    pub fn read(path: &Path, threads: usize) -> Result<Self> {
        let progress = Progress::default();
        let reader = Reader::new(Wanted::Events(HashSet::default()), Access::InOrder, &progress);
        let csv = launch::open(path, &progress)?;
        let (recording, _) = wide::read(&reader, &CounterFile::alone(path), csv, threads)?;
        Ok(Self { launches: recording.launches, keys: keys(&reader.names) })
    }

    fn key(&self, launch: &Launch) -> Key {
        self.keys[launch.shape as usize]
    }

    /// Gives durations to launches that have none.
    pub fn fill(&self, launches: &mut [Launch], names: &Names, has_same_ids: bool) {
        let partners = self.partners(launches, &keys(names), has_same_ids);
        for (launch, partner) in launches.iter_mut().zip(partners) {
            launch.duration = partner.map_or(f64::NAN, |partner| partner.duration);
        }
    }

    /// Gives each launch its own times, if it has those of another row here. Returns how many had.
    pub fn mend_pasted(&self, launches: &mut [Launch], names: &Names) -> usize {
        let keys = keys(names);
        let key = |launch: &Launch| keys[launch.shape as usize];
        let is_same =
            |(own, row): (&Launch, &Launch)| own.id == row.id && key(own) == self.key(row);
        if launches.len() <= self.launches.len() && launches.iter().zip(&self.launches).all(is_same)
        {
            return 0;
        }
        let timed = self.launches.iter().filter(|row| row.start != 0);
        let by_start: HashMap<u64, &Launch> = timed.map(|row| (row.start, row)).collect();
        if !launches.iter().all(|own| own.start == 0 || by_start.contains_key(&own.start)) {
            return 0;
        }
        let kernels: HashSet<u64> = self.keys.iter().map(|key| key.0).collect();
        let (partners, mut mended) = (self.partners(launches, &keys, false), 0);
        for (launch, partner) in launches.iter_mut().zip(partners) {
            // Some releases shorten the names in one file and not in the other.
            let (kernel, grid, workgroup) = key(launch);
            let is_renamed = |row: &&Launch| {
                !kernels.contains(&kernel) && self.key(row) == (self.key(row).0, grid, workgroup)
            };
            let times = partner.or(by_start.get(&launch.start).copied().filter(is_renamed));
            let (start, duration) = times.map_or((0, f64::NAN), |row| (row.start, row.duration));
            mended += usize::from(launch.start != start);
            (launch.start, launch.duration) = (start, duration);
        }
        mended
    }

    /// Each launch's row here: by its id if the files agree on ids, and otherwise by occurrence.
    fn partners(
        &self,
        launches: &[Launch],
        keys: &[Key],
        has_same_ids: bool,
    ) -> Vec<Option<&Launch>> {
        let pair = |by_id: bool| -> Vec<Option<&Launch>> {
            let mut rows = HashMap::<_, VecDeque<&Launch>>::default();
            for row in &self.launches {
                rows.entry((self.key(row), by_id.then_some(row.id))).or_default().push_back(row);
            }
            let partner = |own: &Launch| {
                rows.get_mut(&(keys[own.shape as usize], by_id.then_some(own.id)))?.pop_front()
            };
            launches.iter().map(partner).collect()
        };
        let by_id = pair(true);
        if has_same_ids || by_id.iter().all(Option::is_some) { by_id } else { pair(false) }
    }
}
