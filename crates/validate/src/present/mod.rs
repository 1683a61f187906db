//! Verdicts in each output format.

mod tables;
#[cfg(test)]
mod tests;
mod text;

use std::io::{self, Write};

use gfxprof_base::printable;
use gfxprof_report::{Document, Item, Records, Report, Section, Status, Suite, TextStyle};
use indexmap::IndexSet;
use serde::Serialize;

use crate::{Check, Kind, RunVerdict, Verdict};

const READABLE: &str = "the database can be read";

pub struct ValidationReport {
    pub verdicts: Vec<RunVerdict>,
    /// Text, Markdown and HTML leave out the checks that passed.
    pub quiet: bool,
}

#[derive(Serialize)]
struct ValidationJson<'a> {
    passed: bool,
    failed_ranks: Vec<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    failed_runs: Option<Vec<&'a str>>,
    databases: Records<'a>,
    checks: Records<'a>,
}

impl ValidationReport {
    pub fn passed(&self) -> bool {
        self.verdicts.iter().all(|it| it.verdict.passed())
    }

    fn has_runs(&self) -> bool {
        self.verdicts.iter().any(|it| it.run.is_some())
    }

    fn checks(&self) -> impl Iterator<Item = tables::CheckRow<'_>> + Clone {
        let verdicts = self.verdicts.iter();
        verdicts.flat_map(|it| it.verdict.checks.iter().flatten().map(move |check| (it, check)))
    }
}

impl Report for ValidationReport {
    fn document(&self) -> Document {
        let title = if self.passed() { "Validation: passed" } else { "Validation: FAILED" };
        let databases = tables::databases(self.has_runs()).table("", &self.verdicts);
        let mut sections = vec![Section::new(title, vec![Item::Table(databases)])];
        let rows = self.checks().filter(|(_, check)| !self.quiet || check.status != Status::Passed);
        let checks = tables::checks(self.has_runs()).table("", rows);
        if !checks.rows.is_empty() {
            sections.push(Section::new("Checks", vec![Item::Table(checks)]));
        }
        Document { sections }
    }

    fn write_text(&self, out: &mut impl Write, _: &TextStyle) -> io::Result<()> {
        let lines = text::lines(&self.verdicts, self.quiet);
        lines.iter().try_for_each(|line| writeln!(out, "{}", printable(line)))
    }

    fn json(&self) -> impl Serialize {
        let failures = || self.verdicts.iter().filter(|it| !it.verdict.passed());
        let ranks: IndexSet<u32> = failures().filter_map(|it| it.verdict.rank).collect();
        let runs: IndexSet<&str> = failures().filter_map(|it| it.run.as_deref()).collect();
        ValidationJson {
            passed: self.passed(),
            failed_ranks: Vec::from_iter(ranks),
            failed_runs: self.has_runs().then(|| Vec::from_iter(runs)),
            databases: tables::databases(self.has_runs()).json(&self.verdicts),
            checks: tables::checks(self.has_runs()).json(self.checks()),
        }
    }

    /// A row for each check, and a failing one for each database that could not be read.
    fn write_csv(&self, out: &mut impl Write) -> io::Result<()> {
        let unreadable: Vec<(&RunVerdict, Check)> = (self.verdicts.iter())
            .filter_map(|it| Some((it, unreadable(it.verdict.checks.as_ref().err()?))))
            .collect();
        let rows = unreadable.iter().map(|(it, check)| (*it, check)).chain(self.checks());
        tables::checks(self.has_runs()).write_csv(out, rows)
    }

    fn title(&self) -> &str {
        "Validation"
    }

    fn suites(&self) -> Vec<Suite> {
        let suite = |placed: &RunVerdict| {
            let Verdict { database, checks, .. } = &placed.verdict;
            Suite {
                name: match placed.place() {
                    Some(place) => format!("{database} ({place})"),
                    None => database.clone(),
                },
                checks: match checks {
                    Ok(checks) => checks.iter().map(test_case).collect(),
                    Err(cause) => vec![gfxprof_report::Check::new(READABLE, false, cause)],
                },
            }
        };
        self.verdicts.iter().map(suite).collect()
    }
}

fn unreadable(cause: &str) -> Check {
    Check {
        kind: Kind::Table,
        status: Status::Failed,
        table: String::new(),
        description: READABLE.into(),
        message: Some(cause.into()),
        query: None,
        comparison: None,
        expected: Default::default(),
        actual: Default::default(),
        rules: String::new(),
        line: None,
    }
}

fn test_case(check: &Check) -> gfxprof_report::Check {
    let mut parts = Vec::from_iter(check.message.clone());
    if check.status == Status::Failed {
        parts.extend(check.details());
    }
    gfxprof_report::Check { name: check.title(), status: check.status, message: parts.join("; ") }
}
