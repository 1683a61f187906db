//! The timeline's answers. Times count from the trace's start, since timestamps do not fit a double.

use std::collections::BTreeMap;

use gfxprof_timeline::{Direction, Timeline, View};
use serde_json::json;

use super::pieces::{self, label};
use crate::{Answer, ApiError, Query, json};

const OVERVIEW_PARTS: usize = 600;
/// More than any screen has, so that no request can ask for a whole large trace.
const MAX_PIXELS: u64 = 1 << 15;
const MAX_LINKS: usize = 4096;
const GRAINS_A_PIXEL: u64 = 16;

pub fn tracks(timeline: &Timeline) -> Answer {
    json(&json!({
        "origin": timeline.origin.to_string(),
        "duration": timeline.duration,
        "events": timeline.event_count(),
        "tracks": timeline.tracks,
        "overview": timeline.overview(OVERVIEW_PARTS)?,
    }))
}

pub fn pieces(timeline: &Timeline, query: &Query) -> Answer {
    let (from, to): (u64, u64) = (query.required("from")?, query.required("to")?);
    let pixel = query.required::<u64>("pixel")?.max(to.saturating_sub(from) / MAX_PIXELS).max(1);
    let row = |text: &str| {
        let row = text.parse().ok().filter(|&row| row < timeline.row_count());
        row.ok_or_else(|| ApiError::BadRequest(format!("there is no row {text:?}")))
    };
    let rows: Vec<usize> =
        query.required::<String>("rows")?.split(',').map(row).collect::<Result<_, _>>()?;
    pieces::answer(timeline, rows.into_iter(), View { from, to, pixel }, pixel / GRAINS_A_PIXEL)
}

pub fn event(timeline: &Timeline, query: &Query) -> Answer {
    let id = query.required("id")?;
    let found = timeline.event(id)?;
    let (event, facts) =
        found.ok_or_else(|| ApiError::BadRequest(format!("there is no event {id}")))?;
    let links = timeline.links(id, MAX_LINKS)?;
    let labels: BTreeMap<_, _> =
        links.events.iter().map(|other| (other.name, label(timeline, other.name))).collect();
    let title = timeline.full_name(event.name);
    json(
        &json!({ "event": event, "title": title, "facts": facts, "links": links, "labels": labels }),
    )
}

pub fn search(timeline: &Timeline, query: &Query) -> Answer {
    let matches = timeline.matches(&query.required::<String>("text")?);
    let direction = if query.get("back").is_some() { Direction::Previous } else { Direction::Next };
    let from = (query.required("start")?, query.required("id")?);
    let event = timeline.search(&matches, direction, from)?;
    json(&json!({ "matches": matches.events, "event": event }))
}
