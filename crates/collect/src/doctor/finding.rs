//! What a check finds, and what that rules out.

use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Ability {
    Analysis,
    Counters,
    Ceilings,
    Tracing,
    CpuSampling,
}

impl Ability {
    pub const ALL: [(Self, &str); 5] = [
        (Self::Analysis, "Analyze recordings"),
        (Self::Counters, "Collect counters"),
        (Self::Ceilings, "Measure roofline ceilings"),
        (Self::Tracing, "Trace HIP programs"),
        (Self::CpuSampling, "Sample CPU stacks"),
    ];
    pub const ON_GPU: &[Self] = &[Self::Counters, Self::Ceilings, Self::Tracing];
}

#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Ok,
    /// Worth knowing, but nothing is ruled out.
    Warning,
    Problem,
    /// An earlier problem leaves nothing to look at.
    Skipped,
}

pub struct Finding {
    pub check: &'static str,
    pub status: Status,
    pub message: String,
    pub remedy: Option<String>,
    pub prevents: &'static [Ability],
}

/// A check's name, and what depends on it.
pub struct Check(pub &'static str, pub &'static [Ability]);

impl Check {
    pub fn ok(&self, message: impl Into<String>) -> Finding {
        let message = message.into();
        Finding { check: self.0, status: Status::Ok, message, remedy: None, prevents: &[] }
    }

    pub fn skipped(&self, message: &str) -> Finding {
        Finding { status: Status::Skipped, ..self.ok(message) }
    }

    pub fn warning(&self, message: impl Into<String>, remedy: impl Into<String>) -> Finding {
        Finding { status: Status::Warning, remedy: Some(remedy.into()), ..self.ok(message) }
    }

    pub fn problem(&self, message: impl Into<String>, remedy: impl Into<String>) -> Finding {
        Finding { status: Status::Problem, prevents: self.1, ..self.warning(message, remedy) }
    }
}
