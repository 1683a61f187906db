//! `gfxprof query`.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::{Arg, Args, ValueEnum};
use gfxprof_base::{Drafts, read_text, write_stdout};
use gfxprof_report::{Document, Item, Section, TextStyle, write_html, write_markdown, write_text};
use gfxprof_sql::{Connection, Needs, SqlStatement, TraceDatabase};

use crate::args::{PlaceArgs, TraceArgs, UsageError};
use crate::console;

const EXAMPLES: &str = r#"Examples:
  gfxprof query -i run.db --query "SELECT * FROM top_kernels LIMIT 5"
  gfxprof query -i ranks/ --query "SELECT pid, sum(duration) FROM kernels GROUP BY pid" -f csv
  gfxprof query -i run.db --query "SELECT name FROM sqlite_master WHERE type = 'view'"
  gfxprof query -i run.db --script views.sql --query "SELECT * FROM slow" -f html -o slow -d ."#;

/// Flags of `rocpd query` for e-mail and dashboards.
const REFUSED_FLAGS: [&str; 10] = [
    "email-to",
    "email-from",
    "email-subject",
    "smtp-server",
    "smtp-port",
    "smtp-user",
    "smtp-password",
    "zip-attachments",
    "inline-preview",
    "template-path",
];

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    #[value(alias = "text")]
    Console,
    Csv,
    Json,
    #[value(alias = "markdown")]
    Md,
    Html,
    #[value(hide = true, aliases = ["dashboard", "clipboard"])]
    Pdf,
}

fn refused(name: &'static str) -> Arg {
    let refuse = |_: &str| {
        Err::<String, _>("gfxprof sends no e-mail and fills no templates; write a file with -o")
    };
    Arg::new(name)
        .long(name)
        .hide(true)
        .num_args(0..=1)
        .default_missing_value("")
        .value_parser(refuse)
}

#[derive(Args)]
#[command(after_help = EXAMPLES, args = REFUSED_FLAGS.map(refused))]
pub struct QueryArgs {
    /// SQLite's SQL over rocpd's views, such as kernels, regions, memory_copies and top_kernels
    #[arg(long, value_name = "SQL", allow_hyphen_values = true)]
    query: String,

    /// Statements to run first; the views and tables that they create are temporary
    #[arg(long, value_name = "FILE")]
    script: Option<PathBuf>,

    /// Goes to standard output unless -o or -d is given
    #[arg(
        short = 'f',
        long = "output-format",
        visible_alias = "format",
        value_name = "FORMAT",
        default_value = "console",
        ignore_case = true
    )]
    format: Format,

    /// Digits after the point, in console, md and html
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u8).range(..=17))]
    decimal: u8,

    #[command(flatten)]
    trace: TraceArgs,

    #[command(flatten)]
    place: PlaceArgs,
}

impl QueryArgs {
    pub fn run(&self) -> Result<()> {
        let extension = self.extension()?;
        let script = match &self.script {
            Some(path) => (path.display().to_string(), read_text(path)?),
            None => Default::default(),
        };
        let mut earlier = gfxprof_sql::statements("--query", &self.query);
        let last = earlier.pop().ok_or_else(|| UsageError("--query holds no statement".into()))?;

        let trace = self.trace.open()?;
        let needs = Needs::of(&format!("{} {}", script.1, self.query));
        let database =
            console::with_progress(|progress| TraceDatabase::open(&trace, &needs, progress))?;
        let connection = database.connect()?;
        console::notices(&trace.dictionary.notices());
        for statement in gfxprof_sql::statements(&script.0, &script.1).iter().chain(&earlier) {
            statement.run(&connection)?;
        }
        if last.prepare(&connection)?.column_count() == 0 {
            return Ok(last.run(&connection)?);
        }
        if !self.place.is_given() {
            return Ok(write_stdout(|out| {
                self.render(out, &connection, &last, TextStyle::for_stdout())
            })?);
        }
        let mut path = self.place.prefix("out");
        if path.extension().is_none_or(|own| own != extension) {
            path.add_extension(extension);
        }
        let mut drafts = Drafts::default();
        let mut out = BufWriter::new(drafts.create(&path)?);
        self.render(&mut out, &connection, &last, TextStyle::default())?;
        out.flush()?;
        drafts.commit()?;
        console::say(&format!("wrote {}", path.display()));
        Ok(())
    }

    fn extension(&self) -> Result<&'static str, UsageError> {
        match self.format {
            Format::Console => Ok("txt"),
            Format::Csv => Ok("csv"),
            Format::Json => Ok("json"),
            Format::Md => Ok("md"),
            Format::Html => Ok("html"),
            Format::Pdf => Err(UsageError(
                "pdf, dashboard and clipboard are not offered; use html, which a browser can print, or pipe csv".into(),
            )),
        }
    }

    fn render(
        &self,
        out: &mut impl Write,
        connection: &Connection,
        statement: &SqlStatement,
        style: TextStyle,
    ) -> io::Result<()> {
        let decimals = self.decimal.into();
        let document = || {
            let items = vec![Item::Table(gfxprof_sql::table_of(connection, statement)?)];
            io::Result::Ok(Document { sections: vec![Section::new("", items)] })
        };
        match self.format {
            Format::Csv => gfxprof_sql::write_csv_rows(out, connection, statement),
            Format::Json => gfxprof_sql::write_json_rows(out, connection, statement),
            Format::Md => write_markdown(out, &document()?, decimals),
            Format::Html => write_html(out, &self.query, &document()?, decimals),
            Format::Console | Format::Pdf => {
                write_text(out, &document()?, &TextStyle { decimals, ..style })
            }
        }
    }
}
