//! The table that sets a figure of several runs against the first.

use gfxprof_report::{
    Cell, Column, Columns, Difference, Kind, TimeUnit, Value, View, difference_cells,
};

use super::{channels, values};
use crate::Analysis;
use crate::compare::Pairing;

#[derive(Clone)]
pub(super) struct Compared {
    name: String,
    table: String,
    unit: String,
    /// By run: its value, and its difference from the first if both have one.
    sides: Vec<(Cell, Option<[Cell; 3]>)>,
}

impl Compared {
    pub fn metric(pairing: &Pairing, time: TimeUnit) -> Self {
        let row = pairing.row;
        let name = match row.channel.zip(pairing.sides.iter().flatten().next()) {
            Some((channel, metric)) => {
                format!("{}, channel {channel}", channels::quantity(metric, pairing.column))
            }
            None => row.name.clone(),
        };
        let side = |run: usize| {
            let value = match pairing.sides[run] {
                Some(metric) => values::main_cell(metric, time),
                None => Cell::Absent(values::ONE_SIDED.into()),
            };
            let convert = |amount| row.value_in(time, pairing.column, amount);
            (value, pairing.difference(run).map(|difference| difference_cells(difference, convert)))
        };
        let sides = (0..pairing.sides.len()).map(side).collect();
        Self { name, table: row.table_number.clone(), unit: row.short_unit_in(time), sides }
    }

    pub fn launch_time(runs: &[Analysis], time: TimeUnit) -> Self {
        let side = |run: &Analysis| {
            let difference = runs[0].launch_time.zip(run.launch_time).map(|(baseline, own)| {
                difference_cells(Difference::between(baseline, own), |ns| time.convert(ns))
            });
            (time.cell(run.launch_time.map(|sample| sample.value)), difference)
        };
        let (name, unit) = ("Mean launch time".into(), time.symbol.into());
        Self { name, table: String::new(), unit, sides: runs.iter().map(side).collect() }
    }
}

/// A page compares two runs.
pub(super) fn columns<'a>(runs: usize) -> Columns<'a, Compared> {
    type Col<'a> = Column<'a, Compared>;
    let value = |run: usize, on_page: &str| {
        let get = move |row: &Compared| row.sides[run].0.clone();
        Col::new(format!("run{run}"), format!("Run {run}"), Kind::Number, get)
            .headed(View::Page, on_page)
    };
    let mut columns = vec![
        Col::new("name", "Metric", Kind::Text, |row| row.name.clone()),
        Col::new("table", "Table", Kind::Text, |row| row.table.clone()).only(&[View::Page]),
        Col::new("unit", "Unit", Kind::Text, |row| row.unit.clone()),
        value(0, "Baseline"),
    ];
    for run in 1..runs {
        let part = |part: usize| {
            move |row: &Compared| {
                row.sides[run].1.as_ref().map(|cells| Value::from(cells[part].clone()))
            }
        };
        columns.extend([
            value(run, "Selection"),
            Col::new(format!("difference{run}"), "Diff", Kind::Number, part(0))
                .headed(View::Page, "Difference"),
            Col::new(format!("percent{run}"), "Diff (%)", Kind::Percent, part(1))
                .headed(View::Page, "Change"),
            Col::new(format!("exceeds_spread{run}"), "Beyond spread", Kind::Text, part(2)),
        ]);
    }
    Columns::new(columns)
}
