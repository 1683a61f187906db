//! The GPU's counters: how many events fit in a pass, and what each instance of a block reads.

use std::collections::BTreeSet;

use gfxprof_stub_rocm::machine::MACHINE;
use gfxprof_stub_rocm::rows::Row;

use crate::definitions::{self, Definition};

// The SDK's numbers for the dimensions.
pub const XCC: u64 = 1;
pub const SHADER_ENGINE: u64 = 3;
pub const INSTANCE: u64 = 7;
const DIMENSION_BITS: u64 = 6;

/// Written apart from the planner, which it checks.
const SLOTS: [(&str, usize); 9] = [
    ("SQ", 8),
    ("TA", 2),
    ("TD", 2),
    ("TCP", 4),
    ("TCC", 4),
    ("CPC", 2),
    ("CPF", 2),
    ("SPI", 6),
    ("GRBM", 2),
];

/// A hardware event in a pass. Slots are filled in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Event {
    /// The id of its definition.
    pub counter: u64,
    pub is_accumulated: bool,
}

/// The value of each instance, by its packed position.
pub type Readings = Vec<(u64, f64)>;

pub fn position(packed: u64, dimension: u64) -> u64 {
    packed >> (DIMENSION_BITS * (dimension - 1)) & ((1 << DIMENSION_BITS) - 1)
}

impl Event {
    fn definition(self) -> &'static Definition {
        &definitions::all()[self.counter as usize]
    }

    /// The recorded counter that its block and number select. Its own name has no say in that.
    fn selected(self) -> &'static str {
        let Definition { block, event, .. } = self.definition();
        MACHINE.events.text(&format!("{block}:{event}"))
    }

    /// The id and size of each dimension, the outer first.
    pub fn dimensions(self, gpu: &Row) -> Vec<(u64, u64)> {
        let (xccs, engines) = (gpu.whole("num_xcc").max(1), gpu.whole("num_shader_banks").max(1));
        let in_xcc = (SHADER_ENGINE, (engines / xccs).max(1));
        match &*self.definition().block {
            "SQ" | "SPI" => vec![(XCC, xccs), in_xcc, (INSTANCE, 1)],
            "TA" | "TD" | "TCP" => {
                vec![(XCC, xccs), in_xcc, (INSTANCE, gpu.whole("cu_count").div_ceil(engines))]
            }
            "TCC" => vec![(XCC, xccs), (INSTANCE, gpu.whole("l2_channels_per_xcc"))],
            _ => vec![(XCC, xccs), (INSTANCE, 1)],
        }
    }
}

pub struct Pass {
    pub gpu: &'static Row,
    pub events: BTreeSet<Event>,
}

impl Pass {
    pub fn fits(&self) -> bool {
        SLOTS.iter().all(|&(block, slots)| {
            let own = self.events.iter().filter(|event| event.definition().block == block);
            own.map(|event| 1 + usize::from(event.is_accumulated)).sum::<usize>() <= slots
        })
    }

    /// An event that was not recorded reads 0.
    fn total(&self, event: Event, launch: &Row) -> f64 {
        let recorded =
            |event: Event, ending: &str| launch.value(&format!("{}{ending}", event.selected()));
        if event.selected() == "SQ_ACCUM_PREV_HIRES" {
            let before = self.events.range(..event).rfind(|other| other.definition().block == "SQ");
            return before.and_then(|&level| recorded(level, "_ACCUM")).unwrap_or(0.0);
        }
        // The SDK matches results by block and event alone, so a level and its accumulation both read their sum.
        let twins = self.events.iter().filter(|other| other.counter == event.counter);
        let value = |twin: &Event| {
            if twin.is_accumulated {
                recorded(event, "_ACCUM")
            } else {
                recorded(event, "_sum").or(recorded(event, ""))
            }
        };
        twins.filter_map(value).sum::<f64>() + 0.0
    }

    /// A recording has its sums and its channels from different passes. So `is_summed` prefers the sum, shared among the instances.
    pub fn read(&self, event: Event, launch: &Row, is_summed: bool) -> Readings {
        let mut places = vec![0];
        for (dimension, size) in event.dimensions(self.gpu) {
            let shift = DIMENSION_BITS * (dimension - 1);
            places = places
                .iter()
                .flat_map(|outer| (0..size).map(move |index| outer | index << shift))
                .collect();
        }
        let name = event.selected();
        let channel = |index: usize| launch.value(&format!("{name}[{index}]"));
        if channel(0).is_some() && !(is_summed && launch.value(&format!("{name}_sum")).is_some()) {
            return places
                .into_iter()
                .enumerate()
                .map(|(index, place)| (place, channel(index).unwrap_or(0.0)))
                .collect();
        }
        let (total, count) = (self.total(event, launch), places.len() as f64);
        let mut readings =
            Vec::from_iter(places.into_iter().map(|place| (place, (total / count).floor())));
        readings[0].1 += total - readings[0].1 * count;
        readings
    }
}
