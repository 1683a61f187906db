//! The built-in catalogue is consistent on every architecture, and its peaks are the published ones.

use std::collections::{BTreeMap, BTreeSet};

use gfxprof_metrics::eval::{Available, Compiler};
use gfxprof_metrics::formula::parse;
use gfxprof_metrics::hardware::MODELS;
use gfxprof_metrics::{
    ARCHITECTURES, Catalogue, Family, Machine, Metric, Normalization, Reason, counter,
};

fn catalogues() -> impl Iterator<Item = Catalogue> {
    ARCHITECTURES.iter().map(|arch| Catalogue::builtin(arch).unwrap())
}

fn for_each_metric(check: impl Fn(&Catalogue, &Metric)) {
    for catalogue in catalogues() {
        catalogue.rows().for_each(|row| check(&catalogue, &row.metric));
    }
}

/// A metric that does nothing but have `formula` as its peak.
fn with_peak(formula: &str) -> Metric {
    Metric { peak: Some(parse(formula).unwrap()), ..Metric::raw_counter("SQ_WAVES") }
}

#[test]
fn every_name_in_a_formula_means_something() {
    for_each_metric(|catalogue, metric| {
        let place = format!("{} on {}", metric.id, catalogue.arch);
        catalogue.check(metric).unwrap_or_else(|error| panic!("{place}: {error}"));
        for name in catalogue.counters_of(metric) {
            assert!(counter::block_of(&name).is_some(), "{place}: {name} is in no block");
            let name = name.split('[').next().unwrap();
            assert_eq!(counter::canonical(name), name, "{place}");
        }
    });
}

#[test]
fn architectures_only_replace_terms_that_all_have() {
    let names =
        |arch| Catalogue::with_builtin_terms(arch).terms.into_keys().collect::<BTreeSet<_>>();
    for family in Family::all() {
        let first = names(family.architectures().next().unwrap());
        family.architectures().for_each(|arch| assert_eq!(names(arch), first, "{arch}"));
    }
    assert_eq!(names("another"), names("gfx942"));
}

#[test]
fn an_id_stands_for_one_row_and_the_same_one_everywhere() {
    let mut places = BTreeMap::new();
    for catalogue in catalogues() {
        let (mut ids, mut names) = (BTreeSet::new(), BTreeSet::new());
        for row in catalogue.rows() {
            let Metric { id, name, .. } = &*row.metric;
            let place = (row.block, row.table, name.clone());
            assert!(ids.insert(id.clone()), "{id} occurs twice");
            assert!(names.insert(place.clone()), "{place:?} occurs twice");
            assert_eq!(*places.entry(id.clone()).or_insert_with(|| place.clone()), place, "{id}");
            let is_plain = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'.');
            assert!(id.bytes().all(is_plain) && id.split('.').count() == 2, "{id}");
        }
    }
}

#[test]
fn every_metric_has_a_unit_a_description_and_a_hardware_block() {
    for_each_metric(|catalogue, metric| {
        assert!(!metric.unit.as_str().is_empty() && metric.about.ends_with('.'), "{}", metric.id);
        let known =
            |block: &String| catalogue.family().counters().block_names().any(|name| name == block);
        assert!(!metric.hardware.is_empty() && metric.hardware.iter().all(known), "{}", metric.id);
    });
}

#[test]
fn a_unit_follows_the_normalization_exactly_when_the_value_does() {
    for_each_metric(|_, metric| {
        for cell in &metric.cells {
            let is_normalized = cell.formula.to_string().contains("$denom");
            assert_eq!(metric.unit.is_normalized(), is_normalized, "{}", metric.id);
        }
    });
}

