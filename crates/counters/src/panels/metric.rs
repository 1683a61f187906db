//! Turns one row of a panel's table into a metric.

use std::sync::Arc;

use gfxprof_metrics::formula::{Expr, Formula, Function};
use gfxprof_metrics::{Cell, Metric, Unit};

use super::file::Texts;
use super::header::{Header, Role};
use super::spelling;

/// The metric has no id or hardware blocks yet.
pub(super) fn from_row(
    name: &str,
    row: &Texts,
    header: &Header,
    description: Option<&str>,
) -> Result<Metric, String> {
    let level = spelling::level(row.get("coll_level").and_then(Option::as_deref));
    let mut metric = Metric {
        id: String::new(),
        name: name.to_owned(),
        unit: Unit::default(),
        about: String::new(),
        hardware: Vec::new(),
        formula: Arc::new(Expr::Nothing),
        cells: Vec::new(),
        peak: None,
        excess: None,
        level: level.map(str::to_owned),
    };
    let mut about: Vec<_> = description.map(str::to_owned).into_iter().collect();
    let (mut main, mut peak, mut percent) = (None, None, None);
    let mut derives_percent = !header.has(Role::PercentOfPeak);

    for (column, text) in header.cells(row) {
        let parse = || {
            spelling::formula(text, level)
                .map_err(|cause| format!("column {}: {cause}", column.heading))
        };
        let cell = |formula| Cell { column: column.heading.clone(), formula };
        match (column.role, text) {
            (Role::Value, _) => {
                let formula = parse()?;
                main = main.or(text.map(|_| formula.clone()));
                metric.cells.push(cell(formula));
            }
            (Role::Distribution, _) => {
                let formula = parse()?;
                metric.cells.extend(quartiles(&formula));
                main = main.or(Some(formula));
            }
            (Role::Peak, Some(_)) => peak = Some(cell(parse()?)),
            (Role::PercentOfPeak, Some(flag)) if flag.eq_ignore_ascii_case("true") => {
                derives_percent = true
            }
            (Role::PercentOfPeak, Some(flag)) if flag.eq_ignore_ascii_case("false") => {}
            (Role::PercentOfPeak, Some(_)) => percent = Some(cell(parse()?)),
            (Role::Unit, Some(unit)) => metric.unit = spelling::unit(unit),
            (Role::Description, Some(text)) => about.push(text.to_owned()),
            (Role::Text, Some(text)) => about.push(format!("{}: {text}.", column.heading)),
            (_, None) => {}
        }
    }
    if metric.cells.is_empty() {
        return Err("the table's header has no column for a value, such as `value: Avg`".into());
    }
    if derives_percent {
        metric.peak = peak.map(|cell| cell.formula);
    } else {
        metric.cells.extend(peak.into_iter().chain(percent));
    }
    metric.formula = main.unwrap_or(metric.formula);
    metric.about =
        about.iter().flat_map(|text| text.split_whitespace()).collect::<Vec<_>>().join(" ");
    Ok(metric)
}

/// The median comes first because it is the main value.
fn quartiles(formula: &Formula) -> [Cell; 5] {
    [
        ("Median", Expr::call(Function::Median, formula)),
        ("Min", Expr::call(Function::Min, formula)),
        ("Q1", Expr::quantile(formula, 0.25)),
        ("Q3", Expr::quantile(formula, 0.75)),
        ("Max", Expr::call(Function::Max, formula)),
    ]
    .map(|(column, formula)| Cell { column: column.into(), formula })
}
