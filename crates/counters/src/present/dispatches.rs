//! The list of dispatches.

use std::io::{self, Write};
use std::slice;

use gfxprof_report::{Column, Columns, Item, Kind, Records, TimeUnit, Value, View};

use super::columns::{pick, time, untimed};
use super::contents::Contents;
use super::kernels::shortened;
use crate::{Analysis, Dispatch};

/// A dispatch, with its analysis and the number of that in a comparison.
#[derive(Clone, Copy)]
struct Listed<'a> {
    run: usize,
    analysis: &'a Analysis,
    dispatch: &'a Dispatch,
}

fn rows(run: usize, analysis: &Analysis) -> impl Iterator<Item = Listed<'_>> + Clone {
    analysis.listed.iter().map(move |dispatch| Listed { run, analysis, dispatch })
}

/// Each view picks its own.
fn columns<'a>(unit: TimeUnit) -> Columns<'a, Listed<'a>> {
    type Col<'a> = Column<'a, Listed<'a>>;
    let name = |row: &Listed<'a>| {
        let name = &row.analysis.workload.kernels[row.dispatch.kernel];
        Value::Name { short: &name.short, full: &name.full }
    };
    let in_unit = move |row: &Listed| {
        row.dispatch.duration_ns.map_or_else(untimed, |ns| unit.convert(ns).into())
    };
    let job_rank = |row: &Listed| row.analysis.job.is_some().then_some(row.dispatch.identity.rank);
    Columns::new([
        Col::new("run", "", Kind::Id, |row| row.run),
        Col::new("id", "Dispatch", Kind::Id, |row| row.dispatch.identity.id),
        Col::new("process", "Process", Kind::Id, |row| row.dispatch.identity.process),
        Col::new("job_rank", "Job rank", Kind::Id, job_rank),
        Col::new("kernel", "", Kind::Id, |row| row.dispatch.kernel),
        Col::new("name", "Kernel", Kind::Kernel, name),
        Col::new("iteration", "Iteration", Kind::Id, |row| row.dispatch.iteration),
        Col::new("gpu", "GPU", Kind::Id, |row| row.dispatch.gpu),
        Col::new("duration_ns", "Duration", Kind::Duration, |row| time(row.dispatch.duration_ns))
            .in_unit(unit),
        Col::new("duration", "", Kind::Number, in_unit).only(&[View::Csv]),
    ])
}

/// The keys of the columns that tell dispatches with the same id apart, where there can be such.
fn owners(runs: &[Analysis]) -> String {
    let mut keys = Vec::new();
    if runs.iter().any(|run| run.job.is_some()) {
        keys.push("job_rank");
    }
    if runs.iter().flat_map(|run| &run.listed).any(|dispatch| dispatch.identity.process > 0) {
        keys.push("process");
    }
    keys.join(" ")
}

pub(super) fn items(analysis: &Analysis, contents: &Contents) -> Vec<Item> {
    let keys = format!("id name iteration gpu duration_ns {}", owners(slice::from_ref(analysis)));
    let columns = pick(&columns(contents.time_unit), &keys);
    shortened(columns.table("", rows(0, analysis).take(contents.dispatches)), analysis.dispatches())
}

pub(super) fn json(analysis: &Analysis) -> Records<'_> {
    let keys = format!("{} id kernel iteration gpu duration_ns", owners(slice::from_ref(analysis)));
    pick(&columns(TimeUnit::default()), &keys).json(rows(0, analysis))
}

pub(super) fn write_csv(out: &mut impl Write, runs: &[Analysis], unit: TimeUnit) -> io::Result<()> {
    let (duration, owners) = (format!("duration_{}", unit.symbol), owners(runs));
    let layout = [
        ("run", "run"),
        ("id", "dispatch"),
        ("kernel", "rank"),
        ("name", "kernel"),
        ("iteration", "iteration"),
        ("gpu", "gpu"),
        ("duration", &duration),
    ];
    let layout = layout.into_iter().chain(owners.split_whitespace().map(|key| (key, key)));
    let all = runs.iter().enumerate().flat_map(|(run, analysis)| rows(run, analysis));
    columns(unit).csv_layout(layout).write_csv(out, all)
}
