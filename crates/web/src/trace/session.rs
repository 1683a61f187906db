//! A trace under one filter, and what has been worked out about it so far.

use std::sync::{Arc, Once};

use gfxprof_base::Progress;
use gfxprof_engine::Run;
use gfxprof_engine::trace::{Explorer, SummaryOptions};
use gfxprof_model::Selection;
use gfxprof_summary::Summary;
use gfxprof_summary::bubbles::{BubbleReport, Bubbles};
use gfxprof_summary::present::{Options, SummaryReport};
use gfxprof_timeline::{Events, Timeline};
use serde_json::json;

use super::timeline;
use crate::{Answer, ApiError, Query, Recent, json};

/// For each GPU, as many as `summary` lists.
const GAPS_KEPT: usize = 10;

pub struct Session {
    trace: Arc<Explorer>,
    pub summary: Summary,
    events: Events,
    bubbles: Recent<(), Bubbles>,
    timeline: Recent<(), Timeline>,
    indexing: Once,
}

impl Session {
    pub fn open(
        run: &Run,
        filter: &Selection,
        progress: &Progress,
    ) -> gfxprof_engine::trace::Result<Self> {
        let options = SummaryOptions { gaps: GAPS_KEPT, by_rank: false };
        let (trace, summary) = Explorer::open(run, filter, options, progress)?;
        Ok(Self::new(trace.into(), summary, Events::All))
    }

    fn new(trace: Arc<Explorer>, summary: Summary, events: Events) -> Self {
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
                json(&SummaryReport::new(String::new(), &self.summary, None, options).page())
            }
            "bubbles" => json(&BubbleReport(&*self.bubbles()?).page()),
            "timeline" => timeline::tracks(&*self.timeline()?),
            "pieces" => timeline::pieces(&*self.timeline()?, query),
            "event" => timeline::event(&*self.timeline()?, query),
            "search" => timeline::search(&*self.timeline()?, query),
            "gap" => self.gap(query),
            _ => Err(ApiError::NotFound),
        }
    }

    /// Where a gap lies. `of` is `bubbles`, or the place of a GPU in the summary.
    fn gap(&self, query: &Query) -> Answer {
        let index: usize = query.required("index")?;
        let gap = if query.get("of") == Some("bubbles") {
            let gap = self.bubbles()?.worst_gaps.get(index).cloned();
            gap.map(|gap| (gap.after.start_ns, gap.gap_ns, Some(gap.after.dispatch_id)))
        } else {
            let gpu = self.summary.gpus.get(query.required::<usize>("of")?);
            let gap = gpu.and_then(|gpu| gpu.gaps.get(index));
            gap.map(|gap| (gap.start_ns + gap.duration_ns, gap.duration_ns, None))
        };
        let (end, length, dispatch) =
            gap.ok_or_else(|| ApiError::BadRequest("there is no such gap".into()))?;
        let timeline = self.timeline()?;
        let to = end.saturating_sub(timeline.origin);
        let after = timeline.work_starting(to, dispatch)?;
        json(&json!({ "from": to.saturating_sub(length), "to": to, "after": after }))
    }

    /// The time window's timestamps, as text because a double would round them. An open end has none.
    fn window(&self) -> Option<[Option<String>; 2]> {
        let bound = |time: u64, open| (time != open).then(|| time.to_string());
        self.trace.window().map(|(from, to)| [bound(from, 0), bound(to, u64::MAX)])
    }

    pub fn bubbles(&self) -> Result<Arc<Bubbles>, ApiError> {
        self.bubbles.get((), || Ok(self.trace.bubbles()?))
    }

    pub fn timeline(&self) -> Result<Arc<Timeline>, ApiError> {
        self.timeline.get((), || Ok(self.trace.timeline(self.events)?))
    }
}
