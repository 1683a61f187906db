use std::fmt;
use std::str::FromStr;

/// What counts are divided by: `$denom` in formulas.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Normalization {
    #[default]
    PerKernel,
    PerWave,
    PerCycle,
    PerSecond,
}

impl Normalization {
    pub const ALL: [Self; 4] = [Self::PerKernel, Self::PerWave, Self::PerCycle, Self::PerSecond];

    /// The `wave` of "per wave".
    pub fn noun(self) -> &'static str {
        ["kernel", "wave", "cycle", "second"][self as usize]
    }

    pub(crate) fn denominator(self) -> &'static str {
        ["Dispatch_Unit", "SQ_WAVES", "$GRBM_GUI_ACTIVE_PER_XCD", "$duration / 1e9"][self as usize]
    }
}

impl fmt::Display for Normalization {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "per_{}", self.noun())
    }
}

impl FromStr for Normalization {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let wanted = text.to_ascii_lowercase().replace('-', "_");
        Self::ALL
            .into_iter()
            .find(|unit| unit.to_string() == wanted)
            .ok_or_else(|| "expected per_kernel, per_wave, per_cycle or per_second".into())
    }
}
