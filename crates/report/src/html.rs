//! One self-contained page, light or dark as the reader prefers.

use std::io::{self, Write};

use gfxprof_base::printable;

use crate::{Document, Footnote, Item, Table};

const HEAD: &str = r#"<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; font: 15px/1.45 system-ui, sans-serif }
body { margin: 2rem }
table { border-collapse: collapse; margin-block: 1rem; font-variant-numeric: tabular-nums }
caption { font-weight: 600; text-align: left; padding-block: .3rem }
th, td { padding: .25rem .7rem; border-bottom: 1px solid #8884; text-align: right; vertical-align: top }
th { position: sticky; top: 0; background: Canvas }
tbody tr:hover { background: #8882 }
.text { text-align: left; min-width: 8ch; max-width: 80ch }
td.text, dd { overflow-wrap: anywhere }
dl { display: grid; grid-template-columns: max-content auto; gap: .1rem 1rem }
dt { font-weight: 600 }
dd { margin: 0 }
pre { line-height: 1.2; overflow-x: auto }
</style>"#;

pub fn write_html(
    out: &mut impl Write,
    title: &str,
    document: &Document,
    decimals: usize,
) -> io::Result<()> {
    writeln!(out, "{HEAD}\n<title>{}</title>", escape(title))?;
    for section in &document.sections {
        element(out, "h2", &section.title)?;
        for item in &section.items {
            match item {
                Item::Paragraph(text) => element(out, "p", text)?,
                Item::Pairs(pairs) => list(out, pairs.iter().map(|(key, value)| (key, value)))?,
                Item::Table(rows) => table(out, rows, decimals)?,
                Item::Diagram(lines, notes) => {
                    let lines: Vec<String> = lines.iter().map(|line| escape(line)).collect();
                    writeln!(out, "<pre>\n{}</pre>", lines.join("\n"))?;
                    footnotes(out, notes)?;
                }
            }
        }
    }
    writeln!(out, "</html>")
}

fn element(out: &mut impl Write, tag: &str, text: &str) -> io::Result<()> {
    if text.is_empty() { Ok(()) } else { writeln!(out, "<{tag}>{}</{tag}>", escape(text)) }
}

fn list<'a>(
    out: &mut impl Write,
    pairs: impl Iterator<Item = (&'a String, &'a String)>,
) -> io::Result<()> {
    let terms: String = pairs
        .map(|(key, value)| format!("<dt>{}</dt><dd>{}</dd>\n", escape(key), escape(value)))
        .collect();
    if terms.is_empty() { Ok(()) } else { writeln!(out, "<dl>\n{terms}</dl>") }
}

fn footnotes(out: &mut impl Write, notes: &[Footnote]) -> io::Result<()> {
    list(out, notes.iter().map(|note| (&note.sign, &note.text)))
}

fn table(out: &mut impl Write, table: &Table, decimals: usize) -> io::Result<()> {
    let class = |column| if table.is_text(column) { r#" class="text""# } else { "" };
    let classes: Vec<&str> = (0..table.columns.len()).map(class).collect();
    let row = |tag: &str, cells: &mut dyn Iterator<Item = String>| {
        let cells = cells
            .zip(&classes)
            .map(|(text, class)| format!("<{tag}{class}>{}</{tag}>", escape(&text)));
        format!("<tr>{}</tr>", cells.collect::<String>())
    };
    writeln!(out, "<table>")?;
    element(out, "caption", &table.title)?;
    writeln!(out, "<thead>{}</thead>\n<tbody>", row("th", &mut table.columns.iter().cloned()))?;
    for cells in &table.rows {
        writeln!(
            out,
            "{}",
            row("td", &mut cells.iter().map(|cell| cell.display(decimals) + &cell.symbols()))
        )?;
    }
    writeln!(out, "</tbody>\n</table>")?;
    footnotes(out, &table.footnotes())
}

/// For the content of elements; no attribute holds a user's text.
fn escape(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Cell, Section};

    #[test]
    fn text_never_becomes_markup() {
        let text = || "<script>&".to_owned();
        let items = vec![
            Item::Paragraph(text()),
            Item::Pairs(vec![(text(), text())]),
            Item::Diagram(vec![text()], Vec::new()),
            Item::Table(
                Table::new(text(), [text(), text()])
                    .with_rows([vec![Cell::text(text()), Cell::Absent(text())]]),
            ),
        ];
        let mut out = Vec::new();
        write_html(&mut out, &text(), &Document { sections: vec![Section::new(text(), items)] }, 2)
            .unwrap();
        let page = String::from_utf8(out).unwrap();
        assert!(!page.contains("<script"));
        assert_eq!(page.matches("&lt;script&gt;&amp;").count(), 11);
    }
}