#[test]
fn rows_have_the_numbers_that_rocprof_compute_gives_them() {
    for (arch, number, id) in [
        ("gfx90a", "2.1.16", "sol.lds_bw"),
        ("gfx942", "2.1.17", "sol.lds_bw"),
        ("gfx950", "2.1.18", "sol.lds_bw"),
        ("gfx908", "10.1.0", "mix.lds"),
        ("gfx940", "11.2.2", "compute.salu_util"),
        ("gfx942", "16.1.3", "vl1d.coalescing"),
        ("gfx942", "17.5.0", "fabric.write_starvation"),
        ("gfx950", "17.5.6", "fabric.write_starvation"),
    ] {
        let rows = Catalogue::builtin(arch).unwrap().find(number).unwrap();
        assert_eq!(rows[0].metric.id, id, "{number} on {arch}");
    }
}

/// The value of a peak term on one device of a model, in 10^12 a second.
fn peak(model: &str, term: &str) -> Result<f64, Reason> {
    let model =
        MODELS.iter().find(|known| known.is_named(model) && known.shader_mhz.is_some()).unwrap();
    let fields = [
        ("gpu_arch", model.arch.to_owned()),
        ("gpu_model", model.name.to_owned()),
        ("cu_per_gpu", (model.xcds * model.cus_per_xcd).to_string()),
    ];
    let (machine, _) =
        Machine::from_fields(fields.map(|(name, value)| (name.to_owned(), value)), None).unwrap();
    let (catalogue, available) = (Catalogue::builtin(model.arch).unwrap(), Available::default());
    let facts = |name: &str| machine.fact(name);
    let mut compiler = Compiler::new(&catalogue, &facts, Normalization::PerKernel, &available);
    let compiled = compiler.add(&with_peak(&format!("$peak_{term} / 1000")), None);
    compiled.peak.unwrap().value(&compiler.finish().new_totals(0))
}

fn assert_published(model: &str, term: &str, published: f64) {
    let found = peak(model, term).unwrap_or_else(|reason| panic!("{model} {term}: {reason:?}"));
    assert!((found / published - 1.0).abs() < 0.005, "{model} {term}: {found}, not {published}");
}

#[test]
fn arithmetic_peaks_are_those_of_the_data_sheets() {
    const LACKS: f64 = 0.0;
    let terms = "valu_f64 valu_f32 mfma_f64 mfma_f32 mfma_f16 mfma_bf16 mfma_i8 mfma_f8 mfma_f6f4";
    // Model, devices in one product, and T(FL)OP/s without sparsity.
    let data_sheets = [
        ("MI100", 1.0, [11.5, 23.1, LACKS, 46.1, 184.6, 92.3, 184.6, LACKS, LACKS]),
        ("MI210", 1.0, [22.6, 22.6, 45.3, 45.3, 181.0, 181.0, 181.0, LACKS, LACKS]),
        ("MI250X", 2.0, [47.9, 47.9, 95.7, 95.7, 383.0, 383.0, 383.0, LACKS, LACKS]),
        ("MI300A", 1.0, [61.3, 122.6, 122.6, 122.6, 980.6, 980.6, 1961.2, 1961.2, LACKS]),
        ("MI300X", 1.0, [81.7, 163.4, 163.4, 163.4, 1307.4, 1307.4, 2614.9, 2614.9, LACKS]),
        ("MI325X", 1.0, [81.7, 163.4, 163.4, 163.4, 1307.4, 1307.4, 2614.9, 2614.9, LACKS]),
        ("MI355X", 1.0, [78.6, 157.3, 78.6, 157.3, 2516.6, 2516.6, 5033.2, 5033.2, 10066.3]),
    ];
    for (model, devices, figures) in data_sheets {
        for (term, published) in terms.split(' ').zip(figures) {
            if published == LACKS {
                assert!(matches!(peak(model, term), Err(Reason::NotMeasurable)), "{model} {term}");
            } else {
                assert_published(model, term, published / devices);
            }
        }
    }
    assert_published("MI355X", "valu_f16", 157.3);
}

#[test]
fn cache_peaks_are_the_published_ones() {
    // 4,096 bytes a clock at 1.7 GHz, and 2 KiB a clock on each of eight dies at 2.1 GHz.
    assert_published("MI250X", "l2_bw", 6.96);
    assert_published("MI300X", "l2_bw", 34.4);
}
