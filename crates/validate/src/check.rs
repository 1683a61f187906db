//! What validation finds.

use gfxprof_report::Status;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Comparison;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Table,
    Columns,
    Rows,
    Query,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Check {
    pub kind: Kind,
    pub status: Status,
    pub table: String,
    pub description: String,
    /// Why it failed or was skipped.
    pub message: Option<String>,
    pub query: Option<String>,
    pub comparison: Option<Comparison>,
    pub expected: Value,
    pub actual: Value,
    /// The rule's file, or its built-in part.
    pub rules: String,
    pub line: Option<u64>,
}

/// One database's checks, or why it could not be read.
#[derive(Clone, Debug)]
pub struct Verdict {
    /// As the user gave it.
    pub database: String,
    /// Where there are several.
    pub rank: Option<u32>,
    pub checks: Result<Vec<Check>, String>,
}

/// A verdict, and the run that its database belongs to where there are several.
#[derive(Clone, Debug)]
pub struct RunVerdict {
    pub run: Option<String>,
    pub verdict: Verdict,
}

impl Verdict {
    pub fn in_run(self, run: Option<String>) -> RunVerdict {
        RunVerdict { run, verdict: self }
    }

    pub fn count(&self, status: Status) -> usize {
        self.checks.iter().flatten().filter(|check| check.status == status).count()
    }

    /// Those that passed, failed and were skipped.
    pub(crate) fn counts(&self) -> [usize; 3] {
        [Status::Passed, Status::Failed, Status::Skipped].map(|status| self.count(status))
    }

    pub fn passed(&self) -> bool {
        self.checks.is_ok() && self.count(Status::Failed) == 0
    }
}

impl Check {
    pub(crate) fn title(&self) -> String {
        format!("{}: {}", self.table, self.description)
    }

    /// The lines under a failure.
    pub(crate) fn details(&self) -> Vec<String> {
        let compared = self.comparison.map(|comparison| {
            format!("Expected: {} {}, Got: {}", comparison.name(), self.expected, self.actual)
        });
        let place = self.line.map_or_else(
            || format!("Rule: {}", self.rules),
            |line| format!("Rule: {}, line {line}", self.rules),
        );
        compared
            .into_iter()
            .chain(self.query.as_ref().map(|query| format!("Query: {query}")))
            .chain([place])
            .collect()
    }
}

impl RunVerdict {
    /// `run NAME, rank 3`, where there are several runs.
    pub(crate) fn place(&self) -> Option<String> {
        let run = self.run.as_ref()?;
        Some(match self.verdict.rank {
            Some(rank) => format!("run {run}, rank {rank}"),
            None => format!("run {run}"),
        })
    }
}
