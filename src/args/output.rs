//! A report's format and destination.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::{Args, ValueEnum};
use gfxprof_base::{Drafts, Naming, create_folder, map_in_order, write_stdout};
use gfxprof_report::{
    Appendix, Document, Report, Suite, TextStyle, write_json, write_junit, write_markdown,
    write_text,
};

use super::UsageError;
use crate::console;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[value(alias = "stdout")]
    Text,
    Txt,
    Json,
    Csv,
    #[value(alias = "markdown")]
    Md,
    // Only some commands have the rest, and their own help names them.
    #[value(alias = "xml", hide = true)]
    Junit,
    #[value(hide = true)]
    Svg,
    #[value(hide = true)]
    Db,
    #[value(alias = "htm", hide = true)]
    Html,
    #[value(hide = true)]
    Parquet,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// All go to standard output unless a file is named, except txt, which is text in a new file
    #[arg(
        short = 'f',
        long = "output-format",
        visible_alias = "format",
        value_name = "FORMAT",
        ignore_case = true
    )]
    format: Option<Format>,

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

impl Format {
    fn extension(self) -> &'static str {
        match self {
            Self::Text | Self::Txt => "txt",
            Self::Json => "json",
            Self::Csv => "csv",
            Self::Md => "md",
            Self::Junit => "xml",
            Self::Svg => "svg",
            Self::Db => "db",
            Self::Html => "html",
            Self::Parquet => "parquet",
        }
    }

    /// Whose it is, if not every command's.
    fn owner(self) -> Option<&'static str> {
        match self {
            Self::Text | Self::Txt | Self::Json | Self::Csv | Self::Md => None,
            Self::Junit => Some("JUnit XML is for commands that run checks"),
            Self::Svg => Some("SVG is for the roofline of analyze"),
            Self::Db => Some("a database is for the metrics of analyze"),
            Self::Html => Some("an HTML page is for analyze and view"),
            Self::Parquet => Some("Parquet is for analyze and convert"),
        }
    }
}

impl OutputArgs {
    pub fn resolve(&self) -> Result<Output> {
        self.resolve_with(&[])
    }

    pub fn to_file(format: Format, file: &Path) -> Self {
        Self { format: Some(format), file: Some(file.into()), name: None, decimal: 0, ascii: false }
    }

    /// As [`Self::resolve`], for a command that has `extra` formats.
    pub fn resolve_with(&self, extra: &[Format]) -> Result<Output> {
        let implied = || Format::from_str(self.file.as_ref()?.extension()?.to_str()?, true).ok();
        let format = self.format.or_else(implied).unwrap_or(Format::Text);
        if let Some(owner) = format.owner().filter(|_| !extra.contains(&format)) {
            bail!(UsageError(format!("{owner}; choose another format with -f")));
        }
        let named = |name: &str| PathBuf::from(format!("{name}.{}", format.extension()));
        let file = match (&self.file, &self.name) {
            (Some(file), _) => Some((file.clone(), Naming::Replace)),
            (_, Some(name)) => Some((named(name), Naming::New)),
            _ if matches!(format, Format::Txt | Format::Db | Format::Html | Format::Parquet) => {
                Some((named("gfxprof_report"), Naming::Numbered))
            }
            _ => None,
        };
        if let Some((file, Naming::New)) = &file {
            Drafts::check(file, Naming::New)?;
        }
        let style = if file.is_some() { TextStyle::default() } else { TextStyle::for_stdout() };
        Ok(Output {
            format,
            file,
            style: TextStyle { ascii: self.ascii, decimals: self.decimal.into(), ..style },
        })
    }
}

impl Output {
    pub fn format(&self) -> Format {
        self.format
    }

    /// For a format that is a folder of files. Of several processes that want one new folder, only one gets it.
    pub fn folder(&self) -> Result<PathBuf> {
        let (path, naming) = self.file.as_ref().expect("such a format has a default");
        Ok(create_folder(path, *naming)?)
    }

    /// Whether someone reads the report as it is printed, rather than keeping it.
    pub fn is_screen(&self) -> bool {
        self.format == Format::Text && self.file.is_none()
    }

    pub fn write(&self, report: &impl Report) -> Result<()> {
        self.write_with_checks(report, &[])
    }

    pub(super) fn write_with_checks(&self, report: &impl Report, suites: &[Suite]) -> Result<()> {
        self.write_with(|out| self.render(out, report, suites))
    }

    /// For a command's extra formats.
    pub fn write_with(
        &self,
        write: impl FnOnce(&mut BufWriter<&mut dyn Write>) -> io::Result<()>,
    ) -> Result<()> {
        let Some((file, naming)) = &self.file else {
            return write_stdout(write).context("cannot write the report");
        };
        let mut drafts = Drafts::default();
        drafts.write(file, *naming, write)?;
        console::wrote(&drafts.commit()?);
        Ok(())
    }

    /// For a format whose writer opens the file itself.
    pub fn write_by_path(&self, write: impl FnOnce(&Path) -> io::Result<()>) -> Result<()> {
        let (file, naming) = self.file.as_ref().expect("such a format has a default");
        let mut drafts = Drafts::default();
        let draft = drafts.create_as(file, *naming)?;
        write(draft.path()).map_err(|error| draft.failure(error))?;
        console::wrote(&drafts.commit()?);
        Ok(())
    }

    fn draw(&self, out: &mut impl Write, document: &Document) -> io::Result<()> {
        match self.format {
            Format::Md => write_markdown(out, document, self.style.decimals),
            _ => write_text(out, document, &self.style),
        }
    }

    fn render(
        &self,
        out: &mut impl Write,
        report: &impl Report,
        suites: &[Suite],
    ) -> io::Result<()> {
        match self.format {
            Format::Text | Format::Txt | Format::Md => {
                self.draw(out, &report.document())?;
                let drawn = |appendix: Appendix| {
                    // Markdown ends with an empty line already.
                    let mut text = Vec::from_iter((self.format != Format::Md).then_some(b'\n'));
                    self.draw(&mut text, &appendix()?).map(|()| text)
                };
                map_in_order(report.appendices().into_iter(), drawn, |text| out.write_all(&text?))
            }
            Format::Json => write_json(out, &report.json()),
            Format::Csv => report.write_csv(out),
            Format::Junit => write_junit(out, suites),
            Format::Svg | Format::Db | Format::Html | Format::Parquet => {
                Err(io::Error::other("this report has no such form"))
            }
        }
    }
}
