//! The databases of rocprof v1, Perfetto's traces, and rocpd's oddities.

use std::collections::BTreeMap;
use std::path::Path;

use gfxprof_base::Progress;
use gfxprof_import::Trace;
use gfxprof_model::{Domain, Span, Wants};
use serde_json::Value;

use crate::{corpus, gfxprof};

/// The count and the time of each kind of event, and the greatest reading of each sensor with its unit.
#[derive(Debug, Default, PartialEq)]
struct Totals {
    events: BTreeMap<&'static str, (u64, u64)>,
    sensors: BTreeMap<String, (f64, String)>,
}

fn totals(path: &Path) -> Totals {
    let (trace, mut totals) = (Trace::open(&[path.into()]).unwrap(), Totals::default());
    let scanned = trace.scan(Wants::ALL, &Progress::default(), |batch| {
        let mut add = |kind, span: Span| {
            let (count, time) = totals.events.entry(kind).or_default();
            (*count, *time) = (*count + 1, *time + span.duration().unwrap_or(0));
        };
        batch.dispatches.iter().for_each(|event| add("kernels", event.span));
        batch.copies.iter().for_each(|event| add("copies", event.span));
        batch.allocations.iter().for_each(|event| add("allocations", event.span));
        batch.samples.iter().for_each(|_| add("readings", Span::default()));
        batch.counter_values.iter().for_each(|_| add("counter values", Span::default()));
        for region in &batch.regions {
            add(Domain::of(trace.dictionary.text(region.category)).label(), region.span);
        }
        for sample in &batch.samples {
            let counter = &trace.dictionary.counters[sample.counter];
            let known = totals.sensors.entry(counter.name.clone());
            let (most, _) = known.or_insert((0.0, counter.unit.clone()));
            *most = most.max(sample.value);
        }
        Ok(())
    });
    scanned.map(|()| totals).unwrap()
}

fn summary(name: &str) -> Value {
    let output =
        gfxprof().args(["summary", "-f", "json", "-i"]).arg(corpus().join(name)).output().unwrap();
    assert!(output.status.success(), "{name}: {}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn perfetto_traces_have_the_totals_of_their_sources_list() {
    let events = totals(&corpus().join("perfetto/sys-transpose")).events;
    assert_eq!(events["kernels"], (1004, 4_441_374_690));
    let counts = ["copies", "hip", "hsa", "readings"].map(|kind| events[kind].0);
    // Of its 1,992 counter values, 332 say that the GPU has no sensor of power.
    assert_eq!(counts, [48, 4132, 7032, 1992 - 332]);
    let events = totals(&corpus().join("perfetto/jacc-hip-calls")).events;
    assert_eq!(events, BTreeMap::from([("hip", (5, 20_452_899))]));
}

#[test]
fn our_perfetto_traces_read_back_to_the_same_totals() {
    for name in [
        "perfetto/sys-transpose",
        "rocpd/llamacpp-r9700",
        "rocpd/sys-transpose-mi308x",
        "rpd/matmul",
        "torch/ddp-resnet18-mi300",
        "trace-csv/matmult-full-set",
        "trace-csv/v1-laplacian-counters",
    ] {
        let (source, folder) = (corpus().join(name), tempfile::tempdir().unwrap());
        let mut convert = gfxprof();
        convert.args(["convert", "-f", "pftrace", "-i"]).arg(&source).arg("-d").arg(folder.path());
        assert!(convert.output().unwrap().status.success(), "{name}");
        assert_eq!(totals(folder.path()).events, totals(&source).events, "{name}");
    }
}

#[test]
fn rocprof_v1s_three_files_and_their_folder_give_the_same_kernels() {
    let kernels = |file: &str| summary(&format!("rocprof-v1/aiter/{file}"))["kernels"].clone();
    let of_csv = kernels("results.csv");
    assert!(!of_csv.as_array().unwrap().is_empty());
    for file in ["results.db", "results.json", ""] {
        assert_eq!(kernels(file), of_csv, "{file}");
    }
    assert_eq!(
        summary("rocprof-v1/aiter")["notices"],
        summary("rocprof-v1/aiter/results.db")["notices"]
    );
}

#[test]
fn copies_that_name_the_cpu_on_both_sides_count_as_busy() {
    assert_eq!(summary("rocpd/sys-transpose-w7800")["gpus"][0]["busy_ns"], 2_376_108_458_u64);
}

#[test]
fn a_missing_sensor_has_no_readings_and_memory_is_in_megabytes() {
    let sensors = totals(&corpus().join("rocpd/sys-transpose-w7800")).sensors;
    assert_eq!((sensors.get("device_power"), sensors["device_temp"].0), (None, 47.0));
    let sensors = totals(&corpus().join("rocpd/sys-transpose-mi308x")).sensors;
    assert_eq!(sensors["device_memory_usage"], (2269.02016, "MB".into()));
    assert_eq!(sensors["device_power"], (380.0, "W".into()));
}
