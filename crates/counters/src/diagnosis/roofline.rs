//! Each kernel's operations for each byte moved, against what the machine can do.

use std::str::FromStr;

use gfxprof_metrics::eval::{Available, Compiler};
use gfxprof_metrics::formula::Expr;
use gfxprof_metrics::{Catalogue, Machine, Metric, Normalization, Reason};
use serde::Serialize;

use super::measures::{Measure, Measures};
use crate::{KernelStats, WorkloadInfo};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Level {
    Hbm,
    L2,
    L1,
    Lds,
}

/// `FP` and `INT` are all floating-point and all integer operations together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum DataType {
    Fp,
    Fp64,
    Fp32,
    Fp16,
    Bf16,
    Fp8,
    Fp6,
    Int,
    I32,
    I8,
}

impl Level {
    pub const ALL: [Self; 4] = [Self::Hbm, Self::L2, Self::L1, Self::Lds];

    pub fn label(self) -> &'static str {
        ["HBM", "L2", "L1", "LDS"][self as usize]
    }
}

impl DataType {
    pub const ALL: [Self; 10] = [
        Self::Fp,
        Self::Fp64,
        Self::Fp32,
        Self::Fp16,
        Self::Bf16,
        Self::Fp8,
        Self::Fp6,
        Self::Int,
        Self::I32,
        Self::I8,
    ];

    pub fn label(self) -> &'static str {
        ["FP", "FP64", "FP32", "FP16", "BF16", "FP8", "FP6", "INT", "I32", "I8"][self as usize]
    }

    pub fn includes(self, other: Self) -> bool {
        let is_integer = matches!(other, Self::Int | Self::I32 | Self::I8);
        self == other || self == if is_integer { Self::Int } else { Self::Fp }
    }
}

fn by_label<T: Copy>(text: &str, all: &[T], label: fn(T) -> &'static str) -> Result<T, String> {
    all.iter().copied().find(|&one| label(one).eq_ignore_ascii_case(text)).ok_or_else(|| {
        let labels: Vec<&str> = all.iter().map(|&one| label(one)).collect();
        format!("expected one of {}", labels.join(", "))
    })
}

impl FromStr for Level {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        by_label(
            if text.eq_ignore_ascii_case("vL1D") { "L1" } else { text },
            &Self::ALL,
            Self::label,
        )
    }
}

impl FromStr for DataType {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // One counter holds FP4 and FP6 operations together.
        by_label(
            if text.eq_ignore_ascii_case("FP4") { "FP6" } else { text },
            &Self::ALL,
            Self::label,
        )
    }
}

/// By level: its traffic, its column of roofline.csv, and its data-sheet term.
const LEVELS: [(Measure, &str, &str); 4] = [
    (Measure::HbmTraffic, "HBMBw", "hbmBandwidth"),
    (Measure::L2Traffic, "L2Bw", "peak_l2_bw"),
    (Measure::L1Traffic, "L1Bw", "peak_vl1d_bw"),
    (Measure::LdsTraffic, "LDSBw", "peak_lds_bw"),
];

/// Each pipe and type: its operations, its column of roofline.csv, and its data-sheet term.
const PIPES: [(&str, DataType, Measure, &str, &str); 11] = [
    ("VALU", DataType::Fp64, Measure::ValuF64, "FP64Flops", "peak_valu_f64"),
    ("VALU", DataType::Fp32, Measure::ValuF32, "FP32Flops", "peak_valu_f32"),
    ("VALU", DataType::Fp16, Measure::ValuF16, "FP16Flops", "peak_valu_f16"),
    ("VALU", DataType::I32, Measure::ValuInt, "I32Ops", "peak_valu_unpacked"),
    ("MFMA", DataType::Fp64, Measure::MfmaF64, "MFMAF64Flops", "peak_mfma_f64"),
    ("MFMA", DataType::Fp32, Measure::MfmaF32, "MFMAF32Flops", "peak_mfma_f32"),
    ("MFMA", DataType::Fp16, Measure::MfmaF16, "MFMAF16Flops", "peak_mfma_f16"),
    ("MFMA", DataType::Bf16, Measure::MfmaBf16, "MFMABF16Flops", "peak_mfma_bf16"),
    ("MFMA", DataType::Fp8, Measure::MfmaF8, "MFMAF8Flops", "peak_mfma_f8"),
    ("MFMA", DataType::Fp6, Measure::MfmaF6F4, "MFMAF6F4Flops", "peak_mfma_f6f4"),
    ("MFMA", DataType::I8, Measure::MfmaI8, "MFMAI8Ops", "peak_mfma_i8"),
];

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
    pub note: Option<&'static str>,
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
    let formula = std::sync::Arc::new(Expr::Variable(name.to_owned()));
    let (metric, facts, available) = (
        Metric { peak: Some(formula), ..Metric::raw_counter("") },
        |name: &str| machine.fact(name),
        Available::default(),
    );
    Compiler::new(catalogue, &facts, Normalization::PerKernel, &available)
        .add(&metric, None)
        .peak?
        .constant()
}

