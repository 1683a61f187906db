//! Checks one database: for each rule, the table, its columns, its row count, then the queries.

use std::time::Duration;

use gfxprof_report::Status;
use indexmap::IndexSet;
use rusqlite::Connection;
use serde_json::Value;

use crate::queries::{Answers, answer};
use crate::sandbox::{Sandbox, quoted};
use crate::{Check, Comparison, Kind, Query, TableRule, Target};

#[derive(Clone, Debug)]
pub struct Settings {
    /// GPU metrics that are known not to exist, and how that is known. Checks that require one are skipped.
    pub lacking: Vec<String>,
    pub evidence: String,
    pub categories_to_skip: Vec<String>,
    /// For each query.
    pub time_limit: Duration,
    pub threads: usize,
}

impl Settings {
    fn reason_to_skip(&self, query: &Query) -> Option<String> {
        let lacking = query.requires.as_ref().filter(|metric| self.lacking.contains(metric));
        let is_named = |category: &&String| {
            self.categories_to_skip.iter().any(|named| named.eq_ignore_ascii_case(category))
        };
        let category = query
            .gpu_category_to_skip
            .iter()
            .find(is_named)
            .map(|category| format!("not for GPU category {category}"));
        category.or(lacking.map(|metric| format!("requires {metric}, which {}", self.evidence)))
    }
}

/// A rule, and one table that it names with that table's columns; or no table.
type Match<'a> = (&'a TableRule, Option<(&'a str, Result<Vec<String>, String>)>);

/// `connect` opens the database read-only, once for each thread. An error means that it could not be read at all.
pub fn evaluate(
    rules: &[TableRule],
    settings: &Settings,
    connect: &(dyn Fn() -> Result<Connection, String> + Sync),
) -> Result<Vec<Check>, String> {
    let connect =
        || Sandbox::new(connect()?, settings.time_limit).map_err(|error| error.to_string());
    let sandbox = connect()?;
    let list = "SELECT name, type = 'view' FROM sqlite_master WHERE type IN ('table', 'view')";
    let tables: Vec<(String, bool)> = sandbox.rows(list, usize::MAX, |row| row.try_into())?;

    let mut matches: Vec<Match> = Vec::new();
    for rule in rules {
        let columns = |table: &str| {
            sandbox.rows(&format!("PRAGMA table_info({})", quoted(table)), usize::MAX, |row| {
                row.get(1)
            })
        };
        let before = matches.len();
        matches.extend(
            tables
                .iter()
                .filter(|(table, _)| rule.target.matches(table))
                .map(|(table, _)| (rule, Some((table.as_str(), columns(table))))),
        );
        matches.extend((matches.len() == before).then_some((rule, None)));
    }

    let mut queries = IndexSet::new();
    for (rule, found) in &matches {
        if let Some((table, Ok(columns))) = found
            && missing_columns(rule, columns).is_empty()
        {
            queries.insert(count_rows(table));
            queries.extend(
                rule.validation_queries
                    .iter()
                    .filter(|query| settings.reason_to_skip(query).is_none())
                    .map(|query| query.sql_for(table)),
            );
        }
    }
    let views =
        tables.iter().filter(|(_, is_view)| *is_view).map(|(name, _)| name.as_str()).collect();
    let answers = answer(&queries, &views, settings.threads, &connect)?;
    let names: Vec<&str> = tables.iter().map(|(name, _)| name.as_str()).collect();
    Ok(matches.into_iter().flat_map(|found| judge(found, &names, &answers, settings)).collect())
}

fn count_rows(table: &str) -> String {
    format!("SELECT COUNT(*) FROM {}", quoted(table))
}

fn missing_columns<'a>(rule: &'a TableRule, columns: &[String]) -> Vec<&'a str> {
    rule.required_columns
        .iter()
        .filter(|column| !columns.contains(column))
        .map(String::as_str)
        .collect()
}

