//! Several runs side by side, each against the first.

use gfxprof_report::{Appendix, Item, Section, Table};
use indexmap::IndexMap;

use super::contents::Contents;
use super::differences::{self, Compared};
use super::{metrics, sections};
use crate::Analysis;
use crate::compare::{Pairing, pair, pair_runs};

const LEGEND: &str = "Run 0 is the baseline. \"Beyond spread\" says whether a difference exceeds the standard deviation \
    between launches, on the side where that is larger. It is unknown when a side has a single launch.";

pub(super) fn sections(runs: &[Analysis], contents: &Contents) -> Vec<Section> {
    let names = runs.iter().enumerate().map(|(index, run)| (format!("Run {index}"), run.summary()));
    let opening = vec![
        Item::Pairs(names.collect()),
        Item::Paragraph(LEGEND.into()),
        Item::Table(times(runs, contents)),
    ];
    let mut sections = vec![Section::new("", opening)];
    for (index, run) in runs.iter().enumerate() {
        sections.extend(sections::of_run(run, contents, &format!(": run {index}")));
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
            Ok(sections::owned_by(blocks(runs, &pairings, contents), name))
        })
    };
    kernels.into_values().map(appendix).collect()
}

fn times(runs: &[Analysis], contents: &Contents) -> Table {
    differences::columns(runs.len()).table("", [Compared::launch_time(runs, contents.time_unit)])
}

fn blocks(runs: &[Analysis], pairings: &[Pairing], contents: &Contents) -> Vec<Section> {
    let time = contents.time_unit;
    // Titles come from the first run that has the row.
    let catalogue = |pairing: &Pairing| {
        &runs[pairing.sides.iter().position(Option::is_some).unwrap_or(0)].workload.catalogue
    };
    let columns = differences::columns(runs.len());
    let table = |rows: &[Pairing]| {
        let title = metrics::table_title(catalogue(&rows[0]), rows[0].row);
        Item::Table(
            columns.table(title, rows.iter().map(|pairing| Compared::metric(pairing, time))),
        )
    };
    let section = |block: &[Pairing]| {
        let title = metrics::block_title(catalogue(&block[0]), block[0].row.block);
        Section::new(title, block.chunk_by(|a, b| a.row.table == b.row.table).map(table).collect())
    };
    pairings.chunk_by(|a, b| a.row.block == b.row.block).map(section).collect()
}
