//! Verdicts as lines of text. The closing lines of each database are validate-rocpd.py's, which CMake files match.

use gfxprof_model::IdSet;
use gfxprof_report::Status;
use indexmap::IndexMap;

use crate::{Check, Kind, RunVerdict};

/// `quiet` leaves out the checks that passed.
pub fn lines(verdicts: &[RunVerdict], quiet: bool) -> Vec<String> {
    let mut lines = Vec::new();
    for placed in verdicts {
        let verdict = &placed.verdict;
        lines.extend(placed.place().map(|place| format!("In {place}:")));
        for check in verdict.checks.iter().flatten() {
            if !quiet || check.status != Status::Passed {
                lines.extend(check_lines(check));
            }
        }
        let [passed, failed, skipped] = verdict.counts();
        lines.push(match &verdict.checks {
            Ok(_) => format!("Checks: {passed} passed, {failed} failed, {skipped} skipped."),
            Err(cause) => format!("❌ ERROR: {cause}"),
        });
        if verdict.passed() {
            lines.push("✅ All validation checks passed!".into());
            lines.push(format!("✅ {} validated", verdict.database));
        } else {
            lines.push("❌ Some validation checks failed!".into());
            lines.push(format!("❌ Failure validating {}", verdict.database));
        }
    }
    lines.extend(closing_lines(verdicts));
    lines
}

fn check_lines(check: &Check) -> Vec<String> {
    let Check { table, description, actual, expected, .. } = check;
    let message = check.message.as_deref().unwrap_or_default();
    let mut lines = vec![match (check.status, check.kind) {
        (Status::Passed, Kind::Table) => return Vec::new(),
        (Status::Passed, Kind::Columns) => format!("✅ All required columns present in '{table}'"),
        (Status::Passed, Kind::Rows) => {
            format!("✅ Row count check passed for '{table}': {actual} rows (minimum: {expected})")
        }
        (Status::Passed, Kind::Query) => {
            format!("✅ Validation query passed for '{table}': {description}")
        }
        (Status::Skipped, _) => format!("⏭️  Skipped on '{table}': {description} ({message})"),
        (Status::Failed, Kind::Query) => format!("❌ ERROR: {message} (Table: '{table}')"),
        (Status::Failed, _) => format!("❌ ERROR: {message}"),
    }];
    if check.status == Status::Failed {
        lines.extend(check.details().iter().map(|detail| format!("   {detail}")));
    }
    lines
}

/// Which runs and ranks failed, and the outcome over several databases.
fn closing_lines(verdicts: &[RunVerdict]) -> Vec<String> {
    let failures: Vec<&RunVerdict> = verdicts.iter().filter(|it| !it.verdict.passed()).collect();
    let mut ranks_by_run: IndexMap<Option<&str>, Vec<u64>> = IndexMap::new();
    for RunVerdict { run, verdict } in &failures {
        ranks_by_run.entry(run.as_deref()).or_default().extend(verdict.rank.map(u64::from));
    }
    let mut lines = Vec::new();
    for (run, ranks) in ranks_by_run {
        let ranks = (!ranks.is_empty()).then(|| IdSet::from_ids(ranks));
        lines.extend(match (run, ranks) {
            (Some(run), Some(ranks)) => {
                Some(format!("❌ Ranks that failed in run {run}: {ranks:#}"))
            }
            (Some(run), None) => Some(format!("❌ Run {run} failed")),
            (None, Some(ranks)) => Some(format!("❌ Ranks that failed: {ranks:#}")),
            (None, None) => None,
        });
    }
    let skipped: usize = verdicts.iter().map(|it| it.verdict.count(Status::Skipped)).sum();
    match (verdicts.len(), failures.len()) {
        (1, _) => {}
        (all, 0) => {
            lines.push(format!("✅ All {all} databases passed, with {skipped} checks skipped"))
        }
        (all, failed) => lines
            .push(format!("❌ {failed} of {all} databases failed, with {skipped} checks skipped")),
    }
    lines
}
