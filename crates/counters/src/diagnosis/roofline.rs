//! Each kernel's operations for each byte moved, against what the machine can do.

use std::sync::Arc;

use gfxprof_metrics::eval::{Available, Compiler};
use gfxprof_metrics::family::{DataType, Level, Measure, Pipe, Rate, RooflineInputs};
use gfxprof_metrics::formula::Expr;
use gfxprof_metrics::{Catalogue, Family, Machine, Metric, Normalization, Reason};
use serde::Serialize;

use super::measures::Measures;

/// A measured ceiling is remarked on when it is this many times the data sheet's.
const ABOVE_DATA_SHEET: f64 = 1.02;
const USUAL_EXCESS: &str = "the benchmark may have run from a cache, or at a higher clock";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    Measured,
    DataSheet,
}

#[derive(Clone, Debug, Serialize)]
pub struct Ceiling {
    /// `HBM`, or `MFMA FP16`.
    pub name: String,
    /// Its name in roofline.csv.
    pub column: &'static str,
    /// A bandwidth in GB/s has a level; a rate in 10^9 operations a second has a type.
    pub level: Option<Level>,
    pub data_type: Option<DataType>,
    pub value: f64,
    pub origin: Origin,
    pub data_sheet: Option<f64>,
    /// Why a measured ceiling is above the data sheet's.
    pub note: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Point {
    pub data_type: DataType,
    pub level: Level,
    /// Operations a byte.
    pub intensity: f64,
    /// 10^9 operations a second.
    pub rate: f64,
}

#[derive(Clone, Debug, Serialize)]
pub struct KernelRoofline {
    pub rank: usize,
    /// The name of the ceiling of the pipe and type that do most of its work; floating-point work comes first.
    pub main_ceiling: Option<String>,
    pub points: Vec<Point>,
    /// Why it has no point.
    pub left_out: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Roofline {
    pub ceilings: Vec<Ceiling>,
    /// One for each of the analysis's kernels.
    pub kernels: Vec<KernelRoofline>,
    /// The pipes and types whose counters were not collected, and which the points therefore do not count.
    pub uncounted: Vec<String>,
}

/// A term or a fact that depends on the machine alone.
fn data_sheet(catalogue: &Catalogue, machine: &Machine, name: &str) -> Option<f64> {
    // The terms that stand in on a GPU of no family describe another chip.
    Family::of(machine.arch())?;
    let metric =
        Metric { peak: Some(Arc::new(Expr::Variable(name.to_owned()))), ..Metric::raw_counter("") };
    let facts = |name: &str| machine.fact(name);
    Compiler::new(catalogue, &facts, Normalization::PerKernel, &Available::default())
        .add(&metric, None)
        .peak?
        .constant()
}

fn rate_name((pipe, rate): (&Pipe, &Rate)) -> String {
    format!("{} {}", pipe.name, rate.data_type.label())
}

fn ceilings(
    inputs: &'static RooflineInputs,
    catalogue: &Catalogue,
    machine: &Machine,
) -> Vec<Ceiling> {
    let ceiling = |name: String, column: &'static str, peak: &str, excess: &str| {
        let (measured, data_sheet) =
            (machine.ceiling(column), data_sheet(catalogue, machine, peak));
        let exceeds = measured
            .zip(data_sheet)
            .is_some_and(|(measured, data_sheet)| measured > ABOVE_DATA_SHEET * data_sheet);
        Some(Ceiling {
            name,
            column,
            level: None,
            data_type: None,
            value: measured.or(data_sheet)?,
            origin: if measured.is_some() { Origin::Measured } else { Origin::DataSheet },
            data_sheet,
            note: exceeds.then(|| format!("above the data sheet: {excess}")),
        })
    };
    let bandwidths = inputs.levels.iter().filter_map(|bandwidth| {
        let name = bandwidth.level.label().into();
        let ceiling = ceiling(name, &bandwidth.column, &bandwidth.peak, USUAL_EXCESS)?;
        Some(Ceiling { level: Some(bandwidth.level), ..ceiling })
    });
    let rates = inputs.rates().filter_map(|(pipe, rate)| {
        let excess = pipe.excess.as_deref().unwrap_or(USUAL_EXCESS);
        let ceiling = ceiling(rate_name((pipe, rate)), &rate.column, &rate.peak, excess)?;
        Some(Ceiling { data_type: Some(rate.data_type), ..ceiling })
    });
    bandwidths.chain(rates).collect()
}

impl Roofline {
    /// `kernels` has the number of each kernel of `measures`.
    pub(super) fn of(
        catalogue: &Catalogue,
        machine: &Machine,
        kernels: impl Iterator<Item = usize>,
        measures: &[Measures],
    ) -> Self {
        let inputs = &catalogue.family().diagnosis().roofline;
        let is_uncounted = |(_, rate): &(&Pipe, &Rate)| {
            let operations = measures.first().map(|measures| measures.of(&rate.operations));
            matches!(operations, Some(Err(Reason::NotCollected(_))))
        };
        Self {
            ceilings: ceilings(inputs, catalogue, machine),
            kernels: kernels
                .zip(measures)
                .map(|(kernel, measures)| place(inputs, kernel, measures))
                .collect(),
            uncounted: inputs.rates().filter(is_uncounted).map(rate_name).collect(),
        }
    }
}

fn duration(measures: &Measures) -> Result<f64, Reason> {
    let duration = measures.of(Measure::Duration)?;
    if duration > 0.0 { Ok(duration) } else { Err(Reason::UnknownDuration) }
}

fn place(inputs: &RooflineInputs, kernel: usize, measures: &Measures) -> KernelRoofline {
    let positive = |measure| measures.get(measure).filter(|value| *value > 0.0);
    let work: Vec<(&Pipe, &Rate, f64)> = inputs
        .rates()
        .filter_map(|(pipe, rate)| Some((pipe, rate, positive(&rate.operations)?)))
        .collect();
    let mut points = Vec::new();
    for data_type in DataType::ALL {
        let own = work.iter().filter(|(_, rate, _)| data_type.includes(rate.data_type));
        let operations: f64 = own.map(|(.., operations)| operations).sum();
        if operations > 0.0
            && let Ok(duration) = duration(measures)
        {
            points.extend(inputs.levels.iter().filter_map(|bandwidth| {
                let intensity = operations / positive(&bandwidth.bytes)?;
                Some(Point {
                    data_type,
                    level: bandwidth.level,
                    intensity,
                    rate: operations / duration,
                })
            }));
        }
    }
    let is_float = |rate: &Rate| DataType::Fp.includes(rate.data_type);
    let main = work.iter().max_by(|left, right| {
        is_float(left.1).cmp(&is_float(right.1)).then(left.2.total_cmp(&right.2))
    });
    let left_out = points.is_empty().then(|| {
        if work.is_empty() {
            why_no_work(inputs, measures)
        } else {
            why_no_traffic(inputs, measures)
        }
    });
    KernelRoofline {
        rank: kernel,
        main_ceiling: main.map(|&(pipe, rate, _)| rate_name((pipe, rate))),
        points,
        left_out,
    }
}

/// The commonest type, FP32, speaks for all if the family counts it.
fn why_no_work(inputs: &RooflineInputs, measures: &Measures) -> String {
    let rates = inputs.rates().map(|(_, rate)| rate);
    let common = rates.min_by_key(|rate| rate.data_type != DataType::Fp32);
    match common.map_or(Err(Reason::NotMeasurable), |rate| measures.of(&rate.operations)) {
        Err(Reason::NotCollected(_)) => {
            "its operations were not counted; `gfxprof profile --roof-only` counts them".to_owned()
        }
        Err(reason) => format!("its operations: {reason}"),
        Ok(_) => "it does no arithmetic that the counters see".to_owned(),
    }
}

fn why_no_traffic(inputs: &RooflineInputs, measures: &Measures) -> String {
    let outermost = inputs.levels.first();
    let bytes = outermost.map_or(Err(Reason::NotMeasurable), |level| measures.of(&level.bytes));
    match duration(measures).and(bytes) {
        Err(reason) => reason.to_string(),
        Ok(_) => "it moves no data".to_owned(),
    }
}
