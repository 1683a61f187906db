//! The statements of a script, and errors that say where in it they are.

use std::ffi::CString;

use rusqlite::{Connection, ErrorCode, Statement};

const QUOTED_LETTERS: usize = 200;

#[derive(Debug, thiserror::Error)]
#[error("{origin}, line {line}, column {column}: {cause}\n  in: {statement}")]
pub struct SqlError {
    origin: String,
    line: usize,
    column: usize,
    cause: String,
    statement: String,
}

#[derive(Clone, Copy)]
pub struct SqlStatement<'a> {
    origin: &'a str,
    /// The script up to the statement's end.
    script: &'a str,
    start: usize,
}

/// Splits a script where SQLite says that a statement ends. `origin` names it in errors.
pub fn statements<'a>(origin: &'a str, script: &'a str) -> Vec<SqlStatement<'a>> {
    let (mut found, mut from) = (Vec::new(), 0);
    for end in script.match_indices(';').map(|(at, _)| at).chain([script.len()]) {
        if end == script.len() || is_complete(&script[from..=end]) {
            let text = after_comments(&script[from..end]);
            if !text.is_empty() {
                found.push(SqlStatement {
                    origin,
                    script: &script[..end],
                    start: end - text.len(),
                });
            }
            from = end + 1;
        }
    }
    found
}

/// Whether `sql` ends in a semicolon that is outside quotations, comments and the body of a trigger.
#[allow(unsafe_code)]
fn is_complete(sql: &str) -> bool {
    // SAFETY: SQLite only reads the string, which ends in a NUL and outlives the call.
    CString::new(sql).is_ok_and(|sql| unsafe { rusqlite::ffi::sqlite3_complete(sql.as_ptr()) } != 0)
}

/// An error should point at a statement's first word, and a comment alone is no statement.
fn after_comments(mut sql: &str) -> &str {
    loop {
        sql = sql.trim_start();
        let close = match sql.get(..2) {
            Some("--") => "\n",
            Some("/*") => "*/",
            _ => return sql,
        };
        sql = sql[2..].split_once(close).map_or("", |(_, rest)| rest);
    }
}

impl SqlStatement<'_> {
    fn text(&self) -> &str {
        &self.script[self.start..]
    }

    /// New views, tables and triggers are temporary whether or not they say so, as in `rocpd query`.
    pub fn prepare<'c>(&self, connection: &'c Connection) -> Result<Statement<'c>, SqlError> {
        let mut words = self.text().split_whitespace().map(str::to_ascii_uppercase);
        let is_lasting = words.next().is_some_and(|word| word == "CREATE")
            && words.next().is_some_and(|word| ["VIEW", "TABLE", "TRIGGER"].contains(&&*word));
        let prepared = if is_lasting {
            connection.prepare(&format!("CREATE TEMP{}", &self.text()["CREATE".len()..]))
        } else {
            connection.prepare(self.text())
        };
        prepared.map_err(|error| self.blame(error))
    }

    /// Runs it for its effects.
    pub fn run(&self, connection: &Connection) -> Result<(), SqlError> {
        let mut statement = self.prepare(connection)?;
        let mut rows = statement.query([]).map_err(|error| self.blame(error))?;
        while rows.next().map_err(|error| self.blame(error))?.is_some() {}
        Ok(())
    }

    pub fn blame(&self, error: rusqlite::Error) -> SqlError {
        let (cause, at) = match error {
            // Counted from the end, which `prepare` leaves as it was.
            rusqlite::Error::SqlInputError { msg, sql, offset, .. } => {
                (msg, (self.script.len() + offset as usize).saturating_sub(sql.len()))
            }
            _ => match error.sqlite_error_code() {
                Some(ErrorCode::ReadOnly | ErrorCode::AuthorizationForStatementDenied) => (
                    "SQL here cannot change the trace, open other files or change settings".into(),
                    0,
                ),
                _ => (error.to_string(), 0),
            },
        };
        let before = &self.script[..self.script.floor_char_boundary(at.max(self.start))];
        let words: Vec<&str> = self.text().split_whitespace().collect();
        SqlError {
            origin: self.origin.into(),
            line: before.matches('\n').count() + 1,
            column: before.chars().rev().take_while(|&letter| letter != '\n').count() + 1,
            cause,
            statement: words.join(" ").chars().take(QUOTED_LETTERS).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_bare_semicolons_end_a_statement() {
        let found = statements("", "-- a;\nSELECT 'é;''' /* ; */, [;];; \nSELECT 2 ; -- end");
        let texts: Vec<&str> = found.iter().map(SqlStatement::text).collect();
        assert_eq!(texts, ["SELECT 'é;''' /* ; */, [;]", "SELECT 2 "]);
    }
}
