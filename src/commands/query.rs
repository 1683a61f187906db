//! `gfxprof query`.

use std::path::PathBuf;

use anyhow::Result;
use clap::builder::PossibleValue;
use clap::{Arg, Args};
use gfxprof_base::read_text;
use gfxprof_engine::trace::Query;
use gfxprof_report::Format;

use crate::args::{Output, PlaceArgs, TraceArgs, UsageError, format_names};
use crate::console;

const EXAMPLES: &str = r#"Examples:
  gfxprof query -i run.db --query "SELECT * FROM top_kernels LIMIT 5"
  gfxprof query -i ranks/ --query "SELECT pid, sum(duration) FROM kernels GROUP BY pid" -f csv
  gfxprof query -i run.db --query "SELECT name FROM sqlite_master WHERE type = 'view'"
  gfxprof query -i run.db --script views.sql --query "SELECT * FROM slow" -f html -o slow -d ."#;

const FORMATS: [Format; 5] =
    [Format::Text, Format::Csv, Format::Json, Format::Markdown, Format::Html];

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
        ignore_case = true,
value_parser = format_names(&FORMATS, [PossibleValue::new("pdf").aliases(["dashboard", "clipboard"]).hide(true)])
)]
    format: String,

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
        let refusal = "pdf, dashboard and clipboard are not offered; use html, which a browser can print, or pipe csv";
        let format = Format::named(&self.format).ok_or(UsageError(refusal.into()))?;
        let (origin, script) = match &self.script {
            Some(path) => (path.display().to_string(), read_text(path)?),
            None => Default::default(),
        };
        let query = Query::new((&origin, &script), ("--query", &self.query));
        let query = query.ok_or_else(|| UsageError("--query holds no statement".into()))?;

        let (selection, run) = (self.trace.selection()?, self.trace.open()?);
        let (database, notices) =
            console::with_progress(|progress| query.load(&run, &selection, progress))?;
        console::notices(&notices);
        let output = Output::new(format, self.file(format).as_deref()).styled(self.decimal, false);
        Ok(query.run(&database, |rows| {
            output.write_with(|out| rows.write(out, &self.query, format, output.style()))
        })?)
    }

    fn file(&self, format: Format) -> Option<PathBuf> {
        let mut path = self.place.prefix("out");
        if path.extension().is_none_or(|own| own != format.extension()) {
            path.add_extension(format.extension());
        }
        self.place.is_given().then_some(path)
    }
}
