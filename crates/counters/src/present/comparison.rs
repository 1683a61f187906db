//! Several runs side by side, each against the first.

use gfxprof_report::{Appendix, Cell, Difference, Item, Sample, Section, Table, difference_cells};
use indexmap::IndexMap;

use super::{Contents, channels, metrics, owned_by, values};
use crate::compare::{Pairing, pair};
use crate::{Analysis, MetricValues};

const LEGEND: &str = "Run 0 is the baseline. \"Beyond spread\" says whether a difference exceeds the standard deviation \
    between launches, on the side where that is larger. It is unknown when a side has a single launch.";

pub(super) fn pair_runs<'a>(runs: &'a [Analysis]) -> Vec<Pairing<'a>> {
    pair(&runs.iter().map(|run| run.metrics.as_slice()).collect::<Vec<_>>())
}

pub(super) fn sections(runs: &[Analysis], contents: &Contents) -> Vec<Section> {
    let names = runs.iter().enumerate().map(|(index, run)| (format!("Run {index}"), run.summary()));
    let opening = vec![
        Item::Pairs(names.collect()),
        Item::Paragraph(LEGEND.into()),
        Item::Table(times(runs, contents)),
    ];
    let mut sections = vec![Section::new("", opening)];
    for (index, run) in runs.iter().enumerate() {
        sections.extend(run.sections(contents, &format!(": run {index}")));
    }
    sections.extend(blocks(runs, &pair_runs(runs), contents));
    sections
}

/// The kernels that have their own metrics, paired by name.
pub(super) fn of_kernels<'a>(runs: &'a [Analysis], contents: &'a Contents) -> Vec<Appendix<'a>> {
    let mut kernels: IndexMap<&str, (&str, Vec<usize>)> = IndexMap::new();
    for (index, analysis) in runs.iter().enumerate() {
        for (place, kernel) in analysis.kernels.iter().take(analysis.per_kernel.count()).enumerate()
        {
            let name = &analysis.workload.kernels[kernel.rank];
            let entry = kernels.entry(gfxprof_model::symbol_stem(&name.full));
            entry.or_insert_with(|| (&name.short, vec![usize::MAX; runs.len()])).1[index] = place;
        }
    }
    let appendix = |(name, places): (&'a str, Vec<usize>)| -> Appendix<'a> {
        Box::new(move || {
            let sides = runs.iter().zip(places).map(|(run, place)| run.per_kernel.get(place));
            let sides = sides.collect::<std::io::Result<Vec<_>>>()?;
            let pairings = pair(&Vec::from_iter(sides.iter().map(Vec::as_slice)));
            Ok(owned_by(blocks(runs, &pairings, contents), name))
        })
    };
    kernels.into_values().map(appendix).collect()
}

fn empty_table(title: String, runs: usize) -> Table {
    let others = (1..runs).flat_map(|run| {
        [format!("Run {run}"), "Diff".into(), "Diff (%)".into(), "Beyond spread".into()]
    });
    Table::new(title, ["Metric", "Unit", "Run 0"].map(String::from).into_iter().chain(others))
}

fn row(
    labels: [String; 2],
    sides: Vec<Cell>,
    difference: impl Fn(usize) -> Option<Difference>,
    convert: impl Fn(f64) -> f64,
) -> Vec<Cell> {
    let mut row = Vec::from(labels.map(Cell::Text));
    for (run, side) in sides.into_iter().enumerate() {
        row.push(side);
        match difference(run) {
            _ if run == 0 => {}
            None => row.extend([const { Cell::Inapplicable }; 3]),
            Some(difference) => row.extend(difference_cells(difference, &convert)),
        }
    }
    row
}

fn times(runs: &[Analysis], contents: &Contents) -> Table {
    let time = contents.time_unit;
    let samples: Vec<Option<Sample>> = runs.iter().map(|run| run.launch_time).collect();
    let sides = samples.iter().map(|sample| time.cell(sample.map(|sample| sample.value))).collect();
    let difference = |run: usize| Some(Difference::between(samples[0]?, samples[run]?));
    let mean = row(["Mean launch time", time.symbol].map(String::from), sides, difference, |ns| {
        time.convert(ns)
    });
    empty_table(String::new(), runs.len()).with_rows([mean])
}

fn blocks(runs: &[Analysis], pairings: &[Pairing], contents: &Contents) -> Vec<Section> {
    let time = contents.time_unit;
    // Titles come from the first run that has the row.
    let catalogue = |pairing: &Pairing| {
        &runs[pairing.sides.iter().position(Option::is_some).unwrap_or(0)].workload.catalogue
    };
    let metric_row = |pairing: &Pairing| {
        let name = match pairing.row.channel.zip(pairing.sides.iter().flatten().next()) {
            Some((channel, metric)) => {
                format!("{}, channel {channel}", channels::quantity(metric, pairing.column))
            }
            None => pairing.row.name.clone(),
        };
        let side = |side: &Option<&MetricValues>| match side {
            Some(metric) => values::main_cell(metric, time),
            None => Cell::Absent(values::ONE_SIDED.into()),
        };
        row(
            [name, pairing.row.short_unit_in(time)],
            pairing.sides.iter().map(side).collect(),
            |run| pairing.difference(run),
            |amount| pairing.row.value_in(time, pairing.column, amount),
        )
    };
    let table = |rows: &[Pairing]| {
        let title = metrics::table_title(catalogue(&rows[0]), rows[0].row);
        Item::Table(empty_table(title, runs.len()).with_rows(rows.iter().map(metric_row)))
    };
    let section = |block: &[Pairing]| {
        let title = metrics::block_title(catalogue(&block[0]), block[0].row.block);
        Section::new(title, block.chunk_by(|a, b| a.row.table == b.row.table).map(table).collect())
    };
    pairings.chunk_by(|a, b| a.row.block == b.row.block).map(section).collect()
}
