//! The unit of a metric.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::normalization::Normalization;

/// What a unit measures, as far as the program treats one measure differently from another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Quantity {
    Nanoseconds,
    Cycles,
    Percent,
    /// Counts, sizes, and whatever a user's panel names.
    #[default]
    Other,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
enum Divisor {
    #[default]
    None,
    /// The `unit` of `Requests per unit`: whichever normalization is chosen.
    Normalization,
    /// As in `GB/s` or `Cycles per wave`.
    Fixed,
}

/// Any text is a unit, because users' panels may name their own. It is stored and printed as that text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Unit {
    text: Arc<str>,
    quantity: Quantity,
    divisor: Divisor,
}

const NORMALIZED: &str = " per unit";

impl Unit {
    pub fn new(text: &str) -> Self {
        let (word, rest) = text.split_at(text.find([' ', '/']).unwrap_or(text.len()));
        let quantity = match word {
            "ns" => Quantity::Nanoseconds,
            "Cycle" | "Cycles" => Quantity::Cycles,
            "Percent" | "Percentage" => Quantity::Percent,
            _ => Quantity::Other,
        };
        let divisor = if rest.ends_with(NORMALIZED) {
            Divisor::Normalization
        } else if rest.contains('/') || rest.contains(" per ") {
            Divisor::Fixed
        } else {
            Divisor::None
        };
        Self { text: text.into(), quantity, divisor }
    }

    pub fn nanoseconds() -> Self {
        Self::new("ns")
    }

    /// So many of `counted` for each kernel, wave, cycle or second, as the normalization has it.
    pub fn normalized(counted: &str) -> Self {
        Self::new(&format!("{counted}{NORMALIZED}"))
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn quantity(&self) -> Quantity {
        self.quantity
    }

    pub fn is_percent(&self) -> bool {
        self.quantity == Quantity::Percent
    }

    /// Whether values are plain times, which follow `--time-unit`.
    pub fn is_duration(&self) -> bool {
        self.quantity == Quantity::Nanoseconds && self.divisor == Divisor::None
    }

    /// Whether values follow the normalization.
    pub fn is_normalized(&self) -> bool {
        self.divisor == Divisor::Normalization
    }

    /// The unit of values computed with this normalization: `Requests per wave` for `Requests per unit`.
    pub fn under(&self, normalization: Normalization) -> Self {
        match self.text.strip_suffix(NORMALIZED) {
            Some(counted) => Self::new(&format!("{counted} per {}", normalization.noun())),
            None => self.clone(),
        }
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

impl From<&str> for Unit {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl From<String> for Unit {
    fn from(text: String) -> Self {
        Self::new(&text)
    }
}

impl From<Unit> for String {
    fn from(unit: Unit) -> Self {
        unit.as_str().to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_word_is_the_quantity() {
        for (text, quantity, is_duration) in [
            ("ns", Quantity::Nanoseconds, true),
            ("ns per unit", Quantity::Nanoseconds, false),
            ("ns/wave", Quantity::Nanoseconds, false),
            ("nsamples", Quantity::Other, false),
            ("Cycles/instr", Quantity::Cycles, false),
            ("Percent", Quantity::Percent, false),
            ("Percentile", Quantity::Other, false),
            ("µs <b>", Quantity::Other, false),
            ("", Quantity::Other, false),
        ] {
            let unit = Unit::new(text);
            assert_eq!(
                (unit.as_str(), unit.quantity(), unit.is_duration()),
                (text, quantity, is_duration)
            );
        }
    }

    #[test]
    fn only_a_normalized_unit_follows_the_normalization() {
        let under = |unit: Unit| unit.under(Normalization::PerWave);
        assert_eq!(under(Unit::normalized("Cycles")), Unit::new("Cycles per wave"));
        assert_eq!(under(Unit::new("Cycles per instruction")).as_str(), "Cycles per instruction");
        assert!(Unit::new("Cycles per unit").is_normalized());
        assert!(!Unit::new("Cycles per wave").is_normalized());
    }
}
