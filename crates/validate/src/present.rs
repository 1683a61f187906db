//! Verdicts as text, JSON and JUnit XML.

use std::io::{self, Write};

use gfxprof_base::printable;
use gfxprof_model::IdSet;
use gfxprof_report::{Status, Suite, write_json, write_junit};
use serde::Serialize;

use crate::{Check, Kind, Verdict};

pub struct Validation {
    pub verdicts: Vec<Verdict>,
}

impl Check {
    fn title(&self) -> String {
        format!("{}: {}", self.table, self.description)
    }

    /// The lines under a failure.
    fn details(&self) -> Vec<String> {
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

impl Validation {
    pub fn passed(&self) -> bool {
        self.verdicts.iter().all(Verdict::passed)
    }

    fn failed_ranks(&self) -> impl Iterator<Item = u32> {
        self.verdicts.iter().filter(|verdict| !verdict.passed()).filter_map(|verdict| verdict.rank)
    }

    /// The closing lines of each database are validate-rocpd.py's, which CMake files match. `quiet` leaves out what passed.
    pub fn write_text(&self, out: &mut impl Write, quiet: bool) -> io::Result<()> {
        let mut line = |text: String| writeln!(out, "{}", printable(&text));
        for verdict in &self.verdicts {
            for check in verdict.checks.iter().flatten() {
                let (table, message) = (&check.table, check.message.as_deref().unwrap_or_default());
                match (check.status, check.kind) {
                    (Status::Passed, _) if quiet => {}
                    (Status::Passed, Kind::Table) => {}
                    (Status::Passed, Kind::Columns) => {
                        line(format!("✅ All required columns present in '{table}'"))?
                    }
                    (Status::Passed, Kind::Rows) => line(format!(
                        "✅ Row count check passed for '{table}': {} rows (minimum: {})",
                        check.actual, check.expected
                    ))?,
                    (Status::Passed, Kind::Query) => line(format!(
                        "✅ Validation query passed for '{table}': {}",
                        check.description
                    ))?,
                    (Status::Skipped, _) => line(format!(
                        "⏭️  Skipped on '{table}': {} ({message})",
                        check.description
                    ))?,
                    (Status::Failed, kind) => {
                        line(if kind == Kind::Query {
                            format!("❌ ERROR: {message} (Table: '{table}')")
                        } else {
                            format!("❌ ERROR: {message}")
                        })?;
                        check
                            .details()
                            .iter()
                            .try_for_each(|detail| line(format!("   {detail}")))?;
                    }
                }
            }
            let [passed, failed, skipped] = [Status::Passed, Status::Failed, Status::Skipped]
                .map(|status| verdict.count(status));
            match &verdict.checks {
                Ok(_) => {
                    line(format!("Checks: {passed} passed, {failed} failed, {skipped} skipped."))?
                }
                Err(cause) => line(format!("❌ ERROR: {cause}"))?,
            }
            if verdict.passed() {
                line("✅ All validation checks passed!".into())?;
                line(format!("✅ {} validated", verdict.database))?;
            } else {
                line("❌ Some validation checks failed!".into())?;
                line(format!("❌ Failure validating {}", verdict.database))?;
            }
        }
        let (all, failed) =
            (self.verdicts.len(), self.verdicts.iter().filter(|verdict| !verdict.passed()).count());
        let skipped: usize =
            self.verdicts.iter().map(|verdict| verdict.count(Status::Skipped)).sum();
        if self.failed_ranks().next().is_some() {
            let ranks = IdSet::from_ids(self.failed_ranks().map(u64::from));
            line(format!("❌ Ranks that failed: {ranks:#}"))?;
        }
        match (all, failed) {
            (1, _) => Ok(()),
            (_, 0) => line(format!("✅ All {all} databases passed, with {skipped} checks skipped")),
            _ => line(format!(
                "❌ {failed} of {all} databases failed, with {skipped} checks skipped"
            )),
        }
    }

    pub fn write_json(&self, out: &mut impl Write) -> io::Result<()> {
        #[derive(Serialize)]
        struct Placed<'a> {
            database: &'a str,
            #[serde(flatten)]
            check: &'a Check,
        }
        let database = |verdict: &Verdict| {
            let [passed, failed, skipped] = [Status::Passed, Status::Failed, Status::Skipped]
                .map(|status| verdict.count(status));
            let counts =
                serde_json::json!({ "passed": passed, "failed": failed, "skipped": skipped });
            serde_json::json!({ "path": verdict.database, "rank": verdict.rank, "passed": verdict.passed(), "counts": counts, "error": verdict.checks.as_ref().err() })
        };
        let checks = self.verdicts.iter().flat_map(|verdict| {
            verdict
                .checks
                .iter()
                .flatten()
                .map(|check| Placed { database: &verdict.database, check })
        });
        let databases: Vec<_> = self.verdicts.iter().map(database).collect();
        write_json(
            out,
            &serde_json::json!({ "passed": self.passed(), "failed_ranks": Vec::from_iter(self.failed_ranks()), "databases": databases, "checks": checks.collect::<Vec<_>>() }),
        )
    }

    pub fn write_junit(&self, out: &mut impl Write) -> io::Result<()> {
        let case = |check: &Check| {
            let details = if check.status == Status::Failed { check.details() } else { Vec::new() };
            gfxprof_report::Check {
                name: check.title(),
                status: check.status,
                message: check
                    .message
                    .iter()
                    .cloned()
                    .chain(details)
                    .collect::<Vec<_>>()
                    .join("; "),
            }
        };
        let suite = |verdict: &Verdict| Suite {
            name: verdict.database.clone(),
            checks: match &verdict.checks {
                Ok(checks) => checks.iter().map(case).collect(),
                Err(cause) => {
                    vec![gfxprof_report::Check::new("the database can be read", false, cause)]
                }
            },
        };
        write_junit(out, &self.verdicts.iter().map(suite).collect::<Vec<_>>())
    }
}
