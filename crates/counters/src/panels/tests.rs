//! All panels here are synthetic.

use gfxprof_metrics::formula::parse;

use super::*;

const VALUE: &str = "{metric: Metric, value: Avg, unit: Unit}";

/// A panel of one table, whose first row is on line 10.
fn panel(table: u32, header: &str, rows: &[&str]) -> String {
    let rows: String = rows.iter().map(|row| format!("        {row}\n")).collect();
    format!(
        "Panel Config:\n  id: {}\n  title: My Panel\n  data source:\n  - metric_table:\n      id: {table}\n      title: Mine\n      \
         header: {header}\n      metric:\n{rows}",
        table / 100 * 100
    )
}

fn load(files: &[(&str, &str)], arch: &str) -> Result<Catalogue, String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    load_panels(folder.path(), arch).map_err(|error| error.to_string())
}

fn table(text: &str) -> Table {
    load(&[("mine.yaml", text)], "gfx942").unwrap().blocks.remove(0).tables.remove(0)
}

fn error(text: &str) -> String {
    load(&[("mine.yaml", text)], "gfx942").unwrap_err()
}

#[track_caller]
fn assert_cells(metric: &Metric, expected: &[(&str, &str)]) {
    let cells: Vec<_> =
        metric.cells.iter().map(|cell| (&*cell.column, cell.formula.clone())).collect();
    assert_eq!(
        cells,
        expected.iter().map(|(column, text)| (*column, parse(text).unwrap())).collect::<Vec<_>>()
    );
}

#[test]
fn old_syntax_is_brought_up_to_date() {
    let table = table(&panel(
        4001,
        "{metric: Metric, value: Avg, unit: Unit, peak: Peak, pop: PoP, tips: Tips}",
        &[
            "Depth: {value: AVG(SQ_ACCUM_PREV_HIRES / (EndNs - BeginNs)), unit: (Req  + $normUnit), peak: $numCU, \
             pop: AVG(grd), coll_level: SQ_LEVEL_WAVES, tips: How deep.}",
            "Nothing: {value: None, unit: pct, peak: null, pop: , tips: }",
            "Active: {value: 'CONCAT(CONCAT($numActiveCUs, \"/\"), $numCU)'}",
        ],
    ));
    assert_eq!(table.columns, ["Avg", "Peak", "Pct of Peak"]);
    let [depth, nothing, active] = &table.metrics[..] else { panic!("{table:?}") };
    let average = "AVG(SQ_LEVEL_WAVES_ACCUM / (End_Timestamp - Start_Timestamp))";
    assert_cells(depth, &[("Avg", average), ("Peak", "$numCU"), ("Pct of Peak", "AVG(grd)")]);
    assert_eq!(
        (&*depth.id, depth.unit.as_str(), &*depth.about),
        ("my_panel.depth", "Req per unit", "How deep.")
    );
    assert_eq!(
        (depth.level.as_deref(), &depth.hardware[..]),
        (Some("SQ_LEVEL_WAVES"), &["SQ".to_owned()][..])
    );
    assert_cells(nothing, &[("Avg", "None")]);
    assert_eq!(nothing.unit.as_str(), "Percent");
    assert_cells(active, &[("Avg", "$numActiveCUs")]);
}

#[test]
fn a_latency_without_a_level_takes_that_of_its_requests() {
    let table =
        table(&panel(4001, VALUE, &["Latency: {value: SQ_ACCUM_PREV_HIRES / SQC_ICACHE_REQ}"]));
    assert_cells(&table.metrics[0], &[("Avg", "SQC_ICACHE_INFLIGHT_LEVEL_ACCUM / SQC_ICACHE_REQ")]);
}

#[test]
fn new_syntax_derives_the_percentage_and_uses_named_formulas() {
    let text = panel(
        4001,
        "{metric: Metric, value: Avg, peak: Peak, pct_of_peak: Percent of Peak}",
        &[
            "Rate: {value: SUM($work) / SUM($denom), peak: 5, pct_of_peak: true}",
            "Plain: {value: 1, peak: 100}",
        ],
    ) + "  metrics_description:\n    Rate: >-\n      Two\n      lines.\n";
    let terms = "work: NOISE_CLAMP(SQ_INSTS - SQ_INSTS_VALU, SQ_INSTS)\n";
    let catalogue = load(
        &[("gfx115x/a.yaml", &text), ("collectables/gfx115x_collectables.yaml", terms)],
        "gfx1151",
    )
    .unwrap();
    let metrics = &catalogue.blocks[0].tables[0].metrics;
    assert_cells(&metrics[0], &[("Avg", "SUM($work) / SUM($denom)")]);
    assert_eq!((&metrics[0].peak, &*metrics[0].about), (&parse("5").ok(), "Two lines."));
    assert_cells(&metrics[1], &[("Avg", "1"), ("Peak", "100")]);
}

