//! A report's format and destination.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser};
use gfxprof_base::{Drafts, Naming, create_folder, write_stdout};
use gfxprof_report::{Format, Report, TextStyle, render};

use super::UsageError;
use crate::console;

/// Every report has these.
const COMMON_FORMATS: [Format; 4] = [Format::Text, Format::Json, Format::Csv, Format::Markdown];

/// Takes each format's names, and `others`. Help shows the first name of each.
pub fn format_names(
    formats: &[Format],
    others: impl IntoIterator<Item = PossibleValue>,
) -> PossibleValuesParser {
    let value =
        |format: &Format| PossibleValue::new(format.names()[0]).aliases(&format.names()[1..]);
    PossibleValuesParser::new(formats.iter().map(value).chain(others))
}

fn any_format() -> PossibleValuesParser {
    // Only some commands have the rest, and their own help names them.
    let rest = Format::ALL.into_iter().filter(|format| !COMMON_FORMATS.contains(format));
    let hidden = rest.map(|format| {
        PossibleValue::new(format.names()[0]).aliases(&format.names()[1..]).hide(true)
    });
    format_names(&COMMON_FORMATS, hidden.chain([PossibleValue::new("txt")]))
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// All go to standard output unless a file is named, except txt, which is text in a new file
    #[arg(short = 'f', long = "output-format", visible_alias = "format", value_name = "FORMAT")]
    #[arg(ignore_case = true, value_parser = any_format())]
    format: Option<String>,
    /// Writes or replaces this file; its extension gives the default format
    #[arg(short = 'o', long = "output", value_name = "FILE")]
    file: Option<PathBuf>,
    /// Writes NAME with the format's extension; it must not exist yet
    #[arg(long = "output-name", value_name = "NAME", conflicts_with = "file")]
    name: Option<String>,
    /// Digits after the point, in text and Markdown
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = clap::value_parser!(u8).range(..=17))]
    decimal: u8,
    /// Draws text with ASCII characters only
    #[arg(long)]
    ascii: bool,
}

/// Where a report will go, settled before the work starts.
pub struct Output {
    format: Format,
    file: Option<(PathBuf, Naming)>,
    style: TextStyle,
}

/// Whose a format is, if not every command's.
fn owner(format: Format) -> Option<&'static str> {
    match format {
        Format::Text | Format::Json | Format::Csv | Format::Markdown => None,
        Format::Junit => Some("JUnit XML is for commands that run checks"),
        Format::Svg => Some("SVG is for the roofline of analyze"),
        Format::Sqlite => Some("a database is for the metrics of analyze"),
        Format::Html => Some("an HTML page is for analyze and view"),
        Format::Parquet => Some("Parquet is for analyze and convert"),
    }
}

impl OutputArgs {
    pub fn resolve(&self) -> Result<Output> {
        self.resolve_with(&[])
    }

    /// As [`Self::resolve`], for a command that has `extra` formats.
    pub fn resolve_with(&self, extra: &[Format]) -> Result<Output> {
        let implied = self.file.as_ref().and_then(|file| file.extension()?.to_str());
        let name = self.format.as_deref().or(implied).unwrap_or_default();
        let format = Format::named(name).unwrap_or(Format::Text);
        if let Some(owner) = owner(format)
            && !extra.contains(&format)
        {
            bail!(UsageError(format!("{owner}; choose another format with -f")));
        }
        let needs_file = name.eq_ignore_ascii_case("txt")
            || matches!(format, Format::Sqlite | Format::Html | Format::Parquet);
        let named = |name: &str| PathBuf::from(format!("{name}.{}", format.extension()));
        let file = match (&self.file, &self.name) {
            (Some(file), _) => Some((file.clone(), Naming::Replace)),
            (_, Some(name)) => Some((named(name), Naming::New)),
            _ if needs_file => Some((named("gfxprof_report"), Naming::Numbered)),
            _ => None,
        };
        if let Some((file, Naming::New)) = &file {
            Drafts::check(file, Naming::New)?;
        }
        let output = Output::at(format, file);
        Ok(output.styled(self.decimal, self.ascii))
    }
}

impl Output {
    /// Writes or replaces `file`, or else writes to standard output.
    pub fn new(format: Format, file: Option<&Path>) -> Self {
        Self::at(format, file.map(|file| (file.to_owned(), Naming::Replace)))
    }

    fn at(format: Format, file: Option<(PathBuf, Naming)>) -> Self {
        let style = if file.is_some() { TextStyle::default() } else { TextStyle::for_stdout() };
        Self { format, file, style }
    }

    pub fn styled(self, decimals: u8, ascii: bool) -> Self {
        Self { style: TextStyle { decimals: decimals.into(), ascii, ..self.style }, ..self }
    }

    pub fn format(&self) -> Format {
        self.format
    }

    pub fn style(&self) -> &TextStyle {
        &self.style
    }

    /// Whether someone reads the report as it is printed, rather than keeping it.
    pub fn is_screen(&self) -> bool {
        self.format == Format::Text && self.file.is_none()
    }

    pub fn write(&self, report: &impl Report) -> Result<()> {
        Ok(self.write_with(|out| render(out, report, self.format, &self.style))?)
    }

    /// For what is no [`Report`], or has a writer of its own.
    pub fn write_with(
        &self,
        write: impl FnOnce(&mut BufWriter<&mut dyn Write>) -> io::Result<()>,
    ) -> io::Result<()> {
        let Some((file, naming)) = &self.file else {
            return write_stdout(write).map_err(|error| {
                io::Error::new(error.kind(), format!("cannot write the report: {error}"))
            });
        };
        let mut drafts = Drafts::default();
        drafts.write(file, *naming, write)?;
        console::wrote(&drafts.commit()?);
        Ok(())
    }

    /// For a format whose writer opens the file itself.
    pub fn write_by_path(&self, write: impl FnOnce(&Path) -> io::Result<()>) -> Result<()> {
        let (file, naming) = self.file.as_ref().context("this format needs a file")?;
        let mut drafts = Drafts::default();
        let draft = drafts.create_as(file, *naming)?;
        write(draft.path()).map_err(|error| draft.failure(error))?;
        console::wrote(&drafts.commit()?);
        Ok(())
    }

    /// For a format that is a folder of files. Of several processes that want one new folder, only one gets it.
    pub fn folder(&self) -> Result<PathBuf> {
        let (path, naming) = self.file.as_ref().context("this format needs a folder")?;
        Ok(create_folder(path, *naming)?)
    }
}
