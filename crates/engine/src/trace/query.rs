//! SQL on a run.

use std::io::{self, Write};

use gfxprof_base::{InputError, Notice, Progress};
use gfxprof_import::Run;
use gfxprof_model::Selection;
use gfxprof_report::{Format, TextStyle};
use gfxprof_sql::{
    Connection, Needs, SqlError, SqlStatement, TraceDatabase, render_rows, statements,
};

use super::job::{select, timeline};

/// Statements to run for their effects, and a last one that may give rows.
pub struct Query<'a> {
    earlier: Vec<SqlStatement<'a>>,
    last: SqlStatement<'a>,
    needs: Needs,
}

#[derive(Debug, thiserror::Error)]
pub enum QueryError {
    #[error(transparent)]
    Input(#[from] InputError),
    #[error(transparent)]
    Sql(#[from] SqlError),
    #[error(transparent)]
    Output(#[from] io::Error),
}

/// The rows of a query, which are computed as they are written.
pub struct Rows<'a> {
    connection: &'a Connection,
    statement: &'a SqlStatement<'a>,
}

impl Rows<'_> {
    /// `title` is for an HTML page.
    pub fn write(
        &self,
        out: &mut impl Write,
        title: &str,
        format: Format,
        style: &TextStyle,
    ) -> io::Result<()> {
        render_rows(out, self.connection, self.statement, title, format, style)
    }
}

impl<'a> Query<'a> {
    /// The script and the query each come after the name that errors call them by. `None` if the query holds no statement.
    pub fn new(script: (&'a str, &'a str), query: (&'a str, &'a str)) -> Option<Self> {
        let mut own = statements(query.0, query.1);
        let last = own.pop()?;
        let earlier = [statements(script.0, script.1), own].concat();
        Some(Self { earlier, last, needs: Needs::of(&format!("{} {}", script.1, query.1)) })
    }

    /// Makes the selected events into a database that the query can run on.
    pub fn load(
        &self,
        run: &Run,
        selection: &Selection,
        progress: &Progress,
    ) -> gfxprof_import::Result<(TraceDatabase, Vec<Notice>)> {
        let trace = select(timeline(run, selection), selection, progress)?;
        Ok((TraceDatabase::open(&trace, &self.needs, progress)?, trace.dictionary.notices()))
    }

    /// Gives the rows to `take`, unless the last statement has no columns.
    pub fn run(
        &self,
        database: &TraceDatabase,
        take: impl FnOnce(Rows) -> io::Result<()>,
    ) -> Result<(), QueryError> {
        let connection = database.connect()?;
        self.earlier.iter().try_for_each(|statement| statement.run(&connection))?;
        if self.last.prepare(&connection)?.column_count() == 0 {
            return Ok(self.last.run(&connection)?);
        }
        Ok(take(Rows { connection: &connection, statement: &self.last })?)
    }
}
