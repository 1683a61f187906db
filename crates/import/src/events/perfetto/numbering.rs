//! rocprofiler-systems numbers a copy's GPU among all agents, and in some versions a kernel's only among the GPUs.
//!
//! CPUs come first among the agents, so the two numbers differ by the same amount for every GPU. The trace does not state
//! that amount. It is taken from the lowest GPU of each kind of event.

use std::path::Path;

use gfxprof_base::Progress;
use gfxprof_model::{AgentKind, Dictionary, Name};

use super::decode;
use super::slice::{Annotations, Sink, Slice, Value};
use super::tracks::Tracks;
use super::vocabulary::{Category, Key, Named};
use crate::events::words::copy_ends;
use crate::{Error, Result};

/// By so many kernels and copies, a program has used its GPUs.
const SURVEYED_EVENTS: u32 = 1 << 16;

/// What to add to the number in the name of a track of kernels. Faults are left for the scan to report.
pub fn offset(path: &Path) -> u64 {
    let dictionary = &Dictionary::default();
    let mut survey =
        Survey { dictionary, lowest_of_kernels: None, lowest_of_copies: None, events: 0 };
    _ = decode::read(path, dictionary, &Progress::default(), &mut survey);
    let both = survey.lowest_of_copies.zip(survey.lowest_of_kernels);
    both.map_or(0, |(of_copies, of_kernels)| of_copies.saturating_sub(of_kernels))
}

struct Survey<'a> {
    dictionary: &'a Dictionary,
    lowest_of_kernels: Option<u64>,
    lowest_of_copies: Option<u64>,
    events: u32,
}

impl Sink for Survey<'_> {
    fn wants_annotations(&mut self, category: Name) -> bool {
        Category::of(self.dictionary.text(category)) == Category::Copy
    }

    fn slice(&mut self, tracks: &Tracks, slice: &Slice, annotations: Annotations) -> Result<()> {
        let named = || Named::of(&tracks[slice.track].name).agent;
        let stated = |key| {
            let mut all = annotations.list.iter();
            match all.find(|it| Key::of(self.dictionary.text(it.key)) == Some(key))?.value {
                Value::Unsigned(number) => Some(number),
                Value::Signed(number) => number.try_into().ok(),
                _ => None,
            }
        };
        let (lowest, gpu) = match Category::of(self.dictionary.text(slice.category)) {
            Category::Kernel => (&mut self.lowest_of_kernels, named()),
            Category::Copy => match copy_ends(self.dictionary.text(slice.name)) {
                [_, AgentKind::Gpu] => (&mut self.lowest_of_copies, named()),
                [AgentKind::Gpu, _] => (&mut self.lowest_of_copies, stated(Key::Source)),
                _ => return Ok(()),
            },
            _ => return Ok(()),
        };
        *lowest = lowest.iter().copied().chain(gpu).min();
        self.events += 1;
        if self.events < SURVEYED_EVENTS { Ok(()) } else { Err(Error::Stopped) }
    }

    fn reading(&mut self, _: &Tracks, _: usize, _: u64, _: f64) -> Result<()> {
        Ok(())
    }
}
