//! The statements of a script, and errors that say where in it they are.

use rusqlite::{Connection, ErrorCode, Statement};

const QUOTED_LETTERS: usize = 200;
/// What opens a quotation or a comment, and what closes it.
const ENCLOSURES: [(&str, &str); 6] =
    [("--", "\n"), ("/*", "*/"), ("'", "'"), ("\"", "\""), ("`", "`"), ("[", "]")];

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

/// Splits a script at the semicolons outside quotations and comments. `origin` names it in errors.
pub fn statements<'a>(origin: &'a str, script: &'a str) -> Vec<SqlStatement<'a>> {
    let (mut found, mut start, mut at) = (Vec::new(), None, 0);
    let statement = |start, end: usize| SqlStatement { origin, script: &script[..end], start };
    while let Some(letter) = script[at..].chars().next() {
        let rest = &script[at..];
        let enclosure = ENCLOSURES.iter().find(|(open, _)| rest.starts_with(open));
        if letter == ';' {
            found.extend(start.take().map(|start| statement(start, at)));
        } else if !letter.is_whitespace() && !rest.starts_with("--") && !rest.starts_with("/*") {
            start.get_or_insert(at);
        }
        at += enclosure.map_or(letter.len_utf8(), |(open, close)| {
            let inside = rest[open.len()..].find(close);
            inside.map_or(rest.len(), |inside| open.len() + inside + close.len())
        });
    }
    found.extend(start.map(|start| statement(start, at)));
    found
}

impl SqlStatement<'_> {
    fn text(&self) -> &str {
        &self.script[self.start..]
    }

    /// New views and tables are temporary whether or not they say so, as in `rocpd query`.
    pub fn prepare<'c>(&self, connection: &'c Connection) -> Result<Statement<'c>, SqlError> {
        let mut words = self.text().split_whitespace().map(str::to_ascii_uppercase);
        let is_lasting = words.next().is_some_and(|word| word == "CREATE")
            && words.next().is_some_and(|word| word == "VIEW" || word == "TABLE");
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
