//! A timeline that is kept at hand for one question after another.

use gfxprof_base::Progress;
use gfxprof_import::{Result, Run, Trace};
use gfxprof_model::Selection;
use gfxprof_summary::Summary;
use gfxprof_summary::bubbles::{Bubbles, Expectations};
use gfxprof_timeline::{Events, Timeline};

use super::bubbles;
use super::summary::{SummaryOptions, with_trace};
use crate::Driver;

/// The ranks of a run that can be read, under one selection.
pub struct Explorer(Trace);

impl Explorer {
    /// Reads the run once, for its summary.
    pub fn open(
        run: &Run,
        selection: &Selection,
        options: SummaryOptions,
        progress: &Progress,
    ) -> Result<(Self, Summary)> {
        match with_trace(run, selection, options, true, &Driver::new(progress, None))? {
            Some((summary, Some(trace))) => Ok((Self(trace), summary)),
            _ => unreachable!("without shards all ranks are read, and the trace was asked for"),
        }
    }

    /// The selection's time window, in nanoseconds.
    pub fn window(&self) -> Option<(u64, u64)> {
        self.0.window()
    }

    pub fn bubbles(&self) -> Result<Bubbles> {
        bubbles::of_trace(&self.0, Expectations::default(), &Progress::default())
    }

    pub fn timeline(&self, events: Events) -> Result<Timeline> {
        Timeline::of(&self.0, events, &Progress::default())
    }
}