/// How many times the matrix cores' peak is that of unpacked vector instructions, for `F16`, `F32` or `F64`.
pub(super) fn matrix_speedup(machine: &Machine, kind: &str) -> Option<f64> {
    let catalogue = Catalogue::with_builtin_terms(machine.arch());
    Some(
        data_sheet(&catalogue, machine, &format!("peak_mfma_{}", kind.to_lowercase()))?
            / data_sheet(&catalogue, machine, "peak_valu_unpacked")?,
    )
}

fn pipe_name(pipe: &str, data_type: DataType) -> String {
    format!("{pipe} {}", data_type.label())
}

impl Roofline {
    pub(super) fn of(
        workload: &WorkloadInfo,
        kernels: &[KernelStats],
        measures: &[Measures],
    ) -> Self {
        let machine = &workload.machine;
        let has_terms = gfxprof_metrics::ARCHITECTURES.contains(&machine.arch());
        let ceiling = |name: String,
                       level,
                       data_type: Option<DataType>,
                       column: &'static str,
                       term: &str| {
            let data_sheet = data_sheet(&workload.catalogue, machine, term).filter(|_| has_terms);
            let measured = machine.fact(&format!("{column}_empirical_peak"));
            let exceeds = measured
                .zip(data_sheet)
                .is_some_and(|(measured, data_sheet)| measured > 1.02 * data_sheet);
            let note = match data_type {
                Some(_) if name.starts_with("VALU") => {
                    "above the data sheet: the VALU can pack two operations, or issue two instructions at once"
                }
                _ => {
                    "above the data sheet: the benchmark may have run from a cache, or at a higher clock"
                }
            };
            let origin = if measured.is_some() { Origin::Measured } else { Origin::DataSheet };
            Some(Ceiling {
                name,
                column,
                level,
                data_type,
                value: measured.or(data_sheet)?,
                origin,
                data_sheet,
                note: exceeds.then_some(note),
            })
        };
        let bandwidths =
            Level::ALL.into_iter().zip(LEVELS).filter_map(|(level, (_, column, term))| {
                ceiling(level.label().into(), Some(level), None, column, term)
            });
        let rates = PIPES.into_iter().filter_map(|(pipe, data_type, _, column, term)| {
            ceiling(pipe_name(pipe, data_type), None, Some(data_type), column, term)
        });
        let is_uncounted = |measure| {
            measures.first().is_some_and(|measures| {
                matches!(measures.of(measure), Err(Reason::NotCollected(_)))
            })
        };
        Self {
            ceilings: bandwidths.chain(rates).collect(),
            kernels: kernels
                .iter()
                .zip(measures)
                .map(|(kernel, measures)| place(kernel.rank, measures))
                .collect(),
            uncounted: PIPES
                .iter()
                .filter(|pipe| is_uncounted(pipe.2))
                .map(|&(pipe, data_type, ..)| pipe_name(pipe, data_type))
                .collect(),
        }
    }
}

fn place(rank: usize, measures: &Measures) -> KernelRoofline {
    let counted = || {
        PIPES.iter().filter_map(|pipe| {
            Some((pipe, measures.get(pipe.2).filter(|operations| *operations > 0.0)?))
        })
    };
    let duration = measures.of(Measure::Duration).and_then(|duration| {
        if duration > 0.0 { Ok(duration) } else { Err(Reason::UnknownDuration) }
    });
    let mut points = Vec::new();
    for data_type in DataType::ALL {
        let operations: f64 = counted()
            .filter(|(pipe, _)| data_type.includes(pipe.1))
            .map(|(_, operations)| operations)
            .sum();
        let point = |(level, (traffic, ..)): (Level, (Measure, &str, &str))| {
            let bytes = measures.get(traffic).filter(|bytes| *bytes > 0.0 && operations > 0.0)?;
            Some(Point {
                data_type,
                level,
                intensity: operations / bytes,
                rate: operations / duration.as_ref().ok()?,
            })
        };
        points.extend(Level::ALL.into_iter().zip(LEVELS).filter_map(point));
    }
    let main = counted().max_by(|left, right| {
        let is_float = |pipe: &(&str, DataType, Measure, &str, &str)| DataType::Fp.includes(pipe.1);
        is_float(left.0).cmp(&is_float(right.0)).then(left.1.total_cmp(&right.1))
    });
    let left_out = points.is_empty().then(|| {
        match (measures.of(Measure::ValuF32), &duration, measures.of(Measure::HbmTraffic)) {
            (Err(Reason::NotCollected(_)), ..) if main.is_none() => {
                "its operations were not counted; `gfxprof profile --roof-only` counts them"
                    .to_owned()
            }
            (Err(reason), ..) if main.is_none() => format!("its operations: {reason}"),
            _ if main.is_none() => "it does no arithmetic that the counters see".to_owned(),
            (_, Err(reason), _) => reason.to_string(),
            (_, _, Err(reason)) => reason.to_string(),
            _ => "it moves no data".to_owned(),
        }
    });
    KernelRoofline {
        rank,
        main_ceiling: main.map(|(pipe, _)| pipe_name(pipe.0, pipe.1)),
        points,
        left_out,
    }
}
