use std::sync::Arc;

use gfxprof_metrics::eval::{Available, Compiler};
use gfxprof_metrics::plan::{MetricSet, Plan, recorded_counters, slot_usage};
use gfxprof_metrics::{ARCHITECTURES, Catalogue, Normalization, Reason, Row, counter, formula};

const CHANNELS: u32 = 2;

fn fits(catalogue: &Catalogue, counters: &[String]) -> bool {
    slot_usage(catalogue.family().counters(), counters)
        .iter()
        .all(|(block, used)| *used <= block.slots)
}

fn rows(catalogue: &Catalogue, selector: &str) -> Vec<Row> {
    catalogue.choose(&[selector.to_owned()]).unwrap().rows
}

/// Checks the plan against the evaluator, on a workload that holds only what the plan asks for.
fn checked_plan(catalogue: &Catalogue, rows: &[Row]) -> Plan {
    let plan = Plan::new(catalogue, rows, &[]);
    check(catalogue, &plan);
    plan
}

fn check(catalogue: &Catalogue, plan: &Plan) {
    let mut available = Available::new([true; 7]);
    for (index, pass) in plan.passes.iter().enumerate() {
        let requests = pass.requests(&catalogue.arch, CHANNELS);
        assert!(!requests.is_empty() && fits(catalogue, &requests), "{requests:?}");
        let mut levels = requests.iter().filter_map(|name| name.strip_suffix("_ACCUM"));
        assert!(levels.all(|level| !pass.counters.contains_key(level)), "{requests:?}");
        requests.iter().for_each(|name| _ = available.add(index, &counter::canonical(name)));
    }
    for normalization in Normalization::ALL {
        let mut compiler =
            Compiler::new(catalogue, &|_| Some(CHANNELS.into()), normalization, &available);
        for planned in &plan.metrics {
            let (metric, place) =
                (&planned.row.metric, format!("{} on {}", planned.row.metric.id, catalogue.arch));
            let compiled = compiler.add(metric, Some(CHANNELS - 1));
            assert!(
                !compiled
                    .cells
                    .iter()
                    .any(|cell| matches!(cell.absence(), Some(Reason::NotCollected(_)))),
                "{place} {normalization}"
            );
            let own: Vec<String> = catalogue
                .counters_of(metric)
                .iter()
                .map(|name| name.replace("[i]", "[*]"))
                .collect();
            if normalization == Normalization::PerKernel && fits(catalogue, &own) {
                assert!(planned.passes.len() <= 1 && !compiled.cross_pass, "{place}");
            }
        }
    }
}

#[test]
fn every_block_and_every_single_metric_gets_its_counters() {
    for catalogue in ARCHITECTURES.iter().map(|arch| Catalogue::builtin(arch).unwrap()) {
        let hardware = catalogue
            .family()
            .counters()
            .block_names()
            .filter(|block| *block != "GDS")
            .map(str::to_owned);
        for selector in catalogue.blocks.iter().map(|block| block.alias.clone()).chain(hardware) {
            checked_plan(&catalogue, &rows(&catalogue, &selector));
        }
        catalogue.rows().for_each(|row| _ = checked_plan(&catalogue, &[row]));
    }
}

#[test]
fn random_selections_get_their_counters_at_once_or_in_two_steps() {
    let mut random = fastrand::Rng::with_seed(5);
    for catalogue in ARCHITECTURES.iter().map(|arch| Catalogue::builtin(arch).unwrap()) {
        for _ in 0..6 {
            let count = random.usize(2..60);
            let chosen = random.choose_multiple(catalogue.rows(), count);
            let first = checked_plan(&catalogue, &chosen[..count / 2]);
            let recorded = |plan: &Plan| -> Vec<_> {
                plan.passes
                    .iter()
                    .map(|pass| {
                        recorded_counters(
                            pass.requests(&catalogue.arch, CHANNELS).iter().map(String::as_str),
                        )
                    })
                    .collect()
            };
            let second = Plan::new(&catalogue, &chosen, &recorded(&first));
            check(&catalogue, &second);
            assert!(Plan::new(&catalogue, &chosen, &recorded(&second)).pending().is_empty());
        }
    }
}