#[test]
fn a_range_over_channels_is_one_metric_and_a_fixed_range_is_rows() {
    let ranged = |end| {
        let range = format!("placeholder_range: {{'::_1': {end}}}");
        panel(
            1803,
            "{metric: Channel, expr: Expression}",
            &["'Channel ::_1': {expr: 'TCC_REQ[::_1]'}", &range],
        )
    };
    let channels = table(&ranged("$total_l2_chan"));
    assert!(channels.per_channel);
    assert_eq!(channels.columns, ["Min", "Q1", "Median", "Q3", "Max"]);
    assert_eq!(channels.metrics[0].id, "channel.requests");
    assert_eq!(channels.metrics[0].cells[2].formula, parse("QUANTILE(TCC_REQ[i], 0.25)").unwrap());

    let fixed = table(&ranged("2"));
    assert_eq!(
        (fixed.per_channel, fixed.metrics.len(), &*fixed.metrics[1].name),
        (false, 2, "Channel 1")
    );
    assert_eq!(fixed.metrics[1].formula, parse("TCC_REQ[1]").unwrap());
    assert!(error(&ranged("99999999")).contains("up to 1024 rows"));
}

#[test]
fn text_columns_anchors_and_stray_keys_are_understood() {
    let table = table(&panel(
        4001,
        "{metric: Metric, xfer: Xfer, note: Note, avg: Avg, units: Units}",
        &[
            "A: &a {xfer: Read, note: My own words, avg: SQ_WAVES, unit: Waves}",
            "a: *a",
            "B: {<<: *a, avg: SQ_INSTS}",
        ],
    ));
    assert_eq!(table.columns, ["Avg"]);
    assert_eq!(
        (&*table.metrics[0].about, table.metrics[0].unit.as_str()),
        ("Xfer: Read. Note: My own words.", "Waves")
    );
    assert_eq!(table.metrics[1].id, "my_panel.a_2");
    assert_cells(&table.metrics[2], &[("Avg", "SQ_INSTS")]);
}

#[test]
fn a_built_in_id_goes_only_to_the_metric_of_that_table_and_name() {
    let id = |number| {
        table(&panel(number, VALUE, &["Coalescing: {value: SQ_WAVES}"])).metrics[0].id.clone()
    };
    assert_eq!([id(1601), id(1699)], ["vl1d.coalescing", "vl1d.coalescing_2"]);
}

#[test]
fn the_architectures_folder_is_chosen_and_other_tables_are_skipped() {
    let mine = panel(4001, VALUE, &["A: {value: 1}"]);
    let top = "Panel Config:\n  id: 000\n  title: Top\n  data source:\n  - raw_csv_table: {id: 001, source: top.csv}\n";
    let files = [
        ("gfx90a/0.yaml", top),
        ("gfx90a/1.yaml", &mine),
        ("gfx942/1.yaml", "["),
        ("template.yaml", "["),
    ];
    assert_eq!(
        load(&files, "gfx90a").unwrap().blocks.iter().map(|block| block.number).collect::<Vec<_>>(),
        [40]
    );
    assert!(
        load(&files, "gfx950")
            .unwrap_err()
            .contains("no panels for gfx950, only for gfx90a, gfx942")
    );
    assert!(error(top).contains("no .yaml file here has a metric_table"));
    assert!(
        load(&[("a.yaml", &mine), ("b.yaml", &mine)], "gfx90a")
            .unwrap_err()
            .contains("another table has this id")
    );
}

#[test]
fn errors_name_the_file_line_table_metric_and_cause() {
    for (formula, cause) in [
        ("SUM(SQ_WAVES", "column Avg"),
        ("$no_such", "no_such"),
        ("SQ_ACCUM_PREV_HIRES", "coll_level"),
    ] {
        let message = error(&panel(
            4001,
            VALUE,
            &["Good: {value: 1}", &format!("Bad: {{value: {formula}}}")],
        ));
        assert!(
            message.contains("mine.yaml, line 11: table 4001: metric \"Bad\": ")
                && message.contains(cause),
            "{message}"
        );
    }
    assert!(
        error(&panel(4001, VALUE, &["A: {value: 1}"]).replace("metric_table", "metric_tabel"))
            .contains("metric_tabel")
    );
    assert!(error("Panel Config:\n  id: [\n").contains("line "));
    assert!(error("title: no panel\n").contains("Panel Config"));
}

#[test]
fn runaway_input_is_refused() {
    let good = panel(4001, VALUE, &["A: {value: $a}"]);
    let deep = format!("extra: {}{}\n{good}", "[".repeat(100_000), "]".repeat(100_000));
    assert!(error(&deep).contains("mine.yaml"));
    let levels: String = (1..30)
        .map(|level| format!("l{level}: &l{level} [*l{0}, *l{0}, *l{0}]\n", level - 1))
        .collect();
    assert!(!error(&format!("l0: &l0 x\n{levels}{good}")).contains("metric"));
    let circular =
        load(&[("a.yaml", &good), ("collectables.yaml", "a: $b + 1\nb: $a + 1\n")], "gfx942")
            .unwrap_err();
    assert!(
        circular.contains("collectables.yaml, line 1: a: it is defined in a circle"),
        "{circular}"
    );
}
