//! A command's result, and the one way from it to any format.

use std::io::{self, Write};

use gfxprof_base::map_in_order;
use serde::Serialize;

use crate::{
    Document, Format, Suite, TextStyle, write_html, write_json, write_junit, write_markdown,
    write_text,
};

/// A command's result, in each shape that an output format needs.
pub trait Report {
    /// For people: drawn as text, Markdown or HTML.
    fn document(&self) -> Document;

    /// What follows the document, in parts that are too many to hold at once.
    fn appendices(&self) -> Vec<Appendix<'_>> {
        Vec::new()
    }

    fn json(&self) -> impl Serialize;

    fn write_csv(&self, out: &mut impl Write) -> io::Result<()>;

    /// The title of its HTML page.
    fn title(&self) -> &str {
        "gfxprof"
    }

    /// Its checks, if it is a gate.
    fn suites(&self) -> Vec<Suite> {
        Vec::new()
    }

    /// The document as text, unless other programs match the report's lines.
    fn write_text(&self, out: &mut impl Write, style: &TextStyle) -> io::Result<()> {
        write_in_parts(out, self, Format::Text, style)
    }
}

pub type Appendix<'a> = Box<dyn FnOnce() -> io::Result<Document> + Send + 'a>;

pub fn render(
    out: &mut impl Write,
    report: &impl Report,
    format: Format,
    style: &TextStyle,
) -> io::Result<()> {
    match format {
        Format::Text => report.write_text(out, style),
        Format::Markdown => write_in_parts(out, report, format, style),
        Format::Html => {
            let mut document = report.document();
            for appendix in report.appendices() {
                document.sections.extend(appendix()?.sections);
            }
            render_document(out, report.title(), &document, format, style)
        }
        Format::Csv => report.write_csv(out),
        Format::Json => write_json(out, &report.json()),
        Format::Junit => write_junit(out, &report.suites()),
        Format::Svg | Format::Sqlite | Format::Parquet => Err(unsupported(format)),
    }
}

/// Draws a document as text, Markdown or HTML. Only HTML has a place for the title.
pub fn render_document(
    out: &mut impl Write,
    title: &str,
    document: &Document,
    format: Format,
    style: &TextStyle,
) -> io::Result<()> {
    match format {
        Format::Text => write_text(out, document, style),
        Format::Markdown => write_markdown(out, document, style.decimals),
        Format::Html => write_html(out, title, document, style.decimals),
        _ => Err(unsupported(format)),
    }
}

/// The appendices are drawn on all cores.
fn write_in_parts(
    out: &mut impl Write,
    report: &(impl Report + ?Sized),
    format: Format,
    style: &TextStyle,
) -> io::Result<()> {
    render_document(out, "", &report.document(), format, style)?;
    let draw = |appendix: Appendix| {
        // Markdown ends with an empty line already.
        let mut text = if format == Format::Text { vec![b'\n'] } else { Vec::new() };
        render_document(&mut text, "", &appendix()?, format, style).map(|()| text)
    };
    map_in_order(report.appendices().into_iter(), draw, |text| out.write_all(&text?))
}

fn unsupported(format: Format) -> io::Error {
    io::Error::other(format!("this report cannot be written as {}", format.names()[0]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Check, Item, Section};

    struct Parts;

    fn paragraph(text: &str) -> Document {
        Document { sections: vec![Section::new("", vec![Item::Paragraph(text.into())])] }
    }

    impl Report for Parts {
        fn document(&self) -> Document {
            paragraph("one")
        }

        fn appendices(&self) -> Vec<Appendix<'_>> {
            vec![Box::new(|| Ok(paragraph("two")))]
        }

        fn json(&self) -> impl Serialize {
            [1, 2]
        }

        fn write_csv(&self, out: &mut impl Write) -> io::Result<()> {
            writeln!(out, "1,2")
        }

        fn suites(&self) -> Vec<Suite> {
            vec![Suite { name: "s".into(), checks: vec![Check::new("c", false, "")] }]
        }
    }

    #[test]
    fn each_format_has_all_of_the_report() {
        let rendered = |format| {
            let mut out = Vec::new();
            render(&mut out, &Parts, format, &TextStyle::default())
                .map_or_else(|error| error.to_string(), |()| String::from_utf8(out).unwrap())
        };
        assert_eq!(rendered(Format::Text), "one\n\ntwo\n");
        assert_eq!(rendered(Format::Markdown), "one\n\ntwo\n\n");
        assert!(rendered(Format::Html).ends_with("<p>one</p>\n<p>two</p>\n</html>\n"));
        assert_eq!(rendered(Format::Csv), "1,2\n");
        assert_eq!(rendered(Format::Json), "[1,2]\n");
        assert!(rendered(Format::Junit).contains(r#"<testsuite name="s" tests="1" failures="1""#));
        assert_eq!(rendered(Format::Svg), "this report cannot be written as svg");
    }
}