#[test]
fn a_cache_latency_has_its_accumulator_and_its_requests_in_one_pass() {
    let catalogue = Catalogue::builtin("gfx942").unwrap();
    for (id, cache) in
        [("memchart.sl1d_latency", "SQC_DCACHE"), ("memchart.l1i_latency", "SQC_ICACHE")]
    {
        let plan = checked_plan(&catalogue, &rows(&catalogue, id));
        let expected = ["INFLIGHT_LEVEL_ACCUM", "REQ"].map(|name| format!("{cache}_{name}"));
        assert_eq!(
            (plan.passes.len(), &plan.passes[0].requests("gfx942", 0)[..]),
            (1, &expected[..])
        );
        assert_eq!(slot_usage(catalogue.family().counters(), &expected)[0].1, 3);
    }
}

/// A row of a user's panel.
fn own_row(catalogue: &Catalogue, text: &str) -> Row {
    let mut row = rows(catalogue, "wavefront.cycles").remove(0);
    let metric = Arc::make_mut(&mut row.metric);
    metric.formula = formula::parse(text).unwrap();
    metric.cells.truncate(1);
    metric.cells[0].formula = metric.formula.clone();
    row
}

#[test]
fn a_level_and_its_accumulator_never_share_a_pass() {
    let catalogue = Catalogue::builtin("gfx942").unwrap();
    let (level, accumulator) = ("SQ_LEVEL_WAVES", "SQ_LEVEL_WAVES_ACCUM");
    for formulas in [&[level, accumulator][..], &["SQ_LEVEL_WAVES_ACCUM / SQ_LEVEL_WAVES"]] {
        let rows = Vec::from_iter(formulas.iter().map(|text| own_row(&catalogue, text)));
        let plan = Plan::new(&catalogue, &rows, &[]);
        let mut passes = Vec::from_iter(plan.passes.iter().map(|pass| pass.requests("gfx942", 0)));
        passes.sort();
        assert_eq!(passes, [[level], [accumulator]]);
    }

    let mixed = [recorded_counters([level, accumulator])];
    let pending =
        |text| Plan::new(&catalogue, &[own_row(&catalogue, text)], &mixed).pending().len();
    assert_eq!([level, accumulator].map(pending), [1, 0]);
}

#[test]
fn a_pass_holds_four_accumulators_or_on_an_mi100_one() {
    for (arch, expected) in [("gfx942", [1, 2]), ("gfx908", [4, 5])] {
        let catalogue = Catalogue::builtin(arch).unwrap();
        let rows = counter::LEVELS.map(|level| own_row(&catalogue, &format!("{level}_ACCUM")));
        assert_eq!(
            [4, 5].map(|count| checked_plan(&catalogue, &rows[..count]).passes.len()),
            expected
        );
    }
}

#[test]
fn plans_are_as_short_as_a_constraint_solvers_and_always_the_same() {
    let best = [
        ("gfx908", "all", 11),
        ("gfx90a", "all", 13),
        ("gfx942", "all", 13),
        ("gfx950", "all", 17),
    ];
    for (arch, selector, passes) in best.into_iter().chain([
        ("gfx942", "2", 6),
        ("gfx942", "3", 4),
        ("gfx942", "16", 9),
        ("gfx942", "17", 9),
    ]) {
        let catalogue = Catalogue::builtin(arch).unwrap();
        let plan = checked_plan(&catalogue, &rows(&catalogue, selector));
        assert!(plan.passes.len() <= passes, "{arch} {selector}: {}", plan.passes.len());
        let again = Plan::new(&catalogue, &rows(&catalogue, selector), &[]);
        assert!(
            plan.passes
                .iter()
                .zip(&again.passes)
                .all(|(first, second)| first.counters == second.counters)
        );
    }
}

#[test]
fn triage_takes_three_passes_and_the_other_sets_one() {
    for catalogue in ARCHITECTURES.iter().map(|arch| Catalogue::builtin(arch).unwrap()) {
        let passes = |set: MetricSet| checked_plan(&catalogue, &set.rows(&catalogue)).passes.len();
        assert!(
            MetricSet::all().all(|set| passes(set) <= if set.name == "triage" { 3 } else { 1 }),
            "{}",
            catalogue.arch
        );
    }
}
