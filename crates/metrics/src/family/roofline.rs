//! What a family's roofline is made of: memory levels, and pipes with a rate for each data type.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::measure::MeasureRef;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RooflineInputs {
    /// From the outermost.
    pub levels: Vec<Bandwidth>,
    pub pipes: Vec<Pipe>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bandwidth {
    pub level: Level,
    pub bytes: MeasureRef,
    /// The measured ceiling's column of `roofline.csv`.
    pub column: String,
    /// The term or fact that gives the data sheet's ceiling.
    pub peak: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pipe {
    pub name: String,
    /// Why a measured ceiling can truly exceed the data sheet's.
    pub excess: Option<String>,
    pub rates: Vec<Rate>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rate {
    pub data_type: DataType,
    pub operations: MeasureRef,
    /// As in [`Bandwidth`].
    pub column: String,
    pub peak: String,
}

impl RooflineInputs {
    pub fn rates(&self) -> impl Iterator<Item = (&Pipe, &Rate)> + Clone {
        self.pipes.iter().flat_map(|pipe| pipe.rates.iter().map(move |rate| (pipe, rate)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Level {
    Hbm,
    L2,
    L1,
    Lds,
}

/// `FP` and `INT` are all floating-point and all integer operations together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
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