fn judge(
    (rule, found): Match,
    tables: &[&str],
    answers: &Answers,
    settings: &Settings,
) -> Vec<Check> {
    let table = found.as_ref().map_or_else(|| rule.target.label(), |(table, _)| table.to_string());
    let check = |kind, description: String, failure: Option<String>| Check {
        kind,
        status: if failure.is_some() { Status::Failed } else { Status::Passed },
        table: table.clone(),
        description,
        message: failure,
        query: None,
        comparison: None,
        expected: Value::Null,
        actual: Value::Null,
        rules: rule.source.clone(),
        line: rule.line,
    };
    let unrun = match rule.validation_queries.len() {
        0 => String::new(),
        1 => "; its query was not checked".to_owned(),
        count => format!("; its {count} queries were not checked"),
    };

    let Some((_, columns)) = found else {
        let near = crate::spelling::nearest(&table, tables.iter().copied())
            .map(|near| format!(" (there is '{near}')"))
            .unwrap_or_default();
        let failure = match &rule.target {
            Target::Name(name) => {
                format!("Required table '{name}' not found in database{near}{unrun}")
            }
            Target::NamePrefix(prefix) => {
                format!("No tables found with prefix '{prefix}' in database{unrun}")
            }
        };
        return vec![check(Kind::Table, "it exists".into(), Some(failure))];
    };
    let mut checks = vec![check(Kind::Table, "it exists".into(), None)];

    let failure = match columns.as_ref().map(|columns| missing_columns(rule, columns)) {
        Ok(missing) => (!missing.is_empty()).then(|| {
            format!("Table '{table}' missing required columns: {}{unrun}", missing.join(", "))
        }),
        Err(cause) => Some(format!("Table '{table}' cannot be read: {cause}{unrun}")),
    };
    let (expected, actual) = (rule.required_columns.clone().into(), columns.ok().into());
    checks.push(Check {
        expected,
        actual,
        ..check(Kind::Columns, "it has the required columns".into(), failure)
    });
    if checks[1].status == Status::Failed {
        return checks;
    }

    let rows = &answers[&count_rows(&table)];
    let failure = match rows {
        Ok(rows) => (rows.as_u64() < Some(rule.min_rows)).then(|| {
            format!("Table '{table}' has {rows} rows, minimum required: {}{unrun}", rule.min_rows)
        }),
        Err(cause) => Some(format!("The rows of '{table}' cannot be counted: {cause}{unrun}")),
    };
    checks.push(Check {
        comparison: Some(Comparison::GreaterThanOrEqual),
        expected: rule.min_rows.into(),
        actual: rows.clone().unwrap_or_default(),
        ..check(Kind::Rows, "it has enough rows".into(), failure)
    });
    if checks[2].status == Status::Failed {
        return checks;
    }

    checks.extend(rule.validation_queries.iter().map(|query| {
        let sql = query.sql_for(&table);
        let (status, message, actual) = match settings.reason_to_skip(query) {
            Some(reason) => (Status::Skipped, Some(reason), Value::Null),
            None => outcome(query, &answers[&sql]),
        };
        Check {
            status,
            query: Some(sql),
            comparison: Some(query.comparison),
            expected: query.expected_result.clone(),
            actual,
            line: query.line,
            ..check(Kind::Query, query.description.clone(), message)
        }
    }));
    checks
}

fn outcome(query: &Query, answer: &Result<Value, String>) -> (Status, Option<String>, Value) {
    let failure = match answer
        .as_ref()
        .map(|actual| query.comparison.holds(actual, &query.expected_result))
    {
        Ok(Ok(true)) => None,
        Ok(Ok(false)) => Some(query.error_message.clone()),
        Ok(Err(cause)) => Some(format!("{}: {cause}", query.error_message)),
        Err(cause) => Some(format!("The query for \"{}\" failed: {cause}", query.description)),
    };
    (
        if failure.is_some() { Status::Failed } else { Status::Passed },
        failure,
        answer.clone().unwrap_or_default(),
    )
}
