use std::fmt;
use std::sync::Arc;

/// Why a value is absent.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Reason {
    /// These counters are in no pass.
    NotCollected(Arc<[String]>),
    /// The files lack this column of the launch.
    NotRecorded(&'static str),
    ZeroDenominator,
    UnknownFact(Arc<str>),
    UnknownDuration,
    /// The counters exist, but not for the selected dispatches.
    NotCovered,
    /// The recorder wrote values that a kernel which ran cannot have, such as no waves.
    NotCounted,
    /// The inputs contradict each other, by more than any hardware explains.
    Impossible,
    /// The architecture has no counter for it.
    NotMeasurable,
    /// The formula breaks a rule of the language. Loading a catalogue refuses these.
    BadFormula(Arc<str>),
}

impl Reason {
    pub fn code(&self) -> &'static str {
        match self {
            Self::NotCollected(_) => "not-collected",
            Self::NotRecorded(_) => "not-recorded",
            Self::ZeroDenominator => "zero-denominator",
            Self::UnknownFact(_) => "unknown-machine-fact",
            Self::UnknownDuration => "unknown-duration",
            Self::NotCovered => "not-covered",
            Self::NotCounted => "not-counted",
            Self::Impossible => "impossible",
            Self::NotMeasurable => "not-measurable",
            Self::BadFormula(_) => "bad-formula",
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotCollected(counters) => write!(f, "not collected: {}", counters.join(", ")),
            Self::NotRecorded(column) => write!(f, "the files have no column {column}"),
            Self::ZeroDenominator => f.write_str("zero denominator"),
            Self::UnknownFact(name) if name.ends_with("_empirical_peak") => {
                f.write_str("no roofline.csv has this measured ceiling")
            }
            Self::UnknownFact(name) => {
                write!(f, "unknown machine fact: {name} (--specs-correction sets it)")
            }
            Self::UnknownDuration => f.write_str("kernel durations are unknown"),
            Self::NotCovered => f.write_str("no selected dispatch has all the inputs"),
            Self::NotCounted => f.write_str("not counted: the recorder wrote what no kernel that ran can have, such as no waves or cycles"),
            Self::Impossible => f.write_str("many times its peak, so the duration or a counter is wrong"),
            Self::NotMeasurable => f.write_str("not measurable on this architecture"),
            Self::BadFormula(cause) => f.write_str(cause),
        }
    }
}
