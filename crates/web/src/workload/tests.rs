use std::path::Path;

use gfxprof_base::Progress;
use gfxprof_engine::counters::{Explorer, Inputs, OpenOptions, ReportOptions, report};
use gfxprof_engine::{Driver, Found};
use gfxprof_metrics::Normalization;
use gfxprof_model::Selection;
use gfxprof_report::Report;
use serde_json::Value;

use super::{Start, WorkloadPages, start};
use crate::{Api, ApiError, Query, json};

/// Ten synthetic dispatches of five kernels, once for each selection.
fn inputs(selections: &[Selection]) -> Inputs {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/synthetic-mi300x");
    let run = Found::open(&path).unwrap().runs.remove(0);
    let runs = selections.iter().map(|selection| (run.clone(), selection.clone()));
    Inputs::open(runs.collect(), &OpenOptions::default()).unwrap()
}

fn pages(selections: &[Selection]) -> WorkloadPages {
    let progress = Progress::default();
    let runs = Explorer::open_all(
        inputs(selections),
        &[],
        Normalization::default(),
        &Driver::new(&progress, None),
    );
    WorkloadPages::new(runs.unwrap().unwrap(), Start::default())
}

fn whole() -> WorkloadPages {
    pages(&[Selection::default()])
}

fn ask(pages: &WorkloadPages, request: &str) -> Value {
    let (route, query) = Query::split(request);
    serde_json::from_slice(&pages.answer(route, &query).unwrap()).unwrap()
}

fn kernel(rank: &str) -> Selection {
    Selection { kernels: vec![rank.parse().unwrap()], ..Selection::default() }
}

#[test]
fn metrics_are_those_of_analyze() {
    let pages = whole();
    let options = ReportOptions {
        blocks: vec!["17".into()],
        normalization: Normalization::PerWave,
        ..ReportOptions::default()
    };
    let made = report(inputs(&[kernel("1")]), &options, &Driver::new(&Progress::default(), None));
    let report = made.unwrap().unwrap().report;
    let expected: Value = serde_json::from_slice(&json(&report.json()).unwrap()).unwrap();
    let values = |metrics: &Value| {
        metrics
            .as_array()
            .unwrap()
            .iter()
            .map(|metric| metric["values"].clone())
            .collect::<Vec<_>>()
    };
    let answer = values(&ask(&pages, "metrics?block=17&kernel=1&unit=per_wave"));
    assert!(answer.len() > 20);
    assert_eq!(answer, values(&expected["metrics"]));
    let overview = ask(&pages, "overview?kernel=1");
    assert_eq!(overview["findings"], expected["findings"]);
    assert_eq!(overview["speed_of_light"], ask(&pages, "metrics?block=2&kernel=1"));
}

#[test]
fn a_refusal_names_the_field_at_fault() {
    let pages = whole();
    let refusal = |request: &str| {
        let (route, query) = Query::split(request);
        match pages.answer(route, &query) {
            Err(ApiError::Refused { field, message }) => (field, message),
            _ => panic!("{request} is not refused"),
        }
    };
    for (request, field) in [
        ("selection?dispatch=3-x", Some("dispatch")),
        ("selection?kernel=0&dispatch=99", Some("dispatch")),
        ("overview?kernel=nothing", Some("kernel")),
        ("selection?gpu=77", Some("gpu")),
        ("selection?workload=1", None),
        ("comparison?block=2&base.iteration=9", Some("iteration")),
    ] {
        assert_eq!(refusal(request).0, field, "{request}");
    }
    let first = &ask(&pages, "series?metric=duration")["first"][0];
    let (field, message) = refusal(&format!("selection?dispatch={first}&iteration=2"));
    assert!(field.is_none() && message.starts_with("nothing is selected"));
}

#[test]
fn stretches_keep_the_least_and_the_greatest() {
    let pages = whole();
    let numbers = |list: &Value| {
        list.as_array().unwrap().iter().map(|value| value.as_f64().unwrap()).collect::<Vec<_>>()
    };
    let each = numbers(&ask(&pages, "series?metric=duration")["values"]);
    let halves = ask(&pages, "series?metric=duration&points=2");
    let fold = |pick: fn(f64, f64) -> f64| {
        each.chunks(5).map(|half| half.iter().copied().reduce(pick).unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(each.len(), 10);
    assert_eq!(
        (numbers(&halves["min"]), numbers(&halves["max"])),
        (fold(f64::min), fold(f64::max))
    );
}

#[test]
fn a_channel_is_explained_with_its_own_inputs() {
    let pages = whole();
    let explained = &ask(&pages, "explain?metric=channel.requests&channel=5")["metrics"][0];
    let channels = ask(&pages, "channels");
    let requests = channels
        .as_array()
        .unwrap()
        .iter()
        .find(|quantity| quantity["id"] == "channel.requests")
        .unwrap();
    assert!(requests["values"][5].is_number());
    assert_eq!(explained["rows"][0]["values"]["Avg"], requests["values"][5]);
    assert!(
        explained["inputs"].as_array().unwrap().iter().any(|input| input["name"] == "TCC_REQ[5]")
    );
}

#[test]
fn presets_are_not_abbreviated_and_the_first_run_is_the_baseline() {
    let ids = "1, 3, 5, 7, 9, 11, 13, 15, 17, 19";
    let second = Selection { dispatches: Some(ids.parse().unwrap()), ..Selection::default() };
    let preset = pages(&[kernel("0"), second]).into_input(String::new()).unwrap().preset;
    assert_eq!(
        preset,
        [("workload", "1"), ("dispatch", ids), ("base.kernel", "0")]
            .map(|(name, value)| (name.into(), value.into()))
    );
}

#[test]
fn a_saved_page_holds_each_top_kernel() {
    let saved = whole().saved().unwrap();
    for request in [
        "overview?",
        "metrics?kernel=4&block=3",
        "explain?metric=sol.ipc",
        "definition?metric=sol.ipc",
    ] {
        assert!(saved.iter().any(|(held, _)| held == request), "{request}");
    }
}

#[test]
fn blocks_of_the_command_line_open_their_tab() {
    let preset = |blocks: &str| {
        let start =
            Start { blocks: blocks.split(' ').map(String::from).collect(), ..Start::default() };
        let input = WorkloadPages::new(whole().runs, start).into_input(String::new());
        crate::request("", &input.unwrap().preset, &[])
    };
    for (blocks, expected) in [
        ("0", "?tab=overview"),
        ("sysinfo", "?tab=blocks&block=1"),
        ("all", "?tab=blocks&block=2"),
        ("memchart", "?tab=memory"),
        ("roof", "?tab=roofline"),
        ("vl1d", "?tab=blocks&block=16"),
        ("16.1 sol.ipc", "?tab=blocks&block=16.1%2Csol.ipc"),
    ] {
        assert_eq!(preset(blocks), expected, "{blocks}");
    }
}

#[test]
fn the_parts_of_the_raw_counters_add_up_to_the_block() {
    let pages = whole();
    let request = format!("metrics?block={}", gfxprof_metrics::block::RAW_COUNTERS);
    let all = ask(&pages, &request).as_array().unwrap().clone();
    let part = |part| ask(&pages, &format!("{request}&part={part}")).as_array().unwrap().clone();
    assert!(all.len() > 2 * start::PART_ROWS);
    assert_eq!((0..=all.len() / start::PART_ROWS + 1).flat_map(part).collect::<Vec<_>>(), all);
}
