use gfxprof_counters::{Mark, Request};
use gfxprof_metrics::{Normalization, Reason};

use crate::fixture::*;

const READS: &str = "TCC_EA0_RDREQ_sum,TCC_BUBBLE_sum,TCC_EA0_RDREQ_32B_sum";

fn reading(bytes: f64, duration: u64, id: u64) -> Launch<'static> {
    (id, "copy", duration, vec![bytes / 64.0, 0.0, 0.0])
}

#[test]
fn bandwidth_is_total_bytes_over_total_time() {
    let analysis = analyze(
        &merged(wide(READS, &[reading(6.44e9, 2_210_000, 1), reading(6.44e9, 53_620_000, 2)])),
        "",
    );
    assert_eq!(value(&analysis, "sol.fabric_read_bw").unwrap().round(), 231.0);
}

#[test]
fn value_and_peak_are_both_of_the_whole_chip() {
    let analysis = analyze(&merged(wide(READS, &[reading(2022e6, 1_000_000, 1)])), "");
    assert_eq!(
        row(&analysis.metrics, "sol.fabric_read_bw")
            .get("Pct of Peak")
            .unwrap()
            .clone()
            .unwrap()
            .round(),
        38.0
    );
}

#[test]
fn an_impossible_rate_is_marked_and_not_capped() {
    let analysis = analyze(&merged(wide(READS, &[reading(3.4 * 5324.8e6, 1_000_000, 1)])), "");
    let values = row(&analysis.metrics, "sol.fabric_read_bw");
    assert_eq!(
        (values.get("Pct of Peak").unwrap().clone().unwrap().round(), &values.marks[..]),
        (340.0, &[Mark::AbovePeak][..])
    );
}

#[test]
fn a_negative_count_reads_zero_and_keeps_its_raw_value() {
    let analysis = analyze(&merged(wide(READS, &launches(&[&[100.0, 90.0, 20.0]]))), "");
    let values = row(&analysis.metrics, "fabric.reads_64b");
    assert_eq!(
        (values.main(), &values.marks[..]),
        (&Ok(0.0), &[Mark::Clamped { raw: Some(-10.0) }][..])
    );
}

#[test]
fn a_missing_counter_is_named() {
    let analysis = analyze(&merged(wide("TCP_TOTAL_ACCESSES_sum", &launches(&[&[1.0]]))), "");
    assert_eq!(
        value(&analysis, "vl1d.coalescing"),
        Err(Reason::NotCollected(["TA_TOTAL_WAVEFRONTS_sum".to_owned()].into()))
    );
}

#[test]
fn inputs_show_the_sums_behind_a_value() {
    let workload = merged(wide(READS, &[reading(640.0, 10, 1), reading(6400.0, 30, 2)]));
    let analysis = analyze(&workload, "");
    let inputs = workload
        .inputs(
            &workload.select(&Default::default()).unwrap(),
            Normalization::PerKernel,
            &row(&analysis.metrics, "sol.fabric_read_bw").row,
        )
        .unwrap();
    let total = |name: &str| inputs.iter().find(|input| input.name == name).unwrap().total.clone();
    assert_eq!(
        [total("TCC_EA0_RDREQ_sum"), total("$duration"), total("$hbmBandwidth")],
        [Ok(110.0), Ok(40.0), Ok(5324.8)]
    );
}

#[test]
fn every_average_lies_between_its_min_and_max() {
    let catalogue = gfxprof_metrics::Catalogue::builtin("gfx942").unwrap();
    let mut counters: Vec<String> = catalogue
        .rows()
        .flat_map(|row| catalogue.counters_under(&row.metric, Normalization::PerWave))
        .collect();
    counters =
        counters.iter().map(|name| name.replace("[i]", "[0]").replace("[*]", "[0]")).collect();
    counters.sort();
    counters.dedup();
    let mut random = fastrand::Rng::with_seed(7);
    let mut launch = |id| {
        let duration = random.u64(..3) * random.u64(..100_000);
        (
            id,
            "k",
            duration,
            counters
                .iter()
                .map(|_| {
                    [0.0, f64::NAN, f64::from(random.u32(..)), f64::from(random.u8(..))]
                        [random.usize(..4)]
                })
                .collect(),
        )
    };
    let workload =
        merged(wide(&counters.join(","), &(0..150).map(&mut launch).collect::<Vec<_>>()));
    for normalization in Normalization::ALL {
        let analysis = workload
            .analyze(&Request { normalization, ..request("") }, &Default::default())
            .unwrap();
        let mut checked = 0;
        for values in &analysis.metrics {
            assert!(
                values
                    .values
                    .iter()
                    .all(|(_, value)| value.as_ref().map_or(true, |value| value.is_finite())),
                "{}",
                values.row.id
            );
            if let [Some(Ok(min)), Some(Ok(average)), Some(Ok(max))] =
                ["Min", "Avg", "Max"].map(|column| values.get(column))
            {
                assert!(
                    min <= average && average <= max,
                    "{} {normalization}: {min} {average} {max}",
                    values.row.id
                );
                checked += 1;
            }
        }
        assert!(checked > 300, "{checked}");
    }
}
