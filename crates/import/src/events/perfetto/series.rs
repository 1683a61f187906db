//! The readings of one counter track.

use std::path::Path;

use gfxprof_model::{Counter, Sample};

use super::owners::Owner;
use super::tracks::Tracks;
use super::vocabulary::Category;
use crate::events::Scan;
use crate::events::sensors::Sensor;

#[derive(Clone, Copy)]
pub struct Series {
    pub template: Sample,
    pub sensor: Sensor,
}

impl Series {
    #[cold]
    pub fn of(tracks: &Tracks, place: usize, path: &Path, scan: Scan) -> Option<Self> {
        let (track, dictionary) = (&tracks[place], scan.dictionary);
        let (unit, category) =
            track.counter.as_ref().map_or(("", ""), |counter| (&counter.unit, &counter.category));
        // Our own traces also draw the kernels' counters, which are read from the kernels.
        if Category::of(category) == Category::Kernel {
            return None;
        }
        let (process, name) =
            (Owner::of(tracks, place, path, scan).process, dictionary.name(&track.name));
        let describe = || Counter {
            process,
            name: track.name.clone(),
            unit: unit.into(),
            ..Counter::default()
        };
        let template = Sample {
            counter: dictionary.counters.intern((process, !(place as u64), name), describe),
            category: dictionary.name(if category.is_empty() { "counter" } else { category }),
            ..Sample::default()
        };
        Some(Self { template, sensor: Sensor::with_unit(unit) })
    }
}
