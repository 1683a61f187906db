//! The files of each family agree with each other.

use std::collections::BTreeSet;

use gfxprof_metrics::hardware::Architecture;
use gfxprof_metrics::{
    ARCHITECTURES, Catalogue, Family, Machine, Metric, Normalization, Row, counter,
};

fn catalogues(family: &Family) -> impl Iterator<Item = Catalogue> {
    family.architectures().map(|arch| Catalogue::builtin(arch).unwrap())
}

fn rows(family: &Family) -> Vec<Row> {
    catalogues(family).flat_map(|catalogue| Vec::from_iter(catalogue.rows())).collect()
}

#[test]
fn an_architecture_with_metrics_has_one_family_and_a_row_of_the_hardware_table() {
    assert_eq!(BTreeSet::from_iter(ARCHITECTURES.iter()).len(), ARCHITECTURES.len());
    for arch in ARCHITECTURES.iter() {
        assert!(Architecture::named(arch).is_some(), "{arch}");
    }
    assert!(Family::of("gfx906").is_none());
    assert!(std::ptr::eq(Family::or_fallback("gfx906"), Family::of("gfx942").unwrap()));
}

#[test]
fn blocks_are_in_order_and_roles_name_the_blocks_of_their_aliases() {
    for catalogue in Family::all().iter().flat_map(catalogues) {
        assert!(catalogue.blocks.is_sorted_by(|left, right| left.number < right.number));
        let roles = catalogue.family().roles();
        let alias =
            |number| &catalogue.blocks.iter().find(|block| block.number == number).unwrap().alias;
        assert_eq!(
            [roles.speed_of_light, roles.memory_chart, roles.roofline].map(alias),
            ["sol", "memchart", "roof"]
        );
    }
}

#[test]
fn sets_and_findings_name_metrics_of_their_family() {
    for family in Family::all() {
        let rows = rows(family);
        let in_sets = family.sets().iter().flat_map(|set| &set.metrics);
        for id in in_sets.chain(family.diagnosis().evidence.values().flatten()) {
            assert!(rows.iter().any(|row| row.metric.id == *id), "{id}");
        }
    }
}

#[test]
fn every_counter_of_a_metric_or_a_measure_has_slots() {
    for catalogue in Family::all().iter().flat_map(catalogues) {
        let measures = Metric::measures(&catalogue.arch, 16);
        assert_eq!(measures.len(), catalogue.family().diagnosis().measures.len());
        for metric in catalogue.rows().map(|row| row.metric).chain(measures) {
            let place = format!("{} on {}", metric.formula, catalogue.arch);
            catalogue.check(&metric).unwrap_or_else(|error| panic!("{place}: {error}"));
            for name in
                Normalization::ALL.iter().flat_map(|&each| catalogue.counters_under(&metric, each))
            {
                assert!(catalogue.family().counters().slots_of(&name).is_some(), "{place}: {name}");
            }
        }
    }
}

#[test]
fn every_counter_of_a_metric_has_an_event_in_the_block_whose_slots_it_takes() {
    for catalogue in Family::all().iter().flat_map(catalogues) {
        let rules = catalogue.family().counters();
        for (row, each) in
            catalogue.rows().flat_map(|row| Normalization::ALL.map(|each| (row.clone(), each)))
        {
            for name in catalogue.counters_under(&row.metric, each) {
                let raw = counter::base(name.split('[').next().unwrap()).trim_end_matches("_ACCUM");
                assert_eq!(
                    counter::event(&catalogue.arch, raw).map(|event| event.block),
                    rules.slots_of(&name).map(|index| &*rules.blocks[index].name),
                    "{name} on {}",
                    catalogue.arch
                );
            }
        }
    }
}

#[test]
fn the_rooflines_peaks_are_terms_or_facts() {
    for catalogue in Family::all().iter().flat_map(catalogues) {
        let roofline = &catalogue.family().diagnosis().roofline;
        let bandwidths = roofline.levels.iter().map(|level| &level.peak);
        for peak in bandwidths.chain(roofline.rates().map(|(_, rate)| &rate.peak)) {
            assert!(catalogue.terms.contains_key(peak) || Machine::is_fact(peak), "{peak}");
        }
    }
}

#[test]
fn the_memory_chart_shows_each_row_of_its_block() {
    for family in Family::all() {
        let (chart, rows) = (family.memory_chart(), rows(family));
        let own = rows.iter().filter(|row| row.block == family.roles().memory_chart);
        assert_eq!(
            BTreeSet::from_iter(chart.entries().map(|entry| &entry.metric)),
            BTreeSet::from_iter(own.map(|row| &row.metric.name))
        );
    }
}

#[test]
fn the_memory_charts_boxes_and_links_take_turns_and_do_not_overlap() {
    for (index, layer) in
        Family::all().iter().flat_map(|family| family.memory_chart().layers().enumerate())
    {
        assert!(layer.is_sorted_by(|left, right| left.lane + left.entries.len() <= right.lane));
        for part in layer {
            let is_link = index % 2 == 1;
            assert_eq!(part.title.is_none(), is_link, "{part:?}");
            assert!(
                part.entries.iter().flatten().all(|entry| entry.flow.is_some() == is_link),
                "{part:?}"
            );
        }
    }
}
