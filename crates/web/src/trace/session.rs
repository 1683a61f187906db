//! A trace under one filter, and what has been worked out about it so far.

use std::path::PathBuf;
use std::sync::{Arc, Once};

use gfxprof_base::Progress;
use gfxprof_import::Trace;
use gfxprof_model::{Selection, Wants};
use gfxprof_report::Report;
use gfxprof_summary::Summary;
use gfxprof_summary::bubbles::{BubbleCollector, Bubbles, Expectations};
use gfxprof_summary::present::{Options, SummaryReport};
use gfxprof_timeline::{Events, Timeline};

use super::timeline;
use crate::{Answer, ApiError, Query, Recent, json};

/// For each GPU, as many as `summary` lists.
const GAPS_KEPT: usize = 10;

pub struct Session {
    trace: Arc<Trace>,
    pub summary: Summary,
    events: Events,
    bubbles: Recent<(), Bubbles>,
    timeline: Recent<(), Timeline>,
    indexing: Once,
}

impl Session {
    pub fn open(
        paths: &[PathBuf],
        filter: &Selection,
        progress: &Progress,
    ) -> gfxprof_import::Result<Self> {
        let (summary, trace) =
            Summary::with_trace(Trace::open(paths)?, filter, GAPS_KEPT, progress)?;
        Ok(Self::new(trace.into(), summary, Events::All))
    }

    fn new(trace: Arc<Trace>, summary: Summary, events: Events) -> Self {
        let (bubbles, timeline) = (Recent::new(1), Recent::new(1));
        Self { trace, summary, events, bubbles, timeline, indexing: Once::new() }
    }

    /// The same trace, of which less is shown.
    pub fn showing(&self, summary: Summary, events: Events) -> Self {
        Self::new(self.trace.clone(), summary, events)
    }

    /// The timeline's index is made while the user reads the summary.
    pub fn begin_index(self: &Arc<Self>) {
        let session = self.clone();
        self.indexing.call_once(|| _ = std::thread::spawn(move || _ = session.timeline()));
    }

    pub fn answer(&self, route: &str, query: &Query) -> Answer {
        match route {
            "window" => json(&self.window()),
            "summary" => {
                let options = Options::default();
                json(&SummaryReport::new(String::new(), &self.summary, None, options).json())
            }
            "bubbles" => json(&self.bubbles()?),
            "timeline" => timeline::tracks(&*self.timeline()?),
            "pieces" => timeline::pieces(&*self.timeline()?, query),
            "event" => timeline::event(&*self.timeline()?, query),
            "search" => timeline::search(&*self.timeline()?, query),
            "gap" => timeline::gap(self, query),
            _ => Err(ApiError::NotFound),
        }
    }

    /// The time window's timestamps, as text because a double would round them. An open end has none.
    fn window(&self) -> Option<[Option<String>; 2]> {
        let bound = |time: u64, open| (time != open).then(|| time.to_string());
        self.trace.window().map(|(from, to)| [bound(from, 0), bound(to, u64::MAX)])
    }

    pub fn bubbles(&self) -> Result<Arc<Bubbles>, ApiError> {
        self.bubbles.get((), || {
            let (trace, mut collector) =
                (&self.trace, BubbleCollector::new(Expectations::default()));
            let wants = Wants { dispatches: true, ..Wants::default() };
            trace.scan_unrestricted(wants, &Progress::default(), |batch| {
                Ok(collector.push_selected(&batch, |dispatch| trace.selects(dispatch))?)
            })?;
            Ok(collector.finish(&trace.dictionary)?)
        })
    }

    pub fn timeline(&self) -> Result<Arc<Timeline>, ApiError> {
        self.timeline.get((), || Ok(Timeline::of(&self.trace, self.events, &Progress::default())?))
    }
}
