//! Checks rule files without a database.

use std::path::Path;
use std::time::Duration;

use gfxprof_base::InputError;
use rusqlite::Connection;
use serde_json::Value;

use crate::sandbox::Sandbox;
use crate::{Comparison, Query, Target, load};

/// Everything that is wrong with a rule file, or looks like a slip.
pub fn lint(source: &Path) -> Vec<InputError> {
    let loaded = match load(source) {
        Ok(loaded) => loaded,
        Err(error) => return vec![error],
    };
    let mut problems = loaded.hints;
    problems.extend(loaded.rules.is_empty().then(|| InputError::new(source, "it holds no rules")));
    for rule in &loaded.rules {
        let (Target::Name(table) | Target::NamePrefix(table)) = &rule.target;
        let problem = |query: &Query| {
            let cause = compile(table, &rule.required_columns, &query.sql_for(table))
                .or_else(|| never_holds(query))?;
            Some(InputError { path: source.to_owned(), line: query.line, cause })
        };
        problems.extend(rule.validation_queries.iter().filter_map(problem));
    }
    problems.sort_by_key(|problem| problem.line);
    problems
}

/// Compiles the query against just the rule's own table. Other names may well exist in a real database.
fn compile(table: &str, columns: &[String], sql: &str) -> Option<String> {
    let connection = Connection::open_in_memory().ok()?;
    let columns: Vec<String> = columns
        .iter()
        .map(|column| crate::sandbox::quoted(column))
        .chain(["`(any)`".to_owned()])
        .collect();
    // A name that SQLite reserves is simply not created.
    _ = connection.execute_batch(&format!(
        "CREATE TABLE {} ({})",
        crate::sandbox::quoted(table),
        columns.join(", ")
    ));
    let cause = Sandbox::new(connection, Duration::from_secs(1)).ok()?.check(sql).err();
    let first_word = sql
        .trim_start()
        .split(|character: char| !character.is_ascii_alphabetic())
        .next()
        .unwrap_or_default();
    let writes = ["insert", "update", "delete", "replace", "drop", "alter", "create", "vacuum"]
        .iter()
        .any(|word| word.eq_ignore_ascii_case(first_word));
    match cause {
        _ if writes => Some(crate::sandbox::READ_ONLY.into()),
        _ if sql.trim_matches([' ', '\n', ';']).is_empty() => Some("the query is empty".into()),
        cause => cause
            .filter(|cause| !cause.starts_with("no such"))
            .map(|cause| format!("the query does not compile: {cause}")),
    }
}

fn never_holds(query: &Query) -> Option<String> {
    let is_ordering = !matches!(query.comparison, Comparison::Equals | Comparison::NotEquals);
    match &query.expected_result {
        Value::Array(_) | Value::Object(_) => {
            Some("\"expected_result\" must be a number, a string or null".into())
        }
        Value::Null if is_ordering => Some(format!("nothing is {} null", query.comparison.name())),
        _ => None,
    }
}
