//! Describes a recording's machine to the stand-in runtime and SDK.

use std::collections::BTreeSet;

use gfxprof_stub_rocm::rows::Row;

use crate::agents;
use crate::recording::Recording;

/// `event_of` gives the block and number that select a raw counter on an architecture.
pub fn describe(
    recording: &Recording,
    event_of: impl Fn(&str, &str) -> Option<(String, u32)>,
) -> Vec<Row> {
    let launches = recording
        .dispatches
        .iter()
        .map(|fields| Row { kind: "launch".into(), fields: fields.clone() });
    let launches = Vec::from_iter(launches);
    let ids = launches.iter().map(|launch| launch.whole("GPU_ID")).collect();
    let mut rows = agents::of(&recording.machine, &ids);

    let columns = launches[0].fields.keys().filter_map(|column| column.split('[').next());
    let raw = columns.map(|name| name.trim_end_matches("_sum").trim_end_matches("_ACCUM"));
    let mut events = Row::new("events");
    for name in BTreeSet::from_iter(raw.chain(["SQ_ACCUM_PREV_HIRES"])) {
        if let Some((block, number)) = event_of(recording.machine.arch(), name) {
            events = events.with(&format!("{block}:{number}"), name);
        }
    }
    rows.push(events);

    for launch in launches {
        let agent = rows
            .iter()
            .find(|agent| agent.value("recorded_id") == Some(launch.whole("GPU_ID") as f64));
        // Recordings do not say how much LDS was dynamic, so a synthetic half is.
        let static_lds = launch.whole("LDS_Per_Workgroup") / 2;
        rows.push(launch.with("agent", agent.unwrap().whole("id")).with("Static_LDS", static_lds));
    }
    rows
}
