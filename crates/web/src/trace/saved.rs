//! What a saved page carries of a trace.

use gfxprof_base::{Notice, NoticeCode};
use gfxprof_model::Domain;
use gfxprof_summary::bubbles::{BubbleReport, Bubbles};
use gfxprof_summary::{Group, Summary};
use gfxprof_timeline::{Events, Timeline, View};

use super::{Session, pieces};
use crate::{Answer, ApiError, Saved, answer_all, json};

/// A saved page holds about this many pieces, and the arguments of traces up to this many events.
const MOST_PIECES: u64 = 200_000;
const MOST_DETAILED_EVENTS: u64 = 10_000;
const FEWEST_PIXELS: u64 = 500;
const OTHER_KERNEL: &str = "(not selected)";

/// A filter on kernels leaves the host's events, whose names and arguments may tell of the other kernels.
pub fn answers(session: &Session, selects_kernels: bool) -> Result<Saved, ApiError> {
    let narrowed =
        selects_kernels.then(|| session.showing(without_host(&session.summary), Events::Launches));
    let session = narrowed.as_ref().unwrap_or(session);
    let (timeline, mut bubbles) = (session.timeline()?, Bubbles::clone(&*session.bubbles()?));
    if selects_kernels {
        hide_other_kernels(&mut bubbles, &session.summary);
    }

    let mut requests = ["window", "summary", "timeline"].map(String::from).to_vec();
    let gpus = session.summary.gpus.iter().enumerate();
    let lists = gpus.map(|(place, gpu)| (place.to_string(), gpu.gaps.len()));
    for (of, count) in lists.chain([("bubbles".into(), bubbles.worst_gaps.len())]) {
        requests.extend((0..count).map(|index| format!("gap?index={index}&of={of}")));
    }
    if timeline.event_count() <= MOST_DETAILED_EVENTS {
        requests.extend((0..timeline.event_count()).map(|id| format!("event?id={id}")));
    }
    let mut saved = answer_all(requests, |route, query| session.answer(route, query))?;
    saved.extend([
        ("bubbles".into(), json(&BubbleReport(&bubbles).page())?),
        ("pieces".into(), pieces(&timeline)?),
    ]);
    Ok(saved)
}

fn pieces(timeline: &Timeline) -> Answer {
    let pixel = match timeline.event_count() {
        ..=MOST_PIECES => 0,
        _ => {
            let pixels = (MOST_PIECES / timeline.row_count() as u64).max(FEWEST_PIXELS);
            (timeline.duration / pixels).max(1)
        }
    };
    let whole = View { from: 0, to: timeline.duration, pixel };
    // The page can zoom in on these, so their times stay exact.
    pieces::answer(timeline, 0..timeline.row_count(), whole, 1)
}

/// Keeps what [`Events::Launches`] does.
fn without_host(summary: &Summary) -> Summary {
    let is_kept = |group| match group {
        Group::Regions(domain) => !matches!(domain, Domain::Marker | Domain::Other),
        group => matches!(group, Group::Kernels | Group::Copies),
    };
    let mut summary = Summary { stacks: Default::default(), ..summary.clone() };
    let message = "this page was saved with a filter on kernels, so it leaves out markers, host ranges, \
                   calls' arguments, allocations and samples";
    summary.notices.push(Notice::new(NoticeCode::SavedSelection, message));
    summary.entries.retain(|entry| is_kept(entry.group));
    for gap in summary.gpus.iter_mut().flat_map(|gpu| &mut gpu.gaps) {
        gap.host.retain(|activity| activity.kind == "api");
    }
    for straggler in summary.balance.iter_mut().flat_map(|balance| &mut balance.stragglers) {
        straggler.causes.retain(|cause| is_kept(cause.group));
    }
    summary
}

/// A gap in a graph may lie beside a kernel that is not selected.
fn hide_other_kernels(bubbles: &mut Bubbles, summary: &Summary) {
    let selected = summary.group(Group::Kernels);
    for side in bubbles.worst_gaps.iter_mut().flat_map(|gap| [&mut gap.before, &mut gap.after]) {
        if selected.iter().all(|entry| entry.name != side.kernel) {
            side.kernel = OTHER_KERNEL.into();
        }
    }
}
